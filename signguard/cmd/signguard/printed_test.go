//go:build unix

package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Each command here is pasted into a terminal that has none of the settings.

// withOperator returns a home whose policy lists an operator, and the path of their key.
func withOperator(t *testing.T) (*home, string) {
	operator := solana.NewWallet()
	h := newHome(t, awkwardDir(t), "--operator", operator.PublicKey().String())
	return h, write(t, operator.PrivateKey.String())
}

// spelledOut returns the home's settings as variables, with no env file.
func (h *home) spelledOut() shell {
	return shell{
		"SIGNGUARD_RPC_URL=" + chain.URL(), "SIGNGUARD_KEY_FILE=" + h.path("wallet.json"),
		"SIGNGUARD_POLICY_FILE=" + h.path("policy.toml"), "SIGNGUARD_LEDGER=" + h.path("ledger.db"),
	}
}

func TestTheServersApproveCommandWorksAsPrinted(t *testing.T) {
	for name, settings := range map[string]func(*home) shell{
		"an env file": (*home).env,
		"variables":   (*home).spelledOut,
		"the default ledger": func(h *home) shell {
			return append(h.spelledOut()[:3], "HOME="+h.dir, "XDG_STATE_HOME="+h.path("state"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, operatorKey := withOperator(t)
			client := settings(h).serve(t, installed(t, "wallet-server"), nil)
			waiting := client.pay("pending", guardtest.NewAddress())
			command := regexp.MustCompile(`(SIGNGUARD_\w+=.* )?signguard approve .*` + waiting.Proposal)
			shell{}.paste(t, operatorKey+"\ny\n", command.FindString(waiting.Message)).want(t, 0, "Approved as owner")
			client.call("landed", "confirm_proposal", map[string]any{"proposal": waiting.Proposal})
			if strings.Contains(waiting.Message, "wallet.json") {
				t.Errorf("the model was told where the key is: %s", waiting.Message)
			}
		})
	}
}

func TestPendingGivesCommandsAndABareApproveAsks(t *testing.T) {
	h, operatorKey := withOperator(t)
	client := h.env().serve(t, installed(t, "wallet-server"), nil)
	id := client.pay("pending", guardtest.NewAddress()).Proposal
	answers := h.path("signguard.env") + "\n'" + operatorKey + "'\ny\n"
	shell{}.paste(t, answers, "signguard approve "+id).want(t, 0, "server's env file", "Approved as owner")
	shell{}.paste(t, "", "signguard approve "+id).want(t, 1, "--env-file")

	listed := h.env().run("", "pending")
	shell{}.paste(t, operatorKey+"\ny\n", listed.printed(t, "approve")).want(t, 0, "Approved as owner")
	shell{}.paste(t, "", listed.printed(t, "deny")).want(t, 0, "Denied")
	gone := shell{}.paste(t, "", listed.printed(t, "deny")).want(t, 1)
	shell{}.paste(t, "", gone.printed(t, "pending")).want(t, 0, "Nothing is pending").without(t, "no ledger")
}

func TestOperatorsCommandsWorkAsPrinted(t *testing.T) {
	for _, useFile := range []bool{true, false} {
		h := newHome(t, awkwardDir(t))
		identities := "SIGNGUARD_IDENTITIES_FILE=" + h.path("identities.json")
		run := func(args ...string) result {
			if useFile {
				return shell{identities}.run("", append(args, "--env-file", h.path("signguard.env"))...)
			}
			return append(h.spelledOut(), identities).run("", args...)
		}
		follow := func(r result, name string) result {
			return shell{}.paste(t, "", r.printed(t, name)).without(t, "no ledger")
		}
		follow(run("freeze"), "freeze").want(t, 0, "Not frozen")
		run("freeze").want(t, 0)
		follow(run("doctor"), "freeze").want(t, 0, "Not frozen")
		follow(run("release", "--reason", "none", "12345678"), "release").want(t, 0, "Nothing waits")

		noError(t, os.Truncate(h.path("ledger.db"), 0))
		server := slices.Concat(h.env(), shell{identities}).paste(t, "", "wallet-server").want(t, 2)
		if useFile && server.printed(t, "repair") != run("doctor").printed(t, "repair") {
			t.Errorf("the server and doctor give different commands: %s", server)
		}
		repaired := follow(run("pending"), "repair").want(t, 0, "FROZEN")
		follow(repaired, "budget").want(t, 0, h.wallet.String(), "0.5 SOL")
		follow(repaired, "freeze").want(t, 0, "Not frozen")

		h.edit("policy.toml", "#[approval.operators]", "[identities.ann]")
		run("identity", "issue", "bob", "--out", h.path("bob")).want(t, 0)
		follow(run("identity", "revoke", "eve"), "identity").want(t, 0, "bob")
		follow(run("doctor").want(t, 1, "HTTP won't start"), "identity").want(t, 0, "Revoked")
		run("doctor").want(t, 0, "SOUND")
	}
}

func TestReleaseGivesACommandThatWorksAsPrinted(t *testing.T) {
	chain := guardtest.New(t)
	guard, sh := unattendedServer(t, chain, chain.Node)
	chain.SetFaults(guardtest.Faults{Hole: guardtest.Slots{First: chain.Slot() + 1, Last: chain.Slot() + 9}})
	transfer := guardtest.Transfer(guard.Wallet(), guardtest.NewAddress(), 1e9)
	sign(t, guard, chain.NewTransaction(guard.Wallet(), transfer))
	settle(t, guard)
	chain.Advance(1000)
	settle(t, guard)
	// This program is not on the PATH, so its command must name it in full.
	listed := sh.exec(t, "", "release")
	shell{"PATH=/nowhere"}.paste(t, "", listed.printed(t, "release")).want(t, 0, "Released")
}

func TestDoctorIsNotSoundUntilTheGateIsOpen(t *testing.T) {
	h := newHome(t, awkwardDir(t), "--for", "trading")
	h.edit("policy.toml", "sell_bought =", "gate = 'always'\nsell_bought =")
	h.env().run("", "doctor").want(t, 0, "SOUND") // nothing goes without approval anyway
	h.edit("policy.toml", "#unattended", "unattended", "#anyone", "anyone")
	h.spelledOut().run("", "doctor").want(t, 1, "set SIGNGUARD_CANARY_REPORT").without(t, "SOUND")
	h.env().paste(t, "", "signguard doctor").want(t, 1, "if your server is wallet-server").without(t, "SOUND")

	server := h.path("my server")
	noError(t, os.WriteFile(server, []byte(contentOf(t, installed(t, "wallet-server"))), 0o700))
	shut := h.env().run("", "doctor", "--server", server).want(t, 1, "the gate is shut", "no canary report")
	shell{}.paste(t, "", shut.printed(t, "canary")).want(t, 0)
	h.env().run("", "doctor").want(t, 0, "SOUND", "the test has passed")
	client := h.env().serve(t, server, nil)
	client.pay("landed", guardtest.NewAddress())
	noError(t, client.Close())

	noError(t, os.Remove(server))
	h.env().run("", "doctor").want(t, 0, "INCOMPLETE", "--server").without(t, "SOUND")
	noError(t, os.WriteFile(server, []byte("a new build"), 0o700))
	h.env().run("", "doctor").want(t, 1, "another build").without(t, "SOUND")
	h.edit("policy.toml", `max = "0.5"`, `max = "0.6"`)
	h.env().run("", "doctor", "--server", installed(t, "wallet-server")).want(t, 1, "another policy")
	noError(t, os.Chmod(h.path("canary.json"), 0o666))
	h.env().run("", "doctor").want(t, 1, "others can write it")
}
