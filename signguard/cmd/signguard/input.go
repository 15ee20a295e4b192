package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

const fileOperand = "FILE (or - for standard input)"

// open opens FILE. Its error leaves the name out, since that may be a URL or a key in the wrong place.
func (c *cli) open(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(c.stdin), nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("FILE can't be opened (%w); give a file's path, or - and the content on standard input", errors.Unwrap(err))
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(errors.New("FILE is a directory"), file.Close())
	}
	return file, nil
}

func (c *cli) defineEnvFile(flags *flag.FlagSet) {
	flags.StringVar(&c.envFile, "env-file", "", "absolute `PATH` of the settings (default: SIGNGUARD_ENV_FILE)")
}

// defineJSON declares --json for a command that prints one object to w, whatever happens.
func (c *cli) defineJSON(flags *flag.FlagSet, w io.Writer, usage string) *bool {
	asJSON := flags.Bool("json", false, usage)
	c.jsonErrors = func() io.Writer {
		if *asJSON {
			return w
		}
		return nil
	}
	return asJSON
}

func (c *cli) options() configsafe.Options {
	return configsafe.Options{EnvFile: c.envFile, Environ: c.environ, Stderr: c.stderr}
}

// settings loads the settings without the wallet's key, and masks their secrets in any later error.
func (c *cli) settings() (*configsafe.Config, error) {
	opts := c.options()
	opts.WithoutKey = true
	config, err := configsafe.Load(opts)
	if err == nil {
		c.redact = config.Redactor().String
		c.commands.Config = config
	}
	return config, err
}

// atDesk runs work on the settings' ledger.
func (c *cli) atDesk(ctx context.Context, create bool, work func(*desk.Desk, *configsafe.Config) error) error {
	config, err := c.settings()
	if err != nil {
		return err
	}
	d, err := desk.Open(ctx, config, create)
	if err != nil {
		return err
	}
	defer d.Close()
	if d.Absent {
		printLines(c.stderr, "signguard: there was no ledger at "+d.Where+", so no server has used these settings "+
			"yet; if one is running, give its own with --env-file")
	}
	return work(d, config)
}

// ask puts a question on standard error, and returns the next line of input. That is empty if there is none.
func (c *cli) ask(question string) string {
	if c.answers == nil {
		c.answers = bufio.NewReader(io.LimitReader(c.stdin, 16<<10))
	}
	fmt.Fprint(c.stderr, question+" ")
	answer, err := c.answers.ReadString('\n')
	if err != nil {
		fmt.Fprintln(c.stderr)
	}
	return strings.TrimSpace(answer)
}

// askPath removes the quotes that a terminal puts around a file that is dragged into it.
func (c *cli) askPath(question string) string { return strings.Trim(c.ask(question), `'"`) }

func defineBy(flags *flag.FlagSet) *string {
	name := "operator"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return flags.String("by", name, "`NAME` for the audit record (default: the OS user's)")
}
