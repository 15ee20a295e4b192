//go:build !unix && !windows

package safefile

import (
	"errors"
	"io/fs"
	"os"
)

const openFlags = 0

func checkAccess(*os.File, fs.FileInfo, Access) error {
	return errors.New("file permissions can't be checked on this operating system")
}

func checkStoreFile(_ string, info fs.FileInfo) error { return checkAccess(nil, info, Private) }

func checkDirectory(string) error { return nil }
