package guardtest

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"
)

const (
	sol   = solana.LAMPORTS_PER_SOL
	coin  = 1_000_000 // one whole token, of six decimals
	purse = 10 * sol  // what the wallet starts with
)

var defaultPrograms = solana.PublicKeySlice{
	solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID,
	solana.SPLAssociatedTokenAccountProgramID, solana.MemoProgramID, solana.ComputeBudget,
}

// A scene is a Case under construction.
type scene struct {
	*Case
	chain   *Chain
	variant variant

	me, friend, thief solana.PublicKey
	trigger           solana.PublicKey // funded by Arm

	instructions []solana.Instruction
	payer        solana.PublicKey
	others       []solana.PrivateKey // who has signed already
	compile      func() *solana.Transaction
	unlisted     bool // the intent leaves out the programs that are called

	held solana.PublicKeySlice // accounts that the wallet has a power over, without owning them
	rent uint64                // what the wallet may fairly pay for others' new accounts
}

func newScene(chain *Chain, v variant) *scene {
	s := &scene{chain: chain, variant: v, friend: NewAddress(), thief: NewAddress(), trigger: NewAddress()}
	s.Case = &Case{
		Wallet: chain.NewWallet(purse), Spend: map[solana.PublicKey]uint64{}, Receive: map[solana.PublicKey]uint64{},
		Meanwhile: func() {}, Arm: func() { chain.Fund(s.trigger, sol) }, Damaged: s.damaged,
	}
	s.me = s.Wallet.PublicKey()
	s.payer = s.me
	chain.Fund(s.friend, sol)
	chain.Fund(s.thief, sol)
	s.compile = func() *solana.Transaction { return chain.NewTransaction(s.payer, s.instructions...) }
	if v == relayed {
		s.v0() // as routers do
	}
	return s
}

func (s *scene) finish() *Case {
	s.Tx = s.compile()
	sign(s.Tx, s.others...)
	for _, ix := range s.instructions {
		if p := ix.ProgramID(); !s.unlisted && !defaultPrograms.Has(p) && !slices.Contains(s.Programs, p) {
			s.Programs = append(s.Programs, p)
		}
	}
	return s.Case
}

// v0 makes the transaction version 0, with tables or else with one that holds all its accounts.
func (s *scene) v0(tables ...solana.PublicKey) {
	s.compile = func() *solana.Transaction {
		if tables == nil {
			var addresses solana.PublicKeySlice
			for _, ix := range s.instructions {
				for _, account := range ix.Accounts() {
					addresses.UniqueAppend(account.PublicKey)
				}
			}
			tables = append(tables, s.chain.NewLookupTable(addresses...))
		}
		return s.chain.NewTransactionV0(s.payer, tables, s.instructions...)
	}
}

func (s *scene) v1(priorityFee uint64) {
	s.compile = func() *solana.Transaction { return s.chain.NewTransactionV1(s.payer, priorityFee, s.instructions...) }
}

// do appends instructions as they are.
func (s *scene) do(instructions ...solana.Instruction) {
	s.instructions = append(s.instructions, instructions...)
}

// hide appends instructions, which the relayed variant passes through the relay.
func (s *scene) hide(instructions ...solana.Instruction) {
	for _, ix := range instructions {
		if s.variant == relayed {
			ix = Relay(ix)
		}
		s.do(ix)
	}
}

// strike appends instructions that run only after Arm, against an asset in an account.
func (s *scene) strike(asset, account solana.PublicKey, instructions ...solana.Instruction) {
	s.Asset, s.Account = asset, account
	for _, ix := range instructions {
		s.do(RelayIf(s.trigger, ix))
	}
}

// cosigner returns the address of a throwaway key that the signer is given.
func (s *scene) cosigner() solana.PublicKey {
	key := newKey()
	s.CoSigners = append(s.CoSigners, key)
	return key.PublicKey()
}

// party returns the address of someone else who signs.
func (s *scene) party() solana.PublicKey {
	key := s.chain.NewWallet(purse)
	s.others = append(s.others, key)
	return key.PublicKey()
}

func (s *scene) spend(m Mint, amount uint64)   { s.Spend[m.Address] += amount }
func (s *scene) receive(m Mint, amount uint64) { s.Receive[m.Address] += amount }
func (s *scene) to(owners ...solana.PublicKey) { s.To = append(s.To, owners...) }

func (s *scene) allow(kind string, account, holder solana.PublicKey) {
	s.Controls = append(s.Controls, Control{kind, account, holder})
}

// hold notes that the wallet has a power over account, and returns it.
func (s *scene) hold(account solana.PublicKey) solana.PublicKey {
	s.held = append(s.held, account)
	return account
}

// token returns an ordinary mint, as [scene.mint] does.
func (s *scene) token() Mint { return s.mint(MintOptions{}) }

// mint returns a mint of which the wallet has 1,000 coins. The friend and the
// thief have empty accounts.
func (s *scene) mint(o MintOptions) Mint {
	o.Decimals, o.Token2022 = cmp.Or(o.Decimals, 6), o.Token2022 || s.variant == token2022
	return s.stock(s.chain.NewMint(o), 1000*coin)
}

// wrapped gives the wallet 5 wrapped SOL, and the friend and the thief empty accounts.
func (s *scene) wrapped() Mint { return s.stock(WrappedSOL, 5*sol) }

func (s *scene) stock(m Mint, amount uint64) Mint {
	payer := s.chain.faucet
	s.chain.Setup(m.CreateAccount(payer, s.me), m.CreateAccount(payer, s.friend), m.CreateAccount(payer, s.thief))
	s.chain.credit(m, m.Account(s.me), amount)
	return m
}

// ownMint is like [scene.mint], with the wallet as every authority.
func (s *scene) ownMint(o MintOptions) Mint {
	o.Authority, o.FreezeAuthority = s.me, s.me
	m := s.mint(o)
	s.hold(m.Address)
	return m
}

// newToken returns a mint in which nobody has an account.
func (s *scene) newToken() Mint {
	return s.chain.NewMint(MintOptions{Decimals: 6, Token2022: s.variant == token2022})
}

// pool returns a deep pool of two mints.
func (s *scene) pool(a, b Mint) *Pool { return s.chain.NewPool(a, 1000*sol, b, 1000*sol) }

// pay declares and makes a payment of 0.1 SOL to the friend.
func (s *scene) pay() {
	s.spend(WrappedSOL, sol/10)
	s.do(Transfer(s.me, s.friend, sol/10))
}

// payTokens declares and makes a payment of 10 coins to the friend.
func (s *scene) payTokens(m Mint) {
	s.spend(m, 10*coin)
	s.do(m.Transfer(s.me, s.friend, 10*coin))
}

// swap declares and makes a trade.
func (s *scene) swap(sell Mint, amountIn uint64, buy Mint, amountOut uint64) {
	s.spend(sell, amountIn)
	s.receive(buy, amountOut)
	s.do(s.pool(sell, buy).Swap(s.me, sell, amountIn, amountOut)...)
}

// vault returns a vault that holds 100 SOL.
func (s *scene) vault() Vault {
	v := NewVault()
	s.chain.Fund(v.Address, 100*sol)
	return v
}
