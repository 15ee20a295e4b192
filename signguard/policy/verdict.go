package policy

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// A Case is one transaction of a request, with all that the rules need to know of it.
type Case struct {
	Effects *simulate.Effects
	// Remaining is what the request's earlier transactions left. Last says that none follows.
	Remaining Allowance
	Last      bool
	// Beside are the effects of the batch's other transactions, which may land before or after this one.
	Beside []*simulate.Effects
	// Approved are the effects in the preview that someone approved, or nil if nobody did.
	Approved *simulate.Effects
	// Floored reports whether floors hold an asset to the intent. Nil means that they hold none.
	Floored func(asset solana.PublicKey) bool
	// HasFloors says that the floors are in the transaction already, and so may have raised its fee.
	HasFloors bool
}

// A Verdict is the judgement of one transaction. It may be signed only if Violations is empty.
type Verdict struct {
	Limits
	Case
	Violations []Violation

	// Spent counts against the intent's Spend, and Arrived towards its Receive. Due is the least that must arrive.
	Spent, Arrived, Due Amounts
	// Granted is the value that control effects put in others' reach. Budgets and thresholds count it as spent.
	Granted Amounts
	// Fees are the network fee, and the rent that is no gift. Overhead is the part of them that the allowance
	// covers, and SpareOverhead is what then remains of it.
	Fees, Overhead, SpareOverhead uint64
	// Risk is what can leave if programs don't pay as simulated. RentAtRisk is overhead that may come on top.
	Risk       Amounts
	RentAtRisk uint64
	// UnpricedTrade marks a trade that [Policy.MaxSlippage] can't judge, since one of its assets has no feed.
	UnpricedTrade bool

	trade trade
	gift  uint64 // rent that another party can keep, who is not being paid
}

// add words a violation. Its arguments are amounts, addresses and our own words, so the message is safe to print.
func (v *Verdict) add(violation Violation, format string, args ...any) {
	violation.Message = fmt.Sprintf(format, args...)
	v.Violations = append(v.Violations, violation)
}

func (v *Verdict) spell(asset solana.PublicKey, n uint64) string {
	return spell.Amount(v.Effects, asset, n)
}

func (v *Verdict) name(asset solana.PublicKey) string { return spell.Asset(v.Effects.Cluster, asset) }

// count sorts the effects into spend, overhead and arrivals. It applies no rule.
func count(l Limits, c Case) *Verdict {
	v := &Verdict{Limits: l, Case: c, Spent: Amounts{}, Arrived: Amounts{}, Granted: granted(c.Effects)}
	anyLeaves := false
	note := func(asset solana.PublicKey) {
		change := v.sureChange(asset)
		v.Spent[asset] = change.Out
		v.Arrived[asset] = change.In
		anyLeaves = anyLeaves || change.Out > 0
	}
	for _, change := range v.Effects.Changes {
		note(change.Asset)
	}
	for _, in := range v.Effects.Inflows {
		note(in.Asset)
	}
	v.countOverhead()
	v.Spent[sol] = v.spentSOL(v.sureChange(sol), v.gift)
	v.Arrived[sol] = amount.Sub(v.Arrived[sol], v.gift)
	v.countRisk()
	v.countDue()
	v.countTrade()

	if !anyLeaves {
		v.countWithdrawals()
	}
	return v
}

// countWithdrawals lets what was the wallet's already meet Receive. It is called only if nothing leaves, since that
// can't stand in for a price. A stake or an allowance counts only if no third-party program runs.
func (v *Verdict) countWithdrawals() {
	for _, change := range v.Effects.Changes {
		withdrawn := v.sureChange(change.Asset).Withdrawn
		if !observe.AllStock(v.Effects.Programs) {
			withdrawn = min(withdrawn, change.Inside)
		}
		v.Arrived[change.Asset] = amount.Add(v.Arrived[change.Asset], withdrawn)
	}
}

// countOverhead tells fees from gifts. Rent that another party can reclaim is a fee only if they are being paid.
func (v *Verdict) countOverhead() {
	v.Fees = v.Effects.Fee
	// Setting up a mint takes in one account of another party's for its supply, such as a launchpad's.
	supply := slices.IndexFunc(v.Effects.Rent, func(r simulate.Rent) bool { return r.Launch })
	for i, rent := range v.Effects.Rent {
		if rent.Reclaimer.IsZero() || i == supply || v.isPaid(rent.Reclaimer) {
			v.Fees = amount.Add(v.Fees, rent.Lamports)
		} else {
			v.gift = amount.Add(v.gift, rent.Lamports)
		}
	}
	v.Overhead = min(v.Fees, v.Remaining.Overhead)
	v.SpareOverhead = amount.Sub(v.Remaining.Overhead, v.Overhead)
}

// countDue works out what must arrive. Any part of a batch may land alone, so each transaction must bring
// its share for what it spends, and the last one also all that is still missing.
func (v *Verdict) countDue() {
	v.Due = Amounts{}
	for asset, least := range v.Intent.Receive {
		if v.Last {
			v.Due[asset] = v.Remaining.receive[asset]
		}
		for paid, whole := range v.Intent.Spend {
			share := amount.ShareUp(least, min(v.Spent[paid], whole), whole)
			v.Due[asset] = max(v.Due[asset], share)
		}
	}
}

// spentSOL is what leaves, plus gifts of rent that nothing arriving pays for, plus fees past the allowance.
func (v *Verdict) spentSOL(change simulate.Change, gift uint64) uint64 {
	surplus := amount.Sub(change.In, change.Shared)
	unpaidGift := amount.Sub(gift, surplus)
	excessFees := v.Fees - v.Overhead
	return amount.Of(change.Out).Add(unpaidGift).Add(excessFees).Gain()
}

// isPaid reports whether owner receives value that the intent approves. An opaque program may pay a listed owner out
// of what it holds for the wallet, and then no balance of the wallet's falls.
func (v *Verdict) isPaid(owner solana.PublicKey) bool {
	mayBePaidInside := len(v.Effects.Unchecked) > 0 && slices.Contains(v.Intent.To, owner)
	return slices.ContainsFunc(v.Effects.Recipients, func(r simulate.Recipient) bool {
		isSpent := v.Intent.Spend[r.Asset] > 0 && (v.Effects.Change(r.Asset).Out > 0 || mayBePaidInside)
		return r.Owner == owner && sureGain(r) > 0 && (isSpent || v.minted(r.Asset) > 0)
	})
}

// minted returns how much more of an existing token the transaction mints.
func (v *Verdict) minted(mint solana.PublicKey) uint64 {
	for _, c := range v.Effects.Controls {
		if c.Kind == simulate.ControlMint && c.Asset == mint {
			return c.Amount
		}
	}
	return 0
}
