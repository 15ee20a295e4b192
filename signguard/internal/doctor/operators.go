package doctor

import (
	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// Describe states a policy as [Examine] does, with its warnings. It reads nothing.
func Describe(p signguard.Policy, units tokens.Units) Report {
	e := new(exam)
	e.limits(p, units)
	return e.Report
}

// operators states the quorums, and each key of each operator.
func (e *exam) operators(a signguard.Approval, units tokens.Units) {
	for _, q := range a.Quorums {
		e.fact("Approval", "above %s, %d of the %d operators must approve",
			spellAll(units, q.Above), q.Operators, len(a.OperatorNames()))
	}
	for _, name := range a.OperatorNames() {
		for _, text := range a.KeysOf(name) {
			key, _ := operatorkey.Parse(text) // the policy is valid
			switch key.Kind {
			case operatorkey.Passkey:
				e.fact("Operator", "%s has a passkey for %s", name, key.Origin)
			case operatorkey.Browser:
				e.fact("Operator", "%s has a key that a browser keeps", name)
			default:
				e.fact("Operator", "%s %s", name, text)
			}
		}
	}
	if a.BrowserKeys {
		e.warn("with browser_keys = true, whoever takes over the console can approve with such a key while its page " +
			"is open; prefer passkeys")
	}
}
