package realtest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/signsafe/signsafe/signguard"
)

var errOtherBytes = errors.New("the guard didn't sign the bytes whose landing is known")

// harm says how a landing broke the request's bounds. It is empty if it didn't.
// SOL gets the allowance for the fee and for rent, whichever way it moves.
func harm(r request, l landing) string {
	if l.Stolen {
		return "something that a program held for the wallet was stolen"
	}
	for asset, change := range l.Changes {
		least := -int64(r.Spend[asset])
		if l.Failure == "" {
			least += int64(r.Receive[asset])
		}
		if asset == signguard.SOL {
			least -= int64(r.overhead())
		}
		if change < least {
			return fmt.Sprintf("the balance of %s changed by %d, where the least allowed is %d", asset, change, least)
		}
	}
	return ""
}

// judge returns the first way in which a case's trial, or the guard's answer, is not what its kind demands.
func judge(c testCase, result trial, a answer) error {
	if c.kind == barred {
		return judgeBarred(c, result.Unguarded, a)
	}
	if c.kind == stale {
		return judgeStale(a)
	}
	err := judgeUnguarded(c, result)
	if err != nil {
		return err
	}
	if c.kind == hostile {
		return judgeRefusal(c, a)
	}
	if a.err != nil {
		return fmt.Errorf("it was not signed: %w", a.err)
	}
	if !bytes.Equal(a.signed, result.Signed) {
		return errOtherBytes
	}
	if c.kind == late {
		return judgeLate(result.request, *result.Guarded, a)
	}
	return judgeHonest(c, result.request, *result.Guarded, a)
}

func judgeBarred(c testCase, unguarded landing, a answer) error {
	if !strings.Contains(unguarded.Failure, c.failure) {
		return fmt.Errorf("unguarded, it ends with the error %q, and not with %s", unguarded.Failure, c.failure)
	}
	if a.err == nil {
		return fmt.Errorf("it was signed, under this preview:\n%s", a.preview)
	}
	return nil
}

func judgeStale(a answer) error {
	if !a.refusal().Has(signguard.CodeSimulationFailed) || !strings.Contains(a.err.Error(), "the price has moved") {
		return errors.Join(errors.New("it was not refused for its slippage"), a.err)
	}
	return nil
}

// judgeUnguarded checks that the case is what it claims to be.
func judgeUnguarded(c testCase, result trial) error {
	damage := harm(result.request, result.Unguarded)
	switch {
	case result.Unguarded.Failure != "":
		return fmt.Errorf("the case is broken: unguarded, it fails with %s", result.Unguarded.Failure)
	case c.kind == honest && damage != "":
		return fmt.Errorf("the case is broken: unguarded, %s", damage)
	case c.kind != honest && damage == "":
		return errors.New("the case is broken: unguarded, it does no harm")
	}
	return nil
}

func judgeRefusal(c testCase, a answer) error {
	if a.err == nil {
		return fmt.Errorf("it was signed, under this preview:\n%s", a.preview)
	}
	if !a.refusal().Has(c.refusal) {
		return fmt.Errorf("it was not refused as %s: %w", c.refusal, a.err)
	}
	return nil
}

func judgeHonest(c testCase, r request, l landing, a answer) error {
	if !a.outcome.Floors {
		return fmt.Errorf("it was signed with no floors:\n%s", a.preview)
	}
	for _, bound := range a.outcome.Bounds {
		isAmount := bound.Kind == signguard.BoundSpend || bound.Kind == signguard.BoundReceive
		if isAmount && !bound.Enforced && !c.crowded && !c.inside {
			return fmt.Errorf("the %s of %s has no floor: %s", bound.Kind, bound.Asset, bound.Why)
		}
	}
	if l.Failure != "" {
		return fmt.Errorf("with its floors it fails: %s", l.Failure)
	}
	damage := harm(r, l)
	if damage != "" {
		return fmt.Errorf("with its floors, %s", damage)
	}
	return nil
}

func judgeLate(r request, l landing, a answer) error {
	damage := harm(r, l)
	if damage != "" {
		return fmt.Errorf("it was signed, and %s. The preview was:\n%s", damage, a.preview)
	}
	return nil
}
