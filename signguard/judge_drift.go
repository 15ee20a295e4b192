package signguard

import (
	"slices"

	"github.com/signsafe/signsafe/simulate"
)

// checkDrift holds a transaction to the preview that was approved, where the intent
// leaves room. Floors enforce only the intent, as that preview said they would.
func (v *verdict) checkDrift(shown *simulate.Effects) {
	if len(v.intent.Receive) == 0 {
		then := &verdict{court: v.court, e: shown, had: v.had}
		then.count()
		for _, asset := range then.arrived.assets() {
			v.demand(asset, then.arrived[asset], "the approved preview showed")
		}
	}
	for _, r := range v.e.Recipients {
		if v.spent[r.Asset] > 0 && !slices.ContainsFunc(shown.Recipients, func(s simulate.Recipient) bool { return s.Asset == r.Asset && s.Owner == r.Owner }) {
			v.add(Violation{Code: CodeRecipientNotAllowed, Asset: r.Asset, Actual: r.Amount, Account: r.Owner},
				"%s would now reach %s, whom the approved preview didn't show; propose it again", v.spell(r.Asset, r.Amount), r.Owner)
		}
	}
	for _, c := range v.e.Controls {
		if !slices.Contains(shown.Controls, c) {
			v.add(Violation{Code: CodeControlChange, Account: c.Account}, "%s, which the approved preview didn't show; propose it again", describeControl(v.e, c))
		}
	}
}
