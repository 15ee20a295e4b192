package postgres

import (
	"net/url"
	"strings"
	"testing"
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
