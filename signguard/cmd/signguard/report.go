package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/activity"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

var reportCommand = command{
	name: "report", synopsis: "[--since TIME] [--until TIME] [--csv] [FILTERS]",
	summary: "Add up a period's spending by identity, tool and asset, or list each movement as CSV",
	define: func(c *cli, flags *flag.FlagSet) action {
		var f activity.Filter
		c.defineEnvFile(flags)
		since := flags.String("since", "", "start at a `TIME`: 24h, 7d, 2026-01-31 (UTC) or RFC 3339")
		until := flags.String("until", "", "end just before a `TIME`, so a date's own day is left out")
		asCSV := flags.Bool("csv", false, "print a row for each movement")
		flags.StringVar(&f.Identity, "identity", "", "only what the identity with this `NAME` signed")
		flags.StringVar(&f.Tool, "tool", "", "only what the tool with this `NAME` signed")
		return func(ctx context.Context, _ []string) error {
			var badSince, badUntil error
			f.Since, badSince = parseTime("--since", *since)
			f.Until, badUntil = parseTime("--until", *until)
			if err := errors.Join(badSince, badUntil); err != nil {
				return err
			}
			if !f.Until.IsZero() && !f.Since.Before(f.Until) {
				return errors.New("--since must come before --until")
			}
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				movements, err := activity.Read(ctx, d, f)
				if err != nil {
					return err
				}
				if *asCSV {
					return activity.WriteCSV(c.stdout, movements)
				}
				c.printTotals(f, movements)
				return nil
			})
		}
	},
}

// parseTime returns the zero time for a flag that was not given.
func parseTime(flagName, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if period, err := tokens.ParsePeriod(text); err == nil {
		return time.Now().Add(-period), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(
		"%s: write a period such as 24h or 7d, a date such as 2026-01-31, or an RFC 3339 time", flagName)
}

func (c *cli) printTotals(f activity.Filter, movements []activity.Movement) {
	from, to := "the first record", "now"
	if !f.Since.IsZero() {
		from = stamp(f.Since)
	}
	if !f.Until.IsZero() {
		to = stamp(f.Until)
	}
	printLines(c.stdout, fmt.Sprintf("From %s until %s: %s.",
		from, to, spell.Count(uint64(len(movements)), "movement", "movements")))
	if len(movements) == 0 {
		return
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, by := range []struct {
		heading string
		groupOf func(activity.Movement) string
	}{
		{"IDENTITY", func(m activity.Movement) string { return cmp.Or(m.Identity, "(host)") }},
		{"TOOL", func(m activity.Movement) string { return cmp.Or(m.Tool, "(none)") }},
		{"WALLET", func(m activity.Movement) string { return m.Wallet }},
	} {
		fmt.Fprintf(table, "\n%s\tASSET\tPAYMENTS\tLEFT\tUNCONFIRMED\tDOLLARS\tFEES\tARRIVED\n", by.heading)
		for _, t := range activity.Totals(movements, by.groupOf) {
			fmt.Fprintln(table, strings.Join([]string{
				oneLine(t.Group), t.Left.Name, fmt.Sprint(t.Count), t.Left.Amount(), t.Unconfirmed.Amount(),
				worth(t.Left), t.Fees.Amount(), t.Arrived.Amount(),
			}, "\t"))
		}
	}
	_ = table.Flush() // stdout keeps its error
	printLines(c.stdout, "\nLEFT includes what is UNCONFIRMED, and not the FEES, which are network fees and rent.\n"+
		"DOLLARS is what it was worth when it was signed.")
}

func worth(q activity.Quantity) string {
	switch {
	case q.IsPriced:
		return spell.Dollars(q.Dollars)
	case q.Dollars > 0:
		return "at least " + spell.Dollars(q.Dollars)
	}
	return "no price"
}
