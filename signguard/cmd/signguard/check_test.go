package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// flagsOf words a case's intent as flags.
func flagsOf(command string, node *guardtest.Node, c *guardtest.Case) []string {
	args := []string{command, "-", "--rpc", node.URL(), "--wallet", c.Wallet.PublicKey().String()}
	pair := func(asset solana.PublicKey, n uint64) string {
		const decimalsAt = 44
		if asset == signguard.SOL {
			return "SOL=" + signguard.FormatAmount(n, 9)
		} else if mint := chain.Account(asset); mint != nil {
			return asset.String() + "=" + signguard.FormatAmount(n, mint.Data[decimalsAt])
		}
		return fmt.Sprintf("%s=%d", asset, n/1e6) // the transaction creates it
	}
	for name, amounts := range map[string]map[solana.PublicKey]uint64{"--spend": c.Spend, "--receive": c.Receive} {
		for asset, n := range amounts {
			args = append(args, name, pair(asset, n))
		}
	}
	for name, keys := range map[string][]solana.PublicKey{"--to": c.To, "--allow-program": c.Programs, "--tip-account": c.TipAccounts} {
		for _, key := range keys {
			args = append(args, name, key.String())
		}
	}
	for _, x := range c.Controls {
		text := fmt.Sprintf("%s:%s:%s", x.Kind, x.Account, x.Holder)
		switch x.Kind {
		case "mint":
			text += ":" + pair(x.Account, math.MaxUint64)
		case "delegate":
			text += ":" + pair(solana.PublicKeyFromBytes(chain.Account(x.Account).Data[:32]), math.MaxUint64)
		}
		args = append(args, "--allow-control", text)
	}
	if c.TipLimit > 0 {
		args = append(args, "--max-tip", signguard.FormatAmount(c.TipLimit, 9))
	}
	if c.DurableNonce {
		args = append(args, "--allow-durable-nonce")
	}
	return args
}

func decodeOutcome(t *testing.T, text string) (o outcome) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return o
}

func TestCheckCatalogue(t *testing.T) {
	newer, older := chain.NewNode(), chain.NewNode()
	older.SetKind(guardtest.Older)
	for _, s := range slices.Concat(guardtest.Honest(), guardtest.Harmful()) {
		t.Run(s.Name, func(t *testing.T) {
			c := s.Build(chain)
			for _, node := range []*guardtest.Node{newer, older} {
				r := shell{}.run(c.Tx.MustToBase64(), append(flagsOf("check", node, c), "--json")...)
				if s.Refusal == "" {
					r.want(t, 0, `"status":"allowed"`)
				} else if o := decodeOutcome(t, r.want(t, 1).stdout); !(&signguard.Refusal{Violations: o.Violations}).Has(signguard.Code(s.Refusal)) {
					t.Errorf("want %s, got %v", s.Refusal, o.Violations)
				}
			}
		})
	}
}

func TestCheck(t *testing.T) {
	wallet, payee := chain.NewWallet(9e9).PublicKey(), guardtest.NewAddress()
	tx := payment(wallet, payee, 5e9).MustToBase64()
	chain.ExpireBlockhashes()
	flags := func(more ...string) []string { return append([]string{"check", "--wallet", wallet.String()}, more...) }
	sh := shell{"SIGNGUARD_RPC_URL=" + chain.URL()}

	sh.exec(t, "", flags(write(t, tx+"\r\n"), "--spend", "SOL=5")...).want(t, 0, "Send 5 SOL to "+payee.String(), "ALLOWED", ".env in the working directory is ignored")
	sh.exec(t, tx, flags("--spend=SOL=4.999999999", "-")...).want(t, 1, "REFUSED", "[spend_exceeded]").without(t, "--spend")
	sh.exec(t, tx, flags("-")...).want(t, 1, "REFUSED", "No --spend was given")
	sh.run(tx, flags("--spend", "SOL=5", "--overhead", "0", "-")...).want(t, 1, "spend_exceeded")
	sh.run(payment(wallet, payee, 10e9).MustToBase64(), flags("--spend", "SOL=10", "-")...).want(t, 1, "simulation_failed")
	sh.run(tx, flags("--cluster", "mainnet", "-")...).want(t, 2, "is on devnet")
	sh.run(tx, flags("--spend", payee.String()+"=1", "-")...).want(t, 2, "is not a token mint")
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 2})
	sh.run(tx, flags("--receive", mint.Address.String()+"=0.001", "-")...).want(t, 2, "2 decimal places")
	sh.run(tx, "check", "--wallet", payee.String(), "-").want(t, 1, "[signers]")

	node := chain.NewNode()
	node.FailNext("", 100, 403)
	r := shell{}.run(tx, flags("--json", "--rpc", node.URL()+"/v2/k3yk3yk3yk3yk3yk3y?api-key=hunter22", "-")...).want(t, 2).without(t, "hunter22", "k3y", node.URL())
	if o := decodeOutcome(t, r.stdout); o.Status != "error" || o.Allowed || o.Error == "" {
		t.Errorf("got %s", r)
	}
}

func TestWrongUsageMakesNoRequest(t *testing.T) {
	node, wallet := chain.NewNode(), chain.NewWallet(1e9).PublicKey()
	tx := payment(wallet, guardtest.NewAddress(), 1e7).MustToBase64()
	words := strings.NewReplacer("BASE", "--rpc URL --wallet KEY")
	values := strings.NewReplacer("URL", node.URL(), "KEY", wallet.String(), "DIR", scratch, "JUNK", write(t, "hunter22!"), "HUGE", write(t, strings.Repeat("A", 64<<10+1)))
	for line, want := range map[string]string{
		"BASE":                                      "takes one FILE",
		"BASE - -":                                  "takes one FILE",
		"BASE https://hunter22":                     "can't be opened",
		"BASE DIR":                                  "is a directory",
		"BASE JUNK":                                 "",
		"BASE HUGE":                                 "64",
		"--wallet KEY -":                            "--rpc: it is required",
		"--rpc URL -":                               "--wallet: it is required",
		"--rpc URL --wallet hunter22 -":             "not an address",
		"--rpc http://hunter22.invalid -":           "https",
		"BASE - --rpc hunter22":                     "given twice",
		"BASE - --cluster hunter22":                 "--cluster",
		"BASE - --spnd=hunter22":                    "did you mean --spend?",
		"BASE - --to":                               "needs a value",
		"BASE - --to=":                              "needs a value",
		"BASE - --allow-durable-nonce=hunter22":     "wrong form",
		"BASE - --spend 1":                          "ASSET=AMOUNT",
		"BASE - --spend hunter22=1":                 "symbol known on devnet",
		"BASE - --spend SOL=1e9":                    "plain decimal",
		"BASE - --spend KEY=-1":                     "negative",
		"BASE - --spend SOL=0.0000000001":           "9 decimal places",
		"BASE - --spend SOL=1 --spend sol=2":        "named twice",
		"BASE - --max-tip 1":                        "--tip-account",
		"BASE - --allow-control delgate:KEY":        "did you mean delegate?",
		"BASE - --allow-control delegate:KEY":       "needs a limit",
		"BASE - --allow-control owner:KEY:SOL=1":    "has no amount",
		"BASE -" + strings.Repeat(" --to KEY", 257): "more than 256",
	} {
		args := strings.Fields(words.Replace(line))
		for i := range args {
			args[i] = values.Replace(args[i])
		}
		if r := (shell{}).run(tx, append([]string{"enforce"}, args...)...).want(t, 2, want).without(t, "hunter22"); r.stdout != "" {
			t.Errorf("enforce wrote to stdout: %s", r)
		}
		r := shell{}.run(tx, slices.Concat([]string{"check"}, args, []string{"--json"})...).want(t, 2, want).without(t, "hunter22")
		if decodeOutcome(t, r.stdout).Status != "error" {
			t.Errorf("%s: got %s", line, r)
		}
	}
	if n := node.Calls(""); n != 0 {
		t.Errorf("the node got %d calls", n)
	}
}

func FuzzFlags(f *testing.F) {
	key := solana.TokenProgramID.String()
	f.Add("- --wallet " + key + " --spend SOL=1.5 --allow-control delegate:" + key + ":" + key + ":USDC=1 --allow-durable-nonce -- -x")
	f.Add("--allow-control = --to --receive==")
	f.Fuzz(func(t *testing.T, line string) {
		flags := flag.NewFlagSet("check", flag.ContinueOnError)
		parsed := defineCheck(new(cli), flags)
		_, err := parseArgs(flags, strings.Split(line, " "))
		_, termsErr := parsed.Parse("devnet")
		if err := errors.Join(err, termsErr); err != nil && strings.ContainsFunc(err.Error(), func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			t.Errorf("the error repeats its input: %q", err)
		}
	})
}

func floored(t *testing.T, r result) *solana.Transaction {
	t.Helper()
	tx, err := solana.TransactionFromBase64(strings.TrimSuffix(r.want(t, 0).stdout, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return tx
}

func TestEnforceLateHostile(t *testing.T) {
	for _, s := range slices.DeleteFunc(guardtest.LateHostile(), func(s guardtest.Scenario) bool { return s.Gap }) {
		t.Run(s.Name, func(t *testing.T) {
			c := s.Build(chain)
			args := append(flagsOf("enforce", chain.Node, c), "--json")
			for _, key := range c.CoSigners {
				args = append(args, "--co-signer", key.PublicKey().String())
			}
			r := shell{}.run(c.Tx.MustToBase64(), args...)
			tx, bounds := floored(t, r), decodeOutcome(t, r.stderr).Bounds
			c.Arm()
			_, err := chain.Send(tx, append(c.CoSigners, c.Wallet)...)
			if failure, ok := errors.AsType[*guardtest.TransactionError](err); err != nil && (!ok || !failure.Landed) {
				t.Fatalf("the chain didn't run it: %v", err)
			}
			if c.Damaged() || len(bounds) == 0 {
				t.Errorf("damaged under %+v", bounds)
			}
		})
	}
}

func TestEnforce(t *testing.T) {
	key, other, payee := chain.NewWallet(2e9), chain.NewWallet(2e9), guardtest.NewAddress()
	wallet := key.PublicKey()
	args := []string{"enforce", "--rpc", chain.URL(), "--wallet", wallet.String(), "-", "--spend", "SOL=1"}
	tx := payment(wallet, payee, 1e9).MustToBase64()
	r := shell{}.exec(t, tx, args...).want(t, 0, "The network cancels this if more than").without(t, "not live")
	if n := len(floored(t, r).Message.Instructions); n != 2 {
		t.Errorf("the payment has %d instructions, and so no floor", n)
	}
	if _, err := chain.Send(floored(t, r), key); err != nil || chain.Balance(payee) != 1e9 {
		t.Errorf("the payment didn't land: %v", err)
	}
	chain.Fund(wallet, 5e9)
	chain.ExpireBlockhashes()
	shell{}.run(tx, args...).want(t, 0, "not live")

	othersPayment := guardtest.Transfer(other.PublicKey(), payee, 1)
	fixed := chain.NewTransaction(wallet, othersPayment).MustToBase64()
	got := floored(t, shell{}.run(fixed, args...).want(t, 0, "The network cancels this"))
	if len(got.Message.Instructions) != 1 {
		t.Errorf("a payment that another party signs was changed: %s", got)
	}
	args = append(args, "--allow-program", guardtest.RelayProgramID.String())
	shared := chain.NewTransaction(wallet, guardtest.Relay(othersPayment)).MustToBase64()
	for text, code := range map[string]string{payment(wallet, payee, 2e9).MustToBase64(): "spend_exceeded", shared: "floors_unavailable"} {
		if r := (shell{}).run(text, args...).want(t, 1, code); r.stdout != "" {
			t.Errorf("a refusal wrote to stdout: %s", r)
		}
	}
	if _, err := chain.Send(floored(t, shell{}.run(shared, append(args, "--co-signer", other.PublicKey().String())...)), key, other); err != nil {
		t.Error(err)
	}
}

// BenchmarkCheck times a new process that checks a swap, with the node 50 ms
// away, beside one bare simulateTransaction from a running one.
func BenchmarkCheck(b *testing.B) {
	wallet := chain.NewWallet(5e9).PublicKey()
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 6})
	pool := chain.NewPool(guardtest.WrappedSOL, 1000e9, mint, 150_000e6)
	swap := pool.Swap(wallet, guardtest.WrappedSOL, 1e9, 149e6)
	table := chain.NewLookupTable(mint.Address, mint.Account(wallet), mint.Account(pool.Vault.Address), guardtest.WrappedSOL.Account(pool.Vault.Address))
	for _, kind := range []guardtest.NodeKind{guardtest.Newer, guardtest.Older} {
		node := chain.NewNode()
		node.SetKind(kind)
		node.SetFaults(guardtest.Faults{Latency: 50 * time.Millisecond})
		args := []string{"check", "-", "--rpc", node.URL(), "--wallet", wallet.String(), "--spend", "SOL=1",
			"--receive", mint.Address.String() + "=149", "--allow-program", guardtest.RelayProgramID.String()}
		for i, tx := range []*solana.Transaction{chain.NewTransaction(wallet, swap...), chain.NewTransactionV0(wallet, []solana.PublicKey{table}, swap...)} {
			b.Run(fmt.Sprintf("%s/tables=%d", kind, i), func(b *testing.B) {
				text := tx.MustToBase64()
				shell{}.exec(b, text, args...).want(b, 0)
				var bare time.Duration
				for b.Loop() {
					shell{}.exec(b, text, args...).want(b, 0)
					b.StopTimer()
					start := time.Now()
					if _, err := node.RPC().SimulateTransaction(b.Context(), tx); err != nil {
						b.Fatal(err)
					}
					bare += time.Since(start)
					b.StartTimer()
				}
				b.ReportMetric(float64(bare.Nanoseconds())/float64(b.N), "bare-ns/op")
				b.ReportMetric(float64(b.Elapsed())/float64(bare), "x-bare")
			})
		}
	}
}
