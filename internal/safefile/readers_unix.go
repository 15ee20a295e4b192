//go:build unix && !linux

package safefile

import (
	"fmt"
	"os"
)

// otherReader admits only root's own group, since no file lists a group's members here.
func otherReader(_ *os.File, gid int) (string, error) {
	if gid == 0 {
		return "", nil
	}
	return fmt.Sprintf("group %d", gid), nil
}
