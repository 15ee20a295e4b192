package notify

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/ledger"
)

const (
	secret = "whsec_c2lnbnNhZmUgdGVzdHMgb25seSwgMzIgYnl0ZXMhISE="
	sol    = solana.LAMPORTS_PER_SOL
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func hookOf(environ ...string) (*Hook, error) {
	config, err := configsafe.Load(configsafe.Options{Environ: environ})
	if err != nil {
		return nil, err
	}
	return NewHook(config)
}

type delivery struct {
	header http.Header
	body   string
}

// A receiver keeps every try, and answers with its status.
type receiver struct {
	t      *testing.T
	hook   *Hook
	ledger signguard.Ledger
	admin  *signguard.Admin

	mu     sync.Mutex
	status int
	got    []delivery
}

func newReceiver(t *testing.T, format string) *receiver {
	store := must(ledger.Open(t.Context(), configsafe.NewSecret(filepath.Join(t.TempDir(), "ledger.db"))))
	t.Cleanup(func() { _ = store.Close() })
	r := &receiver{t: t, ledger: store, admin: signguard.NewAdmin(store), status: http.StatusNoContent}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body := must(io.ReadAll(request.Body))
		if err := must(webhooks.NewWebhook(secret)).Verify(body, request.Header); err != nil {
			t.Error(err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, delivery{request.Header, string(body)})
		w.WriteHeader(r.status)
	}))
	t.Cleanup(server.Close)
	r.hook = must(hookOf(urlSetting+"="+server.URL, secretSetting+"="+secret, formatSetting+"="+format,
		consoleSetting+"=https://console.example/"))
	return r
}

// sender starts a replica whose clock is ahead by some time.
func (r *receiver) sender(ahead time.Duration) *Sender {
	s := NewSender(r.t.Context(), r.hook, r.ledger, slog.Default())
	s.now = func() time.Time { return time.Now().Add(ahead) }
	return s
}

func (r *receiver) events() (kinds []string, all []event) {
	for _, d := range r.got {
		var e event
		_ = json.Unmarshal([]byte(d.body), &e)
		kinds, all = append(kinds, e.Type), append(all, e)
	}
	return kinds, all
}

func TestWhatIsToldOnceAcrossReplicas(t *testing.T) {
	r, chain, ctx := newReceiver(t, ""), guardtest.New(t), t.Context()
	_ = r.admin.Freeze(ctx, "ann", "before anyone listened")
	_ = r.admin.Unfreeze(ctx, "ann")
	replicas := []*Sender{r.sender(0), r.sender(0), r.sender(0)}
	key := chain.NewWallet(10 * sol)
	guard := must(signguard.New(ctx, signguard.Config{Signer: key, RPC: chain.RPC(), Ledger: r.ledger, Policy: signguard.Policy{
		MaxSpend: signguard.Amounts{signguard.SOL: 2 * sol},
		Approval: signguard.Approval{Unattended: signguard.Amounts{signguard.SOL: sol}, Anyone: true},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: 2 * sol, Window: time.Hour}},
	}}))
	defer guard.Close()
	pay := func(stated, actual uint64) *signguard.Proposal {
		tx := chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), guardtest.NewAddress(), actual))
		p, _ := guard.Submit(ctx, signguard.Request{
			Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: signguard.Amounts{signguard.SOL: stated}},
		})
		return p
	}
	waiting := pay(3*sol/2, 3*sol/2)
	pay(3*sol, 3*sol) // an honest request over the cap is no theft
	for range 25 {
		pay(sol/10, sol)
	}
	for _, n := range []uint64{sol, 7 * sol / 10, sol / 10, sol, sol} {
		pay(n, n)
	}
	_ = r.admin.Freeze(ctx, "ann", "a drill")

	for range 2 {
		var all sync.WaitGroup
		for _, s := range replicas {
			all.Go(func() { _ = s.sendDue(ctx) })
		}
		all.Wait()
	}
	kinds, events := r.events()
	want := slices.Concat([]string{"proposal.waiting"}, slices.Repeat([]string{"payment.blocked"}, 20),
		[]string{"budget.low", "budget.exhausted", "signing.frozen"})
	if !slices.Equal(kinds, want) {
		t.Fatal(kinds)
	}
	if events[0].Data.URL != "https://console.example/proposals/"+waiting.ID ||
		!strings.HasPrefix(events[21].Data.Text, "The wallet's budget of 2 SOL in 1 hour has 0.29999 SOL left.") {
		t.Errorf("%+v\n%+v", events[0], events[21])
	}
}

func TestANoticeOutlastsAnOutageAndARestart(t *testing.T) {
	r, ctx := newReceiver(t, ""), t.Context()
	first := r.sender(0)
	_ = r.admin.Freeze(ctx, "ann", "")
	_ = r.admin.Unfreeze(ctx, "ann")
	r.status = http.StatusServiceUnavailable
	if first.sendDue(ctx) == nil || r.sender(-time.Minute).sendDue(ctx) != nil || len(r.got) != 1 {
		t.Fatalf("%d tries before the pause is over", len(r.got))
	}
	r.status = http.StatusOK
	err := r.sender(time.Minute).sendDue(ctx)
	kinds, _ := r.events()
	id := func(i int) string { return r.got[i].header.Get("webhook-id") }
	if err != nil || !slices.Equal(kinds, []string{"signing.frozen", "signing.frozen", "signing.unfrozen"}) ||
		id(0) != id(1) || id(1) == id(2) {
		t.Fatal(err, kinds)
	}

	r.got, r.status = nil, http.StatusBadRequest
	_ = r.admin.Freeze(ctx, "ann", "")
	for try := range 2 * maxRejections {
		_ = r.sender(time.Duration(try) * time.Hour).sendDue(ctx)
	}
	if len(r.got) != maxRejections {
		t.Errorf("a rejected notice was tried %d times", len(r.got))
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	for _, format := range []string{ntfy, slack} {
		r := newReceiver(t, format)
		s := r.sender(0)
		_ = r.admin.Freeze(t.Context(), "<!channel>", "x\r\nClick: 1\x1b[2J <https://elsewhere.example|approve>")
		if err := s.sendDue(t.Context()); err != nil {
			t.Fatal(err)
		}
		got := r.got[0]
		text, banned := got.body, []string{"\r", "\x1b", "\nClick", "://"}
		if format == slack {
			var message struct{ Text string }
			_ = json.Unmarshal([]byte(got.body), &message)
			text, banned = message.Text, append(banned, "<", ">")
		}
		isIn := func(part string) bool { return strings.Contains(text, part) }
		if !isIn("approve") || slices.ContainsFunc(banned, isIn) || got.header.Get("Click") != "" {
			t.Errorf("%s: %q", format, text)
		}
	}
}

func TestSettings(t *testing.T) {
	const url = urlSetting + "=https://hooks.example/x"
	for want, environ := range map[string][]string{
		"SECRET is not set":       {url},
		"bytes in base64":         {url, secretSetting + "=whsec_c2hvcnQ="},
		"standard, ntfy or slack": {url, formatSetting + "=teams"},
		"nobody would be told":    {secretSetting + "=" + secret},
		"must use https":          {urlSetting + "=http://hooks.example"},
		"shown to others":         {consoleSetting + "=https://console.example/?token=1"},
	} {
		if _, err := hookOf(environ...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if hook := must(hookOf(urlSetting + "=https://ntfy.sh/topic")); hook.Format != ntfy {
		t.Error(hook.Format)
	}
}

func TestTheSecretIsMaskedWithoutItsPrefix(t *testing.T) {
	environ := []string{urlSetting + "=https://hooks.example/x", secretSetting + "=" + secret}
	config := must(configsafe.Load(configsafe.Options{Environ: environ}))
	must(NewHook(config))
	if shown := config.Redactor().String(strings.TrimPrefix(secret, "whsec_")); shown != "[redacted]" {
		t.Errorf("it is shown as %q", shown)
	}
}
