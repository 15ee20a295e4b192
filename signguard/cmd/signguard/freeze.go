package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/freezemark"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/witness"
)

var freezeCommand = command{
	name: "freeze", synopsis: "[--identity NAME] [--reason TEXT | --lift | --status]",
	summary: "Stop all signing by every guard that shares the ledger, or lift that",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		reason := flags.String("reason", "", "`TEXT` for the audit record")
		identity := flags.String("identity", "", "freeze or lift only the identity with this `NAME`")
		lift := flags.Bool("lift", false, "let signing go on, after a freeze or a halt")
		status := flags.Bool("status", false, "change nothing, and exit 1 if it is frozen or halted")
		return func(ctx context.Context, _ []string) error {
			freeze := !*lift && !*status
			if *lift && *status || !freeze && *reason != "" {
				return errors.New("give only one of --reason, --lift and --status")
			}
			if *identity != "" {
				return c.atDesk(ctx, freeze, func(d *desk.Desk, _ *configsafe.Config) error {
					return c.freezeIdentity(ctx, d, identityFreeze{*identity, *by, *reason, *lift, *status})
				})
			}
			err := c.atDesk(ctx, freeze, func(d *desk.Desk, config *configsafe.Config) (err error) {
				if freeze {
					err = d.Freeze(ctx, *by, *reason)
				} else if *lift {
					err = c.lift(ctx, d, *by)
				}
				if err != nil {
					return err
				}
				return c.printStatus(ctx, d, config, *status)
			})
			unwritable, diskIsFull := errors.AsType[*freezemark.WriteError](err)
			if !diskIsFull || *lift {
				return err
			}
			if *status {
				return cmp.Or(c.printMark(unwritable), errRefused)
			}
			if err := freezemark.SetAfter(unwritable); err != nil {
				return err
			}
			return c.printMark(unwritable)
		}
	},
}

// printStatus returns errRefused if signing is stopped and that was the question.
func (c *cli) printStatus(ctx context.Context, d *desk.Desk, config *configsafe.Config, asked bool) error {
	printLines(c.stdout, "Ledger: "+d.Where)
	stopped, err := c.printStops(ctx, c.stdout, d)
	if err != nil {
		return err
	}
	if !stopped {
		printLines(c.stdout, "Not frozen.")
		return nil
	}
	path, _, _ := settings.LedgerFile(config) // the desk was opened with it
	if path != "" {
		c.printMarkAdvice(witness.Resolve(path))
	}
	if asked {
		return errRefused
	}
	return nil
}

// printMarkAdvice names the mark of the ledger at path, if it has one.
func (c *cli) printMarkAdvice(path string) {
	since, _ := freezemark.Since(path) // the freeze itself has been printed
	if since.IsZero() {
		return
	}
	printLines(c.stdout, "The disk was full, so the freeze is kept as the empty file "+
		safefile.Name(path+freezemark.Suffix)+"\nDon't delete that file. If you move the ledger, move it too.")
	printLines(c.stdout, "To store the freeze in the ledger, free some space and run: "+c.commands.Command("freeze"))
}

// printMark prints the freeze of a ledger that has no room even to be opened. Without a mark it can't tell.
func (c *cli) printMark(unwritable *freezemark.WriteError) error {
	where := safefile.Name(unwritable.Path)
	since, err := freezemark.Since(unwritable.Path)
	if err != nil || since.IsZero() {
		return fmt.Errorf("ledger %s: %w", where, cmp.Or(err, error(unwritable)))
	}
	printLines(c.stdout, "Ledger: "+where)
	c.printFreeze(c.stdout, &signguard.Freeze{Since: since, By: freezemark.By, Reason: freezemark.Reason})
	c.printMarkAdvice(unwritable.Path)
	return nil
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
func (c *cli) printStops(ctx context.Context, w io.Writer, d *desk.Desk) (bool, error) {
	frozen, err := d.Frozen(ctx)
	if err != nil {
		return false, err
	}
	if frozen != nil {
		c.printFreeze(w, frozen)
	}
	if _, err := c.printFrozenIdentities(ctx, w, d); err != nil {
		return false, err
	}
	halts, err := d.Halts(ctx)
	for _, h := range halts {
		printLines(w, "HALTED "+describeHalt(h)+"\nEvery payment now needs approval. Find out which program took "+
			"the money, then lift the halt with: "+c.commands.Command("freeze", "--lift"))
	}
	return frozen != nil || len(halts) > 0, err
}

func describeHalt(h signguard.Halt) string {
	return fmt.Sprintf("since %s: transaction %s took more from %s than its simulation showed",
		stamp(h.Since), h.Signature, oneLine(h.Wallet))
}

func (c *cli) printFreeze(w io.Writer, f *signguard.Freeze) {
	line := fmt.Sprintf("FROZEN since %s by %s", stamp(f.Since), oneLine(f.By))
	if f.Reason != "" {
		line += ": " + oneLine(f.Reason)
	}
	printLines(w, line+"\nNothing more is signed, but what was signed before may still land.")
	printLines(w, "To let signing go on, run: "+c.commands.Command("freeze", "--lift"))
}
