package books

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
)

// A link is written byte by byte, so that its record is encoded and hashed only once.
const (
	hashOpen   = `{"hash":"`
	recordOpen = `","record":`
	hashLen    = 2 * sha256.Size

	// VolatileLinks is how many records a store in memory keeps.
	VolatileLinks = 1024
)

// Head returns the number and hash of the last record, or 0 and "".
func (b *Books) Head() (seq int64, hash string) {
	row := b.raw(rows.HeadKey)
	if row == nil {
		return 0, ""
	}
	number, rest, _ := bytes.Cut(bytes.Trim(row, `["]`), []byte(`","`))
	seq, err := strconv.ParseInt(string(number), 10, 64)
	if err != nil || len(rest) != hashLen {
		b.failRow(rows.HeadKey)
	}
	return seq, string(rest)
}

func headRow(seq int64, hash string) []byte {
	return []byte(`["` + strconv.FormatInt(seq, 10) + `","` + hash + `"]`)
}

// opening appends the first members of a record, which tie it to its place in the chain.
func opening(dst []byte, seq int64, prev string) []byte {
	dst = strconv.AppendInt(append(dst, `{"seq":`...), seq, 10)
	return append(append(append(dst, `,"prev":"`...), prev...), `",`...)
}

// Append adds a JSON object, which has at least one member, to the chain.
func (b *Books) Append(object []byte) {
	seq, prev := b.Head()
	seq++
	link := make([]byte, len(hashOpen)+hashLen, len(object)+3*hashLen)
	copy(link, hashOpen)
	link = append(link, recordOpen...)
	start := len(link)
	link = append(opening(link, seq, prev), object[1:]...)
	sum := sha256.Sum256(link[start:])
	hex.Encode(link[len(hashOpen):], sum[:])
	b.putRaw(rows.LinkKey(seq), append(link, '}'))
	b.putRaw(rows.HeadKey, headRow(seq, string(link[len(hashOpen):][:hashLen])))
	if b.Volatile && seq > VolatileLinks {
		b.Delete(rows.LinkKey(seq - VolatileLinks))
	}
}

// Links returns up to limit records, starting with number from.
func (b *Books) Links(from int64, limit int) []rows.Link {
	keys, values := b.Scan(rows.LinkKey(from), rows.LinkPrefix+rows.End, limit)
	links := make([]rows.Link, len(keys))
	for i, key := range keys {
		b.Decode(key, values[i], &links[i])
	}
	return links
}

// Verify walks the chain, and returns its first break. If known is not empty,
// a record with that hash must be in the chain.
func (b *Books) Verify(known string) (broken error) {
	last, head := b.Head()
	var seq int64
	var prev string
	found := known == ""
	if b.Volatile && last > VolatileLinks {
		seq = last - VolatileLinks + 1
		if first := b.Links(seq, 1); len(first) == 1 {
			prev = first[0].Hash
		}
		found = found || prev == known
	}
	from := rows.LinkPrefix
	if seq > 0 {
		from += rows.Ordinal(seq + 1)
	}
	b.Each(from, rows.LinkPrefix+rows.End, func(key string, value []byte) {
		if broken != nil {
			return
		}
		seq++
		var link rows.Link
		err := json.Unmarshal(value, &link)
		sum := sha256.Sum256(link.Record)
		asWritten := string(value) == hashOpen+link.Hash+recordOpen+string(link.Record)+"}"
		switch {
		case key != rows.LinkKey(seq):
			broken = fmt.Errorf("record %d is missing", seq)
		case err != nil || link.Hash != hex.EncodeToString(sum[:]) || !asWritten:
			broken = fmt.Errorf("record %d was edited", seq)
		case !bytes.HasPrefix(link.Record, opening(nil, seq, prev)):
			broken = fmt.Errorf("record %d doesn't follow the one before it: records were moved or replaced", seq)
		}
		prev = link.Hash
		found = found || link.Hash == known
	})
	switch {
	case broken != nil:
		return broken
	case seq != last || prev != head:
		return fmt.Errorf("the chain ends at record %d, which is not its recorded head, record %d", seq, last)
	case !found:
		return fmt.Errorf("no record has the hash that was kept: the chain was cut short or rewritten")
	}
	return nil
}

// Admit takes size bytes from a named quota, which holds perDay and refills in
// a day. It returns how many records were turned away since the last one admitted.
func (b *Books) Admit(name string, size int, perDay int64) (admitted bool, dropped uint64) {
	if b.Volatile {
		return true, 0
	}
	var q rows.Quota
	b.Get(rows.QuotaPrefix+name, &q)
	if refill := int64(min(b.Now.Sub(q.At).Hours()/24, 1) * float64(perDay)); refill > 0 {
		q.Used = max(0, q.Used-refill)
		q.At = b.Now
	}
	admitted = q.Used+int64(size) <= perDay
	if admitted {
		dropped = q.Dropped
		q.Used += int64(size)
		q.Dropped = 0
	} else {
		q.Dropped++
	}
	b.Put(rows.QuotaPrefix+name, q)
	return admitted, dropped
}
