package wire

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
)

// MaxUnits is the most compute units that a transaction can get.
const MaxUnits = 1_400_000

// Compute Budget instructions, by first byte.
const (
	setUnitLimit = 2
	setUnitPrice = 3
	setDataLimit = 4
)

// A Budget is what a transaction asks of the runtime, and offers for it.
type Budget struct {
	Units    uint64 // the compute limit, if HasUnits
	HasUnits bool
	Price    uint64 // micro-lamports a unit; legacy and v0
	Flat     uint64 // the whole priority fee; v1
}

// Budget reads the Compute Budget instructions, or a v1 transaction's config.
func (t *Tx) Budget() Budget {
	var b Budget
	if t.IsV1() {
		config := t.Message.TransactionConfig
		if b.HasUnits = true; config.ComputeUnitLimit != nil {
			b.Units = min(uint64(*config.ComputeUnitLimit), MaxUnits)
		}
		if config.PriorityFee != nil {
			b.Flat = *config.PriorityFee
		}
		return b
	}
	if i := t.budgetInstruction(setUnitLimit, 4); i >= 0 {
		b.Units, b.HasUnits = min(uint64(binary.LittleEndian.Uint32(t.Message.Instructions[i].Data[1:])), MaxUnits), true
	}
	if i := t.budgetInstruction(setUnitPrice, 8); i >= 0 {
		b.Price = binary.LittleEndian.Uint64(t.Message.Instructions[i].Data[1:])
	}
	return b
}

// PriorityFee returns the fee in lamports for a compute limit of units.
func (b Budget) PriorityFee(units uint64) uint64 {
	return amount.Add(b.Flat, amount.ShareUp(b.Price, units, 1_000_000))
}

// OffersPrice reports whether the transaction names a priority fee of its own, even one of nothing.
func (t *Tx) OffersPrice() bool {
	return t.Budget().Flat > 0 || !t.IsV1() && t.budgetInstruction(setUnitPrice, 8) >= 0
}

// WithBudget returns the transaction, unsigned, with a compute limit of units. If price is above 0 it also offers
// that many micro-lamports for each unit, and must not offer a price already. See [Tx.Extend] for keys and errors.
func (t *Tx) WithBudget(keys []solana.PublicKey, units uint32, price uint64) (*Tx, error) {
	if price == 0 {
		return t.Extend(keys, nil, units)
	}
	if !t.IsV1() {
		data := binary.LittleEndian.AppendUint64([]byte{setUnitPrice}, price)
		return t.Extend(keys, []Instruction{{Program: solana.ComputeBudget, Data: data}}, units)
	}
	m := t.Copy().Message
	m.TransactionConfig.ComputeUnitLimit = &units
	m.TransactionConfig.PriorityFee = new(Budget{Price: price}.PriorityFee(uint64(units)))
	return From(&solana.Transaction{Message: m})
}

// budgetInstruction finds the Compute Budget instruction with a tag and size bytes of value.
func (t *Tx) budgetInstruction(tag byte, size int) int {
	for i, ix := range t.Message.Instructions {
		if t.Program(ix) == solana.ComputeBudget && len(ix.Data) > size && ix.Data[0] == tag {
			return i
		}
	}
	return -1
}

var verifiers = []solana.PublicKey{
	solana.MustPublicKeyFromBase58("Ed25519SigVerify111111111111111111111111111"),
	solana.MustPublicKeyFromBase58("KeccakSecp256k11111111111111111111111111111"),
	solana.MustPublicKeyFromBase58("Secp256r1SigVerify1111111111111111111111111"),
}

// SignatureCount returns how many signatures the fee is charged for: the
// transaction's own, and those that it has the runtime verify.
func (t *Tx) SignatureCount() uint64 {
	count := uint64(len(t.Signatures))
	for _, ix := range t.Message.Instructions {
		if len(ix.Data) > 0 && slices.Contains(verifiers, t.Program(ix)) {
			count += uint64(ix.Data[0])
		}
	}
	return count
}
