package edge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/simulate"
)

// oldReport is the age at which a report earns a warning. It still opens the gate.
const oldReport = 30 * 24 * time.Hour

// A Gate lets a guard spend unattended only while a canary's report vouches for this wallet and build, and for
// this policy or a looser one. See [signguard.GateMode]. It is safe for concurrent use.
type Gate struct {
	guard  *signguard.Guard
	policy func() *signguard.Policy
	build  func() string
	// covered is the latest pair of a report's policy and one in force that is no looser.
	covered     atomic.Pointer[[2]string]
	report      string
	commands    cmdline.Writer
	logger      *slog.Logger
	ageWarnings rate.Sometimes
}

// NewGate returns the gate that the report at a path opens. The logger must redact.
// It fails if the policy turns the gate off and that can't be recorded.
func NewGate(
	ctx context.Context, guard *signguard.Guard, report string, commands cmdline.Writer, logger *slog.Logger,
) (*Gate, error) {
	g := &Gate{
		guard: guard, policy: Follow(guard), report: report, commands: commands, logger: logger,
		ageWarnings: rate.Sometimes{Interval: 24 * time.Hour},
	}
	g.build = sync.OnceValue(g.readBuild)
	if g.policy().Gate == signguard.GateOff {
		const detail = "the policy turns the gate off: unattended spending needs no canary report"
		if err := guard.Note(ctx, signguard.Note{Detail: detail}); err != nil {
			return nil, fmt.Errorf("record that the gate is off: %w", err)
		}
	}
	if !GateMatters(guard) {
		return g, nil
	}
	// Only doctor reads this note, and it says so if there is none.
	_ = guard.Note(ctx, Start{executable(), len(g.policy().Profiles), commands.ForService}.note())
	// Tell the operator at the start what they would otherwise learn at night.
	why := g.WhyShut(ctx)
	if why != "" {
		logger.WarnContext(ctx, "the gate is shut, so every spend needs a person", "why", why, "run", g.remedy())
	}
	return g, nil
}

func applies(mode signguard.GateMode, cluster simulate.Cluster) bool {
	onMainnet := cluster.Genesis() == simulate.Mainnet.Genesis()
	return mode == signguard.GateAlways || mode == signguard.GateOnMainnet && onMainnet
}

// GateMatters reports whether a shut gate would hold back anything that the guard's policy allows without a person.
func GateMatters(guard *signguard.Guard) bool {
	p := guard.Policy()
	return applies(p.Gate, guard.Cluster()) && (len(p.Approval.Unattended) > 0 || p.Approval.By == signguard.ByToken)
}

func (g *Gate) readBuild() string {
	build, err := evidence.Build()
	if err != nil {
		g.logger.Warn("the server can't read its own executable, so no canary report will open the gate", "error", err)
	}
	return build
}

// Server returns what a report must be about. The first call reads the whole executable.
func (g *Gate) Server() evidence.Server {
	return evidence.Server{
		Wallet: g.guard.Wallet().String(), Cluster: string(g.guard.Cluster()), Build: g.build(),
		Policy: g.guard.PolicyDigest(),
		MaxSOL: maxSOL(g.policy()),
	}
}

// maxSOL returns an amount above which a payment must be refused. Under a cap in dollars alone, that depends on the
// price, so it is more SOL than there is.
func maxSOL(p *signguard.Policy) string {
	lamports, isNamed := p.MaxSpend[signguard.SOL]
	if _, inDollars := p.MaxSpend[signguard.USD]; inDollars && !isNamed {
		return "9000000000"
	}
	return signguard.FormatAmount(lamports, 9)
}

// remedy returns the command that opens the gate, or else the one that says what is missing for that.
func (g *Gate) remedy() string {
	if g.report == "" {
		return g.commands.Command("doctor")
	}
	return g.commands.Canary(g.guard.Wallet().String(), g.report, executable())
}

// WhyShut returns why a person must approve what policy would let pass without one, or "".
// It reads the report anew each time. A model reads the reason, so paths go to the log only.
func (g *Gate) WhyShut(ctx context.Context) string {
	if !applies(g.policy().Gate, g.guard.Cluster()) {
		return ""
	}
	const until = "; every payment needs approval until the server passes the signguard canary test"
	report, err := ReadReport(g.report)
	if errors.Is(err, errUnusable) {
		g.logger.WarnContext(ctx, "the server can't use the canary's report", "error", err)
		return errUnusable.Error() + ", as the server's log explains" + until
	}
	if err == nil {
		err = report.Vouches(g.asTested(ctx, report))
	}
	if err != nil {
		return err.Error() + until
	}
	if age := time.Since(report.Time); age > oldReport {
		g.ageWarnings.Do(func() {
			days := int(age.Hours() / 24)
			g.logger.WarnContext(ctx, "the canary's report is old; test the server again",
				"days", days, "run", g.remedy())
		})
	}
	return ""
}

// asTested describes the server under the report's policy, if the one in force allows nothing that that one didn't.
func (g *Gate) asTested(ctx context.Context, report *evidence.Report) evidence.Server {
	server := g.Server()
	pair := [2]string{report.Policy, server.Policy}
	known := g.covered.Load()
	isWithin := known != nil && *known == pair
	if !isWithin {
		isWithin, _ = g.guard.IsWithin(ctx, report.Policy) // false after an error, which shuts the gate
	}
	if isWithin && g.guard.PolicyDigest() == server.Policy {
		g.covered.Store(&pair)
		server.Policy = report.Policy
	}
	return server
}

var errUnusable = errors.New("the canary's report can't be used")

// ReadReport reads the canary's report at a path, which may be empty. An error says why the gate is shut.
func ReadReport(path string) (*evidence.Report, error) {
	if path == "" {
		return nil, errors.New("SIGNGUARD_CANARY_REPORT is not set")
	}
	report, err := evidence.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no canary report yet")
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errUnusable, err)
	}
	return report, nil
}
