package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

var freezeCommand = command{
	name: "freeze", synopsis: "[--reason TEXT | --lift | --status]",
	summary: "Stop all signing by every guard that shares the ledger, or lift that",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		reason := flags.String("reason", "", "`TEXT` for the audit record")
		lift := flags.Bool("lift", false, "let signing go on")
		status := flags.Bool("status", false, "change nothing, and exit 1 if it is frozen")
		return func(ctx context.Context, _ []string) error {
			freeze := !*lift && !*status
			if *lift && *status || !freeze && *reason != "" {
				return errors.New("give only one of --reason, --lift and --status")
			}
			return c.atDesk(ctx, freeze, func(d *desk.Desk, _ *configsafe.Config) (err error) {
				if freeze {
					err = d.Freeze(ctx, *by, *reason)
				} else if *lift {
					err = d.Unfreeze(ctx, *by)
				}
				if err != nil {
					return err
				}
				frozen, err := d.Frozen(ctx)
				if err != nil {
					return err
				}
				if printLines(c.stdout, "Ledger: "+d.Where); frozen == nil {
					printLines(c.stdout, "Not frozen.")
					return nil
				}
				if printFreeze(c.stdout, frozen); *status {
					return errRefused
				}
				return nil
			})
		}
	},
}

func printFreeze(w io.Writer, f *signguard.Freeze) {
	line := fmt.Sprintf("FROZEN since %s by %s", stamp(f.Since), oneLine(f.By))
	if f.Reason != "" {
		line += ": " + oneLine(f.Reason)
	}
	printLines(w, line+"\nWhat was signed before may still land. Lift it with: signguard freeze --lift")
}
