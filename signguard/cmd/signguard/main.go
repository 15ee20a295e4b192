// Signguard checks Solana transactions and messages before anyone signs them,
// and lets an operator run a guard: approvals, budgets, freezes and the audit chain.
//
// Run "signguard help" for the commands. The exit status is 0 for allowed or
// sound, 1 for refused, and 2 if it could not check or the usage is wrong.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/typo"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/desk"
)

// commands is in the order of the help text.
var commands = []command{
	initCommand, encryptKeyCommand, doctorCommand, checkCommand, enforceCommand, checkMessageCommand, profileCommand,
	pendingCommand, approveCommand, denyCommand, budgetCommand, policyCommand, releaseCommand, freezeCommand,
	auditCommand, reportCommand, serveCommand, consoleCommand, identityCommand, repairCommand, canaryCommand,
	fingerprintCommand, versionCommand,
}

type command struct {
	name, synopsis, summary string
	// operand names the one argument besides flags. It is empty for none, and ends in "..." for any number.
	operand string
	// define declares the flags, and returns what to run once they are read.
	define func(c *cli, flags *flag.FlagSet) action
}

// An action's error decides the exit status; see [cli.exit].
type action func(ctx context.Context, operands []string) error

// A cli is one run's view of its process.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	environ        []string

	// commands writes the commands that messages give. It learns the settings when they are loaded.
	commands cmdline.Writer
	answers  *bufio.Reader // of stdin, once a question was asked

	envFile string
	// jsonErrors, if set, gets an error as a JSON object.
	jsonErrors func() io.Writer
	redact     func(string) string
}

func main() {
	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ()}
	c.commands.Program = ownPath()
	os.Exit(run(context.Background(), os.Args[1:], c))
}

func run(ctx context.Context, args []string, c *cli) int {
	if len(args) == 0 {
		printCommands(c.stderr)
		return exitError
	}
	name, args := args[0], args[1:]
	switch asksHelp := name == "help" || isHelp(name); {
	case asksHelp && (len(args) == 0 || args[0] == "help"):
		printCommands(c.stdout)
		return 0
	case asksHelp:
		name, args = args[0], []string{"--help"}
	case name == "--version":
		name = "version"
	}
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == name })
	if i < 0 {
		var names []string
		for _, cmd := range commands {
			names = append(names, cmd.name)
		}
		return c.exit(fmt.Errorf("unknown command%s\nfor the commands, run: signguard help", typo.Hint(name, names)))
	}
	cmd, flags := commands[i], flag.NewFlagSet(name, flag.ContinueOnError)
	act := cmd.define(c, flags)
	operands, err := parseArgs(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		printUsage(c.stdout, cmd, flags)
		return 0
	}
	if err == nil {
		err = cmd.checkOperands(len(operands))
	}
	if err != nil {
		return c.exit(fmt.Errorf("%w\nfor its usage, run: signguard %s --help", err, name))
	}
	out := &stickyWriter{w: c.stdout}
	c.stdout = out
	if err = act(ctx, operands); err == nil && out.err != nil {
		err = fmt.Errorf("write the result: %w", out.err)
	}
	return c.exit(err)
}

func (cmd command) checkOperands(n int) error {
	switch {
	case cmd.operand == "" && n > 0:
		return fmt.Errorf("%s takes only flags", cmd.name)
	case cmd.operand != "" && !strings.HasSuffix(cmd.operand, "...") && n != 1:
		return fmt.Errorf("%s takes one %s, and got %d", cmd.name, cmd.operand, n)
	}
	return nil
}

const (
	exitRefused = 1
	exitError   = 2
)

// errRefused ends a command that has printed its refusal itself.
var errRefused = errors.New("refused")

// exit prints err, and returns the status for it.
func (c *cli) exit(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errRefused):
		return exitRefused
	}
	text := c.commands.Complete(err.Error())
	if c.redact != nil {
		text = c.redact(text)
	}
	if c.jsonErrors != nil && c.jsonErrors() != nil {
		printJSON(c.jsonErrors(), outcome{Status: "error", Violations: []signguard.Violation{}, Error: text})
	} else {
		for line := range strings.SplitSeq(text, "\n") {
			printLines(c.stderr, "signguard: "+line)
		}
	}
	_, refusal := errors.AsType[*signguard.Refusal](err)
	if _, refused := errors.AsType[desk.Refused](err); refused || refusal || errors.Is(err, signguard.ErrAuditBroken) {
		return exitRefused
	}
	return exitError
}
