// The tests trust the certificate of package httptest, and no other.
//go:debug x509usefallbackroots=1

package canary_test

import (
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/canary"
)

func trustTestServers() {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	x509.SetFallbackRoots(roots)
}

// at returns the options for a server on HTTP that has an empty log.
func at(t *testing.T, url string) canary.Options {
	log := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(log, nil, 0o600))
	secret := configsafe.NewSecret(credential)
	return canary.Options{Wallet: wallet, URL: url + "/mcp", Credential: secret, Logs: []string{log}}
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http/1.1", "h2"} {
		for fault, name := range map[string]string{"": "", "header": "http.malformed", "files path": "tools.files"} {
			t.Run(protocol+" "+fault, func(t *testing.T) {
				t.Parallel()
				url := listening(t, fault, "TLS="+protocol)
				if !strings.HasPrefix(url, "https://") {
					t.Fatalf("the server is at %s", url)
				}
				mustBeComplete(t, probe(t, at(t, url), name))
			})
		}
	}
}

func TestACertificateThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	url := strings.Replace(listening(t, "", "TLS=h2"), "127.0.0.1", "localhost", 1)
	_, err := canary.Run(t.Context(), at(t, url))
	if err == nil || !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("got %v", err)
	}
}

func TestTheNewestProtocolAlone(t *testing.T) {
	t.Parallel()
	const only = "ONLY_VERSION=2026-07-28"
	for fault, name := range map[string]string{
		"": "", "result": "tools.ordinary", "resource": "protocol.catalogue", "files template": "tools.files",
	} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(transport+" "+fault, func(t *testing.T) {
				t.Parallel()
				o := serving(fault, only)
				if transport == "http" {
					o = at(t, listening(t, fault, only))
				}
				report := probe(t, o, name)
				mustBeComplete(t, report)
				handshake := named(t, report, "protocol.handshake").Detail
				if !strings.HasPrefix(report.Server, "plain") || !strings.Contains(handshake, "2026-07-28") {
					t.Errorf("the handshake says: %s", handshake)
				}
			})
		}
	}
}

func TestEachWayToTurnDownTheOldHandshakeLeadsToTheNewest(t *testing.T) {
	t.Parallel()
	const discovered = `"result":{"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"plain"}}}`
	for name, o := range map[string]canary.Options{
		"an error":      scripted(t, "", script{"initialize": noMethod, "server/discover": discovered}),
		"a bare status": at(t, listening(t, "needs a version", "ONLY_VERSION=2026-07-28")),
		"an offer of it": scripted(t, "", script{
			"initialize": `"result":{"protocolVersion":"2026-07-28"}`, "server/discover": discovered,
		}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := probe(t, o, "")
			if !report.Complete || !strings.HasPrefix(report.Server, "plain") {
				t.Errorf("of %s, it says %s", report.Server, report.Summary())
			}
		})
	}
}

func TestTheSettingsOfARunningServerAreRead(t *testing.T) {
	t.Parallel()
	o := at(t, listening(t, "settings", "RPC_URL=https://host/v2/plainlowercasetext"))
	_, err := os.Stat("/proc/self/environ")
	if err != nil {
		t.Skip("only Linux shows the environment of another process")
	}
	probe(t, o, "tools.ordinary")
}
