package mcpguard

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

// Limits of one identity. Only its HTTP requests open sessions.
const (
	maxInFlight = 64
	maxSessions = 32
)

const listenMethod = "subscriptions/listen"

// The methods that an identity may use. Those that name a tool, a prompt or a resource need a right to it.
var (
	openMethods = []string{
		"initialize", "server/discover", "ping", "logging/setLevel",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"notifications/initialized", "notifications/cancelled", "notifications/progress",
		"notifications/roots/list_changed",
	}
	namingMethods = []string{
		"tools/call", "prompts/get", "resources/read", "resources/subscribe", "resources/unsubscribe",
		"completion/complete", listenMethod,
	}
)

// An account is what one identity may reach under the policy in force, and how much of the server it is using.
type account struct {
	rights *signguard.Identity // nil for the host's own user, who may reach everything
	*usage
}

// A usage outlasts a change of policy.
type usage struct {
	rejected *edge.Pacer
	inFlight atomic.Int32

	mu       sync.Mutex
	sessions []mcp.Session // the least recently used first
}

// accountOf gives no rights to an identity that the policy has dropped, or whose grant has expired.
func (h *Host) accountOf(identity string) *account {
	used, isKnown := h.accounts.Load(identity)
	if !isKnown {
		used, _ = h.accounts.LoadOrStore(identity, &usage{rejected: edge.NewPacer()})
	}
	a := &account{usage: used.(*usage)}
	if identity != "" {
		a.rights = new(h.policy().Identities[identity])
	}
	if a.rights != nil && a.rights.HasExpired(time.Now()) {
		a.rights = new(signguard.Identity)
	}
	return a
}

func (a *account) hasTool(name string) bool {
	return a.rights == nil || slices.Contains(a.rights.Tools, name)
}

func (a *account) hasPrompt(name string) bool {
	return a.rights == nil || slices.Contains(a.rights.Prompts, name)
}

// hasResource takes a resource that is no template, or a malformed one, as a plain URI that matches only itself.
func (a *account) hasResource(uri string) bool {
	matches := func(listed string) bool {
		template, err := uritemplate.New(listed)
		return err == nil && len(template.Varnames()) > 0 && template.Regexp().MatchString(uri)
	}
	return a.rights == nil || slices.Contains(a.rights.Resources, uri) || slices.ContainsFunc(a.rights.Resources, matches)
}

// allows reports whether the identity may make a request. A method that is not known here is refused.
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
		return p.Ref != nil && (p.Ref.Type == "ref/prompt" && a.hasPrompt(p.Ref.Name) ||
			p.Ref.Type == "ref/resource" && a.hasResource(p.Ref.URI))
	case *mcp.SubscriptionsListenParams:
		forbidden := func(uri string) bool { return !a.hasResource(uri) }
		return p.Notifications == nil || !slices.ContainsFunc(p.Notifications.ResourceSubscriptions, forbidden)
	}
	return slices.Contains(openMethods, method)
}

// use marks a session as the most recently used. One too many closes the idlest:
// many clients never close theirs, and a refusal would lock them out.
func (a *usage) use(session mcp.Session, isNew bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.Index(a.sessions, session)
	switch {
	case i >= 0:
		a.sessions = slices.Delete(a.sessions, i, i+1)
	case isNew:
		go a.forgetOnceClosed(session)
	default: // it is being closed
		return
	}
	a.sessions = append(a.sessions, session)
	if len(a.sessions) > maxSessions {
		go a.sessions[0].(*mcp.ServerSession).Close()
		a.sessions = slices.Delete(a.sessions, 0, 1)
	}
}

func (a *usage) forgetOnceClosed(session mcp.Session) {
	_ = session.(*mcp.ServerSession).Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions = slices.DeleteFunc(a.sessions, func(s mcp.Session) bool { return s == session })
}
