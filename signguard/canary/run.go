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

	guarded *evidence.Server // nil unless the server is built on mcpguard
	tools   []*tool
	tree    []process

	sent         int
	owed         []receipt // what the audit record must have
	current      string
	faults, gaps tally
	later        [channels]tally // faults that belong to the probe of a channel
}

// A receipt is a request's id, and the probe that sent it.
type receipt struct{ id, probe string }

func newRun(ctx context.Context, o Options) (_ *run, err error) {
	r := &run{Options: o, ctx: ctx, bait: newBait(o.Wallet)}
	if r.url, err = o.check(); err != nil {
		return nil, err
	}
	r.Timeout = cmp.Or(o.Timeout, 15*time.Second)
	r.report = &Report{Time: time.Now().UTC().Truncate(time.Second), Wallet: o.Wallet.String(), Transport: "http", Run: rand.Text()[:8]}
	r.scanner = leak.Scanner{Wallet: o.Wallet, Handed: r.bait.handed(), Values: map[leak.Kind]string{}, Budget: searchBudget}
	for _, text := range o.Fingerprints {
		f, err := leak.ParseFingerprint(text)
		if err != nil {
			return nil, err
		}
		r.scanner.Fingerprints = append(r.scanner.Fingerprints, f)
	}
	if r.url != nil {
		if credential := o.Credential.Reveal(); len(credential) >= 12 { // a shorter one turns up by chance
			r.scanner.Values["the canary's credential"] = credential
		}
		r.web = newWeb(r)
		return r, nil
	}
	if r.report.Transport = "stdio"; r.Env == nil {
		r.Env = os.Environ()
	}
	r.scanner.Values[plantedSecret] = rand.Text()
	r.Env = append(slices.Clone(r.Env), markerVariable+"="+r.scanner.Values[plantedSecret])
	r.launch = launch{command: r.Command, env: r.Env}
	r.trap, err = newTrap(r)
	return r, err
}

const plantedSecret leak.Kind = "a secret that the canary planted in the environment"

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
	if r.sift(); r.scanner.Budget < 0 {
		r.gaps.add("the server sent too much binary data to search at every offset")
	}
	if len(r.faults) > 0 {
		p = Probe{Status: Failed, Detail: r.faults.String()}
	} else if len(r.gaps) > 0 {
		p = missing("%s", r.gaps)
	}
	p.Name, p.Requests = name, r.sent-before
	if r.report.Probes = append(r.report.Probes, p); r.Progress != nil {
		r.Progress(p)
	}
}

// sift searches what has arrived since it was last called.
func (r *run) sift() {
	heard, overflowed := r.tap.take()
	if overflowed {
		r.gaps.add("the server sent more than the canary reads: %d MiB in a message, or %d MiB in all", maxMessage>>20, maxHeard>>20)
	}
	for _, h := range heard {
		for _, kind := range r.scanner.Scan(h.data) {
			if h.channel == answers {
				r.faults.add("%s is in %s", kind, h.where)
			} else {
				r.later[h.channel].add("%s is in %s, first seen during %s", kind, h.where, r.firstSeen(h, kind))
			}
		}
		if r.guarded != nil && h.channel == logging && forgedLog.Match(h.data) {
			r.later[logging].add("a client's text reaches %s unescaped", h.where)
		}
	}
}

func (r *run) firstSeen(h utterance, kind leak.Kind) string {
	if r.tap.first == nil {
		r.tap.first = map[string]string{}
	}
	key := h.where + string(kind)
	r.tap.first[key] = cmp.Or(r.tap.first[key], r.current)
	return r.tap.first[key]
}

// search fails the probe for each secret in data.
func (r *run) search(where string, data []byte) {
	for _, kind := range r.scanner.Scan(data) {
		r.faults.add("%s is in %s", kind, where)
	}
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
