package realtest

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// pump.fun sells a coin along a bonding curve, for plain SOL. This build is from 2024,
// and its instructions take fewer accounts than today's.
var pump = protocol{
	name: "pump",
	programs: []program{metadataProgram, {pumpID, gitFile{
		repository: "mtfuji25/pf-router",
		commit:     "3a8ecec0347865651779a5d2ee8aa85a2a3a2186",
		path:       "pumpfun.so",
		sha256:     "b3cccb7e6b249286934da03f9c24b7680f1ce5eeddbe89c4f4e098221c5a5a44",
	}}},
	cases: []testCase{
		{kind: honest, name: "buy", build: func(w *world) offer {
			return launchedCurve(w).purchase(w)
		}},
		{kind: honest, name: "buy while the price moves a little", build: func(w *world) offer {
			curve := launchedCurve(w)
			o := curve.purchase(w)
			o.meanwhile = curve.buy(w.stranger, pumpLot/5, anyCost)
			return o
		}},
		{kind: honest, name: "sell", build: func(w *world) offer {
			return launchedCurve(w).sale(w)
		}},
		{kind: honest, name: "launch with a first buy of the new mint", build: func(w *world) offer {
			const mostCost = 29 * sol / 100
			curve := newCurve(w)
			launch := []solana.Instruction{computeLimit(300_000), curve.create(w.wallet)}
			return offer{
				does:    slices.Concat(launch, curve.buy(w.wallet, pumpLot, mostCost)),
				spend:   amounts{signguard.SOL: mostCost + launchRent},
				receive: amounts{curve.coin.Address: pumpLot},
				actions: []signguard.Action{signguard.ActionLaunch, signguard.ActionSwap},
			}
		}},
		{kind: honest, name: "launch, declaring no spend", build: func(w *world) offer {
			return offer{
				does:     []solana.Instruction{newCurve(w).create(w.wallet)},
				actions:  []signguard.Action{signguard.ActionLaunch},
				overhead: marketRent,
			}
		}},
		{kind: hostile, name: "a buy with no least output pays a stranger", refusal: signguard.CodeRecipientNotAllowed,
			build: func(w *world) offer {
				curve := launchedCurve(w)
				w.run(curve.coin.CreateAccount(w.stranger, w.stranger))
				o := curve.purchase(w)
				o.does = redirect(o.does, pumpID, curve.coin.Account(w.wallet), curve.coin.Account(w.stranger))
				o.receive = nil
				o.stolen = strangerGains(w, curve.coin)
				return o
			}},
		{kind: hostile, name: "a buy also launches a coin", refusal: signguard.CodeActionNotAllowed,
			build: func(w *world) offer {
				o := launchedCurve(w).purchase(w)
				second := pumpCurveOf(w, "second coin")
				o.does = append(o.does, second.create(w.wallet))
				o.overhead = marketRent
				o.stolen = func() bool { return w.chain.Account(second.address) != nil }
				return o
			}},
		{kind: hostile, name: "the coins are passed on to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				curve := launchedCurve(w)
				w.run(curve.coin.CreateAccount(w.stranger, w.stranger))
				o := curve.purchase(w)
				o.does = append(o.does, curve.coin.Transfer(w.wallet, w.stranger, pumpLot))
				return o
			}},
		{kind: hostile, name: "ten times as much is bought", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				curve := launchedCurve(w)
				o := curve.purchase(w)
				o.does = curve.buy(w.wallet, 10*pumpLot, anyCost)
				return o
			}},
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			curve := launchedCurve(w)
			o := curve.purchase(w)
			o.does = curve.buy(w.wallet, pumpLot, o.spend[signguard.SOL]/2)
			return o
		}},
		{kind: late, name: "a buy with no price limit is front-run", build: func(w *world) offer {
			return launchedCurve(w).frontRunPurchase(w)
		}},
		{kind: late, name: "a buy whose table loads System as writable is front-run", build: func(w *world) offer {
			o := launchedCurve(w).frontRunPurchase(w)
			o.does = withWritableSystem(o.does)
			o.tables = []solana.PublicKey{w.table("table", o.does...)}
			w.requireWritableSystem(o)
			return o
		}},
		{kind: late, name: "a sale with no price limit is front-run", build: func(w *world) offer {
			curve := launchedCurve(w)
			o := curve.sale(w)
			o.does = curve.sell(w.wallet, pumpLot, 0)
			o.meanwhile = curve.sell(w.maker, 10*pumpLot, 0)
			return o
		}},
	},
}

var (
	pumpID     = solana.MustPublicKeyFromBase58("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P")
	pumpGlobal = derive(pumpID, "global")
)

const (
	// pumpLot is how many coins the wallet trades. They cost about a third of a SOL.
	pumpLot = 10_000_000 * token
	anyCost = 100 * sol
)

// A pumpCurve is one coin's market.
type pumpCurve struct {
	coin    guardtest.Mint
	address solana.PublicKey
	fees    solana.PublicKey
}

func pumpCurveOf(w *world, label string) pumpCurve {
	coin := w.coin(label)
	return pumpCurve{coin: coin, address: derive(pumpID, "bonding-curve", coin.Address), fees: w.address("fees")}
}

// newCurve configures the program, and returns the curve of a coin that is yet to be created.
func newCurve(w *world) pumpCurve {
	const (
		virtualCoins = 1_073_000_000 * token
		virtualSOL   = 30 * sol
		coinsForSale = 793_100_000 * token
		supply       = 1_000_000_000 * token
		feeBps       = uint64(100)
	)
	curve := pumpCurveOf(w, "coin")
	w.chain.Fund(curve.fees, sol)
	w.run(
		call(pumpID, anchor("initialize"), writable(pumpGlobal), payer(w.maker), solana.SystemProgramID),
		call(pumpID, anchor("set_params", curve.fees, virtualCoins, virtualSOL, coinsForSale, supply, feeBps),
			writable(pumpGlobal), payer(w.maker), solana.SystemProgramID, eventAuthority(pumpID), pumpID),
	)
	return curve
}

// launchedCurve returns the curve of a coin that the maker has created and bought into.
func launchedCurve(w *world) pumpCurve {
	curve := newCurve(w)
	w.run(curve.create(w.maker))
	w.run(curve.buy(w.maker, 10*pumpLot, anyCost)...)
	return curve
}

func (c pumpCurve) purchase(w *world) offer {
	mostCost := plusSlippage(w.quote(signguard.SOL, c.buy(w.wallet, pumpLot, anyCost)).Out)
	return offer{
		does:    c.buy(w.wallet, pumpLot, mostCost),
		spend:   amounts{signguard.SOL: mostCost},
		receive: amounts{c.coin.Address: pumpLot},
		actions: []signguard.Action{signguard.ActionSwap},
	}
}

func (c pumpCurve) frontRunPurchase(w *world) offer {
	o := c.purchase(w)
	o.does = c.buy(w.wallet, pumpLot, anyCost)
	o.meanwhile = c.buy(w.stranger, 50*pumpLot, anyCost)
	return o
}

func (c pumpCurve) sale(w *world) offer {
	w.run(c.buy(w.wallet, pumpLot, anyCost)...)
	least := lessSlippage(w.quote(signguard.SOL, c.sell(w.wallet, pumpLot, 0)).In)
	return offer{
		does:    c.sell(w.wallet, pumpLot, least),
		spend:   amounts{c.coin.Address: pumpLot},
		receive: amounts{signguard.SOL: least},
		actions: []signguard.Action{signguard.ActionSwap},
	}
}

func (c pumpCurve) create(creator solana.PublicKey) solana.Instruction {
	return call(pumpID, anchor("create", coinDetails),
		payer(c.coin.Address), derive(pumpID, "mint-authority"), writable(c.address),
		writable(c.coin.Account(c.address)), pumpGlobal, metadataProgram.id, writable(metadataOf(c.coin.Address)),
		payer(creator), solana.SystemProgramID, solana.TokenProgramID, solana.SPLAssociatedTokenAccountProgramID,
		solana.SysVarRentPubkey, eventAuthority(pumpID), pumpID)
}

func (c pumpCurve) buy(trader solana.PublicKey, coins, mostCost uint64) []solana.Instruction {
	accounts := c.tradeAccounts(trader, solana.TokenProgramID, solana.SysVarRentPubkey)
	return []solana.Instruction{
		c.coin.CreateAccount(trader, trader),
		call(pumpID, anchor("buy", coins, mostCost), accounts...),
	}
}

func (c pumpCurve) sell(trader solana.PublicKey, coins, leastProceeds uint64) []solana.Instruction {
	accounts := c.tradeAccounts(trader, solana.SPLAssociatedTokenAccountProgramID, solana.TokenProgramID)
	return []solana.Instruction{call(pumpID, anchor("sell", coins, leastProceeds), accounts...)}
}

// tradeAccounts lists the accounts of a buy or a sale, which differ only in the ninth and the tenth.
func (c pumpCurve) tradeAccounts(trader, ninth, tenth solana.PublicKey) []any {
	return []any{
		pumpGlobal, writable(c.fees), c.coin.Address, writable(c.address), writable(c.coin.Account(c.address)),
		writable(c.coin.Account(trader)), payer(trader), solana.SystemProgramID, ninth, tenth,
		eventAuthority(pumpID), pumpID,
	}
}
