package signsafe_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func Example() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	key, client, to, lamports := chain.NewWallet(5*solana.LAMPORTS_PER_SOL), chain.RPC(), guardtest.NewAddress(), uint64(50_000_000)

	limit := signguard.Amounts{signguard.SOL: solana.LAMPORTS_PER_SOL / 10}
	guard, err := signguard.New(ctx, signguard.Config{Signer: key, RPC: client, Policy: signguard.Policy{
		MaxSpend: limit,
		Approval: signguard.Approval{Unattended: limit, Anyone: true},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: solana.LAMPORTS_PER_SOL, Window: 24 * time.Hour}},
		Floors:   signguard.FloorsWherePossible,
	}})
	if err != nil {
		log.Fatal(err)
	}

	for _, really := range []uint64{lamports, 2 * lamports} {
		tx := chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), to, really))
		// was: tx.Sign(func(solana.PublicKey) *solana.PrivateKey { return &key })
		tx, err = guard.Sign(ctx, tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: lamports}, Floors: true})
		if refusal, ok := errors.AsType[*signguard.Refusal](err); ok {
			fmt.Println("refused:", refusal.Violations[0].Code)
		} else if err == nil {
			fmt.Println("signed:", tx.VerifySignatures() == nil)
		}
	}
	// Output:
	// signed: true
	// refused: spend_exceeded
}
