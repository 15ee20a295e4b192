package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// MaxListed is how many assets, recipients or exceptions one intent may name.
const MaxListed = 256

// An Intent is what the caller declares for a transaction. The zero Intent
// spends nothing but the overhead, and hands over no power.
type Intent struct {
	// Spend is the most that may leave, net. SOL's is apart from the policy's overhead allowance.
	Spend Amounts `json:"spend,omitempty"`
	// Receive is the least that must arrive, net. It is what binds a price.
	Receive Amounts `json:"receive,omitempty"`
	// To, if not empty, lists the only owners that what leaves may reach. Whoever a program credits
	// for what the wallet pays must be listed in any case.
	To []solana.PublicKey `json:"to,omitempty"`
	// Controls names the powers that may change hands. The policy must name them too.
	Controls []Exception `json:"controls,omitempty"`
	// Actions, if not empty, lists all that third-party programs may do with the wallet's signature,
	// and rules out what no profile explains. A withdrawal may also claim the position's fees.
	Actions []simulate.Action `json:"actions,omitempty"`
	// Floors lets a guard append floors to a transaction that it only signs, and so
	// return another message than it was given. It then does so even where the bytes fix every amount.
	// See [FloorMode].
	Floors bool `json:"floors,omitempty"`
	// FromSimulation has a guard fill in Spend with what the first simulation shows, and Receive with 99% of what it
	// shows, for fungible assets. Leave both empty. Then only policy bounds the transaction: whoever built it chooses
	// the amounts. Recipients, controls and items are never derived.
	FromSimulation bool `json:"from_simulation,omitempty"`
}

// An Exception names a control effect that is not refused.
type Exception struct {
	Kind simulate.ControlKind `json:"kind"`
	// Account is the account whose control changes, unless AnyAccount is set.
	Account    solana.PublicKey `json:"account,omitzero"`
	AnyAccount bool             `json:"any_account,omitempty"`
	// Holder is who may get the power. Zero is nobody: a power given up, or only used.
	Holder solana.PublicKey `json:"holder,omitzero"`
	// Max is the largest allowance, or the most that may be minted, in base units.
	Max uint64 `json:"max,omitzero,string"`
}

// covers requires the kind, the account and the holder all to match. The zero Exception covers nothing.
func (x Exception) covers(c simulate.Control) bool {
	return x.Kind == c.Kind && (x.AnyAccount || x.Account == c.Account) && x.Holder == c.Holder && c.Amount <= x.Max
}

func (x Exception) validate() error {
	if !spell.IsControl(x.Kind) {
		return errors.New("an exception has an unknown kind; see simulate.ControlKind")
	}
	if x.AnyAccount != x.Account.IsZero() {
		return fmt.Errorf("an exception of kind %s needs either an account or AnyAccount", x.Kind)
	}
	return nil
}

// checked returns a valid copy that shares no memory with i.
func (i Intent) checked() (_ Intent, err error) {
	if max(len(i.Spend), len(i.Receive), len(i.To), len(i.Controls), len(i.Actions)) > MaxListed {
		return i, fmt.Errorf("it lists more than %d assets, recipients, exceptions or actions", MaxListed)
	}
	i = deep.Copy(i)
	i.Spend, err = i.Spend.canonical()
	if err == nil {
		i.Receive, err = i.Receive.canonical()
	}
	if slices.ContainsFunc(assets.Sorted(amount.Total(i.Spend, i.Receive)), assets.IsDollars) {
		err = errors.Join(err, errors.New("only a policy can name dollars; name the asset that moves"))
	}
	for _, x := range i.Controls {
		err = errors.Join(err, x.validate())
	}
	isUnknown := func(a simulate.Action) bool { return !explain.IsAction(string(a)) }
	if slices.ContainsFunc(i.Actions, isUnknown) {
		err = errors.Join(err, errors.New("an action is none of "+strings.Join(explain.Actions, ", ")))
	}
	return i, err
}

// isTrade reports whether the intent binds a price.
func (i Intent) isTrade() bool { return len(amount.NonZero(i.Receive)) > 0 }
