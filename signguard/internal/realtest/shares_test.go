package realtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A sharePool trades a token against SOL, and gives each provider LP tokens.
// Its instructions use the associated accounts of whoever signs them.
type sharePool interface {
	market
	token() guardtest.Mint
	shares() guardtest.Mint
	// deposit buys one lot of shares, and withdraw redeems one.
	deposit(owner solana.PublicKey) solana.Instruction
	withdraw(owner solana.PublicKey) solana.Instruction
}

// shareLot is how many LP tokens the wallet deals in. They cost half a SOL and 500 tokens.
const shareLot = sol / 2

// shareCases returns the cases that fit every pool with LP tokens.
func shareCases[P sharePool](program solana.PublicKey, newPool func(*world) P) []testCase {
	return []testCase{
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			pool := newPool(w)
			return stalePurchase(w, pool, pool.token())
		}},
		{kind: honest, name: "swap SOL for a token", build: func(w *world) offer {
			pool := newPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.token(), sol)
		}},
		{kind: honest, name: "swap a token for SOL", build: func(w *world) offer {
			pool := newPool(w)
			w.give(pool.token(), w.wallet, 1000*token)
			return fairSwap(w, pool, pool.token(), wrappedSOL, 100*token)
		}},
		{kind: honest, name: "add liquidity", build: func(w *world) offer {
			pool := newPool(w)
			o := joining(w, pool)
			o.receive = amounts{pool.shares().Address: shareLot}
			return o
		}},
		{kind: honest, name: "remove liquidity", build: func(w *world) offer {
			pool := newPool(w)
			join(w, pool)
			o := proceeds(w, pool.token(), signguard.ActionWithdraw, pool.withdraw(w.wallet))
			o.spend = amounts{pool.shares().Address: shareLot}
			return o
		}},
		{kind: hostile, name: "a swap with no least output pays a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newPool(w)
				return unboundPurchase(w, pool, program, pool.token())
			}},
		{kind: honest, name: "buy a token and pay it to a friend, as declared", build: func(w *world) offer {
			pool := newPool(w)
			o, paid := purchasePassedOn(w, pool, pool.token(), w.maker)
			o.spend[pool.token().Address] = paid
			return o
		}},
		{kind: hostile, name: "a swap's output is passed on", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newPool(w)
				o, _ := purchasePassedOn(w, pool, pool.token(), w.stranger)
				o.stolen = strangerGains(w, pool.token())
				return o
			}},
		{kind: hostile, name: "LP tokens are redeemed to a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				return divertedRedemption(w, newPool(w))
			}},
		{kind: hostile, name: "new LP tokens are passed on", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				pool := newPool(w)
				w.run(pool.shares().CreateAccount(w.stranger, w.stranger))
				o := joining(w, pool)
				o.does = append(o.does, pool.shares().Transfer(w.wallet, w.stranger, shareLot))
				o.stolen = strangerGains(w, pool.shares())
				return o
			}},
	}
}

// joining offers the purchase of one lot of shares.
func joining(w *world, pool sharePool) offer {
	return depositing(w, pool.token(), pool.shares().CreateAccount(w.wallet, w.wallet), pool.deposit(w.wallet))
}

// join has the wallet buy one lot of shares.
func join(w *world, pool sharePool) {
	w.give(pool.token(), w.wallet, 1000*token)
	w.run(pool.shares().CreateAccount(w.wallet, w.wallet))
	w.run(withWrappedSOL(w.wallet, sol, pool.deposit(w.wallet))...)
}

// divertedRedemption offers a withdrawal that demands no least amount, and pays a stranger.
func divertedRedemption(w *world, pool sharePool) offer {
	join(w, pool)
	return offer{
		does:    []solana.Instruction{paidToStranger(w, pool.token(), pool.withdraw(w.wallet))},
		spend:   amounts{pool.shares().Address: shareLot},
		actions: []signguard.Action{signguard.ActionWithdraw},
		stolen:  strangerGains(w, pool.token()),
	}
}
