package policydiff_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

var addresses = strings.NewReplacer(
	"ANN", "'34FXufh6rWo2N7nAMjjeErNcUsczsvzggVfQnEbVc2G2'", "BOB", "'A8wo62seX92kWfK19NtFxM2tJ4s3Z6x8J23s2ZH63tMk'",
	"SYSTEM", "'11111111111111111111111111111111'", "; ", "\n")

func parse(t *testing.T, text string) *policy.Policy {
	t.Helper()
	file, err := policyfile.Parse("/p.toml", []byte(addresses.Replace(text)), simulate.Devnet)
	if err != nil {
		t.Fatal(err)
	}
	p, _, err := file.Resolve(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, _ := policy.Snapshot(p)
	var stored policy.Policy
	encoded, _ := json.Marshal(snapshot)
	err = json.Unmarshal(encoded, &stored)
	if err != nil || stored.Digest() != snapshot.Digest() {
		t.Errorf("%q is another policy once a ledger has stored it: %v", text, err)
	}
	return snapshot
}

// In each pair the second policy is stricter, and so the first is looser than the second.
var stricter = [][2]string{
	{"max_spend.SOL = 2", "max_spend.SOL = 1"},
	{"max_spend = { SOL = 1, USDC = 1 }", "max_spend.SOL = 1"},
	{"max_spend.USD = 9", "max_spend = { USD = 9, SOL = 1 }"},
	{"max_spend.USD = 9", "max_spend.USD = 8.999999"},
	{"sell_bought = true", "sell_bought = true; max_spend.USDC = 0"},
	{"sell_bought = true", ""},
	{"items_with_approval = true", ""},
	{"", "overhead = 0"},
	{"", "max_priority_fee = 0"},
	{"programs = ['jupiter']", ""},
	{"", "programs = [{ id = SYSTEM, instructions = ['02'] }]"},
	{"", "only_listed_programs = true"},
	{"opaque = 'ask'", "opaque = 'refuse'"},
	{"", "recipients = [ANN]"},
	{"recipients = [ANN, BOB]", "recipients = [BOB]"},
	{"floors = 'off'", ""},
	{"gate = 'off'", ""},
	{"", "max_slippage = '99%'"},
	{"max_slippage = '1%'", "max_slippage = '0%'"},
	{"", "max_price_age = '1m'"},
	{"", "budgets = [{ signatures = 5, window = '1h' }]"},
	{"budgets = [{ asset = 'SOL', max = 2, window = '1h' }]", "budgets = [{ asset = 'SOL', max = 1, window = '1d' }]"},
	{"[approval]; unattended.SOL = 0; anyone = true", "[approval]; anyone = true"},
	{"[approval]; unattended.SOL = 1; anyone = true", "[approval]; unattended.SOL = 1; to = [BOB]"},
	{"approval.by = 'token'", ""},
	{"approval.operators = { a = BOB, b = ANN }", "approval.operators.a = BOB"},
	{"approval.operators.a = BOB", "[approval]; operators.a = BOB; operators_above.USD = 5"},
	{"[identities.a]", ""},
	{"identities.a.tools = ['x', 'y']", "identities.a.tools = ['x']"},
	{"identities.a.any_recipient = true", "identities.a.recipients = [BOB]"},
	{"[identities.a]", "identities.a.expires = 2030-01-01"},
	{"[identities.a]", "identities.a.max_spend = {}"},
	{"", "tools.pay.to = []"},
	{"tools.'*'.actions = []; [tools.pay]", "tools.'*'.actions = []"},
	{"x402_origins = ['https://a.example']; origins.'https://a.example'.to = []", ""},
}

// In each of these pairs, each policy may allow something that the other doesn't.
var apart = [][2]string{
	{"max_spend.SOL = 1", "max_spend = { SOL = 1, USD = 5 }"},
	{"sell_bought = true", "sell_bought = true; max_spend.USDC = 1"},
	{"[approval]; unattended.SOL = 1; to = [BOB]", "recipients = [ANN]; [approval]; unattended.SOL = 1; to = [BOB]"},
	{"budgets = [{ asset = 'SOL', max = 2, window = '1d' }]", "budgets = [{ asset = 'SOL', max = 1, window = '1h' }]"},
	{"", "vaults = [ANN]"},
	{"", "relative_floors = true"},
	{"", "feeds.PYUSD = '" + strings.Repeat("ab", 32) + "'"},
	{"approval.operators.a = BOB", "approval.operators.b = BOB"},
	{"approval.operators.a = BOB", ""},
	// An NFT that was bought then leaves with nobody asked.
	{"sell_bought = true; items_with_approval = true", "sell_bought = true"},
	// A tool that only swaps must get a fair price for all that leaves, so it can't make a plain payment.
	{"max_slippage = '1%'; tools.x.actions = ['swap']", "max_slippage = '1%'; tools.x.actions = []"},
	// Only the threshold in dollars weighs what a bought token is worth.
	{
		"sell_bought = true; [approval]; anyone = true; unattended = { USD = 5, PYUSD = 1 }",
		"sell_bought = true; [approval]; anyone = true; unattended = { PYUSD = 1 }",
	},
}

func TestWhichWayAChangeGoes(t *testing.T) {
	var book strings.Builder
	check := func(from, to string, wantLooser bool) {
		changes := policydiff.Between(parse(t, from), parse(t, to), simulate.Devnet)
		if len(changes) == 0 || changes.AreLooser() != wantLooser {
			t.Errorf("from %q to %q: got %q, want looser to be %v", from, to, changes, wantLooser)
		}
		fmt.Fprintln(&book, changes)
	}
	for _, pair := range stricter {
		check(pair[0], pair[1], false)
		check(pair[1], pair[0], true)
	}
	for _, pair := range apart {
		check(pair[0], pair[1], true)
		check(pair[1], pair[0], true)
	}
	golden.Check(t, "changes.txt", book.String())
}

// The first profile that explains an instruction decides what it means.
func TestTheOrderOfProfilesCounts(t *testing.T) {
	var profiles []*profile.Profile
	for _, action := range []string{"withdraw", "swap"} {
		p, err := profile.Parse([]byte("profile own\ntitle Own\naddress 34FXufh6rWo2N7nAMjjeErNcUsczsvzggVfQnEbVc2G2\n" +
			"instruction act\nprefix 00\naction " + action + "\n"))
		if err != nil {
			t.Fatal(err)
		}
		profiles = append(profiles, p)
	}
	old, now := parse(t, ""), parse(t, "")
	old.Profiles = profiles
	now.Profiles = []*profile.Profile{profiles[1], profiles[0]}
	if changes := policydiff.Between(old, now, simulate.Devnet); !changes.AreLooser() {
		t.Errorf("got %q, want a change that may allow more", changes)
	}
}

// Caps, dollars and bought tokens interact, so the rules themselves are the judge of what is stricter.
func TestWhatIsCalledStricterAllowsNothingNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	usdc := solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")
	spendable := []solana.PublicKey{simulate.SOL, usdc, {7}}
	table := func() policy.Amounts {
		caps := policy.Amounts{}
		for _, asset := range append(spendable, policy.USD) {
			if random.IntN(2) == 0 {
				caps[asset] = 2 * random.Uint64N(3)
			}
		}
		return caps
	}
	draw := func() *policy.Policy {
		p, _ := policy.Snapshot(policy.Policy{MaxSpend: table(), SellBought: random.IntN(3) == 0})
		return p
	}
	e := &simulate.Effects{
		Signers: []solana.PublicKey{{}}, Cluster: simulate.Devnet,
		Prices: map[solana.PublicKey]simulate.Price{simulate.SOL: {Low: 1, High: 1}, usdc: {Low: 1, High: 1}},
	}
	allows := func(p *policy.Policy, asset solana.PublicKey, n uint64, wasBought bool) bool {
		limits, _ := policy.NewLimits(p, policy.Intent{Spend: policy.Amounts{asset: n}}, "")
		limits.Cluster = simulate.Devnet
		isWithinCaps := len(limits.Judge(policy.Case{Effects: e, Remaining: limits.Whole()}).Violations) == 0
		return isWithinCaps && (wasBought || !limits.OnlyIfBought(asset))
	}
	compared := 0
	for range 3000 {
		old, now := draw(), draw()
		if policydiff.Between(old, now, simulate.Devnet).AreLooser() {
			continue
		}
		compared++
		for i := range 3 * 5 * 2 {
			asset, n, wasBought := spendable[i%3], uint64(1+i/3%5), i >= 15
			if allows(now, asset, n, wasBought) && !allows(old, asset, n, wasBought) {
				t.Fatalf("%d of %s: from %+v to %+v is called stricter", n, asset, old, now)
			}
		}
	}
	if compared < 300 {
		t.Errorf("only %d pairs were called stricter", compared)
	}
}
