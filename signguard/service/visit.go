package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

const (
	maxInFlight = 128 // of one identity, long polls included
	writeTime   = 30 * time.Second
	noteTime    = 15 * time.Second
)

// An account is how much of the service one identity is using. Requests with no credential share one.
type account struct {
	rejected *edge.Pacer
	inFlight atomic.Int32
}

// A visit is one request.
type visit struct {
	*Service
	w        http.ResponseWriter
	r        *http.Request
	identity string          // empty only if the request has no valid credential, and then no route is served
	lifetime context.Context // the handler's

	// These are set once the request is admitted to a route.
	ctx  context.Context
	tool string
	body []byte
}

func identityOf(r *http.Request) string { return caller.Of(r.Context()).Identity }

func (v *visit) account() *account {
	found, known := v.accounts.Load(v.identity)
	if !known {
		found, _ = v.accounts.LoadOrStore(v.identity, &account{rejected: edge.NewPacer()})
	}
	return found.(*account)
}

// probe returns the id that a canary gave the request, or "".
func (v *visit) probe() string {
	ids := v.r.Header.Values(evidence.ProbeHeader)
	if ids == nil {
		return ""
	}
	return cmp.Or(ids[0], "(no id)")
}

// serve takes an identity's request to its route.
func (v *visit) serve() {
	defer v.survive()
	inFlight := &v.account().inFlight
	running := inFlight.Add(1)
	defer inFlight.Add(-1)
	route, methods := findRoute(v.r)
	switch {
	case running > maxInFlight:
		v.w.Header().Set("Retry-After", "1")
		v.reject(http.StatusTooManyRequests, fmt.Sprintf("more than %d requests at once; slow down", maxInFlight))
	case methods != nil:
		v.w.Header().Set("Allow", strings.Join(methods, ", "))
		v.reject(http.StatusMethodNotAllowed, "this route takes only "+strings.Join(methods, " or "))
	case route == nil:
		v.reject(http.StatusNotFound, "there is no such route; /v1/openapi.json lists them")
	default:
		ctx, cancel := context.WithTimeout(v.r.Context(), v.wait)
		defer cancel()
		v.ctx = ctx
		if v.use(route.tool) && v.receive() && v.admit() {
			route.serve(v)
		}
	}
}

// use makes the visit a call of a tool, which the guard then records. It answers if the identity lacks that.
func (v *visit) use(tool string) bool {
	if tool == "" {
		return true
	}
	v.tool = tool
	if !v.may(tool) {
		v.reject(http.StatusForbidden,
			fmt.Sprintf("this identity may not %s; the wallet's owner can add %[1]q to its tools", tool))
		return false
	}
	who := caller.Of(v.ctx)
	who.Tool = tool
	v.ctx = caller.With(v.ctx, who)
	return true
}

// admit records a canary's request. Any other is recorded by the guard if it asks for a signature, in the same write
// as its reservation or its refusal.
func (v *visit) admit() bool {
	if v.probe() == "" || v.note("", v.r.Method+" "+v.r.URL.Path) == nil {
		return true
	}
	v.reject(http.StatusServiceUnavailable, "the audit record can't be written; see the service's log")
	return false
}

// survive answers for a route that panicked, perhaps after a payment.
func (v *visit) survive() {
	cause := recover()
	if cause == nil {
		return
	}
	v.logger.Error("a request panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
	v.answer(http.StatusInternalServerError, &result{
		Status: signguard.StatusUnknown, Message: "The service failed, as its log explains. " + answer.NotLookedUp,
	})
}

// reject answers a request that never reached the guard, and records it. The reason quotes nothing of the request.
func (v *visit) reject(status int, reason string) {
	code := answer.CodeInvalidArguments
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		code = signguard.CodeIdentityNotAllowed
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		code = answer.CodeCouldNotCheck
	}
	v.noteRefusal(reason)
	if v.r.ContentLength != 0 && v.body == nil {
		v.w.Header().Set("Connection", "close") // so that the answer doesn't wait for the body
	}
	v.answer(status, &result{
		Status: signguard.StatusRefused, Violations: []signguard.Violation{{Code: code, Message: reason}},
		Message: "The request was turned away: " + reason + ". " + answer.SignedNothing,
	})
}

// refuse answers with an error that the guard has not recorded.
func (v *visit) refuse(err error) {
	r := refusalOf(err)
	v.noteRefusal(string(r.Violations[0].Code) + ": " + r.Violations[0].Message)
	v.reply(r)
}

// noteRefusal keeps to the identity's own pace, so that one's flood can't hide another's refusals.
func (v *visit) noteRefusal(why string) {
	v.account().rejected.Note(why, func(detail string) { _ = v.note(signguard.StatusRefused, detail) })
}

// note adds to the audit chain, even if the caller has gone.
func (v *visit) note(status signguard.Status, detail string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.r.Context()), noteTime)
	defer cancel()
	err := v.guard.Note(ctx, signguard.Note{
		Identity: v.identity, Anonymous: v.identity == "", Tool: v.tool, Status: status,
		Probe: credentials.Mask(v.probe()), Detail: credentials.Mask(detail),
	})
	if err != nil {
		v.logger.WarnContext(ctx, "the service could not write to the audit record", "error", err)
	}
	return err
}

// reply answers with the HTTP status that goes with a result.
func (v *visit) reply(r *result) { v.answer(r.httpStatus(), r) }

// answer masks a result's texts, and writes it in the form that the route's clients read.
func (v *visit) answer(status int, r *result) {
	mask := func(text string) string { return credentials.Mask(v.guard.Redactor().String(text)) }
	r.Message = mask(r.Message)
	r.Preview = mask(r.Preview)
	for i := range r.Violations {
		r.Violations[i].Message = mask(r.Violations[i].Message)
	}
	if isTransit(v.r) {
		v.transitError(status, r)
		return
	}
	v.write(status, r)
}

func (v *visit) write(status int, value any) {
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(writeTime))
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(value) // only the connection can fail, and then nobody is left to tell
}
