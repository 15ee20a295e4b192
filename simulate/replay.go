package simulate

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// A replay follows the calls in the order in which they ran, and adds up what each takes from the wallet's side or
// brings to it. Where it must estimate, it overstates what leaves and understates what arrives.
type replay struct {
	*meter
	accounts  []replayed // one for each of Keys
	flows     map[solana.PublicKey]*flow
	listedRan bool // a program that is not a stock one
}

// A side says whose an account is for the length of the transaction.
type side int

const (
	outside    side = iota
	own             // the wallet, its vaults, and the token accounts that they have or open
	controlled      // under a power of the wallet's, such as a stake
)

// replayed is the state of one account during a replay.
type replayed struct {
	side side
	// asset and owner are set while it is a token account.
	asset, owner solana.PublicKey
	lamports     uint64 // at most, on the wallet's side
	passing      funds  // the lamports that this transaction has put in an outside account
	handed       bool   // a top-level instruction sets one of its authorities
	// spared is what sweeps take while another party can empty it first, and refilled is what calls put in.
	spared, refilled uint64
	// statedLamports and statedTokens are what the calls leave it, as far as their amounts can be counted on.
	statedLamports, statedTokens amount.Sum
	doubtful                     bool // a stock instruction brings it an amount that it doesn't state
}

func (a *replayed) stated(asset solana.PublicKey) *amount.Sum {
	if asset == SOL {
		return &a.statedLamports
	}
	return &a.statedTokens
}

// funds are an amount, by how far it can be counted on.
type funds struct {
	fixed     uint64 // the bytes state it
	payout    uint64 // a listed program chooses it
	revocable uint64 // another party chooses it, through stock programs
}

func (f funds) plus(g funds) funds {
	return funds{amount.Add(f.fixed, g.fixed), amount.Add(f.payout, g.payout), amount.Add(f.revocable, g.revocable)}
}

func (f funds) total() uint64 { return amount.Of(f.fixed).Add(f.payout).Add(f.revocable).Gain() }

// less takes n from the surest part first.
func (f funds) less(n uint64) funds {
	return funds{fixed: amount.Sub(f.fixed, n), payout: amount.Sub(f.payout, amount.Sub(n, f.fixed))}
}

// A flow is the gross movement of one asset on the wallet's side.
type flow struct {
	out, inner uint64      // what calls take, and the part of that which listed programs take
	payments   []Recipient // where the rest goes
	in         funds       // what calls bring
	rearranged uint64      // what is stated to arrive in controlled accounts that no other party can drain
	toShared   uint64      // what moves into own accounts that someone else has a power over
	doubtful   bool        // a stock instruction brings an amount that it doesn't state
	swept      bool        // lamports are swept out of a controlled account that others can empty

	change amount.Sum
	held   uint64 // at the start
	found  funds  // in accounts that become the wallet's
	parted uint64 // in accounts that stop being the wallet's
}

func (r *replay) flow(asset solana.PublicKey) *flow {
	if r.flows[asset] == nil {
		r.flows[asset] = &flow{}
	}
	return r.flows[asset]
}

// replayCalls follows each top-level instruction, and then the calls that it made.
func replayCalls(m *meter) *replay {
	r := &replay{meter: m, accounts: make([]replayed, len(m.Keys)), flows: map[solana.PublicKey]*flow{}}
	r.listedRan = !observe.AllStock(m.e.Programs)
	for i := range m.Count {
		if !m.Writable(i) {
			continue
		}
		r.accounts[i] = replayed{side: m.sideOf(i), lamports: m.Before[i].Lamports}
		if t := m.Before[i].Token; t != nil {
			r.accounts[i].asset = assetOf(t)
			r.accounts[i].owner = t.Owner
		}
	}
	for _, n := range m.runOrder() {
		r.follow(&m.Calls[n])
	}
	return r
}

// runOrder returns the places in Calls, in the order in which they ran.
func (m *meter) runOrder() []int {
	order := make([]int, len(m.Calls))
	for n := range order {
		order[n] = n
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.Calls[a].Parent, m.Calls[b].Parent) })
	return order
}

// sideOf places the i-th account. One that only ends as the wallet's is outside, since its former owner
// chooses what it holds until then.
func (m *meter) sideOf(i int) side {
	before, after := &m.Before[i], &m.After[i]
	switch {
	case m.Ours(m.Keys[i]), m.owned(before) != nil, before.Token == nil && m.opensForWalletAlone(m.Keys[i]):
		return own
	case m.owned(after) == nil && m.concerned(i):
		return controlled
	}
	return outside
}

// opensForWalletAlone reports whether the transaction opens a token account at an address, and only for the wallet.
func (m *meter) opensForWalletAlone(account solana.PublicKey) (opens bool) {
	for i := range m.Calls {
		if c := &m.Calls[i]; c.Kind == observe.Open && c.From == account {
			if !m.Ours(c.To) {
				return false
			}
			opens = true
		}
	}
	return opens
}

// at returns an account's state. One that the node made up is nobody's.
func (r *replay) at(key solana.PublicKey) *replayed {
	if i := r.Index(key); i >= 0 {
		return &r.accounts[i]
	}
	return &replayed{}
}

// byListed reports whether a listed program makes the call.
func (r *replay) byListed(c *observe.Call) bool {
	return c.Inner && !observe.Stock(r.Tx.Program(r.Tx.Message.Instructions[c.Parent]))
}

// follow books one call. A call of no known kind books nothing, so whatever it brings counts as unfixed.
func (r *replay) follow(c *observe.Call) {
	switch c.Kind {
	case observe.Open:
		account := r.at(c.From)
		account.asset = c.Mint
		account.owner = c.To
		account.doubtful = account.doubtful || r.isFunded(c.From)
		if layout.IsNativeMint(c.Mint) {
			account.asset = SOL
		}
	case observe.Inert:
		if !c.Inner && c.SetsAuthority() {
			r.at(c.From).handed = true
		}
	case observe.Pay, observe.Withdraw:
		r.transfer(c, SOL)
	case observe.Send:
		r.transfer(c, cmp.Or(r.at(c.To).asset, r.at(c.From).asset))
	case observe.MintTo:
		r.credit(c, c.From, r.grade(c, c.Amount))
		r.state(c.To, c.From, amount.Of(c.Amount))
	case observe.Burn:
		r.debit(c, c.To, c.Amount)
		r.state(c.From, c.To, amount.Of(c.Amount).Neg())
	case observe.Close, observe.Sweep:
		r.sweep(c)
	case observe.Collect:
		if !c.Inner {
			r.doubt(c.To, c.From)
		}
	}
}

// isFunded reports whether an address holds lamports before the transaction makes it a token account.
func (r *replay) isFunded(account solana.PublicKey) bool {
	i := r.Index(account)
	return i >= 0 && r.Before[i].Token == nil && r.Before[i].Exists()
}

// doubt notes that another party decides how much of an asset a call brings to an account.
func (r *replay) doubt(account, asset solana.PublicKey) {
	to := r.at(account)
	to.doubtful = true
	if to.side != outside {
		r.flow(asset).doubtful = true
	}
}

// grade sorts the amount of a call. Of a stock program's inner calls, only the rent of an account is sure to be
// there in the end. The others move whatever they find, as when a nested associated account is recovered.
func (r *replay) grade(c *observe.Call, n uint64) funds {
	switch {
	case r.byListed(c):
		return funds{payout: n}
	case c.Inner && c.Kind != observe.Pay:
		return funds{revocable: n}
	}
	return funds{fixed: n}
}

// transfer follows a call that states its amount.
func (r *replay) transfer(c *observe.Call, asset solana.PublicKey) {
	if c.From == c.To {
		return
	}
	if from := r.at(c.From); asset == SOL {
		from.lamports = amount.Sub(from.lamports, c.Amount)
		from.passing = from.passing.less(c.Amount)
	}
	var fee uint64
	if mint := r.Mint(asset); mint != nil {
		fee = mint.Mint.NextFee(c.Amount)
	}
	r.move(c, asset, r.grade(c, c.Amount-fee), fee)
}

// sweep follows a call that moves lamports and states no amount.
func (r *replay) sweep(c *observe.Call) {
	from := r.at(c.From)
	var moved funds
	switch {
	case from.side != outside && c.Kind == observe.Close:
		moved = r.grade(c, from.lamports)
	case from.side != outside:
		moved = r.grade(c, amount.Sub(from.lamports, r.keptBack(c.From)))
		if r.othersCanEmpty(c.From) {
			from.spared = amount.Add(from.spared, moved.total())
		}
	case c.Kind == observe.Close: // whatever else it holds by then, what this transaction put in comes out
		moved = from.passing
	}
	if r.anotherChooses(c) {
		r.doubt(c.To, SOL)
	}
	if from.side == controlled && r.at(c.To).side != outside && r.othersCanEmpty(c.From) {
		r.flow(SOL).swept = true
	}
	from.passing = funds{}
	if c.Kind == observe.Close {
		from.lamports = 0
	}
	r.move(c, SOL, moved, 0)
}

// keptBack returns the lamports that stay in an account when all that can be is swept out.
func (r *replay) keptBack(account solana.PublicKey) uint64 {
	before := &r.Before[r.Index(account)]
	if t := before.Token; t != nil && t.Native {
		return t.Reserve
	}
	return r.rentExempt(before.Space)
}

// othersCanEmpty reports whether another party may have a way to take the lamports of an account on the wallet's side.
// Anyone can make a token account, a mint or a multisig that gives the wallet a power and keeps one for themselves.
func (r *replay) othersCanEmpty(account solana.PublicKey) bool {
	before := &r.Before[r.Index(account)]
	if t := r.owned(before); t != nil {
		return r.isShared(t)
	}
	return r.at(account).side == controlled && layout.IsTokenProgram(before.Program)
}

// anotherChooses reports whether a party other than a listed program decides how much a sweep brings.
// A signer's account is that signer's to empty, whichever program passes the instruction on.
func (r *replay) anotherChooses(c *observe.Call) bool {
	from := r.at(c.From)
	if from.side == own || from.side == controlled && from.asset.IsZero() {
		return false
	}
	return !r.byListed(c) || slices.ContainsFunc(r.e.Signers, func(key solana.PublicKey) bool {
		return key != r.Wallet && c.Names(key)
	})
}

// move books what reaches c.To, and the transfer fee that was taken on the way.
func (r *replay) move(c *observe.Call, asset solana.PublicKey, arriving funds, fee uint64) {
	from, to := r.at(c.From), r.at(c.To)
	if asset == SOL {
		to.lamports = amount.Add(to.lamports, arriving.total())
		to.refilled = amount.Add(to.refilled, arriving.total())
	}
	sent := amount.Of(arriving.total()).Add(fee)
	r.state(c.From, asset, sent.Neg())
	r.state(c.To, asset, sent.Sub(arriving.revocable))
	if arriving.revocable > 0 {
		r.doubt(c.To, asset)
	}
	if from.side == outside || to.side != own {
		r.debit(c, asset, amount.Add(arriving.total(), fee))
		r.credit(c, asset, arriving)
		return
	}
	// It stays on the wallet's side, so only the fee is lost.
	r.debit(c, asset, fee)
	if t := r.After[r.Index(c.To)].Token; t != nil && r.isShared(t) {
		f := r.flow(asset)
		f.toShared = amount.Add(f.toShared, arriving.total())
	}
}

// state notes a change in an account that a call's own amount accounts for.
func (r *replay) state(account, asset solana.PublicKey, change amount.Sum) {
	total := r.at(account).stated(asset)
	*total = total.Plus(change)
}

// debit books what a call takes from the wallet's side, and who gets it unless a listed program chose that.
func (r *replay) debit(c *observe.Call, asset solana.PublicKey, n uint64) {
	if n == 0 || r.at(c.From).side == outside {
		return
	}
	f := r.flow(asset)
	f.out = amount.Add(f.out, n)
	if r.byListed(c) {
		f.inner = amount.Add(f.inner, n)
		return
	}
	i := slices.IndexFunc(f.payments, func(p Recipient) bool { return p.Account == c.To })
	if i >= 0 {
		f.payments[i].Amount = amount.Add(f.payments[i].Amount, n)
		return
	}
	owner := cmp.Or(r.at(c.To).owner, c.To)
	if at := r.Index(c.To); at >= 0 && r.After[at].Token != nil {
		owner = r.tokenHolder(at, &r.After[at])
	}
	f.payments = append(f.payments, Recipient{Asset: asset, Owner: owner, Account: c.To, Amount: n})
}

// credit books what a call brings. Lamports in an outside account are remembered, since a later call may close it.
func (r *replay) credit(c *observe.Call, asset solana.PublicKey, arriving funds) {
	to := r.at(c.To)
	if to.side == outside {
		if asset == SOL {
			to.passing = to.passing.plus(arriving)
		}
		return
	}
	f := r.flow(asset)
	switch {
	case to.side == own:
		f.in = f.in.plus(arriving)
	case to.asset.IsZero():
		f.rearranged = amount.Add(f.rearranged, arriving.fixed)
		f.in.payout = amount.Add(f.in.payout, arriving.payout)
	default: // its owner can empty a token account that the wallet only has a power over
		f.in.payout = amount.Add(f.in.payout, arriving.payout)
	}
}
