package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/keys"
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
			approve := func(d *desk.Desk, config *configsafe.Config) error {
				return c.approve(ctx, d, operands[0], cmp.Or(*keyFile, config.ApproverKeyFile), *yes)
			}
			err := c.atDesk(ctx, false, approve)
			if errors.Is(err, desk.ErrNotPending) && !*yes && c.askForEnvFile() {
				return c.atDesk(ctx, false, approve)
			}
			return err
		}
	},
}

// askForEnvFile reports whether the operator named one. It asks only if no setting says where the ledger is,
// as in the command that a server gives to a remote caller.
func (c *cli) askForEnvFile() bool {
	config := c.commands.Config
	if config.EnvFile != "" || !config.Ledger.IsZero() {
		return false
	}
	c.envFile = c.askPath("The proposal is not in this user's own ledger. Full path of the server's env file:")
	return c.envFile != ""
}

// operatorKey asks for the path if that is empty, unless no question may be asked.
func (c *cli) operatorKey(ctx context.Context, path string, silent bool) (*configsafe.Key, error) {
	if path == "" && !silent {
		path = c.askPath("Full path of your operator's key file:")
	}
	if path == "" {
		return nil, errors.New("approving takes an operator's key; " +
			"give its file's path with --key, or in SIGNGUARD_APPROVER_KEY_FILE")
	}
	key, err := keys.LoadAsking(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("the operator's key: %w", err)
	}
	return key, nil
}

func (c *cli) approve(ctx context.Context, d *desk.Desk, id, keyFile string, yes bool) error {
	p, err := d.Find(ctx, id)
	if err != nil {
		return err
	}
	printProposal(c.stdout, p)
	key, err := c.operatorKey(ctx, keyFile, yes)
	if err != nil {
		return err
	}
	name, err := d.Operator(p, key.Address())
	if err != nil {
		return err
	}
	if name == "" {
		name = key.Address().String()
		printLines(c.stderr, "signguard: SIGNGUARD_POLICY_FILE is not set; the approval counts only if "+
			"the server's policy lists this key, and the default policy doesn't list any")
	}
	if !yes && !isYes(c.ask("Approve it as "+name+"? [y/N]")) {
		return desk.Refused("not approved, and still pending; answer y, or pass --yes")
	}
	if err := d.Approve(ctx, p.ID, key); err != nil {
		return err
	}
	printLines(c.stdout, "Approved as "+name+". "+afterApproval(p))
	return nil
}

func afterApproval(p *signguard.Proposal) string {
	next := fmt.Sprintf("Nothing is sent yet: tell the agent that asked for it to go on, before %s.", stamp(p.Expires))
	switch {
	case p.ExecuteOnApproval && p.Quorum > 1:
		return fmt.Sprintf("The server sends it as soon as %d operators have approved.", p.Quorum)
	case p.ExecuteOnApproval:
		return "The server now sends it, if it is running."
	case p.Quorum > 1:
		return fmt.Sprintf("It needs %d operators in all. %s", p.Quorum, next)
	}
	return next
}
