// Package lighthousetest gives a local chain the accounts of a deployment of Lighthouse, without its code.
package lighthousetest

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
)

// Pretend writes what the upgradeable loader keeps of a program that was deployed in slot.
// A zero authority makes it immutable. Any call of it fails.
func Pretend(chain *guardtest.Chain, slot uint64, authority solana.PublicKey) {
	const isProgram, isProgramData = 2, 3
	loader := solana.BPFLoaderUpgradeableProgramID
	address, _, _ := solana.FindProgramAddress([][]byte{lighthouse.ID[:]}, loader)
	header := binary.LittleEndian.AppendUint64([]byte{isProgramData, 0, 0, 0}, slot)
	var hasAuthority byte
	if !authority.IsZero() {
		hasAuthority = 1
	}
	for key, data := range map[solana.PublicKey][]byte{
		lighthouse.ID: append([]byte{isProgram, 0, 0, 0}, address[:]...),
		address:       append(append(header, hasAuthority), authority[:]...),
	} {
		chain.SetAccount(key, guardtest.Account{Lamports: chain.Rent(len(data)), Owner: loader, Data: data})
	}
}
