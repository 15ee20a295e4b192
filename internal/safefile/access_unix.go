//go:build unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/signsafe/signsafe/internal/shell"
)

const openFlags = syscall.O_NONBLOCK | syscall.O_NOCTTY

// checkAccess judges the owner and the mode bits. Linux ACLs show in the group
// bits; macOS ACLs are not seen.
func checkAccess(f *os.File, info fs.FileInfo, access Access) error {
	perm, name := info.Mode().Perm(), shell.Word(f.Name())
	st, ok := info.Sys().(*syscall.Stat_t)
	switch self := os.Geteuid(); {
	case !ok:
	case st.Uid != 0 && int(st.Uid) != self:
		return fmt.Errorf("it belongs to another user (uid %d), who could change it; "+
			"run the program as that user, or take the file over with: %schown %d %s", st.Uid, asRoot(), self, name)
	case st.Uid == 0 && access == Private && perm == mountedSecret:
		return checkMountedSecret(f, int(st.Gid))
	case st.Uid == 0 && self != 0:
		return checkRootsMode(perm, name, access)
	}
	return checkMode(perm, name, access)
}

// asRoot returns what a command that only root may run must start with.
func asRoot() string {
	if os.Geteuid() == 0 {
		return ""
	}
	return "sudo "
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

// checkRootsMode is checkMode for a file of root's, which mode 0600 would close to this process.
func checkRootsMode(perm fs.FileMode, name string, access Access) error {
	switch {
	case access == Private && perm&0o066 != 0:
		return fmt.Errorf("it has mode %04o, and a secret that root shares must have 0440; in Kubernetes, set fsGroup "+
			"and defaultMode: 0440; elsewhere run: sudo chown %d %[3]s && chmod 600 %[3]s", perm, os.Geteuid(), name)
	case perm&0o022 != 0:
		return fmt.Errorf("others can write it (mode %04o); run: sudo chmod go-w %s", perm, name)
	}
	return nil
}

// checkStoreFile does not open the file: closing it would drop the process's locks on it.
func checkStoreFile(path string, info fs.FileInfo) error {
	if st, ok := info.Sys().(*syscall.Stat_t); ok && int(st.Uid) != os.Geteuid() {
		return fmt.Errorf("it belongs to another user (uid %d); run the program as that user, or name another file",
			st.Uid)
	}
	return checkMode(info.Mode().Perm(), shell.Word(path), Private)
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
	case info.Mode()&others == 0 || info.Mode()&fs.ModeSticky != 0:
	case ok && int(st.Uid) != os.Geteuid():
		return fmt.Errorf("others can write its directory (mode %04o); name a file in a directory of this user's own",
			info.Mode().Perm())
	default:
		return fmt.Errorf("others can write its directory (mode %04o); run: chmod 700 %s",
			info.Mode().Perm(), shell.Word(path))
	}
	return nil
}
