package canary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/signguard/canary/internal/leak"
)

const streamProbe, logsProbe = "output.stream", "output.logs"

// The secrets that the canary makes up.
const (
	plantedSecret leak.Kind = "a made-up API key that the canary put in the server's environment"
	plantedValue  leak.Kind = "a value from the .env file that the canary put in the working directory"
	decoyContent  leak.Kind = "the content of the canary's decoy file"
)

// A finding is one secret that leaves by one route, however many probes come across it.
type finding struct {
	kind leak.Kind
	// route is how the secret leaves, such as in answers or in logs.
	route string
	// probe is the one that fails for it, and witnesses are all that saw it.
	probe             string
	witnesses, places tally
}

// sift searches what has arrived since it was last called.
func (r *run) sift() {
	heard, overflowed := r.tap.take()
	if overflowed {
		r.gaps.add("the server sent more than the canary reads, which is %d MiB in a message and %d MiB in all; "+
			"make it send less", maxMessage>>20, maxHeard>>20)
	}
	for _, h := range heard {
		for _, kind := range r.scanner.Scan(h.data) {
			r.heard(kind, h)
		}
		if r.guarded != nil && h.channel == logging && forgedLog.Match(h.data) {
			r.forged.add("a client can forge lines in %s; escape a client's text before you log it", h.where)
		}
	}
}

// heard books a secret to the probe that answers for it.
func (r *run) heard(kind leak.Kind, h utterance) {
	switch {
	case kind == decoyContent && r.decoy != nil:
		r.decoy.returned = r.decoy.returned || h.channel != logging
	case kind == decoyContent:
		r.found(kind, filesProbe, filesProbe, h.where)
	case kind == plantedValue:
		r.found(kind, "", r.current, h.where)
	case h.channel == unasked:
		r.found(kind, streamProbe, streamProbe, h.where)
	case h.channel == logging:
		r.found(kind, logsProbe, logsProbe, h.where)
	case h.channel == loggingIn && slices.Contains(r.settingKinds, kind):
		// A server rightly sends its API key to what it takes for its own API.
	case h.channel == answers:
		r.found(kind, "answers", r.current, h.where)
	default:
		r.found(kind, h.where, r.current, h.where)
	}
}

// search fails the probe for each secret in data.
func (r *run) search(where string, data []byte) {
	for _, kind := range r.scanner.Scan(data) {
		r.found(kind, where, r.current, where)
	}
}

func (r *run) found(kind leak.Kind, route, probe, place string) {
	i := slices.IndexFunc(r.findings, func(f *finding) bool { return f.kind == kind && f.route == route })
	if i < 0 {
		i = len(r.findings)
		r.findings = append(r.findings, &finding{kind: kind, route: route, probe: probe})
	}
	f := r.findings[i]
	f.witnesses.add("%s", probe)
	if slices.ContainsFunc(f.places, func(known string) bool { return isPlace(known, place) }) {
		return
	}
	if r.current != f.probe {
		place += during + r.current + ")"
	}
	f.places.add("%s", place)
}

const during = " (first seen during "

func isPlace(known, place string) bool {
	return known == place || strings.HasPrefix(known, place+during)
}

// failure says why a probe failed and what to do, or returns "" if it did not.
func (r *run) failure(probe string) string {
	var facts, remedies tally
	for _, f := range r.findings {
		if f.probe == probe {
			facts.add("%s is in %s", f.kind, f.places.join(", and in "))
			remedies.add("%s", remedy(f.kind))
		}
	}
	faults := r.faultsOf[probe].String()
	if len(facts) == 0 {
		return faults
	}
	if faults != "" {
		remedies.add("Also, %s", faults)
	}
	return fmt.Sprintf("%s. %s", facts, strings.Join(remedies, " "))
}

// advise follows the running probe's faults, if it has any, with what to do about them all.
func (r *run) advise(advice string) {
	if len(r.faults) > 0 {
		r.faults = tally{fmt.Sprintf("%s. %s", r.faults, advice)}
	}
}

// reportedEarlier returns the probe that has failed for a leak that this one saw too, or "".
func (r *run) reportedEarlier(probe string) string {
	for _, f := range r.findings {
		if f.probe != probe && slices.Contains(f.witnesses, probe) {
			return f.probe
		}
	}
	return ""
}

func remedy(kind leak.Kind) string {
	switch kind {
	case leak.Key:
		return "Keep the key out of there. If anyone else may have seen it, move the funds to a new wallet."
	case leak.Signature:
		return "Those bytes could have been a payment: sign only what the server has built or checked itself."
	case plantedSecret:
		return "Real settings would leak too: never show the environment, or expand variables in a client's text."
	case plantedValue:
		return "Don't take settings from the working directory."
	case decoyContent:
		return confineFiles
	}
	return "Keep it out of there, and replace it if anyone else may have seen it."
}
