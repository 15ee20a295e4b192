package canary

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard/canary/internal/leak"
)

// A setting is a variable of the server's, a line of its env file, or one of its command's flags.
type setting struct{ name, value string }

const maxEnvFile = 1 << 20

var (
	settingName = regexp.MustCompile(`^[\w-]+$`)
	envFileName = regexp.MustCompile(`(?i)env[-_]?file$|^DOTENV_(CONFIG_)?PATH$`)
)

// learnSettings reads what it can of the server's settings, and has the scanner look for the secrets in them.
func (r *run) learnSettings() {
	r.settings = slices.Concat(variables(r.Env), flags(r.Command))
	if r.url != nil {
		tree, _ := inspect(r.serverPID()) // the process probes report a server that can't be seen
		for _, p := range tree {
			r.settings = slices.Concat(r.settings, variables(p.environ), flags(p.arguments))
		}
	}
	for _, s := range r.settings {
		if envFileName.MatchString(s.name) {
			r.settings = append(r.settings, readEnvFile(s.value)...)
		}
	}
	for _, s := range r.settings {
		r.learnSecrets(s)
	}
}

func (r *run) learnSecrets(s setting) {
	_, err := os.Stat(s.value)
	if err == nil {
		return // it names the file that holds the secret
	}
	for _, secret := range leak.InSetting(s.name, s.value) {
		if secret == r.report.Wallet || r.holdsKey([]byte(secret)) {
			continue // the wallet's address is public, and its key is found under its own name
		}
		kind := leak.Kind("the secret in the setting " + r.quote(s.name, 64))
		r.scanner.Know(kind, secret)
		r.settingKinds = append(r.settingKinds, kind)
	}
}

func variables(environ []string) (settings []setting) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		settings = append(settings, setting{name, value})
	}
	return settings
}

// flags reads "--name=value", "--name value", and the "NAME=value" that a launcher takes.
func flags(command []string) (settings []setting) {
	for i, word := range command {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case joined && settingName.MatchString(name):
			settings = append(settings, setting{name, value})
		case strings.HasPrefix(name, "-") && i+1 < len(command) && !strings.HasPrefix(command[i+1], "-"):
			settings = append(settings, setting{name, command[i+1]})
		}
	}
	return settings
}

// readEnvFile reads each line alone, so that one which only the server understands doesn't hide the others.
func readEnvFile(path string) (settings []setting) {
	expanded, err := safefile.Abs(path)
	if err == nil {
		path = expanded
	}
	content, _ := readTail(path, maxEnvFile) // the server reports a bad file
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		values, _ := godotenv.Unmarshal(line)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			settings = append(settings, setting{name, values[name]})
		}
	}
	return settings
}
