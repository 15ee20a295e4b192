package guardtest

import (
	"crypto/rand"

	"github.com/gagliardetto/solana-go"
)

// RelayProgramID is the relay, a program on every Chain that passes an
// instruction on to another program. It stands for any program that no decoder
// knows: a swap router, or a drainer.
var RelayProgramID = solana.MustPublicKeyFromBase58("Re1ay11111111111111111111111111111111111111")

// Relay hides ix inside a call to the relay.
func Relay(ix solana.Instruction) solana.Instruction {
	return relay(actAlways, RelayProgramID, nil, ix)
}

// RelayIf is like [Relay], but does nothing until trigger holds lamports. Fund
// the trigger after a simulation, and the program turns hostile.
func RelayIf(trigger solana.PublicKey, ix solana.Instruction) solana.Instruction {
	return relay(actWhenArmed, trigger, nil, ix)
}

// RelayUnless is like [Relay], but does nothing once trigger holds lamports.
func RelayUnless(trigger solana.PublicKey, ix solana.Instruction) solana.Instruction {
	return relay(actUntilArmed, trigger, nil, ix)
}

// RelayIfLast is like [Relay], but does nothing if another instruction follows it, as a mint's bot tax does.
func RelayIfLast(ix solana.Instruction) solana.Instruction {
	return relay(actWhenLast, solana.SysVarInstructionsPubkey, nil, ix)
}

// A Vault is an address that the relay signs for, on anyone's request. It plays
// a pool or an escrow, whose payments need no co-signer.
type Vault struct {
	Address solana.PublicKey
	seed    [relaySeedSize]byte
	bump    byte
}

// NewVault returns a vault at a fresh address.
func NewVault() Vault {
	var v Vault
	rand.Read(v.seed[:])
	var err error
	v.Address, v.bump, err = solana.FindProgramAddress([][]byte{v.seed[:]}, RelayProgramID)
	check(err)
	return v
}

// Relay hides ix inside a call to the relay, which adds the vault's signature.
func (v Vault) Relay(ix solana.Instruction) solana.Instruction {
	return relay(actAlways, RelayProgramID, &v, ix)
}

func relay(mode byte, trigger solana.PublicKey, vault *Vault, ix solana.Instruction) solana.Instruction {
	header := make([]byte, relayHeaderSize)
	header[relayMode] = mode
	accounts := []*solana.AccountMeta{readonly(ix.ProgramID()), readonly(trigger)}
	for _, original := range ix.Accounts() {
		account := *original
		if vault != nil && account.PublicKey == vault.Address {
			account.IsSigner = false
			header[relaySigner], header[relayBump] = byte(len(accounts)), vault.bump
			copy(header[relaySeed:], vault.seed[:])
		}
		accounts = append(accounts, &account)
	}
	return solana.NewInstruction(RelayProgramID, accounts, append(header, must(ix.Data())...))
}
