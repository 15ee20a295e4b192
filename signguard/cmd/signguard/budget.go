package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

var budgetCommand = command{
	name: "budget", synopsis: "[--wallet PUBKEY] [--json]",
	summary: "Show what is left of each budget",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		address := flags.String("wallet", "", "the wallet's `PUBKEY` (default: that of SIGNGUARD_KEY_FILE)")
		asJSON := flags.Bool("json", false, "print a line of JSON for each, in base units")
		return func(ctx context.Context, _ []string) error {
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				wallet, err := d.Wallet(*address)
				if err != nil {
					return fmt.Errorf("--wallet: %w", err)
				}
				policy, units, err := c.policyInForce(ctx, d, wallet)
				if err != nil {
					return err
				}
				balances, err := d.Budgets(ctx, units.Cluster, wallet, policy)
				if err != nil {
					return err
				}
				_, err = c.printStops(ctx, c.stderr, d)
				if *asJSON {
					c.printBalancesJSON(balances)
				} else {
					c.printBalances(wallet, balances, units)
				}
				return err
			})
		}
	},
}

// policyInForce returns what the wallet's oldest running server enforces, or the file if none runs.
// It says on standard error where the file or another server differs.
func (c *cli) policyInForce(
	ctx context.Context, d *desk.Desk, wallet solana.PublicKey,
) (signguard.Policy, tokens.Units, error) {
	file, units, fileErr := d.Policy(ctx)
	servers, err := d.ServersOf(ctx, wallet)
	if err != nil || len(servers) == 0 || servers[0].Enforces == nil {
		return file, units, cmp.Or(fileErr, err)
	}
	first := servers[0]
	switch {
	case fileErr != nil:
		printLines(c.stderr, fmt.Sprintf("The policy file can't be used, so it differs from what %s enforces, "+
			"which is shown here:\n%v", first, fileErr))
	case slices.ContainsFunc(servers, func(s live.Server) bool { return s.File != file.Digest() }):
		printLines(c.stderr, fmt.Sprintf("These are the budgets that %s enforces.", first))
		c.printServers(c.stderr, servers, file)
		c.printHowToAccept(c.stderr)
	}
	return *first.Enforces, units, nil
}

func (c *cli) printBalances(wallet solana.PublicKey, balances []signguard.BudgetUse, units tokens.Units) {
	fmt.Fprintf(c.stdout, "Wallet %s on %s\n", wallet, units.Cluster)
	if len(balances) == 0 {
		fmt.Fprintln(c.stdout, "The policy sets no budget, so nothing limits how many payments are made.")
		return
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WHOSE\tBUDGET\tIN ANY\tUSED\tLEFT")
	for _, b := range balances {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", cmp.Or(b.Identity, "(wallet)"), units.SpellBudget(b.Budget, b.Max),
			spell.Period(b.Window), units.SpellBudget(b.Budget, b.Used), units.SpellBudget(b.Budget, b.Left))
	}
	_ = table.Flush() // stdout keeps its error
}

func (c *cli) printBalancesJSON(balances []signguard.BudgetUse) {
	for _, b := range balances {
		printJSON(c.stdout, struct {
			Identity   string           `json:"identity,omitempty"`
			Asset      solana.PublicKey `json:"asset,omitzero"`
			Signatures bool             `json:"signatures,omitempty"`
			Window     string           `json:"window"`
			Max        uint64           `json:"max,string"`
			Used       uint64           `json:"used,string"`
			Left       uint64           `json:"left,string"`
		}{b.Identity, b.Asset, b.Signatures, tokens.FormatPeriod(b.Window), b.Max, b.Used, b.Left})
	}
}
