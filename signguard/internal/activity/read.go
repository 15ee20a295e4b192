package activity

import (
	"context"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
)

// A Filter selects movements. What is zero selects all. A movement's time is when it was signed.
type Filter struct {
	// Since is included, and Until is not.
	Since, Until   time.Time
	Identity, Tool string
	Asset          solana.PublicKey
}

func (f Filter) takes(r *signguard.Record) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return !r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until)) &&
		is(f.Identity, r.Identity) && is(f.Tool, r.Tool)
}

// Read returns the movements that a filter selects, oldest first.
func Read(ctx context.Context, chain Chain, f Filter) ([]Movement, error) {
	from, end, err := f.span(ctx, chain)
	if err != nil {
		return nil, err
	}
	return f.between(ctx, chain, from, end)
}

// Latest returns the newest movements whose Record is below before, newest first. Zero for before is no bound.
// It returns about limit of them, and never parts those of one record. next is the following page's before, or zero
// at the end. So that a rare filter can't make one call read everything, a page can be short or empty before the end.
func Latest(ctx context.Context, chain Chain, f Filter, before int64, limit int) (_ []Movement, next int64, _ error) {
	const maxWindow = 64 * pageSize
	first, end, err := f.span(ctx, chain)
	if err != nil {
		return nil, 0, err
	}
	if before > 0 {
		end = min(end, before)
	}
	var list []Movement
	for window := int64(pageSize); end > first && window <= maxWindow; window *= 2 {
		from := max(end-window, first)
		older, err := f.between(ctx, chain, from, end)
		if err != nil {
			return nil, 0, err
		}
		for _, m := range slices.Backward(older) {
			if len(list) >= max(limit, 1) && m.Record != list[len(list)-1].Record {
				return list, m.Record + 1, nil
			}
			list = append(list, m)
		}
		end = from
	}
	if end <= first {
		return list, 0, nil
	}
	return list, end, nil
}

func (f Filter) span(ctx context.Context, chain Chain) (from, end int64, err error) {
	from, err = Seek(ctx, chain, f.Since)
	if err == nil {
		end, err = seekEnd(ctx, chain, f.Until)
	}
	return from, end, err
}

const (
	// lastWord is a little longer than a guard asks the chain about a transaction.
	lastWord = 25 * time.Hour
	// catchUp is how many records are read after that, in which a server that was down says what it has missed.
	catchUp = 4 * pageSize
)

// between returns the movements that were reserved in a range of records. It reads on for their outcomes.
func (f Filter) between(ctx context.Context, chain Chain, from, end int64) ([]Movement, error) {
	var all []*transaction
	byID := map[string]*transaction{}
	open := map[string]bool{}
	var latest time.Time
	var overdue int
	err := Walk(ctx, chain, from, func(r *signguard.Record) bool {
		for i, id := range r.Messages {
			t := byID[id]
			switch {
			case r.Event == signguard.EventReserved && r.Seq < end && f.takes(r):
				t = reserved(r, i)
				all = append(all, t)
				byID[id] = t
				open[id] = true
				latest = r.Time
			case t == nil:
			case r.Event == signguard.EventReserved: // the signer had failed, and this is another try
				delete(byID, id)
			case t.learn(r, i):
				delete(open, id)
			}
		}
		if r.Seq >= end && r.Time.Sub(latest) > lastWord {
			overdue++
		}
		return r.Seq+1 < end || len(open) > 0 && overdue < catchUp
	})
	if err != nil {
		return nil, err
	}
	var list []Movement
	for _, t := range all {
		list = append(list, t.movements()...)
	}
	return slices.DeleteFunc(list, func(m Movement) bool {
		arrives := slices.ContainsFunc(m.Arrived, func(q Quantity) bool { return q.Asset == f.Asset })
		return !f.Asset.IsZero() && m.Left.Asset != f.Asset && !arrives
	}), nil
}
