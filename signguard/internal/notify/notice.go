package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// A notice is what one audit record means to an operator. None holds a tool's arguments, which a model wrote.
type notice struct {
	kind, title, detail string
	isUrgent            bool
	// topic, if set, limits how many like it are sent: see [limits].
	topic  string
	record *signguard.Record
}

// A limit lets so many notices of one topic through in a period. A caller can cause these at will, and they must not
// bury the others.
type limit struct {
	most   int
	period time.Duration
}

// limits are by the kind of notice.
var limits = map[string]limit{
	"payment.blocked":  {20, 10 * time.Minute},
	"budget.low":       {1, time.Hour},
	"budget.exhausted": {1, time.Hour},
	"policy.waiting":   {5, 10 * time.Minute},
	"policy.broken":    {5, 10 * time.Minute},
}

// thefts are the codes of a request that would do something other than it says.
var thefts = []signguard.Code{
	signguard.CodeSpendExceeded, signguard.CodeReceiveShort, signguard.CodeRecipientNotAllowed,
	signguard.CodeControlChange, signguard.CodeActionNotAllowed, signguard.CodeUnmeasurable,
	signguard.CodeMessageIsTransaction,
}

// noticeOf returns nil for a record that needs nobody's attention.
func noticeOf(r *signguard.Record) *notice {
	refusal := &signguard.Refusal{Violations: r.Violations}
	n := &notice{record: r, detail: r.Detail}
	switch {
	case r.Probe != "":
		return nil
	case r.Event == signguard.EventProposed && r.Status == signguard.StatusPending:
		n.kind, n.title = "proposal.waiting", "A request waits for approval"
		if r.Preview != nil {
			n.detail = cmp.Or(r.Preview.String(), r.Detail)
		}
	case r.Event == signguard.EventRefused && isTheft(r):
		n.kind, n.title, n.detail = "payment.blocked", "Blocked what may be a theft", reasons(r)
		n.topic, n.isUrgent = r.Identity, true
	case r.Event == signguard.EventRefused && refusal.Has(signguard.CodeBudgetExceeded):
		n.kind, n.title, n.detail = "budget.exhausted", "A budget had no room for a request", reasons(r)
		n.topic = r.Identity
	case r.Event == signguard.EventReserved && len(r.LowBudgets) > 0:
		n.kind, n.title = "budget.low", "A budget is nearly used"
		n.detail, n.topic = lowBudgets(r)
	case r.Event == signguard.EventOutcome && len(r.Violations) > 0:
		n.kind, n.title, n.detail = "payment.violated", "A transaction did not do what was asked", reasons(r)
		n.isUrgent = true
	case r.Event == signguard.EventOutcome && r.Status == signguard.StatusUnknown && r.Provisional:
		n.kind, n.title = "payment.unknown", "Nothing proves what became of a payment"
	case r.Event == signguard.EventHalted:
		n.kind, n.title, n.isUrgent = "signing.halted", "Every payment now needs approval", true
	case r.Event == signguard.EventFrozen:
		n.kind, n.title, n.isUrgent = "signing.frozen", "Signing is frozen", true
	case r.Event == signguard.EventUnfrozen:
		n.kind, n.title = "signing.unfrozen", "A freeze was lifted"
	case r.Event == signguard.EventPolicy && r.Status == signguard.StatusRefused:
		n.kind, n.title, n.isUrgent = "policy.broken", "The policy file can't be used", true
	case r.Event == signguard.EventPolicy && r.Status == signguard.StatusPending:
		n.kind, n.title = "policy.waiting", "A looser policy waits for an operator"
	case r.Event == signguard.EventPolicy:
		n.kind, n.title = "policy.changed", "The policy changed"
	default:
		return nil
	}
	n.topic = n.kind + " " + n.topic
	return n
}

// isTheft takes in a cap, where the requester stated no amount: a drain then breaks no other rule.
func isTheft(r *signguard.Record) bool {
	refusal := &signguard.Refusal{Violations: r.Violations}
	isUnstated := r.Preview != nil && r.Preview.Intent.FromSimulation
	return slices.ContainsFunc(thefts, refusal.Has) || isUnstated && refusal.Has(signguard.CodeCapExceeded)
}

func reasons(r *signguard.Record) string {
	var lines []string
	for _, v := range r.Violations[:min(len(r.Violations), 3)] {
		lines = append(lines, v.Message)
	}
	return strings.Join(lines, "\n")
}

func lowBudgets(r *signguard.Record) (detail, topic string) {
	e := new(simulate.Effects)
	if r.Preview != nil && len(r.Preview.Effects) > 0 && r.Preview.Effects[0] != nil {
		e = r.Preview.Effects[0]
	}
	var lines []string
	for _, b := range r.LowBudgets {
		words := func(n uint64) string {
			if b.Asset.IsZero() {
				return spell.Count(n, "signature", "signatures")
			}
			return spell.Amount(e, b.Asset, n)
		}
		lines = append(lines, fmt.Sprintf("%s budget of %s in %s has %s left.",
			spell.Holder(cmp.Or(b.Identity, "The wallet")), words(b.Max), spell.Period(b.Window), words(b.Left)))
		topic += fmt.Sprintln(b.Identity, b.Asset, b.Window, b.Max)
	}
	return strings.Join(lines, "\n"), topic
}

// maxText keeps a text within what ntfy shows as a message, and Slack as one block.
const maxText = 2400

// text is plain lines for a person, without the title.
func (n *notice) text() string {
	r := n.record
	var lines []string
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+value)
		}
	}
	detail := n.detail
	if len(detail) > maxText/2 {
		detail = strings.ToValidUTF8(detail[:maxText/2], "") + "…"
	}
	add("", detail)
	add("Identity: ", safetext.Escape(r.Identity, 64))
	add("Tool: ", safetext.Escape(r.Tool, 64))
	add("Site: ", safetext.Escape(r.Origin, 64))
	add("By: ", safetext.Escape(r.Approver, 64))
	add("Proposal: ", safetext.Escape(r.Proposal, 64))
	add("Signature: ", n.signature())
	add("Wallet: ", safetext.Escape(r.Wallet, 100))
	return safetext.Lines(strings.Join(append(lines, fmt.Sprint("Audit record: ", r.Seq)), "\n"))
}

func (n *notice) signature() string {
	if len(n.record.Signatures) == 0 {
		return ""
	}
	return n.record.Signatures[0].String()
}
