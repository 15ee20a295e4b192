// Package policyfile reads the operator's TOML policy; see docs/policy.md.
// Its errors give the file, the line and the key, and never a text value.
package policyfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

const (
	maxSize     = 256 << 10
	maxProblems = 50
)

// defaults is the policy of an operator who names no file.
const defaults = `
max_spend = { SOL = "0.1" }
budgets = [{ asset = "SOL", max = "1", window = "24h" }]
`

// A File is a policy that is sound as far as can be told without a node.
type File struct {
	name  string
	root  *node
	first *decoder
	draft signguard.Policy // amounts of first.unknown are 0
}

type problem struct {
	line int
	text string
}

// Read reads the policy at path, or the default one if that is empty.
// The error holds every problem, and its Unwrap() []error method lists them.
func Read(path string, cluster simulate.Cluster) (*File, error) {
	if path == "" {
		return decode("the default policy", []byte(defaults), cluster)
	}
	data, err := Bytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, cluster)
}

// Bytes returns the content of a policy file that no other user can write.
func Bytes(path string) ([]byte, error) {
	data, err := safefile.Read(path, maxSize, safefile.Trusted)
	if err != nil {
		return nil, fmt.Errorf("policy file %w", err)
	}
	return data, nil
}

// Parse is [Read] for what [Bytes] has returned.
func Parse(path string, data []byte, cluster simulate.Cluster) (*File, error) {
	return decode(safefile.Name(path), data, cluster)
}

func decode(name string, data []byte, cluster simulate.Cluster) (*File, error) {
	text, err := textfile.DecodeLoose(data)
	if err != nil {
		return nil, fmt.Errorf("policy file %s: %w", name, err)
	}
	f := &File{name: name}
	// A comment may be in a legacy code page. Values that are get refused.
	root, fault := parse(strings.ToValidUTF8(text, "\ufffd"))
	if fault != nil {
		return nil, f.join([]problem{*fault})
	}
	f.root, f.first = root, newDecoder(cluster, map[solana.PublicKey]simulate.Mint{})
	f.draft = f.first.policy(root)
	if err := f.join(f.first.problems); err != nil {
		return nil, err
	}
	return f, nil
}

func newDecoder(cluster simulate.Cluster, mints map[solana.PublicKey]simulate.Mint) *decoder {
	return &decoder{
		units:    tokens.Units{Cluster: cluster, Mints: mints},
		declared: map[solana.PublicKey]*node{}, unknown: map[solana.PublicKey]*node{}, faulty: map[*node]bool{},
	}
}

func (f *File) join(problems []problem) error {
	slices.SortStableFunc(problems, func(a, b problem) int { return a.line - b.line })
	var errs []error
	for _, p := range problems[:min(len(problems), maxProblems)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", f.name, p.line, p.text))
	}
	if len(problems) > maxProblems {
		errs = append(errs, fmt.Errorf("%s: more than %d problems; check that this is the right file", f.name, maxProblems))
	}
	return errors.Join(errs...)
}

// Operators returns whose each key of an operator is, by its text.
func (f *File) Operators() map[string]string {
	approval := f.draft.Approval
	names := map[string]string{}
	for _, name := range approval.OperatorNames() {
		for _, key := range approval.KeysOf(name) {
			names[key] = name
		}
	}
	return names
}

// HasIdentity reports whether the policy has an identity of that name.
func (f *File) HasIdentity(name string) bool {
	_, found := f.draft.Identities[name]
	return found
}

// SecondNode reports whether the policy demands a second node.
func (f *File) SecondNode() bool { return f.draft.SecondNode }

// NeedsNode reports whether an amount is of a mint whose decimals are neither well known nor declared.
func (f *File) NeedsNode() bool { return len(f.first.unknown) > 0 }

// Resolve returns the policy, and the decimals of its amounts. It reads missing
// decimals from the node and holds the declared ones to it. With a nil node it
// takes the declared ones on trust, and fails if any is missing.
func (f *File) Resolve(ctx context.Context, chain *simulate.Simulator) (signguard.Policy, tokens.Units, error) {
	d := newDecoder(f.first.units.Cluster, map[solana.PublicKey]simulate.Mint{})
	d.profiles = f.first.profiles // their files are read once
	wanted := maps.Clone(f.first.unknown)
	if chain == nil {
		for _, n := range wanted {
			d.fail(n, "this token's decimals are not known; "+
				"set SIGNGUARD_RPC_URL so that they can be looked up, or declare them in [decimals]")
		}
	} else {
		maps.Copy(wanted, f.first.declared)
		if err := d.readMints(ctx, chain, wanted); err != nil {
			err = fmt.Errorf("%s: could not look up its tokens on the RPC node: %w", f.name, err)
			return signguard.Policy{}, d.units, err
		}
	}
	policy := d.policy(f.root)
	if err := f.join(d.problems); err != nil {
		return signguard.Policy{}, d.units, err
	}
	return policy, d.units, nil
}

func (d *decoder) readMints(ctx context.Context, chain *simulate.Simulator, wanted map[solana.PublicKey]*node) error {
	if len(wanted) == 0 {
		return nil
	}
	mints, err := chain.Mints(ctx, slices.Collect(maps.Keys(wanted))...)
	if err == nil {
		d.units.Mints = mints
		return nil
	}
	// One at a time, to give each address that is no mint its line.
	for address, n := range wanted {
		if !errors.Is(err, simulate.ErrNotMint) {
			return err
		}
		one, oneErr := chain.Mints(ctx, address)
		maps.Copy(d.units.Mints, one)
		if errors.Is(oneErr, simulate.ErrMayBeItem) && strings.TrimSpace(n.text) == "1" {
			d.units.Mints[address] = simulate.Mint{}
		} else if oneErr != nil {
			err = oneErr
			d.check(n, oneErr)
		}
	}
	return nil
}
