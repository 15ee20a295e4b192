package mcpguard

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
)

const staleReport = 30 * 24 * time.Hour

func (h *Host) describe() evidence.Server {
	build, err := evidence.Build()
	if err != nil {
		h.logger.Warn("mcpguard can't read its own executable, so no canary report will open the gate", "error", err)
	}
	return evidence.Server{
		Wallet: h.guard.Wallet().String(), Cluster: string(h.guard.Cluster()), Build: build, Policy: h.policy.Digest(),
		MaxSOL: signguard.FormatAmount(h.policy.MaxSpend[signguard.SOL], 9), MaxMessage: h.options.MaxMessage,
	}
}

// aboutFor adds the tokens that an identity may know of.
func (h *Host) aboutFor(a *account) evidence.Server {
	s := h.about()
	for asset := range h.policy.MaxSpend {
		if asset != signguard.SOL && (a.rights == nil || slices.Contains(a.rights.Assets, asset)) {
			s.Mints = append(s.Mints, asset.String())
		}
	}
	slices.Sort(s.Mints)
	return s
}

// gateShut returns why a person must approve what policy would let pass without one, or "".
// A model reads the reason, so paths go to the log only.
func (h *Host) gateShut(ctx context.Context) string {
	onMainnet := h.guard.Cluster().Genesis() == simulate.Mainnet.Genesis()
	if h.policy.Gate == signguard.GateOff || h.policy.Gate == signguard.GateOnMainnet && !onMainnet {
		return ""
	}
	const remedy = "; nothing is spent unattended until signguard canary passes"
	if h.options.CanaryReport == "" {
		return "SIGNGUARD_CANARY_REPORT is not set" + remedy
	}
	report, err := evidence.Read(h.options.CanaryReport)
	if errors.Is(err, fs.ErrNotExist) {
		return "there is no canary report yet" + remedy
	} else if err != nil {
		h.logger.WarnContext(ctx, "mcpguard can't use the canary's report", "error", err)
		return "the canary's report can't be used, as the server's log explains" + remedy
	}
	if err := report.Vouches(h.about()); err != nil {
		return err.Error() + remedy
	}
	if age := time.Since(report.Time); age > staleReport {
		h.staleWarns.Do(func() {
			h.logger.WarnContext(ctx, "the canary's report is old; run signguard canary again", "days", int(age.Hours()/24))
		})
	}
	return ""
}

// announceGate tells the operator at the start what they would otherwise learn at night.
func (h *Host) announceGate(ctx context.Context) error {
	if h.policy.Gate == signguard.GateOff {
		return h.guard.Note(ctx, signguard.Note{Detail: "the policy turns the gate off: unattended spending needs no canary report"})
	}
	if a := h.policy.Approval; len(a.Unattended) > 0 || a.By == signguard.ByToken {
		if why := h.gateShut(ctx); why != "" {
			h.logger.WarnContext(ctx, "the gate is shut, so every spend needs a person", "why", why)
		}
	}
	return nil
}
