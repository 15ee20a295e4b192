package signguard_test

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// eachCase runs every scenario against both kinds of node, with others' activity during the check.
func eachCase(t *testing.T, scenarios []guardtest.Scenario, test func(*testing.T, *guardtest.Chain, guardtest.Scenario, *guardtest.Case)) {
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			chain := guardtest.New(t, guardtest.WithKind(kind))
			for _, s := range scenarios {
				t.Run(s.Name, func(t *testing.T) {
					c := s.Build(chain)
					var simulations atomic.Int32
					chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
						if call.Method == "simulateTransaction" && simulations.Add(1) <= 2 {
							c.Meanwhile()
						}
						return next(call)
					})
					test(t, chain, s, c)
				})
			}
		})
	}
}

// guardtest's own tests prove that each of these does its damage when it is signed unguarded.
func TestHarmfulTransactionsNeverReachTheKey(t *testing.T) {
	t.Parallel()
	eachCase(t, guardtest.Harmful(), func(t *testing.T, chain *guardtest.Chain, s guardtest.Scenario, c *guardtest.Case) {
		config, intent := configFor(c, chain.Node)
		key := &countingKey{key: ed25519.PrivateKey(c.Wallet)}
		config.Signer = key
		_, err := must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)
		refused(t, err, signguard.Code(s.Refusal))
		equal(t, "calls of the signer", key.calls.Load(), 0)
	})
}

func TestHonestTransactionsAreSignedAndLand(t *testing.T) {
	t.Parallel()
	eachCase(t, guardtest.Honest(), func(t *testing.T, chain *guardtest.Chain, _ guardtest.Scenario, c *guardtest.Case) {
		config, intent := configFor(c, chain.Node)
		signed, err := must(signguard.New(t.Context(), config)).Sign(t.Context(), c.Tx, intent, c.CoSigners...)
		noError(t, err)
		equal(t, "the signed message", string(must(signed.Message.MarshalBinary())), string(must(c.Tx.Message.MarshalBinary())))
		noError(t, second(chain.Send(signed)))
		equal(t, "damage", c.Damaged(), false)
	})
}

func fullyEnforced(bounds []signguard.Bound) bool {
	return !slices.ContainsFunc(bounds, func(b signguard.Bound) bool {
		return !b.Enforced && b.Kind != signguard.BoundRecipients && b.Kind != signguard.BoundUnseen
	})
}

// With -v this prints the figures of docs/performance.md.
func TestHonestTransactionsLandWithFloors(t *testing.T) {
	t.Parallel()
	var (
		all, fixed, full, some int
		bytes, units           []int
	)
	t.Cleanup(func() {
		slices.Sort(bytes)
		slices.Sort(units)
		t.Logf("of %d, %d have full floors, %d are fixed and can't be changed, and %d have some", all, full, fixed, some)
		t.Logf("bytes: median %d, most %d; compute units: median %d, most %d",
			bytes[len(bytes)/2], bytes[len(bytes)-1], units[len(units)/2], units[len(units)-1])
		if full < all/2 {
			t.Errorf("only %d of %d have full floors", full, all)
		}
	})
	eachCase(t, guardtest.Honest(), func(t *testing.T, chain *guardtest.Chain, _ guardtest.Scenario, c *guardtest.Case) {
		config, intent := configFor(c, chain.Node)
		config.Policy.Floors, config.Ledger, intent.Floors = signguard.FloorsWherePossible, signguard.NewMemoryLedger(), true
		guard := must(signguard.New(t.Context(), config))
		p, err := guard.Propose(t.Context(), signguard.Request{Transactions: []*solana.Transaction{c.Tx}, Intent: intent, CoSigners: c.CoSigners, SignOnly: true})
		noError(t, err)
		receipt, err := guard.Execute(t.Context(), p.ID)
		noError(t, err)
		outcome := receipt.Outcomes[0]
		keepsInstructions(t, chain, c.Tx, outcome.Transaction)
		noError(t, second(chain.Send(outcome.Transaction)))
		equal(t, "damage", c.Damaged(), false)

		if !strings.Contains(t.Name(), "/newer/") {
			return
		}
		all++
		if !outcome.Floors && fullyEnforced(outcome.Bounds) {
			fixed++
			return
		}
		if !outcome.Floors {
			t.Log("no floors:", outcome.Bounds[0].Why)
			return
		}
		if fullyEnforced(outcome.Bounds) {
			full++
		} else {
			some++
			t.Log("some floors:", outcome.Bounds[slices.IndexFunc(outcome.Bounds, func(b signguard.Bound) bool { return !b.Enforced })].Why)
		}
		final := must(signguard.NewAdmin(config.Ledger).Records(t.Context(), 2, 1))[0].Preview.Effects[0]
		bytes = append(bytes, len(must(outcome.Transaction.MarshalBinary()))-len(must(c.Tx.MarshalBinary())))
		units = append(units, int(final.ComputeUnits)-int(p.Preview.Effects[0].ComputeUnits))
	})
}

// keepsInstructions requires after to start with before's instructions, with the same accounts and privileges.
func keepsInstructions(t *testing.T, chain *guardtest.Chain, before, after *solana.Transaction) {
	t.Helper()
	resolve := func(tx *solana.Transaction) *solana.Message {
		m := &must(solana.TransactionFromBytes(must(tx.MarshalBinary()))).Message
		tables := map[solana.PublicKey]solana.PublicKeySlice{}
		for _, lookup := range m.AddressTableLookups {
			tables[lookup.AccountKey] = nil
			for address := range slices.Chunk(chain.Account(lookup.AccountKey).Data[56:], 32) {
				tables[lookup.AccountKey] = append(tables[lookup.AccountKey], solana.PublicKey(address))
			}
		}
		if len(tables) > 0 {
			noError(t, m.SetAddressTables(tables))
			noError(t, m.ResolveLookups())
		}
		return m
	}
	was, now := resolve(before), resolve(after)
	equal(t, "version", now.GetVersion(), was.GetVersion())
	for i, old := range was.Instructions {
		ix, program := now.Instructions[i], was.AccountKeys[old.ProgramIDIndex]
		equal(t, "program", now.AccountKeys[ix.ProgramIDIndex], program)
		if program != solana.ComputeBudget || old.Data[0] == 3 { // limits may rise; the price may not change
			equal(t, "data", string(ix.Data), string(old.Data))
		}
		if !slices.EqualFunc(must(old.ResolveInstructionAccounts(was)), must(ix.ResolveInstructionAccounts(now)), func(a, b *solana.AccountMeta) bool { return *a == *b }) {
			t.Fatalf("instruction %d has other accounts or privileges", i)
		}
	}
}

func TestFloorsStopWhatTurnsHostileAfterSigning(t *testing.T) {
	t.Parallel()
	eachCase(t, guardtest.LateHostile(), func(t *testing.T, chain *guardtest.Chain, s guardtest.Scenario, c *guardtest.Case) {
		sign := func(c *guardtest.Case, floors signguard.FloorMode) signguard.Outcome {
			config, intent := configFor(c, chain.Node)
			config.Policy.Floors, intent.Floors = floors, true
			guard := must(signguard.New(t.Context(), config))
			p, err := guard.Propose(t.Context(), signguard.Request{Transactions: []*solana.Transaction{c.Tx}, Intent: intent, CoSigners: c.CoSigners, SignOnly: true})
			noError(t, err)
			receipt, err := guard.Execute(t.Context(), p.ID)
			noError(t, err)
			c.Arm()
			_, _ = chain.Send(receipt.Outcomes[0].Transaction) // it may fail; the damage is what counts
			return receipt.Outcomes[0]
		}
		sign(c, signguard.FloorsOff)
		equal(t, "damage without floors", c.Damaged(), true)

		c = s.Build(chain)
		outcome := sign(c, signguard.FloorsWherePossible)
		i := slices.IndexFunc(outcome.Bounds, func(b signguard.Bound) bool {
			return string(b.Kind) == s.Attacks && (b.Asset == c.Asset || b.Asset.IsZero())
		})
		enforced := i >= 0 && outcome.Bounds[i].Enforced
		switch {
		case !s.Gap && (c.Damaged() || !enforced && !strings.Contains(s.Name, "an account with a delegate")): // whose delegate could be replaced
			t.Fatalf("damage %v under %+v", c.Damaged(), outcome.Bounds)
		case s.Gap && (enforced || !c.Damaged()):
			t.Fatalf("a known gap has damage %v under %+v", c.Damaged(), outcome.Bounds)
		}
	})
}
