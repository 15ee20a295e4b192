package journal

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// serverRetention is how long the row of a server that was killed stays.
const serverRetention = time.Hour

// Announce stores what a server says of itself, and removes the rows of those that are long gone.
func (j *Journal) Announce(ctx context.Context, s rows.Server) error {
	return j.update(ctx, func(tx *journalTx) error {
		for _, other := range tx.servers() {
			if tx.Now.Sub(other.Seen) > serverRetention {
				tx.Delete(rows.ServerPrefix + other.ID)
			}
		}
		s.Seen = tx.Now
		s.Problem = j.Clean(s.Problem, 1024)
		tx.Put(rows.ServerPrefix+s.ID, s)
		return nil
	})
}

// Retire removes the row of a server that stops.
func (j *Journal) Retire(ctx context.Context, id string) {
	j.tidyUp(ctx, "note that the server stops", func(tx *journalTx) { tx.Delete(rows.ServerPrefix + id) })
}

// Servers lists the servers that have announced themselves, and not retired.
func (j *Journal) Servers(ctx context.Context) ([]rows.Server, error) {
	return read(ctx, j, (*journalTx).servers)
}

func (tx *journalTx) servers() (list []rows.Server) {
	tx.Each(rows.ServerPrefix, rows.ServerPrefix+rows.End, func(key string, value []byte) {
		var s rows.Server
		if tx.Decode(key, value, &s) {
			list = append(list, s)
		}
	})
	return list
}

// TakeSource stores p as what a wallet's servers have from a file. It returns the digest that they had before, or "".
func (j *Journal) TakeSource(ctx context.Context, scope, path string, p *policy.Policy) (before string, err error) {
	err = j.update(ctx, func(tx *journalTx) error {
		tx.Get(rows.SourceKey(scope, path), &before)
		if before != p.Digest() {
			tx.keepPolicy(p)
			tx.Put(rows.SourceKey(scope, path), p.Digest())
		}
		return nil
	})
	return before, err
}

// SeeCredentials records how the credentials of an identities file differ from when a server last saw it.
// states has "issued" or "revoked" under each one's identity and id, which a space joins.
func (j *Journal) SeeCredentials(ctx context.Context, path string, states map[string]string) error {
	return j.update(ctx, func(tx *journalTx) error {
		seen := map[string]string{}
		tx.Get(rows.CredentialsKey(path), &seen)
		all := map[string]string{}
		maps.Copy(all, seen)
		maps.Copy(all, states)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			state, isListed := states[name]
			if state == seen[name] || !isListed && seen[name] == "revoked" {
				continue
			}
			if !isListed {
				state = "revoked, by its removal from the file"
			}
			identity, id, _ := strings.Cut(name, " ")
			r := &record.Record{Event: record.EventCredential, Identity: identity, Detail: "credential " + id + " was " + state}
			tx.recordWithin(r, rows.PolicyQuota, anonymousQuota)
		}
		tx.Put(rows.CredentialsKey(path), states)
		return nil
	})
}
