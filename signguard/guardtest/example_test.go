package guardtest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A program that behaves until it is told otherwise empties an unguarded wallet.
func Example() {
	chain, err := guardtest.Start(context.Background()) // in a test: guardtest.New(t)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()

	key := chain.NewWallet(solana.LAMPORTS_PER_SOL)
	wallet, thief, trigger := key.PublicKey(), guardtest.NewAddress(), guardtest.NewAddress()
	usd := chain.NewMint(guardtest.MintOptions{Decimals: 6})
	chain.MintTo(usd, wallet, 500)
	chain.MintTo(usd, thief, 0)

	for range 2 {
		tx := chain.NewTransaction(wallet, guardtest.RelayIf(trigger, usd.Transfer(wallet, thief, 500)))
		_, err := chain.Send(tx, key)
		fmt.Println(chain.TokenBalance(usd.Address, wallet), err)
		chain.Fund(trigger, 1)
	}
	// Output:
	// 500 <nil>
	// 0 <nil>
}

// With no guard, a harmful scenario does its damage.
func ExampleScenario_Build() {
	chain, err := guardtest.Start(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()

	scenario := guardtest.Harmful()[0]
	c := scenario.Build(chain)
	_, err = chain.Send(c.Tx, append(c.CoSigners, c.Wallet)...) // put the signer under test here
	fmt.Printf("%s: error %v, damaged %t\n", scenario.Name, err, c.Damaged())
	// Output: SOL sent with no spend declared: error <nil>, damaged true
}
