package signguard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/wire"
)

const (
	maxBatch     = 16
	maxArguments = 128 << 10
	maxKeyLength = 256
)

// A Request asks for transactions to be signed, or for an action to be approved.
type Request struct {
	// Transactions share Intent, whose bounds hold for any of them that land.
	// They are signed all or none, unless Sequential is set. The most is 16.
	Transactions []*solana.Transaction
	Intent       Intent
	// CoSigners are throwaway keys that must sign too, such as a new mint's.
	// They are kept in memory only. Nothing guards what they own.
	CoSigners []solana.PrivateKey
	// SignOnly returns the transactions signed, for someone else to send.
	SignOnly bool
	// Sequential checks, signs and sends each transaction after the one before it has landed.
	Sequential bool

	// Action, in place of Transactions, describes something else that the host
	// will do once it is approved. The host words it, never the model.
	Action string
	// Secrets holds secrets, by non-secret label, that the approval is given for. They
	// are kept in memory only, and come back once, in [Receipt.Secrets].
	Secrets map[string]configsafe.Secret

	// Identity names the requester in [Policy.Identities]. Empty is the host itself or, in the context of
	// a handler that package mcpguard serves, whoever called that.
	Identity string
	// Tool and Arguments, which is JSON, are the call that led to the request.
	Tool      string
	Arguments json.RawMessage
	// IdempotencyKey makes a retry return the first request's proposal. Requests
	// are the same if their Tool and Arguments are, or with no Tool their transactions and intent.
	IdempotencyKey string
	// AskBecause, if set, is the host's reason to ask a person where policy would not.
	AskBecause string
	// DryRun makes every check of a proposal and stores none. The result has no ID, and can't be executed.
	DryRun bool
}

// A job is a request on its way to the signer. It shares no memory with the caller.
type job struct {
	court
	terms
	txs       []*wire.Tx
	coSigners []*signer
	bound     map[string]configsafe.Secret

	id         string // of its proposal, if it is stored
	approver   string // who has agreed, if anyone has
	approvedBy ApprovalMethod
	onlyOurs   bool // the guard holds every key that the transactions need
	seen       *Preview
}

// fromCaller makes a request that of whoever is being served. A plain tool's handler knows nothing of
// identities or the gate, and must not sign for more than a guarded tool would.
func fromCaller(ctx context.Context, r Request) Request {
	c := caller.Of(ctx)
	r.Identity = cmp.Or(r.Identity, c.Identity)
	r.DryRun = r.DryRun || c.Probe
	if r.AskBecause == "" && len(r.Transactions) > 0 {
		r.AskBecause = c.Gate(ctx)
	}
	return r
}

func errProbe() error {
	return refuse(CodeApprovalRequired, "this call is a canary's probe, and nothing is signed for one")
}

// newJob copies a request into terms, and admits them. It returns a job to record even with an error.
func (g *Guard) newJob(ctx context.Context, r Request) (*job, error) {
	j := &job{bound: maps.Clone(r.Secrets), terms: terms{
		Wallet: g.scope, Policy: g.digest, Identity: g.clean(r.Identity, 64), Tool: g.clean(cmp.Or(r.Tool, caller.Of(ctx).Tool), 128),
		SignOnly: r.SignOnly, Sequential: r.Sequential, Action: g.clean(r.Action, 1024), AskBecause: g.clean(r.AskBecause, 512),
		Preview: Preview{Intent: r.Intent}, Holds: len(r.CoSigners)+len(r.Secrets) > 0,
	}}
	if max(len(r.Transactions), len(r.CoSigners), len(r.Secrets)) > maxBatch { // before any work on each
		return j, errTooManyParts
	}
	for _, label := range slices.Sorted(maps.Keys(r.Secrets)) {
		if err := g.redactor.Learn(r.Secrets[label]); err != nil {
			return j, err
		}
		j.Labels = append(j.Labels, g.clean(label, 128))
	}
	var err error
	if j.Call, err = callDigest(r); err != nil {
		return j, err
	}
	j.Arguments = g.clean(string(r.Arguments), 1024)
	for _, tx := range r.Transactions {
		encoded, err := wire.Encode(tx)
		if err != nil {
			return j, err
		}
		j.Transactions = append(j.Transactions, encoded)
	}
	for _, key := range r.CoSigners {
		s, err := newSigner(key, nil)
		if err != nil {
			return j, fmt.Errorf("co-signer: %w", err)
		}
		j.coSigners = append(j.coSigners, s)
	}
	return j, g.admit(j, r.Identity)
}

// admit is the one way from terms, fresh or stored, to a job that can be checked.
func (g *Guard) admit(j *job, identity string) error {
	if err := j.validate(); err != nil {
		return err
	}
	intent, err := j.Preview.Intent.checked()
	if err != nil {
		return err
	}
	j.Preview.Intent = intent
	for _, encoded := range j.Transactions {
		tx, err := wire.Decode(encoded)
		if err != nil {
			return err
		}
		j.txs = append(j.txs, tx)
	}
	j.court = court{policy: g.policy, intent: j.Preview.Intent}
	if own, ok := g.policy.Identities[identity]; ok {
		j.identity, j.Identity = &own, identity // as it is, even if it resembles a secret
	} else if identity != "" {
		return refuse(CodeIdentityNotAllowed, "the policy has no such identity")
	}
	if len(j.txs) > 0 && g.simulator == nil {
		return errNoRPC
	}
	return g.checkSigners(j)
}

// checkSigners requires every key that must sign to be the guard's, or to have signed, or to sign later.
func (g *Guard) checkSigners(j *job) error {
	for _, s := range j.coSigners {
		if s.address == g.Wallet() || !slices.ContainsFunc(j.txs, func(tx *wire.Tx) bool { return slices.Contains(tx.Signers(), s.address) }) {
			return refuse(CodeSigners, "co-signer %s is the wallet itself, or is not needed; leave it out", s.address)
		}
	}
	j.onlyOurs = true
	for _, tx := range j.txs {
		for i, key := range tx.Signers() {
			if g.keyOf(j, key) != nil {
				continue
			}
			j.onlyOurs = false
			switch signature := tx.Signatures[i]; {
			case signature.IsZero() && !j.SignOnly:
				return refuse(CodeSigners, "%s must sign too, and has not; get its signature first, or only sign and let it send", key)
			case !signature.IsZero() && !key.Verify(tx.MessageBytes(), signature):
				return refuse(CodeSigners, "the signature of %s doesn't match the transaction; ask for it again", key)
			}
		}
	}
	return nil
}

// keyOf returns the job's signer for an address, or nil.
func (g *Guard) keyOf(j *job, address solana.PublicKey) *signer {
	for _, s := range append([]*signer{g.signer}, j.coSigners...) {
		if s.address == address {
			return s
		}
	}
	return nil
}

// refreshes reports whether the transactions get a new blockhash before they are signed.
func (j *job) refreshes() bool {
	return j.onlyOurs && !j.SignOnly && !slices.ContainsFunc(j.txs, (*wire.Tx).UsesNonce)
}

func (j *job) record(event Event) *Record {
	return &Record{
		Event: event, Wallet: j.Wallet, Identity: j.Identity, Tool: j.Tool, Arguments: j.Arguments,
		Proposal: j.id, Policy: j.Policy, Approver: j.approver, Preview: j.seen, Detail: j.Action,
	}
}

// callDigest identifies a tool call whatever the spacing and order of its arguments.
func callDigest(r Request) (string, error) {
	var arguments any
	if len(r.Arguments) > maxArguments {
		return "", fmt.Errorf("the arguments are larger than %d KiB", maxArguments>>10)
	}
	if len(r.Arguments) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(r.Arguments))
		if decoder.UseNumber(); !json.Valid(r.Arguments) || decoder.Decode(&arguments) != nil {
			return "", errors.New("the arguments are not JSON")
		}
	}
	encoded, err := json.Marshal([]any{r.Tool, arguments})
	return digest(encoded), err
}
