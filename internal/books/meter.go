package books

import (
	"math"
	"math/big"
	"slices"
	"time"
)

// A meter's amounts are kept in one row a second. Beside them, each window that
// was asked about has a running total, which moves along as time passes.
type window struct {
	Seconds int64    `json:"seconds"`
	From    int64    `json:"from"` // the first second in Total
	Total   *big.Int `json:"total"`
}

// history is how long a durable store keeps amounts, so that a longer window can be set later.
const history = 400 * 24 * time.Hour

const (
	meterPrefix = "meter/"
	spentPrefix = "spent/"
	endOfTime   = 999_999_999_999 // the last second that a key can spell
)

func secondKey(meter string, second int64) string { return spentPrefix + meter + "/" + Ordinal(second) }

func (b *Books) windows(meter string) (list []window) {
	b.Get(meterPrefix+meter, &list)
	return slices.DeleteFunc(list, func(w window) bool { return w.Total == nil })
}

// Used returns what a meter was charged within span before now.
func (b *Books) Used(meter string, span time.Duration) uint64 {
	seconds := int64((span + time.Second - 1) / time.Second)
	list, from := b.windows(meter), b.Now.Unix()-seconds
	i := slices.IndexFunc(list, func(w window) bool { return w.Seconds == seconds })
	if i < 0 {
		i, list = len(list), append(list, window{seconds, endOfTime, new(big.Int)})
	}
	if w := &list[i]; w.From != from {
		// The window moves back when it is new, or the clock was set back.
		apply := w.Total.Sub
		if from < w.From {
			apply = w.Total.Add
		}
		b.Each(secondKey(meter, min(from, w.From)), secondKey(meter, max(from, w.From)), func(key string, value []byte) {
			n := new(big.Int)
			b.Decode(key, value, n)
			apply(w.Total, n)
		})
		if w.From = from; !b.ReadOnly {
			b.Put(meterPrefix+meter, list)
		}
	}
	if !list[i].Total.IsUint64() {
		return math.MaxUint64
	}
	return list[i].Total.Uint64()
}

// Charge replaces an amount that a meter was charged at a time. For a new charge, was is 0.
func (b *Books) Charge(meter string, at time.Time, was, now uint64) {
	if was == now {
		return
	}
	delta, inSecond := new(big.Int).SetUint64(now), new(big.Int)
	delta.Sub(delta, new(big.Int).SetUint64(was))
	key := secondKey(meter, at.Unix())
	if !b.Get(key, inSecond) && was > 0 {
		return // older than any window
	}
	b.Put(key, inSecond.Add(inSecond, delta))

	list, keep := b.windows(meter), int64(history/time.Second)
	if b.Volatile {
		keep = 0
	}
	for _, w := range list {
		if keep = max(keep, w.Seconds); at.Unix() >= w.From {
			w.Total.Add(w.Total, delta)
		}
	}
	oldest := b.Now.Unix() - keep - 600
	old, _ := b.Scan(secondKey(meter, 0), secondKey(meter, oldest), 2)
	for _, key := range old {
		b.Delete(key)
	}
	if len(list) > 0 {
		// A total that still holds a removed second is counted afresh when next asked for.
		list = slices.DeleteFunc(list, func(w window) bool { return len(old) > 0 && w.From < oldest })
		b.Put(meterPrefix+meter, list)
	}
}
