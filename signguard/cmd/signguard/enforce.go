package main

import (
	"context"
	"flag"
	"fmt"
)

var enforceCommand = command{
	name: "enforce", synopsis: "--rpc URL --wallet PUBKEY [FLAGS] FILE|-", operand: fileOperand,
	summary: "Check a transaction, and print it in base64 with floors that the chain enforces",
	define: func(c *cli, flags *flag.FlagSet) action {
		f := defineCheck(c, flags)
		listVar(flags, &f.CoSigner, "co-signer", "`PUBKEY` of another signer whose key you hold")
		flags.BoolVar(&f.RequireFloors, "require-floors", false, "refuse unless every spend, receive and control bound is enforced")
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
			report, next := newOutcome(v.Preview, v.Violations), "sign and send it before any other transaction of this wallet"
			if report.Stale = v.Stale; v.Stale {
				next = "but its blockhash is not live on this cluster, so give it a fresh one before you sign"
			}
			if err := report.print(c.stderr, *asJSON, next); err != nil {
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
