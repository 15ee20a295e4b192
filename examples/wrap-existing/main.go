// Wrap-existing runs ordinary solana-go wallet code on a local chain, before
// and after it is guarded. To see the whole change:
//
//	diff before/wallet.go after/wallet.go
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gagliardetto/solana-go"

	after "github.com/signsafe/signsafe/examples/wrap-existing/after"
	before "github.com/signsafe/signsafe/examples/wrap-existing/before"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "wrap-existing:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	const sol = solana.LAMPORTS_PER_SOL
	chain, err := guardtest.Start(ctx)
	if err != nil {
		return err
	}
	defer chain.Close()
	unguarded, err := before.Open(ctx, chain.RPC(), chain.NewWallet(10*sol))
	if err != nil {
		return err
	}
	guarded, err := after.Open(ctx, chain.RPC(), chain.NewWallet(10*sol))
	if err != nil {
		return err
	}
	for i, pay := range []before.Payer{unguarded, before.Payer(guarded)} {
		for _, lamports := range []uint64{sol / 20, 9 * sol} {
			to := guardtest.NewAddress()
			_, err := pay(ctx, to, lamports)
			if _, refused := errors.AsType[*signguard.Refusal](err); err != nil && !refused {
				return err
			}
			fmt.Fprintf(out, "%-6s asked for %s SOL, paid %s\n", []string{"before", "after"}[i],
				signguard.FormatAmount(lamports, 9), signguard.FormatAmount(chain.Balance(to), 9))
			if err != nil {
				fmt.Fprintln(out, "      ", err)
			}
		}
	}
	return nil
}
