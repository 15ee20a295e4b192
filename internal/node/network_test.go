package node_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const (
	readMethod    = "getMultipleAccounts"
	genesisMethod = "getGenesisHash"
)

type (
	object = map[string]any
	reply  = guardtest.Reply
	next   = func(guardtest.Call) reply
)

var devnet = solana.MustHashFromBase58("EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG")

// A world is a network on a fake clock, with accounts that hold 1, 2, 3 and so on lamports.
type world struct {
	*guardtest.Network
	t     *testing.T
	chain *guardtest.Chain
	keys  []solana.PublicKey
}

// worlds returns a function that runs a test on a new network of one chain.
func worlds(t *testing.T) func(name string, test func(*testing.T, world)) {
	t.Parallel()
	chain := guardtest.New(t)
	keys := make([]solana.PublicKey, 12)
	for i := range keys {
		keys[i] = chain.NewWallet(uint64(i + 1)).PublicKey()
	}
	return func(name string, test func(*testing.T, world)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, world{chain.NewNetwork(t, 1), t, chain, keys}) })
		})
	}
}

// read reads every account at minSlot or later, and checks them.
func (w world) read(c *node.Client, minSlot uint64) (node.Span, error) {
	accounts, span, err := c.Accounts(w.t.Context(), w.keys, node.At{Commitment: node.Confirmed, MinSlot: minSlot}, 0)
	for i, a := range accounts {
		if a.Lamports != uint64(i+1) || span.Oldest < minSlot {
			return span, fmt.Errorf("account %d holds %d at slots %v", i, a.Lamports, span)
		}
	}
	return span, err
}

// requests returns how many requests for accounts each node gets during one good read.
func (w world) requests(c *node.Client, nodes ...*guardtest.Node) string {
	w.t.Helper()
	counts := make([]int, len(nodes))
	for i, n := range nodes {
		counts[i] = -n.Calls(readMethod)
	}
	if _, err := w.read(c, 0); err != nil {
		w.t.Fatal(err)
	}
	for i, n := range nodes {
		counts[i] += n.Calls(readMethod)
	}
	return strings.Trim(fmt.Sprint(counts), "[]")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error that says %q", err, text)
	}
}

func refusal(status, code int, message string) reply {
	return reply{Status: status, Error: &jsonrpc.RPCError{Code: code, Message: message}}
}

// answer has a node give one reply to a method, or to all if that is empty.
func answer(n *guardtest.Node, method string, r reply) {
	n.Intercept(func(call guardtest.Call, next next) reply {
		if method == "" || call.Method == method {
			return r
		}
		return next(call)
	})
}

// capAccounts has a node refuse to read more than five accounts.
func capAccounts(n *guardtest.Node, refusal reply) {
	n.Intercept(func(call guardtest.Call, next next) reply {
		var keys []string
		if call.Method == readMethod && json.Unmarshal(call.Params[0], &keys) == nil && len(keys) > 5 {
			return refusal
		}
		return next(call)
	})
}

func TestACapOnAccountsInAnyWording(t *testing.T) {
	run := worlds(t)
	const quickNode = "getMultipleAccounts is limited to a 5 range, upgrade from discover plan"
	for name, r := range map[string]reply{
		"QuickNode":       refusal(http.StatusRequestEntityTooLarge, -32615, quickNode),
		"its words":       refusal(http.StatusOK, -32602, quickNode),
		"Agave":           refusal(http.StatusOK, -32602, "Too many inputs provided; max 5"),
		"a false cap":     refusal(http.StatusOK, -32602, "Too many inputs provided; max 9"),
		"other words":     refusal(http.StatusOK, -32000, "not on your plan"),
		"forbidden":       refusal(http.StatusForbidden, 403, "upgrade"),
		"as a rate limit": refusal(http.StatusTooManyRequests, 429, "batch of keys too big"),
		"no JSON":         {Status: http.StatusBadRequest, Body: []byte("<html>")},
		"a server error":  {Status: http.StatusInternalServerError, Body: []byte{}},
	} {
		run(name, func(t *testing.T, w world) {
			capAccounts(w.Node, r)
			c := node.New(w.RPC())
			w.requests(c)
			time.Sleep(time.Second) // pages that were given up still reach the node
			equal(t, "requests once the cap is known", w.requests(c, w.Node), "3")
		})
	}
	run("an unrelated error", func(t *testing.T, w world) {
		c := node.New(w.RPC())
		w.FailNext(readMethod, 1, http.StatusBadRequest)
		equal(t, "requests", w.requests(c, w.Node), "4")
		time.Sleep(time.Minute + time.Second)
		equal(t, "requests a minute later", w.requests(c, w.Node), "1")

		answer(w.Node, readMethod, refusal(http.StatusUnauthorized, -32602, "bad key"))
		_, err := w.read(c, 0)
		wantError(t, err, "HTTP 401 Unauthorized, with error -32602: bad key")
		w.Intercept(nil)
		time.Sleep(time.Second)
		equal(t, "requests after an error that no page mends", w.requests(c, w.Node), "1")
	})
}

func TestLagIsWaitedOut(t *testing.T) {
	run := worlds(t)
	const lag = 40 // 16 seconds, which is far more than eight tries take
	for name, reword := range map[string]func(guardtest.Call, next) reply{
		"-32016": func(call guardtest.Call, next next) reply { return next(call) },
		"-32000": func(call guardtest.Call, next next) reply {
			r := next(call)
			if r.Error != nil {
				return refusal(http.StatusOK, -32000, "RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT")
			}
			return r
		},
		"an older answer": func(call guardtest.Call, next next) reply {
			call.Params[1] = json.RawMessage(`{"commitment":"confirmed"}`)
			return next(call)
		},
	} {
		run(name, func(t *testing.T, w world) {
			w.SetFaults(guardtest.Faults{Lag: lag})
			w.Intercept(reword)
			c := node.New(w.RPC())
			if _, err := w.read(c, w.chain.Slot()); err != nil {
				t.Error(err)
			}
			start := w.chain.Slot()
			_, err := w.read(c, start+1000)
			wantError(t, err, "no time to wait")
			if waited := time.Duration(w.chain.Slot()-start) * guardtest.BlockTime; waited > node.Timeout {
				t.Errorf("it waited %s", waited)
			}
		})
	}
}

func TestNoCallFailsOnABadDay(t *testing.T) {
	worlds(t)("5,000 reads", func(t *testing.T, w world) {
		w.SetFaults(guardtest.Faults{Spread: 8, RateLimited: 0.1, Failed: 0.05, Latency: 50 * time.Millisecond})
		w.keys = w.keys[:1]
		c := node.New(w.RPC())
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				for range 100 {
					if _, err := w.read(c, w.chain.Slot()-1); err != nil {
						t.Error(err)
					}
				}
			})
		}
		callers.Wait()
	})
}

func withFallbacks(first *guardtest.Node, others ...*guardtest.Node) *node.Client {
	var fallbacks []*rpc.Client
	for _, other := range others {
		fallbacks = append(fallbacks, other.RPC())
	}
	return node.New(node.Dependable(devnet, first.RPC(), fallbacks...))
}

func TestAFallbackTakesOverAndHandsBack(t *testing.T) {
	run := worlds(t)
	always := func(r reply) func(*guardtest.Node) { return func(n *guardtest.Node) { answer(n, "", r) } }
	for name, breakDown := range map[string]func(*guardtest.Node){
		"503":           always(reply{Status: http.StatusServiceUnavailable, Body: []byte{}}),
		"a revoked key": always(reply{Status: http.StatusUnauthorized, Body: []byte{}}),
		"no credit":     always(refusal(http.StatusOK, -32099, "out of credits")),
		"null":          always(reply{}),
		"an hour's wait": always(reply{
			Status: http.StatusTooManyRequests, Body: []byte{}, Header: http.Header{"Retry-After": {"3600"}},
		}),
		"silence": func(n *guardtest.Node) { n.SetFaults(guardtest.Faults{Latency: time.Hour}) },
	} {
		run(name, func(t *testing.T, w world) {
			spare := w.NewNode()
			c := withFallbacks(w.Node, spare)
			equal(t, "requests while all is well", w.requests(c, w.Node, spare), "1 0")
			equal(t, "requests of the idle fallback", spare.Calls(""), 0)
			breakDown(w.Node)
			equal(t, "the fallback's requests", w.requests(c, spare), "1")
			time.Sleep(time.Second)
			equal(t, "requests while the first rests", w.requests(c, w.Node, spare), "0 1")
			equal(t, "checks of the fallback's cluster", spare.Calls(genesisMethod), 1)
			w.Intercept(nil)
			w.SetFaults(guardtest.Faults{})
			time.Sleep(time.Minute)
			equal(t, "requests once it is back", w.requests(c, w.Node, spare), "1 0")
		})
	}
	run("far behind", func(t *testing.T, w world) {
		w.SetFaults(guardtest.Faults{Lag: 200})
		if _, err := w.read(withFallbacks(w.Node, w.NewNode()), w.chain.Slot()); err != nil {
			t.Error(err)
		}
	})
	run("a dead fallback costs the first none of its tries", func(t *testing.T, w world) {
		spare := w.NewNode()
		spare.FailNext("", 100, http.StatusUnauthorized)
		w.keys = w.keys[:1]
		w.FailNext(readMethod, 7, http.StatusServiceUnavailable)
		equal(t, "requests", w.requests(withFallbacks(w.Node, spare), w.Node, spare), "8 0")
	})
	run("a refusal of the request is final", func(t *testing.T, w world) {
		spare := w.NewNode()
		c := withFallbacks(w.Node, spare)
		wantError(t, c.Send(t.Context(), []byte{1}), "-32602")
		answer(w.Node, "getFirstAvailableBlock", refusal(http.StatusForbidden, -32601, "not on your plan"))
		_, err := c.HistoryStart(t.Context())
		equal(t, "the method is unsupported", node.Unsupported(err), true)
		equal(t, "the fallback's requests", spare.Calls(""), 0)
	})
}

func TestNoEndpointIsUsedUnchecked(t *testing.T) {
	run := worlds(t)
	elsewhere := reply{Result: solana.Hash{5}}
	for name, genesis := range map[string]reply{
		"another cluster": elsewhere,
		"no answer":       {Status: http.StatusServiceUnavailable, Body: []byte{}},
		"no such method":  refusal(http.StatusOK, -32601, "Method not found"),
	} {
		run(name, func(t *testing.T, w world) {
			doubtful, sound := w.NewNode(), w.NewNode()
			answer(doubtful, genesisMethod, genesis)
			w.FailNext("", 1000, http.StatusUnauthorized)
			equal(t, "requests", w.requests(withFallbacks(w.Node, doubtful, sound), doubtful, sound), "0 1")

			c := withFallbacks(w.Node, doubtful)
			_, err := w.read(c, 0)
			wantError(t, err, "HTTP 401 Unauthorized; check the URL and its API key; no fallback answered either")
			for _, one := range c.Endpoints() {
				if _, err := w.read(one, 0); err == nil || node.Unsupported(err) {
					t.Errorf("an endpoint gave %v", err)
				}
			}
			equal(t, "other requests", doubtful.Calls(""), doubtful.Calls(genesisMethod))
		})
	}
	run("the first on another cluster", func(t *testing.T, w world) {
		answer(w.Node, genesisMethod, elsewhere)
		_, err := w.read(withFallbacks(w.Node, w.NewNode()), 0)
		_, isElsewhere := errors.AsType[node.OtherCluster](err)
		equal(t, "the error names the cluster", isElsewhere, true)
	})
	run("a lone URL that moves", func(t *testing.T, w world) {
		one := withFallbacks(w.Node).Endpoints()[0]
		w.requests(one)
		answer(w.Node, genesisMethod, elsewhere)
		time.Sleep(5 * time.Minute)
		_, err := w.read(one, 0)
		wantError(t, err, "another cluster")
	})
}

func TestEachEndpointStaysOnItsURL(t *testing.T) {
	worlds(t)("two", func(t *testing.T, w world) {
		spare := w.NewNode()
		// A host may hand the client that it was given to a guard of its own.
		again := node.Dependable(devnet, node.Dependable(devnet, w.RPC(), spare.RPC()))
		endpoints := node.New(again).Endpoints()
		equal(t, "endpoints", len(endpoints), 2)
		equal(t, "a client to remember things by", node.New(again).Endpoints()[1], endpoints[1])
		equal(t, "the first's requests", w.requests(endpoints[0], w.Node, spare), "1 0")
		equal(t, "the second's requests", w.requests(endpoints[1], w.Node, spare), "0 1")
		w.FailNext("", 100, http.StatusServiceUnavailable)
		_, err := w.read(endpoints[0], 0)
		wantError(t, err, "HTTP 503")
		equal(t, "the second's requests in all", spare.Calls(readMethod), 1)
	})
}

func TestADependableClientServesSolanaGo(t *testing.T) {
	run := worlds(t)
	const confirmed = rpc.CommitmentConfirmed
	run("retries and a timeout", func(t *testing.T, w world) {
		client := node.Dependable(devnet, w.RPC())
		w.RateLimitNext("", 2, time.Second)
		balance, err := client.GetBalance(t.Context(), w.keys[2], confirmed)
		if err != nil || balance.Value != 3 {
			t.Fatal(balance, err)
		}
		w.RateLimitNext("", 1, time.Hour)
		_, err = client.GetBalance(t.Context(), w.keys[2], confirmed)
		wantError(t, err, "RPC node: getBalance: HTTP 429 Too Many Requests, and there is no time")
		status, _ := errors.AsType[*jsonrpc.HTTPError](err)
		refusal, _ := errors.AsType[*jsonrpc.RPCError](err)
		equal(t, "codes", status.Code+refusal.Code, 2*http.StatusTooManyRequests)

		w.SetFaults(guardtest.Faults{Latency: time.Hour})
		_, err = client.GetSlot(t.Context(), confirmed)
		equal(t, "it timed out", errors.Is(err, context.DeadlineExceeded), true)
	})
	run("null", func(t *testing.T, w world) {
		client := node.Dependable(devnet, w.RPC())
		_, err := client.GetAccountInfo(t.Context(), guardtest.NewAddress())
		equal(t, "no account", err, rpc.ErrNotFound)
		_, err = client.GetTransaction(t.Context(), solana.Signature{1}, nil)
		equal(t, "no transaction", err, rpc.ErrNotFound)
		answer(w.Node, "", reply{})
		_, err = client.GetBlock(t.Context(), 1)
		equal(t, "no block", err, rpc.ErrNotConfirmed)
		equal(t, "a provider's own method", client.RPCCallForInto(t.Context(), new(any), "getAsset", nil), nil)
		_, err = client.GetSlot(t.Context(), confirmed)
		wantError(t, err, "lacks a result")
		for _, result := range []any{nil, object{}, object{"value": nil}, object{"value": "7"}} {
			answer(w.Node, "", reply{Result: result})
			_, err = client.GetBalance(t.Context(), w.keys[0], confirmed)
			wantError(t, err, "RPC node: getBalance: the reply ")
		}
	})
	run("a failed preflight", func(t *testing.T, w world) {
		key := w.chain.NewWallet(solana.LAMPORTS_PER_SOL)
		tx := w.chain.NewTransaction(key.PublicKey(), guardtest.Transfer(key.PublicKey(), w.keys[0], 1<<40))
		message, _ := tx.Message.MarshalBinary()
		tx.Signatures[0], _ = key.Sign(message)
		options := rpc.TransactionOpts{PreflightCommitment: confirmed}
		_, plainErr := w.RPC().SendTransactionWithOpts(t.Context(), tx, options)
		_, err := node.Dependable(devnet, w.RPC()).SendTransactionWithOpts(t.Context(), tx, options)
		wantError(t, err, "RPC node: sendTransaction: error -32002: Transaction simulation failed")
		refusal, _ := errors.AsType[*jsonrpc.RPCError](err)
		equal(t, "it is the refusal, with its data", reflect.DeepEqual(refusal, plainErr), true)
	})
	run("batches and callbacks", func(t *testing.T, w world) {
		client := node.Dependable(devnet, w.RPC())
		w.FailNext("", 1, http.StatusBadGateway)
		responses, err := client.RPCCallBatch(t.Context(), jsonrpc.RPCRequests{
			jsonrpc.NewRequest("getBalance", w.keys[3].String()), jsonrpc.NewRequest("getNothing"),
		})
		var balance rpc.GetBalanceResult
		if err != nil || responses.AsMap()[0].GetObject(&balance) != nil {
			t.Fatal(responses, err)
		}
		equal(t, "balance", balance.Value, 4)
		equal(t, "the unknown method's code", responses[1].Error.Code, -32601)

		var got []jsonrpc.RPCResponse
		collect := func(_ *http.Request, response *http.Response) error {
			got = append(got, jsonrpc.RPCResponse{})
			return json.NewDecoder(response.Body).Decode(&got[len(got)-1])
		}
		w.FailNext("", 1, http.StatusBadGateway)
		equal(t, "error", client.RPCCallWithCallback(t.Context(), "getHealth", nil, collect), nil)
		equal(t, "error", client.RPCCallWithCallback(t.Context(), "getNothing", nil, collect), nil)
		equal(t, "callbacks", fmt.Sprint(len(got), string(got[0].Result), got[1].Error.Code), `2"ok"-32601`)
		answer(w.Node, "", refusal(http.StatusForbidden, -32601, "not on your plan"))
		wantError(t, client.RPCCallWithCallback(t.Context(), "getHealth", nil, collect), "HTTP 403")
	})
}
