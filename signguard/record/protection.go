package record

import (
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// protection shows the intent's limits, which are what is approved if the transaction does worse than simulated.
// It says which of them the network enforces, and says more only where it enforces less than usual.
func (p Preview) protection() (lines []string) {
	var enforced, reasons []string
	unenforced := map[string][]string{}
	for _, limit := range p.limits() {
		isEnforced, why := p.enforces(limit.kind, limit.asset)
		switch {
		case isEnforced && limit.breach != "":
			enforced = append(enforced, limit.breach)
		case isEnforced:
		case limit.breach == "" && len(enforced) == 0: // then it goes without saying
		default:
			if unenforced[why] == nil {
				reasons = append(reasons, why)
			}
			unenforced[why] = append(unenforced[why], limit.promise)
		}
	}
	cancels := "The network cancels this if "
	if len(p.Effects) > 1 {
		cancels = "The network cancels any of these if, in all, "
	}
	if len(enforced) > 0 {
		lines = append(lines, cancels+strings.Join(enforced, ", or if ")+".")
	}
	for _, why := range reasons {
		line := "Only a simulation checks that " + strings.Join(unenforced[why], ", and that ")
		if why != "" {
			line += ". The network won't enforce that, because " + safetext.Escape(why, 200)
		}
		lines = append(lines, line+".")
	}
	return lines
}

// A limit is one bound, worded as what it promises and as what would break it.
// One with no breach is not worth a mention while it is enforced.
type limit struct {
	kind            BoundKind
	asset           solana.PublicKey
	promise, breach string
}

// limits lists the intent's own first.
func (p Preview) limits() (list []limit) {
	e := p.simulated()[0]
	for _, asset := range assets.Sorted(amount.NonZero(p.Intent.Spend)) {
		most := spell.Amount(e, asset, p.Intent.Spend[asset])
		if asset == simulate.SOL {
			most += ", plus fees,"
		}
		list = append(list, limit{BoundSpend, asset,
			"at most " + most + " leaves", "more than " + most + " would leave"})
	}
	for _, asset := range assets.Sorted(amount.NonZero(p.Intent.Receive)) {
		least := spell.Amount(e, asset, p.Intent.Receive[asset])
		list = append(list, limit{BoundReceive, asset,
			"at least " + least + " arrives", "less than " + least + " would arrive"})
	}
	if len(list) == 0 {
		list = append(list, limit{BoundSpend, simulate.SOL,
			"no SOL leaves besides fees", "any SOL besides fees would leave"})
	}
	for _, b := range slices.Concat(p.Bounds...) {
		isListed := slices.ContainsFunc(list, func(l limit) bool { return l.kind == b.Kind && l.asset == b.Asset })
		if promise := p.unstatedPromise(b); promise != "" && !isListed {
			list = append(list, limit{kind: b.Kind, asset: b.Asset, promise: promise})
		}
	}
	return list
}

// unstatedPromise words a bound that has no amount in the intent, or is empty if nobody would count on it.
func (p Preview) unstatedPromise(b Bound) string {
	// Where the bytes fix who is paid, only the recipient could give the payment away.
	isFixed, _ := p.enforces(BoundUnseen, solana.PublicKey{})
	switch {
	case b.Kind == BoundSpend && b.Asset == simulate.SOL:
		return "no SOL leaves besides fees"
	case b.Kind == BoundSpend:
		return "none of " + spell.Asset(p.simulated()[0].Cluster, b.Asset) + " leaves"
	case b.Kind == BoundControl && b.Asset.IsZero():
		return "nobody else gains power over the wallet's accounts"
	case b.Kind == BoundRecipients && len(p.Intent.To) > 0 && !isFixed:
		return "nobody else is paid"
	}
	return ""
}

// enforces reports whether the network enforces a limit in every transaction that has it, or else why not.
func (p Preview) enforces(kind BoundKind, asset solana.PublicKey) (isEnforced bool, why string) {
	if slices.Contains(p.Effects, nil) {
		return false, ""
	}
	for _, b := range slices.Concat(p.Bounds...) {
		if b.Kind != kind || b.Asset != asset {
			continue
		}
		if !b.Enforced {
			return false, b.Why
		}
		isEnforced = true
	}
	return isEnforced, ""
}

// amounts spells each amount that is not zero.
func amounts(e *simulate.Effects, all policy.Amounts) (list []string) {
	for _, asset := range assets.Sorted(all) {
		if all[asset] > 0 {
			list = append(list, spell.Amount(e, asset, all[asset]))
		}
	}
	return list
}
