package signguard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// The first URL has only just been started, so it never saw the payment, and the second is down but for one question.
// The first's null status and the second's long history would make a proof together.
func TestNoProofIsMadeOfTwoURLsHalves(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	fallback := chain.NewNode()
	d := newDesk(t, chain, func(c *signguard.Config) { c.FallbackRPCs = []*rpc.Client{fallback.RPC()} })
	r, _ := d.leaveUnknown(true, justExpired)
	d.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		switch call.Method {
		case "getSignatureStatuses":
			reply.Result.(map[string]any)["value"] = []any{nil}
		case "getFirstAvailableBlock":
			return guardtest.Reply{Status: 401, Body: []byte("no")}
		}
		return reply
	})
	fallback.Intercept(failing(-32603, func(call guardtest.Call) bool { return strings.Contains(call.Method, "Statuses") }))
	d.wantOutcome(r, signguard.StatusUnknown, sol+fee)

	fallback.Intercept(nil)
	d.wantOutcome(r, signguard.StatusLanded, sol+fee)
}

func TestAFallbackProvesAnExpiryWhileTheFirstURLHangs(t *testing.T) {
	onNetwork(t, func(t *testing.T, d *busyDesk) {
		fallback := d.network.NewNode()
		fallback.SetFaults(guardtest.Faults{DropSends: true, NoHistory: 1})
		d.config.FallbackRPCs = []*rpc.Client{fallback.RPC()}
		d.restart()
		id, _ := d.abandon(d.payment(d.payee, cent))
		d.node.SetFaults(guardtest.Faults{Latency: time.Hour})
		time.Sleep(expiry + 10*time.Second)
		equal(t, "used", d.used(), 0)
		equal(t, "status", must(d.Status(t.Context(), id)).Status, signguard.StatusFailed)
	})
}
