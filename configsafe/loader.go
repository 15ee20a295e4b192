package configsafe

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
)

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

func (l *loader) notSet(name string) error {
	if l.EnvFile != "" {
		return fmt.Errorf("%s is not set; add it to %s", name, safefile.Name(l.EnvFile))
	}
	advice := fmt.Sprintf("%s is not set; set it as an environment variable, or set %s to a file that has it",
		name, envFileVar)
	if name == keyFileVar {
		advice += "; to make a new wallet and its settings, run: signguard init"
	}
	return errors.New(advice)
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
