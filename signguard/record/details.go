package record

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// maxShownRecipients is how many recipients of one asset the text names.
const maxShownRecipients = 10

// details says what the opening sentence had no room for.
func (s step) details() (lines []string) {
	for _, c := range s.Changes {
		lines = slices.Concat(lines, s.whereItGoes(c), s.whereItComesFrom(c))
	}
	if len(s.Changes)+len(s.Controls)+len(s.Windfalls) == 0 { // as when a new token is minted to others
		gained := policy.Amounts{}
		for _, r := range s.Recipients {
			gained[r.Asset] = 0
		}
		for _, asset := range assets.Sorted(gained) {
			lines = append(lines, s.shares(asset, s.Recipients)...)
		}
	}
	for _, c := range s.Controls {
		if len(s.Controls) > maxInSentence {
			lines = append(lines, "It would "+spell.Control(s.Effects, c)+".")
		}
		if c.Kind == simulate.ControlMint {
			lines = append(lines, s.shares(c.Asset, s.Recipients)...)
		}
	}
	if len(s.Credited) > maxInSentence {
		for _, owner := range s.Credited {
			lines = append(lines, "What the wallet pays for goes to "+owner.String()+".")
		}
	}
	if calls := s.calls(); len(calls) > 0 && !s.isSwap() && !s.isPayment() {
		lines = append(lines, "It calls "+spell.List(calls)+".")
	}
	return lines
}

// calls names the explained instructions, which tell one launch or change of settings from another.
func (s step) calls() (list []string) {
	for _, u := range s.Uses {
		if u.Action != "" && u.Action != simulate.ActionNone && !slices.Contains(list, spell.Use(u)) {
			list = append(list, spell.Use(u))
		}
	}
	return list
}

func (s step) whereItGoes(c simulate.Change) (lines []string) {
	if c.Out == 0 {
		return nil
	}
	recipients := s.recipientsOf(c.Asset)
	isNamed := s.isPayment() && s.hasOnePayee(c)
	switch {
	case isNamed && recipients[0].Fee == 0:
	case len(recipients) > 0:
		lines = s.shares(c.Asset, recipients)
	case !s.isPayment() && c.Asset != simulate.SOL:
		lines = append(lines, "Nobody gets the "+spell.Amount(s.Effects, c.Asset, c.Out)+": it is burnt.")
	}
	asset := spell.Asset(s.Cluster, c.Asset)
	switch {
	case c.Drawn <= c.Withdrawn || slices.Contains(s.Items, c.Asset):
	case c.Inside > 0:
		lines = append(lines, "This draws on the "+asset+" that a program holds for the wallet.")
	default:
		lines = append(lines, "This draws "+asset+" from other accounts that the wallet may spend from.")
	}
	if c.Shared > 0 {
		lines = append(lines, "It puts "+spell.Amount(s.Effects, c.Asset, c.Shared)+
			" into an account of the wallet's that someone else can empty.")
	}
	return lines
}

// whereItComesFrom keeps withdrawals apart from gains, since they were the wallet's already.
func (s step) whereItComesFrom(c simulate.Change) (lines []string) {
	arrives := amount.Add(c.In, c.Withdrawn)
	if s.promises(c.Asset, arrives) && arrives > s.intent.Receive[c.Asset] {
		lines = append(lines, "In the simulation, "+s.display(c.Asset, arrives)+" arrives.")
	}
	if c.Withdrawn == 0 {
		return lines
	}
	source := "other accounts that the wallet may spend from"
	if c.Inside > 0 {
		source = "what a program held for the wallet"
	}
	return append(lines, spell.Capital(s.display(c.Asset, c.Withdrawn))+" comes out of "+source+".")
}

// shares says who gets how much of an asset, a line each.
func (s step) shares(asset solana.PublicKey, all []simulate.Recipient) (lines []string) {
	list := largestFirst(all, asset)
	quantity := func(n uint64) string { return spell.Amount(s.Effects, asset, n) }
	var rest uint64
	for i, r := range list {
		line := spell.Capital(quantity(r.Amount)) + " goes to " + s.payee(r)
		switch {
		case i >= maxShownRecipients:
			rest = amount.Add(rest, r.Amount)
		case r.Fee > 0:
			lines = append(lines, line+", after a transfer fee of "+quantity(r.Fee)+".")
		default:
			lines = append(lines, line+".")
		}
	}
	if rest > 0 {
		more := spell.Count(len(list)-maxShownRecipients, "more address", "more addresses")
		lines = append(lines, fmt.Sprintf("%s goes to %s.", quantity(rest), more))
	}
	return lines
}
