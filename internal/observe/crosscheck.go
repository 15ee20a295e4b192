package observe

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
)

// A flow is what plain transfers bring to an account and take from it.
type flow struct{ lamports, tokens inOut }

type inOut struct{ in, out amount.Sum }

func (f inOut) net() amount.Sum { return f.in.Plus(f.out.Neg()) }

// flows adds up the chosen transfers for each of v.Keys.
func (v *Observation) flows(chosen func(*Call) bool) []flow {
	flows := make([]flow, len(v.Keys))
	for i := range v.Calls {
		c := &v.Calls[i]
		from, to := v.Index(c.From), v.Index(c.To)
		if !c.isTransfer() || c.Amount == 0 || from < 0 || to < 0 || from == to || !chosen(c) {
			continue
		}
		source, target := &flows[from].tokens, &flows[to].tokens
		if c.Kind == Pay {
			source, target = &flows[from].lamports, &flows[to].lamports
		}
		if target.in = target.in.Add(c.Amount); c.Kind != MintTo {
			source.out = source.out.Add(c.Amount)
		}
	}
	return flows
}

// crossCheck requires the node's answer to show what the top-level instructions plainly say.
func (v *Observation) crossCheck() error {
	if budget := v.Tx.Budget(); v.Tx.Signers()[0] == v.Wallet {
		if least := budget.PriorityFee(budget.Units); v.Fee < least || v.Fee > v.Before[0].Lamports {
			return inconsistent("its fee of %d lamports doesn't fit the transaction or the wallet's balance", v.Fee)
		}
	}
	plain, all := v.flows(func(c *Call) bool { return !c.Inner }), v.flows(func(*Call) bool { return true })
	for _, i := range v.watched {
		if plain[i] != (flow{}) && !v.showsFlow(i, plain[i], all[i]) {
			return inconsistent("it doesn't show a transfer that the transaction plainly makes, at account %s", v.Keys[i])
		}
	}
	for n := range v.Calls {
		if c := &v.Calls[n]; !c.Inner && c.Kind == Inert && !v.showsGrant(c, v.Calls[n+1:]) {
			return inconsistent("it doesn't show a change of control that the transaction plainly makes, at account %s", c.account(0))
		}
	}
	return nil
}

// showsFlow reports whether the i-th account moved at least as its top-level
// transfers say, unless a call that isn't a plain transfer can have made up for them.
func (v *Observation) showsFlow(i int, plain, all flow) bool {
	b, a := &v.Before[i], &v.After[i]
	var anyOther, stockOther bool
	for n := range v.Calls {
		c := &v.Calls[n]
		if !c.isTransfer() && c.Kind != Inert && !c.createsAssociated() && c.Names(v.Keys[i]) {
			anyOther, stockOther = true, stockOther || Stock(c.Program)
		}
	}
	if stockOther {
		return true
	}
	fell := func(delta amount.Sum, plain, all inOut) bool {
		return !plain.out.Positive() || !delta.Plus(plain.out).Plus(all.in.Neg()).Positive()
	}
	rose := func(delta amount.Sum, plain, all inOut) bool {
		return !plain.in.Positive() || !plain.in.Plus(all.out.Neg()).Plus(delta.Neg()).Positive()
	}
	if b.Token != nil || a.Token != nil || plain.tokens != (inOut{}) {
		delta := amount.Of(held(a)).Sub(held(b))
		mayTakeFee := a.Token != nil && a.Token.Extensions[layout.TransferFeeAmount] != nil
		return fell(delta, plain.tokens, all.tokens) && (mayTakeFee || rose(delta, plain.tokens, all.tokens))
	}
	// Any program can credit lamports without a call, but only the owner can debit them.
	delta := amount.Of(a.Lamports).Sub(b.Lamports)
	if i == 0 && v.Keys[0] == v.Wallet {
		delta = delta.Add(v.Fee)
	}
	paysFee := i == 0 && v.Keys[0] != v.Wallet
	ownerMayDebit := anyOther && (!a.Bare() || !b.Bare() || !a.Exists())
	return (anyOther || fell(delta, plain.lamports, all.lamports)) && (paysFee || ownerMayDebit || rose(delta, plain.lamports, all.lamports))
}

func held(a *layout.Account) uint64 {
	if a.Token == nil {
		return 0
	}
	return a.Token.Amount
}

// showsGrant reports whether an Assign, Approve or SetAuthority shows in the
// end state, if it is the last call to name its account.
func (v *Observation) showsGrant(c *Call, later []Call) bool {
	key, d := c.account(0), c.Data
	i := v.Index(key)
	if i < 0 || !slices.Contains(v.watched, i) || slices.ContainsFunc(later, func(l Call) bool {
		return !l.Inner && l.Program != solana.MemoProgramID && l.Names(key)
	}) {
		return true
	}
	a := &v.After[i]
	switch {
	case c.Program == solana.SystemProgramID && c.tag32() == 1 && len(d) >= 36:
		return !a.Exists() || a.Program == solana.PublicKey(d[4:36])
	case !layout.IsTokenProgram(c.Program):
	case (d[0] == 4 || d[0] == 13) && len(d) >= 9:
		return a.Token != nil && a.Token.Delegate == c.account(1+int(d[0])/13) && a.Token.Allowance == binary.LittleEndian.Uint64(d[1:])
	case d[0] == 6 && len(d) >= 35 && d[2] == 1:
		switch holder := solana.PublicKey(d[3:35]); d[1] {
		case 0:
			return a.Holder(layout.MintAuthority) == holder
		case 1:
			return a.Holder(layout.FreezeAuthority) == holder
		case 2:
			return a.Token != nil && a.Token.Owner == holder
		case 3:
			return a.Token != nil && (holder.IsZero() || a.Token.CloseAuthority == holder)
		}
	}
	return true
}
