package mcpguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
)

// Options adjust a [Host]. The zero value serves stdio.
type Options struct {
	// IdentitiesFile holds the hashes of the credentials that HTTP callers present.
	// It is read for each request. See [configsafe.Config.IdentitiesFile].
	IdentitiesFile string
	// CanaryReport is the report that opens the gate; see [signguard.GateMode].
	// It is read for each proposal. See [configsafe.Config.CanaryReport].
	CanaryReport string
	// Logger gets warnings and panics, redacted. Nil writes to standard error.
	Logger *slog.Logger
	// Wait is the longest that a guarded tool takes, apart from the person's answer. Then it
	// reports what it has sent as unknown. Zero is 50 seconds, since clients give up at 60.
	Wait time.Duration
	// MaxMessage is the largest message that a client may send, in bytes. Zero is 1 MiB.
	MaxMessage int
}

// A Host joins an MCP server to a guard. It is safe for concurrent use.
type Host struct {
	server   *mcp.Server
	guard    *signguard.Guard
	policy   signguard.Policy
	redactor *configsafe.Redactor
	options  Options
	logger   *slog.Logger

	about      func() evidence.Server
	accounts   map[string]*account // by identity; it never changes
	strangers  rejections
	questions  questions
	staleWarns rate.Sometimes
	fileWarns  rate.Sometimes
	known      sync.Map // the hashes of the credentials that the redactor has been given
}

// New takes charge of server, and adds the tools proposal_status and
// confirm_proposal. Call it once, after adding any receiving middleware of your own.
func New(ctx context.Context, server *mcp.Server, guard *signguard.Guard, options Options) (*Host, error) {
	if server == nil || guard == nil {
		return nil, errors.New("mcpguard needs a server and a guard")
	}
	if options.Wait < 0 || options.MaxMessage < 0 {
		return nil, errors.New("mcpguard's Wait and MaxMessage can't be negative")
	}
	options.Wait, options.MaxMessage = cmp.Or(options.Wait, 50*time.Second), cmp.Or(options.MaxMessage, 1<<20)
	logger := cmp.Or(options.Logger, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	h := &Host{
		server: server, guard: guard, policy: guard.Policy(), redactor: guard.Redactor(), options: options,
		logger:     slog.New(guard.Redactor().Handler(logger.Handler())),
		accounts:   map[string]*account{"": newAccount(nil)},
		strangers:  newRejections(),
		staleWarns: rate.Sometimes{Interval: 24 * time.Hour},
		fileWarns:  rate.Sometimes{Interval: time.Minute},
	}
	h.about = sync.OnceValue(h.describe)
	for name, identity := range h.policy.Identities {
		h.accounts[name] = newAccount(&identity)
	}
	if err := h.announceGate(ctx); err != nil {
		return nil, fmt.Errorf("record that the gate is off: %w", err)
	}
	server.AddReceivingMiddleware(h.middleware)
	h.addProposalTools()
	return h, nil
}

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
type visit struct {
	Caller
	host            *Host
	anonymous       bool
	method          string
	tool, arguments string

	cancel func()              // ends the call
	asked  *signguard.Proposal // set while its form is open
	lapse  *time.Timer         // cancels the call when that proposal expires
}

func (v *visit) openForm(p *signguard.Proposal) {
	v.asked, v.lapse = p, time.AfterFunc(time.Until(p.Expires), v.cancel)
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
