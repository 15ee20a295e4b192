package canarytest

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
)

// writeCertificate writes the certificate that package httptest has for loopback, and its key.
func writeCertificate(t *testing.T, dir string) (certFile, keyFile string) {
	source := httptest.NewTLSServer(http.NotFoundHandler())
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	st.Must(t, err)
	certFile, keyFile = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}
	st.Must(t, os.WriteFile(certFile, pem.EncodeToMemory(certificate), 0o600))
	st.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

func TestWalletServerPassesOverHTTPS(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this system may ignore SSL_CERT_FILE")
	}
	s := newSite(t, "wallet-server", "off")
	certFile, keyFile := writeCertificate(t, s.Dir)
	target := s.listen("-tls-cert", certFile, "-tls-key", keyFile)
	refusal := s.signguard(2, append([]string{"canary", "--wallet", s.Wallet.String()}, target...)...)
	if !strings.Contains(refusal, "certificate is not trusted") {
		t.Error(refusal)
	}
	s.extra = []string{"SSL_CERT_FILE=" + certFile}
	s.canary(0, append(target, "--require-complete")...)
}
