package simulate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// A tally is the movement of one asset.
type tally struct {
	own      amount.Sum // in the wallet's own accounts
	shared   amount.Sum // the part of own that others can now take
	forgiven amount.Sum // the part of shared that still counts as delivered
	drawn    amount.Sum // out of accounts that it controls
	amounts  amount.Sum // in all token accounts
	withheld amount.Sum // in transfer fees, wherever they are kept
}

func (m *meter) tally(asset solana.PublicKey) *tally {
	if m.assets[asset] == nil {
		m.assets[asset] = &tally{}
	}
	return m.assets[asset]
}

// A move is a change in an account that is not the wallet's own.
type move struct {
	claim
	account    solana.PublicKey
	delta      amount.Sum
	fee        uint64
	controlled bool
}

// A claim is who holds an asset, and on what terms. Between accounts with equal claims, nothing changes hands.
type claim struct {
	asset, holder solana.PublicKey
	terms         terms
}

type terms struct {
	program, staker, withdrawer, custodian solana.PublicKey
	lockup                                 [16]byte
}

func termsOf(a *layout.Account) terms {
	return terms{a.Program, a.Holder(layout.Staker), a.Holder(layout.Withdrawer), a.Holder(layout.Custodian), a.Lockup}
}

// holder returns who alone can take the lamports of the i-th account, in state a.
// Where that may be either of two parties it is the account itself, since anyone
// can name anyone as the close authority of an account or a mint of their own.
func (m *meter) holder(i int, a *layout.Account) solana.PublicKey {
	if t := a.Token; t != nil && t.Closer() == t.Owner {
		return t.Owner
	}
	if t := termsOf(a); a.Program == solana.StakeProgramID && (t.staker != t.withdrawer || t.lockup != [16]byte{}) {
		return m.Keys[i]
	}
	return cmp.Or(a.Holder(layout.Withdrawer), a.Holder(layout.NonceAuthority), a.Holder(layout.Upgrader),
		a.Holder(layout.TableAuthority), m.Keys[i])
}

// tokenHolder returns who gets the tokens that are sent to the i-th account, in state a. A close authority other
// than its owner can close it while it is empty and open the address again, so then it is the account itself.
func (m *meter) tokenHolder(i int, a *layout.Account) solana.PublicKey {
	if t := a.Token; t.Closer() == t.Owner || associated(m.Keys[i], t.Owner, a) {
		return t.Owner
	}
	return m.Keys[i]
}

// value accounts for the lamports and tokens of the i-th account.
func (m *meter) value(i int) {
	key, b, a := m.Keys[i], &m.Before[i], &m.After[i]
	if key == m.Wallet {
		sol := m.tally(SOL)
		sol.own = sol.own.Add(a.Lamports).Sub(b.Lamports).Add(m.e.Fee)
		return
	}
	if b.Lamports == a.Lamports && b.Token == nil && a.Token == nil && b.Mint == nil && b.Program == a.Program {
		return
	}
	first := len(m.moves)
	if b.Token == nil && a.Token == nil && b.Program == a.Program && b.Bare() == a.Bare() {
		// A new authority is a control effect; only the difference is value.
		delta, state := amount.Of(a.Lamports).Sub(b.Lamports), b
		if delta.Positive() {
			state = a
		}
		m.add(first, i, state, SOL, m.holder(i, state), delta)
	} else {
		m.count(first, i, b, amount.Sum.Neg)
		m.count(first, i, a, func(s amount.Sum) amount.Sum { return s })
	}
	if m.owned(a) != nil {
		m.share(i)
	}
	if b.Mint != nil {
		t := m.tally(key)
		if t.withheld = t.withheld.Sub(b.Mint.Withheld); a.Mint != nil {
			t.withheld = t.withheld.Add(a.Mint.Withheld)
		}
	}
	m.rent(first, i)
	m.transferFee(first, i)
	// Most accounts of a route end as they began.
	m.moves = m.moves[:first+len(slices.DeleteFunc(m.moves[first:], func(mv move) bool { return mv.delta == amount.Sum{} }))]
}

// count books all that an account holds in one state, with the given sign.
func (m *meter) count(first, i int, a *layout.Account, signed func(amount.Sum) amount.Sum) {
	if !a.Exists() {
		return
	}
	book := func(asset, holder solana.PublicKey, n uint64) {
		if t := m.tally(asset); m.owned(a) != nil {
			t.own = t.own.Plus(signed(amount.Of(n)))
		} else {
			m.add(first, i, a, asset, holder, signed(amount.Of(n)))
		}
	}
	book(SOL, m.holder(i, a), a.Lamports)
	if token := a.Token; token != nil && !token.Native {
		book(token.Mint, m.tokenHolder(i, a), token.Amount)
		t := m.tally(token.Mint)
		t.amounts, t.withheld = t.amounts.Plus(signed(amount.Of(token.Amount))), t.withheld.Plus(signed(amount.Of(token.Withheld)))
	}
}

// add books a change in the i-th account, whose moves start at first.
func (m *meter) add(first, i int, state *layout.Account, asset, holder solana.PublicKey, delta amount.Sum) {
	c := claim{asset, holder, termsOf(state)}
	for n := first; n < len(m.moves); n++ {
		if m.moves[n].claim == c {
			m.moves[n].delta = m.moves[n].delta.Plus(delta)
			return
		}
	}
	m.moves = append(m.moves, move{claim: c, account: m.Keys[i], delta: delta, controlled: m.Concerns(i, state)})
}

// share books what others can newly take from one of the wallet's token accounts.
// It applies the powers that the account ends with to both balances, since a
// change of powers is a control effect.
func (m *meter) share(i int) {
	b, a := &m.Before[i], &m.After[i]
	t := a.Token
	if m.owned(b) == nil || b.Token.Mint != t.Mint {
		b = &layout.Account{Token: &layout.Token{}}
	}
	book := func(asset, holder solana.PublicKey, n uint64, delivered bool) {
		if n == 0 {
			return
		}
		tally := m.tally(asset)
		if tally.shared = tally.shared.Add(n); delivered {
			tally.forgiven = tally.forgiven.Add(n)
		}
		m.moves = append(m.moves, move{claim: claim{asset: asset, holder: holder}, account: m.Keys[i], delta: amount.Of(n)})
	}
	if m.other(t.CloseAuthority) {
		if book(SOL, t.CloseAuthority, amount.Sub(a.Lamports, b.Lamports), false); t.Native {
			return
		}
		if m.tokenHolder(i, a) != m.Wallet {
			book(t.Mint, t.CloseAuthority, amount.Sub(t.Amount, b.Token.Amount), false)
			return
		}
	}
	if m.other(t.Delegate) {
		before, after := b.Token.Amount, t.Amount
		if t.Native { // anyone can turn its lamports into tokens
			before, after = amount.Sub(b.Lamports, t.Reserve), amount.Sub(a.Lamports, t.Reserve)
		}
		// Only the wallet can have put a delegate on its associated account, so payments into that one do arrive.
		n := amount.Sub(min(after, t.Allowance), min(before, t.Allowance))
		book(assetOf(t), t.Delegate, n, n > 0 && associated(m.Keys[i], m.Wallet, a))
	}
}

// rent takes what the wallet paid to create the i-th account out of its moves, and lists it.
func (m *meter) rent(first, i int) {
	b, a := &m.Before[i], &m.After[i]
	anyoneCanClaim := a.Token == nil && a.Mint == nil && a.Members == nil && a.Powers == nil && observe.Stock(a.Program) && a.Program != solana.SystemProgramID
	if !b.Bare() || a.Space == 0 || anyoneCanClaim {
		return
	}
	for n := first; n < len(m.moves); n++ {
		mv := &m.moves[n]
		paid := min(amount.Sub(m.rentExempt(a), b.Lamports), m.funded(mv.account), mv.delta.Gain())
		if mv.asset != SOL || paid == 0 {
			continue
		}
		rent := Rent{Account: mv.account, Lamports: paid}
		reclaimer := cmp.Or(a.Holder(layout.Withdrawer), a.Holder(layout.MintCloser), mv.holder)
		if a.Token != nil {
			reclaimer = a.Token.Closer()
		}
		if reclaimer != m.Wallet && (reclaimer != mv.account || a.Token != nil || a.Program == solana.SystemProgramID) {
			rent.Reclaimer = reclaimer
		}
		if t := a.Token; t != nil && t.Amount > 0 && m.Index(t.Mint) >= 0 {
			rent.Launch = m.Before[m.Index(t.Mint)].Bare() && !t.Native
		}
		m.e.Rent = append(m.e.Rent, rent)
		sol := m.tally(SOL)
		mv.delta, sol.own = mv.delta.Sub(paid), sol.own.Add(paid)
		return
	}
}

// transferFee notes what a mint withheld on the way into the i-th account.
// Others' fees may have arrived there too, so it is bounded by the mint's rate.
func (m *meter) transferFee(first, i int) {
	b, t := m.Before[i].Token, m.After[i].Token
	if t == nil || t.Withheld == 0 || m.Mint(t.Mint) == nil {
		return
	}
	withheld := t.Withheld
	if b != nil {
		withheld = amount.Sub(withheld, b.Withheld)
	}
	var transfers uint64
	for n := range m.Calls {
		if c := &m.Calls[n]; c.Kind == observe.Send && c.To == m.Keys[i] {
			transfers++
		}
	}
	for n := first; n < len(m.moves); n++ {
		if mv := &m.moves[n]; mv.asset == t.Mint && mv.holder == m.tokenHolder(i, &m.After[i]) {
			mv.fee = min(withheld, amount.Share(m.Mint(t.Mint).Mint.FeeOnTop(mv.delta.Gain()), transfers, 1))
		}
	}
}

// total turns the tallies and moves into Changes and Recipients.
func (m *meter) total() error {
	controlled, fallen := map[claim]amount.Sum{}, map[claim]uint64{}
	for _, mv := range m.moves {
		if mv.controlled {
			controlled[mv.claim] = controlled[mv.claim].Plus(mv.delta)
		}
		holder := claim{asset: mv.asset, holder: mv.holder}
		fallen[holder] = amount.Add(fallen[holder], mv.delta.Loss())
	}
	for c, delta := range controlled {
		t := m.tally(c.asset)
		t.drawn = t.drawn.Add(delta.Loss())
	}
	for _, mv := range m.moves {
		holder := claim{asset: mv.asset, holder: mv.holder}
		offset := min(mv.delta.Gain(), fallen[holder]) // a holder who only shuffles gains nothing
		if fallen[holder] -= offset; mv.delta.Gain() > offset {
			m.e.Recipients = append(m.e.Recipients, Recipient{
				Asset: mv.asset, Owner: mv.holder, Account: mv.account, Amount: mv.delta.Gain() - offset, Fee: mv.fee,
			})
		}
	}
	for _, asset := range sortedAssets(m.assets) {
		t := m.assets[asset]
		t.drawn = t.drawn.Add(m.feesCollected(asset, t))
		kept := t.own.Plus(t.shared.Neg())
		net := kept.Plus(t.drawn.Neg())
		if !net.Fits() || !t.drawn.Fits() {
			return fmt.Errorf("the amounts of %s add up to more than can exist", asset)
		}
		c := Change{
			Asset: asset, Out: net.Loss(), In: net.Plus(t.forgiven).Gain(),
			Drawn: t.drawn.Gain(), Withdrawn: kept.Gain() - net.Gain(), Shared: t.shared.Gain(),
		}
		if c != (Change{Asset: asset}) {
			m.e.Changes = append(m.e.Changes, c)
		}
	}
	return nil
}

// sortedAssets returns a map's assets in a fixed order, SOL first.
func sortedAssets[T any](byAsset map[solana.PublicKey]T) []solana.PublicKey {
	return slices.SortedFunc(maps.Keys(byAsset), func(a, b solana.PublicKey) int {
		switch SOL {
		case a:
			return -1
		case b:
			return 1
		}
		return bytes.Compare(a[:], b[:])
	})
}

// feesCollected returns the withheld fees of a mint that the wallet's signature
// withdraws. No source's amount falls for them, so they show as tokens out of nowhere.
func (m *meter) feesCollected(mint solana.PublicKey, t *tally) uint64 {
	mayCollect := func(c *observe.Call) bool {
		return c.Program == solana.Token2022ProgramID && (c.Kind == observe.Collect || c.Kind == observe.Other)
	}
	if !m.MintRole(mint, layout.FeeCollector) || !m.Used(mint, mayCollect) {
		return 0
	}
	return max(t.withheld.Loss(), t.amounts.Sub(m.minted(mint)).Gain())
}

func (m *meter) minted(mint solana.PublicKey) uint64 {
	return m.sum(observe.MintTo, func(c *observe.Call) bool { return c.From == mint })
}
