package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/signsafe/signsafe/signguard/internal/review"
)

var enforceCommand = command{
	name: "enforce", synopsis: "--rpc URL --wallet PUBKEY [FLAGS] FILE|-", operand: fileOperand,
	summary: "Check a transaction, and print it in base64 with floors that the chain enforces",
	define: func(c *cli, flags *flag.FlagSet) action {
		f := defineCheck(c, flags)
		listVar(flags, &f.CoSigner, "co-signer", "`PUBKEY` of another signer whose key you hold")
		flags.BoolVar(&f.RequireFloors, "require-floors", false, "refuse unless every spend, receive and control bound is enforced")
		flags.BoolVar(&f.Relative, "relative", false, "bound the change in each balance, through Lighthouse")
		flags.Uint64Var(&f.LighthouseSlot, "lighthouse-slot", 0,
			"trust a Lighthouse that can be upgraded, if it was last deployed in this `SLOT`")
		asJSON := c.defineJSON(flags, c.stderr, "write the report on standard error as one JSON object")
		return func(ctx context.Context, operands []string) error {
			terms, simulator, tx, err := f.prepare(c, operands[0])
			if err != nil {
				return err
			}
			v, err := terms.Enforce(ctx, simulator, tx)
			if err != nil {
				return err
			}
			report := newOutcome(v.Preview, v.Violations)
			report.Stale = v.Stale
			report.Alone = v.Alone
			if err := report.print(c.stderr, *asJSON, nextStep(v, f.Relative)); err != nil {
				return err
			}
			encoded, err := v.Floored.ToBase64()
			if err == nil {
				fmt.Fprintln(c.stdout, encoded)
			}
			return err
		}
	},
}

// nextStep says what to do with a transaction that is allowed.
func nextStep(v *review.Verdict, wantsRelative bool) string {
	step := "sign and send it"
	if v.Stale {
		step = "its blockhash is not live on this cluster, so give it a fresh one, then sign and send it"
	}
	if v.Alone {
		step += " before any other transaction of this wallet"
	}
	if v.Alone && wantsRelative {
		step += "; its floors are not relative, since Lighthouse is absent, is not trusted, or doesn't fit"
	}
	return step
}
