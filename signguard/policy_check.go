package signguard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	maxLifetime = 24 * time.Hour
	maxWindow   = 366 * 24 * time.Hour
	maxPending  = 1024
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

// Validate returns all that is wrong with the policy.
func (p Policy) Validate() error {
	_, err := p.checked()
	return err
}

// Digest identifies the policy's content, in hex. Proposals and canary reports are bound to it.
func (p Policy) Digest() string {
	p, _ = p.checked()                          // a faulty policy has a digest too
	encoded, _ := json.Marshal(encodePolicy(p)) // it holds nothing that can fail to encode
	return digest(encoded)
}

// copyOf returns a deep copy of a value whose JSON holds all of it.
func copyOf[T any](v T) (c T) {
	encoded, _ := json.Marshal(v)
	_ = json.Unmarshal(encoded, &c)
	return c
}

func (p *Policy) overhead() uint64 {
	if p.Overhead == nil {
		return DefaultOverhead
	}
	return *p.Overhead
}

// checked returns a copy, with its defaults filled in, that shares no memory with p.
func (p Policy) checked() (Policy, error) {
	p = copyOf(p)
	var problems []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("policy: "+format, args...))
		}
	}
	a := &p.Approval
	p.Overhead = new(p.overhead())
	a.By, a.Lifetime, a.MaxPending = cmp.Or(a.By, ByHost), cmp.Or(a.Lifetime, 5*time.Minute), cmp.Or(a.MaxPending, 16)
	for _, amounts := range []*Amounts{&p.MaxSpend, &a.Unattended, &a.OperatorsAbove} {
		var err error
		*amounts, err = amounts.canonical()
		check(err == nil, "%w", err)
	}
	for _, x := range p.Controls {
		err := x.validate()
		check(err == nil, "%w", err)
	}
	for _, program := range p.Programs {
		check(!slices.ContainsFunc(program.Instructions, func(prefix []byte) bool { return len(prefix) == 0 }),
			"program %s has an empty instruction prefix, which would allow all of them", program.ID)
	}
	for _, power := range p.RefuseMintPowers {
		check(powerHarms[power] != "", "a mint power is not permanent_delegate, freeze, hook or pause")
	}
	check(slices.Contains([]FloorMode{FloorsOff, FloorsWherePossible, FloorsRequired}, p.Floors), "the floor mode is unknown")
	check(slices.Contains([]GateMode{GateOnMainnet, GateAlways, GateOff}, p.Gate), "the gate mode is unknown")

	check(slices.Contains([]ApprovalMethod{ByHost, ByOperators, ByToken}, a.By), "approval is by host, operators or token")
	check(len(a.Operators) > 0 || a.By != ByOperators && len(a.OperatorsAbove) == 0, "operators are to approve, but none is listed")
	check(len(a.Unattended) == 0 || a.Anyone || len(a.To)+len(p.Recipients) > 0,
		"unattended spending needs a list of recipients, or leave to pay anyone (Approval.To or Approval.Anyone)")
	check(a.Lifetime > 0 && a.Lifetime <= maxLifetime, "a proposal's lifetime must be above zero and at most %s", maxLifetime)
	check(a.MaxPending > 0 && a.MaxPending <= maxPending, "the limit of pending proposals must be from 1 to %d", maxPending)
	const nameRule = "%s name %s is not 1 to 64 letters, digits or ._@-"
	for name, key := range a.Operators {
		check(validName.MatchString(name), nameRule, "operator", safetext.Quote(name, 64))
		check(strongKey(key), "operator %s has no valid public key", safetext.Quote(name, 64))
	}

	budgets := [][]Budget{p.Budgets}
	for name, identity := range p.Identities {
		check(validName.MatchString(name), nameRule, "identity", safetext.Quote(name, 64))
		for i, asset := range identity.Assets {
			identity.Assets[i] = canonical(asset)
		}
		budgets = append(budgets, identity.Budgets)
	}
	for _, list := range budgets {
		for i, b := range list {
			list[i].Asset = canonical(b.Asset)
			check(b.Signatures == b.Asset.IsZero(), "a budget counts either an asset or signatures")
			check(b.Window >= time.Second && b.Window <= maxWindow, "a budget's window must be from a second to 366 days")
		}
	}
	return p, errors.Join(problems...)
}

// bought reports whether an asset may leave only as far as it was bought.
func (p *Policy) bought(asset solana.PublicKey) bool {
	_, named := p.MaxSpend[asset]
	return p.SellBought && !named && asset != SOL
}
