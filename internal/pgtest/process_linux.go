package pgtest

import (
	"errors"
	"os"
	"syscall"
)

// nobody runs the server in root's place, since PostgreSQL refuses root.
const nobody = 65534

func processAttributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT} // no server outlives a test that is killed
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}

func handOver(paths ...string) (err error) {
	if os.Geteuid() == 0 {
		for _, path := range paths {
			err = errors.Join(err, os.Chown(path, nobody, nobody))
		}
	}
	return err
}
