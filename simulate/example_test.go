package simulate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

func Example() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	wallet := chain.NewWallet(5_000_000_000).PublicKey()
	hidden := guardtest.Relay(guardtest.Transfer(wallet, guardtest.NewAddress(), 2_000_000_000))

	simulator, err := simulate.New(simulate.NewClient(chain.URL()), simulate.Devnet)
	if err != nil {
		log.Fatal(err)
	}
	effects, err := simulator.Simulate(ctx, simulate.Request{Transaction: chain.NewTransaction(wallet, hidden), Wallet: wallet})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(effects.Change(simulate.SOL).Out, "lamports leave, and the fee is", effects.Fee)
	// Output: 2000000000 lamports leave, and the fee is 5000
}
