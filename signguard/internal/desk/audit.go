package desk

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/activity"
)

// A Filter selects audit records. What is zero selects all.
type Filter struct {
	Identity, Tool, Event string
	// Proposal and Signature are prefixes.
	Proposal, Signature string
	Since               time.Time
	// From is the first record's number, and Last keeps only that many of the newest matches.
	From, Last int64
}

func (f Filter) matches(r *signguard.Record) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	signed := func(s solana.Signature) bool { return strings.HasPrefix(s.String(), f.Signature) }
	return is(f.Identity, r.Identity) && is(f.Tool, r.Tool) && is(f.Event, string(r.Event)) && !r.Time.Before(f.Since) &&
		strings.HasPrefix(r.Proposal, strings.ToLower(f.Proposal)) && (f.Signature == "" || slices.ContainsFunc(r.Signatures, signed))
}

// Each passes the matching records to use, oldest first. It doesn't verify them.
func (d *Desk) Each(ctx context.Context, f Filter, use func(*signguard.Record) error) error {
	from, err := activity.Seek(ctx, d, f.Since)
	if err != nil {
		return err
	}
	from = max(from, f.From)
	if f.Last > 0 && f == (Filter{Last: f.Last}) {
		head, _, err := d.Head(ctx)
		if err != nil {
			return err
		}
		from = max(head-f.Last+1, 1)
	}
	var newest []*signguard.Record
	var stopped error
	err = activity.Walk(ctx, d, from, func(r *signguard.Record) bool {
		switch {
		case !f.matches(r):
		case f.Last > 0:
			newest = append(newest[max(0, int64(len(newest))+1-f.Last):], new(*r))
		default:
			stopped = use(r)
		}
		return stopped == nil
	})
	if err != nil || stopped != nil {
		return cmp.Or(err, stopped)
	}
	for _, r := range newest {
		if err := use(r); err != nil {
			return err
		}
	}
	return nil
}
