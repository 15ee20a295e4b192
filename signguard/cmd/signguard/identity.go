package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"text/tabwriter"
	"time"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

var identityCommand = command{
	name: "identity", synopsis: "issue NAME --out /absolute/path [--expires PERIOD] | list [--json] | revoke ID|NAME", operand: "argument...",
	summary: "Issue, list and revoke the credentials of an HTTP server's identities",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		out := flags.String("out", "", "absolute `PATH` of a new file for the credential")
		expires := flags.String("expires", "", "`PERIOD` after which it stops working, such as 12h or 30d (default: never)")
		asJSON := flags.Bool("json", false, "print a line of JSON for each")
		return func(_ context.Context, operands []string) error {
			is := func(verb string, n int) bool { return len(operands) == n && operands[0] == verb }
			if !is("issue", 2) && !is("list", 1) && !is("revoke", 2) || *out+*expires != "" && !is("issue", 2) || *asJSON && !is("list", 1) {
				return errors.New("say issue NAME --out PATH, list, or revoke ID|NAME\n" +
					"for its usage, run: signguard identity --help")
			}
			config, err := c.settings()
			switch {
			case err != nil:
				return err
			case config.IdentitiesFile == "":
				return errors.New("SIGNGUARD_IDENTITIES_FILE is not set; " +
					"add it to the server's env file with a new file's path, and give that env file with --env-file")
			case is("issue", 2):
				return c.issue(config.IdentitiesFile, operands[1], *out, *expires)
			case is("revoke", 2):
				return c.revoke(config.IdentitiesFile, operands[1])
			}
			return c.listCredentials(config.IdentitiesFile, *asJSON)
		}
	},
}

// issue never prints the credential, which would then be in a terminal's history or an agent's context.
func (c *cli) issue(path, name, out, expires string) (err error) {
	var lifetime time.Duration
	if expires != "" {
		if lifetime, err = tokens.ParsePeriod(expires); err != nil || lifetime <= 0 {
			return errors.New("--expires: it must be a period such as 12h or 30d")
		}
	}
	if out == "" {
		return errors.New("--out: it is required, since the credential is never printed")
	}
	if out, err = safefile.Abs(out); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return errors.New("--out: the file exists; name a new one")
	} else if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	var entry credentials.Entry
	err = credentials.Edit(path, func(f *credentials.File) (err error) {
		var credential string
		if credential, entry, err = f.Issue(name, time.Now(), lifetime); err == nil {
			_, err = fmt.Fprintln(file, credential)
		}
		return err
	})
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(out))
	}
	printLines(c.stdout, fmt.Sprintf("Issued credential %s into %s.\nIt works at once, if the server's policy has [identities.%s].", entry.ID(), oneLine(out), name))
	return nil
}

func (c *cli) revoke(path, which string) error {
	var revoked []credentials.Entry
	err := credentials.Edit(path, func(f *credentials.File) error {
		if revoked = f.Revoke(which, time.Now()); revoked == nil {
			return desk.Refused("no active credential has that id or identity; " +
				"to list them, run: signguard identity list")
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, e := range revoked {
		printLines(c.stdout, fmt.Sprintf("Revoked credential %s of %s.", e.ID(), e.Identity))
	}
	return nil
}

func (c *cli) listCredentials(path string, asJSON bool) error {
	file, err := credentials.Read(path)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	if !asJSON {
		fmt.Fprintln(table, "ID\tIDENTITY\tSTATE\tISSUED\tEXPIRES")
	}
	for _, e := range file.Credentials {
		state, expires := e.State(time.Now()), "never"
		if !e.Expires.IsZero() {
			expires = stamp(e.Expires)
		}
		if asJSON {
			printJSON(c.stdout, map[string]string{"id": e.ID(), "identity": e.Identity, "state": state, "issued": stamp(e.Issued), "expires": expires})
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", e.ID(), e.Identity, state, stamp(e.Issued), expires)
		}
	}
	return table.Flush()
}
