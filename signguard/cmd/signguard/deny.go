package main

import (
	"context"
	"flag"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

var denyCommand = command{
	name: "deny", synopsis: "[--by NAME] [--reason TEXT] ID", operand: "proposal ID",
	summary: "Refuse a proposal that waits for approval",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		reason := flags.String("reason", "", "`TEXT` that tells the agent why")
		return func(ctx context.Context, operands []string) error {
			if err := desk.CheckID(operands[0]); err != nil {
				return err
			}
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				p, err := d.Find(ctx, operands[0])
				if err == nil {
					err = d.DenyBecause(ctx, p.ID, *by, *reason)
				}
				if err == nil {
					printLines(c.stdout, "Denied "+oneLine(p.ID)+". It was not signed, and now can't be.")
				}
				return err
			})
		}
	},
}
