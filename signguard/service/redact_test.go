package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/evidence"
)

// Masks back each other up on most paths. Each case here is one that a single mask stands in the way of.
func TestEachMaskHoldsAlone(t *testing.T) {
	const secret = "planted-secret-5521"
	s := newSite(t)
	must(t, s.guard.Redactor().Add(configsafe.NewSecret(secret)))
	unused := s.credentials["sender"] // it was never presented, so only its shape gives it away
	missing := filepath.Join(t.TempDir(), secret)

	var log bytes.Buffer
	logged, err := New(t.Context(), s.guard, Options{IdentitiesFile: s.file, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, err)
	logged.logger.Warn("a warning", "error", secret)
	_, startErr := New(t.Context(), s.guard, Options{IdentitiesFile: missing})
	serveErr := s.Serve(t.Context(), Listen{Address: "127.0.0.1:0", CertFile: missing, KeyFile: missing})

	answer := httptest.NewRecorder()
	v := &visit{Service: s.Service, w: answer, r: s.newRequest("trader", http.MethodGet, "/v1/wallet", nil), identity: "trader"}
	v.r.Header.Set(evidence.ProbeHeader, unused)
	must(t, v.note("", unused))
	v.answer(http.StatusBadRequest, &result{Message: secret + " " + unused})
	records, err := s.admin.Records(t.Context(), 1, 100)
	must(t, err)
	audit, err := json.Marshal(records)
	must(t, err)

	for _, shown := range []any{&log, startErr, serveErr, answer.Body, string(audit)} {
		text := fmt.Sprint(shown)
		if strings.Contains(text, secret) || strings.Contains(text, unused[:40]) || !strings.Contains(text, "[redacted]") {
			t.Errorf("a secret is not masked in %s", text)
		}
	}
}
