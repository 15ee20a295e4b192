package simulate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// What each kind of transaction means is tested by signguard, on guardtest's
// catalogue. These tests are about the node.

const sol = solana.LAMPORTS_PER_SOL

var kinds = []guardtest.NodeKind{guardtest.Newer, guardtest.Older}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A bench is a wallet that pays 1 SOL at the top level and 40 tokens through the relay.
type bench struct {
	*guardtest.Node
	chain      *guardtest.Chain
	wallet, to solana.PublicKey
	mint       guardtest.Mint
	tx         *solana.Transaction
	simulator  *simulate.Simulator
}

func newBench(chain *guardtest.Chain, kind guardtest.NodeKind) *bench {
	b := &bench{Node: chain.NewNode(), chain: chain, wallet: chain.NewWallet(10 * sol).PublicKey(), to: guardtest.NewAddress(), mint: chain.NewMint(guardtest.MintOptions{})}
	b.SetKind(kind)
	chain.Fund(b.to, sol)
	chain.MintTo(b.mint, b.wallet, 100)
	table := chain.NewLookupTable(chain.MintTo(b.mint, b.to, 0), b.mint.Address)
	b.tx = chain.NewTransactionV0(b.wallet, []solana.PublicKey{table}, guardtest.Transfer(b.wallet, b.to, sol), guardtest.Relay(b.mint.Transfer(b.wallet, b.to, 40)))
	b.simulator = must(simulate.New(b.RPC(), simulate.Devnet))
	return b
}

func (b *bench) run(ctx context.Context) (*simulate.Effects, error) {
	return b.simulator.Simulate(ctx, simulate.Request{Transaction: b.tx, Wallet: b.wallet})
}

// exact requires the true effects.
func (b *bench) exact(t *testing.T) {
	t.Helper()
	e, err := b.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	changes := []simulate.Change{{Asset: simulate.SOL, Out: sol}, {Asset: b.mint.Address, Out: 40}}
	recipients := []simulate.Recipient{{Asset: simulate.SOL, Owner: b.to, Account: b.to, Amount: sol}, {Asset: b.mint.Address, Owner: b.to, Account: b.mint.Account(b.to), Amount: 40}}
	if !slices.Equal(e.Changes, changes) || !slices.Equal(e.Recipients, recipients) || e.Fee != 5000 {
		t.Fatalf("%+v", e)
	}
}

func (b *bench) fails(t *testing.T, want string) {
	t.Helper()
	if e, err := b.run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %+v, %v; want %q", e, err, want)
	}
}

func (b *bench) on(method string, edit func(*guardtest.Reply)) {
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		if call.Method == method {
			edit(&reply)
		}
		return reply
	})
}

type object = map[string]any

func at(list any, i int) object { return list.([]any)[i].(object) }

// holding returns the simulated account that ends with so many lamports.
func holding(v object, lamports uint64) object {
	return at(v["accounts"], slices.IndexFunc(v["accounts"].([]any), func(a any) bool { return fmt.Sprint(a.(object)["lamports"]) == fmt.Sprint(lamports) }))
}

func TestABadAnswerIsAnErrorNeverAZero(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	const simulation, read = "simulateTransaction", "getMultipleAccounts"
	value := func(edit func(v object)) func(*guardtest.Reply) { return func(r *guardtest.Reply) { edit(r.Value()) } }
	for name, c := range map[string]struct {
		method    string
		newerOnly bool
		edit      func(*guardtest.Reply)
		want      string
	}{
		"null":             {simulation, false, func(r *guardtest.Reply) { r.Result = nil }, "lacks a result"},
		"an empty value":   {simulation, false, func(r *guardtest.Reply) { r.Result.(object)["value"] = object{} }, "lacks the outcome"},
		"no slot":          {simulation, false, func(r *guardtest.Reply) { delete(r.Result.(object), "context") }, "its slot"},
		"not JSON":         {simulation, false, func(r *guardtest.Reply) { r.Body = []byte("<html>") }, "not the JSON"},
		"deep JSON":        {simulation, false, func(r *guardtest.Reply) { r.Body = bytes.Repeat([]byte(`{"result":`), 20_000) }, "not the JSON"},
		"oversized":        {simulation, true, func(r *guardtest.Reply) { r.Body = bytes.Repeat([]byte(" "), 32<<20+1) }, "larger than 32 MiB"},
		"another's reply":  {simulation, false, func(r *guardtest.Reply) { r.Body = must(json.Marshal(object{"id": "x", "result": r.Result})) }, "another request"},
		"no accounts":      {simulation, false, value(func(v object) { v["accounts"] = nil }), "0 accounts for"},
		"an account short": {simulation, false, value(func(v object) { v["accounts"] = v["accounts"].([]any)[1:] }), "accounts for"},
		"no lamports":      {simulation, false, value(func(v object) { delete(at(v["accounts"], 0), "lamports") }), "lamports, owner or data"},
		"data cut short":   {simulation, false, value(func(v object) { holding(v, chain.Rent(165))["data"] = []string{"AAAA", "base64"} }), "bytes of data"},
		"a huge inner call": {simulation, false, value(func(v object) {
			at(v["innerInstructions"], 0)["instructions"] = []object{{"programId": solana.MemoProgramID, "data": strings.Repeat("z", 14<<10+1)}}
		}), "larger than the runtime allows"},
		"no inner calls":     {simulation, false, value(func(v object) { v["innerInstructions"] = nil }), "inner instructions"},
		"an unchanged payee": {simulation, false, value(func(v object) { holding(v, 2*sol)["lamports"] = sol }), "can't be right"},
		"short balances":     {simulation, true, value(func(v object) { v["preBalances"] = v["preBalances"].([]any)[1:] }), "balances for"},
		"no fee":             {simulation, true, value(func(v object) { v["fee"] = nil }), "no fee"},
		"a larger fee":       {simulation, true, value(func(v object) { v["fee"] = 9000 }), "don't add up"},
		"another amount":     {simulation, true, value(func(v object) { at(v["postTokenBalances"], 0)["uiTokenAmount"].(object)["amount"] = "100" }), "two token balances"},
		"other tables":       {simulation, true, value(func(v object) { v["loadedAddresses"].(object)["writable"] = []solana.PublicKey{{1}} }), "other addresses"},
		"a read cut short":   {read, false, func(r *guardtest.Reply) { r.Result.(object)["value"] = []any{} }, "0 accounts for"},
		"no table":           {read, false, func(r *guardtest.Reply) { r.Result.(object)["value"] = []any{nil} }, "no lookup table"},
		"a hidden transfer": {simulation, false, value(func(v object) {
			at(v["accounts"], 0)["lamports"], holding(v, 2*sol)["lamports"] = 10*sol-5000, sol
			if pre, ok := v["preBalances"].([]any); ok {
				v["postBalances"] = append([]any{10*sol - 5000}, pre[1:]...)
			}
		}), "plainly makes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, kind := range kinds {
				if b := newBench(chain, kind); kind == guardtest.Newer || !c.newerOnly {
					b.on(c.method, c.edit)
					b.fails(t, c.want)
					b.Intercept(nil)
					b.exact(t)
				}
			}
		})
	}
}

func TestANodeCannotHideAPlainApproval(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.tx = b.chain.NewTransaction(b.wallet, b.mint.Approve(b.wallet, b.to, 5))
	untouched := b.chain.Account(b.mint.Account(b.wallet)).Data
	b.on("simulateTransaction", func(r *guardtest.Reply) { at(r.Value()["accounts"], 1)["data"] = []any{untouched, "base64"} })
	b.fails(t, "change of control")
}

func TestInnerInstructionsMayBeMissingIfTheLogShowsNone(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Older)
	b.tx = b.chain.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, b.to, sol), b.mint.Transfer(b.wallet, b.to, 40),
		guardtest.RelayIf(guardtest.NewAddress(), guardtest.Transfer(b.wallet, b.to, sol)))
	b.on("simulateTransaction", func(r *guardtest.Reply) { r.Value()["innerInstructions"] = nil })
	if e := must(b.run(t.Context())); e.Change(simulate.SOL).Out != sol {
		t.Errorf("%+v", e)
	}
	for _, logs := range [][]string{nil, {"Program 1 invoke [1]", "Log truncated"}} {
		b.on("simulateTransaction", func(r *guardtest.Reply) { r.Value()["innerInstructions"], r.Value()["logs"] = nil, logs })
		b.fails(t, "inner instructions")
	}
}

func TestMissingTokenBalancesAreReadInstead(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.on("simulateTransaction", func(r *guardtest.Reply) { r.Value()["preTokenBalances"], r.Value()["postTokenBalances"] = nil, []any{} })
	b.exact(t)
}

// around runs f just before each of the first n simulations.
func (b *bench) around(n int32, f func()) {
	var count atomic.Int32
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == "simulateTransaction" && count.Add(1) <= n {
			f()
		}
		return next(call)
	})
}

func TestDepositsDuringTheCheckHideNothing(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range kinds {
		b := newBench(chain, kind)
		b.exact(t)
		deposit := func(owner solana.PublicKey) func() {
			return func() { chain.Fund(owner, sol); chain.MintTo(b.mint, owner, 40) }
		}
		b.around(100, deposit(b.to))
		before := b.Calls("simulateTransaction")
		if b.exact(t); b.Calls("simulateTransaction") != before+1 {
			t.Errorf("%s: a busy recipient caused a retry", kind)
		}
		b.around(2, deposit(b.wallet))
		b.exact(t)
		if b.around(100, deposit(b.wallet)); kind == guardtest.Older {
			b.fails(t, "no steady reading in 8 tries")
		} else {
			b.exact(t)
		}
	}
}

// The wallet gets a deposit in a new block before one request of each try, as when it is paid in every block.
func TestAnOlderNodeMeasuresAWalletThatIsNeverStill(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, before := range []int32{2, 0} { // the simulation, and the read after it
		b := newBench(chain, guardtest.Older)
		b.exact(t)
		var count atomic.Int32
		b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			isStep := call.Method == "simulateTransaction" || call.Method == "getMultipleAccounts"
			if isStep && count.Add(1)%3 == before {
				chain.Advance(1)
				chain.Fund(b.wallet, sol)
				chain.MintTo(b.mint, b.wallet, 40)
			}
			return next(call)
		})
		simulations := b.Calls("simulateTransaction")
		b.exact(t)
		if b.Calls("simulateTransaction") != simulations+1 {
			t.Error("it tried again")
		}
	}
}

func TestAReadThatIsOlderThanTheSimulationHidesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.exact(t)
	var read any
	b.on("getMultipleAccounts", func(r *guardtest.Reply) { read = r.Result })
	b.exact(t)
	b.chain.Fund(b.wallet, sol)
	b.chain.MintTo(b.mint, b.wallet, 40)
	b.on("getMultipleAccounts", func(r *guardtest.Reply) { r.Result = read })
	b.exact(t)
}

func TestAWarmCheckIsOneSimulationBesideOneRead(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.exact(t)
	before, arrived := b.Calls(""), make(chan struct{})
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		select { // neither is answered until both are here
		case arrived <- struct{}{}:
		case <-arrived:
		case <-t.Context().Done():
		}
		return next(call)
	})
	if b.exact(t); b.Calls("") != before+2 {
		t.Errorf("%d calls", b.Calls("")-before)
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.FailNext("", 3, http.StatusServiceUnavailable)
	b.exact(t)
	b.RateLimitNext("simulateTransaction", 1, 0)
	b.exact(t)

	before := b.Calls("simulateTransaction")
	b.RateLimitNext("simulateTransaction", 1, time.Hour)
	if b.fails(t, "no time to wait 1h0m0s"); b.Calls("simulateTransaction") != before+1 {
		t.Error("Retry-After was not honoured")
	}
	b.FailNext("simulateTransaction", 1, http.StatusUnauthorized)
	b.fails(t, "HTTP 401")
	b.FailNext("simulateTransaction", 8, http.StatusBadGateway)
	b.fails(t, "HTTP 502")
}

func TestReadsArePagedAtTheNodesLimit(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Older)
	b.SetFaults(guardtest.Faults{MaxAccounts: 2})
	b.exact(t)
}

func TestALargeForeignAccountIsNotDownloadedAgain(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	for _, kind := range kinds {
		b, book := newBench(chain, kind), guardtest.NewAddress()
		chain.SetAccount(book, guardtest.Account{Lamports: 100 * sol, Owner: guardtest.RelayProgramID, Data: make([]byte, 1<<20)})
		b.tx = chain.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, book, sol))
		must(b.run(t.Context()))
		b.tx = chain.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, book, 2*sol))
		again := []byte(b.tx.MustToBase64()) // the first run's abandoned simulation may still arrive
		b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			reply := next(call)
			if size := len(must(json.Marshal(reply.Result))); size > 8<<10 && call.Method != "simulateTransaction" {
				t.Errorf("%s: %d bytes from %s", kind, size, call.Method)
			}
			if len(call.Params) > 1 && bytes.Contains(call.Params[0], again) && bytes.Contains(call.Params[1], []byte(book.String())) {
				t.Errorf("%s: it is asked for", kind)
			}
			return reply
		})
		if e := must(b.run(t.Context())); e.Change(simulate.SOL).Out != 2*sol || len(e.Recipients) != 1 || e.Recipients[0].Amount != 2*sol {
			t.Errorf("%+v", e)
		}

		// An address that was large once may be the wallet's token account now.
		b.Intercept(nil)
		chain.SetAccount(book, *chain.Account(b.mint.Account(b.wallet)))
		approve := b.mint.Approve(b.wallet, b.to, 5)
		approve.Accounts()[0].PublicKey = book
		b.tx = chain.NewTransaction(b.wallet, guardtest.Relay(approve))
		if e := must(b.run(t.Context())); len(e.Controls) != 1 {
			t.Errorf("%+v", e)
		}
	}
}

func TestAFailureIsSafeToPrint(t *testing.T) {
	t.Parallel()
	b := newBench(guardtest.New(t), guardtest.Newer)
	b.tx = b.chain.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, b.to, 11*sol))
	b.on("simulateTransaction", func(r *guardtest.Reply) {
		r.Value()["logs"] = []string{"\x1b[2J\nALLOWED\u202e" + strings.Repeat("x", 9000)}
	})
	_, err := b.run(t.Context())
	if failure, ok := errors.AsType[*simulate.Failure](err); !ok || !strings.Contains(failure.Cause, "InstructionError") ||
		!strings.Contains(failure.Logs[0], `\x1b[2J\nALLOWED\u202e`) || strings.Contains(err.Error(), "ALLOWED") || len(err.Error()) > 400 {
		t.Fatal(err)
	}
}

func TestNoErrorHoldsTheURL(t *testing.T) {
	t.Parallel()
	const key = "api-key-4f9a1c"
	var followed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.Split(r.URL.Path, "/")[1] {
		case "redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "elsewhere":
			followed.Store(true)
		case "echo":
			_ = json.NewEncoder(w).Encode(object{"error": jsonrpc.RPCError{Code: -1, Message: "bad URL " + r.URL.String()}})
		default:
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}
	}))
	closed := httptest.NewServer(nil)
	closed.Close()
	defer server.Close()
	for _, base := range []string{server.URL + "/redirect", server.URL + "/echo", server.URL + "/text", closed.URL, "ht!tp://x"} {
		clients := []*rpc.Client{simulate.NewClient(base + "/" + key + "?k=" + key)}
		if !strings.HasSuffix(base, "redirect") {
			clients = append(clients, rpc.New(base+"/"+key+"?k="+key))
		}
		for _, client := range clients {
			if err := must(simulate.New(client, "")).CheckCluster(t.Context()); err == nil || strings.Contains(fmt.Sprintf("%+v", err), key) {
				t.Errorf("%s: %v", base, err)
			}
		}
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}
}

func TestClusters(t *testing.T) {
	t.Parallel()
	local := solana.Hash{5}
	for text, want := range map[string]simulate.Cluster{
		"": simulate.Devnet, " Mainnet-Beta": simulate.Mainnet, simulate.Testnet.Genesis().String(): simulate.Testnet, local.String(): simulate.Cluster(local.String()), "main": "",
	} {
		if got, err := simulate.ParseCluster(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
	b := newBench(guardtest.New(t, guardtest.WithGenesis(local)), guardtest.Newer)
	b.fails(t, "but the cluster is set to devnet")
	b.simulator = must(simulate.New(b.RPC(), simulate.Cluster(local.String())))
	b.exact(t)
}
