// Package layout reads the accounts of the stock programs: who holds what in
// them, and who has which power over them.
package layout

import (
	"encoding/binary"
	"errors"

	"github.com/gagliardetto/solana-go"
)

// A Role is a power over an account.
type Role string

// The roles outside Token-2022's extensions, whose roles are in extensionRoles.
const (
	MintAuthority   Role = "mint authority"
	FreezeAuthority Role = "freeze authority"
	Staker          Role = "staker"
	Withdrawer      Role = "withdrawer"
	Custodian       Role = "lockup custodian"
	NonceAuthority  Role = "nonce authority"
	Upgrader        Role = "upgrade authority"
	TableAuthority  Role = "lookup table authority"
)

// A Power is a role and its holder. The zero key is nobody.
type Power struct {
	Role   Role
	Holder solana.PublicKey
}

// An Account is one account at one moment. The zero Account doesn't exist on the chain.
type Account struct {
	Lamports uint64
	Program  solana.PublicKey // its owner
	Space    uint64           // the size of its data
	Data     []byte           // all of it, or a prefix

	// Parse sets the rest.
	Token   *Token
	Mint    *Mint
	Members []solana.PublicKey // of a token multisig
	Powers  []Power
	Lockup  [16]byte // a stake's release time and epoch
}

// Exists reports whether the chain holds the account.
func (a *Account) Exists() bool { return a.Lamports > 0 }

// Bare reports whether the account is a plain address: absent, or holding only lamports.
func (a *Account) Bare() bool { return a.Program == solana.SystemProgramID && a.Space == 0 }

// IsProgram reports whether a loader owns the account, as one does every program.
func (a *Account) IsProgram() bool {
	return a.Program.IsAnyOf(solana.BPFLoaderUpgradeableProgramID, solana.BPFLoaderProgramID,
		solana.BPFLoaderDeprecatedProgramID, loaderV4, nativeLoader)
}

var (
	loaderV4     = solana.MustPublicKeyFromBase58("LoaderV411111111111111111111111111111111111")
	nativeLoader = solana.MustPublicKeyFromBase58("NativeLoader1111111111111111111111111111111")
)

// Tokens returns a token account's amount, and zero for any other account.
func (a *Account) Tokens() uint64 {
	if a.Token == nil {
		return 0
	}
	return a.Token.Amount
}

// Partial reports whether Data is only a prefix.
func (a *Account) Partial() bool { return uint64(len(a.Data)) < a.Space }

// Holder returns who has a role, or the zero key.
func (a *Account) Holder(role Role) solana.PublicKey {
	for _, p := range a.Powers {
		if p.Role == role {
			return p.Holder
		}
	}
	return solana.PublicKey{}
}

// NewerMemoProgramID is a second Memo program, which does what solana.MemoProgramID does.
var NewerMemoProgramID = solana.MustPublicKeyFromBase58("Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH")

// IsMemoProgram reports whether program is either Memo program.
func IsMemoProgram(program solana.PublicKey) bool {
	return program == solana.MemoProgramID || program == NewerMemoProgramID
}

// IsTokenProgram reports whether program is Token or Token-2022.
func IsTokenProgram(program solana.PublicKey) bool {
	return program == solana.TokenProgramID || program == solana.Token2022ProgramID
}

// Parse reads Data according to Program. A token program's account must be
// whole; of any other, the first 128 bytes are enough. An account that is
// uninitialized, or belongs to an unknown program, has no powers.
func (a *Account) Parse() error {
	d := a.Data
	if IsTokenProgram(a.Program) {
		if a.Partial() {
			return errors.New("token data is cut short")
		}
		return a.parseToken()
	}
	if len(d) < 4 {
		return nil
	}
	tag := binary.LittleEndian.Uint32(d)
	switch a.Program {
	case solana.SystemProgramID:
		if len(d) == 80 && binary.LittleEndian.Uint32(d[4:]) == 1 {
			a.Powers = []Power{{NonceAuthority, key(d[8:])}}
		}
	case solana.StakeProgramID:
		if len(d) >= 124 && (tag == 1 || tag == 2) {
			a.Powers = []Power{{Staker, key(d[12:])}, {Withdrawer, key(d[44:])}, {Custodian, key(d[92:])}}
			a.Lockup = [16]byte(d[76:])
		}
	case solana.VoteProgramID:
		if len(d) >= 68 && tag != 0 {
			a.Powers = []Power{{Withdrawer, key(d[36:])}}
		}
	case solana.BPFLoaderUpgradeableProgramID:
		const buffer, programData = 1, 3
		if len(d) >= 37 && tag == buffer {
			a.Powers = []Power{{Upgrader, optional(d[4:], 1)}}
		} else if len(d) >= 45 && tag == programData {
			a.Powers = []Power{{Upgrader, optional(d[12:], 1)}}
		}
	case solana.AddressLookupTableProgramID:
		if len(d) >= tableHeader && tag == 1 {
			a.Powers = []Power{{TableAuthority, optional(d[21:], 1)}}
		}
	}
	return nil
}

const tableHeader = 56

// Table returns the addresses in a lookup table, which must be whole.
func (a *Account) Table() ([]solana.PublicKey, error) {
	d := a.Data
	if a.Program != solana.AddressLookupTableProgramID || a.Partial() || len(d) < tableHeader ||
		binary.LittleEndian.Uint32(d) != 1 || (len(d)-tableHeader)%32 != 0 || len(d) > tableHeader+256*32 {
		return nil, errors.New("no lookup table is at that address")
	}
	addresses := make([]solana.PublicKey, (len(d)-tableHeader)/32)
	for i := range addresses {
		addresses[i] = key(d[tableHeader+32*i:])
	}
	return addresses, nil
}

func key(b []byte) solana.PublicKey { return solana.PublicKey(b[:32]) }

// optional reads a key behind a presence flag of the given width.
func optional(b []byte, width int) solana.PublicKey {
	if b[0] == 0 {
		return solana.PublicKey{}
	}
	return key(b[width:])
}
