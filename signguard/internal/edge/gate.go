package edge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
)

// oldReport is the age at which a report earns a warning. It still opens the gate.
const oldReport = 30 * 24 * time.Hour

// A Gate lets a guard spend unattended only while a canary's report vouches for this wallet, build and policy.
// See [signguard.GateMode]. It is safe for concurrent use.
type Gate struct {
	// Server returns what a report must be about. The first call reads the whole executable.
	Server func() evidence.Server

	guard       *signguard.Guard
	policy      signguard.Policy
	report      string
	logger      *slog.Logger
	ageWarnings rate.Sometimes
}

// NewGate returns the gate that the report at a path opens. The logger must redact.
// It fails if the policy turns the gate off and that can't be recorded.
func NewGate(ctx context.Context, guard *signguard.Guard, report string, logger *slog.Logger) (*Gate, error) {
	g := &Gate{
		guard: guard, policy: guard.Policy(), report: report, logger: logger,
		ageWarnings: rate.Sometimes{Interval: 24 * time.Hour},
	}
	g.Server = sync.OnceValue(g.describe)
	if g.policy.Gate == signguard.GateOff {
		const detail = "the policy turns the gate off: unattended spending needs no canary report"
		if err := guard.Note(ctx, signguard.Note{Detail: detail}); err != nil {
			return nil, fmt.Errorf("record that the gate is off: %w", err)
		}
	}
	// Tell the operator at the start what they would otherwise learn at night.
	if len(g.policy.Approval.Unattended) > 0 || g.policy.Approval.By == signguard.ByToken {
		why := g.WhyShut(ctx)
		if why != "" {
			logger.WarnContext(ctx, "the gate is shut, so every spend needs a person", "why", why)
		}
	}
	return g, nil
}

func (g *Gate) describe() evidence.Server {
	build, err := evidence.Build()
	if err != nil {
		g.logger.Warn("the server can't read its own executable, so no canary report will open the gate", "error", err)
	}
	return evidence.Server{
		Wallet: g.guard.Wallet().String(), Cluster: string(g.guard.Cluster()), Build: build, Policy: g.policy.Digest(),
		MaxSOL: signguard.FormatAmount(g.policy.MaxSpend[signguard.SOL], 9),
	}
}

// WhyShut returns why a person must approve what policy would let pass without one, or "".
// It reads the report anew each time. A model reads the reason, so paths go to the log only.
func (g *Gate) WhyShut(ctx context.Context) string {
	onMainnet := g.guard.Cluster().Genesis() == simulate.Mainnet.Genesis()
	if g.policy.Gate == signguard.GateOff || g.policy.Gate == signguard.GateOnMainnet && !onMainnet {
		return ""
	}
	const remedy = "; nothing is spent unattended until signguard canary passes"
	if g.report == "" {
		return "SIGNGUARD_CANARY_REPORT is not set" + remedy
	}
	report, err := evidence.Read(g.report)
	if errors.Is(err, fs.ErrNotExist) {
		return "there is no canary report yet" + remedy
	}
	if err != nil {
		g.logger.WarnContext(ctx, "the server can't use the canary's report", "error", err)
		return "the canary's report can't be used, as the server's log explains" + remedy
	}
	if err := report.Vouches(g.Server()); err != nil {
		return err.Error() + remedy
	}
	if age := time.Since(report.Time); age > oldReport {
		g.ageWarnings.Do(func() {
			days := int(age.Hours() / 24)
			g.logger.WarnContext(ctx, "the canary's report is old; run signguard canary again", "days", days)
		})
	}
	return ""
}
