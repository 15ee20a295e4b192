//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// until runs a command again and again, until it has printed a text.
func (h *home) until(t *testing.T, text string, args ...string) result {
	t.Helper()
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		r := h.env().run("", args...)
		if strings.Contains(r.stdout, text) {
			return r
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("want %q: %s", text, r)
		}
	}
}

func TestThePolicyChangesWhileAServerRuns(t *testing.T) {
	h, operatorKey := withOperator(t)
	client := h.env().serve(t, installed(t, "wallet-server"), nil)
	waiting := client.pay("pending", guardtest.NewAddress())
	h.env().run("", "approve", "--yes", "--key", operatorKey, waiting.Proposal).want(t, 0)

	h.edit("policy.toml", `max = "0.5"`, `max = "0.00001"`)
	h.until(t, "It is enforced by", "policy").want(t, 0)
	client.pay("refused", guardtest.NewAddress())
	client.call("refused", "proposal_status", map[string]any{"proposal": waiting.Proposal})
	h.env().run("", "pending").want(t, 0, "Nothing is pending")

	h.edit("policy.toml", `max = "0.00001"`, `max = "0.9"`)
	h.until(t, "none of it is used yet", "audit", "--event", "policy").want(t, 0, "was 0.5 SOL in 24h, now 0.00001 SOL")
	client.pay("refused", guardtest.NewAddress())
	h.env().run("", "budget").want(t, 0, "(wallet)  0.00001 SOL", "The file differs")
	differs := h.env().run("", "doctor").want(t, 1, "0.00001 SOL in any 24 hours", "now 0.9 SOL")
	h.env().run("", "policy", "--accept", "--yes").want(t, 2, "an operator's key")
	shell{}.paste(t, operatorKey+"\ny\n", differs.printed(t, "policy")).want(t, 0, "now enforces it")
	client.pay("pending", guardtest.NewAddress())

	h.edit("policy.toml", `max = "0.9"`, `max = "0.9`)
	h.until(t, "can't be used", "audit", "--event", "policy")
	h.env().run("", "budget").want(t, 0, "(wallet)  0.9 SOL", "can't be used")
	client.pay("pending", guardtest.NewAddress())

	h.edit("policy.toml", `max = "0.9`, `max = "0.7"`)
	noError(t, client.Close())
	h.env().run("", "policy").want(t, 0, "No server is running")
}

func TestAStricterPolicyKeepsTheGateOpen(t *testing.T) {
	h, server := newHome(t, t.TempDir(), "--for", "trading"), installed(t, "wallet-server")
	h.edit("policy.toml", "sell_bought =", "gate = 'always'\nsell_bought =", "#unattended", "unattended", "#anyone", "anyone")
	shell{}.paste(t, "", h.env().run("", "doctor", "--server", server).printed(t, "canary")).want(t, 0)
	client := h.env().serve(t, server, nil)

	h.edit("policy.toml", `max = "0.5"`, `max = "0.4"`)
	h.until(t, "It is enforced by", "policy")
	client.pay("landed", guardtest.NewAddress())
	noError(t, client.Close())
	client = h.env().serve(t, server, nil)
	client.pay("landed", guardtest.NewAddress())
	h.env().run("", "doctor").want(t, 0, "SOUND")

	h.edit("policy.toml", `max = "0.4"`, `max = "0.6"`)
	h.env().run("y\n", "policy", "--accept").want(t, 0)
	client.pay("pending", guardtest.NewAddress())
}

func TestTheGateOpensUnderLimitsInDollars(t *testing.T) {
	h, server := newHome(t, t.TempDir()), installed(t, "wallet-server")
	feed := chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 100e8})
	defer chain.SetAccount(feed, guardtest.Account{}) // other tests share the chain
	noError(t, os.WriteFile(h.path("policy.toml"), []byte(`
		gate = "always"
		max_price_age = "1h"
		max_spend = { USD = "5" }
		budgets = [{ asset = "USD", max = "20", window = "24h" }]
		approval = { unattended = { USD = "2" }, anyone = true }`), 0o600))
	shell{}.paste(t, "", h.env().run("", "doctor", "--server", server).printed(t, "canary")).want(t, 0)
	h.env().run("", "doctor").want(t, 0, "SOUND", "at most 5 USD").without(t, "WARNING")
	client := h.env().serve(t, server, nil)
	client.pay("landed", guardtest.NewAddress())
	h.env().run("", "budget").want(t, 0, "1.0005 USD")
	h.env().run("", "report", "--csv").want(t, 0, "SOL,0.01,1,")
}

func TestOneIdentityIsFrozen(t *testing.T) {
	h := newHome(t, awkwardDir(t))
	h.edit("policy.toml", "#[approval.operators]", "[identities.ann]")
	frozen := h.env().run("", "freeze", "--identity", "ann", "--reason", "odd").want(t, 0, "ann is FROZEN")
	h.env().run("", "freeze", "--identity", "ann", "--status").want(t, 1)
	h.env().run("", "freeze", "--status").want(t, 0, "ann is FROZEN")
	h.env().run("", "doctor").want(t, 0, "identity ann is frozen")
	shell{}.paste(t, "", frozen.printed(t, "freeze")).want(t, 0, "no freeze of its own")
	h.env().run("", "freeze", "--identity", "anne").want(t, 1, "check its spelling")
	h.env().run("", "freeze", "--identity", "a/b").want(t, 2)
}
