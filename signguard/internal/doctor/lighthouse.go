package doctor

import (
	"context"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/lighthouse"
	"github.com/signsafe/signsafe/simulate"
)

// lighthouse states whether relative floors are used, and whom the operator trusts for that. chain may be nil.
func (e *exam) lighthouse(ctx context.Context, chain *simulate.Simulator, p signguard.Policy) {
	if !p.RelativeFloors || chain == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d, err := chain.Deployment(ctx, lighthouse.ID)
	if !e.problem(err) {
		return
	}
	const topic = "Lighthouse"
	const instead = "so the guard uses stock floors, one transaction at a time"
	why := lighthouse.WhyDistrusted(d, p.LighthouseSlot)
	switch {
	case !d.Deployed:
		e.warn("%s, %s", why, instead)
	case why != "":
		e.warn("%s, %s; to trust this deployment, and %s, who can replace it, set lighthouse_slot = %d",
			why, instead, d.Authority, d.Slot)
	case d.Authority.IsZero():
		e.fact(topic, "it is immutable, so floors are relative")
	default:
		e.fact(topic, "it matches the pin of slot %d, so floors are relative; %s can upgrade it, "+
			"and could then take what a transaction in flight reaches", d.Slot, d.Authority)
	}
}
