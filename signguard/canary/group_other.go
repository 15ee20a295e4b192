//go:build !unix

package canary

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

func terminate(p *os.Process, _ bool) { _ = p.Kill() } // it may have ended
