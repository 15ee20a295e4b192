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
		lift := flags.Bool("lift", false, "let signing go on, after a freeze or a halt")
		status := flags.Bool("status", false, "change nothing, and exit 1 if it is frozen or halted")
		return func(ctx context.Context, _ []string) error {
			freeze := !*lift && !*status
			if *lift && *status || !freeze && *reason != "" {
				return errors.New("give only one of --reason, --lift and --status")
			}
			return c.atDesk(ctx, freeze, func(d *desk.Desk, _ *configsafe.Config) (err error) {
				if freeze {
					err = d.Freeze(ctx, *by, *reason)
				} else if *lift {
					err = c.lift(ctx, d, *by)
				}
				if err != nil {
					return err
				}
				printLines(c.stdout, "Ledger: "+d.Where)
				stopped, err := printStops(ctx, c.stdout, d)
				switch {
				case err != nil:
					return err
				case !stopped:
					printLines(c.stdout, "Not frozen.")
				case *status:
					return errRefused
				}
				return nil
			})
		}
	},
}

// lift names each halt that it ends, since the operator may have meant only a freeze.
func (c *cli) lift(ctx context.Context, d *desk.Desk, by string) error {
	halts, err := d.Halts(ctx)
	if err != nil {
		return err
	}
	if err := d.Unfreeze(ctx, by); err != nil {
		return err
	}
	for _, h := range halts {
		printLines(c.stdout, "Lifted the halt "+describeHalt(h))
	}
	return nil
}

// printStops prints the freeze and the halts in force, and reports whether there is any.
func printStops(ctx context.Context, w io.Writer, d *desk.Desk) (bool, error) {
	frozen, err := d.Frozen(ctx)
	if err != nil {
		return false, err
	}
	if frozen != nil {
		printFreeze(w, frozen)
	}
	halts, err := d.Halts(ctx)
	for _, h := range halts {
		printLines(w, "HALTED "+describeHalt(h)+"\nEvery payment needs a person until you lift it with: signguard freeze --lift")
	}
	return frozen != nil || len(halts) > 0, err
}

func describeHalt(h signguard.Halt) string {
	return fmt.Sprintf("since %s: more left %s than was reserved, in transaction %s", stamp(h.Since), oneLine(h.Wallet), h.Signature)
}

func printFreeze(w io.Writer, f *signguard.Freeze) {
	line := fmt.Sprintf("FROZEN since %s by %s", stamp(f.Since), oneLine(f.By))
	if f.Reason != "" {
		line += ": " + oneLine(f.Reason)
	}
	printLines(w, line+"\nWhat was signed before may still land. Lift it with: signguard freeze --lift")
}
