package configsafe

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/signsafe/signsafe/internal/redact"
)

const (
	maxEnvFile  = 1 << 20
	maxProblems = 50
	fromProcess = "process environment"
)

// Options adjust [Load]. The zero value suits a server.
type Options struct {
	// EnvFile takes the place of SIGNGUARD_ENV_FILE.
	EnvFile string
	// Settings are the host's own. Naming a SIGNGUARD_ setting here can make it
	// Required; its Kind stays as it is.
	Settings []Setting
	// WithoutKey leaves the key file unread, for a program that does not sign.
	WithoutKey bool
	// Environ takes the place of os.Environ if it is not nil.
	Environ []string
	// Stderr receives notices and warnings. The default is os.Stderr.
	Stderr io.Writer
}

// Config is what the operator configured. A setting that is not set is empty,
// and paths are absolute. A Config is safe to print.
type Config struct {
	EnvFile         string // SIGNGUARD_ENV_FILE
	RPCURL          Secret // SIGNGUARD_RPC_URL
	SecondRPCURL    Secret // SIGNGUARD_SECOND_RPC_URL
	Cluster         string // SIGNGUARD_CLUSTER
	KeyFile         string // SIGNGUARD_KEY_FILE
	PolicyFile      string // SIGNGUARD_POLICY_FILE
	Ledger          Secret // SIGNGUARD_LEDGER: a path or a postgres:// URL
	IdentitiesFile  string // SIGNGUARD_IDENTITIES_FILE
	CanaryReport    string // SIGNGUARD_CANARY_REPORT
	CredentialFile  string // SIGNGUARD_CREDENTIAL_FILE
	ApproverKeyFile string // SIGNGUARD_APPROVER_KEY_FILE

	// Key is the content of KeyFile, or nil if that is not set.
	Key *Key

	entries  map[string]*entry
	redactor *Redactor
	stderr   io.Writer
}

// An entry is a declared setting, with its value once it has one.
type entry struct {
	Setting
	value  Secret
	source string
	faulty bool // already reported
}

// Load reads the process environment, the env file that SIGNGUARD_ENV_FILE
// names, and the key file. A value in the process environment wins over the
// file's, unless it is empty. Load takes nothing from the working directory and
// leaves the process environment as it is.
//
// The error holds every problem, one a line, with its place and never the
// value. Its Unwrap() []error method lists them.
func Load(opts Options) (*Config, error) {
	l := loader{Config: &Config{entries: map[string]*entry{}, redactor: new(Redactor), stderr: opts.Stderr}}
	if l.stderr == nil {
		l.stderr = os.Stderr
	}
	if opts.Environ == nil {
		opts.Environ = os.Environ()
	}
	l.declare(opts.Settings)
	if opts.EnvFile != "" {
		l.set(l.entries[envFileVar], opts.EnvFile, "env file argument")
	}
	l.readEnviron(opts.Environ)
	complete := !l.entries[envFileVar].faulty
	if l.EnvFile = l.Get(envFileVar); l.EnvFile != "" {
		complete = l.readFile()
	}
	l.noticeDotEnv()
	for _, s := range l.settings {
		if e := l.entries[s.Name]; complete && e.Required && e.source == "" && !e.faulty {
			l.report(l.notSet(s.Name))
		}
	}
	l.fill()
	if l.KeyFile != "" && !opts.WithoutKey {
		l.readKey()
	}
	if len(l.problems) > 0 {
		for i, p := range l.problems {
			l.problems[i] = l.redactor.Error(p)
		}
		return nil, errors.Join(l.problems...)
	}
	return l.Config, nil
}

// Get returns a plain or path setting, or "" if it is not set or not declared.
// For a secret or a URL it returns the mask: use [Config.Secret].
func (c *Config) Get(name string) string {
	switch e := c.entries[name]; {
	case e == nil || e.source == "":
		return ""
	case e.Kind.isSecret():
		return redact.Mask
	default:
		return e.value.Reveal()
	}
}

// Secret returns a setting of any kind. It is zero if that is not set or not declared.
func (c *Config) Secret(name string) Secret {
	if e := c.entries[name]; e != nil {
		return e.value
	}
	return Secret{}
}

// FallbackRPCURLs returns the URLs that SIGNGUARD_FALLBACK_RPC_URLS lists, in order.
func (c *Config) FallbackRPCURLs() []Secret {
	var urls []Secret
	for url := range strings.FieldsSeq(c.Secret(prefix + "FALLBACK_RPC_URLS").Reveal()) {
		urls = append(urls, NewSecret(url))
	}
	return urls
}

// Source says where a setting came from: "process environment", or the file
// and line. It is "" if the setting is not set.
func (c *Config) Source(name string) string {
	if e := c.entries[name]; e != nil {
		return e.source
	}
	return ""
}

// Redactor returns the redactor that knows the key, the secret settings and
// the credentials in URLs.
func (c *Config) Redactor() *Redactor { return c.redactor }

// ScrubEnv removes secret and URL settings from the process environment, with
// any other variable that holds a copy of a loaded secret, so that child
// processes don't inherit them. It can't change what the operating system
// recorded at start (/proc/PID/environ); an env file avoids that.
func (c *Config) ScrubEnv() error {
	var errs []error
	for name, e := range c.entries {
		if e.Kind.isSecret() {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	for _, pair := range os.Environ() {
		// A short password may be an ordinary word, such as the value of USER.
		const minCopy = 16
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minCopy && strings.Trim(c.redactor.String(value), "[]") == strings.Trim(redact.Mask, "[]") {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	return errors.Join(errs...)
}
