package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

var approveCommand = command{
	name: "approve", synopsis: "[--key /absolute/path] [--yes] ID", operand: "proposal ID",
	summary: "Show a proposal, and sign it with an operator's key",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		keyFile := flags.String("key", "", "absolute `PATH` of the operator's key (default: SIGNGUARD_APPROVER_KEY_FILE)")
		yes := flags.Bool("yes", false, "don't ask for confirmation")
		return func(ctx context.Context, operands []string) error {
			if err := desk.CheckID(operands[0]); err != nil {
				return err
			}
			return c.atDesk(ctx, false, func(d *desk.Desk, config *configsafe.Config) error {
				path := cmp.Or(*keyFile, config.ApproverKeyFile)
				if path == "" {
					return errors.New("--key: it is required, unless SIGNGUARD_APPROVER_KEY_FILE is set")
				}
				key, err := configsafe.LoadKey(path)
				if err != nil {
					return fmt.Errorf("the operator's key: %w", err)
				}
				return c.approve(ctx, d, operands[0], key, *yes)
			})
		}
	},
}

func (c *cli) approve(ctx context.Context, d *desk.Desk, id string, key *configsafe.Key, yes bool) error {
	p, err := d.Find(ctx, id)
	if err != nil {
		return err
	}
	printProposal(c.stdout, p)
	name, err := d.Operator(p, key.Address())
	if err != nil {
		return err
	}
	if name == "" {
		name = key.Address().String()
		printLines(c.stderr, "signguard: SIGNGUARD_POLICY_FILE is not set; the approval counts only if the server's policy lists this key, and the default policy doesn't list any")
	}
	if !yes {
		fmt.Fprintf(c.stderr, "Approve it as %s? [y/N] ", name)
		answer, _ := bufio.NewReader(io.LimitReader(c.stdin, 64)).ReadString('\n') // no answer is a no
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return desk.Refused("not approved, and still pending; answer y, or pass --yes")
		}
	}
	if err := d.Approve(ctx, p.ID, key); err != nil {
		return err
	}
	printLines(c.stdout, fmt.Sprintf("Approved as %s. Nothing is sent until the requester executes it, before %s.", name, stamp(p.Expires)))
	return nil
}
