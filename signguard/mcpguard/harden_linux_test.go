package mcpguard

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestHarden(t *testing.T) {
	must(t, Harden())
	var core unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_CORE, &core))
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); err != nil || dumpable != 0 || core.Max != 0 {
		t.Errorf("dumpable %d, core limit %d, %v", dumpable, core.Max, err)
	}
}
