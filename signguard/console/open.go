package console

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/policydiff"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// Open returns the console of a server's settings, which may have been loaded without the key. logger may be nil.
//
// It follows the policy file as a server does: it takes up a stricter one at once, and a looser one when a running
// server has. So an agent that can write the file can't make itself an operator here.
func Open(ctx context.Context, config *configsafe.Config, logger *slog.Logger) (*Console, error) {
	c, err := open(ctx, config, logger)
	return c, config.Redactor().Error(err)
}

func open(ctx context.Context, config *configsafe.Config, logger *slog.Logger) (*Console, error) {
	if config.PolicyFile == "" {
		return nil, errors.New("the console needs a policy file to list its operators; set SIGNGUARD_POLICY_FILE")
	}
	cluster, err := settings.Cluster(config)
	if err != nil {
		return nil, err
	}
	f := &follower{config: config, cluster: cluster}
	f.latest, err = f.read(ctx)
	if err != nil {
		return nil, err
	}
	f.inForce.Store(f.latest)
	opened, err := desk.Open(ctx, config, true)
	if err != nil {
		return nil, err
	}
	f.ledger = opened.Ledger()
	c, err := New(ctx, Config{
		Ledger: f.ledger, Policy: func() signguard.Policy { return *f.current().policy }, Cluster: cluster,
		IdentitiesFile: config.IdentitiesFile, Redactor: config.Redactor(), Logger: logger,
	})
	if err != nil {
		return nil, errors.Join(err, f.ledger.Close())
	}
	c.units = func() tokens.Units { return f.current().units }
	c.closeLedger = f.ledger.Close
	return c, nil
}

// A follower keeps a policy in step with its file.
type follower struct {
	config  *configsafe.Config
	cluster simulate.Cluster
	ledger  ledger.Store
	inForce atomic.Pointer[reading]

	looking sync.Mutex
	looked  time.Time
	latest  *reading
}

// A reading is one sound content of the file.
type reading struct {
	text   string
	policy *signguard.Policy
	units  tokens.Units
}

// current looks at the file at most twice a second, and makes nobody wait for another's look.
func (f *follower) current() *reading {
	if f.looking.TryLock() {
		defer f.looking.Unlock()
		if time.Since(f.looked) > 500*time.Millisecond {
			f.look()
			f.looked = time.Now()
		}
	}
	return f.inForce.Load()
}

// look keeps the policy that it has if the file is broken. The servers report that.
func (f *follower) look() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	next, err := f.read(ctx)
	if err != nil {
		return
	}
	f.latest = next
	old := f.inForce.Load()
	if next != old && (!policydiff.Between(old.policy, next.policy, f.cluster).AreLooser() || f.isEnforced(ctx, next)) {
		f.inForce.Store(next)
	}
}

func (f *follower) isEnforced(ctx context.Context, r *reading) bool {
	servers, _ := live.Servers(ctx, f.ledger) // if they can't be listed, none is known to
	digest := r.policy.Digest()
	return slices.ContainsFunc(servers, func(s live.Server) bool { return s.File == digest })
}

// read asks the node only for decimals that the file lacks.
func (f *follower) read(ctx context.Context) (*reading, error) {
	data, err := policyfile.Bytes(f.config.PolicyFile)
	if err != nil {
		return nil, err
	}
	if f.latest != nil && f.latest.text == string(data) {
		return f.latest, nil
	}
	file, err := policyfile.Parse(f.config.PolicyFile, data, f.cluster)
	if err != nil {
		return nil, err
	}
	var simulator *simulate.Simulator
	if file.NeedsNode() && !f.config.RPCURL.IsZero() {
		_, simulator, err = settings.Connect(f.config.RPCURL, f.cluster, f.config.FallbackRPCURLs()...)
		if err != nil {
			return nil, err
		}
	}
	p, units, err := file.Resolve(ctx, simulator)
	if err != nil {
		return nil, err
	}
	snapshot, err := policy.Snapshot(p)
	return &reading{string(data), snapshot, units}, err
}
