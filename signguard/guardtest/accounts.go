package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/svm"
)

// An Account is the raw state at an address.
type Account struct {
	Lamports   uint64
	Owner      solana.PublicKey
	Data       []byte
	Executable bool
}

// A change records what an account held before the block at slot wrote to it.
type change struct {
	slot   uint64
	before *Account
}

// NewAddress returns a fresh address, with no account and no known key.
func NewAddress() solana.PublicKey { return newKey().PublicKey() }

func newKey() solana.PrivateKey { return must(solana.NewRandomPrivateKey()) }

// NewWallet returns a fresh key that holds lamports.
func (c *Chain) NewWallet(lamports uint64) solana.PrivateKey {
	key := newKey()
	c.Fund(key.PublicKey(), lamports)
	return key
}

// Fund adds lamports to address, out of nothing.
func (c *Chain) Fund(address solana.PublicKey, lamports uint64) {
	c.edit(address, func(a *Account) { a.Lamports += lamports })
}

// Balance returns the lamports at address.
func (c *Chain) Balance(address solana.PublicKey) uint64 { return c.Account(address).lamports() }

// Account returns a copy of the account at address, or nil if there is none.
func (c *Chain) Account(address solana.PublicKey) *Account {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read(c.tip(), address)[0]
}

// SetAccount overwrites the account at address. Zero lamports delete it.
func (c *Chain) SetAccount(address solana.PublicKey, account Account) {
	c.edit(address, func(a *Account) { *a = account })
}

// Rent returns the rent-exempt minimum for size bytes of data.
func (c *Chain) Rent(size int) uint64 { return must(c.vm.Rent(uint64(size))) }

// NewLookupTable returns an active lookup table that holds addresses.
func (c *Chain) NewLookupTable(addresses ...solana.PublicKey) solana.PublicKey {
	// Initialized, never deactivated, extended long ago, no authority.
	data := pack(uint32(1), uint64(math.MaxUint64), [lookupTableHeaderSize - 12]byte{}, addresses)
	table := NewAddress()
	c.SetAccount(table, Account{Lamports: c.Rent(len(data)), Owner: solana.AddressLookupTableProgramID, Data: data})
	return table
}

const lookupTableHeaderSize = 56

// tableEntries returns the addresses in a lookup table, and whether a is one.
func (a *Account) tableEntries() (entries solana.PublicKeySlice, ok bool) {
	if a == nil || a.Owner != solana.AddressLookupTableProgramID || len(a.Data) < lookupTableHeaderSize {
		return nil, false
	}
	for rest := a.Data[lookupTableHeaderSize:]; len(rest) >= 32; rest = rest[32:] {
		entries = append(entries, solana.PublicKey(rest))
	}
	return entries, true
}

func (a *Account) lamports() uint64 {
	if a == nil {
		return 0
	}
	return a.Lamports
}

// edit changes an account outside any block, as if it had always been so.
func (c *Chain) edit(address solana.PublicKey, update func(*Account)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.read(c.tip(), address)[0]
	if a == nil {
		a = &Account{}
	}
	update(a)
	c.write(address, a)
	delete(c.history, address)
}

// read returns accounts as they were at slot, nil where there was none.
func (c *Chain) read(slot uint64, addresses ...solana.PublicKey) []*Account {
	raw := make([][]byte, len(addresses))
	for i := range addresses {
		raw[i] = addresses[i][:]
	}
	accounts := make([]*Account, len(addresses))
	for i, a := range must(c.vm.Get(raw)) {
		accounts[i] = fromRuntime(a)
		changes := c.history[addresses[i]]
		for j := len(changes) - 1; j >= 0 && changes[j].slot > slot; j-- {
			accounts[i] = changes[j].before
		}
	}
	return accounts
}

func (c *Chain) write(address solana.PublicKey, a *Account) {
	if a == nil {
		a = &Account{}
	}
	check(c.vm.Set(svm.Entry{
		Address: address[:],
		Account: svm.Account{Lamports: a.Lamports, Owner: a.Owner[:], Data: a.Data, Executable: a.Executable},
	}))
}

func fromRuntime(a *svm.Account) *Account {
	if a == nil {
		return nil
	}
	return &Account{Lamports: a.Lamports, Owner: solana.PublicKey(a.Owner), Data: a.Data, Executable: a.Executable}
}

// Deploy installs a compiled program, such as one of your own, at address.
func (c *Chain) Deploy(address solana.PublicKey, elf []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	check(c.vm.Deploy(address[:], elf))
}
