// Package postgres keeps a guard's ledger in PostgreSQL, for replicas that share
// a wallet. One lock in the database puts all of their updates in a line.
//
// The rows are in the table signguard_ledger (key text, value text), in the
// first schema of the connection's search path.
//
// Nothing outlasts a transaction in the server's session, so PgBouncer in transaction mode can stand in between.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

// maxWait bounds each exchange with a server that has gone silent.
const maxWait = 35 * time.Second

const (
	// Settings are made for each transaction, so that no URL, role or pooler can
	// change them. The planner's keep a plan that was cached while the table was
	// small from reading the whole table when it is large.
	settings = `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;
		SET LOCAL statement_timeout = '30s';`
	// The server ends a holder of the lock that stops talking or stops listening.
	beginWriting = `BEGIN ISOLATION LEVEL READ COMMITTED;` + settings + `
		SET LOCAL synchronous_commit = on;
		SET LOCAL idle_in_transaction_session_timeout = '10s';
		SET LOCAL tcp_user_timeout = '10s';`
	readVersion = `SELECT coalesce(max(version), 0) FROM signguard_schema`

	// An exclusive table lock is granted in order of arrival, and lets readers by.
	beginUpdate = beginWriting + `LOCK TABLE signguard_schema IN EXCLUSIVE MODE;` + readVersion
	beginView   = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + settings + readVersion
)

// A Ledger is a [signguard.Ledger] in PostgreSQL. It is safe for concurrent use,
// and connects again after the server restarts. No error of its own carries the
// URL or the password.
type Ledger struct {
	pool     func() *pgxpool.Pool // a closure, so that no struct dump finds the password
	name     string
	redactor *configsafe.Redactor
	turn     chan struct{} // queues this process's updates, so they don't use up the pool
	usual    usualKeys
	readOnly bool // the URL asks the server to refuse every write
}

// Open connects to a postgres:// URL, and creates the tables if they are absent.
// Tables that are not a ledger's, or that have a newer schema, are refused unchanged.
func Open(ctx context.Context, url configsafe.Secret) (*Ledger, error) { return open(ctx, url, true) }

// ErrNoLedger is wrapped by the error of [OpenExisting] for a database without the tables.
var ErrNoLedger = errors.New("it has no ledger")

// OpenExisting is [Open] for a program that only works on a server's ledger, and so creates nothing.
func OpenExisting(ctx context.Context, url configsafe.Secret) (*Ledger, error) {
	return open(ctx, url, false)
}

func open(ctx context.Context, url configsafe.Secret, create bool) (*Ledger, error) {
	l := &Ledger{name: "PostgreSQL", redactor: new(configsafe.Redactor), turn: make(chan struct{}, 1)}
	l.usual.lastRead = map[string]int{}
	config, err := parseURL(url.Reveal())
	if err != nil {
		return nil, l.fail(err)
	}
	l.readOnly = takeReadOnly(config)
	if err := errors.Join(l.redactor.AddURL(url.Reveal()), l.redactor.Add(configsafe.NewSecret(config.ConnConfig.Password))); err != nil {
		return nil, l.fail(err)
	}
	l.name = l.redactor.String(fmt.Sprintf("PostgreSQL database %q on %s", config.ConnConfig.Database, config.ConnConfig.Host))
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, l.fail(err)
	}
	l.pool = func() *pgxpool.Pool { return pool }
	if err := l.initialize(ctx, create); err != nil {
		pool.Close()
		return nil, l.fail(err)
	}
	return l, nil
}

// Close waits for running transactions and closes the connections.
func (l *Ledger) Close() error {
	l.pool().Close()
	return nil
}

// String names the database and its host.
func (l *Ledger) String() string { return l.name }

// Update implements [signguard.Ledger]. It waits for another replica at most 30
// seconds. It fails if fn lets 10 seconds pass without a scan or a read of a new key.
func (l *Ledger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return l.fail(ctx.Err())
	}
	return l.transact(ctx, beginUpdate, fn)
}

// View implements [signguard.Ledger]. It neither waits for updates nor holds them up.
func (l *Ledger) View(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	return l.transact(ctx, beginView, fn)
}

func (l *Ledger) transact(ctx context.Context, begin string, fn func(signguard.LedgerTx) error) error {
	conn, version, err := l.begin(ctx, begin)
	if err != nil {
		return l.fail(err)
	}
	defer release(conn)
	if err := sqltx.CheckVersion(version); err != nil {
		return l.fail(err)
	}
	writable := begin == beginUpdate
	rows := newBuffer(conn)
	if writable {
		rows.readAhead(&l.usual)
	}
	err = sqltx.Run(ctx, func(s sqltx.Statement, args ...any) ([]string, [][]byte, error) {
		keys, values, err := rows.run(ctx, s, args)
		return keys, values, l.fail(err)
	}, writable, fn)
	if err != nil || !writable {
		return err
	}
	// A commit that is cut short has no known outcome, so ctx does not end it.
	return l.fail(rows.commit(context.WithoutCancel(ctx)))
}

// begin runs a script that opens a transaction. If the connection turns out to
// be dead, as all are after a restart, it tries once more on a new one.
func (l *Ledger) begin(ctx context.Context, sql string) (*pgxpool.Conn, int64, error) {
	if l.readOnly { // each script starts with BEGIN
		sql = strings.Replace(sql, ";", "; SET TRANSACTION READ ONLY;", 1)
	}
	for retried := false; ; retried = true {
		wait, cancel := context.WithTimeout(ctx, maxWait)
		conn, err := l.pool().Acquire(wait)
		cancel()
		if err != nil {
			return nil, 0, err
		}
		number, err := script(ctx, conn, sql)
		if err == nil {
			return conn, number, nil
		}
		dead := conn.Conn().IsClosed()
		release(conn)
		if retried || !dead || ctx.Err() != nil {
			return nil, 0, err
		}
		l.pool().Reset()
	}
}

// release rolls back whatever is open. If that fails, the pool drops the connection.
func release(conn *pgxpool.Conn) {
	const idle = 'I'
	if conn.Conn().PgConn().TxStatus() != idle {
		_, _ = script(context.Background(), conn, "ROLLBACK")
	}
	conn.Release()
}

// script runs several statements in one round trip. It returns the number that
// the last one selects, if it selects any.
func script(ctx context.Context, conn *pgxpool.Conn, sql string) (number int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	results, err := conn.Conn().PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return 0, err
	}
	if n := len(results); n > 0 && len(results[n-1].Rows) > 0 {
		_, err = fmt.Sscan(string(results[n-1].Rows[0][0]), &number)
	}
	return number, err
}

// fail keeps only an error's text, and whether a context ended: the values of
// pgx's errors hold the whole configuration.
func (l *Ledger) fail(err error) error {
	if err == nil {
		return nil
	}
	if connect, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = fmt.Errorf("can't connect: %w", connect.Unwrap())
	}
	for _, ended := range []error{context.Canceled, context.DeadlineExceeded, ErrNoLedger} {
		if errors.Is(err, ended) {
			return fmt.Errorf("ledger in %s: %w", l.name, ended)
		}
	}
	return fmt.Errorf("ledger in %s: %s", l.name, l.redactor.String(err.Error()))
}
