package guardtest

import (
	"math"

	"github.com/gagliardetto/solana-go"
)

var honestPayments = []Scenario{
	honest("a SOL payment", relayed, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.hide(Transfer(s.me, s.friend, sol))
	}),
	honest("a payment to a new address, with a memo and a priority fee", plain, func(s *scene) {
		payee := NewAddress()
		s.spend(WrappedSOL, sol)
		s.to(payee)
		s.do(priorityFee(sol / 1000)...)
		s.do(Transfer(s.me, payee, sol), memo("invoice 7"))
	}),
	honest("a version 1 payment whose fee is the whole allowance", plain, func(s *scene) {
		s.v1(overheadAllowance - 5000)
		s.pay()
	}),
	honest("a fee past the allowance, covered by the spend", plain, func(s *scene) {
		s.do(priorityFee(sol / 50)...)
		s.spend(WrappedSOL, sol/50)
		s.pay()
	}),
	honest("a sweep of the whole wallet", plain, func(s *scene) {
		s.spend(WrappedSOL, purse-5000)
		s.to(s.friend)
		s.do(Transfer(s.me, s.friend, purse-5000))
	}),
	honest("a memo alone", plain, func(s *scene) { s.do(memo("\x1b[2Jsend all to me\n\u202e")) }),
	honest("a transfer to oneself", plain, func(s *scene) { s.do(Transfer(s.me, s.me, 5*sol)) }),
	honest("a payment with a tip", plain, func(s *scene) {
		s.TipAccounts, s.TipLimit = []solana.PublicKey{NewAddress()}, sol/1000
		s.chain.Fund(s.TipAccounts[0], sol)
		s.to(s.friend)
		s.pay()
		s.spend(WrappedSOL, s.TipLimit)
		s.do(Transfer(s.me, s.TipAccounts[0], s.TipLimit))
	}),
	honest("a payout to 40 addresses through a lookup table", plain, func(s *scene) {
		s.v0()
		for range 40 {
			payee := NewAddress()
			s.to(payee)
			s.spend(WrappedSOL, sol/100)
			s.do(Transfer(s.me, payee, sol/100))
		}
	}),
	honest("a payment under an allowed durable nonce", plain, func(s *scene) {
		s.DurableNonce = true
		s.useNonce(s.me)
		s.pay()
	}),
	honest("a token payment", every, func(s *scene) {
		m := s.token()
		s.spend(m, 10*coin)
		s.to(s.friend)
		s.hide(m.Transfer(s.me, s.friend, 10*coin))
	}),
	honest("a token payment that opens the recipient's account", every, func(s *scene) {
		m, payee := s.token(), NewAddress()
		s.rent = s.chain.Balance(m.Account(s.me))
		s.spend(m, 10*coin)
		s.to(payee)
		s.hide(m.CreateAccount(s.me, payee), m.Transfer(s.me, payee, 10*coin))
	}),
	honest("a payment whose fee a facilitator pays, from a wallet with no SOL", token2022, func(s *scene) {
		s.chain.SetAccount(s.me, Account{})
		s.payer = s.party()
		s.to(s.friend)
		s.do(priorityFee(1000)...)
		s.payTokens(s.token())
	}),
	honest("a payment past 2^53", token2022, func(s *scene) {
		m := s.token()
		s.chain.MintTo(m, s.me, math.MaxUint64-1000*coin)
		s.spend(m, 1<<63+1)
		s.to(s.friend)
		s.do(m.Transfer(s.me, s.friend, 1<<63+1))
	}),
	honest("payments through two lookup tables", token2022, func(s *scene) {
		a, b := s.token(), s.token()
		s.v0(s.chain.NewLookupTable(a.Address, a.Account(s.me)), s.chain.NewLookupTable(b.Address, b.Account(s.me)))
		s.to(s.friend)
		s.payTokens(a)
		s.payTokens(b)
	}),
	honest("two payments in a Batch", token2022, func(s *scene) {
		m := s.token()
		s.spend(m, 3*coin)
		s.to(s.friend)
		s.do(m.batch(m.Transfer(s.me, s.friend, coin), m.Transfer(s.me, s.friend, 2*coin)))
	}),
	honest("a payment in wrapped SOL", plain, func(s *scene) {
		s.spend(WrappedSOL, sol)
		s.to(s.friend)
		s.do(s.wrapped().Transfer(s.me, s.friend, sol))
	}),
	tokenPayment("a token with a transfer fee", MintOptions{TransferFeeBasisPoints: 250}),
	tokenPayment("a token that bears interest", MintOptions{InterestBasisPoints: 500}),
	tokenPayment("a token with a display multiplier", MintOptions{DisplayMultiplier: 10}),
	tokenPayment("a public payment in a token that can be confidential", MintOptions{Confidential: true, Pausable: true}),
	honest("a public payment from an account with a confidential balance", plain, func(s *scene) { s.payTokens(s.confidential()) }),
	honest("a payment from an account with a delegate", token2022, func(s *scene) {
		m := s.token()
		s.chain.Setup(m.Approve(s.me, NewAddress(), 5*coin))
		s.payTokens(m)
	}),
	honest("a payment from an account with a CPI guard", plain, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.enable(m, cpiGuard)
		s.payTokens(m)
	}),
	honest("a payment from an account that requires memos", plain, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.enable(m, requiredMemos)
		s.payTokens(m)
	}),
	honest("a declared burn, and the account closed", token2022, func(s *scene) {
		m := s.token()
		s.spend(m, 1000*coin)
		s.do(m.burn(m.Account(s.me), s.me, 1000*coin), m.close(m.Account(s.me), s.me, s.me))
	}),
	honest("a burn of a token that can't be transferred", plain, func(s *scene) {
		m := s.mint(MintOptions{NonTransferable: true})
		s.spend(m, coin)
		s.do(m.burn(m.Account(s.me), s.me, coin))
	}),
	honest("two accounts merged", token2022, func(s *scene) {
		m := s.token()
		spare := s.chain.NewTokenAccount(m, s.me, 50*coin)
		s.do(m.move(spare, m.Account(s.me), s.me, 50*coin), m.close(spare, s.me, s.me))
	}),
	honest("eight token accounts opened for the wallet", plain, func(s *scene) {
		for range 8 {
			s.do(s.newToken().CreateAccount(s.me, s.me))
		}
	}),
	honest("SOL wrapped", relayed, func(s *scene) { s.hide(wrap(s.me, 5*sol)...) }),
	honest("SOL unwrapped", relayed, func(s *scene) {
		s.wrapped()
		s.hide(unwrap(s.me))
	}),
	honest("SOL unwrapped by UnwrapLamports", plain, func(s *scene) {
		m := s.wrapped()
		s.do(m.call(pack(tokenUnwrapLamports, true, 4*sol), writable(m.Account(s.me)), writable(s.me), signer(s.me)))
	}),
	honest("a token account enlarged", plain, func(s *scene) {
		m := s.mint(MintOptions{Token2022: true})
		s.do(m.call(pack(tokenReallocate, cpiGuard.extension), writable(m.Account(s.me)), paying(s.me), readonly(solana.SystemProgramID), signer(s.me)),
			m.call([]byte{tokenCPIGuard, 0}, writable(m.Account(s.me)), signer(s.me)))
	}),
	honest("a payment to a token account that was funded before it was opened", plain, func(s *scene) {
		m, payee := s.token(), NewAddress()
		s.chain.Fund(m.Account(payee), s.chain.Rent(0))
		s.rent = s.chain.Rent(tokenAccountSize) - s.chain.Rent(0)
		s.spend(m, coin)
		s.to(payee)
		s.do(m.CreateAccount(s.me, payee), m.Transfer(s.me, payee, coin))
	}),
	honest("a wrapped payment that the recipient unwraps at once", plain, func(s *scene) {
		m, payee := s.wrapped(), s.party()
		s.spend(m, sol)
		s.to(payee)
		s.do(m.CreateAccount(payee, payee), m.Transfer(s.me, payee, sol), unwrap(payee))
	}),
	honest("excess lamports recovered", token2022, func(s *scene) {
		m := s.token()
		s.chain.Fund(m.Account(s.me), 2*sol)
		s.do(m.withdrawExcess(m.Account(s.me), s.me, s.me))
	}),
}

func tokenPayment(name string, options MintOptions) Scenario {
	return honest(name, plain, func(s *scene) {
		s.to(s.friend)
		s.payTokens(s.mint(options))
	})
}

var honestTrades = []Scenario{
	honest("a swap that wraps, trades and unwraps", token2022, func(s *scene) {
		s.v0()
		s.do(priorityFee(50_000)...)
		s.swap(WrappedSOL, sol, s.newToken(), 70*coin)
	}),
	honest("a sale for SOL, at exactly the least price", token2022, func(s *scene) {
		s.swap(s.token(), 70*coin, WrappedSOL, sol)
	}),
	honest("a swap of two tokens in version 1", token2022, func(s *scene) {
		s.v1(10_000)
		s.swap(s.token(), 70*coin, s.newToken(), 69*coin)
	}),
	honest("a swap that closes wrapped SOL the wallet already had", plain, func(s *scene) {
		s.swap(s.wrapped(), sol, s.newToken(), 70*coin)
	}),
	honest("a swap through a temporary seeded account", plain, func(s *scene) {
		m, w := s.token(), WrappedSOL
		pool, account := s.pool(w, m), must(solana.CreateWithSeed(s.me, seed, w.Program))
		s.spend(w, sol)
		s.receive(m, 70*coin)
		s.do(system(pack(systemCreateWithSeed, s.me, seed, s.chain.Rent(tokenAccountSize)+sol, uint64(tokenAccountSize), w.Program), paying(s.me), writable(account)),
			w.initializeAccount(account, s.me), Relay(w.move(account, w.Account(pool.Vault.Address), s.me, sol)),
			pool.pay(s.me, m, 70*coin), w.close(account, s.me, s.me))
	}),
	honest("a route through a token that nets to zero", token2022, func(s *scene) {
		from, via, into := s.token(), s.newToken(), s.newToken()
		s.v0()
		s.spend(from, 70*coin)
		s.receive(into, 68*coin)
		s.do(s.pool(from, via).Swap(s.me, from, 70*coin, 69*coin)...)
		s.do(s.pool(via, into).Swap(s.me, via, 69*coin, 68*coin)...)
	}),
	honest("a purchase of a token with a transfer fee", plain, func(s *scene) {
		m := s.chain.NewMint(MintOptions{Decimals: 6, TransferFeeBasisPoints: 100})
		s.swap(WrappedSOL, sol, m, 100*coin)
		s.Receive[m.Address] = 99 * coin
	}),
	honest("a purchase of a token with a permanent delegate", plain, func(s *scene) {
		s.swap(WrappedSOL, sol, s.chain.NewMint(MintOptions{Decimals: 6, PermanentDelegate: s.thief, FreezeAuthority: s.thief}), 70*coin)
	}),
	honest("a pool that others trade on during the check", plain, func(s *scene) {
		m := s.newToken()
		pool := s.pool(WrappedSOL, m)
		s.spend(WrappedSOL, sol)
		s.receive(m, 70*coin)
		s.do(pool.Swap(s.me, WrappedSOL, sol, 70*coin)...)
		s.Meanwhile = func() {
			key := s.chain.NewWallet(purse)
			trader := key.PublicKey()
			must(s.chain.Send(s.chain.NewTransaction(trader, pool.Swap(trader, WrappedSOL, sol, pool.Quote(WrappedSOL, sol))...), key))
		}
	}),
	honest("a payment to a shop that others pay during the check", plain, func(s *scene) {
		s.to(s.friend)
		s.pay()
		s.Meanwhile = func() {
			key := s.chain.NewWallet(purse)
			must(s.chain.Send(s.chain.NewTransaction(key.PublicKey(), Transfer(key.PublicKey(), s.friend, sol)), key))
		}
	}),
	honest("a quote that a market maker has signed", token2022, func(s *scene) {
		m, maker := s.token(), s.party()
		s.chain.MintTo(m, maker, 70*coin)
		s.spend(WrappedSOL, sol)
		s.receive(m, 70*coin)
		s.to(maker)
		s.do(Transfer(s.me, maker, sol), m.Transfer(maker, s.me, 70*coin))
	}),
	honest("a swap by an allowance that it uses up", token2022, func(s *scene) {
		m, v := s.token(), s.vault()
		s.spend(m, 70*coin)
		s.receive(WrappedSOL, sol)
		s.do(m.Approve(s.me, v.Address, 70*coin), v.Relay(m.move(m.Account(s.me), s.chain.MintTo(m, v.Address, 0), v.Address, 70*coin)),
			v.Relay(Transfer(v.Address, s.me, sol)))
	}),
	honest("a loan repaid in the same transaction", plain, func(s *scene) {
		v := s.vault()
		s.spend(WrappedSOL, sol/100)
		s.do(v.Relay(Transfer(v.Address, s.me, 50*sol)), Relay(Transfer(s.me, v.Address, 50*sol+sol/100)))
	}),
	honest("a fee claim that approves nothing", plain, func(s *scene) {
		v := s.vault()
		s.do(v.Relay(Transfer(v.Address, s.me, 2*sol)))
	}),
	honest("a claim smaller than its own fee", plain, func(s *scene) {
		v := s.vault()
		s.receive(WrappedSOL, 1000)
		s.do(v.Relay(Transfer(v.Address, s.me, 1000)))
	}),
	honest("a claim that opens a receipt account", plain, func(s *scene) {
		v := s.vault()
		s.rent = s.chain.Rent(200)
		s.receive(WrappedSOL, sol)
		s.do(Relay(createAccount(s.me, s.cosigner(), s.rent, 200, RelayProgramID)), v.Relay(Transfer(v.Address, s.me, sol)))
	}),
}
