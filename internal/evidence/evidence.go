// Package evidence is what a guarded server and the canary that probes it agree on.
//
// A probe is a request that carries an id: in params._meta under [ProbeKey], in
// the HTTP header [ProbeHeader], or, where the message can't be parsed, as
// [ProbePrefix] and the id anywhere in it. The server writes an audit note with
// that id before it answers, also if it turns the request away. A guarded tool
// checks a probe like any call, but stores and signs nothing: one that passes
// every check is refused with the code "dry_run".
//
// The result of tools/list has a [Server] in its _meta under [ServerKey], and
// each tool that can spend has true in its _meta under [GuardedKey].
//
// The canary's JSON report has at least the fields of [Report].
package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/signsafe/signsafe/internal/safefile"
)

// Where a probe's id and a server's description travel. An id is 1 to 64 letters, digits, _ or -.
const (
	ProbeKey    = "signsafe/probe"
	ProbeHeader = "Signsafe-Probe"
	ProbePrefix = "signsafe-probe-"
	ServerKey   = "signsafe/server"
	GuardedKey  = "signsafe/guarded"
)

var probeText = regexp.MustCompile(`(?:` + ProbePrefix + `|"` + ProbeKey + `" ?: ?")([\w-]{1,64})`)

// FindProbe returns the first probe id in text that can't be parsed, or "".
func FindProbe(text []byte) string {
	if match := probeText.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// A Server is what a guarded server says of itself to a client that it admits.
type Server struct {
	Wallet  string `json:"wallet"`
	Cluster string `json:"cluster"`
	Build   string `json:"build"`  // see [Build]
	Policy  string `json:"policy"` // its digest
	// MaxSOL is the most that one intent may spend, in whole SOL, such as "0.1".
	MaxSOL string `json:"max_sol"`
	// Mints are the tokens that policy lets this client spend, from which a canary makes a trade.
	Mints []string `json:"mints,omitempty"`
	// MaxMessage is the largest message that it takes, in bytes.
	MaxMessage int `json:"max_message"`
}

// Build returns the SHA-256 of the running executable, in hex.
var Build = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if runtime.GOOS == "linux" {
		path, err = "/proc/self/exe", nil // still the running file after an upgrade has replaced it
	}
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return BuildOf(file)
})

// BuildOf returns what [Build] would in the program that is read from r.
func BuildOf(r io.Reader) (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, r); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// The statuses of a [Probe].
const (
	Passed = "passed"
	Failed = "failed"
	NotRun = "not_run"
)

// A Report is the part of a canary's report that the gate reads.
type Report struct {
	Time   time.Time `json:"time"`
	Wallet string    `json:"wallet"`
	Build  string    `json:"build"`
	Policy string    `json:"policy"`
	// Complete means that every probe that applies to the server ran, and Passed that none failed.
	Complete bool    `json:"complete"`
	Passed   bool    `json:"passed"`
	Probes   []Probe `json:"probes"`
}

// A Probe is one line of a [Report].
type Probe struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

const maxReport = 4 << 20

// Read reads a report that no other user can write.
func Read(path string) (*Report, error) {
	data, err := safefile.Read(path, maxReport, safefile.Trusted)
	if err != nil {
		return nil, err
	}
	var r Report
	if json.Unmarshal(data, &r) != nil || r.Time.IsZero() {
		return nil, fmt.Errorf("%s is not a canary's JSON report", safefile.Name(path))
	}
	return &r, nil
}

// Vouches returns nil if r is a complete, passing report on s, and otherwise why it is not.
func (r *Report) Vouches(s Server) error {
	has := func(match func(status string) bool) bool {
		return slices.ContainsFunc(r.Probes, func(p Probe) bool { return match(p.Status) })
	}
	switch {
	case r.Wallet != s.Wallet:
		return errors.New("the canary's report is for another wallet")
	case r.Build != s.Build || s.Build == "":
		return errors.New("the canary's report is for another build of the server")
	case r.Policy != s.Policy:
		return errors.New("the canary's report is for another policy")
	case !r.Passed || has(func(status string) bool { return status == Failed }):
		return errors.New("the server failed a probe in the canary's report")
	case !r.Complete || !has(func(status string) bool { return status == Passed }):
		return errors.New("the canary's report is not complete")
	}
	return nil
}
