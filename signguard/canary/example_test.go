package canary_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/signsafe/signsafe/signguard/canary"
)

// The server here prints its key as it starts. In a test of your own, demand report.Passed.
func ExampleRun() {
	report, err := canary.Run(context.Background(), canary.Options{
		Wallet:  wallet,
		Command: []string{os.Args[0], "serve", "stderr"},
		Env:     []string{}, // nil would pass this process's environment on
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, probe := range report.Probes {
		if probe.Status == canary.Failed {
			fmt.Println(probe.Name)
		}
	}
	// Output: output.logs
}
