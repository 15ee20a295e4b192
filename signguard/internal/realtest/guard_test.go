package realtest

import (
	"cmp"
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

var nodeKinds = []guardtest.NodeKind{guardtest.Newer, guardtest.Older}

// A request is an offer as the guard gets it.
type request struct {
	Transaction []byte  `json:"transaction"`
	Spend       amounts `json:"spend,omitempty"`
	Receive     amounts `json:"receive,omitempty"`

	To       []solana.PublicKey    `json:"to,omitempty"`
	Actions  []signguard.Action    `json:"actions,omitempty"`
	Controls []signguard.Exception `json:"controls,omitempty"`
	Overhead uint64                `json:"overhead,omitempty"`
	Vaults   []solana.PublicKey    `json:"vaults,omitempty"`
	// CoSigners are the labels of the other keys that must sign.
	CoSigners []string `json:"co_signers,omitempty"`
}

func (r request) overhead() uint64 { return cmp.Or(r.Overhead, signguard.DefaultOverhead) }

func (r request) intent() signguard.Intent {
	return signguard.Intent{
		Spend: r.Spend, Receive: r.Receive, To: r.To, Actions: r.Actions, Controls: r.Controls, Floors: true,
	}
}

func (r request) coSigners() []solana.PrivateKey {
	var keys []solana.PrivateKey
	for _, label := range r.CoSigners {
		keys = append(keys, keyOf(label))
	}
	return keys
}

// An answer is what the guard made of a request.
type answer struct {
	// err is a refusal, or the reason why the guard could not check.
	err     error
	preview string
	outcome signguard.Outcome
	// signed is nil unless the guard handed out a signed transaction.
	signed []byte
}

func (a answer) refusal() *signguard.Refusal {
	refusal, _ := errors.AsType[*signguard.Refusal](a.err)
	return refusal
}

// policyFor allows the protocol, and has caps so high that only the intent and its floors stop a case.
func policyFor(p protocol, r request) signguard.Policy {
	const ample = 1_000_000_000_000_000_000
	caps := amounts{signguard.SOL: ample}
	for asset := range r.Spend {
		caps[asset] = ample
	}
	programs := []signguard.Program{{ID: guardtest.RelayProgramID}, {ID: solana.StakeProgramID}}
	for _, program := range p.programs {
		programs = append(programs, signguard.Program{ID: program.id})
	}
	return signguard.Policy{
		MaxSpend: caps,
		Programs: programs,
		Overhead: new(r.overhead()),
		Controls: r.Controls,
		Vaults:   r.Vaults,
		Approval: signguard.Approval{Unattended: caps, Anyone: true},
		Floors:   signguard.FloorsWherePossible,

		RelativeFloors: p.relative,
	}
}

// A sender is who sends the signed transaction.
type sender int

const (
	testSends sender = iota
	guardSends
)

// ask proposes and executes a request on a new guard.
func ask(ctx context.Context, node *rpc.Client, p protocol, r request, who sender) answer {
	tx, err := solana.TransactionFromBytes(r.Transaction)
	if err != nil {
		return answer{err: err}
	}
	config := signguard.Config{Signer: keyOf(walletLabel), RPC: node, Policy: policyFor(p, r)}
	config.Approver = signguard.ApproverFunc(func(context.Context, *signguard.Proposal) (bool, error) {
		return true, nil
	})
	guard, err := signguard.New(ctx, config)
	if err != nil {
		return answer{err: err}
	}
	proposal, err := guard.Propose(ctx, signguard.Request{
		Transactions: []*solana.Transaction{tx},
		Intent:       r.intent(),
		CoSigners:    r.coSigners(),
		SignOnly:     who == testSends,
	})
	if err != nil {
		return answer{err: err}
	}
	receipt, err := guard.Execute(ctx, proposal.ID)
	if err != nil {
		return answer{err: err}
	}
	a := answer{preview: proposal.Preview.String(), outcome: receipt.Outcomes[0]}
	if a.outcome.Transaction != nil {
		a.signed, a.err = a.outcome.Transaction.MarshalBinary()
	}
	return a
}
