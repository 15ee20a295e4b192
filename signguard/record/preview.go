package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Preview is what a person needs to approve a request. It is made from the
// simulation alone: nothing that a model or a program wrote is in it.
type Preview struct {
	Intent policy.Intent `json:"intent"`
	// Effects has an entry for each transaction. It is nil for a step of a
	// sequence that can't be simulated until the earlier ones have landed.
	Effects []*simulate.Effects `json:"effects"`
	// Bounds says, for each transaction, what the chain will enforce.
	Bounds [][]Bound `json:"bounds,omitempty"`
}

// String says what happens in one sentence. The fee, the warnings and the details follow, a line each.
func (p Preview) String() string {
	if len(p.simulated()) == 0 {
		return ""
	}
	lines := slices.Concat([]string{p.opening() + "."}, p.worth(), []string{spell.Costs(p.simulated()...)})
	return strings.Join(append(lines, p.body()...), "\n")
}

// simulated leaves out the steps that are not known yet.
func (p Preview) simulated() []*simulate.Effects {
	return slices.DeleteFunc(slices.Clone(p.Effects), func(e *simulate.Effects) bool { return e == nil })
}

// step returns the i-th transaction, which must have been simulated.
func (p Preview) step(i int) step {
	s := step{Effects: p.Effects[i], intent: p.Intent, isAlone: len(p.Effects) == 1}
	if i < len(p.Bounds) {
		s.bounds = p.Bounds[i]
	}
	return s
}

// opening is the first sentence, without its last mark.
func (p Preview) opening() string {
	if len(p.Effects) == 1 {
		return p.step(0).sentence()
	}
	opening := fmt.Sprintf("Sign the %d transactions below", len(p.Effects))
	if most := amounts(p.simulated()[0], p.Intent.Spend); len(most) > 0 {
		opening += ", which together may spend " + spell.List(most)
	}
	if len(p.laterPowers()) > 0 {
		opening += ", and may hand over powers"
	}
	return opening
}

// laterPowers warns of the powers that the intent allows, if a step that may use them can't be simulated yet.
func (p Preview) laterPowers() (lines []string) {
	if !slices.Contains(p.Effects, nil) {
		return nil
	}
	for _, x := range p.Intent.Controls {
		power := strings.ReplaceAll(safetext.Escape(string(x.Kind), 32), "_", " ")
		line := "a later one may use or hand over a power (" + power + ") over "
		if x.AnyAccount {
			line += "any account"
		} else {
			line += x.Account.String()
		}
		if !x.Holder.IsZero() {
			line += ", for " + x.Holder.String()
		}
		if x.Max > 0 {
			line += fmt.Sprintf(", up to %d of the token's smallest units", x.Max)
		}
		lines = append(lines, warning("%s.", line))
	}
	return lines
}

// body is all that follows the fee.
func (p Preview) body() (lines []string) {
	for i, e := range p.Effects {
		switch {
		case e == nil:
			lines = append(lines, fmt.Sprintf("%d. This one can't be simulated until the earlier ones have landed. "+
				"It is checked against the same limits then, and its fee comes on top.", i+1))
		case len(p.Effects) == 1:
			lines = p.step(i).lines()
		default:
			lines = append(lines, fmt.Sprintf("%d. %s.", i+1, p.step(i).sentence()))
			for _, line := range p.step(i).lines() {
				lines = append(lines, "   "+line)
			}
		}
	}
	return slices.Concat(lines, p.laterPowers(), p.protection(), []string{walletLine(p.simulated()[0])})
}

func walletLine(e *simulate.Effects) string {
	line := fmt.Sprintf("The wallet is %s, on %s", e.Wallet, safetext.Escape(string(e.Cluster), 44))
	for _, vault := range e.Vaults {
		line += ", with its vault " + vault.String()
	}
	return line + "."
}

// A step is one transaction of a preview. The intent's limits are its own only if it is alone.
type step struct {
	*simulate.Effects
	intent  policy.Intent
	bounds  []Bound
	isAlone bool
}

func (s step) lines() []string { return append(s.warnings(), s.details()...) }
