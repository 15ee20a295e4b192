package mcpguard

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

// A call with no idempotency key can't say whether it is a retry. So the ledger lists each proposal until its outcome
// has gone to a client that still waits for it, and meanwhile the same call gets that proposal. The outcome is noted
// just before it is written, so a client can repeat a payment as soon as it has one. Where there is a sign that the
// client had stopped waiting, it is noted as perhaps delivered, and the guard has a person look at a repeat.

const (
	// patience is how long any client is taken to wait for an answer. Some give up later without saying so.
	patience = 10 * time.Second
	// lateCancellation is how long after an answer a client's cancellation of it is still heeded.
	lateCancellation = 10 * time.Second
)

const repeatNotice = "This call made no new payment: it repeats an earlier one whose outcome you never got. " +
	"A second payment that the user really wants needs an idempotency_key. Here is the earlier call's result. "

// answerRepeat answers with an earlier proposal of the same call.
func (c *call) answerRepeat(earlier *signguard.Proposal) *mcp.CallToolResult {
	answer := c.advance(earlier, "")
	r := resultIn(answer)
	if r == nil {
		return answer
	}
	r.Message = repeatNotice + r.Message
	return r.forSDK()
}

// resultIn returns nil if the answer is a form.
func resultIn(answer *mcp.CallToolResult) (r *Result) {
	encoded, _ := answer.StructuredContent.(json.RawMessage)
	if json.Unmarshal(encoded, &r) != nil {
		return nil
	}
	return r
}

// enter notes a call with no idempotency key as running. isBeside reports that the same call is running already, for a
// client that seems to wait for it. Then both may be meant, or the client may have given up on the first.
func (c *call) enter() (isBeside bool, leave func()) {
	other, isTaken := c.host.running.LoadOrStore(c.deliveryKey, c)
	if !isTaken {
		return false, func() { c.host.running.Delete(c.deliveryKey) }
	}
	first := other.(*call)
	first.doubt(c.ctx)
	return first.wanted.Err() == nil && !first.mayBeGone(), func() {}
}

// A delivery is the outcome that a visit's answer gives, if any.
type delivery struct {
	mu         sync.Mutex
	proposal   string
	noted      signguard.Delivery // what the ledger says
	isDoubtful bool
}

// A requestName tells a request from all others. A client may write the same id as a number of any type.
type requestName struct {
	session mcp.Session
	id      string
}

func nameOf(session mcp.Session, id any) requestName {
	if number, isFloat := id.(float64); isFloat {
		id = int64(number)
	}
	return requestName{session, fmt.Sprint(id)}
}

// handOver notes that the call's answer is about to be written, if that gives a proposal's outcome.
func (c *call) handOver(answer *mcp.CallToolResult) {
	r := resultIn(answer)
	if r == nil || len(r.Outcomes) == 0 || r.Status == signguard.StatusUnknown {
		return
	}
	name := nameOf(c.request.Session, c.request.GetID().Raw())
	c.host.answered.Store(name, c.visit)
	time.AfterFunc(lateCancellation, func() { c.host.answered.CompareAndDelete(name, c.visit) })
	if c.wanted.Err() != nil {
		return
	}
	c.delivery.mu.Lock()
	c.delivery.proposal = r.Proposal
	c.delivery.mu.Unlock()
	if c.mayBeGone() { // only a write that succeeds can show that the client still reads
		c.doubt(c.ctx)
		return
	}
	if time.Since(c.arrived) > patience {
		c.doubt(c.ctx)
	}
	c.noteDelivery(c.ctx, true)
	if c.mayBeGone() { // it left while the ledger was written
		c.doubt(c.ctx)
	}
}

// cancelledLate doubts the delivery of an answer that its client cancels. Some cancel what they have had, too.
func (h *Host) cancelledLate(ctx context.Context, session mcp.Session, id any) {
	if v, ok := h.answered.Load(nameOf(session, id)); ok {
		v.(*visit).doubt(ctx)
	}
}

// doubt keeps the visit's answer from counting as more than perhaps delivered.
func (v *visit) doubt(ctx context.Context) {
	d := &v.delivery
	d.mu.Lock()
	d.isDoubtful = true
	wasNoted := d.noted == signguard.Delivered
	d.mu.Unlock()
	if wasNoted {
		v.noteDelivery(ctx, true)
	}
}

// noteDelivery does nothing unless the visit's answer gives an outcome, and the ledger says otherwise.
func (v *visit) noteDelivery(ctx context.Context, isWritten bool) {
	d := &v.delivery
	d.mu.Lock()
	defer d.mu.Unlock()
	state := signguard.Delivered
	switch {
	case !isWritten:
		state = signguard.NotDelivered
	case d.isDoubtful:
		state = signguard.MaybeDelivered
	}
	if d.proposal == "" || d.noted == state {
		return
	}
	err := v.host.guard.SetDelivery(ctx, d.proposal, state, signguard.As(v.Identity))
	if err != nil {
		v.host.logger.WarnContext(ctx, "mcpguard could not note whether a result was delivered", "error", err)
		return
	}
	d.noted = state
}
