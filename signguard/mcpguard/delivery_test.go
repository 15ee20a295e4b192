package mcpguard

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// holdOutcomes lets transactions land, and keeps the news of that from the guard until it is released.
func (r *rig) holdOutcomes() (sent <-chan struct{}, release func()) {
	wasSent := make(chan struct{})
	noteSent := sync.OnceFunc(func() { close(wasSent) })
	released, release := context.WithCancel(r.t.Context())
	r.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		switch {
		case call.Method == "sendTransaction":
			noteSent()
		case call.Method == "getSignatureStatuses" && released.Err() == nil:
			statuses := reply.Result.(map[string]any)["value"].([]any)
			clear(statuses)
		}
		return reply
	})
	return wasSent, release
}

// giveUpOn makes a payment, and cancels the call once that is sent.
func (r *rig) giveUpOn(c client, arguments object) {
	sent, release := r.holdOutcomes()
	ctx, cancel := context.WithCancel(r.t.Context())
	go func() {
		<-sent
		cancel()
	}()
	if _, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "pay", Arguments: arguments}); err == nil {
		r.t.Fatal("the cancelled call has a result")
	}
	r.awaitIdle()
	release()
}

func (r *rig) awaitIdle() {
	eventually(r.t, "no call is in flight", func() bool {
		return r.accountOf("").inFlight.Load()+r.accountOf("ann").inFlight.Load() == 0
	})
}

func TestARepeatOfACancelledCallGetsItsResult(t *testing.T) {
	for _, version := range []string{older, sessionless} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(version+"/"+transport, func(t *testing.T) {
				r := newRig(t, unattended)
				var c client
				if transport == "stdio" {
					c = r.connect(r.pipes("ann"), version, nil)
				} else {
					c = r.connect(r.overHTTP("ann"), version, nil)
				}
				r.giveUpOn(c, object{"cents": 1})
				repeat := c.want("landed", "pay", object{"cents": "1", "sign_only": nil})
				wantText(t, repeat.Message, "made no new payment")
				r.wantPaid(1)

				if second := c.want("landed", "pay", object{"cents": 1}); second.Signature == repeat.Signature {
					t.Error("once its result was delivered, the call still repeats the first")
				}
				c.want("landed", "pay", object{"cents": 1})
				r.wantPaid(3)
			})
		}
	}
}

func (r *rig) overHTTP(identity string) mcp.Transport {
	credential := r.issue(identity, 0)
	server := httptest.NewServer(r.handler(Listen{}))
	r.t.Cleanup(server.Close)
	return &mcp.StreamableClientTransport{
		Endpoint: server.URL + mcpPath, HTTPClient: &http.Client{Transport: presenting(credential)},
	}
}

type presenting string

func (p presenting) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(p))
	return http.DefaultTransport.RoundTrip(request)
}

func TestOnlyTheSameCallerAndArgumentsMakeARepeat(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes("ann"), older, nil)
	r.giveUpOn(c, object{"cents": 1})
	c.want("landed", "pay", object{"cents": 2})
	r.connect(r.pipes(""), older, nil).want("landed", "pay", object{"cents": 1})
	r.wantPaid(4)

	withKey := c.want("pending", "pay", object{"cents": 1, keyArgument: "added on the retry"})
	wantText(t, withKey.Message, "may repeat an earlier request")
	r.wantPaid(4)
}

func TestARepeatIsKnownUntilTheOutcomeIs(t *testing.T) {
	r := newRig(t, unattended, func(s *setup) { s.Wait = time.Second })
	c := r.connect(r.pipes(""), older, nil)
	_, release := r.holdOutcomes()
	first := c.want("unknown", "pay", object{"cents": 1})
	if c.want("unknown", "pay", object{"cents": 1}).Proposal != first.Proposal {
		t.Error("the repeat made a proposal of its own")
	}
	release()
	c.want("landed", statusTool, object{"proposal": first.Proposal})
	r.wantPaid(1)
	c.want("landed", "pay", object{"cents": 1})
	r.wantPaid(2)
}

func TestARepeatBesideARunningCallNeedsAPerson(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	sent, release := r.holdOutcomes()
	var first sync.WaitGroup
	first.Go(func() { c.want("landed", "pay", object{"cents": 1}) })
	<-sent
	wantText(t, c.want("pending", "pay", object{"cents": 1}).Message, "may repeat an earlier request")
	release()
	first.Wait()
	c.want("pending", "pay", object{"cents": 1}) // the client may have given up on the first without saying so
	r.wantPaid(1)
}

func TestARepeatThatIsSpelledAnotherWayNeedsAPerson(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	r.giveUpOn(c, object{"cents": 1})
	c.want("pending", "pay", object{"cents": 1, "sign_only": false})
	r.wantPaid(1)
}

func TestARepeatThatDropsItsKeyGetsTheResult(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	r.giveUpOn(c, object{"cents": 1, keyArgument: "first"})
	c.want("landed", "pay", object{"cents": 1, keyArgument: "second"})
	wantText(t, c.want("landed", "pay", object{"cents": 1}).Message, "made no new payment")
	r.wantPaid(2)
}

func TestTheFormWarnsOfARepeatWhateverElseIsAsked(t *testing.T) {
	r := newRig(t)
	var form string
	c := r.connect(r.pipes(""), older, person("accept", func(shown string) { form = shown }))
	r.giveUpOn(c, object{"cents": 1})
	if strings.Contains(form, "Warning") {
		t.Errorf("the first form has a warning:\n%s", form)
	}
	c.want("landed", "pay", object{"cents": 1, keyArgument: "added on the retry"})
	wantText(t, form, "Warning: an earlier request like this one", "pays again")
}

func TestReplicasPayOnceForCallsThatArriveTogether(t *testing.T) {
	r := newRig(t, unattended)
	request := func() signguard.Request {
		tx := r.chain.NewTransaction(r.guard.Wallet(), guardtest.Transfer(r.guard.Wallet(), r.payee, cent))
		intent := signguard.Intent{Spend: signguard.Amounts{signguard.SOL: cent}}
		return signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent, DeliveryKey: "the same call"}
	}
	var unasked atomic.Int32
	var all sync.WaitGroup
	for range 8 { // straight at the guard, so that only the ledger can tell
		all.Go(func() {
			p, err := r.guard.Propose(t.Context(), request())
			if err != nil {
				t.Error(err)
			} else if p.Approval == signguard.ByNobody {
				unasked.Add(1)
			}
		})
	}
	all.Wait()
	if unasked.Load() != 1 {
		t.Errorf("%d of the proposals need nobody's approval", unasked.Load())
	}
}

func TestASlowAnswerIsOnlyPerhapsDelivered(t *testing.T) {
	r := newRig(t, unattended)
	r.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			r.visitOf(request).arrived = time.Now().Add(-patience)
			return next(ctx, method, request)
		}
	})
	c := r.connect(r.pipes(""), older, nil)
	c.want("landed", "pay", object{"cents": 1})
	c.want("pending", "pay", object{"cents": 1})
}

// rawClient speaks lines to the host, so that it can do what a library wouldn't.
type rawClient struct {
	t       *testing.T
	out     *io.PipeWriter
	in      *io.PipeReader
	lines   *bufio.Reader
	stopped chan struct{}
}

func (r *rig) rawClient(t *testing.T) *rawClient {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	c := &rawClient{t, toServer, fromServer, bufio.NewReader(fromServer), make(chan struct{})}
	go func() {
		defer close(c.stopped)
		_ = r.server.Run(t.Context(), r.Transport("", fromClient, toClient))
	}()
	c.say(`"id":0,"method":"initialize","params":{"protocolVersion":%q,"clientInfo":{"name":"raw"},"capabilities":{}}`, older)
	c.hear()
	c.say(`"method":"notifications/initialized"`)
	return c
}

func (c *rawClient) say(format string, args ...any) {
	_, err := fmt.Fprintf(c.out, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	must(c.t, err)
}

func (c *rawClient) pay(id int) {
	c.say(`"id":%d,"method":"tools/call","params":{"name":"pay","arguments":{"cents":1}}`, id)
}

func (c *rawClient) hear() Result {
	line, err := c.lines.ReadBytes('\n')
	must(c.t, err)
	var answer struct {
		Result struct{ StructuredContent Result }
	}
	must(c.t, json.Unmarshal(line, &answer))
	return answer.Result.StructuredContent
}

func TestACancellationThatCrossesTheAnswerCounts(t *testing.T) {
	r := newRig(t, unattended)
	c := r.rawClient(t)
	c.pay(7)
	first := c.hear()
	c.say(`"method":"notifications/cancelled","params":{"requestId":7}`)
	c.pay(8)
	wantText(t, c.hear().Message, "has been paid", first.Proposal)
	r.wantPaid(1)
}

func TestACallThatIsCancelledAsItEndsIsNotDelivered(t *testing.T) {
	r := newRig(t, unattended)
	c := r.connect(r.pipes(""), older, nil)
	r.giveUpOn(c, object{"cents": 1})
	request := signguard.Request{DeliveryKey: " pay " + digest.Of([]byte(`{"cents":1}`))}
	earlier, err := r.guard.Undelivered(t.Context(), request)
	must(t, err)

	wanted, cancel := context.WithCancel(t.Context())
	cancel()
	v := &visit{host: r.Host, arrived: time.Now(), mayBeGone: func() bool { return false }}
	ending := &call{visit: v, ctx: wanted, wanted: wanted, request: &mcp.CallToolRequest{}}
	ending.handOver(r.standing(earlier).forSDK())
	wantText(t, c.want("landed", "pay", object{"cents": 1}).Message, "made no new payment")
}

func TestAnAnswerIsDeliveredOnlyIfItIsWritten(t *testing.T) {
	for name, test := range map[string]struct{ closesOutput, stillReads bool }{
		"the client has died":                 {closesOutput: true},
		"the client has stopped reading":      {},
		"the last answer is read, or drained": {closesOutput: true, stillReads: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, unattended)
			c := r.rawClient(t)
			if !test.stillReads {
				must(t, c.in.Close())
			}
			c.pay(1)
			if test.closesOutput {
				must(t, c.out.Close())
			}
			if test.stillReads {
				c.hear()
			}
			<-c.stopped
			next := r.connect(r.pipes(""), older, nil)
			if test.stillReads {
				next.want("pending", "pay", object{"cents": 1})
			} else {
				wantText(t, next.want("landed", "pay", object{"cents": 1}).Message, "made no new payment")
			}
			r.wantPaid(1)
		})
	}
}
