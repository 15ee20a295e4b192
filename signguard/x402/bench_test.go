package x402_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	computebudget "github.com/gagliardetto/solana-go/programs/compute-budget"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/internal/x402test"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// BenchmarkBurst times 50 payments at once through the guard, in turn with 50 that a bare key signs.
func BenchmarkBurst(b *testing.B) {
	for _, latency := range []time.Duration{0, 50 * time.Millisecond} {
		b.Run("node="+latency.String(), func(b *testing.B) {
			buyer := newMarket(b).newBuyer(b, x402test.Terms{}, func(c *signguard.Config) { c.Policy.Budgets[0].Max *= 1000 })
			buyer.chain.MintTo(buyer.mint, buyer.guard.Wallet(), 1000*dollar)
			buyer.own.SetFaults(guardtest.Faults{Latency: latency})
			buyer.node.SetFaults(guardtest.Faults{Latency: latency})
			client := buyer.own.RPC()
			payBare := func() { buyer.buyWithBareKey(client) }
			burst(payBare)
			burst(buyer.buy)
			var bare, guarded time.Duration
			for b.Loop() {
				bare += burst(payBare)
				guarded += burst(buyer.buy)
			}
			equal(b, "payments that landed", len(buyer.seller.Settled()), 100*(b.N+1))
			b.ReportMetric(float64(bare.Milliseconds())/float64(b.N), "bare-ms")
			b.ReportMetric(float64(guarded.Milliseconds())/float64(b.N), "guarded-ms")
			b.ReportMetric(float64(guarded)/float64(bare), "x-bare")
		})
	}
}

func burst(pay func()) time.Duration {
	start := time.Now()
	var all sync.WaitGroup
	for range 50 {
		all.Go(pay)
	}
	all.Wait()
	return time.Since(start)
}

// buyWithBareKey does the least that any client must: it already knows the mint, and checks nothing.
func (b *buyer) buyWithBareKey(node *rpc.Client) {
	request := must(http.NewRequest(http.MethodGet, b.seller.URL, nil))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.t.Error(err)
		return
	}
	_ = response.Body.Close()
	var demand struct{ Accepts []json.RawMessage }
	_ = json.Unmarshal(must(base64.StdEncoding.DecodeString(response.Header.Get("Payment-Required"))), &demand)
	latest := must(node.GetLatestBlockhash(b.t.Context(), rpc.CommitmentConfirmed))
	tx := must(solana.NewTransaction([]solana.Instruction{
		computebudget.NewSetComputeUnitLimitInstruction(40_000).Build(),
		computebudget.NewSetComputeUnitPriceInstruction(1).Build(),
		b.mint.Transfer(b.guard.Wallet(), b.payee, cent),
		solana.NewInstruction(solana.MemoProgramID, nil, []byte(guardtest.NewAddress().String()[:32])),
	}, latest.Value.Blockhash, solana.TransactionPayer(b.facilitator.FeePayer)))
	tx.Signatures = []solana.Signature{{}, must(b.key.Sign(must(tx.Message.MarshalBinary())))}
	payment := map[string]any{
		"x402Version": 2, "accepted": demand.Accepts[0], "payload": map[string]string{"transaction": tx.MustToBase64()},
	}
	request.Header.Set("Payment-Signature", base64.StdEncoding.EncodeToString(must(json.Marshal(payment))))
	response, err = http.DefaultClient.Do(request)
	if err != nil {
		b.t.Error(err)
		return
	}
	defer response.Body.Close()
	if body := string(must(io.ReadAll(response.Body))); body != x402test.Goods {
		b.t.Error(body)
	}
}
