package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/spell"
)

var pendingCommand = command{
	name: "pending", synopsis: "[--json]",
	summary: "List the proposals that wait for approval",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		asJSON := flags.Bool("json", false, "print a line of JSON for each")
		return func(ctx context.Context, _ []string) error {
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				pending, err := d.Pending(ctx)
				if err == nil && len(pending) == 0 && !*asJSON {
					printLines(c.stdout, "Nothing is pending.")
				}
				for _, p := range pending {
					if *asJSON {
						printJSON(c.stdout, p)
					} else {
						printProposal(c.stdout, p)
						printLines(c.stdout, "To approve it, run: "+c.commands.Command("approve", p.ID))
						printLines(c.stdout, "To deny it, run: "+c.commands.Command("deny", p.ID)+"\n")
					}
				}
				return err
			})
		}
	},
}

var whoApproves = map[signguard.ApprovalMethod]string{
	signguard.ByNobody:    "none is needed",
	signguard.ByHost:      "by the user in the MCP client's form, or by an operator",
	signguard.ByOperators: "by an operator",
	signguard.ByToken:     "by the model with its token, or by an operator",
}

func printProposal(w io.Writer, p *signguard.Proposal) {
	approval := cmp.Or(whoApproves[p.Approval], oneLine(string(p.Approval)))
	if p.Quorum > 1 {
		approval = fmt.Sprintf("by %d operators", p.Quorum)
	}
	if p.Endorsed {
		approval += "; someone has signed it as an operator"
	}
	printLines(w, fmt.Sprintf("Proposal  %s\n%s\nApproval  %s\nExpires   %s (in %s)\n",
		oneLine(p.ID), p, approval, stamp(p.Expires), spell.Period(time.Until(p.Expires))))
}
