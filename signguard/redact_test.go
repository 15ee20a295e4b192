package signguard_test

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

const planted = "planted-secret-5521"

// credentialShaped is known to no redactor.
var credentialShaped = "sgc_" + strings.Repeat("5a", 32)

// A talkativeLedger fails with a secret in its error while it is broken.
type talkativeLedger struct {
	signguard.Ledger
	broken bool
}

func (l *talkativeLedger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if l.broken {
		return errors.New(planted)
	}
	return l.Ledger.Update(ctx, fn)
}

func (l *talkativeLedger) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if l.broken {
		return errors.New(planted)
	}
	return l.Ledger.View(ctx, fn)
}

type talkativeKey struct{ ed25519.PrivateKey }

func (talkativeKey) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) {
	return nil, errors.New("https://user:" + planted + "@kms.example is down")
}

// A secret goes into every field and comes back in every error from below. None may get out.
func TestEveryExitIsRedacted(t *testing.T) {
	t.Parallel()
	var (
		log    bytes.Buffer
		out    []any
		ledger = &talkativeLedger{Ledger: signguard.NewMemoryLedger()}
		to     = guardtest.NewAddress()
		ctx    = t.Context()
		rule   error
	)
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Ledger, c.Logger, c.Redactor = ledger, slog.New(slog.NewTextHandler(&log, nil)), new(configsafe.Redactor)
		c.Rules = []signguard.Rule{func(context.Context, signguard.Review) error { return rule }}
		noError(t, c.Redactor.Add(configsafe.NewSecret(planted)))
	})
	fails := func(errs ...error) {
		t.Helper()
		for i, err := range errs {
			if refusal, _ := errors.AsType[*signguard.Refusal](err); err == nil {
				t.Fatalf("call %d did not fail", i)
			} else {
				out = append(out, err.Error(), refusal)
			}
		}
	}
	filled := d.payment(to, sol)
	filled.Tool, filled.Arguments, filled.AskBecause, filled.IdempotencyKey = planted, must(json.Marshal(planted)), planted, planted
	filled.Secrets = map[string]configsafe.Secret{planted: configsafe.NewSecret("another-value")}
	p := d.propose(filled)
	out = append(out, p, d.propose(signguard.Request{Action: planted}))
	fails(
		second(d.Propose(ctx, signguard.Request{Action: "act", Identity: planted})), second(d.Execute(ctx, planted, signguard.As(planted))),
		second(d.Recall(ctx, signguard.Request{Identity: planted, Tool: planted, IdempotencyKey: strings.Repeat("k", 300)})),
		second(d.SignMessage(ctx, []byte(planted), signguard.SignIn{Domain: planted + ".example"})),
		second(d.SignMessage(ctx, []byte(loginText+planted), signguard.Template{Text: loginText + "{nonce}", Nonce: "other"})),
	)
	keyed := d.payment(to, sol)
	keyed.IdempotencyKey = credentialShaped
	out = append(out, d.propose(keyed))
	fails(second(d.Propose(ctx, signguard.Request{Action: "act", Origin: planted})))
	unsound := d.Policy()
	unsound.Approval.Operators = map[string]solana.PublicKey{planted: d.Wallet()}
	fails(d.SetPolicy(ctx, unsound))
	fails(second(d.SignMessage(caller.With(ctx, caller.Caller{Identity: planted}), []byte(loginText), loginTemplate)))
	noError(t, d.Note(ctx, signguard.Note{Identity: planted, Tool: planted, Arguments: planted, Proposal: planted, Probe: planted, Status: planted, Detail: planted}))

	// From the chain, while a transaction is followed.
	d.node.Intercept(on("getSignatureStatuses", func(r *guardtest.Reply) {
		r.Result.(map[string]any)["value"].([]any)[0].(map[string]any)["err"] = planted
	}))
	out = append(out, d.run(d.payment(to, sol/2)))
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		switch call.Method {
		case "getSignatureStatuses":
			giveUp()
		case "sendTransaction":
			return guardtest.Reply{Error: &jsonrpc.RPCError{Code: -1, Message: planted}}
		}
		return next(call)
	})
	out = append(out, must(d.Execute(waiting, d.propose(d.payment(to, sol/3)).ID)))

	d.node.Intercept(func(guardtest.Call, func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		return guardtest.Reply{Error: &jsonrpc.RPCError{Code: -1, Message: planted}}
	})
	fails(second(signguard.New(ctx, d.config)), second(d.Mints(ctx, to)), d.Settle(ctx), second(d.Sign(ctx, d.pay(to, sol), spend(sol))))
	fails(second(d.BuildTransfer(ctx, signguard.Transfer{To: to, Amount: "1", Memo: planted})))
	fails(second(d.BuildTransfer(ctx, signguard.Transfer{To: to, Amount: planted, Asset: planted})))
	fails(d.Health(ctx).Node)
	d.node.Intercept(nil)
	rule = errors.New(planted)
	fails(second(d.Sign(ctx, d.pay(to, sol), spend(sol))))
	ledger.broken = true
	fails(second(d.Budgets(ctx, "")), second(d.Status(ctx, p.ID)), d.Note(ctx, signguard.Note{}), second(d.Execute(ctx, p.ID)))
	fails(d.Cancel(ctx, p.ID), d.SetDelivery(ctx, p.ID, signguard.Delivered), second(d.Undelivered(ctx, signguard.Request{})))
	stricter := d.Policy()
	stricter.MaxSpend = nil
	fails(d.SetPolicy(ctx, stricter), second(d.IsWithin(ctx, stricter.Digest())), d.Health(ctx).Ledger, second(d.Vitals(ctx)))
	ledger.broken = false

	// An admin knows no secrets, and masks those that it can tell by their place in a URL.
	url := "https://user:" + planted + "@host.example"
	key := talkativeKey{ed25519.PrivateKey(solana.NewWallet().PrivateKey)}
	fails(d.admin.Approve(ctx, p.ID, key), d.admin.AcceptPolicy(ctx, stricter, "ann", key))
	noError(t, errors.Join(d.admin.FreezeIdentity(ctx, "bob", url, url), d.admin.UnfreezeIdentity(ctx, "bob", url)))
	noError(t, errors.Join(d.admin.DenyBecause(ctx, p.ID, url, url), d.admin.Freeze(ctx, url, url), d.admin.Unfreeze(ctx, url)))

	all := string(must(json.Marshal(append(out, d.records())))) + string(d.row("proposal/"+p.ID)) + log.String()
	for _, secret := range []string{planted, credentialShaped} {
		if before, _, found := strings.Cut(all, secret); found {
			t.Fatalf("the secret follows %s", before[max(0, len(before)-300):])
		}
	}
}

// The console and the watcher of the policy file write to the journal themselves.
func TestWhatAConsoleOrAWatcherStoresIsMasked(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d := newDesk(t, guardtest.New(t))
	noError(t, d.Redactor().Add(configsafe.NewSecret(planted)))
	j := journal.New(d.config.Ledger, d.Redactor(), nil)
	p := d.Policy()
	noError(t, errors.Join(
		j.Endorse(ctx, d.propose(d.payment(guardtest.NewAddress(), sol)).ID, rows.Endorsement{}, planted),
		j.RecordPolicy(ctx, "", nil, &p, planted, planted),
		j.RecordUnusedPolicy(ctx, "", signguard.StatusRefused, planted),
		j.Accept(ctx, p.Digest(), rows.Acceptance{By: planted}),
		j.Announce(ctx, rows.Server{ID: "1", Problem: planted}),
	))
	stored := string(must(json.Marshal([]any{d.records(), must(j.Acceptance(ctx, p.Digest())), must(j.Servers(ctx))})))
	if strings.Contains(stored, planted) || strings.Count(stored, "[redacted]") != 6 {
		t.Errorf("six texts should be masked in %s", stored)
	}
}

func TestTheRecordsOfAReleaseAndARepairAreMasked(t *testing.T) {
	t.Parallel()
	const url = "https://user:" + planted + "@host.example"
	ctx := t.Context()
	d := newDesk(t, guardtest.New(t), onLedger(t, newSQLite(t)))
	request, life := d.leaveUnknown(false, longExpired)
	d.node.SetFaults(guardtest.Faults{Hole: life})
	d.wantOutcome(request, signguard.StatusUnknown, sol+fee)
	noError(t, d.admin.Release(ctx, must(d.admin.Unproven(ctx))[0].ID, url, url))
	d.setRow("halt/"+url, []byte("not JSON"))
	noError(t, second(d.admin.Repair(ctx, url)))

	records := d.records()
	for _, r := range records[len(records)-2:] {
		for _, text := range []string{r.Approver, r.Detail} {
			if strings.Contains(text, planted) || !strings.Contains(text, "host.example") {
				t.Errorf("the record of the event %q has %q", r.Event, text)
			}
		}
	}
}

func TestAnIdentityThatResemblesASecretKeepsItsBudget(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Redactor = new(configsafe.Redactor)
		noError(t, c.Redactor.AddURL(fmt.Sprintf("postgres://%s:password@db.example/ledger", planted)))
		c.Policy.Identities = map[string]signguard.Identity{planted: {
			Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true, Budgets: []signguard.Budget{{Asset: signguard.SOL, Max: sol, Window: 1e12}},
		}}
	})
	r := d.payment(guardtest.NewAddress(), sol)
	r.Identity = planted
	refused(t, second(d.Propose(t.Context(), r)), signguard.CodeBudgetExceeded)
}
