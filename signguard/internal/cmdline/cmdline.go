// Package cmdline writes signguard commands that work as they are printed: each names the settings that it needs.
// A command holds paths, but never a secret and never the place of an operator's key.
package cmdline

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/shell"
	"github.com/signsafe/signsafe/internal/userdir"
)

// A Writer writes commands for one set of settings. The zero Writer names none.
type Writer struct {
	// Program is the path of the signguard command. Empty leaves it to the shell to find.
	Program string
	Config  *configsafe.Config
	// ForService means that the server is the signing service, which is tested where it listens.
	ForService bool
}

const (
	ledger     = "SIGNGUARD_LEDGER"
	policy     = "SIGNGUARD_POLICY_FILE"
	cluster    = "SIGNGUARD_CLUSTER"
	key        = "SIGNGUARD_KEY_FILE"
	wallet     = "SIGNGUARD_WALLET"
	identities = "SIGNGUARD_IDENTITIES_FILE"
	report     = "SIGNGUARD_CANARY_REPORT"
	node       = "SIGNGUARD_RPC_URL"
	secondNode = "SIGNGUARD_SECOND_RPC_URL"
)

var (
	toApprove = []string{ledger, policy, cluster}
	toCount   = []string{ledger, policy, cluster, key, wallet}
	toServe   = []string{
		node, secondNode, cluster, key, wallet, "SIGNGUARD_KEY_UNLOCK",
		"SIGNGUARD_VAULT_URL", "SIGNGUARD_VAULT_KEY_NAME", "SIGNGUARD_VAULT_TOKEN_FILE",
		policy, ledger, identities, report,
	}
)

// needs lists the settings that each command reads, or passes on to a command that it prints.
var needs = map[string][]string{
	"freeze": {ledger}, "release": {ledger}, "audit": {ledger}, "report": {ledger},
	"pending": toApprove, "approve": toApprove, "deny": toApprove,
	"budget": toCount, "policy": toCount, "repair": toCount,
	"doctor": toServe, "canary": toServe, "serve": toServe,
	"identity": {identities},
}

// Command returns a whole command, with its arguments quoted.
func (w Writer) Command(name string, arguments ...string) string {
	var tail string
	for _, argument := range arguments {
		tail += " " + shell.Word(argument)
	}
	return w.command(name, tail)
}

// Canary returns the command that tests a server, and writes the report that opens its gate.
// The operator of a service fills in the words in capitals.
func (w Writer) Canary(wallet, report, server string) string {
	if w.ForService {
		return w.Command("canary", "--wallet", wallet, "--out", report,
			"--url", "SERVICE_URL", "--credential-file", "CREDENTIAL_FILE", "--log", "SERVICE_LOG")
	}
	return w.Command("canary", "--wallet", wallet, "--out", report, "--", server)
}

// advice matches a bare command that ends a line of a message, as in "…; run: signguard repair --accept-loss".
var advice = regexp.MustCompile(`(?m): signguard ([a-z]+)((?: [\w.@-]+)*)$`)

// Complete adds the settings to the commands in a message from code that doesn't know them.
func (w Writer) Complete(message string) string {
	return advice.ReplaceAllStringFunc(message, func(match string) string {
		parts := advice.FindStringSubmatch(match)
		return ": " + w.command(parts[1], parts[2])
	})
}

// Error is Complete for an error, which stays in the result's chain.
func (w Writer) Error(err error) error {
	if err == nil || !advice.MatchString(err.Error()) {
		return err
	}
	return completed{w.Complete(err.Error()), err}
}

type completed struct {
	text  string
	cause error
}

func (c completed) Error() string { return c.text }
func (c completed) Unwrap() error { return c.cause }

// command puts --env-file where it can't be taken for a part of the tail.
func (w Writer) command(name, tail string) string {
	line := shell.Local().Program(cmp.Or(w.Program, "signguard")) + " " + name
	if w.Config == nil || needs[name] == nil {
		return line + tail
	}
	var variables string
	for _, setting := range needs[name] {
		variables += w.variable(setting)
	}
	if w.Config.EnvFile != "" {
		line += " --env-file " + shell.Word(w.Config.EnvFile)
	}
	return variables + line + tail
}

// variable returns what gives a command a setting that the env file doesn't, or "".
func (w Writer) variable(name string) string {
	value := w.Config.Secret(name).Reveal()
	switch {
	case name == ledger && value == "":
		// The default depends on variables that an MCP client and a terminal need not share.
		path, err := userdir.Ledger()
		if err != nil {
			return ""
		}
		return shell.Local().Set(name, path)
	case w.Config.Source(name) != "process environment":
		return ""
	case strings.Contains(value, "://"):
		return shell.Local().Require(name)
	}
	return shell.Local().Set(name, value)
}
