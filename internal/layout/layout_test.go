package layout

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
)

// The layouts are held to the real programs by the scenario catalogue. These tests damage them.

var programs = []solana.PublicKey{
	solana.Token2022ProgramID, solana.TokenProgramID, solana.SystemProgramID, solana.StakeProgramID,
	solana.VoteProgramID, solana.BPFLoaderUpgradeableProgramID, solana.AddressLookupTableProgramID,
}

// extended returns an initialized mint (1) or token account (2) with one extension.
func extended(kind byte, e Extension, size int) []byte {
	data := make([]byte, TokenSize+1)
	data[45], data[108], data[TokenSize] = 1, 1, kind
	data = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(data, uint16(e)), uint16(size))
	return append(data, make([]byte, size)...)
}

func parse(program solana.PublicKey, data []byte) (*Account, error) {
	a := &Account{Lamports: 1, Program: program, Space: uint64(len(data)), Data: data}
	return a, a.Parse()
}

func TestDamagedExtensionsAreErrors(t *testing.T) {
	good := extended(1, TransferFeeConfig, 108)
	if a, err := parse(solana.Token2022ProgramID, good); err != nil || a.Mint == nil || len(a.Powers) != 4 {
		t.Fatal(a, err)
	}
	for name, data := range map[string][]byte{
		"cut": good[:len(good)-1], "too small": extended(1, TransferFeeConfig, 107), "twice": slices.Concat(good, good[TokenSize+1:]),
	} {
		if _, err := parse(solana.Token2022ProgramID, data); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if err := (&Account{Program: solana.Token2022ProgramID, Space: 400, Data: good}).Parse(); err == nil {
		t.Error("a prefix of a token account was read")
	}
}

func FuzzParse(f *testing.F) {
	for e, size := range leastSize {
		f.Add(uint8(0), extended(1, e, size))
		f.Add(uint8(0), extended(2, e, size))
	}
	for i := range programs {
		for _, size := range []int{80, 82, 88, 200, multisigSize} {
			f.Add(uint8(i), slices.Repeat([]byte{1, 0, 0, 0}, size)[:size])
		}
	}
	f.Fuzz(func(t *testing.T, program uint8, data []byte) {
		a, err := parse(programs[int(program)%len(programs)], data)
		if err != nil {
			return
		}
		if a.Token != nil && (a.Mint != nil || a.Members != nil) || (a.Token != nil || a.Mint != nil) && !IsTokenProgram(a.Program) {
			t.Fatalf("two readings: %+v", a)
		}
		if table, err := a.Table(); err == nil && tableHeader+32*len(table) != len(data) {
			t.Fatalf("%d addresses in %d bytes", len(table), len(data))
		}
		if m := a.Mint; m != nil {
			_, _, _ = m.Hook(), m.Paused(), m.Multiplier(1e9)
			if _, most := m.Fee(); m.FeeOnTop(m.Supply) > most {
				t.Fatal("a fee passes its maximum")
			}
			for e := range m.Extensions {
				m.Setting(e)
			}
		}
	})
}
