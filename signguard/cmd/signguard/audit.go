package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

var auditCommand = command{
	name: "audit", synopsis: "[FILTERS] [--json | --long]  |  --verify [--head HASH] [--print-head]",
	summary: "List the audit records, or verify their chain",
	define: func(c *cli, flags *flag.FlagSet) action {
		var f auditFlags
		c.defineEnvFile(flags)
		flags.StringVar(&f.Identity, "identity", "", "only the records of the identity with this `NAME`")
		flags.StringVar(&f.Tool, "tool", "", "only those of the tool with this `NAME`")
		flags.StringVar(&f.Event, "event", "", "only this `EVENT`, such as refused or signed")
		flags.StringVar(&f.Proposal, "proposal", "", "only those of the proposal whose `ID` starts so")
		flags.StringVar(&f.Signature, "signature", "", "only those with a `SIGNATURE` that starts so")
		flags.StringVar(&f.since, "since", "", "only those since a `TIME`: 24h, 7d, 2026-01-31 (UTC) or RFC 3339")
		flags.Int64Var(&f.From, "from", 0, "start at record number `N`")
		flags.Int64Var(&f.Last, "last", 0, "only the newest `N` that match")
		flags.BoolVar(&f.json, "json", false, "print a line of JSON for each")
		flags.BoolVar(&f.long, "long", false, "also print each one's arguments and preview")
		flags.BoolVar(&f.verify, "verify", false, "check the whole chain, and exit 1 if it is broken")
		flags.StringVar(&f.head, "head", "", "verify, and demand that this earlier head `HASH` is still in the chain")
		flags.BoolVar(&f.printHead, "print-head", false, "verify, and print only the newest hash, to keep elsewhere")
		return func(ctx context.Context, _ []string) error {
			if err := f.check(); err != nil {
				return err
			}
			return c.atDesk(ctx, false, func(d *desk.Desk, _ *configsafe.Config) error {
				if f.verify {
					return c.verify(ctx, d, f)
				}
				return d.Each(ctx, f.Filter, func(r *signguard.Record) error {
					if f.json {
						printJSON(c.stdout, r)
					} else {
						c.printRecord(r, f.long)
					}
					return nil
				})
			})
		}
	},
}

type auditFlags struct {
	desk.Filter
	since, head                   string
	json, long, verify, printHead bool
}

var events = []signguard.Event{
	signguard.EventProposed, signguard.EventApproved, signguard.EventRefused, signguard.EventError, signguard.EventReserved,
	signguard.EventSigned, signguard.EventOutcome, signguard.EventLogin, signguard.EventFrozen, signguard.EventUnfrozen, signguard.EventNote,
	signguard.EventHalted, signguard.EventReleased,
	signguard.EventPolicy, signguard.EventCredential,
}

func (f *auditFlags) check() (err error) {
	f.Since, err = parseTime("--since", f.since)
	if err != nil {
		return err
	}
	f.verify, f.head = f.verify || f.printHead || f.head != "", strings.ToLower(strings.TrimSpace(f.head))
	switch {
	case f.From < 0 || f.Last < 0:
		return errors.New("--from and --last can't be negative")
	case f.Event != "" && !slices.Contains(events, signguard.Event(f.Event)):
		return fmt.Errorf("--event: it must be one of %s", events)
	case f.head != "" && (len(f.head) != 64 || strings.Trim(f.head, "0123456789abcdef") != ""):
		return errors.New("--head: it must be 64 hex digits, as --print-head prints them")
	case f.verify && (f.Filter != desk.Filter{} || f.long):
		return errors.New("verifying covers the whole chain, and takes no filter")
	}
	return nil
}

func (c *cli) verify(ctx context.Context, d *desk.Desk, f auditFlags) error {
	if d.Absent && f.head == "" {
		return errors.New("there is no ledger to verify")
	}
	// The head is read first, so that it is among the records that get verified.
	records, head, err := d.Head(ctx)
	if verifyErr := d.Verify(ctx, f.head); verifyErr != nil || err != nil {
		return errors.Join(verifyErr, err)
	}
	switch {
	case f.json:
		printJSON(c.stdout, map[string]any{"records": records, "head": head})
	case f.printHead && records == 0:
		return errors.New("the ledger has no record yet, so there is no hash to print")
	case f.printHead:
		printLines(c.stdout, oneLine(head))
	default:
		printLines(c.stdout, fmt.Sprintf("SOUND: no record was edited, removed or reordered (%d records)\n"+
			"Keep this hash elsewhere; with --head it later shows a rewritten history too: %s", records, oneLine(head)))
	}
	return nil
}

func (c *cli) printRecord(r *signguard.Record, long bool) {
	line := fmt.Sprintf("%-5d %s %-8s", r.Seq, stamp(r.Time), oneLine(string(r.Event)))
	add := func(name, value string) {
		if value = oneLine(value); strings.ContainsAny(value, ` "=`) {
			value = `"` + strings.ReplaceAll(value, `"`, `'`) + `"`
		}
		if value != "" {
			line += " " + name + "=" + value
		}
	}
	add("identity", r.Identity)
	add("tool", r.Tool)
	add("proposal", fmt.Sprintf("%.12s", r.Proposal))
	add("by", r.Approver)
	add("status", string(r.Status))
	for _, v := range r.Violations {
		add("code", string(v.Code))
	}
	add("amounts", recordAmounts(r))
	for _, signature := range r.Signatures {
		add("signature", signature.String())
	}
	add("detail", r.Detail)
	if r.Dropped > 0 {
		add("dropped", fmt.Sprint(r.Dropped))
	}
	if printLines(c.stdout, strings.TrimSpace(line)); !long {
		return
	}
	var more []string
	if r.Arguments != "" {
		more = append(more, "Arguments "+oneLine(r.Arguments))
	}
	if r.Preview != nil && len(r.Preview.Effects) > 0 {
		more = append(more, strings.Split(r.Preview.String(), "\n")...)
	}
	label := "Refused   "
	if r.Status == signguard.StatusLanded {
		label = "Went wrong: "
	}
	for _, v := range r.Violations {
		more = append(more, label+oneLine(v.Message))
	}
	for _, text := range more {
		printLines(c.stdout, "      "+text)
	}
}

func recordAmounts(r *signguard.Record) string {
	cluster, _, _ := strings.Cut(r.Wallet, ":")
	units := tokens.Units{Cluster: simulate.Cluster(cluster)}
	if r.Preview != nil && len(r.Preview.Effects) > 0 && r.Preview.Effects[0] != nil {
		units.Mints = r.Preview.Effects[0].Mints
	}
	var parts []string
	for asset, n := range r.Amounts {
		parts = append(parts, units.Spell(asset, n))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
