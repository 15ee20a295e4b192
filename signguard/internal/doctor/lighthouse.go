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
	const instead = "so relative_floors has no effect, and swaps are sent one at a time"
	why := lighthouse.WhyDistrusted(d, p.LighthouseSlot)
	switch {
	case !d.Deployed:
		e.warn("%s, %s", why, instead)
	case why != "":
		e.warn("%s, %s; to trust this deployment, and %s, who can replace it, set lighthouse_slot = %d",
			why, instead, d.Authority, d.Slot)
	case d.Authority.IsZero():
		e.fact(topic, "it is immutable, so it is used, and swaps need not wait for each other")
	default:
		e.fact(topic, "it matches lighthouse_slot = %d, so it is used, and swaps need not wait for each other; "+
			"%s can upgrade it, and could then steal through a transaction that has not landed yet",
			d.Slot, d.Authority)
	}
}
