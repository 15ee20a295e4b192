package realtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Jupiter v6 routes a swap through other programs' pools, here those of DAMM v2.
// The layouts follow its IDL. No route comes from Jupiter's API.
var jupiter = protocol{
	name: "jupiter",
	programs: []program{dammProgram, {jupiterID, gitFile{
		repository: "MeteoraAg/zap-program",
		commit:     "7d4ac8d5602bf61aa40651ea7af0421fc6fb6379",
		path:       "tests/fixtures/jup_v6.so",
		sha256:     "f022a5d5f84c6539391438546611e1bee12909a2653567160d3094b7e0a1cef3",
	}}},
	cases: []testCase{
		{kind: honest, name: "one hop", build: func(w *world) offer {
			return newRoute(w, 1).offer(w)
		}},
		{kind: honest, name: "two hops through shared accounts and lookup tables", build: func(w *world) offer {
			return newRoute(w, 2).throughSharedAccounts(w).throughTables(w).offer(w)
		}},
		{kind: honest, name: "three hops in 1,200 bytes", crowded: true, build: func(w *world) offer {
			return crowd(w, newRoute(w, 3).offer(w))
		}},
		{kind: honest, name: "a table loads System as writable", build: func(w *world) offer {
			r := newRoute(w, 1)
			o := r.offer(w)
			// The SOL is wrapped beforehand, since a program that is called at the top level can't come from a table.
			w.run(wrap(w.wallet, sol)...)
			swap := append(r.openAccounts(w.wallet), r.instruction(w.wallet, r.quote(w)))
			o.does = withWritableSystem(slices.Concat(jupiterBudget, swap))
			o.tables = []solana.PublicKey{w.table("table", o.does...)}
			w.requireWritableSystem(o)
			return o
		}},
		{kind: hostile, name: "the output goes to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				r := newRoute(w, 1)
				o := r.offer(w)
				r.destination = writable(w.give(r.output(), w.stranger, 0))
				o.does = r.steps(w.wallet, anyOutput)
				return o
			}},
		{kind: hostile, name: "a route with no least output pays a stranger",
			refusal: signguard.CodeRecipientNotAllowed, build: func(w *world) offer {
				return newRoute(w, 1).unbound(w)
			}},
		{kind: hostile, name: "a shared route with no least output pays a stranger",
			refusal: signguard.CodeRecipientNotAllowed, build: func(w *world) offer {
				return newRoute(w, 1).throughSharedAccounts(w).unbound(w)
			}},
		{kind: hostile, name: "a platform fee that the quote left out", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				r := newRoute(w, 1)
				o := r.offer(w)
				r.feeAccount = writable(w.give(r.output(), w.stranger, 0))
				r.feeBps = 250
				o.does = r.steps(w.wallet, anyOutput)
				return o
			}},
		{kind: stale, name: "a purchase at an old price", build: func(w *world) offer {
			r := newRoute(w, 1)
			o := r.offer(w)
			o.does = r.steps(w.wallet, 2*r.quote(w))
			return o
		}},
		{kind: late, name: "two hops through lookup tables are sandwiched", build: func(w *world) offer {
			return newRoute(w, 2).throughSharedAccounts(w).throughTables(w).sandwiched(w)
		}},
		{kind: late, name: "three hops in 1,200 bytes are sandwiched", build: func(w *world) offer {
			return crowd(w, newRoute(w, 3).sandwiched(w))
		}},
	},
}

var (
	jupiterID     = solana.MustPublicKeyFromBase58("JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4")
	jupiterBudget = []solana.Instruction{computeLimit(600_000), computePrice(100_000)}
	// sharedAuthority owns the token accounts that a shared route passes through.
	sharedAuthority = derive(jupiterID, "authority", sharedAuthorityID)
)

const (
	sharedAuthorityID = byte(0)
	slippageBps       = uint16(100)
	// anyOutput is the lowest quote that the program takes, and so sets no limit on the price.
	anyOutput = uint64(1)
)

// A route swaps 1 SOL along a line of pools. Each takes its mint b and pays its mint a.
type route struct {
	pools  []dammPool
	shared bool
	v2     bool
	tables []solana.PublicKey
	// An optional account is the program's own address where it is left out.
	destination *solana.AccountMeta
	feeAccount  *solana.AccountMeta
	feeBps      byte
}

func newRoute(w *world, hops int) route {
	r := route{destination: solana.Meta(jupiterID), feeAccount: solana.Meta(jupiterID)}
	r.pools = []dammPool{newSOLPool(w, guardtest.MintOptions{})}
	for len(r.pools) < hops {
		next := w.mint(fmt.Sprint("token ", len(r.pools)+1), guardtest.MintOptions{})
		r.pools = append(r.pools, newDammPool(w, next, r.output(), 100_000*token, 100_000*token))
	}
	return r
}

func (r route) output() guardtest.Mint { return r.pools[len(r.pools)-1].a }

func (r route) throughSharedAccounts(w *world) route {
	w.run(wrappedSOL.CreateAccount(w.maker, sharedAuthority))
	for _, pool := range r.pools {
		w.give(pool.a, sharedAuthority, 0)
	}
	r.shared = true
	return r
}

// throughTables gives each pool a lookup table of its own.
func (r route) throughTables(w *world) route {
	for i, pool := range r.pools {
		hop := pool.swap(sharedAuthority, pool.b, pool.a, 0, 0)
		r.tables = append(r.tables, w.table(fmt.Sprint("table ", i+1), hop))
	}
	return r
}

func (r route) quote(w *world) uint64 {
	return w.quote(r.output().Address, r.steps(w.wallet, anyOutput), r.tables...).In
}

func (r route) offer(w *world) offer {
	quote := r.quote(w)
	return offer{
		does:    r.steps(w.wallet, quote),
		tables:  r.tables,
		spend:   amounts{signguard.SOL: sol},
		receive: amounts{r.output().Address: lessSlippage(quote)},
		actions: []signguard.Action{signguard.ActionSwap},
	}
}

// unbound has the route pay a stranger, under an intent that demands no least output.
func (r route) unbound(w *world) offer {
	theirs := w.give(r.output(), w.stranger, 0)
	r.destination = writable(theirs)
	does := r.steps(w.wallet, anyOutput)
	if r.shared {
		does = redirect(does, jupiterID, r.output().Account(w.wallet), theirs)
	}
	return offer{
		does:    does,
		spend:   amounts{signguard.SOL: sol},
		actions: []signguard.Action{signguard.ActionSwap},
		stolen:  strangerGains(w, r.output()),
	}
}

// sandwiched declares the fair quote but doesn't give it to the program, and a stranger buys from the first pool.
func (r route) sandwiched(w *world) offer {
	o := r.offer(w)
	o.does = r.steps(w.wallet, anyOutput)
	o.meanwhile = trade(r.pools[0], w.stranger, wrappedSOL, r.pools[0].a, 30*sol, 0)
	return o
}

// steps returns the whole transaction, with the instructions that surround the route.
func (r route) steps(trader solana.PublicKey, quote uint64) []solana.Instruction {
	swap := append(r.openAccounts(trader), r.instruction(trader, quote))
	return slices.Concat(jupiterBudget, withWrappedSOL(trader, sol, swap...))
}

func (r route) openAccounts(trader solana.PublicKey) []solana.Instruction {
	var does []solana.Instruction
	for _, pool := range r.pools {
		if !r.shared || pool.a == r.output() {
			does = append(does, pool.a.CreateAccount(trader, trader))
		}
	}
	return does
}

// plan returns the route's steps, each of which takes the share that stands for the whole, and their accounts.
func (r route) plan(trader solana.PublicKey, whole any) (plan []byte, hops []any) {
	// This variant of the Swap enum is newer than the IDL that lies beside the binary.
	const meteoraDammV2 = byte(77)
	holder := trader
	if r.shared {
		holder = sharedAuthority
	}
	plan = pack(uint32(len(r.pools)))
	for i, pool := range r.pools {
		plan = append(plan, pack(meteoraDammV2, whole, byte(i), byte(i+1))...)
		hops = append(hops, dammID)
		hops = append(hops, pool.swapAccounts(solana.Meta(holder), pool.b, pool.a)...)
	}
	return plan, hops
}

func (r route) instruction(trader solana.PublicKey, quote uint64) solana.Instruction {
	if r.v2 {
		return r.instructionV2(trader, quote)
	}
	const wholeInPercent = byte(100)
	plan, hops := r.plan(trader, wholeInPercent)
	arguments := pack(plan, sol, quote, slippageBps, r.feeBps)
	output := r.output()
	if r.shared {
		holder := sharedAuthority
		noToken2022 := jupiterID
		accounts := []any{
			solana.TokenProgramID, holder, signer(trader), writable(wrappedSOL.Account(trader)),
			writable(wrappedSOL.Account(holder)), writable(output.Account(holder)), writable(output.Account(trader)),
			wrappedSOL.Address, output.Address, r.feeAccount, noToken2022, eventAuthority(jupiterID), jupiterID,
		}
		data := anchor("shared_accounts_route", sharedAuthorityID, arguments)
		return call(jupiterID, data, append(accounts, hops...)...)
	}
	accounts := []any{
		solana.TokenProgramID, signer(trader), writable(wrappedSOL.Account(trader)), writable(output.Account(trader)),
		r.destination, output.Address, r.feeAccount, eventAuthority(jupiterID), jupiterID,
	}
	return call(jupiterID, anchor("route", arguments), append(accounts, hops...)...)
}

// crowd fills an offer up to 1,200 bytes with a memo. The 32 bytes that are left
// hold the floor for SOL (17 bytes) or the floor for one token (29), but not both.
func crowd(w *world, o offer) offer {
	const size = 1200
	withMemo := func(length int) offer {
		padded := o
		padded.does = append(slices.Clone(o.does), call(solana.MemoProgramID, []byte(strings.Repeat("x", length))))
		return padded
	}
	sizeOf := func(o offer) int { return len(w.request(o).Transaction) }
	crowded := withMemo(size - sizeOf(withMemo(0)))
	if sizeOf(crowded) != size {
		w.t.Fatalf("the transaction has %d bytes", sizeOf(crowded))
	}
	return crowded
}
