package simulate

import (
	"crypto/sha256"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/simulate/profile"
)

// accountOverhead is the bytes that rent is charged for besides an account's data.
const accountOverhead = 128

// A meter turns an observation into Effects. It does no I/O.
//
// Amounts come from the accounts' states before and after, so they include what unknown programs do.
// The calls only explain them: what is rent, which power was used, and which inflow can be counted on.
type meter struct {
	*observe.Observation
	e           *Effects
	rentPerByte uint64
	assets      map[solana.PublicKey]*tally
	moves       []move
	pending     []move // of the account that is being measured

	profiles []*explain.Profile
	uses     []use
	// settled are the programs' accounts in which a profile accounts for what the wallet loses.
	settled []solana.PublicKey
	// bought are the assets that explained exchanges pay to the wallet.
	bought []solana.PublicKey
}

// measure describes each writable account, and then what only the accounts together can show.
func measure(v *observe.Observation, rentPerByte uint64, added []*profile.Profile) (*Effects, error) {
	m := &meter{Observation: v, e: newEffects(v), rentPerByte: rentPerByte, assets: map[solana.PublicKey]*tally{}}
	m.explain(added)
	for i := range v.Count {
		if v.Writable(i) {
			m.value(i)
			m.control(i)
			m.holding(i)
		}
	}
	m.inside()
	m.drawn()
	m.recipients()
	if err := m.changes(); err != nil {
		return nil, err
	}
	replayed := replayCalls(m)
	m.inflows(replayed)
	m.tripwires(replayed)
	m.rentAtRisk()
	m.closes()
	m.residue()
	m.fixed()
	m.openings()
	m.vacancies()
	m.places()
	m.nonWallets()
	return m.e, nil
}

// newEffects fills in what needs no account's state. Lists that JSON always shows start empty, and not nil.
func newEffects(v *observe.Observation) *Effects {
	e := &Effects{
		Wallet: v.Wallet, Slot: v.Sim.Slot, ComputeUnits: v.Sim.Units,
		Signers: v.Tx.Signers(), DurableNonce: v.Tx.UsesNonce(), Accounts: v.Keys[:v.Count],
		Calls: make([]Call, len(v.Calls)), Reach: map[solana.PublicKey][]solana.PublicKey{},
		Changes: []Change{}, Recipients: []Recipient{}, Controls: []Control{}, Rent: []Rent{},
		Mints: map[solana.PublicKey]Mint{},
	}
	if e.Signers[0] == v.Wallet {
		e.Fee = v.Fee
	}
	for i := range v.Calls {
		c := &v.Calls[i]
		e.Calls[i] = Call{Program: c.Program, Data: c.Data, Inner: c.Inner, Parent: c.Parent}
		if !c.Inner {
			e.Programs = appendNew(e.Programs, c.Program)
		}
	}
	for _, vault := range v.Vaults {
		owns := func(a layout.Account) bool { return a.Token != nil && a.Token.Owner == vault }
		isNamed := v.Index(vault) >= 0 || slices.ContainsFunc(v.Before, owns) || slices.ContainsFunc(v.After, owns)
		if isNamed && vault != v.Wallet {
			e.Vaults = appendNew(e.Vaults, vault)
		}
	}
	return e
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
			!associated(c.From, m.Before[at].Token.Owner, &m.Before[at])
		// The wallet need not sign the sweep itself: it may have lent the power earlier in the transaction.
		if vacated || !m.Ours(c.To) && m.Used(c.From, callsTo(c.Program)) {
			m.e.Closes = append(m.e.Closes, c.From)
		}
	}
}

// residue digests the data that is left in accounts other than the wallet's own. It leaves out large accounts,
// which a simulation is not always asked for, and the stock programs, which floors make read-only.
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

// rentExempt returns the least lamports that an account with so many bytes of data can hold.
func (m *meter) rentExempt(space uint64) uint64 {
	return amount.Share(m.rentPerByte, accountOverhead+space, 1)
}

// callsTo matches a program's calls.
func callsTo(program solana.PublicKey) func(*observe.Call) bool {
	return func(c *observe.Call) bool { return c.Program == program }
}

// concerned reports whether the i-th account is the wallet's or under a power of its, at the start or at the end.
func (m *meter) concerned(i int) bool {
	return m.Concerns(i, &m.Before[i]) || m.Concerns(i, &m.After[i])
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

// funded returns the lamports that the wallet, or a vault that it signs for, paid straight into an account.
func (m *meter) funded(account solana.PublicKey) uint64 {
	return m.sum(observe.Pay, func(c *observe.Call) bool { return c.To == account && m.ActsAs(c.From) })
}

// owned returns a's token state if it is a token account of the wallet's, or of one of its vaults.
func (m *meter) owned(a *layout.Account) *layout.Token {
	if a.Token == nil || !m.Ours(a.Token.Owner) {
		return nil
	}
	return a.Token
}

// other reports whether key is somebody, and neither the wallet nor one of its vaults.
func (m *meter) other(key solana.PublicKey) bool { return !key.IsZero() && !m.Ours(key) }

// isShared reports whether another party can spend from a token account, or close it.
func (m *meter) isShared(t *layout.Token) bool {
	return m.other(t.Delegate) || m.other(t.CloseAuthority)
}

// associated reports whether key is the address of owner's associated account for a's mint.
func associated(key, owner solana.PublicKey, a *layout.Account) bool {
	seeds := [][]byte{owner[:], a.Program[:], a.Token.Mint[:]}
	address, _, err := solana.FindProgramAddress(seeds, solana.SPLAssociatedTokenAccountProgramID)
	return err == nil && address == key
}

// assetOf counts the wrapped SOL of both token programs as SOL.
func assetOf(t *layout.Token) solana.PublicKey {
	if t.Native {
		return SOL
	}
	return t.Mint
}

// appendNew keeps a list free of repeats, and in the order of first mention.
func appendNew[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}
