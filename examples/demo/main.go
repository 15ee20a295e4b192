// Demo shows the guard at work on a local chain that runs the real Solana
// runtime. It needs Node.js 20 or newer, and uses only throwaway keys.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const (
	sol  = solana.LAMPORTS_PER_SOL
	usdc = 1_000_000
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// A demo is a chain with a pool, and a wallet behind a guard.
type demo struct {
	out   io.Writer
	chain *guardtest.Chain
	usdc  guardtest.Mint
	other guardtest.Mint // a token that no swap is about
	pool  *guardtest.Pool
	thief solana.PublicKey
	guard *signguard.Guard
}

func run(ctx context.Context, out io.Writer) error {
	chain, err := guardtest.Start(ctx)
	if err != nil {
		return err
	}
	defer chain.Close()
	d := &demo{out: out, chain: chain, thief: guardtest.NewAddress(), other: chain.NewMint(guardtest.MintOptions{Decimals: 6})}
	d.usdc = chain.NewMint(guardtest.MintOptions{Address: solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU"), Decimals: 6})
	d.pool = chain.NewPool(guardtest.WrappedSOL, 10_000*sol, d.usdc, 1_500_000*usdc)
	chain.MintTo(d.other, d.thief, 0)

	limit := signguard.Amounts{signguard.SOL: sol}
	d.guard, err = signguard.New(ctx, signguard.Config{Signer: d.newWallet(), RPC: chain.RPC(), Policy: signguard.Policy{
		MaxSpend: limit,
		Programs: []signguard.Program{{ID: guardtest.RelayProgramID}}, // stands for a swap router
		Approval: signguard.Approval{Unattended: limit, Anyone: true},
		Budgets:  []signguard.Budget{{Asset: signguard.SOL, Max: 5 * sol, Window: 24 * time.Hour}},
		Floors:   signguard.FloorsWherePossible,
	}})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "A local chain is running. The wallet holds 10 SOL and 5000 of another token.")
	fmt.Fprintln(out, "Its policy allows 1 SOL a transaction, 5 SOL a day, and one swap router.")
	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"A payment", d.payment},
		{"An honest swap: 0.5 SOL for at least 70 USDC", d.honestSwap},
		{"The same swap, hiding a token drain inside the router", d.hiddenDrain},
		{"The same swap, which also lets a thief spend the tokens later", d.hiddenDelegate},
		{"The same swap, at a worse price", d.worsePrice},
		{"The same swap, through a program that turns hostile after signing", d.lateDrain},
		{"A folder's .env sends a login to a thief, who asks the wallet to sign a transfer", d.login},
	} {
		fmt.Fprintf(out, "\n%d. %s\n", i+1, scene.title)
		if err := scene.play(ctx); err != nil {
			return fmt.Errorf("%s: %w", scene.title, err)
		}
	}
	return nil
}

func (d *demo) newWallet() solana.PrivateKey {
	key := d.chain.NewWallet(10 * sol)
	d.chain.MintTo(d.other, key.PublicKey(), 5000_000_000)
	return key
}

func (d *demo) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...) + "\n") {
		fmt.Fprint(d.out, "   ", line)
	}
}

// refused prints a refusal. Anything else means that the demo has gone wrong.
func (d *demo) refused(err error) error {
	refusal, ok := errors.AsType[*signguard.Refusal](err)
	if !ok {
		return errors.Join(errors.New("the guard did not refuse"), err)
	}
	for _, v := range refusal.Violations {
		d.say("%s [%s]", v.Message, v.Code)
	}
	return nil
}
