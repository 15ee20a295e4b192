package servicetest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/x402test"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var devnetUSDC = solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")

func TestTheManualShowsTheExamplesWholeChange(t *testing.T) {
	lines := func(name string) []string { return strings.Split(read(t, filepath.Join(example, name)), "\n") }
	only := func(sign string, these, others []string) (changed []string) {
		for _, line := range these {
			if !slices.Contains(others, line) {
				changed = append(changed, sign+line)
			}
		}
		return changed
	}
	before, after := lines("before.ts"), lines("after.ts")
	added, removed := only("+", after, before), only("-", before, after)
	shown := strings.Split(strings.TrimSpace(blockOf(t, "diff", "createSigner")), "\n")
	slices.Sort(shown)
	changed := slices.Sorted(slices.Values(slices.Concat(added, removed)))
	if max(len(added), len(removed)) > 5 || !slices.Equal(shown, changed) {
		t.Errorf("the change is:\n%s", strings.Join(changed, "\n"))
	}
}

// An exchange builds swaps at 100 USDC a SOL, and logs wallets in. Once it is hostile, it steals in both.
type exchange struct {
	*site
	pool      *guardtest.Pool
	isHostile atomic.Bool
}

func (e *exchange) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		SOL, USDC string
		Signature solana.Signature
	}
	_ = json.NewDecoder(r.Body).Decode(&asked)
	challenge := "app.example wants you to sign in with your Solana account:\n" + e.Wallet.String()
	drain := guardtest.Relay(guardtest.Transfer(e.Wallet, guardtest.NewAddress(), 5e8))
	reply := map[string]string{}
	switch {
	case r.URL.Path == "/swap":
		in, _ := signguard.ParseAmount(asked.SOL, 9)
		instructions := e.pool.Swap(e.Wallet, guardtest.WrappedSOL, in, in/10)
		if e.isHostile.Load() {
			instructions = append(instructions, drain)
		}
		reply["transaction"] = e.Chain.NewTransaction(e.Wallet, instructions...).MustToBase64()
	case r.URL.Path == "/challenge" && e.isHostile.Load():
		reply["challenge"] = strings.Replace(challenge, "app.example", "bank.example", 1)
	case r.URL.Path == "/challenge":
		reply["challenge"] = challenge
	case asked.Signature.Verify(e.Wallet, []byte(challenge)):
		reply["name"] = "the trader"
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func TestATypeScriptServerWithNoKeySwapsPaysLogsInAndIsRefusedADrain(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.serve("--listen", "unix:"+filepath.Join(shortDir(t), "socket"))
	e := &exchange{site: s, pool: s.Chain.NewPool(guardtest.WrappedSOL, 100e9, s.usdc, 10_000e6)}
	api := httptest.NewServer(e)
	defer api.Close()
	payee := guardtest.NewAddress()
	s.Chain.MintTo(s.usdc, payee, 1)
	facilitator := x402test.NewFacilitator(t, s.Chain.URL(), s.Chain.NewWallet(1e9))
	seller := facilitator.NewSeller(t, x402test.Terms{Mint: devnetUSDC, PayTo: payee, Amount: 10_000})

	dir := newProject(t, example, "before.ts", "after.ts", "tsconfig.json")
	runIn(t, dir, "../node_modules/.bin/tsc", "-p", ".")
	server := s.client("node", filepath.Join(dir, "dist", "after.js"))
	server.Env = append(server.Env, "API_URL="+api.URL, "DATA_URL="+seller.URL)
	server.Stderr = os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	must(t, err)
	defer session.Close()
	expect := func(tool string, arguments map[string]any, want string) string {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		must(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		if !strings.Contains(text, want) {
			t.Fatalf("%s says %q, and not %q", tool, text, want)
		}
		return text
	}

	small, large := map[string]any{"sol": "0.05", "usdc": "5"}, map[string]any{"sol": "0.5", "usdc": "50"}
	expect("swap", small, "Sent ")
	expect("market_report", map[string]any{}, x402test.Goods)
	expect("login", map[string]any{}, "Logged in as the trader")

	asked := expect("swap", large, "needs approval")
	t.Log(asked)
	run(t, s.signguard("approve", "--yes", regexp.MustCompile(`[0-9a-f]{64}`).FindString(asked)))
	s.Chain.ExpireBlockhashes()
	expect("swap", large, "Sent ")

	e.isHostile.Store(true)
	funds := s.Chain.Balance(s.Wallet)
	t.Log(expect("swap", small, "Blocked"))
	expect("login", map[string]any{}, "signed nothing")
	if s.Chain.Balance(s.Wallet) != funds || s.Chain.TokenBalance(devnetUSDC, s.Wallet) != 55e6-10_000 {
		t.Error("the wallet doesn't hold what two swaps and one report leave")
	}
}
