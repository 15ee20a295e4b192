package main

import (
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/operator"
)

// unattendedServer returns a guard that may pay anyone 1 SOL through a node, and the settings that it shares with its operator.
func unattendedServer(t *testing.T, chain *guardtest.Chain, node *guardtest.Node) (*signguard.Guard, shell) {
	sh := shell{
		"SIGNGUARD_LEDGER=" + t.TempDir() + "/state/ledger.db", "SIGNGUARD_RPC_URL=" + node.URL(),
		"SIGNGUARD_KEY_FILE=" + write(t, chain.NewWallet(9e9).String()),
		"SIGNGUARD_POLICY_FILE=" + write(t, `
			max_spend.SOL = 1
			programs = [{ id = "`+guardtest.RelayProgramID.String()+`" }]
			budgets = [{ asset = "SOL", max = 8, window = "7d" }]
			approval = { unattended.SOL = 1, anyone = true }`),
	}
	setup, err := operator.Open(t.Context(), operator.Options{Environ: sh})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = setup.Close() })
	return setup.Guard, sh
}

func sign(t *testing.T, guard *signguard.Guard, tx *solana.Transaction) *solana.Transaction {
	t.Helper()
	signed, err := guard.Sign(t.Context(), tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: 1e9}})
	if err != nil {
		t.Fatal(err)
	}
	return signed
}

func settle(t *testing.T, guard *signguard.Guard) {
	t.Helper()
	if err := guard.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestRelease(t *testing.T) {
	chain := guardtest.New(t)
	guard, sh := unattendedServer(t, chain, chain.Node)
	chain.SetFaults(guardtest.Faults{Hole: guardtest.Slots{First: chain.Slot() + 1, Last: chain.Slot() + 9}})
	signed := sign(t, guard, chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), guardtest.NewAddress(), 1e9)))
	id := signed.Signatures[0].String()
	settle(t, guard)
	sh.run("", "release").want(t, 0, "Nothing waits")
	sh.run("", "release", id, "--reason", "too early").want(t, 1, "no transaction with that ID")

	chain.Advance(1000)
	settle(t, guard)
	sh.exec(t, "", "release").want(t, 0, id, "1.000005 SOL", "no node can prove")
	sh.run("", "release", "--json").want(t, 0, `"signature":"`+id)
	sh.run("", "release", id).want(t, 2, "--reason")
	sh.run("", "release", id[:7], "--reason", "short").want(t, 2, "at least 8")
	sh.run("", "budget").want(t, 0, "6.999995 SOL")

	sh.exec(t, "", "release", id[:12], "--reason", "not in the archive", "--by", "duty").want(t, 0, "Released")
	sh.run("", "budget").want(t, 0).without(t, "6.999995 SOL")
	sh.run("", "audit", "--event", "released").want(t, 0, "by=duty", "not in the archive", id)
}

func TestAHaltShowsUntilItIsLifted(t *testing.T) {
	guard, sh := unattendedServer(t, chain, chain.Node)
	thief := guardtest.NewAddress()
	signed := sign(t, guard, chain.NewTransaction(guard.Wallet(), guardtest.RelayIf(thief, guardtest.Transfer(guard.Wallet(), thief, 5e9))))
	chain.Fund(thief, 1e9)
	id, err := chain.Send(signed)
	if err != nil {
		t.Fatal(err)
	}
	settle(t, guard)
	sh.run("", "freeze", "--status").want(t, 1, "HALTED", id.String())
	sh.run("", "budget").want(t, 0, "HALTED")
	sh.run("", "doctor").want(t, 0, id.String(), "freeze --lift")
	sh.run("", "audit", "--long").want(t, 0, "It took 5.000005 SOL", "halted")
	sh.run("", "freeze", "--lift").want(t, 0, "Lifted the halt", "Not frozen")
	sh.run("", "freeze", "--status").want(t, 0)
}

func TestEnforceDemandsAMintThatTheTransactionCreates(t *testing.T) {
	i := slices.IndexFunc(guardtest.Honest(), func(s guardtest.Scenario) bool { return s.Name == "a token launch" })
	c := guardtest.Honest()[i].Build(chain)
	flags := append(flagsOf("enforce", chain.Node, c), "--co-signer", c.CoSigners[0].PublicKey().String())
	floored, err := solana.TransactionFromBase64(shell{}.run(c.Tx.MustToBase64(), flags...).want(t, 0, "at least 1000000 of token").stdout)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := chain.Send(floored, c.Wallet, c.CoSigners[0]); err != nil {
		t.Fatal(err)
	}
}

func TestTheFlagsTakeAPayoutAsAForecast(t *testing.T) {
	wallet, vault := chain.NewWallet(9e9).PublicKey(), guardtest.NewVault()
	chain.Fund(vault.Address, 9e9)
	loan := chain.NewTransaction(wallet, vault.Relay(guardtest.Transfer(vault.Address, wallet, 5e9)), guardtest.Transfer(wallet, vault.Address, 5e9))
	flags := []string{"-", "--rpc", chain.URL(), "--wallet", wallet.String(), "--allow-program", guardtest.RelayProgramID.String()}
	shell{}.run(loan.MustToBase64(), append([]string{"check"}, flags...)...).want(t, 0, "up to 5 SOL leaves", "was not checked")
	shell{}.run(loan.MustToBase64(), append([]string{"enforce"}, flags...)...).want(t, 0, "was not checked").without(t, "up to", "takes no SOL")
}
