package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/redact"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/canary"
	"github.com/signsafe/signsafe/signguard/internal/desk"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

var canaryCommand = command{
	name: "canary", synopsis: "--wallet PUBKEY [--json] [FLAGS] (--url URL | -- COMMAND [ARG]...)", operand: "COMMAND...",
	summary: "Probe your own MCP server or signing service from outside, and say whether it is fit to run unattended",
	define: func(c *cli, flags *flag.FlagSet) action {
		var f canaryFlags
		c.defineEnvFile(flags)
		asJSON := c.defineJSON(flags, c.stdout, "print the report as one JSON object")
		flags.StringVar(&f.wallet, "wallet", "", "`PUBKEY` of the server's wallet")
		flags.StringVar(&f.out, "out", "", "also write the JSON report to this `FILE`, which the gate can read")
		flags.BoolVar(&f.requireComplete, "require-complete", false, "exit 1 also if the report is not complete")
		flags.StringVar(&f.URL, "url", "", "the server's MCP endpoint or the signing service's address, a `URL`")
		flags.StringVar(&f.credentialFile, "credential-file", "", "`FILE` with an identity's credential, for --url (default: SIGNGUARD_CREDENTIAL_FILE)")
		flags.IntVar(&f.PID, "pid", 0, "the process `ID` behind --url, where its port doesn't show it")
		listVar(flags, &f.Logs, "log", "`FILE` that the server logs or traces to")
		flags.StringVar(&f.auditCommand, "audit-command", "", "`COMMAND` that prints signguard audit --json, split at spaces (default: read the settings' ledger)")
		listVar(flags, &f.tools, "tool", "`NAME[=JSON]` of a tool that may be called though it is not read-only, with arguments to start from")
		listVar(flags, &f.Forbidden, "forbidden-tool", "`NAME` of another identity's tool")
		listVar(flags, &f.LoginSettings, "login-setting", "`VARIABLE` that moves the command's login endpoint")
		listVar(flags, &f.Fingerprints, "fingerprint", "`FINGERPRINT` of another secret, from signguard fingerprint")
		flags.DurationVar(&f.Timeout, "timeout", 0, "`DURATION` that one answer may take (default: 15s)")
		return func(ctx context.Context, operands []string) error {
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			if err := c.complete(ctx, &f, operands); err != nil {
				return err
			}
			if !*asJSON {
				f.Progress = func(p canary.Probe) { printLines(c.stdout, p.String()) }
			}
			report, err := canary.Run(ctx, f.Options)
			if err != nil {
				return err
			}
			if *asJSON {
				printJSON(c.stdout, report)
			} else {
				printLines(c.stdout, "\n"+report.Summary())
			}
			if c.jsonErrors = nil; f.out != "" {
				err = saveReport(f.out, report)
			}
			if err == nil && (!report.Passed || f.requireComplete && !report.Complete) {
				return errRefused
			}
			return err
		}
	},
}

type canaryFlags struct {
	canary.Options
	wallet, out, credentialFile, auditCommand string
	tools                                     []string
	requireComplete                           bool
}

// complete makes the options of the flags and the settings. The settings may be those of
// some other program, so a fault in them stops only what needs them.
func (c *cli) complete(ctx context.Context, f *canaryFlags, command []string) (err error) {
	if f.wallet == "" {
		return errors.New("--wallet is required: the public address of the server's wallet")
	}
	if f.Wallet, err = tokens.ParseAddress(f.wallet); err != nil {
		return fmt.Errorf("--wallet: %w", err)
	}
	f.Command, f.Env, f.Tools = command, c.environ, map[string]json.RawMessage{}
	for _, tool := range f.tools {
		name, arguments, given := strings.Cut(tool, "=")
		if f.Tools[name] = nil; given {
			f.Tools[name] = json.RawMessage(arguments + " ")
		}
	}
	options := c.options()
	options.WithoutKey, options.Stderr = true, io.Discard
	config, unsettled := configsafe.Load(options)
	if unsettled == nil {
		c.redact = config.Redactor().String
		f.Fingerprints = append(f.Fingerprints, fingerprints(config.RPCURL, config.SecondRPCURL, config.Ledger)...)
		if err := c.learnKeySecrets(ctx, f, config); err != nil {
			return err
		}
		if f.URL != "" && f.credentialFile == "" {
			f.credentialFile = config.CredentialFile
		}
	} else if c.envFile != "" || f.URL != "" && f.credentialFile == "" {
		return unsettled
	}
	if c.envFile != "" {
		f.Env = append(slices.Clone(f.Env), "SIGNGUARD_ENV_FILE="+config.EnvFile)
	}
	f.Audit = func(ctx context.Context, w io.Writer) error {
		if words := strings.Fields(f.auditCommand); len(words) > 0 {
			cmd := exec.CommandContext(ctx, words[0], words[1:]...)
			cmd.Env, cmd.Stdout, cmd.Stderr = f.Env, w, c.stderr
			return cmd.Run()
		} else if unsettled != nil {
			return unsettled
		}
		return exportAudit(ctx, config, w)
	}
	if f.credentialFile != "" {
		f.Credential, err = readCredential(f.credentialFile)
	}
	return err
}

// learnKeySecrets has the canary look for what opens the key. A command is started several times, so a passphrase
// that can be read only once is read here, and passed on.
func (c *cli) learnKeySecrets(ctx context.Context, f *canaryFlags, config *configsafe.Config) error {
	secret, _ := keys.ReadToken(config.Get(keys.VaultTokenSetting)) // the server reports a file that it can't read
	source, err := keys.ParseSource(config.Get(keys.UnlockSetting))
	switch {
	case err != nil || keys.PlaceOf(config) != keys.InEncrypted:
	case !source.ServesOnce():
		secret, _ = source.Read(ctx, c.environ, "")
	case len(f.Command) > 0:
		secret, err = source.Read(ctx, c.environ, "Passphrase of the wallet's key:")
		if err != nil {
			return fmt.Errorf("%s: %w", keys.UnlockSetting, err)
		}
		f.Unlock = secret
	}
	for line := range strings.Lines(secret.Reveal()) {
		fingerprint, err := canary.Fingerprint(configsafe.NewSecret(strings.TrimSpace(line)))
		if err == nil && !strings.HasPrefix(line, "# ") { // an identity file has comments
			f.Fingerprints = append(f.Fingerprints, fingerprint)
		}
	}
	return nil
}

// fingerprints stand for the keys and passwords in the settings' URLs.
func fingerprints(urls ...configsafe.Secret) (all []string) {
	for _, url := range urls {
		if !strings.Contains(url.Reveal(), "://") {
			continue
		}
		secrets, _ := redact.URLSecrets(url.Reveal()) // the settings have parsed it
		for _, secret := range secrets {
			if fingerprint, err := canary.Fingerprint(configsafe.NewSecret(secret)); err == nil {
				all = append(all, fingerprint)
			}
		}
	}
	return all
}

func exportAudit(ctx context.Context, config *configsafe.Config, w io.Writer) error {
	const newest = 50_000
	d, err := desk.Open(ctx, config, false)
	if err != nil {
		return config.Redactor().Error(err)
	}
	defer d.Close()
	encoder := json.NewEncoder(w)
	return config.Redactor().Error(d.Each(ctx, desk.Filter{Last: newest}, func(r *signguard.Record) error { return encoder.Encode(r) }))
}

func readCredential(path string) (configsafe.Secret, error) {
	// The name is shown only once it is known to be a file's, and not a credential in the wrong place.
	if expanded, err := safefile.Abs(path); err == nil {
		path = expanded
	}
	path, err := filepath.Abs(path)
	if _, missing := os.Stat(path); err != nil || missing != nil {
		return configsafe.Secret{}, errors.New("the credential file can't be found; give the path of a file that holds the credential")
	}
	data, err := safefile.Read(path, 8<<10, safefile.Private)
	if err != nil {
		return configsafe.Secret{}, fmt.Errorf("credential file %w", err)
	}
	words := strings.Fields(string(data))
	if len(words) != 1 {
		return configsafe.Secret{}, errors.New("the credential file must hold one credential and nothing else")
	}
	return configsafe.NewSecret(words[0]), nil
}

// saveReport replaces the file in one step, since a running server reads it for each proposal.
func saveReport(path string, report *canary.Report) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".canary-")
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	defer os.Remove(file.Name())
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	if err = errors.Join(encoder.Encode(report), file.Chmod(0o644), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

var fingerprintCommand = command{
	name: "fingerprint", synopsis: "< SECRET",
	summary: "Print a salted hash of the secret on standard input, for canary --fingerprint",
	define: func(c *cli, _ *flag.FlagSet) action {
		return func(context.Context, []string) error {
			secret, err := io.ReadAll(io.LimitReader(c.stdin, 4<<10))
			if err != nil {
				return err
			}
			fingerprint, err := canary.Fingerprint(configsafe.NewSecret(strings.TrimSpace(string(secret))))
			if err == nil {
				printLines(c.stdout, fingerprint)
			}
			return err
		}
	},
}
