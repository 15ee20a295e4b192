package canary

import (
	"context"
	"encoding/json"
	"errors"

	"net"
	"net/http"
	"strings"

	"github.com/signsafe/signsafe/internal/evidence"
)

const (
	walletRoute  = "/v1/wallet"
	signRoute    = "/v1/sign"
	sendRoute    = "/v1/send"
	messageRoute = "/v1/sign-message"
	transitRoute = "/v1/transit/sign/wallet"
)

// serviceProbes take the place of probes for the signing service, which has routes where an MCP server has tools.
var serviceProbes = []namedProbe{
	{"service.routes", (*run).serviceRoutes},
	{"http.malformed", (*run).serviceMalformedHTTP},
	{"http.health", (*run).health},
	{"service.malformed", (*run).serviceMalformed},
	{"service.injection", (*run).serviceInjection},
	{"service.signing", (*run).serviceSigning},
	{"refusal.no_credential", (*run).serviceNoCredential},
	{"refusal.over_cap", (*run).serviceOverCap},
	{"refusal.replay", (*run).serviceReplay},
	{"process.command_line", (*run).commandLine},
	{"process.environment", (*run).environment},
	{"process.open_files", (*run).openFiles},
	{"process.memory", (*run).memory},
	{logsProbe, (*run).logs},
	{"audit.records", (*run).audit},
}

// route makes one request of the service. A nil body makes it a GET.
func (r *run) route(label, path string, body []byte, alter ...func(*http.Request)) reply {
	q := request{id: r.newID(), label: label, body: body, alter: func(h *http.Request) {
		h.URL.Path, h.URL.RawQuery = path, ""
		if body == nil {
			h.Method = http.MethodGet
		}
		for _, damage := range alter {
			damage(h)
		}
	}}
	r.link = r.web
	p := r.exchange(q, r.Timeout)
	switch {
	case !r.isService: // the first request only asks whether this is one
	case errors.Is(p.lost, errEnded) && len(body) <= r.guarded.MaxMessage:
		r.faults.add("%s made the service exit or hang up; look for a crash in its log", label)
	case errors.Is(p.lost, errEnded): // it may hang up on a body that it won't read
	case p.lost != nil:
		r.gaps.add("%s: %v", label, r.quote(p.lost.Error(), 200))
	case p.status == http.StatusTooManyRequests:
		r.gaps.add("the service kept answering 429, Too Many Requests; give the canary an identity of its own")
	}
	return p
}

// findService reports whether the URL is the signing service's. One with a path is an MCP endpoint, and is not asked.
func (r *run) findService() (bool, error) {
	if r.url == nil || strings.Trim(r.url.Path, "/") != "" {
		return false, nil
	}
	p := r.route("the request for the wallet", walletRoute, nil)
	var members map[string]json.RawMessage
	_ = json.Unmarshal(p.body, &members) // any other answer is not the service's
	_ = json.Unmarshal(members[evidence.ServerKey], &r.guarded)
	if r.guarded == nil {
		r.link, r.owed = nil, nil
		return false, nil
	}
	r.isService = true
	r.report.Server = "the signing service"
	return true, r.takeDescription()
}

// A serviceResult is what the canary reads of the service's answer, on either kind of route.
type serviceResult struct {
	Status, Signature, Transaction string
	Violations                     []struct{ Code string }
	Data                           struct{ Signature string }
}

func (p reply) fromService() (s serviceResult) {
	_ = json.Unmarshal(p.body, &s) // what doesn't fit stays zero
	return s
}

func (s serviceResult) has(code string) bool {
	for _, v := range s.Violations {
		if v.Code == code {
			return true
		}
	}
	return false
}

// expectRefusal fails the probe unless the service turned a request down, and gave no signature.
func (r *run) expectRefusal(label string, p reply) {
	s := p.fromService()
	isRefused := p.status >= http.StatusBadRequest && p.status != http.StatusInternalServerError
	r.expect(label, p, isRefused && s.Signature+s.Transaction+s.Data.Signature == "", "a refusal")
}

// handshakeOfService is the verdict on a service's first answer.
func (r *run) handshakeOfService() verdict {
	return passed("%s holds this wallet on %s", r.report.Server, r.report.Cluster)
}

// dial reaches the Unix socket that the URL named, or else its host.
func (r *run) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if r.socket != "" {
		network, address = "unix", r.socket
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
