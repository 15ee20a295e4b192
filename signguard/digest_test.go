package signguard_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

// The golden values in this file were computed by the first release. Stored proposals, idempotency keys and
// canary reports depend on them, so a change that fails here is a break: never update one.

func fullPolicy() signguard.Policy {
	keys := func(b byte) []solana.PublicKey { return []solana.PublicKey{seeded(b).PublicKey()} }
	budgets := func() []signguard.Budget {
		return []signguard.Budget{
			{Asset: signguard.SOL, Max: 8, Window: time.Hour},
			{Signatures: true, Max: 9, Window: time.Minute},
		}
	}
	return signguard.Policy{
		MaxSpend:           signguard.Amounts{signguard.SOL: 1, someAccount: 1 << 60},
		SellBought:         true,
		Overhead:           new(uint64(2)),
		Programs:           []signguard.Program{{ID: someone, Instructions: [][]byte{{1, 2}}}, {ID: someoneElse}},
		OnlyListedPrograms: true,
		InnerCalls:         true,
		Recipients:         keys(1),
		TipAccounts:        keys(2),
		MaxTip:             3,
		Controls:           fullIntent().Controls,
		DurableNonce:       true,
		RefuseMintPowers:   []signguard.MintPower{signguard.PowerHook},
		TrustedMints:       keys(3),
		Approval: signguard.Approval{
			Unattended: lamports(4), To: keys(4), Anyone: true, By: signguard.ByOperators,
			Operators:      map[string]solana.PublicKey{"ops": keys(5)[0]},
			OperatorsAbove: lamports(5), Lifetime: time.Hour, MaxPending: 6,
		},
		Budgets: budgets(),
		Identities: map[string]signguard.Identity{"agent": {
			Tools: []string{"pay"}, Resources: []string{"a://<b>"}, Prompts: []string{},
			Assets: keys(6), Recipients: keys(7), AnyRecipient: true, Budgets: budgets(),
		}},
		Floors:     signguard.FloorsRequired,
		SecondNode: true,
		Gate:       signguard.GateAlways,
	}
}

func fullIntent() signguard.Intent {
	return signguard.Intent{
		Spend:   lamports(sol),
		Receive: signguard.Amounts{someAccount: 0},
		To:      []solana.PublicKey{seeded(3).PublicKey()},
		Controls: []signguard.Exception{
			{Kind: simulate.ControlDelegate, Account: someAccount, Holder: someone, Max: 7},
			{Kind: simulate.ControlFreeze, AnyAccount: true},
		},
		Floors: true,
	}
}

func TestAPolicyKeepsItsDigest(t *testing.T) {
	emptyLists := signguard.Policy{
		Programs:   []signguard.Program{},
		Controls:   []signguard.Exception{},
		Budgets:    []signguard.Budget{},
		Identities: map[string]signguard.Identity{},
	}
	for _, c := range []struct {
		name   string
		policy signguard.Policy
		want   string
	}{
		{"zero", signguard.Policy{}, "d21e57468a91fe29bce62d8b23a976fabba9e20467e13d6af85e6abc0a2168bd"},
		{"empty lists", emptyLists, "3d6eb4770a0278185f2754f91b374b60c42111105355571317478cf29a49ac4e"},
		{"a bare identity", signguard.Policy{Identities: map[string]signguard.Identity{"a": {}}}, "a8948cad13285e844d38e9eba2d7aede1d82d9ac7761dd85ee87467284307019"},
		{"every field", fullPolicy(), "e95ed6ba81aeb20e6ab57b035bf3052dcd5179ff1100e09d0b7e96d829da0da2"},
	} {
		if got := c.policy.Digest(); got != c.want {
			t.Errorf("%s: the digest is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestARequestKeepsItsFingerprint(t *testing.T) {
	payment := must(solana.NewTransaction(
		[]solana.Instruction{guardtest.Transfer(seeded(1).PublicKey(), seeded(3).PublicKey(), sol)}, solana.Hash{9}))
	transactions := []*solana.Transaction{payment}
	for _, c := range []struct {
		name    string
		request signguard.Request
		want    string
	}{
		{"an action", signguard.Request{Action: "refund <7>"}, "d4fa49b85851a8deec2399e010a52dbe44150a04948277bb0c62a5c80df40f1a"},
		{"no intent", signguard.Request{Transactions: transactions}, "c51b7352bcfa314f738774b3b74cadd663362538ecb012c551dd84b963c36c35"},
		{"every field", signguard.Request{Transactions: transactions, Intent: fullIntent(), SignOnly: true}, "267f6806b85d91fb5c55675b4ff368d4cace588d753fd897d3dfb697f243afc7"},
		{"a tool's call", signguard.Request{Tool: "pay", Arguments: json.RawMessage(`{"to": "<a>", "n": 1.50}`)}, "f798d8b6a4894065d715d223141b043d5f3e6e3228ca4db6a8dbdae8d637e6e0"},
	} {
		if got := must(signguard.Fingerprint(c.request)); got != c.want {
			t.Errorf("%s: the fingerprint is %s, want %s", c.name, got, c.want)
		}
	}
}

// eachChange changes each field under v in turn, calls changed, and puts the field back.
func eachChange(v reflect.Value, path string, changed func(path string)) {
	switch {
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for i := range v.NumField() {
			eachChange(v.Field(i), path+"."+v.Type().Field(i).Name, changed)
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		eachChange(v.Index(0), path, changed)
	case v.Kind() == reflect.Map && v.Type().Elem().Kind() == reflect.Struct:
		key := v.MapKeys()[0]
		element := reflect.New(v.Type().Elem()).Elem()
		element.Set(v.MapIndex(key))
		eachChange(element, path, func(path string) {
			v.SetMapIndex(key, element)
			changed(path)
		})
		v.SetMapIndex(key, element)
	default:
		was := reflect.ValueOf(v.Interface())
		if v.Kind() == reflect.Bool {
			v.SetBool(!v.Bool())
		} else {
			v.SetZero()
		}
		changed(path)
		v.Set(was)
	}
}

// A field that is added to a policy or an intent fails here until its encoding has a place for it.
func TestEveryFieldIsInItsDigest(t *testing.T) {
	policy := fullPolicy()
	policy.Vaults = []solana.PublicKey{someone}
	policy.Profiles = profile.Shipped()[:1]
	policy.Opaque = signguard.OpaqueAsk
	policy.MaxPriorityFee = new(uint64(1))
	policy.LighthouseSlot = 7
	policy.Approval.Devices = map[string][]string{"ops": {someone.String()}}
	policy.Approval.Quorums = []signguard.Quorum{{Above: lamports(1), Operators: 2}}
	narrowing := func() signguard.Narrowing {
		all := fullPolicy()
		return signguard.Narrowing{
			MaxSpend: lamports(1), Unattended: lamports(2), OperatorsAbove: lamports(3), To: all.Recipients,
			Recipients: all.Recipients, Programs: all.Programs, Budgets: all.Budgets, Floors: signguard.FloorsRequired,
			Actions: []signguard.Action{signguard.ActionSwap},
		}
	}
	agent := policy.Identities["agent"]
	agent.Narrowing, agent.Expires = narrowing(), time.Unix(9, 0)
	agent.SignInDomains, agent.Templates = []string{"example.com"}, []string{"Welcome back"}
	policy.Identities["agent"] = agent
	policy.Tools = map[string]signguard.Narrowing{"pay": narrowing()}
	policy.X402Origins = []string{"https://example.com"}
	policy.Origins = map[string]signguard.Narrowing{"*": narrowing()}
	policy.Feeds = map[solana.PublicKey]string{someone: "01"}
	policy.MaxPriceAge, policy.MaxSlippage = time.Minute, new(uint16(0))
	digest := policy.Digest()
	eachChange(reflect.ValueOf(&policy).Elem(), "Policy", func(path string) {
		if policy.Digest() == digest {
			t.Errorf("%s is not in the digest", path)
		}
	})
	request := signguard.Request{Action: "act", Intent: fullIntent()}
	request.Intent.Actions = []signguard.Action{signguard.ActionSwap}
	fingerprint := must(signguard.Fingerprint(request))
	eachChange(reflect.ValueOf(&request.Intent).Elem(), "Intent", func(path string) {
		if must(signguard.Fingerprint(request)) == fingerprint {
			t.Errorf("%s is not in the fingerprint", path)
		}
	})
}
