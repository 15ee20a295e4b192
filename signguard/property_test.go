package signguard_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A world is a wallet with two accounts of each of three tokens, and a party that pays it back.
type world struct {
	*rand.Rand
	chain    *guardtest.Chain
	key      solana.PrivateKey
	stranger solana.PublicKey
	vault    guardtest.Vault
	mints    []guardtest.Mint
	own      map[solana.PublicKey][]solana.PublicKey // by mint
	trigger  solana.PublicKey
}

func newWorld(chain *guardtest.Chain, mints []guardtest.Mint, seed uint64) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 8)), chain: chain, key: chain.NewWallet(10 * sol), stranger: chain.NewWallet(sol).PublicKey(),
		vault: guardtest.NewVault(), mints: mints, own: map[solana.PublicKey][]solana.PublicKey{}, trigger: guardtest.NewAddress(),
	}
	chain.Fund(w.vault.Address, 10*sol)
	for _, m := range mints {
		w.own[m.Address] = []solana.PublicKey{chain.MintTo(m, w.key.PublicKey(), sol), chain.NewTokenAccount(m, w.key.PublicKey(), w.Uint64N(2)*sol)}
		chain.MintTo(m, w.stranger, 0)
		chain.MintTo(m, w.vault.Address, 10*sol)
	}
	return w
}

func pick[T any](w *world, list ...T) T { return list[w.IntN(len(list))] }

func (w *world) amount() uint64 { return pick(w, 1, sol/200, sol/10, sol/10, sol/10+1, sol/5, sol) }

// instruction is anything that the wallet can do to the world, plainly, hidden, or only later.
func (w *world) instruction() solana.Instruction {
	wallet, m, n := w.key.PublicKey(), pick(w, w.mints...), w.amount()
	account, party := pick(w, w.own[m.Address]...), pick(w, w.stranger, wallet)
	token := func(data []byte, accounts ...solana.PublicKey) solana.Instruction {
		var metas solana.AccountMetaSlice
		for _, key := range accounts {
			metas = append(metas, solana.NewAccountMeta(key, true, false))
		}
		return solana.NewInstruction(m.Program, append(metas, solana.Meta(wallet).SIGNER()), data)
	}
	with := func(tag byte) []byte { return binary.LittleEndian.AppendUint64([]byte{tag}, n) }
	transfer := token(append(with(12), m.Decimals), account, m.Address, pick(w, m.Account(w.stranger), pick(w, w.own[m.Address]...)))
	ix := pick(w,
		guardtest.Transfer(wallet, w.stranger, n), guardtest.Transfer(wallet, account, n), transfer, transfer,
		token(with(8), account, m.Address), token([]byte{9}, account, party), token([]byte{38}, account, party),
		pick(w, token(with(4), account, party), token([]byte{5}, account), token(append([]byte{6, pick[byte](w, 2, 3), 1}, party[:]...), account)),
		pick[solana.Instruction](w, m.CreateAccount(wallet, guardtest.NewAddress()), system.NewAssignInstruction(guardtest.RelayProgramID, wallet).Build(), token([]byte{17}, account)),
		nil, nil,
	)
	if ix == nil {
		refund := pick(w, guardtest.Transfer(w.vault.Address, wallet, n), m.Transfer(w.vault.Address, wallet, n))
		return pick(w, w.vault.Relay(refund), guardtest.RelayUnless(w.trigger, w.vault.Relay(refund)))
	}
	return pick(w, ix, guardtest.Relay(ix), guardtest.RelayIf(w.trigger, ix))
}

// worth reads the wallet's holdings from raw account bytes, and whether anyone else has a power over them.
func (w *world) worth() (held map[solana.PublicKey]int64, shared bool) {
	wallet := w.key.PublicKey()
	held = map[solana.PublicKey]int64{signguard.SOL: int64(w.chain.Balance(wallet))}
	shared = w.chain.Account(wallet).Owner != solana.SystemProgramID
	for mint, accounts := range w.own {
		for _, address := range accounts {
			a := w.chain.Account(address)
			if a == nil {
				continue
			}
			foreign := func(flag int) bool { return a.Data[flag] != 0 && solana.PublicKey(a.Data[flag+4:]) != wallet }
			shared = shared || solana.PublicKey(a.Data[32:]) != wallet || foreign(72) || foreign(129)
			if held[signguard.SOL] += int64(a.Lamports); mint != signguard.SOL {
				held[mint] += int64(binary.LittleEndian.Uint64(a.Data[64:]))
			}
		}
	}
	return held, shared
}

// Whatever is signed, the wallet ends within the intent: as simulated, and
// under every enforced bound also when the programs change their minds.
// SIGNSAFE_ROUNDS runs more seeds.
func TestRandomTransactionsStayWithinTheirIntent(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.ParseUint(os.Getenv("SIGNSAFE_ROUNDS"), 10, 64)
	rounds = max(rounds, 400)
	chain := guardtest.New(t)
	mints := []guardtest.Mint{guardtest.WrappedSOL, chain.NewMint(guardtest.MintOptions{Decimals: 9}), chain.NewMint(guardtest.MintOptions{Decimals: 9, TransferFeeBasisPoints: 100})}
	seen := map[string]uint64{}
	for seed := range rounds {
		w := newWorld(chain, mints, seed)
		chain.SetKind(pick(w, guardtest.Newer, guardtest.Older))
		var instructions []solana.Instruction
		for range 1 + w.IntN(4) {
			instructions = append(instructions, w.instruction())
		}
		intent, late := signguard.Intent{Spend: signguard.Amounts{}, Receive: signguard.Amounts{}}, w.IntN(2) == 0
		for _, m := range mints {
			if intent.Spend[m.Address] = pick(w, 0, w.amount(), w.amount()); w.IntN(12) == 0 {
				intent.Receive[m.Address] = w.amount()
			}
		}
		intent.Floors = late
		guard := must(signguard.New(t.Context(), signguard.Config{Signer: w.key, RPC: chain.RPC(), Approver: answer(true), Policy: signguard.Policy{
			MaxSpend: intent.Spend, Programs: []signguard.Program{{ID: guardtest.RelayProgramID}}, Floors: signguard.FloorsWherePossible,
		}}))
		tx := pick(w, chain.NewTransaction(w.key.PublicKey(), instructions...), chain.NewTransactionV1(w.key.PublicKey(), pick[uint64](w, 0, sol/50), instructions...))
		p, err := guard.Propose(t.Context(), signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent, SignOnly: true})
		if refusal, ok := errors.AsType[*signguard.Refusal](err); ok {
			seen[string(refusal.Violations[0].Code)]++
			continue
		}
		var receipt *signguard.Receipt
		if err == nil {
			receipt, err = guard.Execute(t.Context(), p.ID)
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%v", seed, err, p)
		}

		before, _ := w.worth()
		if late {
			chain.Fund(w.trigger, sol)
		}
		_, err = chain.Send(receipt.Outcomes[0].Transaction)
		if seen[fmt.Sprint("late ", late, ", landed ", err == nil)]++; err != nil && !late {
			t.Fatalf("seed %d: %v", seed, err)
		}
		after, shared := w.worth()
		promised := func(kind signguard.BoundKind, asset solana.PublicKey) bool {
			return !late || !slices.ContainsFunc(receipt.Outcomes[0].Bounds, func(b signguard.Bound) bool { return b.Kind == kind && b.Asset == asset && !b.Enforced })
		}
		if shared && promised(signguard.BoundControl, solana.PublicKey{}) {
			t.Fatalf("seed %d: a power changed hands\n%s", seed, p)
		}
		for _, m := range mints {
			gain, overhead := after[m.Address]-before[m.Address], int64(0)
			if m.Address == signguard.SOL {
				overhead = int64(signguard.DefaultOverhead)
			}
			least := int64(intent.Receive[m.Address])
			if promised(signguard.BoundSpend, m.Address) && -gain > int64(intent.Spend[m.Address])+overhead ||
				promised(signguard.BoundReceive, m.Address) && err == nil && least > 0 && gain+overhead+int64(p.Preview.Effects[0].Fee) < least {
				t.Fatalf("seed %d: %s changed by %d\n%s", seed, m.Address, gain, p)
			}
		}
	}
	t.Log(seen)
	for _, outcome := range []string{"late false, landed true", "late true, landed true", "late true, landed false", "spend_exceeded", "receive_short", "control_change"} {
		if seen[outcome] < rounds/100 {
			t.Errorf("too few rounds ended with %s: %v", outcome, seen)
		}
	}
}
