// Package doctor loads the settings as a server would, and says what it finds.
// It signs nothing, and neither creates nor writes a ledger.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/settings"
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
}

type exam struct {
	Report
	*settings.Server
}

// Examine goes on past a problem wherever it can.
// The multisigs are Squads accounts that may be behind the policy's vaults, in case a search doesn't find them.
func Examine(ctx context.Context, opts configsafe.Options, multisigs ...solana.PublicKey) Report {
	server, err := settings.Load(opts)
	e := &exam{Report{[]Fact{}, []string{}, []string{}}, server}
	e.problem(err)
	if e.Config == nil {
		return e.Report
	}
	if e.Config.EnvFile != "" {
		e.fact("Env file", "%s", safefile.Name(e.Config.EnvFile))
	}
	if e.Config.Key != nil {
		e.fact("Wallet", "%s", e.Config.Key.Address())
	}
	chain, client := e.node(ctx)
	if e.Policy != nil && (chain != nil || !e.Policy.NeedsNode()) {
		if policy, units, err := e.Policy.Resolve(ctx, chain); e.problem(err) {
			e.limits(policy, units)
			e.vaults(ctx, client, policy, multisigs)
			e.lighthouse(ctx, chain, policy)
			e.guard(ctx, policy)
		}
	}
	e.ledger(ctx)
	return e.Report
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
		err = e.Config.Redactor().Error(err)
	}
	if err != nil {
		e.Problems = slices.Concat(e.Problems, strings.Split(err.Error(), "\n"))
	}
	return err == nil
}

// guard makes the checks of policy against key that only building a guard does.
func (e *exam) guard(ctx context.Context, policy signguard.Policy) {
	if e.Config.Key != nil {
		policy.SecondNode = false
		_, err := signguard.New(ctx, signguard.Config{Signer: e.Config.Key, Cluster: e.Cluster, Policy: policy})
		e.problem(err)
	}
	if e.Config.ApproverKeyFile == "" {
		return
	}
	key, err := configsafe.LoadKey(e.Config.ApproverKeyFile)
	if err != nil {
		e.problem(errors.New("SIGNGUARD_APPROVER_KEY_FILE: " + err.Error()))
	} else if e.Config.Key != nil {
		e.warn("this user can read both the wallet's key and the approver's (%s); keep the approver's elsewhere", key.Address())
	}
}
