//go:build unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

const openFlags = syscall.O_NONBLOCK | syscall.O_NOCTTY

// checkAccess judges the owner and the mode bits. Linux ACLs show in the group
// bits; macOS ACLs are not seen.
func checkAccess(f *os.File, info fs.FileInfo, access Access) error {
	perm, name := info.Mode().Perm(), shellWord(f.Name())
	if st, ok := info.Sys().(*syscall.Stat_t); ok && st.Uid != 0 && int(st.Uid) != os.Geteuid() {
		return fmt.Errorf("belongs to another user (uid %d), who can write it; run: chown %d %s", st.Uid, os.Geteuid(), name)
	}
	return checkMode(perm, name, access)
}

func checkMode(perm fs.FileMode, name string, access Access) error {
	switch {
	case access == Private && perm&0o044 != 0:
		return fmt.Errorf("others can read it (mode %04o); run: chmod 600 %s", perm, name)
	case perm&0o022 != 0:
		return fmt.Errorf("others can write it (mode %04o); run: chmod 600 %s", perm, name)
	}
	return nil
}

// checkStoreFile does not open the file: closing it would drop the process's locks on it.
func checkStoreFile(path string, info fs.FileInfo) error {
	if st, ok := info.Sys().(*syscall.Stat_t); ok && int(st.Uid) != os.Geteuid() {
		return fmt.Errorf("belongs to another user (uid %d); run the program as that user, or name another file", st.Uid)
	}
	return checkMode(info.Mode().Perm(), shellWord(path), Private)
}

// checkDirectory admits a sticky directory, where only a file's owner can
// replace it, and one that only the process's own group can write.
func checkDirectory(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	st, ok := info.Sys().(*syscall.Stat_t)
	others := fs.FileMode(0o022)
	if ok && int(st.Gid) == os.Getegid() {
		others = 0o002
	}
	switch {
	case ok && st.Uid != 0 && int(st.Uid) != os.Geteuid():
		return fmt.Errorf("its directory belongs to another user (uid %d); run the program as that user, or name another file", st.Uid)
	case info.Mode()&others != 0 && info.Mode()&fs.ModeSticky == 0:
		return fmt.Errorf("others can write its directory (mode %04o); run: chmod 700 %s", info.Mode().Perm(), shellWord(path))
	}
	return nil
}

// shellWord quotes path so that a pasted command treats it as one word.
func shellWord(path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	switch {
	case strings.Trim(path, plain) == "":
		return path
	case Name(path) != path:
		return "FILE"
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
