package doctor

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/signguard/ledger"
)

// A Fact is one line about the set-up.
type Fact struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// A Report holds no secret. A server starts if there is no problem; a warning may be what the operator meant.
type Report struct {
	Facts    []Fact   `json:"facts"`
	Warnings []string `json:"warnings"`
	Problems []string `json:"problems"`
	// Incomplete says that a problem can't be ruled out, and a warning says why.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Options say what to examine.
type Options struct {
	Settings configsafe.Options
	// Multisigs are Squads accounts that may be behind the policy's vaults, in case a search doesn't find them.
	Multisigs []solana.PublicKey
	// Executable is the server's. If it is empty, that of the last server to start is taken.
	Executable string
	// WalletServer is the path of wallet-server, if that is installed. It is used only in advice.
	WalletServer string
	// Program is the signguard command, for advice; see [cmdline.Writer].
	Program string
}

type exam struct {
	Report
	*settings.Server
	options  Options
	commands cmdline.Writer
	// signer is nil, and wallet zero, unless the wallet is known.
	signer crypto.Signer
	wallet solana.PublicKey
	// lastStart is zero if the ledger notes none.
	lastStart edge.Start
	servers   []live.Server
	// store is the open ledger, if there is one.
	store ledger.Store
}

// Examine goes on past a problem wherever it can.
func Examine(ctx context.Context, options Options) Report {
	server, err := settings.Load(options.Settings)
	e := &exam{
		Report: Report{Facts: []Fact{}, Warnings: []string{}, Problems: []string{}}, Server: server,
		options: options, commands: cmdline.Writer{Program: options.Program, Config: server.Config},
	}
	e.problem(err)
	if e.Config == nil {
		return e.Report
	}
	if e.Config.EnvFile != "" {
		e.fact("Env file", "%s", safefile.Name(e.Config.EnvFile))
	}
	e.key(ctx)
	ledgerReport := e.apart(func() { e.ledger(ctx) })
	if e.store != nil {
		defer e.store.Close()
	}
	guard := e.policy(ctx)
	e.approver()
	e.notices()
	e.Facts = append(e.Facts, ledgerReport.Facts...)
	e.Warnings = append(e.Warnings, ledgerReport.Warnings...)
	e.Problems = append(e.Problems, ledgerReport.Problems...)
	if guard != nil {
		defer guard.Close()
		e.identities(guard)
		e.gate(ctx, guard)
	}
	e.weakSecrets()
	return e.Report
}

// apart returns what a step finds, and leaves that out of the report for now.
func (e *exam) apart(step func()) Report {
	before := e.Report
	e.Report = Report{}
	step()
	found := e.Report
	e.Report = before
	return found
}

// policy checks the nodes and the policy. It returns a guard, if one can be built.
func (e *exam) policy(ctx context.Context) *signguard.Guard {
	chain, client := e.node(ctx)
	if e.Policy == nil || chain == nil && e.Policy.NeedsNode() {
		e.inForce(nil, tokens.Units{Cluster: e.Cluster})
		return nil
	}
	policy, units, err := e.Policy.Resolve(ctx, chain)
	if !e.problem(err) {
		e.inForce(nil, units)
		return nil
	}
	e.inForce(&policy, units)
	e.vaults(ctx, client, policy, e.options.Multisigs)
	e.lighthouse(ctx, chain, policy)
	if e.signer == nil {
		return nil
	}
	guard, err := e.start(ctx, policy)
	e.problem(err)
	return guard
}

// start builds a guard with the calls that a server makes, and has it write nothing.
// After a problem it leaves the nodes out, so that the same one is not reported twice.
func (e *exam) start(ctx context.Context, policy signguard.Policy) (*signguard.Guard, error) {
	if len(e.Problems) > 0 {
		policy.SecondNode = false
		return signguard.New(ctx, signguard.Config{Signer: e.signer, Cluster: e.Cluster, Policy: policy, Ledger: e.store})
	}
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	config, _, err := e.Guard(ctx, e.signer)
	if err != nil {
		return nil, err
	}
	config.Ledger = e.store
	return signguard.New(ctx, config)
}

func (e *exam) fact(topic, format string, args ...any) {
	e.Facts = append(e.Facts, Fact{topic, fmt.Sprintf(format, args...)})
}

func (e *exam) warn(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
}

// problem reports whether there is none.
func (e *exam) problem(err error) bool {
	if err != nil && e.Config != nil {
		err = e.Config.Redactor().Error(e.commands.Error(err))
	}
	if err != nil {
		e.Problems = slices.Concat(e.Problems, strings.Split(err.Error(), "\n"))
	}
	return err == nil
}

func (e *exam) approver() {
	if e.Config.ApproverKeyFile == "" || keys.IsEncrypted(e.Config.ApproverKeyFile) {
		return
	}
	key, err := configsafe.LoadKey(e.Config.ApproverKeyFile)
	if err != nil {
		e.problem(errors.New("SIGNGUARD_APPROVER_KEY_FILE: " + err.Error()))
	} else if e.Config.Key != nil {
		e.warn("this user can read both the wallet's key and an operator's (%s), so an agent with a shell could "+
			"approve its own payments; keep the operator's key with another user or on another machine", key.Address())
	}
}

// identities makes the checks with which a server on HTTP starts.
func (e *exam) identities(guard *signguard.Guard) {
	listed := guard.Policy().Identities
	switch {
	case e.Config.IdentitiesFile != "":
		err := edge.NewScreen(edge.Config{Policy: edge.Follow(guard), IdentitiesFile: e.Config.IdentitiesFile}).CheckSetup()
		if err != nil {
			e.problem(fmt.Errorf("SIGNGUARD_IDENTITIES_FILE is set, but a server on HTTP won't start: %w", err))
		}
	case len(listed) > 0:
		e.fact("HTTP", "off: a server can use only stdio until SIGNGUARD_IDENTITIES_FILE is set")
	}
}
