package live

import (
	"context"
	"fmt"
	"time"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/policy"
)

// acceptanceLifetime is how long a server may take to see an acceptance, which covers clocks that disagree.
const acceptanceLifetime = 10 * time.Minute

// A reading is the policy file's content, or why that can't be had. The zero reading is none.
type reading struct {
	isTaken       bool
	text, problem string
}

// lookAtPolicy judges each content once. It tries a failed one again, since a node or the ledger may have been down.
func (w *Watcher) lookAtPolicy(ctx context.Context) {
	if w.Settings.PolicyFile == "" {
		return
	}
	data, err := policyfile.Bytes(w.Settings.PolicyFile)
	previous := w.read
	w.read = reading{isTaken: true, text: string(data)}
	if err != nil {
		w.read.problem = err.Error()
	}
	switch {
	case w.read != previous: // it may be half saved
		return
	case w.read != w.judged || w.status.Problem != "" && time.Since(w.judgedAt) >= retryEvery:
		w.judged = w.read
		w.judgedAt = time.Now()
		if err == nil {
			err = w.judge(ctx, data)
		}
	case w.waiting != nil:
		err = w.adoptIfAccepted(ctx)
	default:
		return
	}
	w.noteProblem(ctx, err)
}

// judge adopts a file that allows nothing new, and sets any other aside for an operator.
func (w *Watcher) judge(ctx context.Context, data []byte) error {
	p, err := w.parse(ctx, data)
	if err != nil {
		return err
	}
	if p.Digest() == w.status.Waiting {
		return nil
	}
	w.waiting = nil
	w.status.Waiting = ""
	if p.Digest() == w.status.File {
		return nil
	}
	next, err := policy.Snapshot(w.withHostsProfiles(p))
	if err != nil {
		return err
	}
	changes := policydiff.Between(new(w.Guard.Policy()), next, w.Guard.Cluster())
	if !changes.AreLooser() {
		return w.adopt(ctx, p, "")
	}
	w.waiting = &p
	w.status.Waiting = p.Digest()
	const notUsed = "the policy file may allow more than the policy in force, so none of it is used yet"
	w.Logger.WarnContext(ctx, notUsed, "changes", changes.String(), "run", w.commands.Command("policy", "--accept"))
	err = w.journal.RecordUnusedPolicy(ctx, w.status.Wallet, signguard.StatusPending, notUsed+": "+changes.String())
	w.warn(ctx, "record that the policy file waits", err)
	return nil
}

func (w *Watcher) parse(ctx context.Context, data []byte) (p signguard.Policy, err error) {
	file, err := policyfile.Parse(w.Settings.PolicyFile, data, w.Guard.Cluster())
	if err != nil {
		return p, err
	}
	ctx, cancel := context.WithTimeout(ctx, announceEvery)
	defer cancel()
	p, _, err = file.Resolve(ctx, w.Simulator)
	if err != nil {
		return p, err
	}
	return p, edge.CheckPolicyNames(w.Guard.Redactor(), p)
}

// adopt puts a file's policy in force. by names the operator who accepted it, if one had to.
func (w *Watcher) adopt(ctx context.Context, p signguard.Policy, by string) error {
	next := w.withHostsProfiles(p)
	if err := w.Guard.SetPolicy(caller.AsOperator(ctx, by), next); err != nil {
		return err
	}
	w.since = time.Now()
	w.waiting = nil
	w.status.Waiting = ""
	w.status.Policy = next.Digest()
	w.status.File = p.Digest()
	w.Logger.InfoContext(ctx, "the policy file has changed, and is now in force", "version", w.status.File[:12])
	_, err := w.journal.TakeSource(ctx, w.status.Wallet, w.Settings.PolicyFile, new(w.Guard.Policy()))
	w.warn(ctx, "note the new policy for the next start", err)
	return nil
}

func (w *Watcher) adoptIfAccepted(ctx context.Context) error {
	a, err := w.journal.Acceptance(ctx, w.status.Waiting)
	if err != nil || a == nil {
		return nil //nolint:nilerr // a ledger that is down is reported by whatever needs it
	}
	by, counts := w.acceptor(a)
	if !counts {
		return nil
	}
	file := w.status.Waiting
	if err := w.adopt(ctx, *w.waiting, by); err != nil {
		return err
	}
	w.accepted[file] = a.Time
	return nil
}

// acceptor returns who accepted the waiting file, if that counts. It must be newer than the policy in force, and signed
// by one of that policy's operators if it has any. So writing the file and the ledger is not enough then.
func (w *Watcher) acceptor(a *rows.Acceptance) (by string, counts bool) {
	isUsed := !a.Time.After(w.accepted[w.status.Waiting])
	if isUsed || !a.Time.After(w.since) || time.Since(a.Time).Abs() > acceptanceLifetime {
		return "", false
	}
	approval := w.Guard.Policy().Approval
	if !approval.HasOperators() {
		return a.By, true
	}
	if a.Endorsement == nil {
		return "", false
	}
	key := a.Endorsement.Key
	name := approval.OperatorOf(key.String())
	isSigned := key.Verify(rows.AcceptanceText(w.status.Waiting, a.Time), a.Endorsement.Signature)
	return "operator " + name, name != "" && isSigned
}

// noteProblem is loud about each new reason why the file can't be used. A nil error clears it.
func (w *Watcher) noteProblem(ctx context.Context, err error) {
	if err == nil {
		w.status.Problem = ""
		return
	}
	w.waiting = nil
	w.status.Waiting = ""
	problem := err.Error() // the logger and the journal mask it
	if problem == w.status.Problem || ctx.Err() != nil {
		return
	}
	w.status.Problem = problem
	const kept = "the policy file can't be used, so the server keeps the policy that it has, and would not start again"
	w.Logger.ErrorContext(ctx, kept, "error", problem)
	err = w.journal.RecordUnusedPolicy(ctx, w.status.Wallet, signguard.StatusRefused, fmt.Sprint(kept, ": ", problem))
	w.warn(ctx, "record that the policy file is broken", err)
}
