package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Server is a running server, by its own account. Its texts come from the ledger, so they are outside text.
type Server struct {
	rows.Server
	// Enforces is its policy, without the profiles. It is nil if the ledger doesn't have that.
	Enforces *signguard.Policy `json:"-"`
}

// Servers lists the servers that run on a ledger, oldest first. One that was killed on another machine stays for
// half a minute.
func Servers(ctx context.Context, ledger signguard.Ledger) (list []Server, err error) {
	j := journal.New(ledger, new(configsafe.Redactor), nil)
	all, err := j.Servers(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		if time.Since(s.Seen) > 3*announceEvery || hasExited(s) {
			continue
		}
		enforces, err := j.StoredPolicy(ctx, s.Policy)
		if err != nil {
			return nil, err
		}
		list = append(list, Server{s, enforces})
	}
	slices.SortFunc(list, func(x, y Server) int { return x.Started.Compare(y.Started) })
	return list, nil
}

// namespace names this boot's table of processes. It is empty on systems other than Linux.
func namespace() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	table, _ := os.Readlink("/proc/self/ns/pid")
	if len(boot) == 0 || table == "" {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + table
}

func hasExited(s rows.Server) bool {
	if s.Namespace == "" || s.Namespace != namespace() || s.PID <= 0 {
		return false
	}
	process, err := os.FindProcess(s.PID)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// String says where the server runs.
func (s Server) String() string {
	return fmt.Sprintf("the server on %s (process %d)", safetext.Escape(s.Host, 64), s.PID)
}

// Cluster returns the cluster of the server's wallet.
func (s Server) Cluster() simulate.Cluster {
	cluster, _, _ := strings.Cut(s.Wallet, ":")
	return simulate.Cluster(cluster)
}

// Differences returns how a policy file differs from what the server enforces. It is empty only if they are the same.
func (s Server) Differences(file signguard.Policy) policydiff.Changes {
	if file.Digest() == s.File {
		return nil
	}
	next, err := policy.Snapshot(file)
	if err != nil || s.Enforces == nil {
		return policydiff.Changes{{Text: "the two can't be compared", IsLooser: true}}
	}
	old := *s.Enforces
	old.Profiles = next.Profiles
	changes := policydiff.Between(&old, next, s.Cluster())
	if old.Digest() != s.File {
		changes = append(changes, policydiff.Change{Text: "profiles: changed", IsLooser: true})
	}
	if len(changes) == 0 {
		changes = policydiff.Changes{{Text: "only the order or the spelling of its lists differs"}}
	}
	return changes
}
