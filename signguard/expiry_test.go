package signguard_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// leaveUnknown executes a payment of 1 SOL, and restarts the guard once the node has it. Unless it is to land, the
// node drops it. Then the chain moves on by some blocks. It returns the request, and the slots of the payment's life.
func (d *desk) leaveUnknown(lands bool, blocks int) (signguard.Request, guardtest.Slots) {
	r := d.payment(guardtest.NewAddress(), sol)
	r.IdempotencyKey = "invoice 7"
	ctx, giveUp := context.WithCancel(d.t.Context())
	defer giveUp()
	first := d.chain.Slot() + 1
	d.node.SetFaults(guardtest.Faults{DropSends: !lands})
	d.node.Intercept(on("sendTransaction", func(*guardtest.Reply) { giveUp() }))
	equal(d.t, "status", must(d.Execute(ctx, d.propose(r).ID)).Status, signguard.StatusUnknown)
	d.Close()
	d.restart()
	d.node.SetFaults(guardtest.Faults{})
	d.node.Intercept(nil)
	d.chain.Advance(blocks)
	return r, guardtest.Slots{First: first, Last: first + 20}
}

func (d *desk) wantOutcome(r signguard.Request, status signguard.Status, used uint64) {
	d.t.Helper()
	equal(d.t, "status", must(d.Recall(d.t.Context(), r)).Status, status)
	equal(d.t, "used", d.used(), used)
}

// failing answers some methods with a JSON-RPC error.
func failing(code int, matches func(guardtest.Call) bool) guardtest.Hook {
	return func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if matches(call) {
			return guardtest.Reply{Error: &jsonrpc.RPCError{Code: code, Message: "no"}}
		}
		return next(call)
	}
}

const (
	justExpired = guardtest.BlockhashLifetime + guardtest.FinalityDepth + 1
	longExpired = 1000 // past every node's status cache
)

func withSecondNode(node *guardtest.Node) func(*signguard.Config) {
	return func(c *signguard.Config) {
		c.Policy.SecondNode = true
		c.SecondRPC = node.RPC()
	}
}

func TestAHoleInHistoryFreesNoBudget(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, guardtest.New(t), withBudget(3*sol/2)), t.Context()
	r, life := d.leaveUnknown(true, longExpired)
	equal(t, "left the wallet", 10*sol-d.chain.Balance(d.Wallet()), sol+fee)
	d.node.SetFaults(guardtest.Faults{Hole: life})
	d.wantOutcome(r, signguard.StatusUnknown, sol+fee)
	refused(t, second(d.Propose(ctx, d.payment(guardtest.NewAddress(), sol))), signguard.CodeBudgetExceeded)

	d.node.SetFaults(guardtest.Faults{})
	d.wantOutcome(r, signguard.StatusLanded, sol+fee)
}

// Each request reaches a member that is sound or one that has lost its history, in every pattern.
func TestNoTwoMembersOfAPoolMakeAProof(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	methods := []string{"getSignatureStatuses", "getBlocks", "getBlock", "getTransaction"}
	for pattern := range 1 << len(methods) {
		d := newDesk(t, chain)
		r, life := d.leaveUnknown(true, longExpired)
		d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			var faults guardtest.Faults
			if i := slices.Index(methods, call.Method); i >= 0 && pattern>>i&1 == 1 {
				faults.Hole = life
			}
			d.node.SetFaults(faults)
			return next(call)
		})
		want := signguard.StatusUnknown
		if pattern&1 == 0 || pattern == 1 { // the status shows it, or else its block does
			want = signguard.StatusLanded
		}
		d.wantOutcome(r, want, sol+fee)
	}
}

func TestAPaymentThatExpiredIsFreed(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	noHistory := failing(-32011, func(call guardtest.Call) bool {
		return strings.HasPrefix(call.Method, "getBlock") || len(call.Params) > 1 && strings.Contains(string(call.Params[1]), `History":true`)
	})
	for name, c := range map[string]struct {
		blocks, most int // requests for blocks
		hook         guardtest.Hook
		want         signguard.Status
	}{
		"at once":                   {justExpired, 0, nil, signguard.StatusFailed},
		"at once, with history off": {justExpired, 0, noHistory, signguard.StatusFailed},
		"later":                     {longExpired, guardtest.BlockhashLifetime + 1, nil, signguard.StatusFailed},
		"later, with history off":   {longExpired, 0, noHistory, signguard.StatusUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, chain)
			r, _ := d.leaveUnknown(false, c.blocks)
			d.node.Intercept(c.hook)
			noError(t, d.Settle(t.Context()))
			d.wantOutcome(r, c.want, map[signguard.Status]uint64{signguard.StatusUnknown: sol + fee}[c.want])
			equal(t, "blocks read", d.node.Calls("getBlock"), c.most)
		})
	}
}

func TestTheSecondNodeIsAskedBeforeARelease(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	other := chain.NewNode()

	d := newDesk(t, chain, withSecondNode(other))
	r, _ := d.leaveUnknown(true, justExpired)
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		call.Method = strings.Replace(call.Method, "getTransaction", "unknown", 1)
		reply := next(call)
		if call.Method == "getSignatureStatuses" {
			reply.Result.(map[string]any)["value"] = []any{nil} // it denies the payment
		}
		return reply
	})
	other.SetFaults(guardtest.Faults{Lag: justExpired + 1})
	d.wantOutcome(r, signguard.StatusUnknown, sol+fee)
	other.SetFaults(guardtest.Faults{})
	d.wantOutcome(r, signguard.StatusLanded, sol+fee)

	d = newDesk(t, chain, withSecondNode(other))
	r, life := d.leaveUnknown(false, longExpired)
	d.node.SetFaults(guardtest.Faults{Hole: life})
	d.wantOutcome(r, signguard.StatusFailed, 0)
}

func TestAnOperatorReleasesWhatNothingProves(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t, guardtest.New(t)), t.Context()
	r, life := d.leaveUnknown(false, 0)
	id := d.records()[1].Messages[0]
	refused(t, d.admin.Release(ctx, id, "ops", "it looks lost"), signguard.CodeProposalInvalid)

	d.chain.Advance(longExpired)
	life.First += 10
	d.node.SetFaults(guardtest.Faults{Hole: life})
	d.wantOutcome(r, signguard.StatusUnknown, sol+fee)
	read := d.node.Calls("getBlock")
	noError(t, d.Settle(ctx))
	equal(t, "blocks read by a second search", d.node.Calls("getBlock")-read, 1)

	unproven := must(d.admin.Unproven(ctx))
	if len(unproven) != 1 || unproven[0].ID != id || unproven[0].Signature.IsZero() {
		t.Fatalf("%+v", unproven)
	}
	noError(t, d.admin.Release(ctx, id, "ops", "not in the archive"))
	d.wantOutcome(r, signguard.StatusUnknown, 0)
	refused(t, d.admin.Release(ctx, id, "ops", "again"), signguard.CodeProposalInvalid)
	records := d.records()
	last := records[len(records)-1]
	if last.Event != signguard.EventReleased || last.Approver != "ops" || last.Detail != "not in the archive" || last.Amounts[signguard.SOL] != sol+fee {
		t.Errorf("%+v", last)
	}
}
