// Package ledger opens the durable store of a guard's budgets, proposals and
// audit records: a SQLite file for one machine, or PostgreSQL for replicas that
// share a wallet. To link only one driver, import its package instead.
//
// # SQLite
//
//   - Keep the file on a local disk. It uses a write-ahead log. Every commit is flushed, and then copied into the file
//     itself, unless a reader is in the way; a later commit then copies it.
//   - The file and any new directories are private to the user. A file that others can use is refused, and so is a
//     directory in which they can replace it. Run the "signguard" command as the same user as the server.
//   - The -wal and -shm files belong to the database. The empty -gate file makes processes take turns.
//     ledger.db.witness says how many updates the ledger has had, so that a loss shows.
//   - Back it up with sqlite3 ledger.db ".backup copy.db", and "chmod 600 copy.db". The copy needs no other file.
//   - On a full disk, an update fails whole, and later ones work once there is space. A freeze is then kept as the
//     empty file ledger.db.frozen, without its name and reason. The next update that succeeds, such as another freeze,
//     stores and records it. Until then, move that file with the ledger; a backup and earlier releases ignore it.
//   - If the file, its -wal or its -shm is deleted or replaced while in use, every call fails until the program is
//     restarted.
//
// # PostgreSQL
//
//   - The first Open creates signguard_ledger and signguard_schema in the first schema of the search path. The database
//     must be in UTF-8.
//   - Commits are synchronous, whatever the URL or the role says. They still depend on the server's "fsync", and a
//     failover to an asynchronous standby can lose the latest ones.
//   - While the database can't write, as on a full disk, nothing is signed and a freeze fails: stop the servers
//     instead.
//   - After a restart of the server, the ledger connects again by itself.
//   - PgBouncer in transaction mode works with a plain URL, since nothing is kept in the session. It refuses a
//     search_path in the URL, so set that on the role. The tests use PgBouncer 1.18.
//   - Updates take turns across all replicas, so the distance to the database bounds the pace. A payment's updates make
//     about 35 round trips in all.
//   - Use "sslmode=verify-full" across a network. Paths in the URL must be absolute, and "@ / ? # %" in a password must
//     be percent-encoded. No error shows the URL or the password.
//
// # Damage
//
// A guard signs nothing against a budget or a freeze that it can't trust. The call fails with an error that names the
// cause, and so do the "signguard" commands that need the same rows. A guard checks the rows that it uses, when it uses
// them. "signguard doctor", or Admin.Check in Go, checks them all, and SQLite's pages and index too.
//
//   - SQLite's -wal is lost, cut or changed after a crash: Nothing is lost if the file holds every commit, as it
//     usually does. Otherwise the ledger is refused.
//   - The SQLite file is deleted, emptied, cut short or replaced by an older copy: The ledger is refused.
//   - A key or value in meter/, spent/, bought/ or cost/ changes, or the row is lost: It no longer matches its
//     checksum. Whatever uses it fails.
//   - The "freeze" row or a halt/ row is lost, or its key changes: The same.
//   - A value in attempt/ changes: The attempt can't be settled, and stays charged.
//   - Any ledger goes back to an earlier audit record: A guard that has seen a later one fails until it is restarted.
//
// # What is not noticed
//
//   - A SQLite file that is deleted, emptied or replaced together with its witness and log, as when a whole directory
//     or disk is restored. Likewise a PostgreSQL database that is restored or emptied while no guard runs. Run
//     "signguard repair --accept-loss" after any restore.
//   - The witness is not flushed, so after a power cut it can miss the last updates. The ledger itself has them.
//   - Someone who can write the ledger can write matching checksums.
//   - Other rows have no checksum. A proposal's terms are bound by its id, and "signguard audit --verify" checks the
//     audit chain.
//
// # Programs from before checksums
//
// They open the same ledger, and can share it during an upgrade. They check nothing, obey no halt, and their updates
// are not counted in the witness. After one of them has written, the next update checks each total against its amounts
// and the freeze against the audit records, and then makes the checksums match. That update reads every spent/ row, so
// keep the upgrade short. Damage from before it goes unnoticed if those comparisons can't show it: in bought/, in an
// attempt, or in a spent/ row that leaves the totals right. A ledger that has no checksums yet is searched for a freeze
// in its last 50,000 records.
package ledger
