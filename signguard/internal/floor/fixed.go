package floor

import (
	"fmt"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// HasRoomForRent reports whether a verdict stands if accounts that are opened idempotently have been closed by then.
// earlier are the transactions before it in the request, which draw on the same room.
func HasRoomForRent(v *policy.Verdict, earlier []*simulate.Effects) bool {
	rent := rentAtRisk(v.Effects)
	for _, e := range earlier {
		rent = amount.Add(rent, rentAtRisk(e))
	}
	return exposure{dust: rent}.room(v, nil, simulate.SOL).Loss() == 0
}

// rentAtRisk takes nil for a step of a sequence that can't be simulated yet.
func rentAtRisk(e *simulate.Effects) (lamports uint64) {
	if e == nil {
		return 0
	}
	for _, rent := range e.RentAtRisk {
		lamports = amount.Add(lamports, rent.Lamports)
	}
	return lamports
}

// FixedBounds lists the limits of a transaction whose bytes fix every amount and recipient,
// and that [HasRoomForRent]. It needs no floors.
func FixedBounds(v *policy.Verdict) []record.Bound {
	bounds := limits(v)
	for i, b := range bounds {
		if b.Kind == record.BoundRecipients && len(v.Effects.Reassignable) > 0 {
			bounds[i].Why = fmt.Sprintf("the owner of account %s could give it to someone else first",
				v.Effects.Reassignable[0])
		}
		bounds[i].Enforced = bounds[i].Why == ""
	}
	return bounds
}
