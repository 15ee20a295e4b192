package mcpguard

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

var chain *guardtest.Chain

func TestMain(m *testing.M) {
	var err error
	if chain, err = guardtest.Start(context.Background()); err != nil {
		panic(err)
	}
	defer chain.Close()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	older = "2025-11-25"
	cent  = solana.LAMPORTS_PER_SOL / 100
)

type payment struct {
	Cents    uint64 `json:"cents"`
	SignOnly bool   `json:"sign_only,omitempty"`
}

// A rig is a host with the guarded tool "pay".
type rig struct {
	*Host
	t      testing.TB
	chain  *guardtest.Chain
	node   *guardtest.Node
	key    solana.PrivateKey
	payee  solana.PublicKey
	admin  *signguard.Admin
	log    *buffer
	builds atomic.Int32
}

type setup struct {
	signguard.Config
	Options
	chain  *guardtest.Chain
	server *mcp.ServerOptions
}

func unattended(s *setup) {
	s.Policy.Approval = signguard.Approval{Unattended: s.Policy.MaxSpend, Anyone: true}
}

func newRig(t testing.TB, changes ...func(*setup)) *rig {
	dir, r := t.TempDir(), &rig{t: t, payee: guardtest.NewAddress(), log: new(buffer)}
	s := setup{chain: chain, Config: signguard.Config{Ledger: signguard.NewMemoryLedger(), Policy: signguard.Policy{
		MaxSpend: signguard.Amounts{signguard.SOL: 10 * cent},
		Identities: map[string]signguard.Identity{
			"ann": {Tools: []string{"pay", "leak", "wait"}, Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true},
			"bob": {Tools: []string{statusTool}, Resources: []string{"doc://bob", "doc://shared/{name}"}, Prompts: []string{"bob"}},
		},
	}}, Options: Options{
		IdentitiesFile: filepath.Join(dir, "identities.json"), CanaryReport: filepath.Join(dir, "report.json"),
		Logger: slog.New(slog.NewTextHandler(r.log, nil)),
	}}
	for _, change := range changes {
		change(&s)
	}
	r.chain, r.node, r.key, r.admin = s.chain, s.chain.NewNode(), s.chain.NewWallet(100*cent), signguard.NewAdmin(s.Ledger)
	s.Signer, s.RPC = r.key, simulate.NewClient(r.node.URL())
	guard, err := signguard.New(t.Context(), s.Config)
	must(t, err)
	r.Host, err = New(t.Context(), mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, s.server), guard, s.Options)
	must(t, err)
	AddTool(r.Host, &mcp.Tool{Name: "pay", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, func(_ context.Context, in payment) (signguard.Request, error) {
		r.builds.Add(1)
		tx := r.chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), r.payee, in.Cents*cent))
		return signguard.Request{
			Transactions: []*solana.Transaction{tx}, SignOnly: in.SignOnly,
			Intent: signguard.Intent{Spend: signguard.Amounts{signguard.SOL: in.Cents * cent}},
		}, nil
	})
	return r
}

func (r *rig) wantPaid(cents uint64) {
	r.t.Helper()
	if got := r.chain.Balance(r.payee); got != cents*cent {
		r.t.Fatalf("the payee has %d lamports, want %d cents", got, cents)
	}
}

func (r *rig) records() []signguard.Record {
	records, err := r.admin.Records(r.t.Context(), 1, 1<<16)
	must(r.t, err)
	return records
}

func (r *rig) wantProbe(id string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.records(), func(record signguard.Record) bool { return record.Probe == id }) {
		r.t.Errorf("no record has the probe %s", id)
	}
}

// pipes runs the server on a stream.
func (r *rig) pipes(identity string) *mcp.IOTransport {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	go func() {
		defer fromClient.Close()
		toClient.CloseWithError(r.server.Run(r.t.Context(), r.Transport(identity, fromClient, toClient)))
	}()
	return &mcp.IOTransport{Reader: fromServer, Writer: toServer}
}

type client struct {
	*mcp.ClientSession
	t testing.TB
}

func (r *rig) connect(transport mcp.Transport, version string, options *mcp.ClientOptions) client {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(r.t, err)
	r.t.Cleanup(func() { _ = session.Close() })
	return client{session, r.t}
}

// person answers every form, after doing whatever is given.
func person(action string, first func(form string)) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		first(request.Params.Message)
		return &mcp.ElicitResult{Action: action, Content: map[string]any{"approve": true}}, nil
	}}
}

type object = map[string]any

func (c client) send(params *mcp.CallToolParams) (r Result) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), params)
	must(c.t, err)
	must(c.t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &r))
	return r
}

// want calls a tool. outcome is a status, or the first code of a refusal.
func (c client) want(outcome any, tool string, arguments object, meta ...string) Result {
	c.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	for _, probe := range meta {
		params.Meta = mcp.Meta{evidence.ProbeKey: probe}
	}
	r := c.send(params)
	if code, refused := outcome.(signguard.Code); refused && (r.Status != "refused" || r.Violations[0].Code != code) || !refused && string(r.Status) != outcome {
		c.t.Fatalf("want %s, got %+v", outcome, r)
	}
	return r
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %.600s", part, text)
		}
	}
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// eventually polls until a condition holds, and fails the test if it doesn't within ten seconds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for range (retry.Schedule{Pause: time.Millisecond, MaxPause: 50 * time.Millisecond}).Each(ctx) {
		if holds() {
			return
		}
	}
	t.Fatalf("gave up waiting until %s", what)
}

// addWaitingTool adds the tool "wait". Once released it answers with its caller, or with the error of its context.
func (r *rig) addWaitingTool() (entered <-chan bool, release func()) {
	running := make(chan bool, 1)
	released, release := context.WithCancel(r.t.Context())
	mcp.AddTool(r.server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		running <- true
		<-released.Done()
		return nil, object{"status": CallerOf(ctx).Identity}, ctx.Err()
	})
	return running, release
}

// callAside calls a tool in the background, and delivers the text of its result or of its error.
func (c client) callAside(tool string) <-chan string {
	answer := make(chan string, 1)
	go func() {
		result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool})
		if err != nil {
			answer <- err.Error()
			return
		}
		answer <- result.Content[0].(*mcp.TextContent).Text
	}()
	return answer
}
