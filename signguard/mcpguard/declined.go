package mcpguard

import (
	"fmt"
	"time"

	"github.com/signsafe/signsafe/signguard"
)

// declineMemory is how long a repeat of a declined call may go on to an operator.
const declineMemory = 15 * time.Minute

// declined handles a declined form where operators are listed. Some clients decline every form without showing it,
// and nothing tells that from a person's no. So the proposal ends, but if the call is repeated and declined again,
// the new proposal stays pending. Only an operator's signature, or a form that is accepted, can then execute it.
func (c *call) declined(p *signguard.Proposal) *Result {
	key := fmt.Sprintln(c.Identity, p.Tool, p.Preview.Intent.Spend, p.Preview.Intent.To)
	earlier, _ := c.host.declines.Get(key)
	now, err := c.host.guard.Status(c.ctx, p.ID, signguard.As(c.Identity))
	if time.Since(earlier) < declineMemory && err == nil && !now.Endorsed {
		_ = c.host.note(c.ctx, c.visit, signguard.StatusPending, "the form was declined again: "+p.ID)
		return c.unlessExecuted(p, c.host.waiting(p, "The client declined the form again. If the user saw it and "+
			"said no, leave it at that."))
	}
	c.host.declines.Put(key, time.Now())
	r := c.decide(p, false)
	if r.Status == signguard.StatusRefused && r.Violations[0].Code == signguard.CodeApprovalDenied {
		r.Message = "The approval form was declined, and nothing was sent. If the user said no, don't ask again. " +
			"Some clients decline forms that they never show: if the user saw none, repeat this call, " +
			"and an operator can then approve the new proposal at a terminal."
	}
	return r
}
