package postgres

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/signsafe/signsafe/configsafe"
)

// However a password is mistyped, no part of it is taken for the host or the
// database, which errors name.
func FuzzParseURL(f *testing.F) {
	for _, password := range []string{"plain", "a@b", "1/b", "1?b", "1#b", "%zz", "a:b", "1/b?c=d", url.QueryEscape("@/?#")} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		config, err := parseURL("postgres://guard:" + password + "@db.example.com/books?sslmode=disable")
		if err != nil {
			if strings.Contains(err.Error(), "guard:") {
				t.Errorf("the error quotes the URL: %v", err)
			}
		} else if c := config.ConnConfig; c.Host != "db.example.com" || c.Database != "books" {
			t.Errorf("read the host %q and the database %q", c.Host, c.Database)
		}
	})
}

func TestNoErrorHoldsASecretOfTheURL(t *testing.T) {
	const password, keyPhrase = "from-the-environment", "phrase-of-the-key"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() { // a server whose refusal quotes both
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			backend := pgproto3.NewBackend(conn, conn)
			_, _ = backend.ReceiveStartupMessage()
			backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28000", Message: "saw " + password + " " + keyPhrase})
			_, _ = backend.Flush(), conn.Close()
		}
	}()
	t.Setenv("PGPASSWORD", password)
	_, err = Open(t.Context(), configsafe.NewSecret("postgres://guard@"+listener.Addr().String()+"/"+password+"?sslmode=disable&sslpassword="+keyPhrase))
	if err == nil || !strings.Contains(err.Error(), "saw [redacted] [redacted]") || strings.Contains(err.Error(), password) {
		t.Fatal(err)
	}
}
