package operator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/simulate"
)

func ExampleOpen() {
	setup, err := operator.Open(context.Background(), operator.Options{})
	if err != nil {
		log.Fatal(err) // every problem, with file and line
	}
	defer setup.Close()
	log.Print(setup.Guard) // hand it to the tools
}

func ExampleLoadPolicy() {
	policy, err := operator.LoadPolicy(context.Background(), "", simulate.Devnet, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(signguard.FormatAmount(policy.MaxSpend[signguard.SOL], 9), "SOL a transaction")
	// Output: 0.1 SOL a transaction
}
