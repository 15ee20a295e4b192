package signguard

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/simulate"
)

// Judge returns every way in which effects pass the intent, or the intent the
// policy. It does no I/O, so it leaves out what needs a ledger: approvals,
// budgets and SellBought. The error is for a faulty intent or policy.
func Judge(effects *simulate.Effects, intent Intent, policy Policy) ([]Violation, error) {
	c, err := newCourt(intent, policy)
	if err != nil {
		return nil, err
	}
	return c.judge(effects, c.whole(), true).violations, nil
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
	minted         Amounts
}

func (c court) whole() purse {
	return purse{c.intent.Spend, c.intent.Receive, c.policy.overhead(), c.policy.MaxTip, Amounts{}}
}

// A verdict is the judgement of one transaction.
type verdict struct {
	court
	e          *simulate.Effects
	had        purse
	last       bool    // no transaction of the batch follows
	spent      Amounts // what counts against the intent
	arrived    Amounts
	due        Amounts // the least that had to arrive
	overhead   uint64  // what counts against the allowance
	violations []Violation
}

// judge applies the rules. last says that no transaction of the batch follows.
func (c court) judge(e *simulate.Effects, had purse, last bool) *verdict {
	v := &verdict{court: c, e: e, had: had, last: last}
	v.count()
	v.checkSigner()
	v.checkCaps()
	v.checkSpend()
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

// count sorts the effects into spend, overhead and arrivals.
func (v *verdict) count() {
	v.spent, v.arrived = Amounts{}, Amounts{}
	for _, c := range v.e.Changes {
		v.spent[c.Asset], v.arrived[c.Asset] = c.Out, c.In
	}
	overhead, gift := v.e.Fee, uint64(0)
	// Setting up a mint takes in one account of another party's for its supply, such as a launchpad's.
	supply := slices.IndexFunc(v.e.Rent, func(r simulate.Rent) bool { return r.Launch })
	for i, rent := range v.e.Rent {
		if rent.Reclaimer.IsZero() || i == supply || v.isPaid(rent.Reclaimer) {
			overhead = amount.Add(overhead, rent.Lamports)
		} else {
			gift = amount.Add(gift, rent.Lamports)
		}
	}
	v.overhead = min(overhead, v.had.overhead)
	sol := v.e.Change(SOL)
	v.spent[SOL] = amount.Of(sol.Out).Add(amount.Sub(gift, amount.Sub(sol.In, sol.Shared))).Add(overhead - v.overhead).Gain()
	v.arrived[SOL] = amount.Sub(sol.In, gift)

	// The wallet's own stake coming home can't stand in for a price or for a program's payout.
	if !slices.ContainsFunc(v.e.Changes, func(c simulate.Change) bool { return c.Out > 0 }) &&
		!slices.ContainsFunc(v.e.Programs, func(p solana.PublicKey) bool { return !observe.Stock(p) }) {
		for _, c := range v.e.Changes {
			v.arrived[c.Asset] = amount.Add(v.arrived[c.Asset], c.Withdrawn)
		}
	}
}

// isPaid reports whether owner receives value that the intent approves.
func (v *verdict) isPaid(owner solana.PublicKey) bool {
	return slices.ContainsFunc(v.e.Recipients, func(r simulate.Recipient) bool {
		return r.Owner == owner && (v.intent.Spend[r.Asset] > 0 && v.e.Change(r.Asset).Out > 0 || v.minted(r.Asset) > 0)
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
	p := purse{Amounts{}, Amounts{}, v.had.overhead - v.overhead, amount.Sub(v.had.tips, v.tipped(nil)), maps.Clone(v.had.minted)}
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
	v := verdict{e: e}
	for _, asset := range c.intent.Spend.assets() {
		n, limit := c.intent.Spend[asset], c.policy.MaxSpend[asset]
		if n == 0 || c.policy.bought(asset) {
			continue
		}
		if n > limit {
			v.add(Violation{Code: CodeCapExceeded, Asset: asset, Limit: limit, Actual: n},
				"the intent spends %s, but policy allows %s at a time; spend less, or ask the operator to raise the cap", v.spell(asset, n), v.spell(asset, limit))
		}
		if c.identity != nil && !slices.Contains(c.identity.Assets, asset) {
			v.add(Violation{Code: CodeIdentityNotAllowed, Asset: asset, Actual: n}, "this identity may not spend %s", assetName(e.Cluster, asset))
		}
	}
	return v.violations
}

func (v *verdict) checkSpend() {
	for _, asset := range v.spent.assets() {
		if n, limit := v.spent[asset], v.had.spend[asset]; n > limit {
			including := ""
			if out := v.e.Change(asset).Out; n > out {
				including = fmt.Sprintf(" (%s of it as fees and rent that the overhead allowance doesn't cover)", v.spell(asset, n-out))
			}
			v.add(Violation{Code: CodeSpendExceeded, Asset: asset, Limit: limit, Actual: n},
				"%s would leave%s, but the intent allows %s; rebuild the transaction, or declare this spend if it is meant", v.spell(asset, n), including, v.spell(asset, limit))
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
	if v.arrived[asset] < least {
		v.add(Violation{Code: CodeReceiveShort, Asset: asset, Limit: least, Actual: v.arrived[asset]},
			"%s would arrive, but %s at least %s; get a new quote", v.spell(asset, v.arrived[asset]), who, v.spell(asset, least))
	}
}

func (v *verdict) checkControls() {
	for _, c := range v.e.Controls {
		if c.Kind == simulate.ControlMint {
			c.Amount = amount.Add(c.Amount, v.had.minted[c.Asset])
		}
		covers := func(x Exception) bool { return x.covers(c) }
		if !slices.ContainsFunc(v.intent.Controls, covers) || !slices.ContainsFunc(v.policy.Controls, covers) {
			v.add(Violation{Code: CodeControlChange, Account: c.Account, Asset: c.Asset, Actual: c.Amount},
				"%s; remove that, or name it as an exception of kind %s in both the intent and the policy", describeControl(v.e, c), c.Kind)
		}
	}
	for _, account := range v.e.Unmeasured {
		v.add(Violation{Code: CodeUnmeasurable, Account: account},
			"a confidential or unknown extension of account %s changes, so what moves can't be measured; use plain transfers", account)
	}
}

var defaultPrograms = []solana.PublicKey{
	solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID,
	solana.SPLAssociatedTokenAccountProgramID, solana.MemoProgramID, solana.ComputeBudget,
}

func (v *verdict) checkPrograms() {
	var refused []solana.PublicKey
	for _, call := range v.e.Calls {
		if call.Inner && !v.policy.InnerCalls || slices.Contains(refused, call.Program) {
			continue
		}
		listed, allowed := false, false
		for _, p := range v.policy.Programs {
			if p.ID == call.Program {
				listed = true
				allowed = allowed || len(p.Instructions) == 0 ||
					slices.ContainsFunc(p.Instructions, func(prefix []byte) bool { return bytes.HasPrefix(call.Data, prefix) })
			}
		}
		violation := Violation{Code: CodeProgramNotAllowed, Account: call.Program}
		switch {
		case allowed, !listed && !v.policy.OnlyListedPrograms && slices.Contains(defaultPrograms, call.Program):
			continue
		case listed:
			v.add(violation, "policy doesn't allow the instruction that starts %x of program %s", call.Data[:min(8, len(call.Data))], call.Program)
		default:
			v.add(violation, "program %s is not on the policy's list; only the operator can add it", call.Program)
		}
		refused = append(refused, call.Program)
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
