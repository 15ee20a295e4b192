package desk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/witness"
)

// Repair accepts the ledger that config names as it now is, and freezes it. It returns the ledger's name, and what
// was found wrong. If it fails, a ledger that was refused for lost updates is still refused.
func Repair(ctx context.Context, config *configsafe.Config, by string) (where string, findings []string, err error) {
	path, absent, err := settings.LedgerFile(config)
	if err != nil {
		return "", nil, err
	}
	if absent {
		return "", nil, errors.New("there is no ledger to repair; give the server's settings with --env-file")
	}
	where, findings, err = repairRows(ctx, config, by)
	if !errors.Is(err, witness.ErrLost) {
		return where, findings, err
	}
	loss := strings.TrimSuffix(err.Error(), ": "+witness.ErrLost.Error())
	putBack, err := setAside(witness.Resolve(path))
	if err == nil {
		where, findings, err = repairRows(ctx, config, by)
	}
	if err != nil {
		return "", nil, errors.Join(err, putBack())
	}
	return where, append([]string{loss}, findings...), nil
}

func repairRows(ctx context.Context, config *configsafe.Config, by string) (string, []string, error) {
	d, err := Open(ctx, config, true)
	if err != nil {
		return "", nil, err
	}
	defer d.Close()
	findings, err := d.Repair(ctx, by)
	return d.Where, findings, err
}

// setAside renames the witness of a ledger that has lost updates, and its log too: that belongs to another state of
// the file, and SQLite would mix the two. The witness goes last, so that the loss still shows after a crash here.
func setAside(path string) (putBack func() error, err error) {
	const suffix = ".lost"
	var moved []string
	putBack = func() (err error) {
		for _, name := range moved {
			err = errors.Join(err, os.Rename(name+suffix, name))
		}
		return err
	}
	for _, name := range []string{path + "-wal", path + "-shm", path + witness.Suffix} {
		err := os.Rename(name, name+suffix)
		if err == nil {
			moved = append(moved, name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return putBack, err
		}
	}
	return putBack, nil
}
