package policyfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/golden"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

const someone = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"

var devnetUSDC = assets.Known[1].Mint

func load(t testing.TB, text string, chain *simulate.Simulator) (signguard.Policy, error) {
	f, err := decode("p.toml", []byte(text), simulate.Devnet)
	if err != nil {
		return signguard.Policy{}, err
	}
	policy, _, err := f.Resolve(t.Context(), chain)
	return policy, err
}

func mustLoad(t testing.TB, text string) signguard.Policy {
	t.Helper()
	policy, err := load(t, text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func example(t testing.TB) string {
	data, err := os.ReadFile("../../../docs/policy.example.toml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// markSet notes each struct field under v, and whether any instance sets it.
func markSet(v reflect.Value, set map[string]bool) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.IsExported() {
				continue
			}
			name := v.Type().Name() + "." + field.Name
			set[name] = set[name] || !value.IsZero()
			markSet(value, set)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			markSet(item, set)
		}
	}
}

func TestExampleSetsEveryField(t *testing.T) {
	text, set := example(t), map[string]bool{}
	p := mustLoad(t, text)
	markSet(reflect.ValueOf(p), set)
	// The example offers anyone in a comment, since it excludes to, and a profile, since that needs a file.
	uncomment := strings.NewReplacer("\nto =", "\n# to =", "# anyone", "anyone", "# lighthouse_slot", "lighthouse_slot",
		`# profiles = ["/etc/signguard/lender.profile"]`, "profiles = '"+writeProfile(t, lenderProfile)+"'")
	markSet(reflect.ValueOf(mustLoad(t, uncomment.Replace(text))), set)
	for name, isSet := range set {
		if !isSet {
			t.Errorf("the example doesn't set %s", name)
		}
	}
	if p.MaxSpend[signguard.SOL] != 2e9 || p.MaxSpend[devnetUSDC] != 250e6 || *p.Overhead != 5e6 || p.Controls[0].Max != 20e6 ||
		p.Budgets[1] != (signguard.Budget{Asset: devnetUSDC, Max: 1000e6, Window: 168 * time.Hour}) ||
		p.Budgets[2] != (signguard.Budget{Signatures: true, Max: 60, Window: time.Hour}) || string(p.Programs[0].Instructions[0]) != "\x02\x00\x00\x00" {
		t.Errorf("misread: %+v", p)
	}
}

func TestDefaults(t *testing.T) {
	want := signguard.Policy{
		MaxSpend: signguard.Amounts{signguard.SOL: 1e8},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: 1e9, Window: 24 * time.Hour}},
		Floors:   signguard.FloorsWherePossible,
	}
	if got := mustLoad(t, defaults); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := mustLoad(t, ""); !reflect.DeepEqual(got, signguard.Policy{Floors: signguard.FloorsWherePossible}) {
		t.Errorf("an empty file gives %+v", got)
	}
}

func TestAmountsAreExact(t *testing.T) {
	for text, want := range map[string]uint64{
		`0.1`: 1e8, `"0.1"`: 1e8, `' .5 '`: 5e8, `+1_000`: 1e12, `0`: 0,
		`9007199.254740993`: 1<<53 + 1, `18446744073.709551615`: 1<<64 - 1,
	} {
		if got := mustLoad(t, "max_spend.sol = "+text).MaxSpend[signguard.SOL]; got != want {
			t.Errorf("%s gives %d, want %d", text, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := example(t)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": string(wide),
		"Latin-1 comment": "# caf\xe9\n" + clean, "bare numbers": strings.NewReplacer(`"0.005"`, "0.005", `"250"`, "250").Replace(clean),
		"lone values": strings.Replace(clean, `["transfer"]`, `"transfer"`, 1), "hours": strings.Replace(clean, `"7d"`, `"6d 24h"`, 1),
	} {
		if mustLoad(t, text).Digest() != mustLoad(t, clean).Digest() {
			t.Errorf("%s changes the policy", name)
		}
	}
}

var faults = [][2]string{
	{"\nmax_spent = {}", "2: max_spent: unknown key; did you mean max_spend?"},
	{"[approval]\nzzz = 1", "2: approval.zzz: unknown key; the keys here are anyone, browser_keys, by,"},
	{"[max_spend]\nSOL = 1\nfloors = 'off'", "3: max_spend.floors: this setting is for the whole wallet"},
	{"[[budgets]]\nsignatures = 1\nwindow = '1h'\ngate = 'off'", "4: budgets.gate: a budget can't have its own gate"},
	{"[identities.ann]\noverhead = 5", "2: identities.ann.overhead: an identity can't have its own"},
	{"[tools.pay]\nanyone = false", "2: tools.pay.anyone: only [approval] has this"},
	{"[tools.'pay me']", "1: tools"},
	{"[tools.pay]\nsell_bought = true", "2: tools.pay.sell_bought: here it only keeps"},
	{"[tools.pay]\nfloors = 'off'", "2: tools.pay.floors: it must be one of possible, required"},
	{"[tools.pay]\noperators_above = { USD = 5 }", "operators are to approve, but none is listed"},
	{"x402_origins = ['https://a.example/v1']", "1: x402_origins: an origin ends after its host"},
	{"x402_origins = ['http://a.example']", "1: x402_origins: the address must start with https://"},
	{"x402_origins = ['https://*.example']", "1: x402_origins: the address needs one ASCII host"},
	{"[origins.'https://a.example']", "is not among the x402 origins"},
	{"max_slippage = 0.5", "1: max_slippage: it must be a percentage"},
	{"max_slippage = '100%'", "1: max_slippage: it must be a percentage"},
	{"unpriced_trades = 'allow'", "1: unpriced_trades: it has no effect"},
	{"feeds = { USDC = '7AviUf9nL62mcxNbQGKm4nKDQnPjswo6c5MX4D57HmyE' }", "a feed's id is 64 hex digits"},
	{"budgets = [{ asset = 'USD', counts = 'losses', max = 5, window = '1d' }]", "needs an ordinary budget in USD"},
	{"budgets = [{ asset = 'SOL', counts = 'losses', max = 5, window = '1d' }]", "losses are counted in dollars"},
	{"[identities.ann]\nexpires = 2027-03-31T18:00:00", "2: identities.ann.expires: it must be a day"},
	{"[identities.ann]\ntemplates = ['{nonce}']", "2: identities.ann.templates: message template"},
	{"[identities.ann]\nsign_in_domains = ['https://a.example']", "2: identities.ann.sign_in_domains: sign-in form"},
	{"[[programs]]\nid = 'jupiter'\nopaque = 'allow'", "a program can't have its own opaque"},
	{"controls = { kind = 'owner', any_account = true, vaults = [] }", "controls can't have its own vaults"},
	{"identities.a = { any_recipient = true, recipients = '" + someone + "' }", "would limit nothing"},
	{"relative_floors = true\nfloors = 'off'", "has no effect"},
	{"lighthouse_slot = 5", "has no effect"},
	{"approval.operators = {}", "lists nobody"},
	{"programs = ['jupitr']", "jupiter"},
	{"max_spend = 1", "it must be a table"},
	{"max_spend.USDT = 1", "known on devnet (SOL, USDC, PYUSD)"},
	{"max_spend.USDC = 1\nmax_spend." + devnetUSDC.String() + " = 2", "line 1 names the same asset"},
	{"max_spend.SOL = 1e3", "not a plain decimal"},
	{"max_spend.SOL = 0x10", "not a plain decimal"},
	{"max_spend.SOL = inf", "not a plain decimal"},
	{"max_spend.SOL = -1", "negative"},
	{"max_spend.SOL = '1,5'", "comma"},
	{"max_spend.SOL = true", "must be a number"},
	{"max_spend.SOL = 0.0000000001", "9 decimal places"},
	{"max_spend.SOL = 18446744074", "larger than any balance"},
	{"max_spend." + someone + " = 1", "declare them in [decimals]"},
	{"decimals.USDC = 9", "has 6 decimals, not 9"},
	{"decimals." + someone + " = 256", "from 0 to 255"},
	{"sell_bought = 'false'", "true or false"},
	{"floors = 'requierd'", "did you mean required?"},
	{"floors = ''", "it is empty"},
	{"recipients = []", "would allow everything"},
	{"recipients = [\n'" + someone + "',\n'nope']", "3: recipients: it is not an address"},
	{"tip_accounts = ['" + someone + "']", "without max_tip"},
	{"programs = [{ id = '" + someone + "', instructions = [] }]", "would allow everything"},
	{"programs = [{ id = '" + someone + "', instructions = ['0x'] }]", "in hex"},
	{"\n[[programs]]", "2: programs: id is missing"},
	{"budgets = { asset = 'SOL', max = 1, window = 24 }", "not a period"},
	{"budgets = { asset = 'SOL', max = 1, window = '1M' }", "not a period"},
	{"budgets = { asset = 'SOL', max = 1, window = '400d' }", "366 days"},
	{"budgets = { asset = 'SOL', window = '1d' }", "either asset and max, or signatures"},
	{"budgets = { max = 1, signatures = 1, window = '1d' }", "either asset and max, or signatures"},
	{"controls = { kind = 'owner' }", "either account"},
	{"controls = { kind = 'delegate', any_account = true }", "needs one limit"},
	{"controls = { kind = 'delegate', any_account = true, asset = 'USDC', max = 1 }", "holds for every token"},
	{"controls = { kind = 'mint', account = '" + someone + "', asset = 'USDC', max = 1 }", "both the mint"},
	{"controls = { kind = 'owner', any_account = true, max_base_units = 1 }", "has no amount"},
	{"approval.unattended.SOL = 1", "anyone = true"},
	{"approval = { anyone = true, to = '" + someone + "' }", "would limit nothing"},
	{"approval.by = 'nobody'", "one of host, operators, token"},
	{"[approval]\nby = 'operators'", "2: approval.by: operators are to approve"},
	{"approval.lifetime = '0s'", "above zero"},
	{"approval.lifetime = '2d'", "at most 24 hours"},
	{"approval.max_pending = 0", "whole number"},
	{"approval.operators.a = '11111111111111111111111111111111'", "no valid public key"},
	{"\n\n[identities.'a b']", "3: identities.a b: identity name"},
	{"identities.a.tools = ['caf\xe9']", "not UTF-8"},
	{"gate = 'off'\ngate = 'off'", "2: it is not valid TOML"},
	{"\ngate = “off”", "curly quotes"},
	{"gate =\u00a0'off'", "non-breaking"},
	{"approval.lifetime = 5m", "in quotes"},
	{`"\u001b[2J" = 1`, "unknown key"},
}

func TestFaults(t *testing.T) {
	for _, fault := range faults {
		_, err := load(t, fault[0], nil)
		if err == nil || !strings.HasPrefix(err.Error(), "p.toml:") || !strings.Contains(err.Error(), fault[1]) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%q: got %v, want one problem with %q", fault[0], err, fault[1])
		}
	}
}

func TestFaultsInWords(t *testing.T) {
	var all strings.Builder
	for _, fault := range faults {
		_, err := load(t, fault[0], nil)
		fmt.Fprintf(&all, "%+q\n    %v\n", fault[0], err)
	}
	golden.Check(t, "faults.txt", all.String())
}

func TestNothingMeantForOneIsToldToMoveToTheTop(t *testing.T) {
	empty, err := decode("p.toml", nil, simulate.Devnet)
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for _, key := range empty.first.topKeys {
		for _, table := range []string{
			"[identities.ann]", "[identities.budgets]", "[[identities.ann.budgets]]", "[[budgets]]", "[[programs]]",
			"[[controls]]", "[tools.pay]", "[origins.'*']",
		} {
			for _, text := range []string{table + "\n" + key + " = 1", strings.Replace(table, "]", "."+key+"]", 1)} {
				_, err := load(t, text, nil)
				said := fmt.Sprint(err)
				if strings.Contains(said, "move it above") {
					t.Errorf("%q: %s", text, said)
				}
				refused += strings.Count(said, "can't have its own "+key)
			}
		}
	}
	if refused < 6*len(empty.first.topKeys) {
		t.Errorf("only %d were refused as misplaced", refused)
	}
}

func TestProblemsComeTogetherWithoutValues(t *testing.T) {
	secret := strings.Repeat("S3cret", 15)
	_, err := load(t, fmt.Sprintf("gate = %q\nrecipients = [%[1]q]\n%[1]s = 1\n[decimals]\nSOL = %[1]q", secret), nil)
	if err == nil || strings.Contains(err.Error(), "S3cret") {
		t.Fatal(err)
	}
	var lines string
	for line := range strings.Lines(err.Error()) {
		lines += strings.Split(line, ":")[1]
	}
	if lines != "1235" {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	var many strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&many, "k%d = 1\n", i)
	}
	for text, want := range map[string]string{
		strings.Repeat("#", maxSize+1):                                 "policy file",
		strings.Repeat("a.", 100_000) + "a = 1":                        "nested more than 16",
		"a = " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000): "nested more than 16",
		many.String(): "more than 50 problems",
	} {
		path := filepath.Join(t.TempDir(), "p.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path, simulate.Devnet); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "\n") > maxProblems {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDecimalsFromTheChain(t *testing.T) {
	chain := guardtest.New(t)
	simulator, err := simulate.New(chain.RPC(), simulate.Devnet)
	if err != nil {
		t.Fatal(err)
	}
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 3}).Address
	spend := fmt.Sprintf("max_spend.%s = 1.5\n", mint)
	for _, text := range []string{spend, spend + fmt.Sprintf("decimals.%s = 3", mint)} {
		if p, err := load(t, text, simulator); err != nil || p.MaxSpend[mint] != 1500 {
			t.Errorf("got %v, %v", p.MaxSpend, err)
		}
	}
	_, err = load(t, spend+fmt.Sprintf("decimals.%s = 6\nmax_spend.%s = 1\ndecimals.%s = 1", mint, guardtest.NewAddress(), guardtest.NewAddress()), simulator)
	if err == nil || strings.Count(err.Error(), simulate.ErrNotMint.Error()) != 2 || !strings.Contains(err.Error(), "has 3 decimals, not 6") || !strings.Contains(err.Error(), "p.toml:4:") {
		t.Errorf("got %v", err)
	}
	chain.FailNext("getMultipleAccounts", 1, 403)
	if _, err := load(t, spend, simulator); err == nil || !strings.Contains(err.Error(), "look up its tokens") {
		t.Errorf("with a failing node: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(example(f))
	for _, fault := range faults {
		f.Add(fault[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := load(t, text, nil)
		if err == nil {
			err = policy.Validate()
		} else if !strings.ContainsAny(err.Error(), "\x00\x1b\r\u202e") {
			return
		}
		if err != nil {
			t.Fatalf("%q", err)
		}
	})
}
