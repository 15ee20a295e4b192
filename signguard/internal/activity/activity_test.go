package activity

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMovementsAddUpToWhatLeftTheWallet(t *testing.T) {
	const sol = solana.LAMPORTS_PER_SOL
	chain, ctx := guardtest.New(t), t.Context()
	key, sponsor := chain.NewWallet(10*sol), chain.NewWallet(sol)
	wallet, ann, bob := key.PublicKey(), guardtest.NewAddress(), guardtest.NewAddress()
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 2})
	pool := chain.NewPool(guardtest.WrappedSOL, 100*sol, mint, 100_000)
	most := signguard.Amounts{signguard.SOL: 5 * sol, mint.Address: 1000}
	ledger := signguard.NewMemoryLedger()
	guard := must(signguard.New(ctx, signguard.Config{Signer: key, RPC: chain.RPC(), Ledger: ledger, Policy: signguard.Policy{
		MaxSpend: most, Programs: []signguard.Program{{ID: guardtest.RelayProgramID}}, Floors: signguard.FloorsOff,
		Approval: signguard.Approval{Unattended: most, Anyone: true},
	}}))
	defer guard.Close()
	pay := func(to solana.PublicKey, n uint64) solana.Instruction { return guardtest.Transfer(wallet, to, n) }
	submit := func(r signguard.Request, txs ...*solana.Transaction) *signguard.Receipt {
		r.Transactions = txs
		r.Intent.Spend = most // far more than leaves
		return must(guard.Submit(ctx, r)).Receipt
	}
	tx := func(ixs ...solana.Instruction) *solana.Transaction { return chain.NewTransaction(wallet, ixs...) }
	sponsored := func(n uint64) *solana.Transaction {
		unsigned := chain.NewTransaction(sponsor.PublicKey(), pay(bob, n))
		return submit(signguard.Request{Tool: "x", SignOnly: true}, unsigned).Outcomes[0].Transaction
	}

	first := submit(signguard.Request{Tool: "pay", IdempotencyKey: "=1+1;@A1"}, tx(pay(ann, sol/10), pay(bob, sol/5)))
	submit(signguard.Request{Tool: "swap"}, tx(pool.Swap(wallet, guardtest.WrappedSOL, sol, 990)...))
	submit(signguard.Request{Tool: "steps", Sequential: true},
		tx(mint.CreateAccount(wallet, ann), mint.Transfer(wallet, ann, 150)), tx(pay(bob, sol/4)))
	sponsored(sol / 2) // never sent
	id := must(chain.Send(sponsored(sol/8), sponsor))
	chain.ExpireBlockhashes()
	if err := guard.Settle(ctx); err != nil {
		t.Fatal(err)
	}
	sponsored(sol / 16)

	movements := must(Read(ctx, signguard.NewAdmin(ledger), Filter{}))
	var text strings.Builder
	if err := WriteCSV(&text, movements); err != nil {
		t.Fatal(err)
	}
	names := strings.NewReplacer(ann.String(), "ann", bob.String(), "bob", mint.Address.String(), "T",
		first.Outcomes[0].Signature.String(), "first", id.String(), "sponsored")
	var got []string
	for _, row := range must(csv.NewReader(strings.NewReader(names.Replace(text.String()))).ReadAll())[1:] {
		row = slices.DeleteFunc(row[2:], func(cell string) bool { return cell == "" || len(cell) > 31 })
		got = append(got, strings.Join(row, " "))
	}
	want := []string{
		"pay bob SOL 0.2 0.000005 first '=1+1;'@A1 landed",
		"pay ann SOL 0.1 0 first '=1+1;'@A1 landed",
		"swap SOL 1 0.000005 9.9 T landed",
		"steps ann T 1.5 0.00149344 landed",
		"steps bob SOL 0.25 0.000005 landed",
		"x bob SOL 0.125 0 sponsored landed",
		"x bob SOL 0.0625 0 signed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	for _, total := range Totals(movements, func(Movement) string { return "" }) {
		sum := total.Left.Units - total.Unconfirmed.Units + total.Fees.Units
		inTokenAccount := chain.Balance(mint.Account(wallet))
		if total.Left.Asset == signguard.SOL && sum != 10*sol-chain.Balance(wallet)-inTokenAccount {
			t.Errorf("%+v is not what the wallet lost", total)
		}
	}
}

// A longChain has a payment every minute, whose outcome comes after the next one's reservation.
type longChain struct {
	length, read int64
	wrongTime    map[int64]time.Duration
}

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func (c *longChain) Head(context.Context) (int64, string, error) { return c.length, "", nil }

func (c *longChain) Records(_ context.Context, from int64, limit int) (list []signguard.Record, _ error) {
	for seq := from; seq <= c.length && len(list) < limit; seq++ {
		minute := seq / 2
		r := signguard.Record{Seq: seq, Time: start.Add(time.Duration(minute)*time.Minute + c.wrongTime[seq])}
		if seq%2 == 0 {
			r.Event, r.Messages = signguard.EventReserved, []string{fmt.Sprint(minute)}
			r.Arguments = `{"idempotency_key":"old"}`
			r.Preview = &signguard.Preview{Effects: []*simulate.Effects{{
				Prices: map[solana.PublicKey]simulate.Price{signguard.SOL: {Low: 2, High: 2}},
			}}}
		} else {
			r.Event, r.Messages = signguard.EventOutcome, []string{fmt.Sprint(minute - 1)}
			r.Status, r.Amounts = signguard.StatusLanded, signguard.Amounts{signguard.SOL: 7}
		}
		list = append(list, r)
		c.read++
	}
	return list, nil
}

func TestAPeriodCostsWhatItHolds(t *testing.T) {
	const middle = 1 << 21
	chain := &longChain{length: 2 * middle, wrongTime: map[int64]time.Duration{middle + 1: -9000 * time.Hour}}
	since := start.Add((middle/2 - 30) * time.Minute)
	f := Filter{Since: since, Until: since.Add(time.Hour)}
	all := must(Read(t.Context(), chain, f))
	total := Totals(all, func(m Movement) string { return m.IdempotencyKey })[0]
	if total.Group != "old" || total.Count != 60 || total.Left.Units != 420 || total.Left.Dollars != 840 || chain.read > 2000 {
		t.Errorf("%+v, from %d records", total, chain.read)
	}

	f.Until = since.Add(10 * time.Hour)
	var paged []int64
	for before := int64(0); before > 0 || paged == nil; {
		page, next, err := Latest(t.Context(), chain, f, before, 170)
		if err != nil || len(page) > 170 {
			t.Fatal(len(page), err)
		}
		for _, m := range page {
			paged = append(paged, m.Record)
		}
		before = next
	}
	slices.Reverse(paged)
	if len(slices.Compact(paged)) != 600 || !slices.IsSorted(paged) {
		t.Errorf("the pages have %d movements", len(paged))
	}
}
