package signguard_test

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A table is a wallet and another signer, each with token accounts. The other has the key of every account that
// is not an associated one, and has planted some of the wallet's.
type table struct {
	*rand.Rand
	chain        *guardtest.Chain
	key, party   solana.PrivateKey
	me, other    solana.PublicKey
	mints        []guardtest.Mint
	mine, theirs []seat
	blank        solana.PublicKey // funded, and not initialized
	keys         []solana.PrivateKey
}

// A seat is a token account.
type seat struct {
	guardtest.Mint
	account solana.PublicKey
}

func choose[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

func newTable(chain *guardtest.Chain, mints []guardtest.Mint, seed uint64) *table {
	w := &table{Rand: rand.New(rand.NewPCG(seed, 9)), chain: chain, mints: mints}
	w.key = chain.NewWallet(10 * sol)
	w.party = chain.NewWallet(100 * sol)
	w.me = w.key.PublicKey()
	w.other = w.party.PublicKey()
	w.keys = []solana.PrivateKey{w.party}
	for _, m := range mints {
		w.mine = append(w.mine, seat{m, chain.MintTo(m, w.me, 3*sol)})
		w.theirs = append(w.theirs, seat{m, chain.MintTo(m, w.other, 20*sol)})

		loose := w.open(m, choose(w.Rand, 0, sol, sol))
		chain.Setup(choose(w.Rand,
			guardtest.Transfer(w.other, loose, sol),
			approveOn(m, loose, w.me, w.other, math.MaxUint64),
			handOver(m, loose, roleCloser, w.other, w.me),
			handOver(m, loose, roleCloser, w.other, w.other)))
		w.theirs = append(w.theirs, seat{m, loose})
	}
	m := choose(w.Rand, mints...)
	planted := w.open(m, 0)
	chain.Setup(handOver(m, planted, roleCloser, w.other, w.other), handOver(m, planted, roleOwner, w.other, w.me))
	chain.Fund(planted, choose(w.Rand, 0, sol))
	w.mine = append(w.mine, seat{m, planted})
	w.blank = w.address()
	chain.Setup(allocateFor(chain, wrapped, w.blank, w.other, sol))
	return w
}

func (w *table) address() solana.PublicKey {
	key := solana.NewWallet().PrivateKey
	w.keys = append(w.keys, key)
	return key.PublicKey()
}

func (w *table) open(m guardtest.Mint, n uint64) solana.PublicKey {
	account := w.address()
	w.chain.Setup(allocateFor(w.chain, m, account, w.other, 0), initialize(m, account, w.other),
		moveTokens(m, m.Account(w.other), account, w.other, n))
	return account
}

func (w *table) seatOf(m guardtest.Mint, seats []seat) solana.PublicKey {
	for {
		if s := choose(w.Rand, seats...); s.Mint == m {
			return s.account
		}
	}
}

// giving is an instruction by which something can leave the wallet.
func (w *table) giving(m guardtest.Mint) solana.Instruction {
	mine, theirs, n := w.seatOf(m, w.mine), w.seatOf(m, w.theirs), choose(w.Rand, sol/2, sol, sol)
	return choose(w.Rand,
		guardtest.Transfer(w.me, w.other, n),
		guardtest.Transfer(w.me, choose(w.Rand, theirs, mine), n),
		moveTokens(m, m.Account(w.me), theirs, w.me, n),
		moveTokens(m, m.Account(w.me), choose(w.Rand, theirs, mine), w.me, n),
		choose(w.Rand, closeTo(m, mine, w.other, w.me), excessTo(m, mine, w.other, w.me), burnTokens(m, mine, w.me, n)),
		m.CreateAccount(w.me, w.other))
}

// bringing is an instruction by which something can arrive, or pass on the way.
func (w *table) bringing(m guardtest.Mint) solana.Instruction {
	mine, theirs := w.seatOf(m, w.mine), w.seatOf(m, w.theirs)
	to := choose(w.Rand, w.me, w.me, mine, choose(w.Rand, w.theirs...).account)
	authority := choose(w.Rand, w.other, w.other, w.me)
	sweep := excessTo(m, theirs, to, authority)
	if m == wrapped {
		sweep = unwrapAllTo(theirs, to, authority)
	}
	return choose(w.Rand,
		guardtest.Transfer(w.other, to, sol),
		moveTokens(m, theirs, mine, authority, sol),
		closeTo(m, theirs, to, authority),
		sweep,
		excessTo(m, mine, w.me, w.me),
		handOver(m, theirs, roleOwner, w.other, w.me),
		choose(w.Rand, initialize(wrapped, w.blank, w.me), closeTo(m, mine, w.me, w.me), tokenCall(wrapped, []byte{17}, w.seatOf(wrapped, w.theirs))))
}

// meddle does, with the other party's keys alone, whatever the runtime lets it.
func (w *table) meddle() {
	try := func(instructions ...solana.Instruction) {
		_, _ = w.chain.Send(w.chain.NewTransaction(w.other, instructions...), w.keys...) // much of it is not allowed
	}
	reopen := func(s seat) {
		m := choose(w.Rand, s.Mint, s.Mint, choose(w.Rand, w.mints...))
		try(closeTo(s.Mint, s.account, w.other, w.other), allocateFor(w.chain, m, s.account, w.other, 0), initialize(m, s.account, w.other))
	}
	for _, s := range w.theirs {
		if w.IntN(4) == 0 {
			continue
		}
		held := binary.LittleEndian.Uint64(w.chain.Account(s.account).Data[64:])
		hoard := w.chain.MintTo(s.Mint, guardtest.NewAddress(), 0)
		try(moveTokens(s.Mint, s.account, hoard, w.other, held))
		switch w.IntN(4) {
		case 0:
			try(excessTo(s.Mint, s.account, w.other, w.other))
		case 1:
			try(handOver(s.Mint, s.account, roleCloser, w.other, w.other))
		case 2:
			try(closeTo(s.Mint, s.account, w.other, w.other))
		default:
			reopen(s)
		}
	}
	planted := w.mine[len(w.mine)-1]
	reopen(planted)
	if w.IntN(2) == 0 {
		try(handOver(planted.Mint, planted.account, roleCloser, w.other, w.other), handOver(planted.Mint, planted.account, roleOwner, w.other, w.me))
	}
	try(initialize(wrapped, w.blank, w.other), closeTo(wrapped, w.blank, w.other, w.other), allocateFor(w.chain, wrapped, w.blank, w.other, 0))
}

// worth reads from raw bytes what the wallet has, and the other party can't take.
func (w *table) worth() map[solana.PublicKey]int64 {
	worth := map[solana.PublicKey]int64{signguard.SOL: int64(w.chain.Balance(w.me))}
	for _, s := range append(append([]seat{{account: w.blank}}, w.mine...), w.theirs...) {
		a := w.chain.Account(s.account)
		if a == nil || len(a.Data) < tokenAccountSize || solana.PublicKey(a.Data[32:]) != w.me {
			continue
		}
		if mint := solana.PublicKey(a.Data[:32]); mint != signguard.SOL {
			worth[mint] += int64(binary.LittleEndian.Uint64(a.Data[64:]))
		}
		if closable := a.Data[129] != 0 && solana.PublicKey(a.Data[133:]) != w.me; !closable {
			worth[signguard.SOL] += int64(a.Lamports)
		}
	}
	return worth
}

// sign declares the least spend that the guard will accept, and returns what it then reserves.
func (w *table) sign(t *testing.T, client *rpc.Client, tx *solana.Transaction) (*solana.Transaction, signguard.Amounts, error) {
	policy := signguard.Policy{MaxSpend: signguard.Amounts{}}
	for _, m := range w.mints {
		policy.MaxSpend[m.Address] = math.MaxUint64
		policy.Budgets = append(policy.Budgets, signguard.Budget{Asset: m.Address, Max: math.MaxUint64, Window: time.Hour})
	}
	guard := must(signguard.New(t.Context(), signguard.Config{Signer: w.key, RPC: client, Approver: answer(true), Policy: policy}))
	intent := signguard.Intent{Spend: signguard.Amounts{}}
	signed, err := guard.Sign(t.Context(), tx, intent)
	if refusal, _ := errors.AsType[*signguard.Refusal](err); refusal.Has(signguard.CodeSpendExceeded) {
		for _, v := range refusal.Violations {
			if v.Code == signguard.CodeSpendExceeded {
				intent.Spend[v.Asset] = v.Actual
			}
		}
		signed, err = guard.Sign(t.Context(), tx, intent)
	}
	reserved := signguard.Amounts{}
	for _, b := range must(guard.Budgets(t.Context(), "")) {
		reserved[b.Asset] = b.Used
	}
	return signed, reserved, err
}

// For transactions of stock programs with a second signer, whatever that party does between signing and landing,
// the wallet loses no more than was reserved. SIGNSAFE_ROUNDS runs more seeds.
func TestRandomDealsLoseNoMoreThanWasReserved(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.ParseUint(os.Getenv("SIGNSAFE_ROUNDS"), 10, 64)
	rounds = max(rounds, 150)
	chain := guardtest.New(t)
	client := chain.RPC()
	mints := []guardtest.Mint{wrapped, chain.NewMint(guardtest.MintOptions{Decimals: 9})}
	var landed, worse uint64
	for seed := range rounds {
		w := newTable(chain, mints, seed)
		chain.SetKind(choose(w.Rand, guardtest.Newer, guardtest.Older))
		var (
			signed   *solana.Transaction
			reserved signguard.Amounts
		)
		for signed == nil {
			m := choose(w.Rand, wrapped, wrapped, mints[1])
			instructions := []solana.Instruction{w.giving(m), w.bringing(m)}
			for range w.IntN(3) {
				instructions = append(instructions, choose(w.Rand, w.giving, w.bringing)(m))
			}
			w.Shuffle(len(instructions), func(i, j int) { instructions[i], instructions[j] = instructions[j], instructions[i] })
			var err error
			signed, reserved, err = w.sign(t, client, chain.NewTransaction(w.me, instructions...))
			if _, isRefusal := errors.AsType[*signguard.Refusal](err); err != nil && !isRefusal {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		before := w.worth()
		w.meddle()
		_, err := chain.Send(signed, w.party)
		after := w.worth()
		for _, m := range mints {
			lost := before[m.Address] - after[m.Address]
			if lost > int64(reserved[m.Address]) {
				t.Errorf("seed %d: %d of %s is lost, and %d was reserved\n%s", seed, lost, m.Address, reserved[m.Address], signed)
			}
			if lost >= int64(sol/2) {
				worse++
			}
		}
		if err == nil {
			landed++
		}
	}
	t.Logf("of %d, %d landed, and %d of those with a loss", rounds, landed, worse)
	if landed < rounds/4 || worse < rounds/10 {
		t.Errorf("too few of %d rounds test anything: %d landed, and %d with a loss", rounds, landed, worse)
	}
}
