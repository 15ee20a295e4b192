//go:build !linux

package canary

import (
	"os/exec"
	"runtime"
	"strconv"
)

const showsDetail = false

// inspect has only the command line, as ps shows it.
func inspect(pid int) ([]process, error) {
	if runtime.GOOS == "windows" {
		return nil, errOpaque
	}
	out, err := exec.Command("/bin/ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
	return []process{{arguments: []string{string(out)}}}, err
}

func listener(string) int { return 0 }

func isPublic(string) bool { return false }

func hiddenFrom(int, string) bool { return false }

func watchReads(...string) (wasRead func() bool, watching bool) {
	return func() bool { return false }, false
}
