package signguard

import (
	"context"
	"log/slog"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/memory"
	"github.com/signsafe/signsafe/simulate"
)

// Config is what a [Guard] is made of. Only Signer is required.
type Config struct {
	// Signer is a solana.PrivateKey, a *configsafe.Key, any ed25519 crypto.Signer, or a [RemoteSigner].
	Signer any
	// RPC is the node; see [simulate.NewClient]. Without one the guard signs only messages.
	RPC *rpc.Client
	// FallbackRPCs are asked in order while RPC is down or keeps refusing. One on another cluster is never used.
	FallbackRPCs []*rpc.Client
	// SecondRPC is an independent node, for [Policy.SecondNode].
	SecondRPC *rpc.Client
	// Cluster is where the nodes must be. Zero is devnet.
	Cluster simulate.Cluster
	Policy  Policy
	// Ledger keeps budgets, proposals and records. Nil keeps them in memory, where a restart resets them.
	Ledger Ledger
	// Approver is asked when policy wants the host's approval.
	Approver Approver
	Rules    []Rule
	// Redactor masks secrets in errors, logs and records. The guard adds its key.
	Redactor *configsafe.Redactor
	// Logger gets a line for each audit record. Nil logs nothing.
	Logger *slog.Logger
}

// A Rule is a check of the host's own. It sees each transaction that the guard's
// rules have passed, when it is proposed and again before it is signed.
// Any error refuses; nothing that it does can allow.
type Rule func(ctx context.Context, r Review) error

// A Review is a copy of what a [Rule] may judge.
type Review struct {
	Identity, Tool string
	Intent         Intent
	Effects        *simulate.Effects
}

// An Approver asks a person about a proposal, and shows them its String.
// False denies it for good; an error leaves it pending.
type Approver interface {
	Approve(ctx context.Context, p *Proposal) (bool, error)
}

// ApproverFunc makes a function an [Approver].
type ApproverFunc func(ctx context.Context, p *Proposal) (bool, error)

// Approve calls f.
func (f ApproverFunc) Approve(ctx context.Context, p *Proposal) (bool, error) { return f(ctx, p) }

// A RemoteSigner is a custody service that wants to see the whole transaction.
// It must sign the message as it is, and must not send it. After an error it is asked twice more.
// To sign logins too, it also has the method SignMessage(ctx, text []byte) (solana.Signature, error).
type RemoteSigner interface {
	PublicKey() solana.PublicKey
	SignTransaction(ctx context.Context, tx *solana.Transaction) (solana.Signature, error)
}

// NewMemoryLedger returns a [Ledger] that lasts as long as the process. A
// restart resets its budgets and loses its records, and no other process sees it.
func NewMemoryLedger() Ledger { return memory.New() }
