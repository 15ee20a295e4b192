package ledger_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/signsafe/signsafe/internal/pgtest"
)

// runPostgres returns the rows of script's last statement, as text.
func runPostgres(t testing.TB, url, script string) string {
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), script).ReadAll()
	check(t, err)
	return fmt.Sprintf("%s", results[len(results)-1].Rows)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)

	t.Run("other tables are refused untouched", func(t *testing.T) {
		const dump = `SELECT oid, xmin, relname, query_to_xml(format('SELECT xmin, xmax, * FROM %I', relname), true, false, '')
			FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' ORDER BY 1`
		for script, want := range map[string]string{
			`UPDATE signguard_schema SET version = 2`:                                         "schema version is 2",
			`UPDATE signguard_schema SET version = 2; ALTER TABLE signguard_ledger ADD x int`: "schema version is 2",
			`DELETE FROM signguard_schema`:                                                    "no schema version",
			`DROP TABLE signguard_schema`:                                                     "not those of a ledger",
			`DROP TABLE signguard_ledger`:                                                     "not those of a ledger",
			`ALTER TABLE signguard_ledger ALTER key TYPE text COLLATE "default"`:              "not those of a ledger",
		} {
			url := server.NewDatabase()
			l := open(t, url)
			check(t, l.Update(t.Context(), put("k", "1")))
			runPostgres(t, url, script)
			before := runPostgres(t, url, dump)
			wantError(t, openError(t, url), want)
			if strings.Contains(want, "version") {
				wantError(t, l.Update(t.Context(), put("k", "2")), want)
			}
			if after := runPostgres(t, url, dump); after != before {
				t.Errorf("after %s, the database changed from %s to %s", script, before, after)
			}
		}
	})

	t.Run("a stalled holder loses the lock and its writes", func(t *testing.T) {
		url := server.NewDatabase()
		stalled, other := open(t, url), open(t, url)
		err := stalled.Update(t.Context(), func(tx tx) error {
			check(t, tx.Put("k", []byte("1")))
			check(t, other.Update(t.Context(), put("other", "1")))
			return nil
		})
		wantError(t, err, "ledger in PostgreSQL")
		wantValue(t, stalled, "k", "")
		wantValue(t, stalled, "other", "1")
	})

	t.Run("commits survive a crash, whatever the URL says", func(t *testing.T) {
		l := open(t, server.NewDatabase()+"&synchronous_commit=off")
		check(t, l.Update(t.Context(), put("k", "1")))
		server.Restart()
		wantValue(t, l, "k", "1")
		wantError(t, l.Update(t.Context(), func(tx tx) error {
			defer server.Stop()
			return tx.Put("k", []byte("2"))
		}), "ledger in PostgreSQL")
		wantError(t, l.Update(t.Context(), put("k", "3")), "can't connect")
		server.Restart()
		wantValue(t, l, "k", "1")
		check(t, l.Update(t.Context(), put("k", "4")))
	})

	t.Run("nothing shows the password", func(t *testing.T) {
		url := server.NewDatabase()
		password := func(p string) string { return strings.Replace(url, server.Password, p, 1) }
		for bad, want := range map[string]string{
			password("hunter22"):                      "password authentication failed",
			password("12@hunter22"):                   "percent-encode",
			password("12/hunter22"):                   "percent-encode",
			password("12?hunter22"):                   "percent-encode",
			password("12#hunter22"):                   "percent-encode",
			password("%hunter22"):                     "percent-encode",
			url + "&connect_timeout=x":                "not valid",
			url + "&sslrootcert=ca.pem":               "absolute path",
			strings.Replace(url, "/test", "/none", 1): "does not exist",
		} {
			err := openError(t, bad)
			wantError(t, err, want)
			_, reachable := errors.AsType[*pgconn.ConnectError](err)
			if text := fmt.Sprintf("%v %#v", err, err); reachable || strings.Contains(text, "hunter22") || strings.Contains(text, server.Password) || strings.Contains(text, "://signsafe") {
				t.Errorf("the error gives the URL away: %s", text)
			}
		}
		if l := open(t, url); strings.Contains(fmt.Sprintf("%v %#v", l, l), server.Password) {
			t.Error("the ledger prints its password")
		}
	})
}
