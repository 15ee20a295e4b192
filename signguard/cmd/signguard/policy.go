package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/live"
)

var policyCommand = command{
	name: "policy", synopsis: "[--accept [--key /absolute/path] [--yes]]",
	summary: "Show how the policy file differs from what servers enforce, or let them take up a looser one",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		by := defineBy(flags)
		accept := flags.Bool("accept", false, "let running servers take up the file as it is now")
		keyFile := flags.String("key", "", "absolute `PATH` of the operator's key (default: SIGNGUARD_APPROVER_KEY_FILE)")
		yes := flags.Bool("yes", false, "don't ask for confirmation")
		return func(ctx context.Context, _ []string) error {
			return c.atDesk(ctx, false, func(d *desk.Desk, config *configsafe.Config) error {
				file, _, err := d.Policy(ctx)
				if err != nil {
					return err
				}
				servers, err := d.Servers(ctx)
				if err != nil {
					return err
				}
				printLines(c.stdout, fmt.Sprintf("The policy file is version %.12s.", file.Digest()))
				behind := c.printServers(c.stdout, servers, file)
				switch {
				case len(behind) == 0:
					return nil
				case *accept:
					return c.accept(ctx, d, behind, file, acceptance{*by, cmp.Or(*keyFile, config.ApproverKeyFile), *yes})
				}
				c.printHowToAccept(c.stdout)
				return errRefused
			})
		}
	},
}

// printServers says what each server enforces, and returns those whose policy is not the file's.
func (c *cli) printServers(w io.Writer, servers []live.Server, file signguard.Policy) (behind []live.Server) {
	if len(servers) == 0 {
		printLines(w, "No server is running. The next to start takes the file as it is.")
	}
	for _, s := range servers {
		changes := s.Differences(file)
		if len(changes) == 0 {
			printLines(w, fmt.Sprintf("It is enforced by %s.", s))
			continue
		}
		behind = append(behind, s)
		printLines(w, fmt.Sprintf("The file differs from version %.12s, which %s enforces:", oneLine(s.File), s))
		printLines(w, "  "+strings.Join(changes.Lines(), "\n  "))
		if s.Problem != "" {
			printLines(w, "That server can't use its policy file: "+oneLine(s.Problem))
		}
	}
	return behind
}

func (c *cli) printHowToAccept(w io.Writer) {
	printLines(w, "A server takes up a stricter file within seconds. For any other, run: "+
		c.commands.Command("policy", "--accept"))
}

type acceptance struct {
	by, keyFile string
	yes         bool
}

// accept reports success only once every server says that it enforces the file.
func (c *cli) accept(ctx context.Context, d *desk.Desk, behind []live.Server, file signguard.Policy, a acceptance) error {
	key, err := c.acceptingKey(ctx, behind, a)
	if err != nil {
		return err
	}
	if !a.yes && !isYes(c.ask("Let running servers take up this file? [y/N]")) {
		return desk.Refused("not accepted; answer y, or pass --yes")
	}
	if err := d.AcceptPolicy(ctx, file, a.by, key); err != nil {
		return err
	}
	isBehind := func(s live.Server) bool { return s.File != file.Digest() }
	for range (retry.Schedule{Tries: 40, Pause: 200 * time.Millisecond}).Each(ctx) {
		behind, err = d.Servers(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(behind, isBehind) {
			printLines(c.stdout, "Every running server now enforces it.")
			return nil
		}
	}
	late := behind[slices.IndexFunc(behind, isBehind)]
	return desk.Refused(fmt.Sprintf("%s has not taken it up; see its log, check that it reads the same file, "+
		"or restart it", late))
}

// acceptingKey returns nil if no server's policy lists operators. Otherwise each of those must list the key.
func (c *cli) acceptingKey(ctx context.Context, behind []live.Server, a acceptance) (any, error) {
	var key *configsafe.Key
	for _, s := range behind {
		if s.Enforces == nil || !s.Enforces.Approval.HasOperators() {
			continue
		}
		if key == nil {
			loaded, err := c.operatorKey(ctx, a.keyFile, a.yes)
			if err != nil {
				return nil, err
			}
			key = loaded
		}
		if s.Enforces.Approval.OperatorOf(key.Address().String()) == "" {
			return nil, desk.Refused(fmt.Sprintf("the policy that %s enforces doesn't list the key %s; "+
				"use one that it lists under [approval.operators], or restart the server", s, key.Address()))
		}
	}
	if key == nil {
		return nil, nil
	}
	return key, nil
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
