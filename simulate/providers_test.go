package simulate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// onNetwork moves a bench of each kind to a network on a fake clock.
func onNetwork(t *testing.T, kinds []guardtest.NodeKind, test func(*testing.T, *bench, *guardtest.Network)) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range kinds {
		b := newBench(chain, kind)
		synctest.Test(t, func(t *testing.T) {
			network := chain.NewNetwork(t, 1)
			network.SetKind(kind)
			b.Node = network.Node
			b.simulator = must(simulate.New(b.RPC(), simulate.Devnet))
			time.Sleep(5 * time.Second) // every member knows the transaction's blockhash
			test(t, b, network)
		})
	}
}

// reads reports whether a call reads the account.
func reads(call guardtest.Call, account solana.PublicKey) bool {
	return call.Method == "getMultipleAccounts" && bytes.Contains(call.Params[0], []byte(account.String()))
}

func TestAPoolOnABadDayGivesExactEffects(t *testing.T) {
	onNetwork(t, kinds, func(t *testing.T, b *bench, _ *guardtest.Network) {
		b.SetFaults(guardtest.Faults{Spread: 8, RateLimited: 0.1, Failed: 0.05, MaxAccounts: 2, CompiledInner: true})
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() { b.exact(t) })
		}
		callers.Wait()
	})
}

func TestAnAnswerFromFarAheadIsNeverMixedIn(t *testing.T) {
	onNetwork(t, []guardtest.NodeKind{guardtest.Newer}, func(t *testing.T, b *bench, _ *guardtest.Network) {
		b.SetFaults(guardtest.Faults{MaxAccounts: 2})
		b.exact(t)
		for _, isAhead := range []func(guardtest.Call) bool{
			func(call guardtest.Call) bool { return call.Method == "simulateTransaction" },
			func(call guardtest.Call) bool { return reads(call, b.wallet) },
		} {
			b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
				reply := next(call)
				if isAhead(call) && reply.Error == nil {
					reply.Result.(object)["context"] = object{"slot": b.chain.Slot() + 1000}
				}
				return reply
			})
			b.fails(t, "Minimum context slot")
		}
	})
}

// The wallet pays 1 SOL through a program. If it is read after it spent another, and simulated before,
// the payment doesn't show.
func TestAnOlderNodesSimulationIsNoOlderThanAnyPage(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	b, behind := newBench(chain, guardtest.Older), chain.NewNode()
	key := chain.NewWallet(10 * sol)
	b.wallet = key.PublicKey()
	b.tx = chain.NewTransaction(b.wallet, guardtest.Relay(guardtest.Transfer(b.wallet, b.to, sol)))
	must(chain.Send(chain.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, guardtest.NewAddress(), sol)), key))
	behind.SetKind(guardtest.Older)
	behind.SetFaults(guardtest.Faults{Lag: 1, MaxAccounts: 1})
	b.SetFaults(guardtest.Faults{MaxAccounts: 1})
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		var params []any
		for _, param := range call.Params {
			params = append(params, param)
		}
		var result json.RawMessage
		if reads(call, b.wallet) || behind.RPC().RPCCallForInto(t.Context(), &result, call.Method, params) != nil {
			return next(call)
		}
		return guardtest.Reply{Result: result}
	})
	if e := must(b.run(t.Context())); e.Change(simulate.SOL).Out != sol {
		t.Errorf("%+v", e)
	}
}

func TestAFallbackIsAskedForTheWholeObservation(t *testing.T) {
	onNetwork(t, kinds, func(t *testing.T, b *bench, network *guardtest.Network) {
		spare := network.NewNode()
		client := node.Dependable(simulate.Devnet.Genesis(), b.RPC(), spare.RPC())
		b.simulator = must(simulate.New(client, simulate.Devnet))
		b.exact(t)
		b.FailNext("simulateTransaction", 100, http.StatusServiceUnavailable)
		b.exact(t)
		if spare.Calls("simulateTransaction") != 1 || spare.Calls("getMultipleAccounts") == 0 {
			t.Errorf("the fallback got %d reads", spare.Calls("getMultipleAccounts"))
		}
	})
}

func TestCompiledInnerInstructionsGiveTheSameEffects(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range kinds {
		compiling := chain.NewNode()
		compiling.SetKind(kind)
		compiling.SetFaults(guardtest.Faults{CompiledInner: true})
		chain.SetKind(kind)
		for _, s := range slices.Concat(guardtest.Honest(), guardtest.Harmful(), guardtest.LateHostile()) {
			c := s.Build(chain)
			effectsOn := func(n *guardtest.Node) string {
				request := simulate.Request{Transaction: c.Tx, Wallet: c.Wallet.PublicKey()}
				return string(must(json.Marshal(must(must(simulate.New(n.RPC(), "")).Simulate(t.Context(), request)))))
			}
			if parsed, compiled := effectsOn(chain.Node), effectsOn(compiling); parsed != compiled {
				t.Errorf("%s, %s node:\n%s\n%s", s.Name, kind, parsed, compiled)
			}
		}
	}
}

func TestADamagedCompiledInstructionIsAnError(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.SetFaults(guardtest.Faults{CompiledInner: true})
	b.exact(t)
	// The first index past the transaction's keys must not reach the accounts that are read beside them.
	request := simulate.Request{Transaction: b.tx, Wallet: b.wallet, Mints: []solana.PublicKey{guardtest.NewAddress()}}
	past := len(must(b.run(t.Context())).Accounts)
	for _, damage := range []object{
		{"programIdIndex": past}, {"programIdIndex": nil}, {"programIdIndex": -1}, {"data": nil},
		{"accounts": []any{past}}, {"accounts": []any{nil}}, {"accounts": []any{256}}, {"accounts": []any{0.5}},
	} {
		b.on("simulateTransaction", func(r *guardtest.Reply) {
			for name, value := range damage {
				at(at(r.Value()["innerInstructions"], 0)["instructions"], 0)[name] = value
			}
		})
		if _, err := b.simulator.Simulate(t.Context(), request); err == nil {
			t.Errorf("%v was accepted", damage)
		}
	}
}

func TestNoErrorOfADependableClientHoldsTheURL(t *testing.T) {
	t.Parallel()
	const key = "api-key-4f9a1c"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		echo := r.URL.String()
		if strings.Contains(echo, "forbidden") {
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode(object{"error": jsonrpc.RPCError{Code: -32602, Message: echo, Data: echo}})
	}))
	defer server.Close()
	for _, path := range []string{"/", "/forbidden/"} {
		client := node.Dependable(simulate.Devnet.Genesis(), simulate.NewClient(server.URL+path+key))
		_, err := client.GetHealth(t.Context())
		refusal, ok := errors.AsType[*jsonrpc.RPCError](err)
		if !ok || refusal.Data == nil || strings.Contains(err.Error()+refusal.Error(), key) {
			t.Errorf("%v, %v", err, refusal)
		}
	}
}
