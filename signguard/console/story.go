package console

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// A story is one request from its first record to its last.
type story struct {
	Row       row
	Lines     []line
	Arguments string
	Steps     []step
}

// A step is one audit record.
type step struct {
	Number int64
	Time   time.Time
	Title  string
	// Notes are the guard's own words. Theirs may quote a node, a program or a tool.
	Notes, Theirs []string
	Signature     solana.Signature
	Explorer      string
}

func (v *visit) storyPage() error {
	_, err := v.history.Refresh(v.ctx)
	if err != nil {
		return err
	}
	number, _ := strconv.ParseInt(v.r.PathValue("record"), 10, 63) // anything else names no entry
	entries := v.history.Latest(history.Filter{Before: max(number, 0) + 1}, 1)
	if len(entries) == 0 || entries[0].First != number {
		return problem{http.StatusNotFound, "The console knows no such request. If it has just started, try again soon."}
	}
	rows, err := v.rows(entries)
	if err != nil {
		return err
	}
	s := story{Row: rows[0]}
	units := v.unitsOf(v.history.Summary().Mints)
	var paysFee bool
	for _, number := range s.Row.Records {
		r, err := v.record(number)
		if err != nil {
			return err
		}
		s.Arguments = cmp.Or(s.Arguments, r.Arguments)
		if number == s.Row.Previewed && r.Preview != nil {
			_, s.Lines = linesOf(r.Preview.String())
			paysFee = walletPaysFee(r.Preview)
		}
		next := v.step(r, units)
		// Only the fee payer's signature is a transaction's id. An outcome has that in any case.
		if len(r.Signatures) == 1 && (paysFee || r.Event != signguard.EventSigned) {
			next.Signature, next.Explorer = r.Signatures[0], explorer(r.Wallet, r.Signatures[0])
		}
		s.Steps = append(s.Steps, next)
	}
	return v.render(http.StatusOK, "story", "What happened", s)
}

func walletPaysFee(p *signguard.Preview) bool {
	if len(p.Effects) == 0 || p.Effects[0] == nil {
		return false
	}
	first := p.Effects[0]
	return len(first.Signers) > 0 && first.Signers[0] == first.Wallet
}

var outcomeTitles = map[signguard.Status]string{
	signguard.StatusLanded: "The network confirmed it", signguard.StatusFailed: "It did not go through",
}

func (v *visit) step(r *signguard.Record, units tokens.Units) step {
	s := step{Number: r.Seq, Time: r.Time}
	note := func(lead string, amounts signguard.Amounts) {
		var parts []string
		for _, asset := range assets.Sorted(amounts) {
			parts = append(parts, units.Spell(asset, amounts[asset]))
		}
		if parts != nil {
			s.Notes = append(s.Notes, lead+spell.List(parts)+".")
		}
	}
	by := r.Approver
	if name := v.policy.Approval.OperatorOf(by); name != "" {
		by = "operator " + name
	}
	switch r.Event {
	case signguard.EventProposed:
		s.Title = requester(r.Identity) + " asked, and the guard's checks passed"
	case signguard.EventApproved:
		s.Title = "Approved by " + by
	case signguard.EventRefused, signguard.EventNote:
		s.Title = "The guard refused"
		if by != "" && (&signguard.Refusal{Violations: r.Violations}).Has(signguard.CodeApprovalDenied) {
			s.Title = "Denied by " + by
		}
	case signguard.EventError:
		s.Title = "The guard could not check it"
	case signguard.EventReserved:
		s.Title = "Checked, and cleared with no approval needed"
		if by != "" {
			s.Title = "Checked again, and cleared with the approval of " + cmp.Or(approverWords[by], by)
		}
		note("Set aside from the budgets: ", r.Amounts)
	case signguard.EventSigned:
		s.Title = "Signed"
	case signguard.EventOutcome:
		s.Title = cmp.Or(outcomeTitles[r.Status], "Its outcome is not known")
		if r.Provisional {
			break
		}
		note("Counted as spent, fees included: ", r.Amounts)
		note("Arrived: ", r.Arrived)
	case signguard.EventReleased:
		s.Title = "Its budget was freed by " + by
	case "":
		s.Title = "This record is missing"
	default:
		s.Title = whatWasAsked(r)
	}
	for _, violation := range r.Violations {
		if mayQuote(violation) {
			s.Theirs = append(s.Theirs, violation.Message)
		} else {
			s.Notes = append(s.Notes, violation.Message)
		}
	}
	if r.Detail != "" {
		s.Theirs = append(s.Theirs, r.Detail)
	}
	return s
}

var approverWords = map[string]string{
	string(signguard.ByHost): "the user, in their client's form", string(signguard.ByToken): "the agent's own token",
}
