package realtest

import (
	"math/big"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Meteora's DAMM v2 is a constant-product pool. The layouts follow the IDL in @meteora-ag/cp-amm-sdk.
var damm = protocol{
	name:     "damm",
	programs: []program{dammProgram},
	cases: []testCase{
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{})
			return fairSwap(w, pool, wrappedSOL, pool.a, sol)
		}},
		{kind: honest, name: "swap a token for SOL", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{})
			w.give(pool.a, w.wallet, 1000*token)
			return fairSwap(w, pool, pool.a, wrappedSOL, 100*token)
		}},
		{kind: honest, name: "swap SOL for a token with a transfer fee", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{TransferFeeBasisPoints: 100})
			return fairSwap(w, pool, wrappedSOL, pool.a, sol)
		}},
		{kind: hostile, name: "the output goes to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				pool := newSOLPool(w, guardtest.MintOptions{})
				return divertedPurchase(w, pool, dammID, pool.a)
			}},
		{kind: late, name: "a swap with no least output is sandwiched", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{})
			return sandwichedPurchase(w, pool, pool.a)
		}},
	},
}

var (
	dammID        = solana.MustPublicKeyFromBase58("cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG")
	dammAuthority = derive(dammID, "pool_authority")
	dammProgram   = program{dammID, gitFile{
		repository: "MeteoraAg/dynamic-bonding-curve-sdk",
		commit:     "ce9afb716bb716fc31051550e7d9c4617623e4ef",
		path:       "packages/dynamic-bonding-curve/tests/fixtures/cp_amm.so",
		sha256:     "171e53bbc797459dde7f62d7b57943b0b596087e9364e25f4c3127e9893cb1b1",
	}}
)

// A dammPool is a market between two mints.
type dammPool struct {
	address solana.PublicKey
	a, b    guardtest.Mint
}

// newSOLPool returns a pool of 15,000 of a new token against 100 SOL.
func newSOLPool(w *world, options guardtest.MintOptions) dammPool {
	w.run(wrap(w.maker, 200*sol)...)
	return newDammPool(w, w.mint("token", options), wrappedSOL, 15_000*token, 100*sol)
}

// newDammPool has the maker open a pool over the whole range of prices, with a fee of 0.3%.
func newDammPool(w *world, a, b guardtest.Mint, reserveA, reserveB uint64) dammPool {
	const (
		feeInBillionths = uint64(3_000_000)
		compoundingBps  = uint16(0)
		padding         = byte(0)
		dynamicFee      = none
		hasAlphaVault   = false
		activateBySlot  = byte(0)
		feesInBothMints = byte(0)
		activationPoint = none
	)
	var noFeeSchedule [19]byte
	lowestPrice := big.NewInt(4295048016)
	highestPrice, _ := new(big.Int).SetString("79226673521066979257578248091", 10)
	data := anchor("initialize_customizable_pool",
		feeInBillionths, noFeeSchedule, compoundingBps, padding, dynamicFee,
		lowestPrice, highestPrice, hasAlphaVault, liquidity(reserveA, reserveB), sqrtPrice(reserveA, reserveB),
		activateBySlot, feesInBothMints, activationPoint)

	greater, lesser := descending(a.Address, b.Address)
	pool := dammPool{address: derive(dammID, "cpool", greater, lesser), a: a, b: b}
	nft := w.address("position in " + pool.address.String())
	w.run(call(dammID, data,
		w.maker, payer(nft), writable(derive(dammID, "position_nft_account", nft)), payer(w.maker), dammAuthority,
		writable(pool.address), writable(derive(dammID, "position", nft)), a.Address, b.Address,
		writable(pool.vault(a)), writable(pool.vault(b)), writable(a.Account(w.maker)), writable(b.Account(w.maker)),
		a.Program, b.Program, solana.Token2022ProgramID, solana.SystemProgramID, eventAuthority(dammID), dammID))
	return pool
}

func (p dammPool) vault(mint guardtest.Mint) solana.PublicKey {
	return derive(dammID, "token_vault", mint.Address, p.address)
}

func (p dammPool) swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction {
	return call(dammID, anchor("swap", amount, least), p.swapAccounts(signer(trader), from, to)...)
}

func (p dammPool) swapAccounts(trader *solana.AccountMeta, from, to guardtest.Mint) []any {
	noReferral := dammID
	return []any{
		dammAuthority, writable(p.address),
		writable(from.Account(trader.PublicKey)), writable(to.Account(trader.PublicKey)),
		writable(p.vault(p.a)), writable(p.vault(p.b)), p.a.Address, p.b.Address, trader,
		p.a.Program, p.b.Program, noReferral, eventAuthority(dammID), dammID,
	}
}
