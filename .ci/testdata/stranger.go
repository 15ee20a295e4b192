// Stranger is a program from outside the module. It signs one payment, is
// refused another, and has the installed command judge both.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func main() {
	ctx := context.Background()
	chain, err := guardtest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	limit := signguard.Amounts{signguard.SOL: 1e9}
	guard, err := signguard.New(ctx, signguard.Config{Signer: chain.NewWallet(5e9), RPC: chain.RPC(), Policy: signguard.Policy{
		MaxSpend: limit, Approval: signguard.Approval{Unattended: limit, Anyone: true},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for status, lamports := range []uint64{1e9, 1e9 + 1} {
		to := guardtest.NewAddress()
		tx := chain.NewTransaction(guard.Wallet(), guardtest.Transfer(guard.Wallet(), to, lamports))
		check := exec.Command(os.Args[1], "check", "--rpc", chain.URL(), "--wallet", guard.Wallet().String(), "--spend", "SOL=1", "-")
		check.Stdin = strings.NewReader(tx.MustToBase64())
		if out, _ := check.CombinedOutput(); check.ProcessState.ExitCode() != status {
			log.Fatalf("signguard check: %s", out)
		}
		signed, err := guard.Sign(ctx, tx, signguard.Intent{Spend: limit})
		if err == nil {
			_, err = chain.Send(signed)
		}
		refusal, _ := errors.AsType[*signguard.Refusal](err)
		if allowed := status == 0; (chain.Balance(to) == lamports) != allowed || refusal.Has(signguard.CodeSpendExceeded) == allowed {
			log.Fatalf("%d lamports: %v", lamports, err)
		}
	}
	fmt.Println("one payment landed, and one was refused")
}
