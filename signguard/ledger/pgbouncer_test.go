package ledger_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/signsafe/signsafe/internal/pgtest"
)

func TestReplicasBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	through := server.Bouncer()

	t.Run("no update is lost, with more replicas than server connections", func(t *testing.T) {
		const replicas, each = 6, 20
		direct := server.NewDatabase()
		var group sync.WaitGroup
		for range replicas {
			l := open(t, through(direct))
			group.Go(func() {
				for range each {
					err := l.Update(t.Context(), func(tx tx) error { _, err := increment(tx); return err })
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		wantValue(t, open(t, direct), "counter", strconv.Itoa(replicas*each))
	})

	t.Run("the lock holds between a pooled replica and a direct one", func(t *testing.T) {
		direct := server.NewDatabase()
		waitsFor(t, open(t, direct), open(t, through(direct)))
		direct = server.NewDatabase()
		waitsFor(t, open(t, through(direct)), open(t, direct))
	})

	t.Run("a read-only URL writes nothing, and leaves other clients alone", func(t *testing.T) {
		url := through(server.NewDatabase())
		readOnly := url + "&default_transaction_read_only=on"
		wantError(t, openError(t, readOnly), "SQLSTATE 25006")
		l := open(t, url)
		check(t, l.Update(t.Context(), put("k", "1")))
		reader := open(t, readOnly)
		wantError(t, reader.Update(t.Context(), put("k", "2")), "SQLSTATE 25006")
		wantValue(t, reader, "k", "1")
		check(t, l.Update(t.Context(), put("k", "3")))
	})

	t.Run("a write that the server refuses undoes those that were sent before it", func(t *testing.T) {
		url := through(server.NewDatabase())
		l := open(t, url)
		runPostgres(t, url, `ALTER TABLE signguard_ledger ADD CHECK (value <> 'bad')`)
		const rows = 2000 // more than are held back at once
		fill := func(last string) func(tx) error {
			return func(tx tx) error {
				for i := range rows {
					check(t, tx.Put(fmt.Sprint("row/", i), []byte(strconv.Itoa(i))))
				}
				if first, err := tx.Get("row/0"); err != nil || string(first) != "0" {
					t.Errorf("the first row reads %q, %v", first, err)
				}
				return tx.Put("last", []byte(last))
			}
		}
		wantError(t, l.Update(t.Context(), fill("bad")), "check constraint")
		wantValue(t, l, "row/0", "")
		check(t, l.Update(t.Context(), fill("good")))
		count := runPostgres(t, url, `SELECT count(*) FROM signguard_ledger`)
		if count != fmt.Sprintf("[[%d]]", rows+1) {
			t.Errorf("the table has %s rows", count)
		}
	})
}
