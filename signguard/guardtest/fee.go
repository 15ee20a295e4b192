package guardtest

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"
)

const microLamports = 1_000_000 // in a lamport

// A bid is what a message asks of the runtime, and what it offers for that.
type bid struct {
	signatures uint64
	price      uint64 // micro-lamports a compute unit
	priority   uint64 // the whole priority fee, in lamports
}

// messageFee returns the signature and priority fees of m.
func messageFee(m *solana.Message) uint64 {
	const perSignature = 5000
	b := bidOf(m)
	return max(b.priority, b.priority+b.signatures*perSignature)
}

func bidOf(m *solana.Message) bid {
	const builtinUnits, programUnits, maxUnits = 3000, 200_000, 1_400_000
	b := bid{signatures: uint64(m.Header.NumRequiredSignatures)}
	var defaultUnits uint64
	var units *uint64
	for _, ix := range m.Instructions {
		program, _ := m.Program(ix.ProgramIDIndex)
		switch {
		case program == solana.ComputeBudget && len(ix.Data) >= 5 && ix.Data[0] == budgetUnitLimit:
			units = new(uint64(binary.LittleEndian.Uint32(ix.Data[1:])))
		case program == solana.ComputeBudget && len(ix.Data) >= 9 && ix.Data[0] == budgetUnitPrice:
			b.price = binary.LittleEndian.Uint64(ix.Data[1:])
		case precompiles.Has(program) && len(ix.Data) > 0:
			b.signatures += uint64(ix.Data[0])
		}
		if builtins.Has(program) || precompiles.Has(program) {
			defaultUnits += builtinUnits
		} else {
			defaultUnits += programUnits
		}
	}
	if m.GetVersion() == solana.MessageVersionV1 {
		return configuredBid(b.signatures, m.TransactionConfig)
	}
	if units == nil {
		units = &defaultUnits
	}
	b.priority = mulDivUp(b.price, min(*units, maxUnits), microLamports)
	return b
}

// configuredBid is the bid of a version 1 message, which states its whole priority fee.
func configuredBid(signatures uint64, config solana.TransactionConfig) bid {
	b := bid{signatures: signatures}
	if config.PriorityFee != nil {
		b.priority = *config.PriorityFee
	}
	if limit := config.ComputeUnitLimit; limit != nil && *limit > 0 {
		b.price = mulDivUp(b.priority, microLamports, uint64(*limit))
	}
	return b
}

var (
	builtins = solana.PublicKeySlice{
		solana.SystemProgramID, solana.ComputeBudget, solana.VoteProgramID,
		solana.BPFLoaderUpgradeableProgramID, solana.BPFLoaderProgramID, solana.BPFLoaderDeprecatedProgramID,
	}
	precompiles = solana.PublicKeySlice{
		solana.Secp256k1ProgramID, solana.MustPublicKeyFromBase58("Ed25519SigVerify111111111111111111111111111"),
	}
)
