package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/user"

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
		printLines(c.stderr, "signguard: there was no ledger at "+d.Where+"; if a server is running, it uses another, so check SIGNGUARD_LEDGER")
	}
	return work(d, config)
}

func defineBy(flags *flag.FlagSet) *string {
	name := "operator"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return flags.String("by", name, "`NAME` for the audit record (default: the OS user's)")
}
