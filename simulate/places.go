package simulate

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/explain"
)

// A Place is where a third party's account ends up naming the wallet or one of its vaults: as the owner of an item
// or a position, or as the holder of a role.
type Place struct {
	Account, Holder solana.PublicKey
	Offset          int
}

// places lists those in writable accounts whose layout a profile knows.
func (m *meter) places() {
	for i := range m.Count {
		if !m.Writable(i) {
			continue
		}
		after := &m.After[i]
		for _, offset := range explain.KeyOffsets(m.profiles, after) {
			holder := solana.PublicKey(after.Data[offset:])
			if m.Ours(holder) {
				m.e.Places = appendNew(m.e.Places, Place{m.Keys[i], holder, offset})
			}
		}
	}
}
