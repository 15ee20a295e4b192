package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/spell"
)

const (
	maxCards = 32
	// maxPayees is how many of a card's recipients are looked up. Its sentences name them all.
	maxPayees = 6
)

// A card is a proposal as an operator decides on it.
type card struct {
	ID, Base               string
	Question, Dollars      string
	Lines                  []line
	Identity, Tool, Reason string
	// Arguments are the agent's own words.
	Arguments string
	Payees    []payee
	// MorePayees counts those that were not looked up.
	MorePayees int
	// Standing says what has become of it, if anything has. Tone is "good", "bad" or empty.
	Standing, Tone string
	Denial         string
	Story          int64

	IsPending     bool
	Expires       time.Time
	SecondsLeft   int    `json:"-"`
	Approve, Deny string // the challenges; Approve is empty if this operator can't
}

// Version changes when the card should be shown anew.
func (c card) Version() string { return versionOf(c) }

type payee struct {
	history.Payee
	IsListed  bool
	LookAlike string
	// IsUnsure means that the history has not been read to its end, so it may have been paid.
	IsUnsure bool
}

// waiting lists the proposals that need a person, or have had one, soonest to expire first.
func (v *visit) waiting() ([]*signguard.Proposal, error) {
	if v.pending != nil {
		return v.pending, nil
	}
	all, err := v.journal.PendingUnder(v.ctx, &v.policy)
	v.pending = slices.DeleteFunc(all, func(p *signguard.Proposal) bool { return p.Approval == signguard.ByNobody })
	return v.pending, err
}

// A board is the cards of one page.
type board struct {
	Cards []card
	// More counts the proposals that wait, and have no card yet.
	More int
}

// board has a card for each proposal that is named, whatever became of it, and with all for those that wait.
func (v *visit) board(named []string, all bool) (b board, err error) {
	var list []*signguard.Proposal
	if all {
		list, err = v.waiting()
	}
	percent, unread := v.history.Refresh(v.ctx)
	err = errors.Join(err, unread)
	if err != nil {
		return b, err
	}
	b.More = max(0, len(list)-maxCards)
	list = slices.Clone(list[:len(list)-b.More])
	for _, id := range named[:min(len(named), 2*maxCards)] {
		if slices.ContainsFunc(list, func(p *signguard.Proposal) bool { return p.ID == id }) {
			continue
		}
		p, err := v.journal.Inspect(v.ctx, id, &v.policy)
		if _, isUnknown := errors.AsType[*signguard.Refusal](err); isUnknown {
			continue
		}
		if err != nil {
			return b, err
		}
		list = append(list, p)
	}
	for _, p := range list {
		b.Cards = append(b.Cards, v.card(p, percent == 100))
	}
	return b, nil
}

func (v *visit) waitingPage() error {
	b, err := v.board(nil, true)
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "waiting", "Waiting", b)
}

func (v *visit) proposalPage() error {
	b, err := v.board([]string{v.r.PathValue("id")}, false)
	if err != nil {
		return err
	}
	if len(b.Cards) == 0 {
		return problem{http.StatusNotFound, "No request has this id. Check the link. Requests are kept for 30 days, " +
			"and older ones are under Activity."}
	}
	return v.render(http.StatusOK, "proposal", "Request", b)
}

// live gives a page's script the parts that change.
func (v *visit) live() error {
	query := v.r.URL.Query()
	b, err := v.board(query["shown"], query.Has("all"))
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "live", "", b)
}

func (v *visit) card(p *signguard.Proposal, knowsHistory bool) card {
	c := card{
		ID: p.ID, Base: v.base, Identity: requester(p.Identity), Tool: p.Tool, Reason: spell.Capital(p.Reason),
		Arguments: p.Arguments, Denial: p.Denial, IsPending: p.Status == signguard.StatusPending, Expires: p.Expires,
	}
	form := *p
	form.Identity, form.Tool, form.Reason = "", "", "" // they have places of their own
	c.Question, c.Lines = linesOf(form.String())
	c.Dollars = dollarsOf(p.Preview)
	c.Standing, c.Tone = v.standing(p)
	if !c.IsPending {
		c.Story = v.history.OfProposal(p.ID)
		return c
	}
	c.Payees, c.MorePayees = v.payees(p, knowsHistory)
	c.SecondsLeft = int(time.Until(p.Expires).Seconds())
	c.Deny = operatorkey.Challenge(denialText(p.ID))
	if v.whyNotApprove(p) == "" {
		c.Approve = operatorkey.Challenge(rows.ApprovalText(p.ID))
	}
	return c
}

func requester(identity string) string { return cmp.Or(identity, "The server's own user") }

// dollarsOf gives no figure that leaves a part out, since that would look like the whole.
func dollarsOf(preview signguard.Preview) string {
	leaves, _, isWhole := preview.Dollars()
	switch {
	case len(preview.Effects) == 0:
		return ""
	case leaves == 0 && !isWhole:
		return "No known price"
	case !isWhole || slices.Contains(preview.Effects, nil):
		return "Over " + spell.Dollars(leaves)
	case leaves == 0:
		return ""
	}
	return spell.Dollars(leaves)
}

// whyNotApprove returns "" if an approval by whoever is signed in would count.
func (v *visit) whyNotApprove(p *signguard.Proposal) string {
	switch {
	case p.Status != signguard.StatusPending:
		return "This request no longer waits, so your answer changed nothing."
	case p.Identity == v.operator:
		return "This is your own request, so another operator must approve it."
	case slices.Contains(p.Approvers, v.operator):
		return "You have approved this already."
	case isApproved(p):
		return "This has all the approvals that it needs."
	}
	return ""
}

// isApproved goes by the console's own policy. The guard decides again by the one that it has.
func isApproved(p *signguard.Proposal) bool { return len(p.Approvers) >= max(p.Quorum, 1) }

func (v *visit) standing(p *signguard.Proposal) (text, tone string) {
	approvers := spell.List(p.Approvers)
	switch {
	case p.Status != signguard.StatusPending:
		ending := endings[p.Status]
		return cmp.Or(ending.text, "It was executed."), ending.tone
	case isApproved(p) && p.ExecuteOnApproval:
		return "Approved by " + approvers + ". The server is about to send it.", "good"
	case isApproved(p):
		return "Approved by " + approvers + ". It goes ahead when the agent asks again.", "good"
	case len(p.Approvers) > 0:
		return fmt.Sprintf("Approved by %s. It needs %d operators, so it waits for %d more.",
			approvers, p.Quorum, p.Quorum-len(p.Approvers)), ""
	case p.Identity == v.operator:
		return v.whyNotApprove(p), ""
	case p.Quorum > 1:
		return fmt.Sprintf("It needs %d operators. Nobody has approved it yet.", p.Quorum), ""
	}
	return "", ""
}

var endings = map[signguard.Status]struct{ text, tone string }{
	signguard.StatusLanded:   {"Paid. The network has confirmed it.", "good"},
	signguard.StatusApproved: {"Approved, and the server went ahead.", "good"},
	signguard.StatusSigned:   {"Signed, and handed to the agent. It has not been seen on the network yet.", ""},
	signguard.StatusUnknown:  {"Sent. The network has not confirmed it yet.", ""},
	signguard.StatusFailed:   {"It was signed, but did not go through in full.", "bad"},
	signguard.StatusDenied:   {"Denied. Nothing was signed.", "bad"},
	signguard.StatusExpired:  {"Expired. Nothing was signed.", ""},
	signguard.StatusRefused:  {"Withdrawn, or refused on a second check. Nothing was signed.", ""},
}

func (v *visit) payees(p *signguard.Proposal, knowsHistory bool) (list []payee, more int) {
	identity := v.policy.Identities[p.Identity]
	listed := slices.Concat(v.policy.Recipients, v.policy.Approval.To, identity.Recipients, identity.Narrowing.To)
	var owners []solana.PublicKey
	for _, e := range p.Preview.Effects {
		if e == nil {
			continue
		}
		listed = append(listed, e.Wallet) // a thief may also pass for the wallet itself
		for _, owner := range history.Recipients(e) {
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	more = max(0, len(owners)-maxPayees)
	for _, owner := range owners[:len(owners)-more] {
		known, lookAlike := v.history.Payee(owner, listed)
		list = append(list, payee{known, slices.Contains(listed, owner), lookAlike, !knowsHistory})
	}
	return list, more
}

// explorer returns a transaction's page, or "" on a cluster that no explorer has.
func explorer(wallet string, signature solana.Signature) string {
	cluster, _, _ := strings.Cut(wallet, ":")
	page := "https://explorer.solana.com/tx/" + signature.String()
	switch {
	case signature.IsZero():
	case strings.HasPrefix(cluster, "mainnet"):
		return page
	case cluster == "devnet", cluster == "testnet":
		return page + "?cluster=" + cluster
	}
	return ""
}
