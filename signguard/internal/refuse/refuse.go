// Package refuse makes and recognises refusals.
package refuse

import (
	"errors"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Because returns a refusal with one violation.
func Because(code policy.Code, format string, args ...any) error {
	return All(policy.Violation{Code: code, Message: fmt.Sprintf(format, args...)})
}

// All returns a refusal that has each of the violations once. It is nil if there are none.
func All(violations ...policy.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	refusal := new(policy.Refusal)
	for _, v := range violations {
		if !slices.Contains(refusal.Violations, v) {
			refusal.Violations = append(refusal.Violations, v)
		}
	}
	return refusal
}

// In returns the refusal that err is or wraps, or nil.
func In(err error) *policy.Refusal {
	refusal, _ := errors.AsType[*policy.Refusal](err)
	return refusal
}

// Duplicate refuses bytes that were signed before, whether the ledger or the chain remembers them.
func Duplicate() error {
	return Because(policy.CodeDuplicate, "This exact transaction was signed before, and may have been paid already. "+
		"Find out what became of it before you make another.")
}

// Failing is the violation for a transaction that fails in simulation.
func Failing(failure *simulate.Failure) policy.Violation {
	message := "The transaction would fail: " + failure.Reason + "."
	return policy.Violation{Code: policy.CodeSimulationFailed, Message: message}
}
