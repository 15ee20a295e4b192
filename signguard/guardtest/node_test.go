package guardtest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestSimulationShapes(t *testing.T) {
	b := newBench(t)
	tx := b.signed(guardtest.Relay(guardtest.Transfer(b.wallet, b.payee, sol))).MustToBase64()
	config := object{
		"commitment": "confirmed", "encoding": "base64", "innerInstructions": true,
		"accounts": object{"addresses": []any{b.wallet, guardtest.NewAddress()}},
	}
	inner := fmt.Sprintf(`[{"index":0,"instructions":[{"parsed":{"info":{"destination":"%s","lamports":1000000000,"source":"%s"},"type":"transfer"},`+
		`"program":"system","programId":"11111111111111111111111111111111","stackHeight":2}]}]`, b.payee, b.wallet)
	accounts := `[{"data":["","base64"],"executable":false,"lamports":8999995000,"owner":"11111111111111111111111111111111",` +
		`"rentEpoch":18446744073709551615,"space":0},null]`
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		b.SetKind(kind)
		value := b.value("simulateTransaction", tx, config)
		equal(t, "inner instructions", value["innerInstructions"], inner)
		equal(t, "accounts", value["accounts"], accounts)
		for _, field := range []string{"fee", "preBalances", "postBalances", "preTokenBalances", "postTokenBalances", "loadedAddresses"} {
			equal(t, fmt.Sprint(field, " is on the ", kind, " node"), value[field] != "", kind == guardtest.Newer)
		}
		if kind == guardtest.Newer {
			equal(t, "fee", value["fee"], "5000")
			equal(t, "balances start right", strings.HasPrefix(value["postBalances"], "[8999995000,1000000000,"), true)
		}
		equal(t, "accounts of a failure", b.value("simulateTransaction", b.payment(11*sol).MustToBase64(), config)["accounts"], "[null,null]")
	}
	equal(t, "paid by simulations", b.Balance(b.payee), 0)
}

func TestBadRequests(t *testing.T) {
	b := newBench(t)
	tx := b.payment(sol).MustToBase64()
	for name, c := range map[string]struct {
		method string
		params []any
		code   int
	}{
		"an unknown method":     {"getNothing", nil, -32601},
		"a missing argument":    {"getBalance", nil, -32602},
		"a bad address":         {"getBalance", []any{"0"}, -32602},
		"the wrong encoding":    {"simulateTransaction", []any{tx + "="}, -32602},
		"a short transaction":   {"simulateTransaction", []any{tx[:100], confirmed}, -32602},
		"a long transaction":    {"simulateTransaction", []any{strings.Repeat("A", 1648), confirmed}, -32602},
		"verify and replace":    {"simulateTransaction", []any{tx, object{"encoding": "base64", "sigVerify": true, "replaceRecentBlockhash": true}}, -32602},
		"too many accounts":     {"getMultipleAccounts", []any{make([]solana.PublicKey, 101)}, -32602},
		"an oversized request":  {"getBalance", []any{strings.Repeat("1", 50<<10)}, 413},
		"an unknown commitment": {"getSlot", []any{object{"commitment": "soon"}}, -32602},
	} {
		equal(t, name, b.code(c.method, c.params...), c.code)
	}
}

func TestSolanaGoReadsAccounts(t *testing.T) {
	b := newBench(t)
	client, m := b.RPC(), b.NewMint(guardtest.MintOptions{Decimals: 2})
	account := b.MintTo(m, b.wallet, 1<<60+1)
	b.NewTokenAccount(m, b.wallet, 5)
	equal(t, "total", b.TokenBalance(m.Address, b.wallet), 1<<60+6)
	equal(t, "amount", ok(client.GetTokenAccountBalance(t.Context(), account, "")).Value.UiAmountString, "11529215046068469.77")
	equal(t, "size", len(ok(client.GetAccountInfo(t.Context(), account)).GetBinary()), 165)
	equal(t, "accounts", len(ok(client.GetTokenAccountsByOwner(t.Context(), b.wallet, &rpc.GetTokenAccountsConfig{Mint: &m.Address}, nil)).Value), 2)
	_, err := client.GetAccountInfo(t.Context(), b.payee)
	equal(t, "an absent account is not found", errors.Is(err, rpc.ErrNotFound), true)
}

func TestSolanaGoSearchesAProgramsAccounts(t *testing.T) {
	b := newBench(t)
	program, wanted := guardtest.NewAddress(), guardtest.NewAddress()
	b.SetAccount(wanted, guardtest.Account{Lamports: sol, Owner: program, Data: []byte("a key")})
	for _, data := range []string{"a kez", "a keys", "key", "a"} {
		b.SetAccount(guardtest.NewAddress(), guardtest.Account{Lamports: sol, Owner: program, Data: []byte(data)})
	}
	search := func(filters ...rpc.RPCFilter) (rpc.GetProgramAccountsResult, error) {
		return b.RPC().GetProgramAccountsWithOpts(t.Context(), program, &rpc.GetProgramAccountsOpts{Filters: filters})
	}
	match := rpc.RPCFilter{Memcmp: &rpc.RPCFilterMemcmp{Offset: 2, Bytes: []byte("key")}}
	equal(t, "accounts", len(ok(search())), 5)
	equal(t, "accounts with the bytes", len(ok(search(match))), 2)
	found := ok(search(match, rpc.RPCFilter{DataSize: 5}))
	equal(t, "accounts with the bytes and the size", len(found), 1)
	equal(t, "address", found[0].Pubkey, wanted)
	_, err := search(match, match, match, match, match)
	equal(t, "five filters are refused", err != nil, true)
}

func TestFaults(t *testing.T) {
	b := newBench(t)
	healthy, send := b.NewNode(), object{"encoding": "base64", "skipPreflight": true}

	b.FailNext("getSlot", 1, 503)
	b.RateLimitNext("", 1, time.Second)
	for _, want := range []int{503, 429, 0} {
		equal(t, "code", b.code("getSlot"), want)
	}
	equal(t, "calls", b.Calls("getSlot"), 3)

	b.SetFaults(guardtest.Faults{DropSends: true})
	tx := b.payment(sol)
	equal(t, "a dropped send", b.code("sendTransaction", tx.MustToBase64(), send), 0)
	equal(t, "its status", b.status(tx.Signatures[0], true), "unknown")

	b.SetFaults(guardtest.Faults{HangSends: true})
	ctx, cancel := context.WithCancel(t.Context())
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		defer cancel()
		return next(call)
	})
	_, err := b.RPC().SendTransactionWithOpts(ctx, tx, rpc.TransactionOpts{SkipPreflight: true})
	equal(t, "a hung send is given up", errors.Is(err, context.Canceled), true)
	equal(t, "its status", b.status(tx.Signatures[0], true), "confirmed")

	b.SetFaults(guardtest.Faults{Lag: 1})
	equal(t, "balance on a lagging node", b.balance(rpc.CommitmentConfirmed), 0)
	equal(t, "balance on a healthy one", ok(healthy.RPC().GetBalance(t.Context(), b.payee, rpc.CommitmentConfirmed)).Value, sol)

	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		reply := next(call)
		reply.Value()["lamports"] = 7
		return reply
	})
	equal(t, "a lie", b.value("getAccountInfo", b.wallet, confirmed)["lamports"], "7")
}

// No caller is answered until all 64 are inside the node.
func TestCallersAreServedSideBySide(t *testing.T) {
	const callers = 64
	b := newBench(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var inside atomic.Int32
	all := make(chan struct{})
	b.SetFaults(guardtest.Faults{Latency: time.Millisecond})
	b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if inside.Add(1) == callers {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
		return next(call)
	})
	client := b.RPC()
	var wg sync.WaitGroup
	for i := range uint64(callers) {
		wg.Go(func() {
			if _, err := client.SendTransactionWithOpts(ctx, b.payment(sol/100+i), rpc.TransactionOpts{SkipPreflight: true}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, "paid", b.Balance(b.payee), callers*sol/100+callers*(callers-1)/2)
}

// The guard's own client makes each of its calls, on every honest scenario's transaction.
func TestTheGuardsClient(t *testing.T) {
	b := newBench(t)
	b.SetFaults(guardtest.Faults{MaxAccounts: 7})
	ctx, client := t.Context(), node.New(b.RPC())
	equal(t, "genesis", ok(client.Genesis(ctx)).String(), "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG")
	equal(t, "rent", ok(client.Rent(ctx, 165)), b.Rent(165))
	equal(t, "history reaches back", ok(client.HistoryStart(ctx)) < b.Slot(), true)
	latest := ok(client.Blockhash(ctx, b.Slot()))
	equal(t, "blockhash", latest.Hash, b.Blockhash())
	height, slot, err := client.Height(ctx, node.Confirmed)
	equal(t, "last valid height", latest.LastValid, ok(height, err)+guardtest.BlockhashLifetime)
	equal(t, "slot", slot, b.Slot())

	for i, s := range guardtest.Honest() {
		t.Run(s.Name, func(t *testing.T) {
			b.SetKind(guardtest.NodeKind(i % 2))
			c := s.Build(b.Chain)
			keys, message := c.Tx.Message.AccountKeys, ok(c.Tx.Message.MarshalBinary())
			for _, key := range append(c.CoSigners, c.Wallet) {
				c.Tx.Signatures[slices.Index(keys, key.PublicKey())] = ok(key.Sign(message))
			}
			wire, fee := ok(c.Tx.MarshalBinary()), ok(client.Fee(ctx, message, b.Slot()))
			sim := ok(client.Simulate(ctx, wire, keys, b.Slot(), false))
			if sim.Failed() {
				t.Fatalf("simulation: %s", sim.Err)
			}
			equal(t, "send", client.Send(ctx, wire), nil)
			statuses, _, err := client.Statuses(ctx, c.Tx.Signatures[:1], false)
			equal(t, "landed", ok(statuses, err)[0].Confirmed() && !statuses[0].Failed(), true)
			meta := ok(client.Landed(ctx, c.Tx.Signatures[0]))
			equal(t, "fee", *meta.Fee, fee)
			after, _, err := client.Accounts(ctx, keys, node.At{Commitment: node.Confirmed, MinSlot: b.Slot()}, 128)
			for i, a := range ok(after, err) {
				equal(t, "simulated balance", sim.After[i].Lamports, a.Lamports)
				equal(t, "reported balance", meta.PostBalances[i], a.Lamports)
			}
		})
	}
}

// BenchmarkSimulate has 64 callers simulate on a node that takes 50 ms to answer.
func BenchmarkSimulate(t *testing.B) {
	b := newBench(t)
	b.SetFaults(guardtest.Faults{Latency: 50 * time.Millisecond})
	client, tx := node.New(b.RPC()), b.payment(sol)
	wire := ok(tx.MarshalBinary())
	var done atomic.Int64
	var wg sync.WaitGroup
	t.ResetTimer()
	for range 64 {
		wg.Go(func() {
			for done.Add(1) <= int64(t.N) {
				ok(client.Simulate(t.Context(), wire, tx.Message.AccountKeys[:2], 0, false))
			}
		})
	}
	wg.Wait()
	t.ReportMetric(float64(t.N)/t.Elapsed().Seconds(), "calls/s")
}
