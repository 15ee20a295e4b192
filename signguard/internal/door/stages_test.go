package door_test

import (
	"errors"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/memory"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// This takes one payment through the stages by hand, and misuses each in the ways that do compile.
func TestAStageThatIsMisusedSignsNothingMore(t *testing.T) {
	const paid = solana.LAMPORTS_PER_SOL
	ctx := t.Context()
	chain := guardtest.New(t)
	key := must(door.New(chain.NewWallet(10*paid), nil))
	keys := []solana.PublicKey{key.Address()}
	payment := func(n uint64) []byte {
		transfer := guardtest.Transfer(key.Address(), guardtest.NewAddress(), n)
		return must(wire.Encode(chain.NewTransaction(key.Address(), transfer)))
	}
	limit := policy.Amounts{simulate.SOL: paid}
	intent := policy.Intent{Spend: limit}
	snapshot := must(policy.Snapshot(policy.Policy{
		MaxSpend: limit,
		Approval: policy.Approval{Unattended: limit, Anyone: true},
		Budgets:  []policy.Budget{{Asset: simulate.SOL, Max: 5 * paid, Window: time.Hour}},
	}))
	terms := rows.Terms{Wallet: "wallet", Transactions: [][]byte{payment(paid)}, Preview: record.Preview{Intent: intent}}
	j := journal.New(memory.New(), new(configsafe.Redactor), nil)
	simulation := stage.Simulation{Simulator: must(simulate.New(chain.RPC(), "")), Trail: new(stage.Trail)}
	pass := func(order stage.Order) stage.Passed { return must(must(order.Simulate(ctx, simulation)).Judge()) }
	signing := journal.Signing{LocalKey: true}
	problems := map[string]error{}

	keyless := must(stage.NewKeylessOrder(terms.Transactions[0], intent, snapshot, keys))
	_, problems["a reservation without a key"] = j.Reserve(ctx, must(pass(keyless).AddFloors(ctx)), signing)

	order := must(stage.NewOrder(terms, snapshot, keys))
	_, problems["floors for a preview"] = pass(order.Ahead()).AddFloors(ctx)

	theft := terms
	theft.Transactions = [][]byte{payment(9 * paid)}
	simulated := must(must(stage.NewOrder(theft, snapshot, keys)).Simulate(ctx, simulation))
	simulation.Trail.LatestPreview().Effects[0].Changes = nil
	_, problems["a theft whose preview was changed"] = simulated.Judge()

	floored := must(pass(order).AddFloors(ctx))
	ticket := must(j.Reserve(ctx, floored, signing))
	_, problems["a second reservation"] = j.Reserve(ctx, floored, signing)
	other := must(wire.Decode(theft.Transactions[0]))
	_, problems["a record of other bytes"] = ticket.Redeem(ctx, []*wire.Tx{other})
	for name, err := range problems {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}

	*floored.Txs()[0].Tx() = *other
	*ticket.Transactions()[0] = *other
	signed := must(door.SignTransactions(ctx, ticket, []*door.Key{key})).Transactions()[0]
	if string(signed.MessageBytes()) != string(must(wire.Decode(terms.Transactions[0])).MessageBytes()) {
		t.Error("other bytes were signed than those that were checked")
	}
	_ = ticket.SignerFailed(ctx, errors.New("too late"))
	if used := must(j.Budgets(ctx, terms.Wallet, snapshot))[0].Used; used < paid {
		t.Errorf("the budget counts %d lamports for a live signature", used)
	}
}
