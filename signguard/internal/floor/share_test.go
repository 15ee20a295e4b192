package floor

import (
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// judgeBatch judges transactions that each have one of the changes, and no fee.
func judgeBatch(t *testing.T, intent policy.Intent, changes ...simulate.Change) (batch []*policy.Verdict) {
	snapshot, err := policy.Snapshot(policy.Policy{MaxSpend: intent.Spend})
	if err != nil {
		t.Fatal(err)
	}
	limits, err := policy.NewLimits(snapshot, intent, "")
	if err != nil {
		t.Fatal(err)
	}
	remaining := limits.Whole()
	for i, change := range changes {
		effects := &simulate.Effects{Changes: []simulate.Change{change}, Signers: []solana.PublicKey{{}}}
		v := limits.Judge(policy.Case{Effects: effects, Remaining: remaining, Last: i == len(changes)-1})
		if len(v.Violations) > 0 {
			t.Fatal(v.Violations)
		}
		batch = append(batch, v)
		remaining = v.Next()
	}
	return batch
}

func TestABatchIsAllowedItsSlackOnce(t *testing.T) {
	token := solana.PublicKey{1}
	for name, c := range map[string]struct {
		intent  policy.Intent
		changes []simulate.Change
		want    []uint64
	}{
		"a spend": {
			policy.Intent{Spend: policy.Amounts{token: 440}},
			[]simulate.Change{{Asset: token, Out: 100}, {Asset: token, Out: 300}},
			[]uint64{10, 30},
		},
		"an arrival": {
			policy.Intent{Receive: policy.Amounts{token: 360}},
			[]simulate.Change{{Asset: token, In: 100}, {Asset: token, In: 300}},
			[]uint64{10, 30},
		},
		"an arrival pays for no other's spend": {
			policy.Intent{Spend: policy.Amounts{token: 100}},
			[]simulate.Change{{Asset: token, In: 500}, {Asset: token, Out: 100}},
			[]uint64{0, 0},
		},
	} {
		batch := judgeBatch(t, c.intent, c.changes...)
		for i, share := range Shares(batch) {
			if got := (exposure{}).room(batch[i], share, token).Gain(); got != c.want[i] {
				t.Errorf("%s: transaction %d may end %d worse, want %d", name, i, got, c.want[i])
			}
		}
	}
}
