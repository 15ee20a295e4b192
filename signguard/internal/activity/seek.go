// Package activity reads the audit chain by time, and turns its records into the movements that an accountant wants.
// The cost of a period grows with the records in it, and only by a binary search with the rest. It verifies nothing.
package activity

import (
	"context"
	"slices"
	"time"

	"github.com/signsafe/signsafe/signguard"
)

// A Chain is the audit records of a ledger, as a [signguard.Admin] gives them.
type Chain interface {
	Head(ctx context.Context) (seq int64, hash string, err error)
	Records(ctx context.Context, from int64, limit int) ([]signguard.Record, error)
}

// pageSize is also how many records in a row may have a wrong time, and the others still be found. Records are in the
// order of their times, except where the clocks of replicas differ, or one was set back.
const pageSize = 256

// Seek returns the number of the first record from a time on, or a number past the head if there is none.
func Seek(ctx context.Context, chain Chain, t time.Time) (int64, error) {
	if t.IsZero() {
		return 1, nil
	}
	first, err := bisect(ctx, chain, t)
	for err == nil && first > 1 {
		var page []signguard.Record
		page, err = chain.Records(ctx, max(first-pageSize, 1), pageSize)
		i := slices.IndexFunc(page, func(r signguard.Record) bool { return r.Seq < first && !r.Time.Before(t) })
		if i < 0 {
			break
		}
		first = page[i].Seq
	}
	return first, err
}

// seekEnd returns the number that follows the last record before a time. The zero time is after all.
func seekEnd(ctx context.Context, chain Chain, t time.Time) (int64, error) {
	if t.IsZero() {
		head, _, err := chain.Head(ctx)
		return head + 1, err
	}
	end, err := bisect(ctx, chain, t)
	for known := int64(0); err == nil && known < end; {
		known = end
		var page []signguard.Record
		page, err = chain.Records(ctx, end, pageSize)
		for _, r := range page {
			if r.Time.Before(t) {
				end = max(end, r.Seq+1)
			}
		}
	}
	return end, err
}

// bisect returns where the records' times cross t.
func bisect(ctx context.Context, chain Chain, t time.Time) (int64, error) {
	head, _, err := chain.Head(ctx)
	low, high := int64(1), head+1
	for err == nil && low < high {
		middle := low + (high-low)/2
		var one []signguard.Record
		one, err = chain.Records(ctx, middle, 1)
		if len(one) == 1 && one[0].Time.Before(t) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, err
}

// Walk visits the records from a number on, until there are no more or visit returns false.
func Walk(ctx context.Context, chain Chain, from int64, visit func(*signguard.Record) bool) error {
	for {
		page, err := chain.Records(ctx, from, pageSize)
		if err != nil {
			return err
		}
		for i := range page {
			// Seq steps over deleted rows. The count ends the walk whatever an edited row says.
			from = max(from+1, page[i].Seq+1)
			if !visit(&page[i]) {
				return nil
			}
		}
		if len(page) < pageSize {
			return nil
		}
	}
}
