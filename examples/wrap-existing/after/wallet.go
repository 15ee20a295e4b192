// Package wallet pays people in SOL.
package wallet

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/signsafe/signsafe/signguard"
)

// A Payer sends lamports, and returns the transaction's signature.
type Payer func(ctx context.Context, to solana.PublicKey, lamports uint64) (solana.Signature, error)

// Open returns a Payer that spends from key.
func Open(ctx context.Context, client *rpc.Client, key solana.PrivateKey) (Payer, error) {
	limit := signguard.Amounts{signguard.SOL: solana.LAMPORTS_PER_SOL / 10}
	guard, err := signguard.New(ctx, signguard.Config{Signer: key, RPC: client, Policy: signguard.Policy{
		MaxSpend: limit,
		Approval: signguard.Approval{Unattended: limit, Anyone: true},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: solana.LAMPORTS_PER_SOL, Window: 24 * time.Hour}},
	}})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, to solana.PublicKey, lamports uint64) (solana.Signature, error) {
		latest, err := client.GetLatestBlockhash(ctx, rpc.CommitmentConfirmed)
		if err != nil {
			return solana.Signature{}, err
		}
		transfer := system.NewTransferInstruction(lamports, key.PublicKey(), to).Build()
		tx, err := solana.NewTransaction([]solana.Instruction{transfer}, latest.Value.Blockhash)
		if err != nil {
			return solana.Signature{}, err
		}
		tx, err = guard.Sign(ctx, tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: lamports}, To: []solana.PublicKey{to}})
		if err != nil {
			return solana.Signature{}, err
		}
		return client.SendTransactionWithOpts(ctx, tx, rpc.TransactionOpts{PreflightCommitment: rpc.CommitmentConfirmed})
	}, nil
}
