package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

var releaseCommand = command{
	name: "release", synopsis: "[--json | --reason TEXT ID]", operand: "ID...",
	summary: "List the expired transactions that may have been paid and so count as spent, or free one's budget",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		reason := flags.String("reason", "", "`TEXT` for the audit record: how you know that it never landed")
		asJSON := flags.Bool("json", false, "list with a line of JSON for each")
		return func(ctx context.Context, operands []string) error {
			switch {
			case len(operands) > 1:
				return errors.New("release takes one ID at a time")
			case (len(operands) == 1) != (*reason != ""):
				return errors.New("to release, give both an ID and --reason; to list, give neither")
			}
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				unproven, err := d.Unproven(ctx)
				if err != nil {
					return err
				}
				if len(operands) == 0 {
					c.listUnproven(unproven, *asJSON)
					return nil
				}
				found, err := pickUnproven(unproven, operands[0])
				if err != nil {
					return err
				}
				if err := d.Release(ctx, found.ID, *by, *reason); err != nil {
					return err
				}
				printUnproven(c.stdout, found)
				printLines(c.stdout, "Released. It no longer counts against any budget.")
				return nil
			})
		}
	},
}

// pickUnproven finds the one transaction whose id or signature starts with prefix.
func pickUnproven(unproven []signguard.Unproven, prefix string) (signguard.Unproven, error) {
	const shortest = 8
	matches := slices.DeleteFunc(unproven, func(u signguard.Unproven) bool {
		bySignature := !u.Signature.IsZero() && strings.HasPrefix(u.Signature.String(), prefix)
		return !bySignature && !strings.HasPrefix(u.ID, strings.ToLower(prefix))
	})
	switch {
	case len(prefix) < shortest, len(matches) > 1:
		return signguard.Unproven{}, fmt.Errorf("give more of the ID: at least %d characters, and enough to name one", shortest)
	case len(matches) == 0:
		return signguard.Unproven{}, desk.Refused("no transaction with that ID waits for a release; " +
			"to list those that do, run: signguard release")
	}
	return matches[0], nil
}

func (c *cli) listUnproven(unproven []signguard.Unproven, asJSON bool) {
	for _, u := range unproven {
		if asJSON {
			printJSON(c.stdout, u)
			continue
		}
		printUnproven(c.stdout, u)
		release := c.commands.Command("release", "--reason", "not found in the chain's full history", u.ID)
		printLines(c.stdout, "Look for it in a block explorer. If it never landed, run: "+release+"\n")
	}
	if len(unproven) == 0 && !asJSON {
		printLines(c.stdout, "Nothing waits for a release.")
	}
}

func printUnproven(w io.Writer, u signguard.Unproven) {
	signature := "not known; look through the wallet's transactions of that time"
	if !u.Signature.IsZero() {
		signature = u.Signature.String()
	}
	reserved := recordAmounts(&signguard.Record{Wallet: u.Wallet, Amounts: u.Reserved})
	printLines(w, fmt.Sprintf("ID        %s\nSignature %s\nSigned    %s by %s\nReserved  %s\nWhy       %s\n",
		oneLine(u.ID), signature, stamp(u.Time), oneLine(u.Wallet), reserved, oneLine(u.Why)))
}
