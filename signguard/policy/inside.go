package policy

import (
	"fmt"
	"math"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// Profiles turn most of what happens inside a program into spends, recipients and controls, which have their rules.
// These are the rules for the rest.

// checkActions keeps a tool to its job: one that swaps can't withdraw, even to the wallet.
func (v *Verdict) checkActions() {
	for _, list := range v.actionLists() {
		v.checkActionList(list)
	}
}

func (v *Verdict) checkActionList(list part) {
	unwanted := "the request didn't ask for"
	if list.whose != "" {
		unwanted = list.whose + " doesn't allow"
	}
	allowed := append([]simulate.Action{"", simulate.ActionNone}, list.Actions...)
	if slices.Contains(allowed, simulate.ActionWithdraw) { // a position can't be closed with its fees still in it
		allowed = append(allowed, simulate.ActionClaim)
	}
	for _, u := range v.Effects.Uses {
		if !slices.Contains(allowed, u.Action) {
			v.add(Violation{Code: CodeActionNotAllowed, Account: u.Program},
				"Blocked: this would %s (%s), which %s. %s",
				safetext.Escape(string(u.Action), 16), spell.Use(u), unwanted, dontTrust)
			allowed = append(allowed, u.Action)
		}
	}
}

// checkOpaque names each program once. Effects that an earlier release stored have the programs, and not their uses.
func (v *Verdict) checkOpaque() {
	var why string
	switch lists := v.actionLists(); {
	case v.Policy.Opaque == OpaqueRefuse:
		why = "the wallet's owner refuses that"
	case len(lists) > 0:
		why = lists[0].name() + " allows only the actions that it names"
	default:
		return
	}
	for _, program := range v.Effects.Unchecked {
		use := simulate.Use{Program: program}
		isIt := func(u simulate.Use) bool { return u.Program == program && u.Action == "" }
		if i := slices.IndexFunc(v.Effects.Uses, isIt); i >= 0 {
			use = v.Effects.Uses[i]
		}
		v.add(Violation{Code: CodeOpaque, Account: program}, "Blocked: %s can act for the wallet in a way that "+
			"can't be checked, and %s. Use a route without it, or tell the user.", spell.Use(use), why)
	}
}

// checkCredits holds what others gain inside programs to each list of recipients. Here even an empty list of the
// intent's binds: a caller that names nobody means the wallet to get what it pays for.
func (v *Verdict) checkCredits() {
	for _, list := range append(v.operatorsLists(), v.intentsList()) {
		v.Violations = append(v.Violations, v.unlistedCredits(list)...)
	}
}

// unlistedCredits returns a violation for each party that a program credits, and each windfall, outside the list.
func (v *Verdict) unlistedCredits(list payeeList) (found []Violation) {
	for _, owner := range v.Effects.Credited {
		if !slices.Contains(list.owners, owner) {
			found = append(found, Violation{Code: CodeRecipientNotAllowed, Account: owner, Message: fmt.Sprintf(
				"Blocked: what the wallet pays for goes to %s, not to this wallet, and %s doesn't list "+
					"that address. %s", owner, list.whose, dontTrust)})
		}
	}
	for _, w := range v.Effects.Windfalls {
		unlisted, largest := list.outside(w.Gains)
		covered := w.Covered
		why := "That is more than the wallet pays, so it may come out of what a program holds for the wallet."
		if w.Proceeds {
			covered = amount.Add(covered, v.mayPassOn(w, list))
			why = "The wallet gets it in an exchange, and passes it on."
		}
		if unlisted > covered {
			found = append(found, Violation{
				Code: CodeRecipientNotAllowed, Asset: w.Asset, Limit: covered, Actual: unlisted, Account: largest.Owner,
				Message: fmt.Sprintf("Blocked: %s goes to addresses that %s doesn't list, such as %s. %s %s",
					v.spell(w.Asset, unlisted), list.whose, largest.Owner, why, dontTrust),
			})
		}
	}
	return found
}

// mayPassOn returns how much of an exchange's proceeds may go to anyone. An intent that says what must stay has
// bound the rest itself, unless it only repeats the simulation. Otherwise it is what the intent spends, and for SOL
// a tip as large as the overhead.
func (v *Verdict) mayPassOn(w simulate.Windfall, list payeeList) uint64 {
	if v.Intent.Receive[w.Asset] > 0 && !v.Intent.FromSimulation {
		return math.MaxUint64
	}
	var n uint64
	if list.forecast {
		n = v.Remaining.Spend[w.Asset]
	}
	if w.Asset == sol {
		n = amount.Add(n, v.SpareOverhead)
		n = amount.Add(n, min(v.tipped(w.Gains, list.owners), v.Remaining.tips))
	}
	return n
}

// checkInsideDrift holds programs to what the approved preview showed of them. A preview that an earlier release
// stored has no uses, and warned of every program that was given the wallet.
func (v *Verdict) checkInsideDrift() {
	shown := payeeList{owners: slices.Clone(v.Approved.Credited), whose: "the approved preview"}
	for _, w := range v.Approved.Windfalls {
		for _, gain := range w.Gains {
			shown.owners = append(shown.owners, gain.Owner)
		}
	}
	v.Violations = append(v.Violations, v.unlistedCredits(shown)...)
	for _, u := range v.Effects.Uses {
		wasShown := slices.Contains(v.Approved.Uses, u) || slices.Contains(v.Approved.Unchecked, u.Program)
		if !wasShown && u.Action != simulate.ActionNone {
			v.addDrift(Violation{Code: CodeActionNotAllowed, Account: u.Program},
				"%s would now act for the wallet", spell.Use(u))
			return
		}
	}
}
