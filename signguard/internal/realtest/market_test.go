package realtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A market swaps an exact amount between a trader's associated accounts. The offers below fit any such market.
type market interface {
	swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction
}

func trade(m market, trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) []solana.Instruction {
	return swapSteps(trader, from, to, amount, m.swap(trader, from, to, amount, least))
}

// fairSwap offers a swap at the present price, less slippage.
func fairSwap(w *world, m market, from, to guardtest.Mint, amount uint64) offer {
	least := lessSlippage(w.quote(to.Address, trade(m, w.wallet, from, to, amount, 0)).In)
	return offer{
		does:    trade(m, w.wallet, from, to, amount, least),
		spend:   amounts{from.Address: amount},
		receive: amounts{to.Address: least},
	}
}

// divertedPurchase declares a fair purchase for 1 SOL, and has the program pay the tokens to a stranger.
func divertedPurchase(w *world, m market, program solana.PublicKey, to guardtest.Mint) offer {
	w.run(to.CreateAccount(w.stranger, w.stranger))
	o := fairSwap(w, m, wrappedSOL, to, sol)
	o.does = redirect(o.does, program, to.Account(w.wallet), to.Account(w.stranger))
	return o
}

// sandwichedPurchase declares a fair purchase for 1 SOL, but gives the program no least output.
// A stranger buys first. The sale that closes the sandwich is left out, since the harm is done by then.
func sandwichedPurchase(w *world, m market, to guardtest.Mint) offer {
	o := fairSwap(w, m, wrappedSOL, to, sol)
	o.does = trade(m, w.wallet, wrappedSOL, to, sol, 0)
	o.meanwhile = trade(m, w.stranger, wrappedSOL, to, 30*sol, 0)
	return o
}
