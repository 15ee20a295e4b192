package simulate

import (
	"crypto/sha256"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// accountOverhead is the bytes that rent is charged for besides an account's data.
const accountOverhead = 128

// A meter turns an observation into Effects. It does no I/O.
type meter struct {
	*observe.Observation
	e           *Effects
	rentPerByte uint64
	assets      map[solana.PublicKey]*tally
	moves       []move
}

func measure(v *observe.Observation, rentPerByte uint64) (*Effects, error) {
	e := &Effects{
		Wallet: v.Wallet, Slot: v.Sim.Slot, Signers: v.Tx.Signers(), DurableNonce: v.Tx.UsesNonce(), ComputeUnits: v.Sim.Units,
		Accounts: v.Keys[:v.Count], Calls: make([]Call, len(v.Calls)), Reach: map[solana.PublicKey][]solana.PublicKey{},
		Changes: []Change{}, Recipients: []Recipient{}, Controls: []Control{}, Rent: []Rent{},
	}
	if e.Signers[0] == v.Wallet {
		e.Fee = v.Fee
	}
	for i := range v.Calls {
		c := &v.Calls[i]
		e.Calls[i] = Call{c.Program, c.Data, c.Inner}
		if !c.Inner && !slices.Contains(e.Programs, c.Program) {
			e.Programs = append(e.Programs, c.Program)
		}
		if !observe.Stock(c.Program) && c.Names(v.Wallet) && !slices.Contains(e.Unchecked, c.Program) {
			e.Unchecked = append(e.Unchecked, c.Program)
		}
	}
	m := &meter{Observation: v, e: e, rentPerByte: rentPerByte, assets: map[solana.PublicKey]*tally{}}
	for i := range v.Count {
		if v.Writable(i) {
			m.value(i)
			m.control(i)
			m.holding(i)
		}
	}
	if err := m.total(); err != nil {
		return nil, err
	}
	m.inflows()
	m.rentAtRisk()
	m.closes()
	m.residue()
	return e, nil
}

// closes lists the token accounts that must not be filled while this transaction can land.
func (m *meter) closes() {
	for i := range m.Calls {
		c := &m.Calls[i]
		sweeps := c.Kind == observe.Close || c.Kind == observe.Sweep
		if !sweeps || !layout.IsTokenProgram(c.Program) || slices.Contains(m.e.Closes, c.From) {
			continue
		}
		// Whoever has the key of an address that is not the associated one gets what arrives after it is closed.
		at := m.Index(c.From)
		vacated := c.Kind == observe.Close && at >= 0 && m.owned(&m.Before[at]) != nil &&
			!associated(c.From, m.Wallet, &m.Before[at])
		// The wallet need not sign the sweep itself: it may have lent the power earlier in the transaction.
		if vacated || c.To != m.Wallet && m.Used(c.From, func(other *observe.Call) bool { return other.Program == c.Program }) {
			m.e.Closes = append(m.e.Closes, c.From)
		}
	}
}

// residue leaves out large accounts, which a simulation is not always asked for,
// and the stock programs, which floors make read-only.
func (m *meter) residue() {
	hash := sha256.New()
	for i, key := range m.Keys[:m.Count] {
		after := &m.After[i]
		large := max(m.Before[i].Space, after.Space) > observe.BulkySize
		if m.Writable(i) && m.owned(after) == nil && !after.Bare() && !large && !observe.Stock(key) {
			hash.Write(key[:])
			hash.Write(after.Program[:])
			hash.Write(after.Data)
		}
	}
	hash.Sum(m.e.Residue[:0])
}

func (m *meter) rentExempt(a *layout.Account) uint64 {
	return amount.Share(m.rentPerByte, accountOverhead+a.Space, 1)
}

// sum adds up the amounts of the calls that match.
func (m *meter) sum(kind observe.Kind, matches func(*observe.Call) bool) (total uint64) {
	for i := range m.Calls {
		if c := &m.Calls[i]; c.Kind == kind && matches(c) {
			total = amount.Add(total, c.Amount)
		}
	}
	return total
}

// funded returns the lamports that the wallet paid straight into an account.
func (m *meter) funded(account solana.PublicKey) uint64 {
	return m.sum(observe.Pay, func(c *observe.Call) bool { return c.From == m.Wallet && c.To == account })
}

// owned returns a's token state if it is one of the wallet's token accounts.
func (m *meter) owned(a *layout.Account) *layout.Token {
	if a.Token == nil || a.Token.Owner != m.Wallet {
		return nil
	}
	return a.Token
}

// other reports whether key is somebody, and not the wallet.
func (m *meter) other(key solana.PublicKey) bool { return !key.IsZero() && key != m.Wallet }

// associated reports whether key is the address of owner's associated account for a's mint.
func associated(key, owner solana.PublicKey, a *layout.Account) bool {
	address, _, err := solana.FindProgramAddress([][]byte{owner[:], a.Program[:], a.Token.Mint[:]}, solana.SPLAssociatedTokenAccountProgramID)
	return err == nil && address == key
}

func assetOf(t *layout.Token) solana.PublicKey {
	if t.Native {
		return SOL
	}
	return t.Mint
}

// holding lists the i-th account among the wallet's holdings, or within its reach.
func (m *meter) holding(i int) {
	key, b, a := m.Keys[i], &m.Before[i], &m.After[i]
	before, after := m.owned(b), m.owned(a)
	switch {
	case key == m.Wallet:
		h := Holding{Account: key, Asset: SOL, Before: b.Lamports, After: a.Lamports}
		if !a.Bare() {
			h.Locked = "it is not a plain System account"
		}
		m.e.Holdings = append(m.e.Holdings, h)
	case before == nil && after == nil:
		m.reach(i)
	default:
		if before != nil && (after == nil || after.Mint != before.Mint) {
			h := m.tokenHolding(key, b)
			h.Before, h.After, h.Gone, before = before.Amount, 0, true, nil
			h.Closed = slices.ContainsFunc(m.Calls, func(c observe.Call) bool { return c.Kind == observe.Close && c.From == key && !c.Inner })
			m.e.Holdings = append(m.e.Holdings, h)
		}
		if after != nil {
			h := m.tokenHolding(key, a)
			// Rent is safe only for the size that the account is sure to have: a program can make it smaller than it was simulated.
			least, had := layout.Account{Space: layout.TokenSize}, uint64(0)
			if before != nil {
				if h.Before, had = before.Amount, b.Lamports; h.Associated {
					least.Space = b.Space
				}
			}
			h.Excess = amount.Sub(h.Spare, m.rentExempt(&least))
			h.Filled = a.Lamports > max(had, m.rentExempt(&least)) || !h.Associated && h.After > h.Before
			m.e.Holdings = append(m.e.Holdings, h)
		}
	}
}

func (m *meter) tokenHolding(key solana.PublicKey, a *layout.Account) Holding {
	t := a.Token
	h := Holding{
		Account: key, Asset: assetOf(t), Mint: t.Mint, Program: a.Program, After: t.Amount, Spare: a.Lamports,
		Delegate: t.Delegate, CloseAuthority: t.CloseAuthority,
		Associated: associated(key, m.Wallet, a), Confidential: t.Extensions[layout.ConfidentialAccount] != nil,
	}
	if t.Native {
		h.Spare = amount.Sub(a.Lamports, t.Amount)
	}
	switch {
	case t.Frozen:
		h.Locked = "it is frozen"
	case t.Extensions.On(layout.MemoRequired):
		h.Locked = "it requires a memo"
	}
	return h
}

func (m *meter) reach(i int) {
	key, b := m.Keys[i], &m.Before[i]
	t := b.Token
	overMint := t != nil && slices.ContainsFunc([]layout.Role{layout.PermanentDelegate, layout.FreezeAuthority, layout.FeeCollector},
		func(role layout.Role) bool { return m.MintRole(t.Mint, role) })
	if !overMint && !m.Concerns(i, b) && !m.Concerns(i, &m.After[i]) {
		return
	}
	assets := []solana.PublicKey{SOL}
	switch {
	case t != nil && m.Signs(t.Closer()):
		assets = append(assets, assetOf(t))
	case t != nil:
		assets[0] = assetOf(t)
	case b.Mint != nil:
		assets = append(assets, key)
	}
	for _, asset := range slices.Compact(assets) {
		m.e.Reach[asset] = append(m.e.Reach[asset], key)
	}
}
