// Package explain reads profiles, and says by them what a third-party program's call does with the wallet's
// signature. It knows no program, and does no I/O. Package simulate/profile describes the format.
package explain

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// These bound the work that a profile can cause, whatever a call holds.
const (
	// MaxSize is the length, in bytes, of the longest profile.
	MaxSize = 256 << 10
	// MaxInstructions is how many instructions a profile may have.
	MaxInstructions = 1024
	// MaxMembers is how many accounts, arguments, fields or variants one block may have.
	MaxMembers = 256
	// MaxDepth is how deep types may nest. A type can name only earlier ones, so none holds itself.
	MaxDepth = 16
	// MaxCallSize is the most data that the runtime lets a call have.
	MaxCallSize = 10 << 10

	// maxLayouts is how many instructions one call's data may start like.
	maxLayouts = 16
	// maxTerms is how often one instruction's lines may name a key or a number.
	maxTerms = 512
)

// NoAction is the action of upkeep, which may go with every other.
const NoAction = "none"

// Actions lists what an intent can name.
var Actions = []string{"swap", "launch", "mint", "deposit", "withdraw", "claim", "transfer", "burn", "manage"}

// IsAction reports whether word is one of [Actions], or [NoAction].
func IsAction(word string) bool { return word == NoAction || slices.Contains(Actions, word) }

// OnlySwaps reports whether a list of actions allows swaps, and nothing else but upkeep.
func OnlySwaps[Action ~string](list []Action) bool {
	const swap = "swap"
	isOther := func(a Action) bool { return a != swap && a != NoAction }
	return slices.Contains(list, swap) && !slices.ContainsFunc(list, isOther)
}

// A Profile describes one program. It never changes once it is parsed.
type Profile struct {
	name, title, digest string
	production, test    []solana.PublicKey
	accounts            []*accountType
	instructions        []*instruction
}

// Name is what a policy calls the program.
func (p *Profile) Name() string { return p.name }

// Digest identifies the profile's text.
func (p *Profile) Digest() string { return p.digest }

// Production returns the addresses that the name stands for.
func (p *Profile) Production() []solana.PublicKey { return slices.Clone(p.production) }

// Covers reports whether the profile describes the program at an address.
func (p *Profile) Covers(program solana.PublicKey) bool {
	return slices.Contains(p.production, program) || slices.Contains(p.test, program)
}

// An accountType is a kind of account that the program owns.
type accountType struct {
	prefix []byte
	fields []field
}

// A field is a key or a number at a fixed place in an account.
type field struct {
	name   string
	kind   *dataType
	offset int
	isRole bool
}

// in returns the field's value, or nil if the data ends before it.
func (f field) in(data []byte) value {
	if len(data) < f.offset+f.kind.size {
		return nil
	}
	return data[f.offset : f.offset+f.kind.size]
}

// fieldsOf returns the fields of an account of the program's. It has none if its type is unknown.
func (p *Profile) fieldsOf(a *layout.Account) []field {
	for _, t := range p.accounts {
		if a.Exists() && bytes.HasPrefix(a.Data, t.prefix) {
			return t.fields
		}
	}
	return nil
}

// An instruction is one layout of one of the program's instructions.
type instruction struct {
	name     string
	prefix   []byte
	accounts []string
	rest     string // the name of the accounts that follow those
	count    int    // if not zero, there are exactly so many accounts
	args     []member
	// closed says that no data may follow the arguments.
	closed bool
	by     []term
	lines  []line
}

// hides reports whether it is plain that every call with the later one's accounts and arguments has this one's too.
func (in *instruction) hides(later *instruction) bool {
	if !bytes.HasPrefix(later.prefix, in.prefix) {
		return false
	}
	needsMoreAccounts := len(in.accounts) > max(len(later.accounts), later.count)
	needsOtherCount := in.count != 0 && in.count != later.count
	if needsMoreAccounts || needsOtherCount || len(in.args) > len(later.args) {
		return false
	}
	if len(in.prefix) < len(later.prefix) {
		return len(in.args) == 0
	}
	sameType := func(a, b member) bool { return a.kind.equals(b.kind) }
	return slices.EqualFunc(in.args, later.args[:len(in.args)], sameType)
}

// A line is one thing that a profile says of an instruction.
type line struct {
	// byWallet lines apply only if the instruction uses the wallet's authority.
	byWallet   bool
	conditions []condition
	apply      func(*reading)
}

// A Role is a power in a program's account that has passed from the wallet to Holder.
type Role struct {
	Name   string
	Holder solana.PublicKey
}

// RolesLost compares two states of an account. One that ends closed, or of another type, passes on no role.
func RolesLost(profiles []*Profile, before, after *layout.Account, chain Chain) (lost []Role) {
	for _, p := range profiles {
		if !p.Covers(before.Program) || after.Program != before.Program {
			continue
		}
		later := p.fieldsOf(after)
		for _, f := range p.fieldsOf(before) {
			was := f.in(before.Data)
			now := f.in(after.Data)
			if !f.isRole || was == nil || now == nil || !slices.Contains(later, f) {
				continue
			}
			if was.key() != now.key() && chain.Signs(was.key()) && !chain.Ours(now.key()) {
				lost = append(lost, Role{f.name, now.key()})
			}
		}
	}
	return lost
}

// KeyOffsets returns where an account holds a key that a profile has a field for.
func KeyOffsets(profiles []*Profile, a *layout.Account) (offsets []int) {
	for _, p := range profiles {
		if !p.Covers(a.Program) {
			continue
		}
		for _, f := range p.fieldsOf(a) {
			if len(f.in(a.Data)) == solana.PublicKeyLength {
				offsets = append(offsets, f.offset)
			}
		}
	}
	return offsets
}
