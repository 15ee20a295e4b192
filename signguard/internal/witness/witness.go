// Package witness keeps a note, beside a SQLite ledger, of how far that ledger has got. SQLite takes a file that is
// empty, an older copy or a log that ends early for a sound database. Only something outside it can tell.
package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/safefile"
)

// Suffix follows the ledger's path. It has no dash, so that removing ledger.db-* leaves the witness.
const Suffix = ".witness"

// ErrLost is wrapped by the error for a ledger that lacks updates which it once had.
var ErrLost = errors.New("spending or a freeze may be lost; an operator can stop every server, " +
	"put the newest backup in its place if there is one, and accept the loss with: signguard repair --accept-loss")

// A Note is written after what it says is durable, so a crash can leave it behind the ledger, and never ahead.
// The zero Note says nothing.
type Note struct {
	// Commits counts the ledger's updates, and InFile those that the database file holds without its log.
	Commits, InFile int64
	// Size is the length that the database file had then.
	Size int64
}

// The text has a fixed length, so one write replaces it whole.
const format = "commits %019d\nin-file %019d\nsize    %019d\n"

func (n Note) text() []byte {
	text := fmt.Appendf(nil, format, n.Commits, n.InFile, n.Size)
	return fmt.Appendf(text, "check   %08x\n", crc32.ChecksumIEEE(text))
}

// Read returns the note of the ledger at path, or the zero Note if it has none.
func Read(path string) (Note, error) {
	// A read that overlaps another process's write can see a part of each text.
	for range (retry.Schedule{Tries: 5, Pause: 2 * time.Millisecond}).Each(context.Background()) {
		text, err := os.ReadFile(path + Suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Note{}, err
		}
		// A crash during the first write can leave the file empty, or full of zeros.
		if len(bytes.Trim(text, "\x00")) == 0 {
			return Note{}, nil
		}
		var n Note
		_, err = fmt.Sscanf(string(text), "commits %d\nin-file %d\nsize %d\n", &n.Commits, &n.InFile, &n.Size)
		if err == nil && bytes.Equal(text, n.text()) {
			return n, nil
		}
	}
	return Note{}, fmt.Errorf("%s is damaged, so lost updates would go unnoticed; an operator can delete that file, "+
		"and then run: signguard repair --accept-loss", safefile.Name(path+Suffix))
}

// Advance writes n, unless another process has got further. It doesn't flush: a note that is behind is still true.
func Advance(path string, n Note) error {
	old, err := Read(path)
	if err != nil || old.Commits > n.Commits {
		return err
	}
	n.InFile = max(n.InFile, old.InFile)
	f, err := os.OpenFile(path+Suffix, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(n.text())
	return errors.Join(err, f.Close())
}

// Resolve follows links to the ledger's own file, beside which its other files are. A path that leads nowhere is
// returned as it is.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return resolved
}

// HasLog reports whether the ledger at path has a write-ahead log that is not empty.
func HasLog(path string) bool {
	log, err := os.Stat(path + "-wal")
	return err == nil && log.Size() > 0
}

// Vanished returns an error if the ledger at path is absent or empty, though the files beside it show that it was
// in use. An empty file with neither a note nor a log is a new ledger.
func Vanished(path string) error {
	path = Resolve(path)
	// These are looked at first: a process that is creating the ledger writes them only after the file itself.
	note, err := Read(path)
	if err != nil {
		return err
	}
	if note.Commits == 0 && !HasLog(path) {
		return nil
	}
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the file is gone, though it was in use: %w", ErrLost)
	case err == nil && file.Size() == 0:
		return fmt.Errorf("the file is empty, though it was in use: %w", ErrLost)
	}
	return nil
}
