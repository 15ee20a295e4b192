package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

type identityFreeze struct {
	name, by, reason string
	lift, status     bool
}

// freezeIdentity freezes a name that the policy file lacks too, since the file may be broken or ahead of the servers.
func (c *cli) freezeIdentity(ctx context.Context, d *desk.Desk, f identityFreeze) (err error) {
	switch {
	case f.lift:
		err = d.UnfreezeIdentity(ctx, f.name, f.by)
	case !f.status:
		err = d.FreezeIdentity(ctx, f.name, f.by, f.reason)
	}
	if err != nil {
		return err
	}
	printLines(c.stdout, "Ledger: "+d.Where)
	frozen, err := c.printFrozenIdentities(ctx, c.stdout, d)
	if err != nil {
		return err
	}
	_, isFrozen := frozen[f.name]
	switch {
	case !isFrozen:
		printLines(c.stdout, oneLine(f.name)+" has no freeze of its own.")
	case f.status:
		return errRefused
	case !d.ListsIdentity(f.name):
		return desk.Refused("the name is frozen, but the policy file has no such identity; check its spelling")
	}
	return nil
}

func (c *cli) printFrozenIdentities(ctx context.Context, w io.Writer, d *desk.Desk) (map[string]signguard.Freeze, error) {
	frozen, err := d.FrozenIdentities(ctx)
	for _, name := range slices.Sorted(maps.Keys(frozen)) {
		f := frozen[name]
		line := fmt.Sprintf("Identity %s is FROZEN since %s by %s", oneLine(name), stamp(f.Since), oneLine(f.By))
		if f.Reason != "" {
			line += ": " + oneLine(f.Reason)
		}
		printLines(w, line+"\nTo lift that, run: "+c.commands.Command("freeze", "--identity", oneLine(name), "--lift"))
	}
	return frozen, err
}
