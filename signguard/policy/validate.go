package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	defaultLifetime = 5 * time.Minute
	maxLifetime     = 24 * time.Hour
	defaultPending  = 16
	maxPending      = 1024
	maxVaults       = 16
	maxWindow       = 366 * 24 * time.Hour
)

// validName keeps the names of operators and identities fit for a ledger's keys and for a terminal.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

// Validate returns all that is wrong with the policy.
func (p Policy) Validate() error {
	_, err := Snapshot(p)
	return err
}

// Snapshot returns a copy of p that shares no memory with it, with its defaults filled in and one name for each
// asset. The error says all that is wrong with p.
func Snapshot(p Policy) (*Policy, error) {
	p = deep.Copy(p)
	if p.Overhead == nil {
		p.Overhead = new(DefaultOverhead)
	}
	p.Approval.By = cmp.Or(p.Approval.By, ByHost)
	p.Approval.Lifetime = cmp.Or(p.Approval.Lifetime, defaultLifetime)
	p.Approval.MaxPending = cmp.Or(p.Approval.MaxPending, defaultPending)

	var found problems
	found.inRules(&p)
	found.inApproval(&p)
	found.inOperators(&p.Approval)
	for name, identity := range p.Identities {
		found.inName("identity", name)
		for i, asset := range identity.Assets {
			identity.Assets[i] = assets.Canonical(asset)
		}
	}
	found.inBudgets(p.Budgets)
	for _, identity := range p.Identities {
		found.inBudgets(identity.Budgets)
	}
	found.inParts(&p)
	found.inPrices(&p)
	return &p, errors.Join(found...)
}

// problems gathers what is wrong with a policy. Its methods also give each asset that they meet its one name.
type problems []error

func (found *problems) require(ok bool, format string, args ...any) {
	if !ok {
		*found = append(*found, fmt.Errorf("policy: "+format, args...))
	}
}

// inRules checks what the table of rules reads. An unknown word is an error, since it would silently enforce
// nothing.
func (found *problems) inRules(p *Policy) {
	for _, amounts := range []*Amounts{&p.MaxSpend, &p.Approval.Unattended, &p.Approval.OperatorsAbove} {
		found.inAmounts(amounts)
	}
	for _, x := range p.Controls {
		err := x.validate()
		found.require(err == nil, "%w", err)
	}
	found.inPrograms(p.Programs)
	for _, power := range p.RefuseMintPowers {
		found.require(isOneOf(power, PowerPermanentDelegate, PowerFreeze, PowerHook, PowerPause),
			"a mint power is not permanent_delegate, freeze, hook or pause")
	}
	found.require(!slices.Contains(p.Profiles, nil), "a profile is nil")
	found.require(!slices.Contains(p.Vaults, solana.PublicKey{}), "a vault is the zero key")
	found.require(len(p.Vaults) <= maxVaults, "there may be %d vaults at most", maxVaults)
	found.require(isOneOf(p.Opaque, OpaqueAllow, OpaqueAsk, OpaqueRefuse), "the opaque mode is unknown")
	found.require(isOneOf(p.Floors, FloorsOff, FloorsWherePossible, FloorsRequired), "the floor mode is unknown")
	found.require(isOneOf(p.Gate, GateOnMainnet, GateAlways, GateOff), "the gate mode is unknown")
}

func (found *problems) inAmounts(amounts *Amounts) {
	renamed, err := amounts.canonical()
	found.require(err == nil, "%w", err)
	_, namesLosses := renamed[USDLost]
	found.require(!namesLosses, "only a budget can count losses")
	*amounts = renamed
}

func (found *problems) inPrograms(programs []Program) {
	isEmpty := func(prefix []byte) bool { return len(prefix) == 0 }
	for _, program := range programs {
		found.require(!slices.ContainsFunc(program.Instructions, isEmpty),
			"program %s has an empty instruction prefix, which would allow all of them", program.ID)
	}
}

// inApproval refuses settings under which nobody could approve, or anyone could be paid by oversight.
func (found *problems) inApproval(p *Policy) {
	a := p.Approval
	needsOperators := a.By == ByOperators || len(a.OperatorsAbove) > 0
	found.require(isOneOf(a.By, ByHost, ByOperators, ByToken), "approval is by host, operators or token")
	found.require(a.HasOperators() || !needsOperators, "operators are to approve, but none is listed")
	found.require(len(a.Unattended) == 0 || a.Anyone || len(a.To)+len(p.Recipients) > 0,
		"unattended spending needs a list of recipients, or leave to pay anyone (Approval.To or Approval.Anyone)")
	found.require(a.Lifetime > 0 && a.Lifetime <= maxLifetime,
		"a proposal's lifetime must be above zero and at most %s", maxLifetime)
	found.require(a.MaxPending > 0 && a.MaxPending <= maxPending,
		"the limit of pending proposals must be from 1 to %d", maxPending)
	for name, key := range a.Operators {
		found.inName("operator", name)
		found.require(keypass.IsStrong(key), "operator %s has no valid public key", safetext.Quote(name, 64))
	}
}

func (found *problems) inName(role, name string) {
	found.require(validName.MatchString(name),
		"%s name %s is not 1 to 64 letters, digits or ._@-", role, safetext.Quote(name, 64))
}

func (found *problems) inBudgets(list []Budget) {
	for i, b := range list {
		list[i].Asset = assets.Canonical(b.Asset)
		found.require(b.Signatures == b.Asset.IsZero(), "a budget counts either an asset or signatures")
		found.require(b.Window >= time.Second && b.Window <= maxWindow,
			"a budget's window must be from a second to 366 days")
	}
}

func isOneOf[T comparable](value T, known ...T) bool { return slices.Contains(known, value) }
