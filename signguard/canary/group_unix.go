//go:build unix

package canary

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group, so that a launcher's children end with it.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func terminate(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // the group may be gone
	_ = p.Signal(signal)             // or the process may have left it
}
