// Package shell writes commands that a person can paste: for PowerShell on Windows, and for a POSIX shell elsewhere.
package shell

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/signsafe/signsafe/internal/safetext"
)

// A Dialect is the syntax of one kind of shell.
type Dialect int

// The dialects.
const (
	POSIX Dialect = iota
	PowerShell
)

// Local returns the dialect of this operating system.
func Local() Dialect {
	if runtime.GOOS == "windows" {
		return PowerShell
	}
	return POSIX
}

// Word quotes text for this operating system's shell.
func Word(text string) string { return Local().Word(text) }

const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

// Word quotes text so that the shell takes it for one argument, and expands nothing in it.
// The result has no control or invisible character.
func (d Dialect) Word(text string) string {
	switch {
	case text != "" && strings.Trim(text, plain) == "":
		return text
	case !safetext.IsEscaped(text, len(text)):
		return d.byCodes(text)
	}
	return d.quoted(text)
}

// PowerShell takes a typographic quote for a plain one.
var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

func (d Dialect) quoted(text string) string {
	if d == PowerShell {
		return "'" + powerShellQuotes.Replace(text) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// byCodes gives each unusual character by its number.
func (d Dialect) byCodes(text string) string {
	var codes strings.Builder
	for _, r := range text {
		switch {
		case strings.ContainsRune(plain, r) && r != '-':
			codes.WriteRune(r)
		case d == PowerShell:
			fmt.Fprintf(&codes, "$([char]::ConvertFromUtf32(%d))", r)
		default:
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&codes, `\%03o`, b)
			}
		}
	}
	if d == PowerShell {
		return `"` + codes.String() + `"`
	}
	return `"$(printf '` + codes.String() + `')"`
}

// Program returns the start of a command that runs the program at path.
func (d Dialect) Program(path string) string {
	word := d.Word(path)
	if d == PowerShell && word != path {
		return "& " + word
	}
	return word
}

// Set returns what to put before a command to give it a variable.
func (d Dialect) Set(name, value string) string {
	if d == POSIX {
		return name + "=" + d.Word(value) + " "
	}
	word := d.Word(value)
	if word == value {
		word = d.quoted(value)
	}
	return "$env:" + name + "=" + word + "; "
}

// Require returns what to put before a command that needs a variable whose value can't be shown.
// The shell then stops, and says so, unless it has that variable.
func (d Dialect) Require(name string) string {
	const advice = "give it the value that the server has"
	if d == PowerShell {
		return fmt.Sprintf("if (!$env:%[1]s) { throw '%[1]s: %[2]s' }; ", name, advice)
	}
	return fmt.Sprintf(`%[1]s="${%[1]s:?%[2]s}" `, name, advice)
}
