package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/internal/doctor"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

var doctorCommand = command{
	name: "doctor", synopsis: "[--env-file /absolute/path] [--server /absolute/path] [--multisig ADDRESS]...",
	summary: "Load the settings as a server would, and show the limits in force and any problem",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		asJSON := flags.Bool("json", false, "print one JSON object")
		server := flags.String("server", "", "absolute `PATH` of the server's program (default: the last one to start)")
		var named []string
		listVar(flags, &named, "multisig", "`ADDRESS` of the Squads multisig behind a vault, if it is not found")
		return func(ctx context.Context, _ []string) error {
			var multisigs []solana.PublicKey
			for _, text := range named {
				address, err := tokens.ParseAddress(text)
				if err != nil {
					return fmt.Errorf("--multisig: %w", err)
				}
				multisigs = append(multisigs, address)
			}
			executable, err := programAt(*server)
			if err != nil {
				return fmt.Errorf("--server: %w", err)
			}
			report := doctor.Examine(ctx, doctor.Options{
				Settings: c.options(), Multisigs: multisigs,
				Executable: executable, WalletServer: findWalletServer(), Program: c.commands.Program,
			})
			if *asJSON {
				printJSON(c.stdout, report)
			} else {
				c.printReport(report)
			}
			if len(report.Problems) > 0 {
				return errRefused
			}
			return nil
		}
	},
}

func (c *cli) printReport(report doctor.Report) {
	row := func(label, text string) { printLines(c.stdout, fmt.Sprintf("%-9s %s", label, oneLine(text))) }
	for i, fact := range report.Facts {
		if i > 0 && report.Facts[i-1].Topic == fact.Topic {
			fact.Topic = ""
		}
		row(fact.Topic, fact.Text)
	}
	for _, warning := range report.Warnings {
		row("WARNING", warning)
	}
	for _, problem := range report.Problems {
		row("PROBLEM", problem)
	}
	switch {
	case len(report.Problems) > 0:
		printLines(c.stdout, fmt.Sprintf("\nProblems to mend: %d", len(report.Problems)))
	case report.Incomplete:
		printLines(c.stdout, "\nINCOMPLETE: no problem found, but not everything could be checked; see the warnings")
	default:
		printLines(c.stdout, "\nSOUND: no problem found")
	}
}
