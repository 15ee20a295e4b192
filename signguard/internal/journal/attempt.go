package journal

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// reservations returns the most that can leave through each transaction: what its simulation shows or can turn
// into, and for the last one also all that the intent would still allow.
func reservations(txs []stage.CheckedTx) []policy.Amounts {
	list := make([]policy.Amounts, len(txs))
	for i, checked := range txs {
		most := amount.NonZero(checked.Spent)
		if i == len(txs)-1 {
			most = amount.NonZero(checked.Remaining.Spend)
		}
		for asset, risk := range amount.NonZero(checked.Risk) {
			most[asset] = max(most[asset], risk)
		}
		overhead := amount.Add(checked.Overhead, checked.RentAtRisk)
		list[i] = amount.Total(most, policy.Amounts{simulate.SOL: overhead})
	}
	return list
}

// newAttempts notes all that settling will need to know of each transaction, since another process may settle it.
func newAttempts(floored stage.Floored, signing Signing) (attempts []*rows.Attempt) {
	order := floored.Order()
	terms := order.Terms()
	txs := floored.Txs()
	for i, reserved := range reservations(txs) {
		checked := txs[i]
		final := checked.Tx()
		walletIndex := slices.Index(final.Signers(), checked.Effects.Wallet)
		a := &rows.Attempt{
			ID: digest.Of(final.MessageBytes()), Status: record.StatusUnknown,
			Wallet: terms.Wallet, Identity: terms.Identity, Proposal: order.ID(), SignOnly: terms.SignOnly,
			Charged: amount.Total(reserved, checked.Granted), Granted: checked.Granted,
			WalletIndex: walletIndex, WalletPaysFee: walletIndex == 0, LocalKey: signing.LocalKey,
			Nonce: final.UsesNonce(), Simulated: checked.Effects.Slot, LastValid: checked.LastValid,
			Floors: checked.HasFloors, NewBlockhash: checked.NewBlockhash,
			Fee: new(checked.Effects.Fee), Exact: exactCost(checked),
			Holders: order.Limits().Holders, Prices: checked.Effects.Prices, Assured: assured(checked),
			Promise: newPromise(checked, txs[len(txs)-1], reserved),
		}
		if order.ID() != "" { // only a proposal has a receipt to show them in
			a.Bounds = checked.Bounds
		}
		if checked.HasFloors {
			a.OwnFrom = checked.Frame.Before
			a.OwnTo = len(final.Message.Instructions) - checked.Frame.After
		}
		a.ComputeLimit, a.PriorityFee = floored.Added(i)
		noteAccounts(a, checked.Effects)
		noteTrade(a, checked)
		attempts = append(attempts, a)
	}
	return attempts
}

// exactCost returns all that a transaction costs if it succeeds, or nil if only the chain can say.
func exactCost(checked stage.CheckedTx) policy.Amounts {
	e := checked.Effects
	if !checked.Fixed || len(e.Rent)+len(e.RentAtRisk)+len(e.Inflows)+len(e.Controls) > 0 {
		return nil
	}
	cost := policy.Amounts{simulate.SOL: e.Fee}
	for _, c := range e.Changes {
		if c != (simulate.Change{Asset: c.Asset, Out: c.Out}) {
			return nil
		}
		cost[c.Asset] = amount.Add(cost[c.Asset], c.Out)
	}
	return amount.NonZero(cost)
}

// noteAccounts notes where a landed transaction's balances will show the wallet's, and what they won't show.
func noteAccounts(a *rows.Attempt, e *simulate.Effects) {
	for _, h := range slices.Concat(e.Holdings, e.VaultHoldings) {
		if !h.Mint.IsZero() && !h.Gone {
			a.TokenAccounts = append(a.TokenAccounts, slices.Index(e.Accounts, h.Account))
		}
	}
	a.Vaults = e.Vaults
	for _, h := range e.VaultHoldings {
		if h.Mint.IsZero() {
			a.VaultIndexes = append(a.VaultIndexes, slices.Index(e.Accounts, h.Account))
		}
	}
	unseen := policy.Amounts{}
	apart := policy.Amounts{}
	for _, c := range e.Changes {
		unseen[c.Asset] = amount.Add(c.Drawn, c.Shared)
		if !pays(e) { // all that a position pays comes home, and if that is less than simulated, nothing is spent
			unseen[c.Asset] -= c.Inside
		}
		apart[c.Asset] = c.Apart
	}
	a.Unseen = amount.NonZero(unseen)
	a.Apart = amount.NonZero(apart)
}

func pays(e *simulate.Effects) bool {
	return slices.ContainsFunc(e.Changes, func(c simulate.Change) bool { return c.Out > 0 })
}

// noteTrade notes the tokens that count as sold or bought. What arrives for nothing is not bought.
func noteTrade(a *rows.Attempt, checked stage.CheckedTx) {
	for _, asset := range assets.Sorted(a.Charged) {
		if checked.OnlyIfBought(asset) && a.Charged[asset] > a.Granted[asset] {
			a.Sells = append(a.Sells, asset)
		}
	}
	for _, asset := range assets.Sorted(checked.Intent.Receive) {
		if pays(checked.Effects) && checked.OnlyIfBought(asset) {
			a.Buys = append(a.Buys, asset)
		}
	}
}

// newPromise describes a transaction for which the given amounts are reserved, in a batch that ends with last.
func newPromise(checked, last stage.CheckedTx, reserved policy.Amounts) *rows.Promise {
	isLast := checked.Verdict == last.Verdict
	p := &rows.Promise{
		Reserved: reserved, Beyond: checked.BeyondShare(isLast), Due: amount.NonZero(checked.Due),
		Overhead: checked.Fees, SpareOverhead: checked.SpareOverhead,
		To: checked.Intent.To, Decimals: map[solana.PublicKey]uint8{},
	}
	if !isLast {
		p.Slack = amount.NonZero(last.Next().Spend)
	}
	for address, mint := range checked.Effects.Mints {
		p.Decimals[address] = mint.Decimals
	}
	if len(p.To) > 0 {
		notePayees(p, checked)
	}
	return p
}

// notePayees notes by index where the intent's recipients gain, since a landed transaction lists balances that way.
func notePayees(p *rows.Promise, checked stage.CheckedTx) {
	e := checked.Effects
	p.Out = amount.NonZero(checked.Spent)
	fees := amount.Total(checked.Spent)
	accounts := slices.Clone(p.To)
	for _, r := range e.Recipients {
		if policy.IsListed(p.To, r) {
			fees[r.Asset] = amount.Sub(fees[r.Asset], r.Amount)
			accounts = append(accounts, r.Account)
		}
	}
	p.Fees = amount.NonZero(fees)
	for i, account := range e.Accounts {
		if account != e.Wallet && !slices.Contains(e.Vaults, account) && slices.Contains(accounts, account) {
			p.Payees = append(p.Payees, i)
		}
	}
}

// attempt returns nil if there is no such row.
func (tx *journalTx) attempt(id string) *rows.Attempt {
	a := new(rows.Attempt)
	if !tx.Get(rows.AttemptKey(id), a) {
		return nil
	}
	return a
}

// close stores an attempt as settled, and replaces what was reserved for it by what it is charged.
func (tx *journalTx) close(a *rows.Attempt, reserved policy.Amounts) {
	a.Settled = true
	a.LetGo()
	tx.recharge(a, reserved, a.Charged)
	tx.Put(rows.AttemptKey(a.ID), a)
	tx.Forget(a.OpenKey(), a.Until)
	tx.retireMarks(a)
}
