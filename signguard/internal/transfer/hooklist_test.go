package transfer

import (
	"errors"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
)

// list has the owner as a writable signer, and then an address that is derived from the amount and the source's data.
func list() []byte {
	const entrySize = 35
	entries := make([]byte, 2*entrySize)
	copy(entries, []byte{kindFixed, 3})
	copy(entries[33:], []byte{1, 1, kindDerived, seedCallData, 8, 8, seedAccountData, 0, 32, 32})
	return slices.Concat(executeTag, []byte{4 + 2*entrySize, 0, 0, 0, 2, 0, 0, 0}, entries)
}

func TestAListThatIsCutShortIsRefused(t *testing.T) {
	whole := list()
	if entries, err := parseList(whole); err != nil || len(entries) != 2 {
		t.Fatalf("the whole list gives %v, %v", entries, err)
	}
	for n := range len(whole) {
		if _, err := parseList(whole[:n]); !errors.Is(err, errBadList) {
			t.Errorf("%d bytes give %v", n, err)
		}
	}
}

func FuzzAListGetsNoPrivilege(f *testing.F) {
	f.Add(list())
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseList(data)
		c := call{data: make([]byte, 16), read: func(solana.PublicKey) ([]byte, error) { return data, nil }}
		var given solana.PublicKeySlice
		for i := range byte(5) {
			given = append(given, solana.PublicKey{i})
			c.accounts = append(c.accounts, solana.Meta(given[i]))
		}
		extra, _ := c.resolve(entries)
		for _, meta := range extra {
			if meta.IsSigner || meta.IsWritable && given.Has(meta.PublicKey) {
				t.Errorf("the list gets %+v", meta)
			}
		}
	})
}
