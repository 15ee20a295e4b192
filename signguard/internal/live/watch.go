// Package live keeps a running server's policy in step with its file, and tells operators what servers enforce.
//
// An agent may be able to write files, and a half-saved file can lack its budgets. So a server takes up a file by itself
// only if that allows nothing new, and otherwise waits for an operator's acceptance.
package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

const (
	// lookEvery is how often the files are read. A change counts once two reads in a row agree.
	lookEvery = 500 * time.Millisecond
	// announceEvery is how often a server says that it still runs.
	announceEvery = 10 * time.Second
	retryEvery    = 2 * time.Second
)

// Config is the server to watch over.
type Config struct {
	Guard    *signguard.Guard
	Ledger   signguard.Ledger
	Settings *configsafe.Config
	// Simulator checks the decimals of a new file's tokens.
	Simulator *simulate.Simulator
	// Profiles are the host's own, which follow the file's.
	Profiles []*profile.Profile
	// Logger is told of every change, and of a file that can't be used.
	Logger *slog.Logger
}

// A Watcher is one server's watch over its files. Only one goroutine may use it.
type Watcher struct {
	Config
	journal  *journal.Journal
	commands cmdline.Writer
	status   rows.Server
	// announced is the status as it was last stored.
	announced rows.Server
	since     time.Time // when the policy came into force
	// accepted has, by file, the time of the acceptance that was used. One from a fast clock can be later than since.
	accepted map[string]time.Time

	read, judged reading
	judgedAt     time.Time
	waiting      *signguard.Policy // a looser file, without the host's profiles
	credentials  map[string]string
}

// Start records how the policy differs from the one that servers last had from the same file, and lists the server
// as running. Starting a server is an operator's act, so the file counts as it is.
func Start(ctx context.Context, c Config) *Watcher {
	c.Logger = slog.New(c.Guard.Redactor().Handler(c.Logger.Handler()))
	w := &Watcher{
		Config: c, journal: journal.New(c.Ledger, c.Guard.Redactor(), nil), commands: cmdline.Writer{Config: c.Settings},
		since: time.Now(), accepted: map[string]time.Time{},
	}
	inForce := c.Guard.Policy()
	fromFile := inForce
	fromFile.Profiles = inForce.Profiles[:len(inForce.Profiles)-len(c.Profiles)]
	host, _ := os.Hostname() // empty if it is not known
	w.status = rows.Server{
		ID: rand.Text(), Wallet: rows.Scope(c.Guard.Cluster(), c.Guard.Wallet()), Started: w.since.UTC(),
		Host: host, PID: os.Getpid(), Namespace: namespace(), Policy: inForce.Digest(), File: fromFile.Digest(),
	}
	w.warn(ctx, "record the policy", w.recordStart(ctx, &inForce))
	w.lookAtCredentials(ctx)
	w.announce(ctx)
	return w
}

func (w *Watcher) recordStart(ctx context.Context, inForce *signguard.Policy) error {
	before, err := w.journal.TakeSource(ctx, w.status.Wallet, w.Settings.PolicyFile, inForce)
	if err != nil || before == "" || before == w.status.Policy {
		return err
	}
	w.journal.VoidUnder(ctx, w.status.Wallet, before)
	old, err := w.journal.StoredPolicy(ctx, before)
	if err != nil {
		return err
	}
	difference := "a server started under another policy"
	if old != nil {
		old.Profiles = inForce.Profiles
		changes := policydiff.Between(old, inForce, w.Guard.Cluster())
		if old.Digest() != before {
			changes = append(changes, policydiff.Change{Text: "profiles: changed", IsLooser: true})
		}
		difference += ": " + changes.String()
	}
	return w.journal.RecordPolicy(ctx, w.status.Wallet, nil, inForce, difference, "")
}

// Run watches until ctx ends, and then takes the server off the list.
func (w *Watcher) Run(ctx context.Context) {
	defer w.journal.Retire(ctx, w.status.ID)
	for range (retry.Schedule{Pause: lookEvery}).Each(ctx) {
		w.Look(ctx)
	}
}

// Look reads the files once, and acts on what has changed.
func (w *Watcher) Look(ctx context.Context) {
	isDue := time.Since(w.announced.Seen) >= announceEvery
	w.lookAtPolicy(ctx)
	w.lookAtCredentials(ctx)
	w.status.Seen = w.announced.Seen
	if isDue || w.status != w.announced {
		w.announce(ctx)
	}
}

func (w *Watcher) announce(ctx context.Context) {
	w.warn(ctx, "list the server as running", w.journal.Announce(ctx, w.status))
	w.status.Seen = time.Now()
	w.announced = w.status
}

// lookAtCredentials leaves a file that can't be read to the listeners, which admit nobody then and say why.
func (w *Watcher) lookAtCredentials(ctx context.Context) {
	if w.Settings.IdentitiesFile == "" {
		return
	}
	file, err := credentials.Read(w.Settings.IdentitiesFile)
	if err != nil {
		return
	}
	states := map[string]string{}
	for _, entry := range file.Credentials {
		states[entry.Identity+" "+entry.ID()] = "issued"
		if !entry.Revoked.IsZero() {
			states[entry.Identity+" "+entry.ID()] = "revoked"
		}
	}
	if w.credentials != nil && maps.Equal(states, w.credentials) {
		return
	}
	if w.journal.SeeCredentials(ctx, w.Settings.IdentitiesFile, states) == nil { // otherwise the next look tries again
		w.credentials = states
	}
}

// withHostsProfiles returns a file's policy as this server would enforce it.
func (w *Watcher) withHostsProfiles(p signguard.Policy) signguard.Policy {
	p.Profiles = slices.Concat(p.Profiles, w.Profiles)
	return p
}

func (w *Watcher) warn(ctx context.Context, step string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		w.Logger.WarnContext(ctx, fmt.Sprint("signguard could not ", step), "error", err)
	}
}
