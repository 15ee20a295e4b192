package observe

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
)

// A flow is what plain transfers bring to an account and take from it.
type flow struct{ lamports, tokens inOut }

// of returns the part of the flow that a kind of transfer adds to.
func (f *flow) of(kind Kind) *inOut {
	if kind == Pay {
		return &f.lamports
	}
	return &f.tokens
}

// inOut keeps both directions, since a net amount would let an inflow excuse a missing outflow.
type inOut struct{ in, out amount.Sum }

func (f inOut) net() amount.Sum { return f.in.Plus(f.out.Neg()) }

// flows adds up the transfers among calls, for each of v.Keys.
func (v *Observation) flows(calls []Call) []flow {
	flows := make([]flow, len(v.Keys))
	for i := range calls {
		c := &calls[i]
		from, to := v.Index(c.From), v.Index(c.To)
		if !c.isTransfer() || c.Amount == 0 || from < 0 || to < 0 || from == to {
			continue
		}
		source, target := flows[from].of(c.Kind), flows[to].of(c.Kind)
		target.in = target.in.Add(c.Amount)
		if c.Kind != MintTo {
			source.out = source.out.Add(c.Amount)
		}
	}
	return flows
}

// crossCheck requires the node's answer to show what the top-level instructions plainly say,
// so that a node can't hide a transfer or a grant that is in the transaction's own bytes.
func (v *Observation) crossCheck() error {
	budget := v.Tx.Budget()
	feeFits := v.Fee >= budget.PriorityFee(budget.Units) && v.Fee <= v.Before[0].Lamports
	if v.Tx.Signers()[0] == v.Wallet && !feeFits {
		return inconsistent("its fee of %d lamports doesn't fit the transaction or the wallet's balance", v.Fee)
	}
	const hidden = "it doesn't show %s that the transaction plainly makes, at account %s"
	topLevel := v.Calls
	if firstInner := slices.IndexFunc(v.Calls, func(c Call) bool { return c.Inner }); firstInner >= 0 {
		topLevel = v.Calls[:firstInner]
	}
	plain, all := v.flows(topLevel), v.flows(v.Calls)
	for _, i := range v.watched {
		if plain[i] != (flow{}) && !v.showsFlow(i, plain[i], all[i]) {
			return inconsistent(hidden, "a transfer", v.Keys[i])
		}
	}
	for n := range topLevel {
		c := &topLevel[n]
		if c.Kind == Inert && !v.showsGrant(c, topLevel[n+1:]) {
			return inconsistent(hidden, "a change of control", c.account(0))
		}
	}
	return nil
}

// showsFlow reports whether the i-th account moved at least as its top-level
// transfers say, unless a call that isn't a plain transfer can have made up for them.
func (v *Observation) showsFlow(i int, plain, all flow) bool {
	before, after := &v.Before[i], &v.After[i]
	namedByOther := false
	for n := range v.Calls {
		c := &v.Calls[n]
		if c.isTransfer() || c.Kind == Inert || c.createsAssociated() || !c.Names(v.Keys[i]) {
			continue
		}
		if Stock(c.Program) { // such as a Close, which can move any amount
			return true
		}
		namedByOther = true
	}
	if before.Token != nil || after.Token != nil || plain.tokens != (inOut{}) {
		change := amount.Of(after.Tokens()).Sub(before.Tokens())
		mayTakeFee := after.Token != nil && after.Token.Extensions[layout.TransferFeeAmount] != nil
		return fell(change, plain.tokens, all.tokens) && (mayTakeFee || rose(change, plain.tokens, all.tokens))
	}
	change := amount.Of(after.Lamports).Sub(before.Lamports)
	paysFee := i == 0
	paysUnknownFee := paysFee && v.Keys[i] != v.Wallet
	if paysFee && !paysUnknownFee {
		change = change.Add(v.Fee)
	}
	// Any program can credit lamports without a call, but only the owner can debit them.
	mayBeCredited := namedByOther
	mayBeDebited := paysUnknownFee || namedByOther && (!after.Bare() || !before.Bare() || !after.Exists())
	return (mayBeCredited || fell(change, plain.lamports, all.lamports)) &&
		(mayBeDebited || rose(change, plain.lamports, all.lamports))
}

// fell reports whether a balance shows what plainly leaves it: change <= all.in - plain.out.
func fell(change amount.Sum, plain, all inOut) bool {
	most := inOut{in: all.in, out: plain.out}.net()
	return !plain.out.Positive() || !change.Plus(most.Neg()).Positive()
}

// rose reports whether a balance shows what plainly reaches it: change >= plain.in - all.out.
func rose(change amount.Sum, plain, all inOut) bool {
	least := inOut{in: plain.in, out: all.out}.net()
	return !plain.in.Positive() || !least.Plus(change.Neg()).Positive()
}

// showsGrant reports whether an Assign, Approve or SetAuthority shows in the
// end state, if it is the last top-level call to name its account.
func (v *Observation) showsGrant(c *Call, later []Call) bool {
	key := c.account(0)
	i := v.Index(key)
	mayUndo := func(l Call) bool { return !layout.IsMemoProgram(l.Program) && l.Names(key) }
	if !slices.Contains(v.watched, i) || slices.ContainsFunc(later, mayUndo) {
		return true
	}
	after := &v.After[i]
	if c.Program == solana.SystemProgramID && c.tag32() == systemAssign {
		program, stated := c.keyAt(afterWideTag)
		return !stated || !after.Exists() || after.Program == program
	}
	if !layout.IsTokenProgram(c.Program) {
		return true
	}
	switch c.Data[0] {
	case tokenApprove, tokenApproveChecked:
		return after.Token != nil && after.Token.Delegate == c.To && after.Token.Allowance == c.Amount
	case tokenSetAuthority:
		return showsAuthority(c, after)
	}
	return true
}

// showsAuthority reports whether an account ends with the holder that a SetAuthority names, if it names one.
func showsAuthority(c *Call, after *layout.Account) bool {
	const roleAt, hasHolderAt, holderAt = 1, 2, 3
	holder, stated := c.keyAt(holderAt)
	if !stated || c.Data[hasHolderAt] != 1 {
		return true
	}
	switch c.Data[roleAt] {
	case authorityMint:
		return after.Holder(layout.MintAuthority) == holder
	case authorityFreeze:
		return after.Holder(layout.FreezeAuthority) == holder
	case authorityOwner:
		return after.Token != nil && after.Token.Owner == holder
	case authorityClose:
		return after.Token != nil && (holder.IsZero() || after.Token.CloseAuthority == holder)
	}
	return true
}
