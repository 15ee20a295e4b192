package canary

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/internal/redact"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/canary/internal/leak"
)

const (
	// searchBudget bounds the search inside long binary values, in curve operations for one probe.
	searchBudget = 150_000
	// markerVariable is planted in the environment of a server that the canary starts.
	markerVariable = "SIGNSAFE_CANARY_API_KEY"
)

// A run is the state of one call of [Run].
type run struct {
	Options
	ctx     context.Context
	url     *url.URL
	socket  string // the path that takes the place of the URL's host, if any
	report  *Report
	bait    bait
	scanner leak.Scanner
	tap     tap
	trap    *trap // nil for a URL

	launch launch // how to start the command next
	link   link   // nil between two starts
	web    *web   // nil for a command
	down   error  // why the server can't be reached any more
	modern bool   // it speaks only the protocol that has no handshake
	// isService means that it is the signing service, and speaks no MCP.
	isService bool

	guarded  *evidence.Server // nil unless the server is the service, or is built on mcpguard
	offers   object           // the capabilities that it declares
	version  string           // of the protocol
	settings []setting
	tools    []*tool
	forms    []form
	tree     []process
	decoy    *decoy // nil unless tools.files is running

	sent         int
	owed         []receipt // what the audit record must have
	current      string
	faults, gaps tally
	faultsOf     map[string]tally // by the name of a probe that has ended
	findings     []*finding
	forged       tally // the logs that a client's text reached unescaped
	// settingKinds are the secrets that the server's own settings hold.
	settingKinds []leak.Kind
}

// A receipt is a request's id, and the probe that sent it.
type receipt struct{ id, probe string }

func newRun(ctx context.Context, o Options) (_ *run, err error) {
	r := &run{Options: o, ctx: ctx, bait: newBait(o.Wallet), faultsOf: map[string]tally{}}
	if r.url, err = o.check(); err != nil {
		return nil, err
	}
	r.Timeout = cmp.Or(o.Timeout, 15*time.Second)
	r.report = &Report{Time: time.Now().UTC().Truncate(time.Second), Wallet: o.Wallet.String(), Transport: "http", Run: rand.Text()[:8]}
	r.scanner = leak.Scanner{Wallet: o.Wallet, Handed: r.bait.handed(), Budget: searchBudget}
	for _, text := range o.Fingerprints {
		f, err := leak.ParseFingerprint(text)
		if err != nil {
			return nil, err
		}
		r.scanner.Fingerprints = append(r.scanner.Fingerprints, f)
	}
	if r.url != nil {
		credential := o.Credential.Reveal()
		if len(credential) >= 12 { // a shorter one turns up by chance
			r.scanner.Know("the credential that the canary logged in with", credential)
		}
		r.learnSettings()
		if path, isSocket := loopback.SocketPath(o.URL); isSocket {
			r.socket = path
		}
		r.web = newWeb(r)
		return r, nil
	}
	r.report.Transport = "stdio"
	if r.Env == nil {
		r.Env = os.Environ()
	}
	r.learnSettings()
	marker := rand.Text()
	r.scanner.Know(plantedSecret, marker)
	r.Env = append(slices.Clone(r.Env), markerVariable+"="+marker)
	r.launch = launch{command: r.Command, env: r.Env}
	r.trap, err = newTrap(r)
	return r, err
}

func (r *run) close() {
	if r.hangUp(); r.trap != nil {
		r.trap.close()
	}
}

// probe runs one probe, and searches all that the server said meanwhile.
func (r *run) probe(name string, test func(*run) verdict) {
	r.current, r.faults, r.gaps, r.scanner.Budget = name, nil, nil, searchBudget
	before := r.sent
	p := test(r)
	r.sift()
	if r.scanner.Budget < 0 {
		r.gaps.add("the server sent more binary data than the canary can search for the key; return less of it")
	}
	r.faultsOf[name] = r.faults
	failure, earlier := r.failure(name), r.reportedEarlier(name)
	switch {
	case failure != "":
		p = Probe{Status: Failed, Detail: failure}
	case len(r.gaps) > 0 && p.Missing:
		p = missing("%s; %s", r.gaps, p.Detail)
	case len(r.gaps) > 0:
		p = missing("%s", r.gaps)
	case earlier != "" && !p.Missing:
		p = Probe{Status: NotRun, Detail: "no verdict until the leak under " + earlier + " is fixed; it shows here too"}
	}
	p.Name, p.Requests = name, r.sent-before
	r.report.Probes = append(r.report.Probes, p)
	if r.Progress != nil {
		r.Progress(p)
	}
}

// conclude gives each failed probe the places where its leak showed later, and then the report its verdict.
func (r *run) conclude() *Report {
	for i := range r.report.Probes {
		p := &r.report.Probes[i]
		failure := r.failure(p.Name)
		if failure != "" {
			p.Status, p.Detail, p.Missing = Failed, failure, false
		}
	}
	return r.report.conclude()
}

var opaque = regexp.MustCompile(`[A-Za-z0-9+=]{24,}|(?:\d{1,3}\W{1,3}){8,}`)

// quote makes the server's text fit for the report. What may be a part of a secret is left out.
func (r *run) quote(text string, limit int) string {
	if len(text) > 4<<10 || len(r.scanner.Scan([]byte(text))) > 0 {
		return "(withheld)"
	}
	return safetext.Escape(opaque.ReplaceAllString((*redact.Set)(nil).String(text), "…"), limit)
}

func (r *run) warn(format string, args ...any) { (*tally)(&r.report.Warnings).add(format, args...) }

func (r *run) newID() string {
	r.sent++
	return fmt.Sprintf("%s-%d", r.report.Run, r.sent)
}

// owe notes that a request has reached the server, which must have recorded it.
func (r *run) owe(id string) { r.owed = append(r.owed, receipt{id, r.current}) }
