package postgres

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

// Every replica waits while one holds the lock, so an update makes few round trips. Writes travel with the next
// scan or with the commit. No row is read twice, and the first read also brings the rows that updates usually need.

const (
	getMany = `SELECT key, value FROM signguard_ledger WHERE key = ANY($1::text[])`
	putMany = `INSERT INTO signguard_ledger (key, value) SELECT * FROM unnest($1::text[], $2::text[])
		ON CONFLICT (key) DO UPDATE SET value = excluded.value`
	removeMany = `DELETE FROM signguard_ledger WHERE key = ANY($1::text[])`

	// A buffer that holds more than this is emptied.
	maxBufferedRows  = 512
	maxBufferedBytes = 4 << 20
)

// A buffer runs the statements of one open transaction, in which no one else can change a row.
type buffer struct {
	conn    *pgxpool.Conn
	usual   *usualKeys        // nil in a view
	ahead   []string          // to be fetched with the first row that is not known
	known   map[string][]byte // nil for a key that has no value
	unsent  map[string]bool   // the known rows that the server has yet to be told of
	written int               // bytes, since the buffer was last emptied
}

func newBuffer(conn *pgxpool.Conn) *buffer {
	return &buffer{conn: conn, known: map[string][]byte{}, unsent: map[string]bool{}}
}

// readAhead makes an update's first read bring the usual rows, and notes what the update reads.
func (b *buffer) readAhead(usual *usualKeys) {
	b.usual = usual
	b.ahead = usual.startUpdate()
}

// run is a sqltx.Query.
func (b *buffer) run(ctx context.Context, s sqltx.Statement, args []any) ([]string, [][]byte, error) {
	if len(b.known) > maxBufferedRows || b.written > maxBufferedBytes {
		if err := b.empty(ctx); err != nil {
			return nil, nil, err
		}
	}
	key := args[0].(string)
	switch s {
	case sqltx.Get:
		value, err := b.get(ctx, key)
		if value == nil {
			return nil, nil, err
		}
		return []string{key}, [][]byte{value}, nil
	case sqltx.Put:
		b.write(key, []byte(args[1].(string)))
	case sqltx.Remove:
		b.write(key, nil)
	case sqltx.Scan:
		return b.query(ctx, b.takeWrites(), sqltx.SQL[s], args...)
	}
	return nil, nil, nil
}

func (b *buffer) isKnown(key string) bool {
	_, ok := b.known[key]
	return ok
}

func (b *buffer) get(ctx context.Context, key string) ([]byte, error) {
	if !b.isKnown(key) {
		wanted := append(slices.DeleteFunc(b.ahead, b.isKnown), key)
		b.ahead = nil
		keys, values, err := b.query(ctx, new(pgx.Batch), getMany, wanted)
		if err != nil {
			return nil, err
		}
		for _, key := range wanted {
			b.known[key] = nil
		}
		for i, key := range keys {
			b.known[key] = values[i]
		}
	}
	if b.usual != nil {
		b.usual.note(key, len(b.known[key]))
	}
	return b.known[key], nil
}

// write takes nil to delete.
func (b *buffer) write(key string, value []byte) {
	b.known[key] = value
	b.unsent[key] = true
	b.written += len(value)
}

// takeWrites returns a batch of the unsent writes, which the caller must send.
func (b *buffer) takeWrites() *pgx.Batch {
	var keys, values, removed []string
	for _, key := range slices.Sorted(maps.Keys(b.unsent)) {
		if b.known[key] == nil {
			removed = append(removed, key)
			continue
		}
		keys = append(keys, key)
		values = append(values, string(b.known[key]))
	}
	clear(b.unsent)
	batch := new(pgx.Batch)
	if keys != nil {
		batch.Queue(putMany, keys, values)
	}
	if removed != nil {
		batch.Queue(removeMany, removed)
	}
	return batch
}

func (b *buffer) empty(ctx context.Context) error {
	writes := b.takeWrites()
	clear(b.known)
	b.written = 0
	if writes.Len() == 0 {
		return nil
	}
	return b.send(ctx, writes)
}

// commit sends the last writes too. If one of them fails, the server skips the rest of the batch.
func (b *buffer) commit(ctx context.Context) error {
	batch := b.takeWrites()
	batch.Queue("COMMIT")
	return b.send(ctx, batch)
}

// query sends a batch with one more statement, and returns that statement's rows. No value is nil.
func (b *buffer) query(
	ctx context.Context, batch *pgx.Batch, sql string, args ...any,
) (keys []string, values [][]byte, err error) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		var key, value string
		_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
			keys = append(keys, key)
			values = append(values, []byte(value))
			return nil
		})
		return err
	})
	err = b.send(ctx, batch)
	return keys, values, err
}

func (b *buffer) send(ctx context.Context, batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	return b.conn.SendBatch(ctx, batch).Close()
}
