package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

const maxReason = 280

func denialText(id string) []byte { return []byte("\xffsignsafe denial v1\n" + id) }

// approve stores the operator's signature. The check here is only for their sake: the guard makes its own.
func (v *visit) approve() error {
	var s signing
	err := v.receive(&s)
	if err != nil {
		return err
	}
	id := v.r.PathValue("id")
	key, err := v.signedByOperator(rows.ApprovalText(id), s.Proof)
	if err != nil {
		return err
	}
	p, err := v.journal.Inspect(v.ctx, id, &v.policy)
	if err != nil {
		return tooLate(err)
	}
	if why := v.whyNotApprove(p); why != "" {
		return problem{http.StatusConflict, why}
	}
	err = v.journal.Endorse(v.ctx, id, rows.Endorsement{Device: key, Proof: s.Proof}, "operator "+v.operator)
	if err != nil {
		return tooLate(err)
	}
	return v.done()
}

func (v *visit) deny() error {
	var s signing
	err := v.receive(&s)
	if err != nil {
		return err
	}
	if utf8.RuneCountInString(s.Reason) > maxReason {
		return problem{http.StatusBadRequest, "The reason is too long. Keep it to 280 characters."}
	}
	id := v.r.PathValue("id")
	_, err = v.signedByOperator(denialText(id), s.Proof)
	if err != nil {
		return err
	}
	err = v.admin.DenyBecause(v.ctx, id, "operator "+v.operator, strings.Join(strings.Fields(s.Reason), " "))
	if err != nil {
		return tooLate(err)
	}
	return v.done()
}

// tooLate rewords a refusal, which is written for a requester.
func tooLate(err error) error {
	if _, isRefusal := errors.AsType[*signguard.Refusal](err); isRefusal {
		return problem{http.StatusConflict, "This request no longer waits, so your answer changed nothing."}
	}
	return err
}

// freeze takes no signature, since it must be quick and can lose nothing.
func (v *visit) freeze() error {
	err := v.admin.Freeze(v.ctx, "operator "+v.operator, "from the console")
	if err != nil {
		return err
	}
	return v.goTo("/")
}

// liftText names what is stopped now, so that a signature can't lift a later freeze.
func (v *visit) liftText(nonce string) ([]byte, error) {
	freeze, err := v.admin.Frozen(v.ctx)
	if err != nil {
		return nil, err
	}
	halts, err := v.admin.Halts(v.ctx)
	if err != nil {
		return nil, err
	}
	stopped, err := json.Marshal([]any{nonce, freeze, halts})
	return append([]byte("\xffsignsafe console lift v1\n"), stopped...), err
}

func (v *visit) lift() error {
	var s signing
	err := v.receive(&s)
	if err != nil {
		return err
	}
	text, err := v.liftText(s.Nonce)
	if err != nil {
		return err
	}
	_, err = v.signedByOperator(text, s.Proof)
	if err != nil {
		return err
	}
	if !v.sessions.useUp(s.Nonce) {
		return errStale
	}
	err = v.admin.Unfreeze(v.ctx, "operator "+v.operator)
	if err != nil {
		return err
	}
	return v.done()
}

func (v *visit) revoke() error {
	notActive := problem{http.StatusConflict, "No active credential has that id. It may have been revoked already."}
	if v.config.IdentitiesFile == "" {
		return notActive
	}
	var revoked []credentials.Entry
	id := v.r.PostFormValue("id")
	err := credentials.Edit(v.config.IdentitiesFile, func(f *credentials.File) error {
		revoked = f.Revoke(id, time.Now())
		if revoked == nil {
			return notActive
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, e := range revoked {
		v.note("operator " + v.operator + " revoked credential " + e.ID() + " of " + e.Identity + " in the console")
	}
	return v.goTo("/limits#identities")
}
