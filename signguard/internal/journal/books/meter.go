package books

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// history is how long a durable store keeps amounts, so that a longer window can be set later.
const history = 400 * 24 * time.Hour

// endOfTime is the last second that a key can spell.
const endOfTime = 999_999_999_999

// windows leaves out a window with no total, which is then counted afresh.
func (b *Books) windows(meter string) (list []rows.Window) {
	b.Get(rows.MeterPrefix+meter, &list)
	return slices.DeleteFunc(list, func(w rows.Window) bool { return w.Total == nil })
}

func wholeSeconds(span time.Duration) int64 { return int64((span + time.Second - 1) / time.Second) }

// Used returns what a meter was charged within span before now.
func (b *Books) Used(meter string, span time.Duration) uint64 {
	seconds := wholeSeconds(span)
	list := b.windows(meter)
	i := slices.IndexFunc(list, func(w rows.Window) bool { return w.Seconds == seconds })
	if i < 0 {
		i = len(list)
		list = append(list, rows.Window{Seconds: seconds, From: endOfTime, Total: new(big.Int)})
	}
	from := b.Now.Unix() - seconds
	if list[i].From != from {
		b.move(meter, &list[i], from)
		if !b.ReadOnly {
			b.Put(rows.MeterPrefix+meter, list)
		}
	}
	if !list[i].Total.IsUint64() {
		return math.MaxUint64
	}
	return list[i].Total.Uint64()
}

// maxFreed is how many seconds with charges [Books.Frees] looks at, so that a refusal stays cheap.
const maxFreed = 4096

// Frees returns when n of what a meter was charged will have left a window of the given span.
func (b *Books) Frees(meter string, span time.Duration, n uint64) (_ time.Time, found bool) {
	seconds := wholeSeconds(span)
	missing := new(big.Int).SetUint64(n)
	from := rows.SpentKey(meter, b.Now.Unix()-seconds)
	for _, limit := range []int{16, maxFreed} {
		keys, values := b.Scan(from, rows.SpentKey(meter, endOfTime), limit)
		for i, key := range keys {
			charged := new(big.Int)
			b.Decode(key, values[i], charged)
			if missing.Sub(missing, charged).Sign() <= 0 {
				second, err := strconv.ParseInt(rows.LastPart(key), 10, 64)
				return time.Unix(second+seconds+1, 0), err == nil
			}
			from = rows.After(key)
		}
	}
	return time.Time{}, false
}

// move makes a window start at another second. It moves back when it is new, or the clock was set back.
func (b *Books) move(meter string, w *rows.Window, from int64) {
	apply := w.Total.Sub
	if from < w.From {
		apply = w.Total.Add
	}
	first := rows.SpentKey(meter, min(from, w.From))
	end := rows.SpentKey(meter, max(from, w.From))
	b.Each(first, end, func(key string, value []byte) {
		n := new(big.Int)
		b.Decode(key, value, n)
		apply(w.Total, n)
	})
	w.From = from
}

// Charge replaces an amount that a meter was charged at a time. For a new charge, was is 0.
func (b *Books) Charge(meter string, at time.Time, was, now uint64) {
	if was == now {
		return
	}
	delta := new(big.Int).SetUint64(now)
	delta.Sub(delta, new(big.Int).SetUint64(was))
	key := rows.SpentKey(meter, at.Unix())
	inSecond := new(big.Int)
	if !b.Get(key, inSecond) && was > 0 {
		return // older than any window
	}
	b.Put(key, inSecond.Add(inSecond, delta))

	list := b.windows(meter)
	keep := int64(history / time.Second)
	if b.Volatile {
		keep = 0
	}
	for _, w := range list {
		keep = max(keep, w.Seconds)
		if at.Unix() >= w.From {
			w.Total.Add(w.Total, delta)
		}
	}
	oldest := b.Now.Unix() - keep - 600
	old, _ := b.Scan(rows.SpentKey(meter, 0), rows.SpentKey(meter, oldest), 2)
	for _, key := range old {
		b.Delete(key)
	}
	if len(list) > 0 {
		// A total that still holds a removed second is counted afresh when next asked for.
		list = slices.DeleteFunc(list, func(w rows.Window) bool { return len(old) > 0 && w.From < oldest })
		b.Put(rows.MeterPrefix+meter, list)
	}
}
