// Package operator builds a [signguard.Guard] from what the operator
// configured: the settings, a TOML policy file and a durable ledger.
//
// A server calls [Open] once, at start. Nothing is taken from the working
// directory, and no node is contacted but the ones that the settings name.
package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/notify"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

// Options adjust [Open]. The zero value suits a server.
type Options struct {
	// Settings are the host's own; see [configsafe.Options].
	Settings []configsafe.Setting
	// Signer takes the place of a key in the settings, as for a cloud KMS. It is any that [signguard.Config] takes.
	Signer   any
	Approver signguard.Approver
	Rules    []signguard.Rule
	// Profiles explain the host's own programs. They follow the policy file's, and list no program.
	Profiles []*profile.Profile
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
	// RPC is the guard's node, with its retries, fallbacks, timeout and size limit. No error holds the URL.
	// Use errors.As to find a *jsonrpc.RPCError or a *jsonrpc.HTTPError.
	RPC *rpc.Client

	close func() error
}

// settleEvery is short enough to find an expired transaction while one reply still proves that it never landed.
const settleEvery = 10 * time.Second

// Open loads the settings, the policy file and the ledger, checks them against
// the node, and builds the guard. SIGNGUARD_RPC_URL is required, and so is a key: in SIGNGUARD_KEY_FILE, which may be
// encrypted with age, in Vault, or in [Options.Signer].
// With no policy file the guard allows 0.1 SOL a transaction, 1 SOL in
// any 24 hours and no tokens, and asks the host to approve each one.
//
// The error holds every problem that could be found, one a line, and no secret.
// ctx bounds the start only. Until [Setup.Close], the guard settles its budgets
// with the chain in the background. It also takes up a stricter policy file by itself, and a looser one after
// "signguard policy --accept", and sends the notices for SIGNGUARD_WEBHOOK_URL.
func Open(ctx context.Context, opts Options) (*Setup, error) { return open(ctx, opts, settleEvery) }

func open(ctx context.Context, opts Options, interval time.Duration) (*Setup, error) {
	server, err := settings.Load(configsafe.Options{
		EnvFile: opts.EnvFile, Settings: opts.Settings, Environ: opts.Environ, Stderr: opts.Stderr,
		WithoutKey: opts.Signer != nil,
	})
	if err != nil {
		return nil, err
	}
	signer, err := signerOf(ctx, server.Config, opts)
	if err != nil {
		return nil, server.Config.Redactor().Error(err)
	}
	c, _, err := server.Guard(ctx, signer)
	if err != nil {
		return nil, err
	}
	commands := cmdline.Writer{Config: server.Config}
	store, err := ledger.Open(ctx, server.Config.Ledger)
	if err != nil {
		return nil, c.Redactor.Error(commands.Error(err))
	}
	c.Ledger, c.Approver, c.Rules, c.Logger = store, opts.Approver, opts.Rules, opts.Logger
	c.Policy.Profiles = slices.Concat(c.Policy.Profiles, opts.Profiles)
	guard, err := signguard.New(ctx, c)
	if err == nil {
		err = keys.CheckWallet(server.Config, guard.Wallet())
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}

	simulator, _ := simulate.New(c.RPC, c.Cluster) // the guard has made one of the same two
	notices := slog.New(slog.NewTextHandler(cmp.Or[io.Writer](opts.Stderr, os.Stderr), nil))
	var sender *notify.Sender
	if server.Hook != nil { // before anything is recorded
		logger := slog.New(c.Redactor.Handler(cmp.Or(opts.Logger, notices).Handler()))
		sender = notify.NewSender(ctx, server.Hook, store, logger)
	}
	watcher := live.Start(ctx, live.Config{
		Guard: guard, Ledger: store, Settings: server.Config, Simulator: simulator, Profiles: opts.Profiles,
		Logger: cmp.Or(opts.Logger, notices),
	})

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var settling sync.WaitGroup
	settling.Go(func() { watcher.Run(ctx) })
	settling.Go(func() { settle(ctx, guard, interval, commands, opts.Logger) })
	if sender != nil {
		settling.Go(func() { sender.Run(ctx) })
	}
	return &Setup{Guard: guard, Config: server.Config, RPC: c.RPC, close: sync.OnceValue(func() error {
		stop()
		settling.Wait()
		guard.Close()
		return store.Close()
	})}, nil
}

// signerOf returns the host's signer, or else the key that the settings name.
func signerOf(ctx context.Context, config *configsafe.Config, opts Options) (any, error) {
	if opts.Signer == nil {
		return keys.Open(ctx, config, opts.Environ)
	}
	if config.KeyFile != "" || keys.PlaceOf(config) == keys.InVault {
		return nil, fmt.Errorf("this program brings its own signer, so the settings may name no key; remove %s and %s",
			keys.FileSetting, keys.VaultSetting)
	}
	return opts.Signer, nil
}

func settle(
	ctx context.Context, guard *signguard.Guard, interval time.Duration, commands cmdline.Writer, logger *slog.Logger,
) {
	for range (retry.Schedule{Pause: interval}).Each(ctx) {
		if err := guard.Settle(ctx); err != nil && ctx.Err() == nil && logger != nil {
			logger.WarnContext(ctx, "signguard could not settle", "error", commands.Error(err))
		}
	}
}

// Close stops the background work and closes the ledger, after which the guard
// signs nothing. It may be called more than once.
func (s *Setup) Close() error { return s.close() }

// LoadPolicy reads a policy file, for a host that builds its own [signguard.Config].
// path is absolute, or empty for the default policy. client supplies the decimals of
// mints that are not well known, and checks the declared ones; it may be nil if the file has them all.
func LoadPolicy(ctx context.Context, path string, cluster simulate.Cluster, client *rpc.Client) (policy signguard.Policy, err error) {
	if cluster, err = simulate.ParseCluster(string(cluster)); err != nil {
		return policy, err
	}
	file, err := policyfile.Read(path, cluster)
	if err != nil {
		return policy, err
	}
	var simulator *simulate.Simulator
	if client != nil {
		if simulator, err = simulate.New(client, cluster); err != nil {
			return policy, err
		}
	}
	policy, _, err = file.Resolve(ctx, simulator)
	return policy, err
}
