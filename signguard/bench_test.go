package signguard_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

// Each benchmark runs its baseline in the same loop, and reports the ratio as "x-baseline".

const distance = 50 * time.Millisecond

// A market is a desk that swaps SOL for a token.
type market struct {
	*desk
	mint   guardtest.Mint
	pool   *guardtest.Pool
	tables []solana.PublicKey
	extra  []solana.Instruction
	swaps  atomic.Uint64
}

func newMarket(t testing.TB, chain *guardtest.Chain, adjust ...func(*signguard.Config)) *market {
	m := &market{desk: newDesk(t, chain, append(adjust, withBudget(1<<62))...), mint: chain.NewMint(guardtest.MintOptions{Decimals: 6})}
	m.pool = chain.NewPool(guardtest.WrappedSOL, 1000*sol, m.mint, 1000*sol)
	chain.MintTo(m.mint, m.Wallet(), 1)
	return m
}

// route adds writable accounts to the swap, through a lookup table, until it has count in all:
// token accounts and programs' state of 640 bytes in turn, as an aggregator's route has.
func (m *market) route(count int, more ...solana.PublicKey) {
	for len(more) < count-len(m.swap().Message.AccountKeys) {
		address := guardtest.NewAddress()
		if len(more)%2 == 0 {
			address = m.chain.MintTo(m.mint, address, 1000)
		} else {
			m.chain.SetAccount(address, guardtest.Account{Lamports: sol, Owner: guardtest.RelayProgramID, Data: bytes.Repeat([]byte{7}, 640)})
		}
		more = append(more, address)
	}
	idle := guardtest.Transfer(m.Wallet(), m.Wallet(), 0)
	metas := idle.Accounts()
	for _, address := range more {
		metas = append(metas, solana.Meta(address).WRITE())
	}
	m.extra = []solana.Instruction{guardtest.Relay(solana.NewInstruction(idle.ProgramID(), metas, must(idle.Data())))}
	m.tables = []solana.PublicKey{m.chain.NewLookupTable(more...)}
}

func (m *market) swap() *solana.Transaction {
	instructions := append(m.pool.Swap(m.Wallet(), guardtest.WrappedSOL, sol/1000, sol/1000+m.swaps.Add(1)), m.extra...)
	if m.tables == nil {
		return m.tx(instructions...)
	}
	return m.chain.NewTransactionV0(m.Wallet(), m.tables, instructions...)
}

func (m *market) intent() signguard.Intent {
	return signguard.Intent{Spend: lamports(sol / 1000), Receive: signguard.Amounts{m.mint.Address: sol / 2000}, Floors: true}
}

func (m *market) sign(tx *solana.Transaction) *solana.Transaction {
	return must(m.Sign(m.t.Context(), tx, m.intent()))
}

// A race times a baseline and ours in turn, and compares their medians.
type race struct{ baseline, ours []time.Duration }

func timed(into *[]time.Duration, f func()) {
	start := time.Now()
	f()
	*into = append(*into, time.Since(start))
}

func median(list []time.Duration) float64 { slices.Sort(list); return float64(list[len(list)/2]) }

func (r *race) report(b *testing.B) {
	b.ReportMetric(median(r.ours), "ns/op")
	b.ReportMetric(median(r.baseline), "baseline-ns/op")
	b.ReportMetric(median(r.ours)/median(r.baseline), "x-baseline")
}

func BenchmarkSignSwap(b *testing.B) {
	chain := guardtest.New(b)
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		for _, variant := range []string{"plain", "tables", "floors", "prices"} {
			b.Run(fmt.Sprint(kind, "/", variant), func(b *testing.B) {
				m := newMarket(b, chain, func(c *signguard.Config) {
					if variant == "floors" {
						c.Policy.Floors = signguard.FloorsRequired
					}
					if variant == "prices" {
						chain.SetPrice(guardtest.Price{Asset: signguard.SOL, Dollars: 100e8})
						c.Policy.MaxPriceAge = time.Hour
						c.Policy.MaxSpend[signguard.USD] = 1000 * signguard.Dollar
						c.Policy.Budgets = append(c.Policy.Budgets,
							signguard.Budget{Asset: signguard.USD, Max: 1e9 * signguard.Dollar, Window: time.Hour})
					}
				})
				if m.node.SetKind(kind); variant == "tables" {
					m.route(24)
				}
				var r race
				round := func() {
					tx := m.swap()
					m.node.SetFaults(guardtest.Faults{Latency: distance})
					tx.Signatures = make([]solana.Signature, 1)
					timed(&r.baseline, func() {
						must(m.config.RPC.SimulateTransactionWithOpts(b.Context(), tx, &rpc.SimulateTransactionOpts{Commitment: rpc.CommitmentConfirmed}))
					})
					timed(&r.ours, func() { tx = m.sign(tx) })
					m.node.SetFaults(guardtest.Faults{})
					must(chain.Send(tx))
					noError(b, m.Settle(b.Context()))
				}
				round()
				for r = (race{}); b.Loop(); {
					round()
				}
				r.report(b)
			})
		}
	}
}

// BenchmarkCallers reports how many times more signatures 64 callers get than one. The local
// runtime shares the machine and is soon the bottleneck, so "replayed" leaves it out and keeps its distance.
func BenchmarkCallers(b *testing.B) {
	const callers, each = 64, 8
	chain := guardtest.New(b)
	for _, node := range []string{"replayed", "runtime"} {
		b.Run(node, func(b *testing.B) {
			m := newMarket(b, chain)
			next := m.swap
			if node == "replayed" {
				next = m.offline(distance)
			}
			m.node.SetFaults(guardtest.Faults{Latency: distance})
			var one, many []time.Duration
			for b.Loop() {
				txs := make([]*solana.Transaction, (callers+1)*each)
				for i := range txs {
					txs[i] = new(*next())
				}
				caller := func(i int) {
					for _, tx := range txs[i*each:][:each] {
						m.sign(tx)
					}
				}
				timed(&one, func() { caller(callers) })
				timed(&many, func() { together(callers, caller) })
			}
			b.ReportMetric(callers*median(one)/median(many), "x-throughput")
		})
	}
}

// replay answers each method as the node last did, from memory.
type replay struct {
	latency time.Duration
	live    atomic.Bool
	results sync.Map
}

func (r *replay) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := must(io.ReadAll(request.Body))
	field := func(name string) []byte {
		_, rest, _ := bytes.Cut(sent, []byte(`"`+name+`":`))
		return rest[:bytes.IndexAny(rest, ",}")]
	}
	method := string(field("method"))
	if r.live.Load() {
		response, err := http.Post(request.URL.String(), "application/json", bytes.NewReader(sent))
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		var reply struct{ Result json.RawMessage }
		must(0, json.NewDecoder(response.Body).Decode(&reply))
		r.results.Store(method, []byte(reply.Result))
	}
	time.Sleep(r.latency)
	result, _ := r.results.Load(method)
	body := io.MultiReader(bytes.NewReader(fmt.Appendf(nil, `{"id":%s,"result":`, field("id"))), bytes.NewReader(result.([]byte)), bytes.NewReader([]byte("}")))
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body), Request: request}, nil
}

// offline makes the market's guard run on replayed answers, and returns a source of swaps that they fit.
func (m *market) offline(latency time.Duration) func() *solana.Transaction {
	r := &replay{latency: latency}
	r.live.Store(true)
	m.config.RPC = rpc.NewWithCustomRPCClient(jsonrpc.NewClientWithOpts(m.node.URL(), &jsonrpc.RPCClientOpts{HTTPClient: &http.Client{Transport: r}}))
	m.restart()
	tx := m.swap()
	m.sign(tx)
	r.live.Store(false)
	return func() *solana.Transaction {
		copy(tx.Message.RecentBlockhash[:], fmt.Sprint(m.swaps.Add(1), " "))
		return tx
	}
}

// BenchmarkOwnWork is all that Sign does, JSON and the signature included, without the network. Run it with -cpu 1.
func BenchmarkOwnWork(b *testing.B) {
	chain := guardtest.New(b)
	for _, accounts := range []int{16, 32, 64} {
		b.Run(fmt.Sprint(accounts, "accounts"), func(b *testing.B) {
			m := newMarket(b, chain)
			m.route(accounts)
			e := must(must(simulate.New(chain.RPC(), "")).Simulate(b.Context(), simulate.Request{Transaction: m.swap(), Wallet: m.Wallet()}))
			equal(b, "accounts", len(e.Accounts), accounts)
			next := m.offline(0)
			for b.ReportAllocs(); b.Loop(); {
				m.sign(next())
			}
		})
	}
}

// BenchmarkLargeAccount compares signing a swap that can write a stranger's 10 MB
// account with one bare simulation of it. "first" is a guard that has never seen it.
func BenchmarkLargeAccount(b *testing.B) {
	chain, book := guardtest.New(b), guardtest.NewAddress()
	chain.SetAccount(book, guardtest.Account{Lamports: 100 * sol, Owner: guardtest.RelayProgramID, Data: make([]byte, 10<<20)})
	for _, when := range []string{"first", "again"} {
		b.Run(when, func(b *testing.B) {
			m := newMarket(b, chain)
			m.route(24, book)
			m.node.SetFaults(guardtest.Faults{Latency: distance})
			m.sign(m.swap())
			var r race
			for b.Loop() {
				tx := m.swap()
				if tx.Signatures = make([]solana.Signature, 1); when == "first" {
					m.restart()
				}
				timed(&r.baseline, func() {
					must(m.config.RPC.SimulateTransactionWithOpts(b.Context(), tx, &rpc.SimulateTransactionOpts{Commitment: rpc.CommitmentConfirmed}))
				})
				timed(&r.ours, func() { m.sign(tx) })
			}
			r.report(b)
		})
	}
}

func BenchmarkSignLogin(b *testing.B) {
	key := solana.NewWallet().PrivateKey
	guard := must(signguard.New(b.Context(), signguard.Config{Signer: key}))
	form := signguard.SignIn{Domain: "shop.example"}
	text := fmt.Appendf(nil, "shop.example wants you to sign in with your Solana account:\n%s\n\nWelcome.\n\nURI: https://shop.example/login\nVersion: 1\nChain ID: devnet\nNonce: k3Xq9ZpL2m\nIssued At: %s",
		key.PublicKey(), time.Now().UTC().Format(time.RFC3339))
	var r race
	for b.Loop() {
		timed(&r.baseline, func() {
			equal(b, "valid", ed25519.Verify(ed25519.PublicKey(key[32:]), text, ed25519.Sign(ed25519.PrivateKey(key), text)), true)
		})
		timed(&r.ours, func() { must(guard.SignMessage(b.Context(), text, form)) })
	}
	r.report(b)
}

// BenchmarkMemory makes 10^5 proposals, one for each second of the guard's clock: executed, refused,
// denied and abandoned in turn. It reports the live heap after a fifth of them, and after all.
func BenchmarkMemory(b *testing.B) {
	const proposals = 100_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	m := newMarket(b, guardtest.New(b), func(c *signguard.Config) { c.Policy.Approval = signguard.Approval{MaxPending: 100} })
	m.config.Approver = answer(true)
	next, ctx := m.offline(0), context.Background()
	var early float64
	for b.Loop() {
		for i := range proposals {
			r := signguard.Request{Transactions: []*solana.Transaction{next()}, Intent: m.intent(), SignOnly: true}
			if m.clock.skip(time.Second); i%4 == 0 {
				r.Intent.Spend = nil
				refused(b, second(m.Propose(ctx, r)), signguard.CodeSpendExceeded)
			} else if p := m.propose(r); i%4 == 1 {
				must(m.Execute(ctx, p.ID))
			} else if i%4 == 2 {
				refused(b, second(m.Execute(ctx, p.ID, signguard.ApprovedBy(answer(false)))), signguard.CodeApprovalDenied)
			}
			if i == proposals/5 {
				early = heap()
			}
		}
	}
	b.ReportMetric(early, "MB-early")
	b.ReportMetric(heap(), "MB-at-end")
	runtime.KeepAlive(m)
}
