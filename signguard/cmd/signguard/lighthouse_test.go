package main

import (
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse/lighthousetest"
)

func TestDoctorSaysWhyLighthouseIsTrusted(t *testing.T) {
	const relative = "relative_floors = true\n"
	own, authority := guardtest.New(t), guardtest.NewAddress()
	c := newClinic(t)
	c.env[1] = "SIGNGUARD_RPC_URL=" + own.URL()
	c.under("").want(t, 0).without(t, "one at a time")
	c.under(relative).want(t, 0, "not deployed", "one at a time")

	lighthousetest.Pretend(own, 7, authority)
	c.under(relative).want(t, 0, "one at a time", "set lighthouse_slot = 7", authority.String())
	c.under(relative+"lighthouse_slot = 7").want(t, 0, "matches lighthouse_slot", authority.String()).
		without(t, "one at a time")
	c.under(relative+"lighthouse_slot = 6").want(t, 0, "pins slot 6", "one at a time")

	lighthousetest.Pretend(own, 7, solana.PublicKey{})
	c.under(relative).want(t, 0, "it is immutable").without(t, "one at a time")
	c.under("lighthouse_slot = 7").want(t, 1, "without relative_floors")
	c.under(relative+"floors = 'off'").want(t, 1, "no effect with floors")
}

func TestEnforceSaysWhenFloorsAreNotRelative(t *testing.T) {
	wallet := chain.NewWallet(2e9).PublicKey()
	args := []string{"enforce", "--rpc", chain.URL(), "--wallet", wallet.String(), "-", "--spend", "SOL=1"}
	tx := payment(wallet, guardtest.NewAddress(), 1e9).MustToBase64()
	shell{}.run(tx, append(args, "--relative")...).want(t, 0, "before any other transaction", "not relative")
	shell{}.run(tx, append(args, "--relative", "--json")...).want(t, 0, `"send_alone"`)
	shell{}.run(tx, append(args, "--lighthouse-slot", "7")...).want(t, 2, "together with --relative")
}
