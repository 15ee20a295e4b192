package service

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/answer"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

// lastLook returns the context for a look at the ledger that is taken even if the request's time is up.
func (v *visit) lastLook() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(v.ctx), 2*time.Second)
}

// proposal returns the identity's own proposal that the path names. If there is none it answers, and returns nil.
func (v *visit) proposal() *signguard.Proposal {
	p, err := v.guard.Status(v.ctx, v.r.PathValue("id"))
	if err == nil {
		return p
	}
	r := notLookedUp(err)
	if r.Status != signguard.StatusRefused {
		v.reply(r)
		return nil
	}
	v.noteRefusal(r.Violations[0].Message)
	v.answer(http.StatusNotFound, r)
	return nil
}

// status answers once there is something to do or to know about a proposal, or after ?wait= seconds.
func (v *visit) status() {
	wait, err := v.patience()
	if err != nil {
		v.refuse(err)
		return
	}
	p := v.proposal()
	if p == nil {
		return
	}
	mayGoOn := func() bool { return v.lifetime.Err() == nil && edge.StillAdmitted(v.ctx) }
	r := v.standing(answer.Await(v.ctx, v.guard, p, wait, mayGoOn))
	switch {
	case !edge.StillAdmitted(v.ctx):
		v.reject(http.StatusUnauthorized, "the credential is no longer valid")
	case r.Status == signguard.StatusLanded, r.Status == signguard.StatusFailed:
		v.deliver(r)
	default:
		v.answer(http.StatusOK, r)
	}
}

// patience returns how long the caller asks to wait, cut so that the last look is still within the request's time.
func (v *visit) patience() (time.Duration, error) {
	query := v.r.URL.Query()
	if !query.Has("wait") {
		return 0, nil
	}
	seconds, err := strconv.ParseUint(query.Get("wait"), 10, 16)
	if err != nil {
		return 0, answer.BadArgument("wait", errors.New("it must be a whole number of seconds"))
	}
	return min(time.Duration(seconds)*time.Second, v.wait*9/10), nil
}

// confirm executes a proposal that has its approval. Calling it is not one.
func (v *visit) confirm() {
	var token string
	if len(v.body) > 0 {
		err := confirmArguments(&token).decode(v.body)
		if err != nil {
			v.refuse(err)
			return
		}
	}
	p := v.proposal()
	switch {
	case p == nil:
	case p.Tool != signTool && p.Tool != sendTool:
		v.reject(http.StatusForbidden, "the proposal was not made through this service; confirm it where it was")
	case v.use(p.Tool):
		v.deliver(v.execute(p, token))
	}
}

func confirmArguments(token *string) arguments { return arguments{"token": {token, "a string"}} }

// execute takes a stored proposal as far as it goes, and never asks the guard's own approver.
func (v *visit) execute(p *signguard.Proposal, token string) *result {
	switch {
	case p.Status != signguard.StatusPending:
		return v.standing(p)
	case v.probe() != "":
		return ended(p, answer.CodeDryRun, answer.DryRun)
	}
	receipt, err := v.guard.Execute(v.ctx, p.ID, signguard.ApprovedBy(nil), signguard.WithToken(token))
	if err != nil {
		return v.afterFailure(p, err)
	}
	return executed(p, receipt)
}

// cancel withdraws a proposal. It answers 200 only if nothing can pay that any more.
func (v *visit) cancel() {
	p := v.proposal()
	if p == nil {
		return
	}
	if v.probe() != "" {
		v.reply(ended(p, answer.CodeDryRun, answer.DryRun))
		return
	}
	err := v.guard.Cancel(v.ctx, p.ID)
	if err == nil {
		v.answer(http.StatusOK, ended(p, signguard.CodeProposalInvalid, answer.Cancelled))
		return
	}
	r := v.afterFailure(p, err)
	r.Message = "It could not be cancelled. " + r.Message
	v.answer(http.StatusConflict, r)
}

// afterFailure looks at a proposal again, since it may still be paid, or a racing retry may have paid it.
func (v *visit) afterFailure(p *signguard.Proposal, failure error) *result {
	ctx, cancel := v.lastLook()
	defer cancel()
	now, err := v.guard.Status(ctx, p.ID)
	if err != nil {
		return notLookedUp(err).about(p)
	}
	return v.after(now, refusalOf(failure))
}

// after returns a refusal only if nothing has paid the proposal, and nothing can.
func (v *visit) after(p *signguard.Proposal, refused *result) *result {
	switch {
	case p.Receipt != nil:
		return v.standing(p)
	case p.Status != signguard.StatusPending:
		return refused.about(p)
	}
	r := v.standing(p)
	r.Violations = refused.Violations
	r.Message = answer.Reasons(refused.Violations) + " " + r.Message
	return r
}
