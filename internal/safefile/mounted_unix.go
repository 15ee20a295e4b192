//go:build unix

package safefile

import (
	"fmt"
	"os"

	"github.com/signsafe/signsafe/internal/shell"
)

// mountedSecret is the mode with which Kubernetes and systemd give a secret of root's to one service.
const mountedSecret = 0o440

// checkMountedSecret admits such a file unless its group or its access list lets another user read it.
func checkMountedSecret(f *os.File, gid int) error {
	reader, err := otherReader(f, gid)
	if err != nil {
		return fmt.Errorf("could not find out who else can read it (%w); %s", err, takeOver(f))
	}
	if reader != "" {
		return fmt.Errorf("others can read it (mode 0440 lets in %s); %s", reader, takeOver(f))
	}
	return nil
}

func takeOver(f *os.File) string {
	return fmt.Sprintf("give it a group that only this user is in, or run: %schown %d %[3]s && chmod 600 %[3]s",
		asRoot(), os.Geteuid(), shell.Word(f.Name()))
}
