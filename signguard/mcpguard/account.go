package mcpguard

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"
	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/signguard"
)

// Limits of one identity. Its HTTP requests have a rate, and only they open sessions.
const (
	requestsPerSecond = 50
	requestBurst      = 200
	maxInFlight       = 64
	maxSessions       = 32
)

// An account is what one identity may reach, and how much of the server it is using.
type account struct {
	rights    *signguard.Identity // nil for the host's own user, who may reach everything
	templates []*uritemplate.Template
	requests  *rate.Limiter
	rejected  rejections
	inFlight  atomic.Int32

	mu       sync.Mutex
	sessions []mcp.Session // the least recently used first
}

func newAccount(rights *signguard.Identity) *account {
	a := &account{rights: rights, requests: rate.NewLimiter(requestsPerSecond, requestBurst), rejected: newRejections()}
	if rights != nil {
		for _, uri := range rights.Resources {
			if t, err := uritemplate.New(uri); err == nil && len(t.Varnames()) > 0 {
				a.templates = append(a.templates, t)
			}
		}
	}
	return a
}

func (a *account) hasTool(name string) bool {
	return a.rights == nil || slices.Contains(a.rights.Tools, name)
}

func (a *account) hasPrompt(name string) bool {
	return a.rights == nil || slices.Contains(a.rights.Prompts, name)
}

func (a *account) hasResource(uri string) bool {
	return a.rights == nil || slices.Contains(a.rights.Resources, uri) ||
		slices.ContainsFunc(a.templates, func(t *uritemplate.Template) bool { return t.Regexp().MatchString(uri) })
}

// allows reports whether the identity may make a request. It knows every method that an identity may use.
func (a *account) allows(method string, params mcp.Params) bool {
	if a.rights == nil {
		return true
	}
	switch p := params.(type) {
	case *mcp.CallToolParamsRaw:
		return a.hasTool(p.Name)
	case *mcp.GetPromptParams:
		return a.hasPrompt(p.Name)
	case *mcp.ReadResourceParams:
		return a.hasResource(p.URI)
	case *mcp.SubscribeParams:
		return a.hasResource(p.URI)
	case *mcp.UnsubscribeParams:
		return a.hasResource(p.URI)
	case *mcp.CompleteParams:
		return p.Ref != nil && (p.Ref.Type == "ref/prompt" && a.hasPrompt(p.Ref.Name) || p.Ref.Type == "ref/resource" && a.hasResource(p.Ref.URI))
	case *mcp.SubscriptionsListenParams:
		return p.Notifications == nil || !slices.ContainsFunc(p.Notifications.ResourceSubscriptions, func(uri string) bool { return !a.hasResource(uri) })
	}
	switch method {
	case "initialize", "server/discover", "ping", "logging/setLevel",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"notifications/initialized", "notifications/cancelled", "notifications/progress", "notifications/roots/list_changed":
		return true
	}
	return false
}

// use marks a session as the most recently used. One too many closes the idlest:
// many clients never close theirs, and a refusal would lock them out.
func (a *account) use(session mcp.Session, isNew bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.Index(a.sessions, session); i >= 0 {
		a.sessions = slices.Delete(a.sessions, i, i+1)
	} else if !isNew {
		return
	} else {
		go a.forgetOnceClosed(session)
	}
	if a.sessions = append(a.sessions, session); len(a.sessions) > maxSessions {
		go a.sessions[0].(*mcp.ServerSession).Close()
		a.sessions = slices.Delete(a.sessions, 0, 1)
	}
}

func (a *account) forgetOnceClosed(session mcp.Session) {
	_ = session.(*mcp.ServerSession).Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions = slices.DeleteFunc(a.sessions, func(s mcp.Session) bool { return s == session })
}

// rejections paces the notes on requests that are turned away, so that a flood can't keep the ledger busy.
type rejections struct {
	notes   *rate.Limiter
	unnoted *atomic.Uint64
}

func newRejections() rejections { return rejections{rate.NewLimiter(20, 1000), new(atomic.Uint64)} }
