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

// A call with no idempotency key can't say whether it is a retry. So the ledger lists its proposal as undelivered
// until its outcome is handed to a client that still waits for it, and meanwhile the same call gets that proposal.
// An outcome is noted as delivered just before it is written, so a client can repeat a payment as soon as it has one.
// That is taken back if the write fails, or if the client's cancellation crosses the answer.

const (
	repeatNotice = "This call made no new payment: it repeats an earlier one whose outcome you never got. " +
		"Here is that one's result. "
	mayBeRepeat = "it may repeat an earlier call whose outcome the requester doesn't have yet"
)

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

// enter notes a call with no idempotency key as running. It returns the same call, if that is running already.
func (c *call) enter() (twin *call, leave func()) {
	other, isTaken := c.host.running.LoadOrStore(c.deliveryKey, c)
	if isTaken {
		return other.(*call), func() {}
	}
	return nil, func() { c.host.running.Delete(c.deliveryKey) }
}

func (c *call) isAwaited() bool { return c.wanted.Err() == nil && !c.mayBeGone() }

// A delivery is the outcome that a visit's answer gives, if any.
type delivery struct {
	mu          sync.Mutex
	proposal    string
	isNoted     bool // as delivered
	isCancelled bool
}

// lateCancellation is how long after an answer a client's cancellation of it is still heeded.
const lateCancellation = 10 * time.Second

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
	if !c.mayBeGone() { // otherwise only a write that succeeds shows that the client still reads
		c.setDelivered(c.ctx, true)
	}
}

// cancelledLate takes back the delivery of an answer that its client had stopped waiting for.
func (h *Host) cancelledLate(ctx context.Context, session mcp.Session, id any) {
	found, ok := h.answered.Load(nameOf(session, id))
	if !ok {
		return
	}
	v := found.(*visit)
	v.delivery.mu.Lock()
	v.delivery.isCancelled = true
	v.delivery.mu.Unlock()
	v.setDelivered(ctx, false)
}

// setDelivered does nothing unless the visit's answer gives an outcome, and the ledger says otherwise.
func (v *visit) setDelivered(ctx context.Context, delivered bool) {
	d := &v.delivery
	d.mu.Lock()
	defer d.mu.Unlock()
	delivered = delivered && !d.isCancelled
	if d.proposal == "" || d.isNoted == delivered {
		return
	}
	err := v.host.guard.SetDelivered(ctx, d.proposal, delivered, signguard.As(v.Identity))
	if err != nil {
		v.host.logger.WarnContext(ctx, "mcpguard could not note whether a result was delivered", "error", err)
		return
	}
	d.isNoted = delivered
}
