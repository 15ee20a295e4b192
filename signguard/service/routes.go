package service

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/watch"
)

// The names that an identity's tools must have for the routes that sign transactions.
const (
	signTool = "sign"
	sendTool = "send"
)

const (
	healthPath    = "/healthz"
	proposalsPath = "/v1/proposals/"
	transitPath   = "/v1/transit/"
)

// A route is one method on one path. Only a proposal's paths have a part that varies, which is {id}.
type route struct {
	method, path string
	// tool is what the identity needs in its tools, if anything.
	tool  string
	serve func(*visit)
}

var routes = []route{
	{http.MethodGet, "/v1/wallet", "", (*visit).wallet},
	{http.MethodPost, "/v1/sign", signTool, (*visit).submit},
	{http.MethodPost, "/v1/send", sendTool, (*visit).submit},
	{http.MethodPost, "/v1/sign-message", "", (*visit).signMessage},
	{http.MethodGet, proposalsPath + "{id}", "", (*visit).status},
	{http.MethodPost, proposalsPath + "{id}/confirm", "", (*visit).confirm},
	{http.MethodPost, proposalsPath + "{id}/cancel", "", (*visit).cancel},
	{http.MethodGet, transitPath + "keys/wallet", "", (*visit).transitKey},
	{http.MethodPost, transitPath + "sign/wallet", "", (*visit).transitSign},
	{http.MethodPut, transitPath + "sign/wallet", "", (*visit).transitSign},
	{http.MethodGet, "/v1/openapi.json", "", (*visit).openAPI},
	{http.MethodGet, watch.MetricsPath, "", (*visit).metrics},
}

// findRoute returns a request's route, or else the methods that its path has. Unlike http.ServeMux it never redirects,
// and leaves the answer for a wrong path to the caller, which must record it.
func findRoute(r *http.Request) (found *route, methods []string) {
	path := r.URL.Path
	if rest, isProposal := strings.CutPrefix(path, proposalsPath); isProposal {
		id, _, _ := strings.Cut(rest, "/")
		r.SetPathValue("id", id)
		path = proposalsPath + "{id}" + rest[len(id):]
	}
	for i, candidate := range routes {
		if candidate.path != path {
			continue
		}
		if candidate.method == r.Method {
			return &routes[i], nil
		}
		methods = append(methods, candidate.method)
	}
	return nil, methods
}

// may reports whether the identity has a tool under the policy now in force.
func (v *visit) may(tool string) bool {
	return slices.Contains(v.guard.Policy().Identities[v.identity].Tools, tool)
}

// wallet also tells a canary what its report must be about.
func (v *visit) wallet() {
	reply := map[string]any{"address": v.guard.Wallet(), "cluster": v.guard.Cluster()}
	if v.probe() != "" {
		server := v.gate.Server()
		server.MaxMessage = maxBody
		reply[evidence.ServerKey] = server
	}
	v.write(http.StatusOK, reply)
}

//go:embed openapi.json
var description []byte

func (v *visit) openAPI() { v.write(http.StatusOK, json.RawMessage(description)) }

func (v *visit) metrics() { v.watcher.ServeMetrics(v.w, v.r) }

// health needs no credential.
func (v *visit) health() {
	v.noteProbe("health")
	edge.SetHeaders(v.w)
	_, _ = v.w.Write([]byte("ok\n"))
}

// noteProbe records a canary's request for a page that needs no credential, since the canary looks for each one.
func (v *visit) noteProbe(page string) {
	if v.probe() != "" && v.account().rejected.Allow() {
		_ = v.note("", page)
	}
}
