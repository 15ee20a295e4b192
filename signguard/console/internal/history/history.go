// Package history follows a ledger's audit chain, and keeps in memory what the console's pages need of all of it:
// a line for each request, what it spent, and who has been paid. So no page's cost grows with the ledger.
// It verifies nothing, and its texts are as the ledger has them.
package history

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/activity"
	"github.com/signsafe/signsafe/simulate"
)

const (
	batchSize = 512
	// maxEntries bounds the memory, at some 500 bytes each. Past it the oldest tenth is forgotten.
	maxEntries = 500_000
	maxChanges = 50
)

// An Index is safe for concurrent use.
type Index struct {
	chain   activity.Chain
	reading sync.Mutex // held for one batch

	mu sync.RWMutex
	known
}

// known is all that the records so far have said.
type known struct {
	next, head int64
	skipped    int
	entries    []*Entry // by their first records
	byProposal map[string]*Entry
	inFlight   map[string]message // by the digest of the message
	payees     []Payee            // by their first payments
	payeeAt    map[solana.PublicKey]int
	changes    []signguard.Record
	mints      map[solana.PublicKey]simulate.Mint
	wallet     string
	identities map[string]bool
}

func nothingKnown() known {
	return known{
		next: 1, byProposal: map[string]*Entry{}, inFlight: map[string]message{}, payeeAt: map[solana.PublicKey]int{},
		mints: map[solana.PublicKey]simulate.Mint{}, identities: map[string]bool{},
	}
}

// New returns an index that has read nothing.
func New(chain activity.Chain) *Index { return &Index{chain: chain, known: nothingKnown()} }

// CatchUp reads until it has every record.
func (x *Index) CatchUp(ctx context.Context) error {
	for {
		behind, err := x.behind(ctx)
		if err != nil || behind <= 0 {
			return err
		}
		err = x.readBatch(ctx)
		if err != nil {
			return err
		}
	}
}

// Refresh reads the newest records if they are few, and leaves more to [Index.CatchUp].
// It returns the percentage that has been read, which is 100 once only a moment's worth is missing.
func (x *Index) Refresh(ctx context.Context) (percent int, err error) {
	behind, err := x.behind(ctx)
	if err == nil && behind > 0 && behind <= batchSize {
		err = x.readBatch(ctx)
	}
	if behind <= 8*batchSize {
		return 100, err
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	return min(99, int(100*x.next/max(x.head, 1))), err
}

// behind returns how many records are unread. It starts afresh if the ledger has gone back, as to a backup.
func (x *Index) behind(ctx context.Context) (int64, error) {
	x.mu.RLock()
	read := x.next - 1
	x.mu.RUnlock()
	head, _, err := x.chain.Head(ctx)
	if err != nil {
		return 0, err
	}
	if head < read {
		x.reading.Lock()
		defer x.reading.Unlock()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if head < read {
		x.known = nothingKnown()
	}
	x.head = max(x.head, head)
	return x.head + 1 - x.next, nil
}

// readBatch steps over a record that can't be read, if the ledger itself answers.
func (x *Index) readBatch(ctx context.Context) error {
	x.reading.Lock()
	defer x.reading.Unlock()
	x.mu.RLock()
	from, head := x.next, x.head
	x.mu.RUnlock()
	records, unread := x.chain.Records(ctx, from, batchSize)
	if unread != nil {
		records, unread = x.chain.Records(ctx, from, 1)
	}
	if unread != nil {
		_, _, err := x.chain.Head(ctx)
		if err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case unread != nil:
		x.skipped++
		x.next++
	case len(records) == 0: // the rest was deleted, which the check of the chain reports
		x.next = max(x.next, head+1)
	}
	for i := range records {
		// Seq steps over deleted rows. The count moves on whatever an edited row says.
		if records[i].Seq < x.next || records[i].Seq > head+2*batchSize {
			records[i].Seq = x.next
		}
		x.next = records[i].Seq + 1
		x.learn(&records[i])
	}
	x.forgetOldest()
	return nil
}

func (k *known) forgetOldest() {
	if len(k.entries) <= maxEntries {
		return
	}
	k.entries = slices.Clone(k.entries[maxEntries/10:])
	oldest := k.entries[0].First
	maps.DeleteFunc(k.byProposal, func(_ string, e *Entry) bool { return e.First < oldest })
	maps.DeleteFunc(k.inFlight, func(_ string, m message) bool { return m.entry.First < oldest })
}

// A Filter selects entries. What is zero selects all.
type Filter struct {
	Identity string
	Kinds    []Kind
	Since    time.Time
	// Before is a record's number, which entries must start below.
	Before int64
}

// Each visits the entries that a filter selects, newest first, until visit returns false. That must not call the index.
func (x *Index) Each(f Filter, visit func(Entry) bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, e := range slices.Backward(x.entries) {
		switch {
		case f.Before > 0 && e.First >= f.Before, e.Time.Before(f.Since):
		case f.Identity != "" && e.Identity != f.Identity, f.Kinds != nil && !slices.Contains(f.Kinds, e.Kind):
		case !visit(*e):
			return
		}
	}
}

// Latest returns up to limit entries that a filter selects, newest first.
func (x *Index) Latest(f Filter, limit int) (list []Entry) {
	x.Each(f, func(e Entry) bool {
		list = append(list, e)
		return len(list) < limit
	})
	return list
}

// OfProposal returns the number of a proposal's first record, or zero.
func (x *Index) OfProposal(id string) int64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if e := x.byProposal[id]; e != nil {
		return e.First
	}
	return 0
}

// A Summary is what the index knows beside its entries.
type Summary struct {
	// Wallet is the last to have signed or proposed, as a cluster and an address.
	Wallet     string
	Identities []string
	Mints      map[solana.PublicKey]simulate.Mint
	// Changes are the latest records of policies and credentials, oldest first.
	Changes []signguard.Record
	// Skipped counts the records that could not be read.
	Skipped int
}

// Summary returns a copy.
func (x *Index) Summary() Summary {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return Summary{
		x.wallet, slices.Sorted(maps.Keys(x.identities)), maps.Clone(x.mints), slices.Clone(x.changes), x.skipped,
	}
}
