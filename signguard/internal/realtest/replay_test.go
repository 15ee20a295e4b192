package realtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A replayer is a node that knows only recorded exchanges. It is an http.RoundTripper, so it opens no socket.
type replayer struct {
	exchanges []exchange

	mu         sync.Mutex
	unrecorded []string
}

func (r *replayer) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	defer httpRequest.Body.Close()
	var asked struct {
		ID json.RawMessage
		exchange
	}
	decoder := json.NewDecoder(httpRequest.Body)
	decoder.UseNumber()
	err := decoder.Decode(&asked)
	if err != nil {
		return nil, err
	}
	reply := object{"jsonrpc": "2.0", "id": asked.ID}
	known := r.find(asked.question())
	if known.Error != nil {
		reply["error"] = known.Error
	} else {
		reply["result"] = known.Result
	}
	response := httptest.NewRecorder()
	err = json.NewEncoder(response).Encode(reply)
	return response.Result(), err
}

// find returns the exchange for a question. If there is none, it notes that and returns an error reply.
func (r *replayer) find(question string) exchange {
	const invalidRequest = -32600
	index := slices.IndexFunc(r.exchanges, func(e exchange) bool { return e.question() == question })
	if index >= 0 {
		return r.exchanges[index]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unrecorded = append(r.unrecorded, question)
	return exchange{Error: &jsonrpc.RPCError{Code: invalidRequest, Message: "this request was not recorded"}}
}

// replay runs the guard against a trial's replies, and judges its answer. A request
// that was not recorded is an error even if the guard gets by without the reply.
func answerFromRecording(ctx context.Context, p protocol, result trial, kind guardtest.NodeKind) (answer, error) {
	node := &replayer{exchanges: result.Exchanges[kind.String()]}
	options := &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{Transport: node}}
	client := rpc.NewWithCustomRPCClient(jsonrpc.NewClientWithOpts("http://replay.invalid", options))
	a := ask(ctx, client, p, result.request, testSends)

	node.mu.Lock()
	defer node.mu.Unlock()
	if len(node.unrecorded) > 0 {
		first := node.unrecorded[0]
		return a, fmt.Errorf("the guard made a request that was not recorded: %.120s\n%s", first, remakeAdvice)
	}
	return a, nil
}

func replay(ctx context.Context, p protocol, c testCase, result trial, kind guardtest.NodeKind) error {
	a, err := answerFromRecording(ctx, p, result, kind)
	if err != nil {
		return err
	}
	err = judge(c, result, a)
	if errors.Is(err, errOtherBytes) {
		return fmt.Errorf("%w\n%s", err, remakeAdvice)
	}
	return err
}

func TestAReplayCanFail(t *testing.T) {
	c := pump.cases[0]
	err := replay(t.Context(), pump, c, sampleTrial(t), guardtest.Newer)
	if err != nil {
		t.Fatalf("the undamaged recording fails: %v", err)
	}
	tests := []struct {
		name   string
		damage func(*trial)
		want   string
	}{
		{"a reply is missing", func(r *trial) { r.Exchanges["newer"] = r.Exchanges["newer"][1:] }, remakeAdvice},
		{"other bytes landed", func(r *trial) { r.Signed[len(r.Signed)-1]++ }, errOtherBytes.Error()},
		{"the floors differ", func(r *trial) { r.Spend[wrappedSOL.Address]++ }, "was not recorded"},
		{"the landing failed", func(r *trial) { r.Guarded.Failure = "an error" }, "with its floors it fails"},
		{"SOL was lost", func(r *trial) { r.Guarded.Changes[wrappedSOL.Address] *= 2 }, "the least allowed"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			damaged := sampleTrial(t)
			test.damage(&damaged)
			err := replay(t.Context(), pump, c, damaged, guardtest.Newer)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error that says %q", err, test.want)
			}
		})
	}
}

// sampleTrial returns a fresh copy of the trial of an honest purchase.
func sampleTrial(t *testing.T) trial {
	if *record {
		t.Skip("the recordings are being remade")
	}
	r, err := loadRecording(pump)
	if err != nil {
		t.Fatal(err)
	}
	return r.Trials[pump.cases[0].title()]
}
