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
	switch {
	case access == Private && perm&0o044 != 0:
		return fmt.Errorf("others can read it (mode %04o); run: chmod 600 %s", perm, name)
	case perm&0o022 != 0:
		return fmt.Errorf("others can write it (mode %04o); run: chmod 600 %s", perm, name)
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
