package record

import (
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// String is the text to show to whoever approves. It asks in one sentence, and then gives the fee, what would be left
// of the budgets, and the warnings. It leaves out the arguments, which are the model's words.
func (p *Proposal) String() string {
	var lines []string
	switch simulated := p.Preview.simulated(); {
	case p.Action != "":
		lines = []string{"Allow this action: " + strings.TrimSuffix(plain(p.Action), ".") + "?"}
	case len(simulated) > 0:
		lines = slices.Concat(
			[]string{p.Preview.opening() + "?"}, p.Preview.worth(), []string{p.costs(simulated)},
			p.remainders(simulated[0]))
		if p.Warning != "" {
			lines = append(lines, warning("%s", plain(p.Warning)))
		}
		lines = append(lines, p.Preview.body()...)
	}
	for _, label := range p.SecretLabels {
		lines = append(lines, "It uses this credential: "+plain(label)+".")
	}
	if p.Origin != "" {
		lines = append(lines, "It pays for a request to "+plain(p.Origin)+".")
	}
	if p.SignOnly {
		lines = append(lines, "The requester gets the signed transaction, and chooses when to send it.")
	}
	if requester := p.requester(); requester != "" {
		lines = append(lines, "The request comes from "+requester+".")
	}
	if p.Reason != "" {
		lines = append(lines, "You are asked because "+strings.TrimSuffix(plain(p.Reason), ".")+".")
	}
	return strings.Join(lines, "\n")
}

func (p *Proposal) costs(simulated []*simulate.Effects) string {
	text := spell.Costs(simulated...)
	if p.MaxPriorityFee == 0 {
		return text
	}
	text += " If the network is busy, a priority fee of up to " + spell.SOL(p.MaxPriorityFee) + " is added"
	if len(p.Preview.Effects) > 1 {
		text += " to each"
	}
	return text + "."
}

// remainders has a sentence for each budget.
func (p *Proposal) remainders(e *simulate.Effects) (lines []string) {
	for _, r := range p.Budgets {
		left := spell.Count(r.Left, "signature", "signatures")
		if !r.Asset.IsZero() {
			left = spell.Amount(e, r.Asset, r.Left)
		}
		whose := "the"
		if r.Identity != "" {
			whose = spell.Holder(plain(r.Identity))
		}
		lines = append(lines, spell.Capital(left)+" would remain of "+whose+" budget for "+spell.Period(r.Window)+".")
	}
	return lines
}

func (p *Proposal) requester() string {
	switch {
	case p.Identity != "" && p.Tool != "":
		return plain(p.Identity) + ", through the tool " + plain(p.Tool)
	case p.Tool != "":
		return "the tool " + plain(p.Tool)
	}
	return plain(p.Identity)
}

// plain escapes text from the ledger, unless it is as the guard escaped it.
func plain(text string) string {
	if safetext.IsEscaped(text, 4096) {
		return text
	}
	return safetext.Escape(text, 1024)
}
