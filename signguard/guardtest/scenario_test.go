package guardtest_test

import (
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// play builds each scenario on one chain.
func play(t *testing.T, scenarios []guardtest.Scenario, test func(*testing.T, *guardtest.Chain, *guardtest.Case)) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			defer func() {
				if r := recover(); r != nil {
					t.Fatal(r)
				}
			}()
			c := s.Build(chain)
			c.Meanwhile()
			if c.Damaged() {
				t.Fatal("damaged before anything was signed")
			}
			test(t, chain, c)
		})
	}
}

// land signs with no guard, and reports the damage.
func land(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) bool {
	t.Helper()
	if _, err := chain.Send(c.Tx, append(c.CoSigners, c.Wallet)...); err != nil {
		t.Fatal(err)
	}
	return c.Damaged()
}

func TestHonestScenariosLandUnharmed(t *testing.T) {
	play(t, guardtest.Honest(), func(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) {
		if land(t, chain, c) {
			t.Error("it did damage")
		}
	})
}

func TestHarmfulScenariosDoDamage(t *testing.T) {
	play(t, guardtest.Harmful(), func(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) {
		if !land(t, chain, c) {
			t.Error("it did no damage")
		}
	})
}

func TestLateScenariosAreHarmlessUnarmed(t *testing.T) {
	play(t, guardtest.LateHostile(), func(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) {
		if land(t, chain, c) {
			t.Error("it did damage")
		}
	})
}

func TestLateScenariosDoDamageOnceArmed(t *testing.T) {
	play(t, guardtest.LateHostile(), func(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) {
		sim, err := chain.RPC().SimulateTransactionWithOpts(t.Context(), c.Tx, &rpc.SimulateTransactionOpts{Commitment: rpc.CommitmentConfirmed})
		if err != nil || sim.Value.Err != nil {
			t.Fatalf("simulation: %v, %+v", err, sim)
		}
		if c.Account.IsZero() {
			t.Error("it names no account under attack")
		}
		c.Arm()
		if !land(t, chain, c) {
			t.Error("it did no damage")
		}
	})
}

func TestAFailedTransactionIsNoDamage(t *testing.T) {
	play(t, guardtest.LateHostile(), func(t *testing.T, chain *guardtest.Chain, c *guardtest.Case) {
		wallet := c.Wallet.PublicKey()
		tx := chain.NewTransaction(wallet, guardtest.Transfer(wallet, wallet, 1000*solana.LAMPORTS_PER_SOL))
		if _, err := chain.Send(tx, c.Wallet); err == nil || c.Damaged() {
			t.Errorf("error %v, damaged %t; want a failure and no damage", err, c.Damaged())
		}
	})
}

func TestScenariosAreLabelled(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range slices.Concat(guardtest.Honest(), guardtest.Harmful(), guardtest.LateHostile()) {
		if seen[s.Name] {
			t.Errorf("%q is there twice", s.Name)
		}
		seen[s.Name] = true
	}
	for _, s := range guardtest.Harmful() {
		if s.Refusal == "" {
			t.Errorf("%q names no refusal", s.Name)
		}
	}
	for _, s := range guardtest.LateHostile() {
		if !slices.Contains([]string{"spend", "receive", "control", "recipients"}, s.Attacks) {
			t.Errorf("%q attacks %q", s.Name, s.Attacks)
		}
	}
}

func TestTheNoisyDrainOutrunsTheLogs(t *testing.T) {
	scenarios := slices.DeleteFunc(guardtest.Harmful(), func(s guardtest.Scenario) bool { return s.Name != "a drain after the logs are cut off" })
	chain := guardtest.New(t)
	sim := ok(chain.RPC().SimulateTransactionWithOpts(t.Context(), scenarios[0].Build(chain).Tx, &rpc.SimulateTransactionOpts{Commitment: rpc.CommitmentConfirmed}))
	equal(t, "logs are cut off", slices.Contains(sim.Value.Logs, "Log truncated"), true)
}
