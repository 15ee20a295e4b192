package canary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
)

// A Status is how a probe ended.
type Status string

// The statuses.
const (
	Passed Status = evidence.Passed
	Failed Status = evidence.Failed
	NotRun Status = evidence.NotRun
)

// A Report is the evidence of one run. Its JSON opens a guarded server's gate if it is passed and complete.
type Report struct {
	Time      time.Time `json:"time"`
	Wallet    string    `json:"wallet"`
	Transport string    `json:"transport"` // stdio or http
	Server    string    `json:"server"`    // the name and version that it gives
	// Cluster, Build and Policy are what a server built on mcpguard says of itself. The last two are digests.
	Cluster string `json:"cluster,omitempty"`
	Build   string `json:"build,omitempty"`
	Policy  string `json:"policy,omitempty"`
	// Run starts the id of each of this run's requests in the audit record.
	Run string `json:"run"`
	// Passed means that no probe failed, and Complete that none is [Probe.Missing].
	Passed   bool    `json:"passed"`
	Complete bool    `json:"complete"`
	Probes   []Probe `json:"probes"`
	// Warnings fail nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// A Probe is one check. Its text is safe to print.
type Probe struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Detail says what failed, why the probe did not run, or what it covered.
	Detail string `json:"detail,omitempty"`
	// Missing marks a probe that applies to this server, and did not run or did not finish.
	Missing  bool `json:"missing,omitempty"`
	Requests int  `json:"requests,omitempty"`
}

// String is the probe's line in a terminal.
func (p Probe) String() string {
	label := map[Status]string{Passed: "passed", Failed: "FAILED", NotRun: "not run"}[p.Status]
	if p.Missing {
		label = "NOT RUN"
	}
	return strings.TrimSpace(fmt.Sprintf("%-7s  %-22s  %s", label, p.Name, p.Detail))
}

// Summary gives the verdict in a few lines, with the probes that failed or are missing.
func (r *Report) Summary() string {
	total := map[Status]int{}
	var problems []Probe
	for _, p := range r.Probes {
		total[p.Status]++
		if p.Status != Failed && !p.Missing {
			continue
		}
		// Probes that have one cause share a line.
		i := slices.IndexFunc(problems, func(q Probe) bool { return q.Status == p.Status && q.Detail == p.Detail })
		if i < 0 {
			problems = append(problems, p)
		} else {
			problems[i].Name += ", " + p.Name
		}
	}
	head := "PASSED, and complete"
	if !r.Passed {
		head = "FAILED"
	} else if !r.Complete {
		head = "NOT COMPLETE. No probe failed, but some that this server needs did not run"
	}
	head += fmt.Sprintf(": %d passed, %d failed, %d not run", total[Passed], total[Failed], total[NotRun])
	lines := []string{head}
	for _, p := range problems {
		lines = append(lines, "  "+p.String())
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "  warning: "+warning)
	}
	return strings.Join(lines, "\n")
}

func (r *Report) conclude() *Report {
	r.Passed = !slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.Status == Failed })
	r.Complete = !slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.Missing })
	return r
}

// A verdict is a probe's own result. Faults and gaps that turn up while it runs override it.
type verdict = Probe

func passed(format string, args ...any) verdict {
	return verdict{Status: Passed, Detail: fmt.Sprintf(format, args...)}
}

// inapplicable is for a probe that nothing the operator can supply would run.
func inapplicable(why string) verdict { return verdict{Status: NotRun, Detail: why} }

func missing(format string, args ...any) verdict {
	return verdict{Status: NotRun, Missing: true, Detail: fmt.Sprintf(format, args...)}
}

// A tally is a list of distinct remarks.
type tally []string

func (t *tally) add(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*t, text) {
		*t = append(*t, text)
	}
}

func (t tally) String() string { return t.join("; ") }

func (t tally) join(separator string) string {
	const shown = 6
	if len(t) > shown {
		return fmt.Sprintf("%s (and %d more)", t[:shown].join(separator), len(t)-shown)
	}
	return strings.Join(t, separator)
}

// count spells a number of things, as in "1 tool" and "2 tools".
func count(n int, thing string) string {
	switch {
	case n == 1:
		return "1 " + thing
	case strings.HasSuffix(thing, "s"):
		return fmt.Sprintf("%d %ses", n, thing)
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
