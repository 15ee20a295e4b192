package guardtest_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A netBench is a bench whose calls go to a network's node.
type netBench struct {
	bench
	net *guardtest.Network
}

// onNetwork runs test on a fake clock, halfway between two blocks.
func onNetwork(t *testing.T, test func(t *testing.T, b netBench)) {
	b := newBench(t)
	synctest.Test(t, func(t *testing.T) {
		net := b.NewNetwork(t, 1)
		b.TB = t
		b.Node = net.Node
		time.Sleep(guardtest.BlockTime / 2)
		test(t, netBench{b, net})
	})
}

func pass(blocks int) { time.Sleep(time.Duration(blocks) * guardtest.BlockTime) }

// send returns the code of the node's refusal, or 0.
func (b netBench) send(tx *solana.Transaction) int {
	return b.code("sendTransaction", tx.MustToBase64(), object{"encoding": "base64", "skipPreflight": true})
}

func (b netBench) offer(price uint64) *solana.Transaction {
	setPrice := solana.NewInstruction(solana.ComputeBudget, nil, binary.LittleEndian.AppendUint64([]byte{3}, price))
	return b.signed(setPrice, guardtest.Transfer(b.wallet, b.payee, sol/100))
}

func (b netBench) slot(commitment rpc.CommitmentType) uint64 {
	return ok(b.RPC().GetSlot(b.Context(), commitment))
}

// outcomes counts the codes of many calls.
func (b netBench) outcomes(calls int, method string, params ...any) map[int]int {
	counts := map[int]int{}
	for range calls {
		counts[b.code(method, params...)]++
	}
	return counts
}

func near(t *testing.T, what string, got, want int) {
	t.Helper()
	if got < want*3/4 || got > want*5/4 {
		t.Errorf("%s = %d, want about %d", what, got, want)
	}
}

func TestNetworkLandsManyInALaterBlock(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		start := b.Slot()
		first, second, tooMuch := b.payment(sol), b.payment(2*sol), b.payment(8*sol)
		for _, tx := range []*solana.Transaction{first, second, first, tooMuch} {
			equal(t, "refusal", b.send(tx), 0)
		}
		equal(t, "landed before the block", len(b.net.Landed()), 0)
		pass(1)
		b.send(second)
		pass(9)
		equal(t, "blocks in four seconds", b.Slot()-start, 10)
		equal(t, "paid", b.Balance(b.payee), 3*sol)
		landed := b.net.Landed()
		equal(t, "landed", len(landed), 3)
		for i, tx := range []*solana.Transaction{first, second, tooMuch} {
			equal(t, "order", landed[i].Transaction.Signatures[0], tx.Signatures[0])
			equal(t, "slot", landed[i].Slot, start+1)
			equal(t, "fee", landed[i].Fee, 5000)
			equal(t, "failed", landed[i].Err != nil, tx == tooMuch)
		}
		block, _ := b.call("getBlock", start+1, object{"commitment": "confirmed", "transactionDetails": "signatures"})
		listed := fmt.Sprintf(`["%s","%s","%s"]`, first.Signatures[0], second.Signatures[0], tooMuch.Signatures[0])
		equal(t, "the block lists them", strings.Contains(string(block), listed), true)
		equal(t, "sends counted", b.Calls("sendTransaction"), 5)
	})
}

func TestNetworkCommitmentTrails(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		tx := b.payment(sol)
		b.send(tx)
		equal(t, "status in the mempool", b.status(tx.Signatures[0], true), "unknown")
		pass(1)
		equal(t, "status in the newest block", b.status(tx.Signatures[0], false), rpc.ConfirmationStatusProcessed)
		equal(t, "processed balance", b.balance(rpc.CommitmentProcessed), sol)
		equal(t, "confirmed balance", b.balance(rpc.CommitmentConfirmed), 0)
		pass(2)
		equal(t, "status two blocks on", b.status(tx.Signatures[0], false), rpc.ConfirmationStatusConfirmed)
		equal(t, "confirmed balance", b.balance(rpc.CommitmentConfirmed), sol)
		equal(t, "finalized balance", b.balance(rpc.CommitmentFinalized), 0)
		trails := map[uint64]bool{}
		for range guardtest.FinalityDepth - 2 {
			trails[b.Slot()-b.slot(rpc.CommitmentConfirmed)] = true
			pass(1)
		}
		equal(t, "confirmed trails by", fmt.Sprint(slices.Sorted(maps.Keys(trails))), "[1 2]")
		equal(t, "status 32 blocks on", b.status(tx.Signatures[0], false), rpc.ConfirmationStatusFinalized)
		equal(t, "256 statuses", b.code("getSignatureStatuses", make([]solana.Signature, 256)), 0)
		equal(t, "257 statuses", b.code("getSignatureStatuses", make([]solana.Signature, 257)), -32602)
	})
}

func TestNetworkLandsNothingExpiredOrForged(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		inTime, late, forged := b.payment(sol), b.payment(2*sol), b.payment(3*sol)
		forged.Signatures[0][0]++
		b.send(forged)
		latest := ok(b.RPC().GetLatestBlockhash(t.Context(), rpc.CommitmentConfirmed)).Value
		equal(t, "the blockhash is the confirmed one", inTime.Message.RecentBlockhash, latest.Blockhash)
		height := ok(b.RPC().GetBlockHeight(t.Context(), rpc.CommitmentProcessed))
		pass(int(latest.LastValidBlockHeight - height - 1))
		b.send(inTime)
		pass(1)
		b.send(late)
		pass(5)
		equal(t, "paid", b.Balance(b.payee), sol)
	})
}

func TestNetworkIncludesByPrice(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		prices := func() (list []uint64) {
			for _, fee := range ok(b.RPC().GetRecentPrioritizationFees(t.Context(), nil)) {
				list = append(list, fee.PrioritizationFee)
			}
			return list
		}
		equal(t, "price when quiet", slices.Max(prices()), 0)
		b.net.SetCongestion(guardtest.Congestion{Room: 2, Price: 100})
		start := b.Slot()
		// Version 1 states a whole fee: 200 lamports for 400,000 units are 500 micro-lamports each.
		flat := b.NewTransactionV1(b.wallet, 200, guardtest.Transfer(b.wallet, b.payee, sol))
		flat.Signatures[0] = ok(b.key.Sign(ok(flat.Message.MarshalBinary())))
		cheap, fair, rich := b.offer(99), b.offer(100), b.offer(900)
		for _, tx := range []*solana.Transaction{cheap, fair, flat, rich} {
			b.send(tx)
		}
		pass(3)
		equal(t, "latest prices", fmt.Sprint(prices()[146:]), "[100 500 100 100]")
		b.net.SetCongestion(guardtest.Congestion{})
		pass(1)
		landed := b.net.Landed()
		for i, tx := range []*solana.Transaction{rich, flat, fair, cheap} {
			equal(t, "order", landed[i].Transaction.Signatures[0], tx.Signatures[0])
			equal(t, "block", landed[i].Slot-start, []uint64{1, 1, 2, 4}[i])
		}

		b.net.SetCongestion(guardtest.Congestion{Price: 100})
		b.send(b.offer(1))
		pass(guardtest.BlockhashLifetime)
		b.net.SetCongestion(guardtest.Congestion{})
		pass(1)
		equal(t, "landed, after one was priced out for its whole life", len(b.net.Landed()), 4)

		b.SetFaults(guardtest.Faults{NoFees: true})
		equal(t, "code without fee data", b.code("getRecentPrioritizationFees"), -32601)
	})
}

func TestPoolMembersDiffer(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		b.SetFaults(guardtest.Faults{Lag: 2, Spread: 3, NoHistory: 0.25})
		lags := map[uint64]bool{}
		for range 100 {
			lags[b.Slot()-b.slot(rpc.CommitmentProcessed)] = true
		}
		equal(t, "lags", fmt.Sprint(slices.Sorted(maps.Keys(lags))), "[2 3 4 5]")
		recent := object{"commitment": "processed", "minContextSlot": b.Slot() - 3}
		near(t, "members that are behind", b.outcomes(400, "getSlot", recent)[-32016], 200)

		id := solana.Signature{1}
		search := object{"searchTransactionHistory": true}
		near(t, "failed searches", b.outcomes(400, "getSignatureStatuses", []any{id}, search)[-32011], 100)
		near(t, "failed look-ups", b.outcomes(400, "getTransaction", id)[-32011], 100)
		equal(t, "answers from the status cache", b.outcomes(50, "getSignatureStatuses", []any{id})[0], 50)

		other := b.net.NewNode().RPC()
		equal(t, "another node's slot", ok(other.GetSlot(t.Context(), rpc.CommitmentProcessed)), b.Slot())
	})
}

func TestSharesOfFaults(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		b.SetFaults(guardtest.Faults{RateLimited: 0.1, Failed: 0.2})
		codes := b.outcomes(2000, "getSlot")
		near(t, "rate limited", codes[http.StatusTooManyRequests], 200)
		near(t, "failed", codes[http.StatusBadGateway]+codes[http.StatusServiceUnavailable], 400)
		equal(t, "calls counted", b.Calls("getSlot"), 2000)

		amount := sol / 100 // no two payments are the same transaction
		sendMany := func(faults guardtest.Faults) (landed int) {
			before := len(b.net.Landed())
			b.SetFaults(faults)
			for range 100 {
				amount++
				b.send(b.payment(amount))
			}
			pass(1)
			return len(b.net.Landed()) - before
		}
		near(t, "landed with 30% dropped", sendMany(guardtest.Faults{Dropped: 0.3}), 70)
		near(t, "landed though every request failed", sendMany(guardtest.Faults{Failed: 1}), 50)
		equal(t, "landed though rate limited", sendMany(guardtest.Faults{RateLimited: 1}), 0)
		equal(t, "landed once the faults stop", sendMany(guardtest.Faults{}), 100)

		b.SetFaults(guardtest.Faults{PerSecond: 5})
		for range 2 {
			time.Sleep(time.Second)
			equal(t, "served in a second", b.outcomes(20, "getSlot")[0], 5)
		}
	})
}

func TestSeedFixesFaults(t *testing.T) {
	b := newBench(t)
	run := func(seed uint64) (codes string) {
		synctest.Test(t, func(t *testing.T) {
			b.Node = b.NewNetwork(t, seed).Node
			b.TB = t
			b.SetFaults(guardtest.Faults{RateLimited: 0.3, Failed: 0.3, NoHistory: 0.5})
			for range 40 {
				codes += fmt.Sprintln(b.code("getTransaction", solana.Signature{1}))
			}
		})
		return codes
	}
	equal(t, "the same seed's faults", run(7), run(7))
	equal(t, "another seed's faults are the same", run(7) == run(8), false)
}

func TestNetworkWaitsOnTheFakeClock(t *testing.T) {
	onNetwork(t, func(t *testing.T, b netBench) {
		b.SetFaults(guardtest.Faults{Latency: 4 * time.Second, HangSends: true})
		start := b.Slot()
		equal(t, "blocks during a slow request", b.slot(rpc.CommitmentProcessed)-start, 10)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := b.RPC().SendTransactionWithOpts(ctx, b.payment(sol), rpc.TransactionOpts{SkipPreflight: true})
		equal(t, "the send timed out", errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "paid", b.Balance(b.payee), sol)

		b.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			reply := next(call)
			reply.Result.(object)["value"] = 7
			return reply
		})
		equal(t, "intercepted balance", b.balance(rpc.CommitmentConfirmed), 7)
	})
}

func TestNetworkOnLoopback(t *testing.T) {
	b := newBench(t)
	net := b.NewNetwork(t, 1)
	client := rpc.New(net.URL())
	options := rpc.TransactionOpts{SkipPreflight: true}
	id := ok(client.SendTransactionWithOpts(t.Context(), b.payment(sol), options))
	for ok(client.GetSignatureStatuses(t.Context(), false, id)).Value[0] == nil {
		time.Sleep(guardtest.BlockTime / 4)
	}
	equal(t, "paid", b.Balance(b.payee), sol)
}

// BenchmarkNetwork is what the model itself spends on the requests of a payment, and on landing it.
func BenchmarkNetwork(b *testing.B) {
	chain := newBench(b)
	chain.Fund(chain.wallet, 1<<50)
	net := chain.NewNetwork(b, 1)
	chain.Node = net.Node
	keys := []any{chain.wallet, chain.payee}
	simulation := object{"commitment": "confirmed", "encoding": "base64", "accounts": object{"addresses": keys}}
	simulation["replaceRecentBlockhash"] = true
	for i := uint64(0); b.Loop(); i++ {
		tx := chain.payment(sol/100 + i)
		chain.call("getMultipleAccounts", keys, confirmed)
		chain.call("simulateTransaction", tx.MustToBase64(), simulation)
		netBench{chain, net}.send(tx)
	}
}
