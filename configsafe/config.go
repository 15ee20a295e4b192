package configsafe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/redact"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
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
			l.report(fmt.Errorf("%s is not set; set it in the process environment, or in the file that %s names", s.Name, envFileVar))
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

type loader struct {
	*Config
	settings []Setting
	problems []error
}

func (l *loader) report(err error) {
	switch n := len(l.problems); {
	case n < maxProblems:
		l.problems = append(l.problems, err)
	case n == maxProblems:
		l.problems = append(l.problems, fmt.Errorf("more than %d problems; check that this is the right file", maxProblems))
	}
}

func (l *loader) reject(e *entry, source string, err error) {
	e.faulty = true
	l.report(fmt.Errorf("%s: %s: %w", source, e.Name, err))
}

func (l *loader) declare(own []Setting) {
	for i, s := range slices.Concat(builtin, own) {
		known := l.entries[s.Name]
		switch {
		case known != nil && slices.ContainsFunc(builtin, func(b Setting) bool { return b.Name == s.Name }):
			known.Required = known.Required || s.Required
		case known != nil:
			l.report(fmt.Errorf("the program declares the setting %s twice", s.Name))
		case i >= len(builtin) && (!isName(s.Name) || s.Kind < KindSecret || s.Kind > KindURL):
			l.report(fmt.Errorf("the program declares the setting %q with an invalid name or kind", s.Name))
		default:
			l.entries[s.Name] = &entry{Setting: s}
			l.settings = append(l.settings, s)
		}
	}
}

// set gives e a value, unless a source that wins has spoken.
func (l *loader) set(e *entry, value, source string) {
	if strings.TrimSpace(value) == "" {
		return
	}
	value, err := e.Kind.accept(value, l.redactor)
	switch {
	case err != nil:
		l.reject(e, source, err)
	case e.source == "" && !e.faulty:
		e.value, e.source = NewSecret(value), source
	}
}

func (l *loader) readEnviron(environ []string) {
	values := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if runtime.GOOS == "windows" { // where names have no case
			if i := slices.IndexFunc(l.settings, func(s Setting) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
				name = l.settings[i].Name
			}
		}
		if l.entries[name] != nil {
			values[name] = value
		} else if err := checkUndeclared(name, l.settings); err != nil {
			l.report(fmt.Errorf("%s: %w", fromProcess, err))
		}
	}
	for _, s := range l.settings {
		if e := l.entries[s.Name]; e.source == "" {
			l.set(e, values[s.Name], fromProcess)
		}
	}
}

// readFile reports whether the file could be read.
func (l *loader) readFile() bool {
	data, err := safefile.Read(l.EnvFile, maxEnvFile, safefile.Trusted)
	if err != nil {
		l.report(fmt.Errorf("env file %w", err))
		return false
	}
	name := safefile.Name(l.EnvFile)
	text, err := textfile.DecodeLoose(data)
	if err != nil {
		l.report(fmt.Errorf("env file %s: %w", name, err))
		return false
	}
	seen := map[string]assignment{}
	n := 0
	for line := range strings.Lines(text) {
		if n++; len(l.problems) > maxProblems {
			break
		}
		l.readLine(line, name, n, seen)
	}
	return true
}

type assignment struct {
	value string
	line  int
}

func (l *loader) readLine(line, file string, n int, seen map[string]assignment) {
	name, rest, err := splitLine(line)
	if err == nil && name == "" {
		return
	}
	source := fmt.Sprintf("%s:%d", file, n)
	e := l.entries[name]
	if e == nil {
		if err == nil {
			err = checkUndeclared(name, l.settings)
		}
		// Other programs' values are theirs to read, but an open quote would
		// make the next lines a part of the value for them, and settings for us.
		if err == nil && opensQuote(rest) {
			err = errOpenQuote
		}
		if err != nil {
			l.report(fmt.Errorf("%s: %w", source, err))
		}
		return
	}
	value, err := parseValue(rest, e.Kind == KindSecret)
	first, repeated := seen[name]
	switch {
	case err != nil:
		l.reject(e, source, err)
	case name == envFileVar:
		l.reject(e, source, errors.New("one env file can't name another; remove the line"))
	case repeated && first.value != value:
		l.reject(e, source, fmt.Errorf("line %d gives it another value; remove one of them", first.line))
	case !repeated:
		seen[name] = assignment{value, n}
		l.set(e, value, source)
	}
}

func opensQuote(rest string) bool {
	rest = strings.TrimSpace(rest)
	return rest != "" && (rest[0] == '"' || rest[0] == '\'') && !strings.Contains(rest[1:], rest[:1])
}

// noticeDotEnv tells an operator who expects ./.env to be read that it is not.
// The file is never opened.
func (l *loader) noticeDotEnv() {
	if _, err := os.Lstat(".env"); err != nil {
		return
	}
	here, errHere := os.Stat(".env")
	named, errNamed := os.Stat(l.EnvFile)
	if errHere == nil && (here.IsDir() || errNamed == nil && os.SameFile(here, named)) {
		return
	}
	fmt.Fprintf(l.stderr, "signguard: the .env in the working directory is ignored; to use an env file, set %s to its absolute path\n", envFileVar)
}

func (l *loader) fill() {
	l.RPCURL = l.Secret(prefix + "RPC_URL")
	l.SecondRPCURL = l.Secret(prefix + "SECOND_RPC_URL")
	l.Cluster = l.Get(prefix + "CLUSTER")
	l.KeyFile = l.Get(keyFileVar)
	l.PolicyFile = l.Get(prefix + "POLICY_FILE")
	l.Ledger = l.Secret(prefix + "LEDGER")
	l.IdentitiesFile = l.Get(prefix + "IDENTITIES_FILE")
	l.CanaryReport = l.Get(prefix + "CANARY_REPORT")
	l.CredentialFile = l.Get(prefix + "CREDENTIAL_FILE")
	l.ApproverKeyFile = l.Get(prefix + "APPROVER_KEY_FILE")
}

func (l *loader) readKey() {
	key, err := LoadKey(l.KeyFile)
	if err = cmp.Or(err, l.redactor.AddKey(key)); err != nil {
		l.reject(l.entries[keyFileVar], l.Source(keyFileVar), err)
	}
	l.Key = key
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
