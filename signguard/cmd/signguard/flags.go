package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/signsafe/signsafe/internal/typo"
)

// A list is a flag that may be repeated.
type list []string

func (l *list) String() string { return strings.Join(*l, " ") }

func (l *list) Set(value string) error {
	*l = append(*l, value)
	return nil
}

func listVar(flags *flag.FlagSet, values *[]string, name, usage string) {
	flags.Var((*list)(values), name, usage+" (repeatable)")
}

func isHelp(arg string) bool { return arg == "-h" || arg == "--help" || arg == "-help" }

// parseArgs sets the flags, which may stand anywhere before a "--", and returns the rest.
// Unlike FlagSet.Parse it reports every problem, and never repeats a value: one may be a secret.
// An empty value, as from a shell variable that is not set, is refused.
func parseArgs(flags *flag.FlagSet, args []string) (operands []string, _ error) {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, "--"+f.Name) })
	var problems []error
	seen := map[string]bool{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case isHelp(arg):
			return nil, flag.ErrHelp
		case arg == "--":
			return append(operands, args[i+1:]...), errors.Join(problems...)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		f := flags.Lookup(name)
		if f == nil {
			shown := "--" + name
			if len(name) > 24 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-_") != "" {
				shown = fmt.Sprintf("in argument %d", i+2)
			}
			problems = append(problems, fmt.Errorf("unknown flag %s%s", shown, typo.Hint("--"+name, names)))
			continue
		}
		_, isSwitch := f.Value.(interface{ IsBoolFlag() bool })
		_, repeats := f.Value.(*list)
		if !hasValue && isSwitch {
			value = "true"
		} else if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			i++
			value = args[i]
		}
		switch {
		case strings.TrimSpace(value) == "":
			problems = append(problems, fmt.Errorf("--%s needs a value", name))
		case seen[name] && !repeats && !isSwitch:
			problems = append(problems, fmt.Errorf("--%s is given twice", name))
		case f.Value.Set(value) != nil:
			problems = append(problems, fmt.Errorf("--%s has a value of the wrong form", name))
		}
		seen[name] = true
	}
	return operands, errors.Join(problems...)
}

const exitHelp = "\nExit status: 0 allowed or sound, 1 refused, 2 could not check or wrong usage.\n"

func printCommands(w io.Writer) {
	fmt.Fprint(w, "Usage: signguard COMMAND [FLAGS]\n\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cmd := range commands {
		fmt.Fprintf(table, "  %s\t%s\n", cmd.name, cmd.summary)
	}
	_ = table.Flush()
	fmt.Fprint(w, "\nRun \"signguard COMMAND --help\" for a command's flags.", exitHelp)
}

func printUsage(w io.Writer, cmd command, flags *flag.FlagSet) {
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n\n", strings.TrimSpace("signguard "+cmd.name+" "+cmd.synopsis), cmd.summary)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(table, "  --%s %s\t%s\n", f.Name, value, usage)
	})
	_ = table.Flush()
	fmt.Fprint(w, exitHelp)
}
