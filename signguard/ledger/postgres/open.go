package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/signsafe/signsafe/signguard/ledger/internal/sqltx"
)

const (
	// countTables counts a table only with the columns that a ledger gives it, and
	// adds 10 for each table that has one of the names.
	countTables = `SELECT 10 * count(*) + count(*) FILTER (WHERE columns IN ('signguard_ledger: key text C, value text default', 'signguard_schema: version integer'))
		FROM (SELECT (SELECT relname || ': ' || string_agg(concat_ws(' ', attname, format_type(atttypid, NULL), collname), ', ' ORDER BY attnum)
			FROM pg_attribute LEFT JOIN pg_collation l ON l.oid = attcollation WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns
			FROM pg_class c WHERE relname IN ('signguard_ledger', 'signguard_schema')
			AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())) AS tables`
	noTables, ourTables = 0, 22

	createTables = `
		CREATE TABLE signguard_ledger (key text COLLATE "C" PRIMARY KEY, value text NOT NULL);
		CREATE TABLE signguard_schema (version integer PRIMARY KEY);
		INSERT INTO signguard_schema VALUES (%d);
		COMMIT`
	lockCreation = `SELECT pg_advisory_xact_lock(1397181508);` // "SGLD"
)

var errForeign = errors.New("its tables signguard_ledger and signguard_schema are not those of a ledger, and were left as they are; use another database or schema")

func (l *Ledger) initialize(ctx context.Context, create bool) error {
	conn, tables, err := l.begin(ctx, beginWriting+lockCreation+countTables)
	if err != nil {
		return err
	}
	defer release(conn)
	if encoding := conn.Conn().PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return fmt.Errorf("its encoding is %s; create the database with ENCODING 'UTF8'", encoding)
	}
	if tables == noTables && !create {
		return ErrNoLedger
	}
	if l.readOnly {
		if err := checkRights(ctx, conn, tables); err != nil {
			return err
		}
	}
	if tables == noTables {
		_, err := script(ctx, conn, fmt.Sprintf(createTables, sqltx.Version))
		return err
	}
	// A newer version may have other columns, and is worth its own message.
	version, err := script(ctx, conn, readVersion)
	if tables != ourTables && version <= sqltx.Version {
		return errForeign
	}
	return cmp.Or(err, sqltx.CheckVersion(version))
}

// checkRights tells a connection that only looks what one that writes would run into.
func checkRights(ctx context.Context, conn *pgxpool.Conn, tables int64) error {
	const (
		takesWrites = `NOT pg_is_in_recovery() AND current_setting('default_transaction_read_only') = 'off'`
		mayCreate   = `coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`
		mayWrite    = `has_table_privilege('signguard_schema', 'UPDATE, DELETE, TRUNCATE') AND
			(SELECT bool_and(has_table_privilege('signguard_ledger', p))
				FROM unnest('{INSERT,UPDATE,DELETE}'::text[]) p)`
	)
	type right struct{ condition, lack string }
	needed := []right{{takesWrites, "the database is read-only, or a standby; name one that takes writes"}}
	switch tables {
	case noTables:
		needed = append(needed, right{mayCreate, "its user may not create tables; grant it CREATE on its schema"})
	case ourTables:
		needed = append(needed, right{mayWrite,
			"its user may not write to the ledger; grant it ALL on signguard_ledger and signguard_schema"})
	}
	for _, r := range needed {
		holds, err := script(ctx, conn, "SELECT ("+r.condition+")::int")
		if err != nil || holds == 0 {
			return cmp.Or(err, errors.New(r.lack))
		}
	}
	return nil
}

// parseURL words its own errors: those of net/url and pgx quote the URL.
func parseURL(raw string) (*pgxpool.Config, error) {
	if !strings.HasPrefix(raw, "postgres://") && !strings.HasPrefix(raw, "postgresql://") {
		return nil, errors.New("the URL must start with postgres://")
	}
	// A bare @ / ? or # in a password makes its parts read as a host and a database, which errors name.
	u, err := url.Parse(raw)
	if err != nil || strings.Contains(raw, "#") || strings.Count(raw, "@") > 1 || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, errors.New("the URL is not valid; percent-encode @ / ? # and % in its user name, password and options")
	}
	for _, option := range []string{"sslrootcert", "sslcert", "sslkey", "passfile", "servicefile"} {
		for _, path := range u.Query()[option] {
			if path != "" && !filepath.IsAbs(path) && (option != "sslrootcert" || path != "system") {
				return nil, fmt.Errorf("the URL's %s would be read from the working directory; give an absolute path", option)
			}
		}
	}
	config, err := pgxpool.ParseConfig(raw)
	if err != nil {
		return nil, errors.New("the URL has a port or an option that is not valid, or names a file that can't be read; check sslmode and the certificates")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // a named statement would be lost behind a pooler
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "signguard")
	return config, nil
}

// takeReadOnly reports whether the URL asks for read-only transactions, and removes that from the session's
// settings. PgBouncer refuses it there.
func takeReadOnly(config *pgxpool.Config) bool {
	const setting = "default_transaction_read_only"
	params := config.ConnConfig.RuntimeParams
	if params[setting] != "on" {
		return false
	}
	delete(params, setting)
	return true
}
