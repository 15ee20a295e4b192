package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

// findLastStart looks back through the newest audit records for the note of a server's start.
func (e *exam) findLastStart(ctx context.Context) {
	admin := signguard.NewAdmin(e.store)
	records, _, err := admin.Head(ctx)
	e.problem(err)
	const page, most = 500, 50_000
	for last := records; last > max(0, records-most); last -= page {
		list, err := admin.Records(ctx, max(1, last-page+1), page)
		if !e.problem(err) {
			return
		}
		for _, r := range slices.Backward(list) {
			start, found := edge.StartIn(&r)
			if found {
				e.lastStart = start
				return
			}
		}
	}
}

// gate reports a problem if a server would ask a person about what the policy lets go without one.
func (e *exam) gate(ctx context.Context, guard *signguard.Guard) {
	if !edge.GateMatters(guard) {
		return
	}
	if e.store != nil {
		e.findLastStart(ctx)
	}
	policy := guard.Policy()
	executable := cmp.Or(e.options.Executable, e.lastStart.Executable)
	build, buildErr := hashOf(executable)
	if buildErr != nil {
		executable = ""
	}
	hostAddsProfiles := e.lastStart.Profiles > len(policy.Profiles)
	report, err := edge.ReadReport(e.Config.CanaryReport)
	if err == nil {
		// What can't be known here is taken from the report, and owned up to below.
		server := evidence.Server{
			Wallet: guard.Wallet().String(), Build: cmp.Or(build, report.Build), Policy: policy.Digest(),
		}
		isWithin, problem := guard.IsWithin(ctx, report.Policy)
		e.problem(problem)
		if hostAddsProfiles || isWithin {
			server.Policy = report.Policy
		}
		err = report.Vouches(server)
	}
	const unsure = "could not find out whether payments go without approval, as the policy allows, "
	switch {
	case err != nil:
		e.problem(fmt.Errorf("the policy lets some payments go without a person, but the server will ask about "+
			"every one until it has passed the canary test (the gate is shut): %w; %s", err, e.howToOpen(executable)))
	case buildErr != nil:
		e.Incomplete = true
		e.warn(unsure+"since the canary's report must be about the server's program (%v); "+
			"give its path with --server", buildErr)
	case hostAddsProfiles:
		e.Incomplete = true
		e.warn(unsure + "since the server adds profiles of its own to the policy; " +
			"its log says at each start if the gate is shut")
	default:
		e.fact("Canary", "the test has passed for this wallet, policy and server, so payments can go without approval")
	}
}

// howToOpen gives the next step towards a passing report. executable is empty if the server's is not known.
func (e *exam) howToOpen(executable string) string {
	commands := e.commands
	commands.ForService = e.lastStart.IsService && executable == e.lastStart.Executable
	canary := func(server string) string {
		return commands.Canary(e.wallet.String(), e.Config.CanaryReport, server)
	}
	switch {
	case e.Config.CanaryReport == "":
		return "set SIGNGUARD_CANARY_REPORT to the path where the report is to be kept, and run doctor again"
	case executable != "":
		return "to test the server, run: " + canary(executable)
	case e.options.WalletServer != "":
		return "if your server is wallet-server, run: " + canary(e.options.WalletServer)
	}
	return "to get the command that tests your server, run doctor again with --server and the server's path"
}

// hashOf returns what [evidence.Build] returns in the program at path.
func hashOf(path string) (string, error) {
	if path == "" {
		return "", errors.New("no server has started with this ledger lately")
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", errors.New("that is not where it was last started from")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", errors.New("this user can't read that")
	}
	defer file.Close()
	build, err := evidence.BuildOf(file)
	if err != nil {
		return "", errors.New("that can't be read to its end")
	}
	return build, nil
}
