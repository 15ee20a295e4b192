package main

import (
	"context"
	"errors"
	"flag"

	"github.com/signsafe/signsafe/signguard/internal/desk"
)

var repairCommand = command{
	name: "repair", synopsis: "--accept-loss",
	summary: "Go on with a ledger that is damaged, or was restored from a backup",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		accepted := flags.Bool("accept-loss", false, "agree that the budgets forget whatever spending was lost")
		return func(ctx context.Context, _ []string) error {
			if !*accepted {
				return errors.New("the budgets will forget whatever spending the ledger has lost; " +
					"stop every server, keep a copy of the ledger, then run this again with --accept-loss")
			}
			config, err := c.settings()
			if err != nil {
				return err
			}
			where, findings, err := desk.Repair(ctx, config, *by)
			if err != nil {
				return err
			}
			printLines(c.stdout, "Ledger: "+where)
			for _, finding := range findings {
				printLines(c.stdout, "Accepted: "+oneLine(finding))
			}
			if len(findings) == 0 {
				printLines(c.stdout, "No damage was found.")
			}
			printLines(c.stdout, "Signing is now FROZEN, since the budgets may have forgotten some payments.")
			printLines(c.stdout, "Compare the wallet's history in a block explorer with: "+c.commands.Command("budget"))
			printLines(c.stdout, "Then lift the freeze with: "+c.commands.Command("freeze", "--lift"))
			return nil
		}
	},
}
