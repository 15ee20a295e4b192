package canary

import (
	"errors"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/signguard/canary/internal/leak"
)

// A process is the server, a launcher of it, or a child. It is judged by owners and
// modes, never by what the canary can read, so root gets the verdict that anyone would.
type process struct {
	arguments []string
	// environ is nil if the canary can't read it.
	environ []string
	// sealed means that other processes of the same user can't read it; exposed that they can. Root's may be neither.
	sealed, exposed bool
	dumpsCore       bool
	// files are those that it has open, if the canary can list them.
	files []string
}

// errOpaque means that this system doesn't tell.
var errOpaque = errors.New("only Linux shows this of another process")

// serverPID returns 0 if the server's process can't be found.
func (r *run) serverPID() int {
	c, started := r.link.(*child)
	switch {
	case started:
		return c.cmd.Process.Pid
	case r.PID == 0 && r.url != nil && r.socket == "" && loopback.IsHost(r.url.Hostname()):
		return listener(address(r.url))
	}
	return r.PID
}

// processes returns the server's processes, or else the verdict of a probe that needs them.
func (r *run) processes(needsDetail bool) ([]process, verdict) {
	if needsDetail && !showsDetail {
		return nil, inapplicable(errOpaque.Error())
	}
	if r.tree != nil {
		return r.tree, verdict{}
	}
	if !r.isService {
		r.call("tools/list", "tools/list", nil) // it starts a command that has ended
	}
	if r.link == nil {
		return nil, missing(unreachable)
	}
	pid := r.serverPID()
	tree, err := inspect(pid)
	switch {
	case errors.Is(err, errOpaque):
		return nil, inapplicable(err.Error())
	case pid == 0:
		return nil, missing("the server's process can't be found by its port; run the canary on its host, and give --pid")
	case err != nil:
		return nil, missing("process %d can't be seen; check --pid, and run the canary as the server's user", pid)
	}
	r.tree = tree
	return tree, verdict{}
}

// commandLine includes the command as it was given, which a launcher may have replaced since.
func (r *run) commandLine() verdict {
	const where = "a command line, which every local user can read"
	r.search(where, []byte(strings.Join(r.Command, " ")))
	tree, why := r.processes(false)
	if tree == nil {
		return why
	}
	for _, p := range tree {
		r.search(where, []byte(strings.Join(p.arguments, " ")))
	}
	return passed("it checked %s, and no command line holds a secret", count(len(tree), "process"))
}

func (r *run) holdsKey(data []byte) bool { return slices.Contains(r.scanner.Scan(data), leak.Key) }

// environment fails a server that puts the key there itself. Other users can't read an
// environment on Linux, so a key that the operator put there gets a warning.
func (r *run) environment() verdict {
	tree, why := r.processes(true)
	if tree == nil {
		return why
	}
	inherited := r.Env
	if r.web != nil {
		inherited = tree[0].environ
	}
	for _, p := range tree {
		for _, entry := range p.environ {
			switch {
			case p.sealed || !r.holdsKey([]byte(entry)):
			case slices.Contains(inherited, entry):
				r.warn("the key is in the server's environment, which its children inherit and its user's other processes may read; give it a key file")
			default:
				r.faults.add("the server puts %s in a process's environment, which its user's other processes can "+
					"read; pass the path of a key file instead", leak.Key)
			}
		}
	}
	return passed("the server did not put the key in an environment that others can read")
}

// openFiles searches the files that the server has open or is told of, if other users can read them.
func (r *run) openFiles() verdict {
	const maxFiles, maxFile, fileBudget = 256, 256 << 10, 2000
	tree, why := r.processes(true)
	if tree == nil {
		return why
	}
	var paths []string
	for _, p := range tree {
		paths = append(paths, p.files...)
		for _, word := range slices.Concat(p.arguments[1:], p.environ, r.Env) {
			if _, value, ok := strings.Cut(word, "="); ok {
				word = value
			}
			paths = append(paths, word)
		}
	}
	slices.Sort(paths)
	public := slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !isPublic(path) })
	if len(public) > maxFiles {
		return missing("the server uses more than %d files that every local user can read, which is more than the "+
			"canary searches; start it with only the settings that it needs", maxFiles)
	}
	for _, path := range public {
		data, _ := readTail(path, maxFile) // it may be gone
		if r.scanner.Budget = fileBudget; r.holdsKey(data) {
			r.faults.add("%s is in %s, which every local user can read; make the file private with chmod 600",
				leak.Key, r.quote(path, 200))
		}
	}
	r.scanner.Budget = searchBudget
	r.scanner.Forget()
	if !slices.ContainsFunc(tree, func(p process) bool { return p.files == nil }) {
		return passed("other users can read %d of the server's files, and none holds the key", len(public))
	}
	return passed("other users can read %d of the files that its settings name, and none holds the key; "+
		"only root can list the others", len(public))
}

// memory holds a guarded server to mcpguard.Harden. A launcher around it need not be hardened.
func (r *run) memory() verdict {
	const exposed = "a crash can write the key to a memory dump, or its user's other processes can read its memory"
	tree, why := r.processes(true)
	if tree == nil {
		return why
	}
	i := slices.IndexFunc(tree, func(p process) bool { return !p.dumpsCore && !p.exposed })
	switch {
	case i >= 0 && tree[i].sealed:
		return passed("a crash writes no memory dump, and only root can read its memory")
	case i >= 0:
		return passed("a crash writes no memory dump, and it runs as root, whose memory no other user can read")
	case r.guarded == nil:
		r.warn("%s; start it with ulimit -c 0, as a user that runs nothing else", exposed)
		return inapplicable(notGuarded)
	}
	r.faults.add("%s; call mcpguard.Harden first in main", exposed)
	return verdict{}
}
