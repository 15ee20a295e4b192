package wire

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
)

func samples(t testing.TB) (list [][]byte) {
	payer, to, table := solana.PublicKey{1}, solana.PublicKey{2}, solana.PublicKey{3}
	ixs := []solana.Instruction{solana.NewInstruction(solana.MemoProgramID, solana.AccountMetaSlice{
		solana.Meta(payer).SIGNER().WRITE(), solana.Meta(to).WRITE(), solana.Meta(solana.TokenProgramID),
	}, []byte("data"))}
	tables := solana.TransactionAddressTables(map[solana.PublicKey]solana.PublicKeySlice{table: {solana.TokenProgramID, to}})
	for version, options := range [][]solana.TransactionOption{nil, {tables}, nil} {
		tx, err := solana.NewTransaction(ixs, solana.Hash{9}, options...)
		if err == nil && version == 2 {
			_, err = tx.Message.SetVersion(solana.MessageVersionV1)
		}
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := From(tx)
		if err != nil || int(decoded.Message.GetVersion()) != version {
			t.Fatal(version, err)
		}
		list = append(list, decoded.Bytes())
	}
	return list
}

func TestOnlyAWholeTransactionDecodes(t *testing.T) {
	for _, good := range samples(t) {
		for n := range len(good) {
			if _, err := Decode(good[:n]); err == nil {
				t.Errorf("accepted %d of %d bytes", n, len(good))
			}
		}
		if _, err := Decode(append(slices.Clone(good), 0)); err == nil {
			t.Error("accepted a trailing byte")
		}
		tx, _ := Decode(good)
		for name, damage := range map[string]func(*solana.Message){
			"a key twice":   func(m *solana.Message) { m.AccountKeys[1] = m.AccountKeys[0] },
			"index 257":     func(m *solana.Message) { m.Instructions[0].Accounts[0] = 257 },
			"no such index": func(m *solana.Message) { m.Instructions[0].Accounts[0] = 9 },
			"too many bytes": func(m *solana.Message) {
				m.Instructions[0].Data = make([]byte, map[bool]int{false: MaxSize, true: MaxSizeV1}[tx.IsV1()])
			},
		} {
			damaged := tx.Copy()
			damage(&damaged.Message)
			if _, err := From(damaged); err == nil {
				t.Errorf("accepted %s", name)
			}
		}
	}
	if _, err := Decode(make([]byte, MaxSizeV1+1)); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

// FuzzDecode also holds Extend to its promise: the transaction's own instructions stay as they are.
func FuzzDecode(f *testing.F) {
	for _, seed := range samples(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tx, err := Decode(data)
		if err != nil {
			return
		}
		if message, err := tx.Copy().Message.MarshalBinary(); err != nil || !bytes.Equal(message, tx.MessageBytes()) {
			t.Fatalf("two readings of %x", data)
		}
		resolve := func(tx *Tx) []solana.PublicKey {
			keys, readonly := slices.Clone(tx.Message.AccountKeys), []solana.PublicKey(nil)
			entry := func(table solana.PublicKey, i uint8) solana.PublicKey {
				if table[31] ^= i; i == 0 {
					return solana.TokenProgramID
				}
				return table
			}
			for _, l := range tx.Message.AddressTableLookups {
				for _, i := range l.WritableIndexes {
					keys = append(keys, entry(l.AccountKey, i))
				}
				for _, i := range l.ReadonlyIndexes {
					readonly = append(readonly, entry(l.AccountKey, i))
				}
			}
			return append(keys, readonly...)
		}
		was := resolve(tx)
		if Distinct(was) != nil {
			return
		}
		extended, err := tx.Extend(was, []Instruction{{solana.TokenProgramID, []solana.PublicKey{was[0], {0xee}}, []byte{5}}}, 0)
		if err != nil {
			return
		}
		now := resolve(extended)
		for n, old := range tx.Message.Instructions {
			ix := extended.Message.Instructions[n]
			same := tx.Program(old) == extended.Program(ix) && (bytes.Equal(old.Data, ix.Data) || tx.Program(old) == solana.ComputeBudget) &&
				slices.EqualFunc(old.Accounts, ix.Accounts, func(a, b uint16) bool {
					return was[a] == now[b] && tx.Writable(int(a)) == extended.Writable(int(b)) && (int(a) < len(tx.Signatures)) == (int(b) < len(extended.Signatures))
				})
			if !same {
				t.Fatalf("instruction %d of %x changed", n, data)
			}
		}
	})
}
