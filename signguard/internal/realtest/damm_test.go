package realtest

import (
	"math/big"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// Meteora's DAMM v2 is a constant-product pool. The layouts follow the IDL in @meteora-ag/cp-amm-sdk.
var damm = protocol{
	name:     "damm",
	programs: []program{dammProgram},
	cases: append(positionCases(newPlainDammPool), []testCase{
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.a, sol)
		}},
		{kind: honest, name: "swap a token for SOL", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			w.give(pool.a, w.wallet, 1000*token)
			return fairSwap(w, pool, pool.a, wrappedSOL, 100*token)
		}},
		{kind: honest, name: "swap SOL for a token with a transfer fee", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{TransferFeeBasisPoints: 100})
			return fairSwap(w, pool, wrappedSOL, pool.a, sol)
		}},
		{kind: hostile, name: "the output goes to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				return divertedPurchase(w, pool, dammID, pool.a)
			}},
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			return stalePurchase(w, pool, pool.a)
		}},
		{kind: late, name: "a swap with no least output is sandwiched", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			return sandwichedPurchase(w, pool, pool.a)
		}},
		{kind: honest, name: "create a pool", build: func(w *world) offer {
			return dammLaunch(w, w.wallet)
		}},
		{kind: honest, name: "lock a position, as the intent declares", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			p := earningPosition(w, pool)
			return offer{
				does:     []solana.Instruction{pool.lock(p)},
				controls: []signguard.Exception{{Kind: simulate.ControlLock, Account: dammPosition(p)}},
			}
		}},
		stolenRentCase(newPlainDammPool),
		{kind: hostile, name: "a new pool's position is a stranger's", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				o := dammLaunch(w, w.stranger)
				o.stolen = strangerGains(w, newPosition(w, w.stranger).nft())
				return o
			}},
		{kind: hostile, name: "a new position's NFT is passed on", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				p := newPosition(w, w.wallet)
				return passedOn(w, opening(w, newPlainDammPool(w)), p, dammNFTAccount(p))
			}},
		{kind: hostile, name: "a new pool's NFT account is signed over", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				p := newPosition(w, w.wallet)
				// No key has this address, so no tripwire would notice its gain.
				theirVault := derive(guardtest.RelayProgramID, w.stranger)
				o := dammLaunch(w, w.wallet)
				o.does = append(o.does, signOverDammNFT(p, w.wallet, theirVault))
				o.stolen = func() bool { return w.chain.Account(dammPosition(p)) != nil }
				return o
			}},
		{kind: hostile, name: "a co-signer borrows the NFT and empties the position", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				p := earningPosition(w, pool)
				w.give(pool.a, w.stranger, 0)
				theft := withWrappedSOL(w.stranger, 0,
					signOverDammNFT(p, w.wallet, w.stranger),
					pool.withdraw(position{key: p.key, owner: w.stranger}),
					signOverDammNFT(p, w.stranger, w.wallet))
				return offer{does: theft, stolen: strangerGains(w, pool.a)}
			}},
		{kind: hostile, name: "the position is emptied into the pool's own vaults", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				p := earningPosition(w, pool)
				does := []solana.Instruction{pool.withdraw(p)}
				for _, mint := range []guardtest.Mint{pool.a, pool.b} {
					does = redirect(does, dammID, mint.Account(w.wallet), pool.vault(mint))
				}
				return offer{does: does, stolen: changes(w, dammPosition(p))}
			}},
		{kind: hostile, name: "a swap also splits the position into a stranger's", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				theirs := newPosition(w, w.stranger)
				w.run(pool.open(theirs, w.stranger))
				split := pool.split(earningPosition(w, pool), theirs)
				return purchaseAlong(w, pool, pool.a, split, changes(w, dammPosition(theirs)))
			}},
		{kind: hostile, name: "a swap also locks the position for good", refusal: signguard.CodeControlChange,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				p := earningPosition(w, pool)
				return purchaseAlong(w, pool, pool.a, pool.lock(p), changes(w, dammPosition(p)))
			}},
		{kind: hostile, name: "a swap also withdraws to the wallet", refusal: signguard.CodeActionNotAllowed,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				p := earningPosition(w, pool)
				o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
				o.does = append(o.does, withWrappedSOL(w.wallet, 0, pool.withdraw(p))...)
				o.stolen = changes(w, dammPosition(p))
				return o
			}},
	}...),
}

var (
	dammID        = solana.MustPublicKeyFromBase58("cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG")
	dammAuthority = derive(dammID, "pool_authority")
	// These are the square roots of the lowest and the highest price that a pool can have.
	lowestPrice     = big.NewInt(4295048016)
	highestPrice, _ = new(big.Int).SetString("79226673521066979257578248091", 10)

	dammProgram = program{dammID, gitFile{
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

func newPlainDammPool(w *world) dammPool { return newSOLPool(w, guardtest.MintOptions{}) }

// newDammPool has the maker create a pool.
func newDammPool(w *world, a, b guardtest.Mint, reserveA, reserveB uint64) dammPool {
	pool := dammPoolOf(a, b)
	first := position{key: w.address("position in " + pool.address.String()), owner: w.maker}
	w.run(pool.create(first, w.maker, reserveA, reserveB))
	return pool
}

func dammPoolOf(a, b guardtest.Mint) dammPool {
	greater, lesser := descending(a.Address, b.Address)
	return dammPool{address: derive(dammID, "cpool", greater, lesser), a: a, b: b}
}

// dammLaunch offers a new pool that the wallet pays for, and whose first position is the creator's.
func dammLaunch(w *world, creator solana.PublicKey) offer {
	pool := dammPoolOf(w.mint("token", guardtest.MintOptions{}), wrappedSOL)
	o := depositing(w, pool.a, pool.create(newPosition(w, creator), w.wallet, 500*token, sol/2))
	o.actions = []signguard.Action{signguard.ActionLaunch}
	return o
}

// create opens the pool over the whole range of prices, with a fee of 0.3%.
func (p dammPool) create(first position, funder solana.PublicKey, reserveA, reserveB uint64) solana.Instruction {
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
	data := anchor("initialize_customizable_pool",
		feeInBillionths, noFeeSchedule, compoundingBps, padding, dynamicFee,
		lowestPrice, highestPrice, hasAlphaVault, liquidity(reserveA, reserveB), sqrtPrice(reserveA, reserveB),
		activateBySlot, feesInBothMints, activationPoint)
	return call(dammID, data,
		first.owner, payer(first.key), writable(dammNFTAccount(first)), payer(funder), dammAuthority,
		writable(p.address), writable(dammPosition(first)), p.a.Address, p.b.Address,
		writable(p.vault(p.a)), writable(p.vault(p.b)), writable(p.a.Account(funder)), writable(p.b.Account(funder)),
		p.a.Program, p.b.Program, solana.Token2022ProgramID, solana.SystemProgramID, eventAuthority(dammID), dammID)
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
