package floor

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Share is one transaction's part of a batch's slack. They are all signed before any lands,
// so each may be allowed only a part of what the intent leaves to spare.
type Share struct {
	slack    policy.Amounts
	overhead uint64
	// needsForgone says that the batch is within the intent only with lamports that relative floors can't make sure of.
	needsForgone bool
}

// Shares divides a batch's slack in each asset by how far its transactions move that,
// and the unused overhead allowance evenly. Rent that is at risk comes out of both first.
func Shares(batch []*policy.Verdict) []*Share {
	var rent, forgone uint64
	moved := policy.Amounts{}
	for _, v := range batch {
		rent = amount.Add(rent, rentAtRisk(v.Effects))
		forgone = amount.Add(forgone, relative{}.forgone(v.Effects))
		moved = amount.Total(moved, v.Spent, v.Arrived)
	}
	spare := batch[len(batch)-1].SpareOverhead
	shares := make([]*Share, len(batch))
	for i, v := range batch {
		shares[i] = &Share{
			slack: policy.Amounts{}, overhead: amount.Sub(spare, rent) / uint64(len(batch)),
			needsForgone: forgone > batchSlack(batch, simulate.SOL),
		}
		for asset, whole := range moved {
			total := batchSlack(batch, asset)
			if asset == simulate.SOL {
				total = amount.Of(total).Sub(forgone).Sub(amount.Sub(rent, spare)).Gain()
			}
			shares[i].slack[asset] = amount.Share(total, amount.Add(v.Spent[asset], v.Arrived[asset]), whole)
		}
	}
	return shares
}

// batchSlack is how much worse than simulated the whole batch may end. Any part of it may land alone,
// so what arrives in one transaction pays for nothing that leaves in another.
func batchSlack(batch []*policy.Verdict, asset solana.PublicKey) uint64 {
	intent := batch[0].Intent
	var spent, arrived uint64
	for _, v := range batch {
		spent = amount.Add(spent, v.Spent[asset])
		arrived = amount.Add(arrived, v.Arrived[asset])
	}
	if intent.Receive[asset] > 0 {
		return amount.Of(arrived).Sub(spent).Sub(intent.Receive[asset]).Gain()
	}
	if spent == 0 {
		return amount.Add(intent.Spend[asset], arrived)
	}
	return amount.Sub(intent.Spend[asset], spent)
}
