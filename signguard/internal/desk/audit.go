package desk

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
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
	const pageSize = 256
	from := max(f.From, 1)
	if f.Last > 0 && f == (Filter{Last: f.Last}) {
		head, _, err := d.Head(ctx)
		if err != nil {
			return err
		}
		from = max(head-f.Last+1, 1)
	}
	var newest []signguard.Record
	for more := true; more; {
		page, err := d.Records(ctx, from, pageSize)
		if err != nil {
			return err
		}
		for _, r := range page {
			// Seq steps over deleted rows. The count ends the walk whatever an edited row says.
			from = max(from+1, r.Seq+1)
			switch {
			case !f.matches(&r):
			case f.Last > 0:
				newest = append(newest[max(0, int64(len(newest))+1-f.Last):], r)
			default:
				if err := use(&r); err != nil {
					return err
				}
			}
		}
		more = len(page) == pageSize
	}
	for i := range newest {
		if err := use(&newest[i]); err != nil {
			return err
		}
	}
	return nil
}
