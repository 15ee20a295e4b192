package signguard

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/simulate"
)

// A promise is what an attempt was signed under, kept to compare with what the chain says that it did.
// A floor is an absolute balance that a deposit widens, so even an enforced bound can be broken.
type promise struct {
	// Reserved is the most that was thought able to leave, overhead included.
	// Beyond is the part of it that the intent doesn't allow.
	Reserved Amounts `json:"reserved"`
	Beyond   Amounts `json:"beyond,omitempty"`
	// Slack is what the intent leaves unused for the whole batch. Its last transaction reserves that.
	Slack Amounts `json:"slack,omitempty"`
	// Due is the least that must arrive.
	Due Amounts `json:"due,omitempty"`
	// Overhead is the simulated fee and rent. SpareOverhead is what remains of their allowance.
	Overhead      uint64 `json:"overhead,omitzero,string"`
	SpareOverhead uint64 `json:"spare_overhead,omitzero,string"`

	// To is the intent's, and Payees are the indexes of the accounts whose lamports count for it. Of Out, which
	// left in the simulation, Fees reached none of them and was allowed: it is tips and transfer fees.
	To     []solana.PublicKey `json:"to,omitempty"`
	Payees []int              `json:"payees,omitempty"`
	Out    Amounts            `json:"out,omitempty"`
	Fees   Amounts            `json:"fees,omitempty"`

	// Decimals serve to spell amounts.
	Decimals map[solana.PublicKey]uint8 `json:"decimals,omitempty"`
}

// newPromise describes a leg for which the given amounts are reserved, as part of a batch that ends with last.
func newPromise(l, last *leg, reserved Amounts) *promise {
	p := &promise{
		Reserved: reserved, Due: positive(l.due), To: l.intent.To, Beyond: l.beyondShare(l == last),
		Overhead: l.fees, SpareOverhead: l.had.overhead - l.overhead,
		Decimals: map[solana.PublicKey]uint8{},
	}
	if l != last {
		p.Slack = positive(last.left().spend)
	}
	for address, mint := range l.e.Mints {
		p.Decimals[address] = mint.Decimals
	}
	if len(p.To) > 0 {
		p.notePayees(l)
	}
	return p
}

func (p *promise) notePayees(l *leg) {
	p.Out = positive(l.spent)
	p.Fees = positive(l.spent)
	accounts := slices.Clone(p.To)
	for _, r := range l.e.Recipients {
		if isListed(p.To, r) {
			p.Fees[r.Asset] = amount.Sub(p.Fees[r.Asset], r.Amount)
			accounts = append(accounts, r.Account)
		}
	}
	p.Fees = positive(p.Fees)
	for i, account := range l.e.Accounts {
		if account != l.e.Wallet && slices.Contains(accounts, account) {
			p.Payees = append(p.Payees, i)
		}
	}
}

// left returns what left the wallet's own accounts. Rent that was not foreseen is not in it, as far as
// the allowance goes: anyone can close an account that the transaction then opens again.
func (p *promise) left(l *landing) Amounts {
	left := Amounts{}
	for asset, n := range l.net {
		left[asset] = n.Loss()
	}
	left[SOL] = amount.Sub(left[SOL], p.lateRent(l))
	return positive(left)
}

func (p *promise) lateRent(l *landing) uint64 { return min(l.opened, p.SpareOverhead) }

// compare notes each way in which a landed attempt broke its intent, and whether it took more than was reserved.
func (a *attempt) compare(l *landing, cluster simulate.Cluster) {
	p := a.Promise
	if p == nil || a.Status != StatusLanded {
		return
	}
	a.Left = p.left(l)
	for _, asset := range a.Left.assets() {
		reserved := amount.Add(p.Reserved[asset], p.Slack[asset])
		a.Overran = a.Overran || a.Left[asset] > reserved
		if allowed := amount.Sub(reserved, p.Beyond[asset]); a.Left[asset] > allowed {
			a.overspent(cluster, asset, a.Left[asset], allowed)
		}
	}
	for _, asset := range p.Due.assets() {
		arrived := l.net[asset]
		if asset == SOL {
			arrived = arrived.Add(p.Overhead).Add(p.lateRent(l))
		}
		if arrived.Gain() < p.Due[asset] {
			a.breach(BoundReceive, Violation{
				Code: CodeReceiveShort, Asset: asset, Limit: p.Due[asset], Actual: arrived.Gain(),
				Message: fmt.Sprintf("%s arrived, but the intent demanded at least %s",
					p.spell(cluster, asset, arrived.Gain()), p.spell(cluster, asset, p.Due[asset])),
			})
		}
	}
	if len(p.To) > 0 {
		a.comparePayees(l, cluster)
	}
}

func (a *attempt) comparePayees(l *landing, cluster simulate.Cluster) {
	p := a.Promise
	gained := netOf(l.meta, p.Payees, func(b node.TokenBalance) bool {
		return slices.Contains(p.To, solana.PublicKey(b.Owner)) || slices.Contains(p.Payees, b.Index)
	})
	for _, asset := range a.Left.assets() {
		paid := a.Left[asset]
		if asset == SOL {
			paid = amount.Sub(paid, p.Overhead)
		}
		fees := max(p.Fees[asset], amount.ShareUp(p.Fees[asset], paid, p.Out[asset]))
		if stray := amount.Of(paid).Sub(fees).Sub(gained[asset].Gain()).Gain(); stray > 0 {
			a.breach(BoundRecipients, Violation{
				Code: CodeRecipientNotAllowed, Asset: asset, Actual: stray,
				Message: p.spell(cluster, asset, stray) + " left, and reached none of the recipients that the intent listed",
			})
		}
	}
}

// compareBatch catches transactions that each stayed within the batch's slack, and together took more than it.
func (p *page) compareBatch(a *attempt, cluster simulate.Cluster) {
	if a.Promise == nil || a.Overran || len(a.Left) == 0 {
		return
	}
	row := p.proposal(a.Proposal)
	if row == nil || row.terms.Sequential || len(row.Attempts) < 2 {
		return
	}
	var left, reserved Amounts
	for _, other := range p.attempts(row) {
		if other.ID == a.ID {
			other = a
		}
		if other.Promise != nil {
			left = sum(left, other.Left)
			reserved = sum(reserved, other.Promise.Reserved)
		}
	}
	for _, asset := range a.Left.assets() {
		if left[asset] > reserved[asset] {
			a.Overran = true
			a.overspent(cluster, asset, left[asset], reserved[asset])
		}
	}
}

func (a *attempt) overspent(cluster simulate.Cluster, asset solana.PublicKey, left, allowed uint64) {
	a.breach(BoundSpend, Violation{
		Code: CodeSpendExceeded, Asset: asset, Limit: allowed, Actual: left,
		Message: fmt.Sprintf("%s left, fees included, but the intent allowed %s",
			a.Promise.spell(cluster, asset, left), a.Promise.spell(cluster, asset, allowed)),
	})
}

// breach adds a violation, and takes back the claim that its bound was enforced.
func (a *attempt) breach(kind BoundKind, v Violation) {
	a.Violations = append(a.Violations, v)
	a.Bounds = slices.Clone(a.Bounds)
	for i, b := range a.Bounds {
		if b.Enforced && b.Kind == kind && b.Asset == v.Asset {
			a.Bounds[i].Enforced = false
			a.Bounds[i].Why = "the balance changed before the transaction landed, and that widened its floor"
		}
	}
}

func (p *promise) spell(cluster simulate.Cluster, asset solana.PublicKey, n uint64) string {
	e := &simulate.Effects{Cluster: cluster}
	if decimals, known := p.Decimals[asset]; known {
		e.Mints = map[solana.PublicKey]simulate.Mint{asset: {Decimals: decimals}}
	}
	return spell(e, asset, n)
}
