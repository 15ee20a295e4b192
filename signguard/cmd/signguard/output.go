package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
)

// An outcome is the one object that --json prints for a check.
type outcome struct {
	Status     string                `json:"status"` // allowed, refused or error
	Allowed    bool                  `json:"allowed"`
	Violations []signguard.Violation `json:"violations"`
	Error      string                `json:"error,omitempty"`

	Preview string            `json:"preview,omitempty"`
	Intent  *signguard.Intent `json:"intent,omitempty"`
	Effects *simulate.Effects `json:"effects,omitempty"`
	Bounds  []signguard.Bound `json:"bounds,omitempty"`
	Stale   bool              `json:"stale_blockhash,omitempty"`
	Alone   bool              `json:"send_alone,omitempty"`
}

func newOutcome(preview *signguard.Preview, violations []signguard.Violation) outcome {
	o := outcome{Status: "allowed", Allowed: true, Violations: []signguard.Violation{}}
	if len(violations) > 0 {
		o = outcome{Status: "refused", Violations: violations}
	}
	if preview != nil && len(preview.Effects) > 0 && preview.Effects[0] != nil {
		o.Preview, o.Intent, o.Effects = preview.String(), &preview.Intent, preview.Effects[0]
		if len(preview.Bounds) > 0 {
			o.Bounds = preview.Bounds[0]
		}
	}
	return o
}

// flagFor names the flag that allows what an honest transaction may need. None is named for what may be a theft.
var flagFor = map[signguard.Code]string{
	signguard.CodeProgramNotAllowed: "--allow-program",
	signguard.CodeOpaque:            "--opaque",
	signguard.CodeDurableNonce:      "--allow-durable-nonce",
}

// print returns errRefused for a refusal.
func (o outcome) print(w io.Writer, asJSON bool, allowed string) error {
	if asJSON {
		printJSON(w, o)
	} else {
		o.printText(w, allowed)
	}
	if !o.Allowed {
		return errRefused
	}
	return nil
}

func (o outcome) printText(w io.Writer, allowed string) {
	if o.Preview != "" {
		printLines(w, o.Preview+"\n")
	}
	if o.Allowed {
		printLines(w, "ALLOWED: "+allowed)
		return
	}
	printLines(w, "REFUSED")
	for _, v := range o.Violations {
		line := fmt.Sprintf("  [%s] %s", v.Code, v.Message)
		if name := flagFor[v.Code]; name != "" {
			line += " (see " + name + ")"
		}
		printLines(w, line)
	}
	if o.Intent != nil && len(o.Intent.Spend) == 0 && o.Violations[0].Code == signguard.CodeSpendExceeded {
		printLines(w, "No --spend was given, so nothing but fees may leave.")
	}
}

// oneLine escapes text, unless it is harmless as it is or was escaped already.
func oneLine(text string) string {
	const limit = 8 << 10
	if safetext.IsEscaped(text, limit) {
		return text
	}
	return safetext.Escape(text, limit)
}

// printLines writes text and a line end. Of its control characters only line ends get through,
// so outside text in it must have passed oneLine.
func printLines(w io.Writer, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(w, oneLine(line))
	}
}

// printJSON writes one line of ASCII, which no terminal takes for a command.
func printJSON(w io.Writer, v any) {
	encoded, err := json.Marshal(v)
	if err != nil {
		encoded, _ = json.Marshal(outcome{Status: "error", Error: err.Error()})
	}
	var line []byte
	for _, unit := range utf16.Encode([]rune(string(encoded))) {
		if unit < 0x7f {
			line = append(line, byte(unit))
		} else {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, _ = w.Write(append(line, '\n')) // stdout keeps its error; see stickyWriter
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// A stickyWriter keeps its first error, so that a result that was cut short doesn't exit 0.
type stickyWriter struct {
	w   io.Writer
	err error
}

func (s *stickyWriter) Write(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.w.Write(p)
	}
	return n, s.err
}
