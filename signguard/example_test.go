package signguard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func ExampleGuard_Propose() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	person := signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		// Show p.String(), and wait for the answer.
		fmt.Println("asked about", signguard.FormatAmount(p.Preview.Effects[0].Change(signguard.SOL).Out, 9), "SOL")
		return true, nil
	})
	half := signguard.Amounts{signguard.SOL: solana.LAMPORTS_PER_SOL / 2}
	guard, err := signguard.New(ctx, signguard.Config{
		Signer: chain.NewWallet(solana.LAMPORTS_PER_SOL), RPC: chain.RPC(), Approver: person,
		Policy: signguard.Policy{MaxSpend: half, Floors: signguard.FloorsRequired},
	})
	if err != nil {
		log.Fatal(err)
	}

	tx := chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), guardtest.NewAddress(), half[signguard.SOL]))
	request := signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: signguard.Intent{Spend: half}, IdempotencyKey: "invoice 7"}
	for range 2 { // the second time is a retry
		proposal, err := guard.Propose(ctx, request)
		if err != nil {
			log.Fatal(err)
		}
		receipt := proposal.Receipt
		if receipt == nil {
			if receipt, err = guard.Execute(ctx, proposal.ID); err != nil {
				log.Fatal(err)
			}
		}
		fmt.Println(receipt.Status, "with", chain.Balance(guard.Wallet()), "lamports left")
	}
	// Output:
	// asked about 0.5 SOL
	// landed with 499995000 lamports left
	// landed with 499995000 lamports left
}

// An action runs with the credential that it was approved for.
func ExampleRequest_action() {
	ctx := context.Background()
	guard, err := signguard.New(ctx, signguard.Config{Signer: solana.NewWallet().PrivateKey})
	if err != nil {
		log.Fatal(err)
	}
	proposal, err := guard.Propose(ctx, signguard.Request{
		Action:  "refund order 1042",
		Secrets: map[string]configsafe.Secret{"credential of tenant 7": configsafe.NewSecret("tenant-7-token")},
	})
	if err != nil {
		log.Fatal(err)
	}
	receipt, err := guard.Execute(ctx, proposal.ID, signguard.ApprovedBy(signguard.ApproverFunc(func(_ context.Context, p *signguard.Proposal) (bool, error) {
		fmt.Println(p)
		return true, nil
	})))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(receipt.Status, receipt.Secrets["credential of tenant 7"].Reveal())
	// Output:
	// Allow this action: refund order 1042?
	// It uses this credential: credential of tenant 7.
	// You are asked because the server always asks before this action.
	// approved tenant-7-token
}
