package mcpguard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard"
)

// A Caller is who made the request that a handler is serving.
type Caller struct {
	// Identity is a name in the policy. It is empty only for the host's own user, on stdio.
	Identity string
	// Probe is set if a canary is testing the server. A guarded tool then stores and
	// signs nothing; a handler with effects of its own should leave them out too.
	Probe string
}

// CallerOf returns the caller of any handler of a hosted server. In any other
// context it returns an identity that no policy can list.
func CallerOf(ctx context.Context) Caller {
	if v, ok := ctx.Value(visitKey{}).(*visit); ok {
		return v.Caller
	}
	return Caller{Identity: "(nobody)"}
}

// A visit is one message that a transport of ours has let in. No client can make one.
//
// The transport inspects and records it (inbound.go), the SDK passes it to the middleware, which holds it to its
// identity's rights (middleware.go), and the answer is scrubbed on its way out (outbound.go).
type visit struct {
	Caller
	host            *Host
	anonymous       bool // it has no valid credential, so its empty Identity is not the host's own user
	method          string
	tool, arguments string
	dispatched      atomic.Bool // the SDK has passed it to the middleware
	arrived         time.Time
	// mayBeGone reports that the client has closed its end of the connection.
	mayBeGone func() bool
	delivery  delivery

	cancel func()              // ends the call
	asked  *signguard.Proposal // set while its form is open
	lapse  *time.Timer         // cancels the call when that proposal expires
}

func (v *visit) account() *account { return v.host.accountOf(v.Identity) }

// openForm keeps a client that never answers from holding the call past the proposal's life.
func (v *visit) openForm(p *signguard.Proposal) {
	v.asked = p
	v.lapse = time.AfterFunc(time.Until(p.Expires), v.cancel)
}

func (v *visit) closeForm() {
	if v.asked != nil {
		v.asked = nil
		v.lapse.Stop()
	}
}

type visitKey struct{}

const visitField = "signsafe/visit"

// ticket carries the visit through the SDK, which also binds a session to its UserID.
func (v *visit) ticket() *auth.TokenInfo {
	return &auth.TokenInfo{UserID: v.Identity, Extra: map[string]any{visitField: v}}
}

// visitOf returns nil for a request that came by a transport that is not this host's.
func (h *Host) visitOf(request mcp.Request) *visit {
	if extra := request.GetExtra(); extra != nil && extra.TokenInfo != nil {
		if v, ok := extra.TokenInfo.Extra[visitField].(*visit); ok && v.host == h {
			return v
		}
	}
	return nil
}

// note adds to the audit chain, even if the client has gone.
func (h *Host) note(ctx context.Context, v *visit, status signguard.Status, detail string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	err := h.guard.Note(ctx, signguard.Note{
		Identity: v.Identity, Anonymous: v.anonymous, Probe: credentials.Mask(v.Probe), Status: status,
		Tool: credentials.Mask(v.tool), Arguments: credentials.Mask(v.arguments), Detail: credentials.Mask(detail),
	})
	if err != nil {
		h.logger.WarnContext(ctx, "mcpguard could not write to the audit record", "error", err)
	}
	return err
}

// refused notes why a visit ends. A failure to record changes nothing, since nothing is done.
func (h *Host) refused(ctx context.Context, v *visit, why string) {
	_ = h.note(ctx, v, signguard.StatusRefused, why)
}
