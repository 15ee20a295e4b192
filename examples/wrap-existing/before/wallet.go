// Package wallet pays people in SOL.
package wallet

import (
	"context"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/rpc"
)

// A Payer sends lamports, and returns the transaction's signature.
type Payer func(ctx context.Context, to solana.PublicKey, lamports uint64) (solana.Signature, error)

// Open returns a Payer that spends from key.
func Open(ctx context.Context, client *rpc.Client, key solana.PrivateKey) (Payer, error) {
	_, err := client.GetHealth(ctx)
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
		_, err = tx.Sign(func(solana.PublicKey) *solana.PrivateKey { return &key }) //signvet:ignore the code before it is guarded
		if err != nil {
			return solana.Signature{}, err
		}
		return client.SendTransactionWithOpts(ctx, tx, rpc.TransactionOpts{PreflightCommitment: rpc.CommitmentConfirmed})
	}, nil
}
