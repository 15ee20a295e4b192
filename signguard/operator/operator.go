// Package operator builds a [signguard.Guard] from what the operator
// configured: the settings, a TOML policy file and a durable ledger.
//
// A server calls [Open] once, at start. Nothing is taken from the working
// directory, and no node is contacted but the ones that the settings name.
package operator

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/simulate"
)

// Options adjust [Open]. The zero value suits a server.
type Options struct {
	// Settings are the host's own; see [configsafe.Options].
	Settings []configsafe.Setting
	Approver signguard.Approver
	Rules    []signguard.Rule
	// Logger gets a line for each audit record. Nil logs nothing.
	Logger *slog.Logger

	// EnvFile takes the place of SIGNGUARD_ENV_FILE.
	EnvFile string
	// Environ takes the place of os.Environ if it is not nil.
	Environ []string
	// Stderr receives notices and warnings. The default is os.Stderr.
	Stderr io.Writer
}

// A Setup is a guard and what it was built from.
type Setup struct {
	Guard  *signguard.Guard
	Config *configsafe.Config
	// RPC is the guard's node. Pass its errors through the guard's redactor: they can hold the URL.
	RPC *rpc.Client

	close func() error
}

// Open loads the settings, the policy file and the ledger, and builds the guard.
func Open(ctx context.Context, opts Options) (*Setup, error) {
	config, err := configsafe.Load(configsafe.Options{EnvFile: opts.EnvFile, Environ: opts.Environ, Stderr: opts.Stderr,
		Settings: append([]configsafe.Setting{{Name: "SIGNGUARD_RPC_URL", Required: true}, {Name: "SIGNGUARD_KEY_FILE", Required: true}}, opts.Settings...)})
	if err != nil {
		return nil, err
	}
	if config.PolicyFile != "" {
		return nil, errors.New("policy files are not read yet")
	}
	store, err := ledger.Open(ctx, config.Ledger)
	if err != nil {
		return nil, err
	}
	s := &Setup{Config: config, RPC: simulate.NewClient(config.RPCURL.Reveal()), close: sync.OnceValue(store.Close)}
	s.Guard, err = signguard.New(ctx, signguard.Config{
		Signer: config.Key, RPC: s.RPC, Cluster: simulate.Cluster(config.Cluster), Ledger: store,
		Policy: signguard.Policy{
			MaxSpend: signguard.Amounts{signguard.SOL: 100_000_000},
			Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: 1_000_000_000, Window: 24 * time.Hour}},
			Floors:   signguard.FloorsWherePossible,
		},
		Approver: opts.Approver, Rules: opts.Rules, Redactor: config.Redactor(), Logger: opts.Logger,
	})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return s, nil
}

// Close stops the background work and closes the ledger.
func (s *Setup) Close() error { return s.close() }
