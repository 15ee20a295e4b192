package service

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const sol = solana.LAMPORTS_PER_SOL

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a service on its own chain. 0.1 SOL needs nobody, and up to 1 SOL needs the operator.
type site struct {
	*Service
	t           testing.TB
	chain       *guardtest.Chain
	admin       *signguard.Admin
	operator    solana.PrivateKey
	url, file   string
	credentials map[string]string
}

func newSite(t testing.TB, adjust ...func(*signguard.Config)) *site {
	s := &site{t: t, chain: guardtest.New(t), file: filepath.Join(t.TempDir(), "identities.json")}
	s.operator = s.chain.NewWallet(sol)
	identity := func(tools ...string) signguard.Identity {
		return signguard.Identity{Tools: tools, Assets: []solana.PublicKey{signguard.SOL}, AnyRecipient: true}
	}
	trader := identity(signTool, sendTool)
	trader.SignInDomains = []string{"app.example"}
	config := signguard.Config{
		Signer: s.chain.NewWallet(100 * sol), RPC: s.chain.RPC(), Ledger: signguard.NewMemoryLedger(),
		Policy: signguard.Policy{
			MaxSpend: signguard.Amounts{signguard.SOL: sol},
			Approval: signguard.Approval{
				Unattended: signguard.Amounts{signguard.SOL: sol / 10}, Anyone: true,
				Operators: map[string]solana.PublicKey{"ann": s.operator.PublicKey()},
			},
			Identities: map[string]signguard.Identity{"trader": trader, "sender": identity(sendTool)},
		},
	}
	for _, change := range adjust {
		change(&config)
	}
	guard, err := signguard.New(t.Context(), config)
	must(t, err)
	t.Cleanup(guard.Close)
	s.admin = signguard.NewAdmin(config.Ledger)
	s.credentials = map[string]string{}
	must(t, credentials.Edit(s.file, func(f *credentials.File) error {
		for name := range config.Policy.Identities {
			s.credentials[name], _, err = f.Issue(name, time.Now(), 0)
			must(t, err)
		}
		return nil
	}))
	s.Service, err = New(t.Context(), guard, Options{IdentitiesFile: s.file, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	s.bodyTime = time.Second
	server := httptest.NewServer(s.Handler(t.Context(), Listen{}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// A reply is an answer of any route.
type reply struct {
	result
	code   int
	Errors []string
	Data   struct{ Signature string }
}

// newRequest takes a body that is nil, a string to send as it is, or a value to encode.
func (s *site) newRequest(identity, method, path string, body any) *http.Request {
	var data []byte
	if text, isText := body.(string); isText {
		data = []byte(text)
	} else if body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, bytes.NewReader(data))
	must(s.t, err)
	if isTransit(request) {
		request.Header.Set(vaultTokenHeader, s.credentials[identity])
	} else {
		request.Header.Set("Authorization", "Bearer "+s.credentials[identity])
	}
	return request
}

// do holds every answer to openapi.json.
func (s *site) do(request *http.Request) reply {
	s.t.Helper()
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	if _, isTest := s.t.(*testing.T); isTest {
		conform(s.t, request, response.StatusCode, data)
	}
	r := reply{code: response.StatusCode}
	must(s.t, json.Unmarshal(data, &r))
	return r
}

func (s *site) post(path string, body any) reply {
	s.t.Helper()
	return s.do(s.newRequest("trader", http.MethodPost, path, body))
}

func (s *site) get(path string) reply {
	s.t.Helper()
	return s.do(s.newRequest("trader", http.MethodGet, path, nil))
}

// expect requires an HTTP status, and a result's status or code, or a word of a transit error.
func (s *site) expect(r reply, code int, want string) reply {
	s.t.Helper()
	found := string(r.Status) == want || r.has(signguard.Code(want)) || strings.Contains(strings.Join(r.Errors, ""), want)
	if r.code != code || !found {
		s.t.Fatalf("got %d %s %v %s, and not %d %s", r.code, r.Status, r.Errors, r.Message, code, want)
	}
	if code >= http.StatusBadRequest && code != http.StatusConflict && r.Signature+r.Transaction+r.Data.Signature != "" {
		s.t.Fatal("a refusal has a signature")
	}
	return r
}

func (s *site) transfer(to solana.PublicKey, lamports uint64) *solana.Transaction {
	return s.chain.NewTransaction(s.guard.Wallet(), guardtest.Transfer(s.guard.Wallet(), to, lamports))
}

func (s *site) payment(to solana.PublicKey, lamports uint64) object {
	return object{"transaction": s.transfer(to, lamports).MustToBase64()}
}

func with(body object, name string, value any) object {
	body[name] = value
	return body
}

func (s *site) expectPaid(to solana.PublicKey, lamports uint64) {
	s.t.Helper()
	if paid := s.chain.Balance(to); paid != lamports {
		s.t.Fatalf("%d lamports were paid, and not %d", paid, lamports)
	}
}

func (s *site) broadcast(encoded string) {
	s.t.Helper()
	tx, err := solana.TransactionFromBase64(encoded)
	must(s.t, err)
	_, err = s.chain.Send(tx)
	must(s.t, err)
}

func inBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func messageOf(tx *solana.Transaction) []byte {
	data, _ := tx.Message.MarshalBinary()
	return data
}
