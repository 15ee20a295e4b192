package simulate_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// canned answers each method with fixed JSON, with no network.
type canned map[string][]byte

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	var call struct {
		ID     json.RawMessage
		Method string
	}
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		return nil, err
	}
	body := bytes.Join([][]byte{[]byte(`{"id":`), call.ID, []byte(`,"result":`), c[call.Method], []byte("}")}, nil)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body)), Request: r}, nil
}

func (c canned) simulator() *simulate.Simulator {
	client := jsonrpc.NewClientWithOpts("http://canned.invalid", &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{Transport: c}})
	return must(simulate.New(rpc.NewWithCustomRPCClient(client), ""))
}

// FuzzNodeReplies starts from the runtime's real replies for the whole catalogue.
func FuzzNodeReplies(f *testing.F) {
	chain := guardtest.New(f)
	var replies sync.Map
	chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		replies.Store(call.Method, must(json.Marshal(reply.Result)))
		return reply
	})
	last := func(method string) []byte { reply, _ := replies.Load(method); return reply.([]byte) }
	for i, s := range append(guardtest.Honest(), guardtest.Harmful()...) {
		if i%8 == 0 {
			c := s.Build(chain)
			chain.SetKind(kinds[i/8%2])
			must(must(simulate.New(chain.RPC(), "")).Simulate(f.Context(), simulate.Request{Transaction: c.Tx, Wallet: c.Wallet.PublicKey()}))
			f.Add(must(c.Tx.MarshalBinary()), last("simulateTransaction"), last("getMultipleAccounts"))
		}
	}
	chain.Close()

	f.Fuzz(func(t *testing.T, transaction, simulation, accounts []byte) {
		tx, err := solana.TransactionFromBytes(transaction)
		if err != nil || len(tx.Message.AccountKeys) == 0 {
			return
		}
		node := canned{
			"simulateTransaction": simulation, "getMultipleAccounts": accounts, "getFeeForMessage": []byte(`{"context":{"slot":999999999},"value":5000}`),
			"getGenesisHash": last("getGenesisHash"), "getMinimumBalanceForRentExemption": last("getMinimumBalanceForRentExemption"),
		}
		var e *simulate.Effects
		synctest.Test(t, func(t *testing.T) { // a node that stays behind is asked until the call's timeout
			e, err = node.simulator().Simulate(t.Context(), simulate.Request{Transaction: tx, Wallet: tx.Message.AccountKeys[0]})
		})
		if err != nil {
			if e != nil || bytes.ContainsFunc([]byte(err.Error()), func(r rune) bool { return r < ' ' }) {
				t.Fatalf("%v with %q", e, err)
			}
			return
		}
		if _, err := json.Marshal(e); err != nil {
			t.Fatal(err)
		}
		for _, c := range e.Changes {
			if _, described := e.Mints[c.Asset]; c.Withdrawn > c.Drawn || c.In > 0 && c.Out > 0 && c.Shared == 0 || !described && c.Asset != simulate.SOL {
				t.Fatalf("%+v", c)
			}
		}
	})
}
