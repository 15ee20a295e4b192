package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/simulate"
)

var (
	wallet   = solana.PublicKey{1}
	pool     = solana.PublicKey{2}
	stranger = solana.PublicKey{3}
	token    = solana.PublicKey{4}
	account  = solana.PublicKey{5}
	exchange = solana.PublicKey{6}
)

// A trial is all that a verdict depends on.
type trial struct {
	policy   Policy
	intent   Intent
	identity string
	Case
}

// swapEffects pays a pool 100 lamports for 70 tokens.
func swapEffects() *simulate.Effects {
	return &simulate.Effects{
		Wallet:     wallet,
		Signers:    []solana.PublicKey{wallet},
		Fee:        5000,
		Changes:    []simulate.Change{{Asset: sol, Out: 100}, {Asset: token, In: 70}},
		Recipients: []simulate.Recipient{{Asset: sol, Owner: pool, Account: pool, Amount: 100}},
		Programs:   []solana.PublicKey{exchange},
		Calls:      []simulate.Call{{Program: exchange, Data: []byte{7, 7}}},
		Uses:       []simulate.Use{{Program: exchange, Title: "Exchange", Instruction: "swap", Action: simulate.ActionSwap}},
		Mints:      map[solana.PublicKey]simulate.Mint{token: {Decimals: 1}},
	}
}

// honestSwap is at the edge of every limit, and within it.
func honestSwap() trial {
	return trial{
		policy: Policy{
			MaxSpend:         Amounts{sol: 100},
			Programs:         []Program{{ID: exchange, Instructions: [][]byte{{7}}}},
			RefuseMintPowers: []MintPower{PowerPermanentDelegate, PowerFreeze, PowerHook, PowerPause},
			Identities: map[string]Identity{
				"trader": {Assets: []solana.PublicKey{sol}, Recipients: []solana.PublicKey{pool}},
				"reader": {AnyRecipient: true},
				"payer":  {Assets: []solana.PublicKey{sol}},
			},
		},
		intent: Intent{
			Spend: Amounts{sol: 100}, Receive: Amounts{token: 70}, To: []solana.PublicKey{pool},
			Actions: []simulate.Action{simulate.ActionSwap},
		},
		identity: "trader",
		Case:     Case{Effects: swapEffects(), Last: true},
	}
}

func withMint(mint simulate.Mint) func(*trial) {
	return func(t *trial) { t.Effects.Mints[token] = mint }
}

func narrowedBy(n Narrowing) func(*trial) {
	return func(t *trial) {
		trader := t.policy.Identities["trader"]
		trader.Narrowing = n
		t.policy.Identities["trader"] = trader
	}
}

// approvedAs makes the swap one that was approved with another preview.
func approvedAs(change func(*simulate.Effects)) func(*trial) {
	return func(t *trial) {
		t.Approved = swapEffects()
		change(t.Approved)
	}
}

// breaches each change the honest swap so that one rule alone refuses it.
var breaches = []struct {
	rule   string
	code   Code
	says   string
	change func(*trial)
}{
	{"signer", CodeSigners, "built for another wallet", func(t *trial) { t.Effects.Signers[0] = stranger }},
	{"caps", CodeCapExceeded, "owner allows 0.000000099 SOL", func(t *trial) { t.policy.MaxSpend[sol] = 99 }},
	{"caps", CodeIdentityNotAllowed, "let you spend SOL", func(t *trial) { t.identity = "reader" }},
	{"spend", CodeSpendExceeded, "not 0.000000099 SOL", func(t *trial) { t.intent.Spend[sol] = 99 }},
	{"risk", CodeCapExceeded, "0.000000101 SOL can leave", func(t *trial) {
		t.Effects.Inflows = []simulate.Inflow{{Asset: sol, Payout: 1, Outflow: 101}}
	}},
	{"receive", CodeReceiveShort, "at least 7.1 of token", func(t *trial) { t.intent.Receive[token] = 71 }},
	{"receive", CodeReceiveShort, "only 6.9 of token", func(t *trial) {
		t.Effects.Inflows = []simulate.Inflow{{Asset: token, Revocable: 1}}
	}},
	{"recipients", CodeRecipientNotAllowed, "the request doesn't list", func(t *trial) { t.intent.To[0] = stranger }},
	{"recipients", CodeRecipientNotAllowed, "the wallet's policy doesn't list", func(t *trial) {
		t.policy.Recipients = []solana.PublicKey{stranger}
	}},
	{"recipients", CodeRecipientNotAllowed, "your part of the wallet's policy", func(t *trial) { t.identity = "payer" }},
	{"controls", CodeControlChange, "the owner of token account", func(t *trial) {
		t.Effects.Controls = []simulate.Control{{Kind: simulate.ControlOwner, Account: account, Holder: pool}}
	}},
	{"measurable", CodeUnmeasurable, "nobody can see how much", func(t *trial) {
		t.Effects.Unmeasured = []solana.PublicKey{account}
	}},
	{"programs", CodeProgramNotAllowed, "hasn't allowed", func(t *trial) { t.policy.Programs = nil }},
	{"programs", CodeProgramNotAllowed, "instruction 0807", func(t *trial) { t.Effects.Calls[0].Data[0] = 8 }},
	{"programs", CodeProgramNotAllowed, "its amount must be at most 5", func(t *trial) {
		t.Effects.Breaches = []simulate.Breach{{Use: t.Effects.Uses[0], Rule: "its amount must be at most 5"}}
	}},
	{"actions", CodeActionNotAllowed, "would withdraw", func(t *trial) {
		t.Effects.Uses[0].Action = simulate.ActionWithdraw
	}},
	{"opaque", CodeOpaque, "only the actions that it names", func(t *trial) {
		t.Effects.Unchecked = []solana.PublicKey{exchange}
	}},
	{"opaque", CodeOpaque, "owner refuses that", func(t *trial) {
		t.policy.Opaque = OpaqueRefuse
		t.intent.Actions = nil
		t.Effects.Unchecked = []solana.PublicKey{exchange}
	}},
	{"credits", CodeRecipientNotAllowed, "not to this wallet", func(t *trial) {
		t.identity = ""
		t.intent.To = nil
		t.Effects.Credited = []solana.PublicKey{stranger}
	}},
	{"credits", CodeRecipientNotAllowed, "more than the wallet pays", func(t *trial) {
		t.identity = ""
		gains := []simulate.Recipient{{Asset: sol, Owner: stranger, Account: stranger, Amount: 106}}
		t.Effects.Windfalls = []simulate.Windfall{{Asset: sol, Covered: 105, Gains: gains}}
	}},
	{"credits", CodeRecipientNotAllowed, "passes it on", func(t *trial) {
		t.identity = ""
		t.intent.Receive = nil
		gains := []simulate.Recipient{{Asset: token, Owner: stranger, Account: account, Amount: 4}}
		t.Effects.Windfalls = []simulate.Windfall{{Asset: token, Covered: 3, Gains: gains, Proceeds: true}}
	}},
	{"credits", CodeRecipientNotAllowed, "in an exchange", func(t *trial) {
		t.identity = ""
		t.intent.FromSimulation = true
		gains := []simulate.Recipient{{Asset: token, Owner: stranger, Account: account, Amount: 400}}
		t.Effects.Windfalls = []simulate.Windfall{{Asset: token, Covered: 3, Gains: gains, Proceeds: true}}
	}},
	{"drift", CodeActionNotAllowed, "would now act for the wallet",
		approvedAs(func(e *simulate.Effects) { e.Uses[0].Instruction = "another" })},
	{"mint powers", CodeMintPower, "taken back", withMint(simulate.Mint{PermanentDelegate: stranger})},
	{"mint powers", CodeMintPower, "frozen", withMint(simulate.Mint{FreezeAuthority: stranger})},
	{"mint powers", CodeMintPower, "hook", withMint(simulate.Mint{Hook: stranger})},
	{"mint powers", CodeMintPower, "paused", withMint(simulate.Mint{PauseAuthority: stranger})},
	{"dollars", CodeCapExceeded, "allows $0.99 at a time", func(t *trial) {
		t.policy.MaxSpend[USD] = Dollar * 99 / 100
		t.Effects.Prices = map[solana.PublicKey]simulate.Price{sol: {Low: 1, High: 1, Exponent: 4}}
	}},
	{"dollars", CodePriceUnavailable, "the price of SOL, and it is old", func(t *trial) {
		t.policy.MaxSpend[USD] = Dollar
		t.Effects.Unpriced = map[solana.PublicKey]string{sol: "it is old"}
	}},
	{"slippage", CodeReceiveShort, "gives $1.00 and gets $0.70", func(t *trial) {
		t.policy.MaxSlippage = new(uint16(2999))
		cent := simulate.Price{Low: 1, High: 1, Exponent: 4}
		t.Effects.Prices = map[solana.PublicKey]simulate.Price{sol: cent, token: cent}
	}},
	{"caps", CodeCapExceeded, "allows 0.000000099 SOL at a time", narrowedBy(Narrowing{MaxSpend: Amounts{sol: 99}})},
	{"caps", CodeCapExceeded, "policy doesn't allow", narrowedBy(Narrowing{MaxSpend: Amounts{}})},
	{"programs", CodeProgramNotAllowed, "this use of program", narrowedBy(Narrowing{Programs: []Program{}})},
	{"actions", CodeActionNotAllowed, "policy doesn't allow", narrowedBy(Narrowing{Actions: []simulate.Action{}})},
	{"recipients", CodeRecipientNotAllowed, "doesn't list", narrowedBy(Narrowing{Recipients: []solana.PublicKey{}})},
	{"lifetime", CodeDurableNonce, "never expire", func(t *trial) { t.Effects.DurableNonce = true }},
	{"drift", CodeRecipientNotAllowed, "was not shown",
		approvedAs(func(e *simulate.Effects) { e.Recipients[0].Owner = stranger })},
	{"preview", CodeProposalInvalid, "no longer what was approved",
		approvedAs(func(e *simulate.Effects) { e.Fee-- })},
	{"sweeps", CodeUnmeasurable, "as a sequence", func(t *trial) {
		t.Effects.Closes = []solana.PublicKey{account}
		t.Beside = []*simulate.Effects{{Holdings: []simulate.Holding{{Account: account, Filled: true}}}}
	}},
}

func (tr trial) limits(t *testing.T) Limits {
	t.Helper()
	snapshot, err := Snapshot(tr.policy)
	if err != nil {
		t.Fatal(err)
	}
	limits, err := NewLimits(snapshot, tr.intent, tr.identity)
	if err != nil {
		t.Fatal(err)
	}
	return limits
}

func (tr trial) judge(t *testing.T) *Verdict {
	limits := tr.limits(t)
	tr.Remaining = limits.Whole()
	return limits.Judge(tr.Case)
}

func TestTheHonestSwapBreaksNoRule(t *testing.T) {
	swap := honestSwap()
	for _, approved := range []*simulate.Effects{nil, swapEffects()} {
		swap.Approved = approved
		if violations := swap.judge(t).Violations; violations != nil {
			t.Errorf("got %v", violations)
		}
	}
}

func TestWordsOfEachRule(t *testing.T) {
	var book golden.Book
	for _, breach := range breaches {
		swap := honestSwap()
		breach.change(&swap)
		message := swap.judge(t).Violations[0].Message
		if term := golden.Jargon.FindString(message); term != "" {
			t.Errorf("%q is no plain word, in: %s", term, message)
		}
		book.Add(string(breach.code), message)
	}
	golden.Check(t, "rules.txt", book.String())
}

func TestEachBreachIsRefusedByItsRuleAlone(t *testing.T) {
	for _, breach := range breaches {
		t.Run(breach.rule+"/"+breach.says, func(t *testing.T) {
			swap := honestSwap()
			breach.change(&swap)
			whole := swap.judge(t)
			got := whole.Violations
			if len(got) != 1 || got[0].Code != breach.code || !strings.Contains(got[0].Message, breach.says) {
				t.Fatalf("got %v, want only %s", got, breach.code)
			}
			for _, rule := range rules {
				alone := count(whole.Limits, whole.Case)
				rule.check(alone)
				if (len(alone.Violations) > 0) != (rule.name == breach.rule) {
					t.Errorf("rule %q found %v", rule.name, alone.Violations)
				}
			}
		})
	}
}

func TestEveryRuleHasABreach(t *testing.T) {
	var tested []string
	for _, breach := range breaches {
		tested = append(tested, breach.rule)
	}
	for _, rule := range rules {
		if !slices.Contains(tested, rule.name) {
			t.Errorf("no row tests rule %q", rule.name)
		}
	}
}

func TestOnlyWorkThatTheIntentAsksForNeedsNoRecipient(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*trial)
		allowed bool
	}{
		"a named action": {func(*trial) {}, true},
		"a listed owner is credited": {func(t *trial) {
			t.intent.Actions = nil
			t.Effects.Credited = []solana.PublicKey{pool}
		}, true},
		"a plain payment":     {func(t *trial) { t.intent.Actions = nil }, false},
		"unexplained rent":    {func(t *trial) { t.Effects.Rent[0].Explained = false }, false},
		"the operator's list": {func(t *trial) { t.identity = "trader" }, false},
	} {
		swap := honestSwap()
		swap.identity = ""
		swap.Effects.Rent = []simulate.Rent{{Account: account, Lamports: 2 * DefaultOverhead, Explained: true}}
		swap.intent.Spend[sol] = 2 * DefaultOverhead
		swap.policy.MaxSpend[sol] = 2 * DefaultOverhead
		c.change(&swap)
		got := swap.judge(t).Violations
		isStray := len(got) == 1 && got[0].Code == CodeRecipientNotAllowed
		if c.allowed && got != nil || !c.allowed && !isStray {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
