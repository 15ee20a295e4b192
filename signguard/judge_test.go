package signguard_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
)

var (
	someWallet, someAccount = solana.PublicKey{1}, solana.PublicKey{2}
	someone, someoneElse    = solana.PublicKey{3}, solana.PublicKey{4}
)

func codes(t *testing.T, e simulate.Effects, intent signguard.Intent, policy signguard.Policy, want ...signguard.Code) {
	t.Helper()
	e.Wallet, e.Signers = someWallet, []solana.PublicKey{someWallet}
	var got []signguard.Code
	for _, v := range must(signguard.Judge(&e, intent, policy)) {
		got = append(got, v.Code)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIntentAndPolicyMustBothNameAControl(t *testing.T) {
	e := simulate.Effects{Controls: []simulate.Control{{Kind: simulate.ControlDelegate, Account: someAccount, Holder: someone, Amount: 10}}}
	exact := []signguard.Exception{{Kind: simulate.ControlDelegate, Account: someAccount, Holder: someone, Max: 10}}
	anywhere := []signguard.Exception{{Kind: simulate.ControlDelegate, AnyAccount: true, Holder: someone, Max: 99}}
	codes(t, e, signguard.Intent{Controls: exact}, signguard.Policy{Controls: anywhere})
	for _, near := range [][]signguard.Exception{
		nil,
		{{Kind: simulate.ControlOwner, Account: someAccount, Holder: someone, Max: 10}},
		{{Kind: simulate.ControlDelegate, Account: someoneElse, Holder: someone, Max: 10}},
		{{Kind: simulate.ControlDelegate, Account: someAccount, Holder: someoneElse, Max: 10}},
		{{Kind: simulate.ControlDelegate, Account: someAccount, Holder: someone, Max: 9}},
	} {
		codes(t, e, signguard.Intent{Controls: exact}, signguard.Policy{Controls: near}, signguard.CodeControlChange)
		codes(t, e, signguard.Intent{Controls: near}, signguard.Policy{Controls: exact}, signguard.CodeControlChange)
	}
}

func paying(n uint64) simulate.Effects {
	return simulate.Effects{
		Changes:    []simulate.Change{{Asset: signguard.SOL, Out: n}},
		Recipients: []simulate.Recipient{{Asset: signguard.SOL, Owner: someone, Account: someone, Amount: n}},
	}
}

func TestThePolicysRecipientsBindWhateverTheIntentSays(t *testing.T) {
	intent := signguard.Intent{Spend: lamports(5), To: []solana.PublicKey{someone}}
	codes(t, paying(5), intent, signguard.Policy{MaxSpend: lamports(5), Recipients: []solana.PublicKey{someone}})
	codes(t, paying(5), intent, signguard.Policy{MaxSpend: lamports(5), Recipients: []solana.PublicKey{someoneElse}}, signguard.CodeRecipientNotAllowed)
}

func TestAmountsAreExactAtTheEdges(t *testing.T) {
	all := signguard.Policy{MaxSpend: lamports(math.MaxUint64)}
	codes(t, paying(1<<53+1), spend(1<<53+1), all)
	codes(t, paying(1<<53+1), spend(1<<53), all, signguard.CodeSpendExceeded)

	e := paying(2)
	e.Fee, e.Rent = math.MaxUint64, []simulate.Rent{{Lamports: 2}}
	codes(t, e, spend(3), all, signguard.CodeSpendExceeded)
	e = simulate.Effects{Fee: signguard.DefaultOverhead}
	codes(t, e, spend(0), signguard.Policy{})
	codes(t, e, spend(0), signguard.Policy{Overhead: new(uint64(0))}, signguard.CodeSpendExceeded)
	e.Fee++
	codes(t, e, spend(0), signguard.Policy{}, signguard.CodeSpendExceeded)
	codes(t, e, spend(1), all)
}
