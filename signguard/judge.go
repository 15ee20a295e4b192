package signguard

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/simulate"
)

// Judge returns every way in which the effects exceed the intent, or the intent the policy. It judges the
// transaction as it is, with no floors. It does no I/O, so it leaves out what needs a ledger: approvals,
// budgets and SellBought. The error is for a faulty intent or policy.
func Judge(effects *simulate.Effects, intent Intent, policy Policy) ([]Violation, error) {
	c, err := newCourt(intent, policy)
	if err != nil {
		return nil, err
	}
	c.policy.Floors = FloorsOff // whether the transaction could have them is not known here
	return c.judge(effects, c.whole(), true, noFloors).violations, nil
}

// A court holds what a verdict depends on besides the effects.
type court struct {
	policy   *Policy
	intent   Intent
	identity *Identity // nil for the host itself
}

// newCourt is for callers that have no ledger.
func newCourt(intent Intent, policy Policy) (c court, err error) {
	policy.SellBought = false
	if policy, err = policy.checked(); err == nil {
		c.intent, err = intent.checked()
	}
	c.policy = &policy
	return c, err
}

// A purse is what the earlier transactions of a batch have left of its intent.
type purse struct {
	spend, receive Amounts
	overhead, tips uint64
	// These add up what the earlier ones did.
	minted, granted, beyond Amounts
}

func (c court) whole() purse {
	return purse{spend: c.intent.Spend, receive: c.intent.Receive, overhead: c.policy.overhead(), tips: c.policy.MaxTip}
}

// A verdict is the judgement of one transaction.
type verdict struct {
	court
	e       *simulate.Effects
	had     purse
	last    bool // no transaction of the batch follows
	floored cover

	spent    Amounts // what counts against the intent
	arrived  Amounts
	due      Amounts // the least that had to arrive
	fees     uint64  // the network fee, and rent that is no gift
	overhead uint64  // the part of fees that counts against the allowance
	gift     uint64  // rent that another party can keep, who is not being paid

	risk       Amounts // what can leave if programs don't pay as simulated
	rentAtRisk uint64  // overhead that may come on top

	violations []Violation
}

// judge applies the rules. last says that no transaction of the batch follows.
func (c court) judge(e *simulate.Effects, had purse, last bool, floored cover) *verdict {
	v := &verdict{court: c, e: e, had: had, last: last, floored: floored}
	v.count()
	v.checkSigner()
	v.checkCaps()
	v.checkSpend()
	v.checkRisk()
	v.checkReceive()
	v.checkRecipients()
	v.checkControls()
	v.checkPrograms()
	v.checkMintPowers()
	v.checkLifetime()
	return v
}

func (v *verdict) add(violation Violation, format string, args ...any) {
	violation.Message = fmt.Sprintf(format, args...)
	v.violations = append(v.violations, violation)
}

func (v *verdict) spell(asset solana.PublicKey, n uint64) string { return spell(v.e, asset, n) }

// change returns an asset's change, without what another party can take back.
func (v *verdict) change(asset solana.PublicKey) simulate.Change {
	in, unsure := v.unfloored(asset)
	if !unsure {
		return v.e.Change(asset)
	}
	return without(v.e, in, in.Revocable)
}

// count sorts the effects into spend, overhead and arrivals.
func (v *verdict) count() {
	v.spent, v.arrived = Amounts{}, Amounts{}
	var moving []solana.PublicKey
	for _, c := range v.e.Changes {
		moving = append(moving, c.Asset)
	}
	for _, in := range v.e.Inflows {
		moving = append(moving, in.Asset)
	}
	anyLeaves := false
	for _, asset := range moving {
		c := v.change(asset)
		v.spent[asset] = c.Out
		v.arrived[asset] = c.In
		anyLeaves = anyLeaves || c.Out > 0
	}
	v.countOverhead()
	v.spent[SOL] = v.spentSOL(v.change(SOL), v.gift)
	v.arrived[SOL] = amount.Sub(v.arrived[SOL], v.gift)
	v.countRisk()

	// Withdrawals from accounts that the wallet already controls meet Receive
	// only if nothing leaves and only stock programs run.
	if !anyLeaves && observe.AllStock(v.e.Programs) {
		for _, c := range v.e.Changes {
			v.arrived[c.Asset] = amount.Add(v.arrived[c.Asset], v.change(c.Asset).Withdrawn)
		}
	}
}

func (v *verdict) countOverhead() {
	v.fees = v.e.Fee
	// Setting up a mint takes in one account of another party's for its supply, such as a launchpad's.
	supply := slices.IndexFunc(v.e.Rent, func(r simulate.Rent) bool { return r.Launch })
	for i, rent := range v.e.Rent {
		if rent.Reclaimer.IsZero() || i == supply || v.isPaid(rent.Reclaimer) {
			v.fees = amount.Add(v.fees, rent.Lamports)
		} else {
			v.gift = amount.Add(v.gift, rent.Lamports)
		}
	}
	v.overhead = min(v.fees, v.had.overhead)
}

// spentSOL is what leaves, plus gifts of rent that nothing arriving pays for, plus fees past the allowance.
func (v *verdict) spentSOL(sol simulate.Change, gift uint64) uint64 {
	surplus := amount.Sub(sol.In, sol.Shared)
	unpaidGift := amount.Sub(gift, surplus)
	return amount.Of(sol.Out).Add(unpaidGift).Add(v.fees - v.overhead).Gain()
}

// isPaid reports whether owner receives value that the intent approves.
func (v *verdict) isPaid(owner solana.PublicKey) bool {
	return slices.ContainsFunc(v.e.Recipients, func(r simulate.Recipient) bool {
		return r.Owner == owner && sureGain(r) > 0 && (v.intent.Spend[r.Asset] > 0 && v.e.Change(r.Asset).Out > 0 || v.minted(r.Asset) > 0)
	})
}

func (v *verdict) minted(mint solana.PublicKey) uint64 {
	for _, c := range v.e.Controls {
		if c.Kind == simulate.ControlMint && c.Asset == mint {
			return c.Amount
		}
	}
	return 0
}

// left returns the purse for the next transaction of the batch.
func (v *verdict) left() purse {
	p := purse{
		spend:    Amounts{},
		receive:  Amounts{},
		overhead: v.had.overhead - v.overhead,
		tips:     amount.Sub(v.had.tips, v.tipped(v.e.Recipients, nil)),
		minted:   sum(v.had.minted),
		granted:  sum(v.had.granted, v.granted()),
		beyond:   v.beyondIntent(),
	}
	for asset, n := range v.had.spend {
		p.spend[asset] = amount.Sub(n, v.spent[asset])
	}
	for asset, n := range v.had.receive {
		p.receive[asset] = amount.Sub(amount.Add(n, v.spent[asset]), v.arrived[asset])
	}
	for _, c := range v.e.Controls {
		p.minted[c.Asset] = amount.Add(v.had.minted[c.Asset], v.minted(c.Asset))
	}
	return p
}

func (v *verdict) checkSigner() {
	if !slices.Contains(v.e.Signers, v.e.Wallet) {
		v.add(Violation{Code: CodeSigners, Account: v.e.Wallet}, "the wallet %s is not a signer of this transaction; build it for this wallet", v.e.Wallet)
	}
}

func (v *verdict) checkCaps() { v.violations = append(v.violations, v.caps(v.e)...) }

// caps holds the intent to the policy and the identity. e only serves to spell amounts.
func (c court) caps(e *simulate.Effects) []Violation {
	v := verdict{court: c, e: e}
	for _, asset := range c.intent.Spend.assets() {
		n, limit := c.intent.Spend[asset], c.policy.MaxSpend[asset]
		if n == 0 || c.policy.bought(asset) {
			continue
		}
		if n > limit {
			v.add(Violation{Code: CodeCapExceeded, Asset: asset, Limit: limit, Actual: n},
				"the intent spends %s, but policy allows %s at a time; spend less, or ask the operator to raise the cap", v.spell(asset, n), v.spell(asset, limit))
		}
		v.checkIdentityHas(asset, n)
	}
	return v.violations
}

func (v *verdict) checkIdentityHas(asset solana.PublicKey, n uint64) {
	if v.identity != nil && !slices.Contains(v.identity.Assets, asset) {
		v.add(Violation{Code: CodeIdentityNotAllowed, Asset: asset, Actual: n},
			"this identity may not spend %s, or give anyone a power over it", assetName(v.e.Cluster, asset))
	}
}

func (v *verdict) checkSpend() {
	for _, asset := range v.spent.assets() {
		n, limit := v.spent[asset], v.had.spend[asset]
		violation := Violation{Code: CodeSpendExceeded, Asset: asset, Limit: limit, Actual: n}
		switch out := v.change(asset).Out; {
		case n <= limit:
		case out > v.e.Change(asset).Out:
			v.add(violation, "%s can leave, but the intent allows %s: another party can take back what seems to "+
				"make up for it, before the transaction lands; distrust whoever built it", v.spell(asset, n), v.spell(asset, limit))
		default:
			including := ""
			if n > out {
				including = fmt.Sprintf(" (%s of it as fees and rent that the overhead allowance doesn't cover)", v.spell(asset, n-out))
			}
			v.add(violation, "%s would leave%s, but the intent allows %s; rebuild the transaction, or declare this spend if it is meant",
				v.spell(asset, n), including, v.spell(asset, limit))
		}
	}
}

// checkReceive demands the intent's least amounts. Any part of a batch may land
// alone, so each transaction must also bring its share for what it spends.
func (v *verdict) checkReceive() {
	v.due = Amounts{}
	for _, asset := range v.intent.Receive.assets() {
		if v.last {
			v.due[asset] = v.had.receive[asset]
		}
		for paid, whole := range v.intent.Spend {
			v.due[asset] = max(v.due[asset], amount.ShareUp(v.intent.Receive[asset], min(v.spent[paid], whole), whole))
		}
		v.demand(asset, v.due[asset], "the intent demands")
	}
}

func (v *verdict) demand(asset solana.PublicKey, least uint64, who string) {
	arrived := v.arrived[asset]
	violation := Violation{Code: CodeReceiveShort, Asset: asset, Limit: least, Actual: arrived}
	switch {
	case arrived >= least:
	case v.change(asset) != v.e.Change(asset):
		v.add(violation, "only %s is sure to arrive, but %s at least %s: another party can take back the rest before "+
			"the transaction lands; distrust whoever built it", v.spell(asset, arrived), who, v.spell(asset, least))
	default:
		v.add(violation, "%s would arrive, but %s at least %s; get a new quote", v.spell(asset, arrived), who, v.spell(asset, least))
	}
}

func (v *verdict) checkMintPowers() {
	for _, c := range v.e.Changes {
		if c.In == 0 || slices.Contains(v.policy.TrustedMints, c.Asset) {
			continue
		}
		for _, p := range othersPowers(v.e, c.Asset) {
			if slices.Contains(v.policy.RefuseMintPowers, p.power) {
				v.add(Violation{Code: CodeMintPower, Asset: c.Asset, Account: p.holder}, "%s, and policy refuses such tokens", p.text)
			}
		}
	}
}

func (v *verdict) checkLifetime() {
	if v.e.DurableNonce && !v.policy.DurableNonce {
		v.add(Violation{Code: CodeDurableNonce}, "the transaction uses a durable nonce, so its signature would never expire; build it on a recent blockhash")
	}
}
