package realtest

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
)

var lighthouseProgram = program{lighthouse.ID, gitFile{
	repository: "solana-foundation/kora",
	commit:     "e9bc39174c2043e83f7677d8d25be3774629fe2f",
	path:       "tests/src/common/fixtures/test-programs/lighthouse.so",
	sha256:     "a89179ae024ac36aa5fc308251caa84cd0a3390ae66d8523514004a86d5148bb",
}}

// relativeFloors are Lighthouse's, around swaps on DAMM v2. In an honest case, what happens meanwhile is the wallet's
// own work, which would break stock floors.
var relativeFloors = protocol{
	name:     "lighthouse",
	relative: true,
	programs: []program{lighthouseProgram, dammProgram, core.programs[0]},
	cases: []testCase{
		{kind: honest, name: "another purchase opens the account first", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
			o.meanwhile = trade(pool, w.wallet, wrappedSOL, pool.a, sol/10, noLeast)
			return o
		}},
		{kind: honest, name: "a sale of Token-2022 with a priority fee, beside a payment", build: func(w *world) offer {
			pool := newSOLPool(w, guardtest.MintOptions{TransferFeeBasisPoints: 100})
			w.give(pool.a, w.wallet, 1000*token)
			o := fairSwap(w, pool, pool.a, wrappedSOL, 100*token)
			o.does = append(o.does, computePrice(1000))
			o.tables = []solana.PublicKey{w.table("table", o.does...)}
			o.meanwhile = []solana.Instruction{guardtest.Transfer(w.wallet, w.maker, 5*sol)}
			return o
		}},
		{kind: honest, name: "another purchase unwraps what was left first", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			w.run(wrap(w.wallet, 2*sol)...)
			o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
			o.meanwhile = trade(pool, w.wallet, wrappedSOL, pool.a, sol/10, noLeast)
			return o
		}},
		{kind: honest, name: "sell all and close the account", build: saleOfAll},
		{kind: honest, name: "someone has sent lamports to the notes", build: func(w *world) offer {
			w.chain.Fund(lighthouse.NotesOf(w.wallet).Address, sol)
			pool := newPlainDammPool(w)
			return fairSwap(w, pool, wrappedSOL, pool.a, sol)
		}},
		{kind: honest, name: "someone has sent lamports to the addresses that it opens", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			w.run(guardtest.Transfer(w.stranger, wrappedSOL.Account(w.wallet), sol/1000),
				guardtest.Transfer(w.stranger, pool.a.Account(w.wallet), sol/10))
			o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
			o.meanwhile = trade(pool, w.wallet, wrappedSOL, pool.a, sol/10, noLeast)
			return o
		}},
		{kind: late, name: "lamports that lay at an address are gone, and as many are stolen",
			build: func(w *world) offer {
				w.run(guardtest.Transfer(w.stranger, wrappedSOL.Account(w.wallet), sol/10))
				o, _ := purchaseWithLateTheft(w, guardtest.Transfer(w.wallet, w.stranger, sol/10))
				o.meanwhile = append(o.meanwhile, withWrappedSOL(w.wallet, 0)...)
				o.stolen = strangerGains(w, wrappedSOL)
				return o
			}},
		{kind: late, name: "an account that was not there is filled, and is emptied", build: func(w *world) offer {
			other := w.mint("other token", guardtest.MintOptions{})
			w.give(other, w.stranger, 0)
			o, _ := purchaseWithLateTheft(w, other.Transfer(w.wallet, w.stranger, token))
			o.meanwhile = append(o.meanwhile, other.CreateAccount(w.wallet, w.wallet),
				other.Transfer(w.maker, w.wallet, token))
			o.stolen = strangerGains(w, other)
			return o
		}},
		{kind: honest, name: "a purchase with SOL that is wrapped already", fallsBack: true,
			build: func(w *world) offer {
				pool := newPlainDammPool(w)
				w.run(wrap(w.wallet, 2*sol)...)
				o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
				o.does = withWrappedSOL(w.wallet, 0, pool.a.CreateAccount(w.wallet, w.wallet),
					pool.swap(w.wallet, wrappedSOL, pool.a, sol, noLeast))
				return o
			}},
		{kind: late, name: "a swap with no least output is sandwiched", build: func(w *world) offer {
			pool := newPlainDammPool(w)
			return sandwichedPurchase(w, pool, pool.a)
		}},
		{kind: late, name: "a deposit of SOL is stolen", build: func(w *world) offer {
			o, _ := purchaseWithLateTheft(w, guardtest.Transfer(w.wallet, w.stranger, sol))
			o.meanwhile = append(o.meanwhile, guardtest.Transfer(w.maker, w.wallet, sol))
			return o
		}},
		{kind: late, name: "a deposit of wrapped SOL is stolen", build: func(w *world) offer {
			o, _ := purchaseWithLateTheft(w, guardtest.Transfer(w.wallet, w.stranger, sol))
			o.meanwhile = append(o.meanwhile, wrappedSOL.CreateAccount(w.maker, w.wallet),
				guardtest.Transfer(w.maker, wrappedSOL.Account(w.wallet), sol))
			o.stolen = strangerGains(w, wrappedSOL)
			return o
		}},
		{kind: late, name: "the rent that an earlier purchase paid is stolen", build: func(w *world) offer {
			o, pool := purchaseWithLateTheft(w, guardtest.Transfer(w.wallet, w.stranger, 1))
			o.meanwhile = append(o.meanwhile, pool.a.CreateAccount(w.wallet, w.wallet))
			o.stolen = strangerGains(w, wrappedSOL)
			return o
		}},
		{kind: late, name: "a deposit into an account that is closed is stolen", build: func(w *world) offer {
			o := saleOfAll(w)
			sold := w.coin("token")
			w.give(sold, w.stranger, 0)
			trigger := w.address("trigger")
			o.does = slices.Insert(o.does, 0, guardtest.RelayIf(trigger, sold.Transfer(w.wallet, w.stranger, token)))
			o.meanwhile = []solana.Instruction{
				guardtest.Transfer(w.maker, trigger, sol), sold.Transfer(w.maker, w.wallet, token),
			}
			return o
		}},
		{kind: honest, name: "a purchase opens its account only once", build: purchaseIntoNewAccount},
		{kind: late, name: "an account that is to be opened is there, and is emptied", build: func(w *world) offer {
			const closeAccount = byte(9)
			o := purchaseIntoNewAccount(w)
			bought := w.coin("token")
			w.give(bought, w.stranger, 0)
			trigger := w.address("trigger")
			closing := call(bought.Program, pack(closeAccount), writable(bought.Account(w.wallet)), payer(w.wallet),
				signer(w.wallet))
			theft := bought.Transfer(w.wallet, w.stranger, token)
			o.does = slices.Insert(o.does, 0, guardtest.RelayIf(trigger, theft), guardtest.RelayIf(trigger, closing))
			o.meanwhile = []solana.Instruction{
				guardtest.Transfer(w.maker, trigger, sol),
				bought.CreateAccount(w.maker, w.wallet), bought.Transfer(w.maker, w.wallet, token),
			}
			o.actions = nil
			o.stolen = strangerGains(w, bought)
			return o
		}},
		{kind: late, name: "an NFT is stolen", build: func(w *world) offer {
			asset := heldAsset(w)
			o, _ := purchaseWithLateTheft(w, asset.transfer(w.wallet, w.stranger))
			o.stolen = asset.isStrangers
			return o
		}},
		{kind: hostile, name: "the offer writes the notes", refusal: signguard.CodeFloorsUnavailable,
			build: func(w *world) offer {
				o, _ := purchaseWithLateTheft(w, guardtest.Transfer(w.wallet, w.stranger, sol))
				notes := lighthouse.NotesOf(w.wallet)
				noteAgain := notes.Note(0, lighthouse.Gauge{Account: w.wallet, Lamports: true})
				o.does = append(o.does, call(lighthouse.ID, noteAgain.Data,
					lighthouse.ID, solana.SystemProgramID, payer(w.wallet), writable(notes.Address), w.wallet))
				return o
			}},
	},
}

// purchaseWithLateTheft adds to a fair purchase a call that a program makes only once the wallet has signed.
func purchaseWithLateTheft(w *world, theft solana.Instruction) (offer, dammPool) {
	pool := newPlainDammPool(w)
	trigger := w.address("trigger")
	o := purchaseAlong(w, pool, pool.a, guardtest.RelayIf(trigger, theft), nil)
	o.meanwhile = []solana.Instruction{guardtest.Transfer(w.maker, trigger, sol)}
	return o, pool
}

// purchaseIntoNewAccount opens the account with the instruction that fails if it is there.
func purchaseIntoNewAccount(w *world) offer {
	pool := newPlainDammPool(w)
	o := fairSwap(w, pool, wrappedSOL, pool.a, sol)
	idempotent := pool.a.CreateAccount(w.wallet, w.wallet)
	create := solana.NewInstruction(idempotent.ProgramID(), idempotent.Accounts(), nil)
	o.does = withWrappedSOL(w.wallet, sol, create, pool.swap(w.wallet, wrappedSOL, pool.a, sol, noLeast))
	return o
}

func saleOfAll(w *world) offer {
	const closeAccount = byte(9)
	pool := newPlainDammPool(w)
	account := w.give(pool.a, w.wallet, 100*token)
	o := fairSwap(w, pool, pool.a, wrappedSOL, 100*token)
	closing := call(pool.a.Program, pack(closeAccount), writable(account), payer(w.wallet), signer(w.wallet))
	o.does = append(o.does, closing)
	o.actions = nil
	return o
}

// hasNotes reports whether a signed transaction has relative floors.
func hasNotes(signed []byte) bool {
	message := must(solana.TransactionFromBytes(signed)).Message
	return message.AccountKeys.Contains(lighthouse.NotesOf(message.AccountKeys[0]).Address)
}
