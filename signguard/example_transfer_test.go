package signguard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func ExampleGuard_BuildTransfer() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	key := chain.NewWallet(solana.LAMPORTS_PER_SOL)
	usdc := solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU") // on devnet
	chain.MintTo(chain.NewMint(guardtest.MintOptions{Address: usdc, Decimals: 6}), key.PublicKey(), 100e6)
	limit := signguard.Amounts{usdc: 20e6}
	policy := signguard.Policy{MaxSpend: limit, Approval: signguard.Approval{Unattended: limit, Anyone: true}}
	guard, err := signguard.New(ctx, signguard.Config{Signer: key, RPC: chain.RPC(), Policy: policy})
	if err != nil {
		log.Fatal(err)
	}

	to := guardtest.NewAddress()
	transfer := signguard.Transfer{To: to, Asset: "USDC", Amount: "12.5", Memo: "invoice 7"}
	request, err := guard.BuildTransfer(ctx, transfer)
	if err != nil {
		log.Fatal(err)
	}
	proposal, err := guard.Propose(ctx, request)
	if err != nil {
		log.Fatal(err)
	}
	receipt, err := guard.Execute(ctx, proposal.ID)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(receipt.Status, signguard.FormatAmount(chain.TokenBalance(usdc, to), 6), guard.Symbol(usdc))
	// Output: landed 12.5 USDC
}
