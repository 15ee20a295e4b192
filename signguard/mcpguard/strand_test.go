package mcpguard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// failExecuting lets proposals be made, and answers 503 to what only executing one asks.
func failExecuting(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
	if call.Method == "getLatestBlockhash" {
		return guardtest.Reply{
			Status: http.StatusServiceUnavailable, Body: []byte("down"), Header: http.Header{"Retry-After": {"3600"}},
		}
	}
	return next(call)
}

func TestWhatWasReportedRefusedIsNeverPaid(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	r.node.Intercept(failExecuting)
	var refused []string
	for range 17 {
		refused = append(refused, c.want(CodeCouldNotCheck, "pay", object{"cents": 1}).Proposal)
	}
	r.node.Intercept(nil)
	for _, id := range refused {
		c.want(signguard.CodeProposalInvalid, confirmTool, object{"proposal": id})
	}
	r.wantPaid(0)
	c.want("landed", "pay", object{"cents": 1})
}

func TestAnOperatorsApprovalOutlastsANodesFailure(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, func(s *setup) {
		s.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": operator.PublicKey()}
	})
	c := r.connect(r.pipes(""), older, nil)
	id := c.want("pending", "pay", object{"cents": 1}).Proposal
	must(t, r.admin.Approve(t.Context(), id, operator))
	r.node.Intercept(failExecuting)
	wantText(t, fmt.Sprint(c.want("pending", confirmTool, object{"proposal": id}).Violations), "503")
	r.node.Intercept(nil)
	c.want("landed", confirmTool, object{"proposal": id})
	r.wantPaid(1)
}

func TestAUsersNoEndsWhatAnOperatorApproved(t *testing.T) {
	operator := solana.NewWallet().PrivateKey
	r := newRig(t, func(s *setup) {
		s.Policy.Approval.Operators = map[string]solana.PublicKey{"ops": operator.PublicKey()}
	})
	c := r.connect(r.pipes(""), older, person("decline", func(string) {
		pending, err := r.admin.Pending(t.Context())
		must(t, err)
		must(t, r.admin.Approve(t.Context(), pending[0].ID, operator))
	}))
	id := c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 1}).Proposal
	c.want(signguard.CodeProposalInvalid, confirmTool, object{"proposal": id})
	r.wantPaid(0)
}

func TestFiftyEqualPaymentsAtOnceAllLand(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	var all sync.WaitGroup
	for i := range 50 {
		all.Go(func() { c.want("landed", "pay", object{"cents": 1, keyArgument: fmt.Sprint(i)}) })
	}
	all.Wait()
	r.wantPaid(50)
}

func TestAPaymentIsSentAgainAfterItsCallHasEnded(t *testing.T) {
	r := newRig(t, unattended, func(s *setup) { s.Wait = time.Second })
	r.node.SetFaults(guardtest.Faults{DropSends: true})
	r.connect(r.pipes(""), older, nil).want("unknown", "pay", object{"cents": 1})
	r.node.SetFaults(guardtest.Faults{})
	eventually(t, "it is paid", func() bool { return r.chain.Balance(r.payee) == cent })
}

// An unreadableLedger fails its views while the flag is set.
type unreadableLedger struct {
	signguard.Ledger
	isDown atomic.Bool
	// losesReply makes the update that records a signature take effect and fail, and the views fail from then on.
	losesReply atomic.Bool
}

var errConnectionLost = errors.New("the connection is lost")

func (l *unreadableLedger) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if l.isDown.Load() {
		return errConnectionLost
	}
	return l.Ledger.View(ctx, fn)
}

func (l *unreadableLedger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	if err := l.Ledger.Update(ctx, fn); err != nil || !l.losesReply.Load() {
		return err
	}
	records, err := signguard.NewAdmin(l.Ledger).Records(ctx, 1, 1000)
	if err == nil && records[len(records)-1].Event == signguard.EventSigned {
		l.isDown.Store(true)
		return errConnectionLost
	}
	return err
}

func TestWhatCannotBeLookedUpIsNotReportedRefused(t *testing.T) {
	ledger := &unreadableLedger{Ledger: signguard.NewMemoryLedger()}
	r := newRig(t, unattended, func(s *setup) { s.Ledger = ledger })
	c := r.connect(r.pipes(""), older, nil)
	invoice := object{"cents": 1, keyArgument: "invoice 7"}
	paid := object{"proposal": c.want("landed", "pay", invoice).Proposal}
	ledger.isDown.Store(true)
	c.want("unknown", statusTool, paid)
	c.want("unknown", confirmTool, paid)
	c.want("unknown", "pay", invoice)
	ledger.isDown.Store(false)
	c.want("landed", "pay", invoice)
	r.wantPaid(1)
}

func TestASignatureThatMayBeOnRecordIsNotReportedUnsigned(t *testing.T) {
	ledger := &unreadableLedger{Ledger: signguard.NewMemoryLedger()}
	r := newRig(t, unattended, func(s *setup) { s.Ledger = ledger })
	ledger.losesReply.Store(true)
	r.connect(r.pipes(""), older, nil).want("unknown", "pay", object{"cents": 1})
	ledger.losesReply.Store(false)
	ledger.isDown.Store(false)
	must(t, r.guard.Settle(t.Context()))
	eventually(t, "it is paid", func() bool { return r.chain.Balance(r.payee) == cent })
}
