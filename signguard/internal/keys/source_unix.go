//go:build unix

package keys

import "golang.org/x/sys/unix"

const terminalIn, terminalOut = "/dev/tty", "/dev/tty"

// isInherited tells a descriptor that the parent passed on from one that Go has opened, which closes on exec.
func isInherited(descriptor int) bool {
	flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
