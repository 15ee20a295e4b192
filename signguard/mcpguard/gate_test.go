package mcpguard

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func (r *rig) writeReport(change func(*evidence.Report)) {
	s := r.gate.Server()
	report := evidence.Report{
		Time: time.Now(), Wallet: s.Wallet, Build: s.Build, Policy: s.Policy, Complete: true, Passed: true,
		Probes: []evidence.Probe{{Name: "a", Status: evidence.Passed}, {Name: "b", Status: evidence.Passed}},
	}
	change(&report)
	encoded, _ := json.Marshal(report)
	must(r.t, os.WriteFile(r.options.CanaryReport, encoded, 0o600))
}

func TestGate(t *testing.T) {
	mainnet := guardtest.New(t, guardtest.WithGenesis(simulate.Mainnet.Genesis()))
	onMainnet := func(s *setup) { s.chain, s.Cluster = mainnet, simulate.Cluster(simulate.Mainnet.Genesis().String()) }
	r := newRig(t, unattended, onMainnet)
	wantText(t, r.log.String(), "the gate is shut")
	c, pay := r.connect(r.pipes(""), sessionless, nil), object{"cents": 1}
	asks := func(why string) {
		t.Helper()
		wantText(t, c.want("pending", "pay", pay).Message, why, "signguard canary")
	}
	asks("no canary report")
	for _, test := range []struct {
		why    string
		change func(*evidence.Report)
	}{
		{"another wallet", func(r *evidence.Report) { r.Wallet = "x" }},
		{"another build", func(r *evidence.Report) { r.Build = "x" }},
		{"another policy", func(r *evidence.Report) { r.Policy = "x" }},
		{"failed a probe", func(r *evidence.Report) { r.Passed = false }},
		{"failed a probe", func(r *evidence.Report) { r.Probes[1].Status = evidence.Failed }},
		{"not complete", func(r *evidence.Report) { r.Complete = false }},
		{"not complete", func(r *evidence.Report) { r.Probes = nil }},
		{"can't be used", func(r *evidence.Report) { r.Time = time.Time{} }},
	} {
		r.writeReport(test.change)
		asks(test.why)
	}
	r.writeReport(func(r *evidence.Report) { r.Time = r.Time.AddDate(-1, 0, 0) })
	if runtime.GOOS != "windows" {
		must(t, os.Chmod(r.options.CanaryReport, 0o666))
		asks("can't be used")
		must(t, os.Chmod(r.options.CanaryReport, 0o644))
	}
	r.wantPaid(0)
	c.want("landed", "pay", pay)
	wantText(t, r.log.String(), "report is old")

	must(t, os.Remove(r.options.CanaryReport))
	r.connect(r.pipes(""), older, person("accept", func(form string) { wantText(t, form, "no canary report") })).want("landed", "pay", pay)

	off := newRig(t, unattended, onMainnet, func(s *setup) { s.Policy.Gate = signguard.GateOff })
	wantText(t, fmt.Sprint(off.records()), "turns the gate off")
	off.connect(off.pipes(""), older, nil).want("landed", "pay", pay)
}

func TestGateAlwaysHoldsTokensToo(t *testing.T) {
	r := newRig(t, func(s *setup) { s.Policy.Gate, s.Policy.Approval.By = signguard.GateAlways, signguard.ByToken })
	c := r.connect(r.pipes(""), older, nil)
	if got := c.want("pending", "pay", object{"cents": 1}); got.Token != "" {
		t.Error("a token was given out while the gate was shut")
	}
	r.writeReport(func(*evidence.Report) {})
	p := c.want("pending", "pay", object{"cents": 1})
	must(t, os.Remove(r.options.CanaryReport))
	c.want(signguard.CodeApprovalRequired, confirmTool, object{"proposal": p.Proposal, "token": p.Token})
	r.wantPaid(0)
}
