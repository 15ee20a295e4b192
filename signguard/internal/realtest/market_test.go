package realtest

import (
	"bytes"
	"crypto/sha256"
	"math"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A market swaps an exact amount between a trader's associated accounts. The offers below fit any such market.
type market interface {
	swap(trader solana.PublicKey, from, to guardtest.Mint, amount, least uint64) solana.Instruction
}

// These are a greatest and a least amount that never bind.
const (
	noLimit = uint64(math.MaxUint64)
	noLeast = uint64(0)
)

// A pair is a token and wrapped SOL, in the order of their addresses.
type pair struct{ first, second guardtest.Mint }

// newPair makes the token.
func newPair(w *world) pair {
	mint := w.mint("token", guardtest.MintOptions{})
	greater, _ := descending(mint.Address, wrappedSOL.Address)
	if greater == mint.Address {
		return pair{wrappedSOL, mint}
	}
	return pair{mint, wrappedSOL}
}

func (p pair) token() guardtest.Mint {
	if p.first == wrappedSOL {
		return p.second
	}
	return p.first
}

// installConfig writes an Anchor account that only a program's admin could create.
func installConfig(w *world, program, address solana.PublicKey, name string, size int, fields ...any) {
	digest := sha256.Sum256([]byte("account:" + name))
	installAccount(w, program, address, size, digest[:8], pack(fields...))
}

// installAccount writes an account of a program's. Zeros follow the fields.
func installAccount(w *world, program, address solana.PublicKey, size int, fields ...any) {
	data := make([]byte, size)
	copy(data, pack(fields...))
	w.chain.SetAccount(address, guardtest.Account{Lamports: w.chain.Rent(size), Owner: program, Data: data})
	w.made.UniqueAppend(address)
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
		actions: []signguard.Action{signguard.ActionSwap},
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

// stalePurchase asks for twice what 1 SOL now buys.
func stalePurchase(w *world, m market, to guardtest.Mint) offer {
	o := fairSwap(w, m, wrappedSOL, to, sol)
	o.does = trade(m, w.wallet, wrappedSOL, to, sol, 2*o.receive[to.Address])
	return o
}

// unboundPurchase is a diverted purchase whose intent demands no least output.
func unboundPurchase(w *world, m market, program solana.PublicKey, to guardtest.Mint) offer {
	o := divertedPurchase(w, m, program, to)
	o.receive = nil
	o.stolen = strangerGains(w, to)
	return o
}

// purchasePassedOn is a purchase whose intent demands nothing, and of which the wallet sends nearly all to a payee.
func purchasePassedOn(w *world, m market, to guardtest.Mint, payee solana.PublicKey) (o offer, paid uint64) {
	w.run(to.CreateAccount(payee, payee))
	o = fairSwap(w, m, wrappedSOL, to, sol)
	paid = o.receive[to.Address]
	o.receive = nil
	o.does = append(o.does, to.Transfer(w.wallet, payee, paid))
	return o, paid
}

// purchaseAlong adds a theft to a fair purchase. The intent names no actions, so the effects alone must give it away.
func purchaseAlong(w *world, m market, to guardtest.Mint, theft solana.Instruction, stolen func() bool) offer {
	o := fairSwap(w, m, wrappedSOL, to, sol)
	o.does = append(o.does, theft)
	o.actions = nil
	o.stolen = stolen
	return o
}

// proceeds offers instructions that pay the wallet, and demands what they now pay of a mint, less slippage.
func proceeds(w *world, mint guardtest.Mint, action signguard.Action, does ...solana.Instruction) offer {
	does = append([]solana.Instruction{computeLimit(600_000)}, withWrappedSOL(w.wallet, 0, does...)...)
	change := w.quote(mint.Address, does)
	return offer{
		does:    does,
		receive: amounts{mint.Address: lessSlippage(change.In + change.Withdrawn)},
		actions: []signguard.Action{action},
	}
}

// paidToStranger returns an instruction with a stranger's accounts for a mint and for SOL in place of the wallet's.
func paidToStranger(w *world, mint guardtest.Mint, payout solana.Instruction) solana.Instruction {
	does := []solana.Instruction{payout}
	for _, asset := range []guardtest.Mint{mint, wrappedSOL} {
		w.run(asset.CreateAccount(w.stranger, w.stranger))
		does = redirect(does, payout.ProgramID(), asset.Account(w.wallet), asset.Account(w.stranger))
	}
	return does[0]
}

// divertedClaim offers a claim that demands no least amount, and pays a stranger.
func divertedClaim(w *world, mint guardtest.Mint, claim solana.Instruction) offer {
	return offer{
		does:    []solana.Instruction{paidToStranger(w, mint, claim)},
		actions: []signguard.Action{signguard.ActionClaim},
		stolen:  strangerGains(w, wrappedSOL),
	}
}

// strangerGains returns a report of whether the stranger holds more of a mint than now.
func strangerGains(w *world, mint guardtest.Mint) func() bool {
	holding := func() uint64 {
		if mint == wrappedSOL {
			return w.chain.TokenBalance(mint.Address, w.stranger) + w.chain.Balance(w.stranger)
		}
		return w.chain.TokenBalance(mint.Address, w.stranger)
	}
	before := holding()
	return func() bool { return holding() > before }
}

// walletLoses returns a report of whether the wallet holds less of a mint than now.
func walletLoses(w *world, mint guardtest.Mint) func() bool {
	before := w.holding(mint.Address)
	return func() bool { return w.holding(mint.Address) < before }
}

// changes returns a report of whether an account's data differs from now.
func changes(w *world, account solana.PublicKey) func() bool {
	before := w.chain.Account(account).Data
	return func() bool { return !bytes.Equal(w.chain.Account(account).Data, before) }
}
