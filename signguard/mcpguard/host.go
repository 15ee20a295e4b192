package mcpguard

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
	"github.com/signsafe/signsafe/signguard/internal/edge"
)

// Options adjust a [Host]. The zero value serves stdio.
type Options struct {
	// IdentitiesFile holds the hashes of the credentials that HTTP callers present.
	// It is read for each request. See [configsafe.Config.IdentitiesFile].
	IdentitiesFile string
	// CanaryReport is the report that opens the gate; see [signguard.GateMode].
	// It is read for each proposal. See [configsafe.Config.CanaryReport].
	CanaryReport string
	// Settings are those that the guard was built from. A command that a result gives to an operator names them,
	// so that it works in any terminal. A caller over HTTP is told no path.
	Settings *configsafe.Config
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
	policy   func() *signguard.Policy
	redactor *configsafe.Redactor
	options  Options
	logger   *slog.Logger

	gate      *edge.Gate
	screen    *edge.Screen
	strangers *edge.Pacer // of the notes on requests with no identity
	accounts  sync.Map    // the [usage] of each identity
	questions questions
	sequels   sequels
	declines  cache.Map[string, time.Time] // when a call's form was declined
	running   sync.Map                     // the calls in flight that have no idempotency key, by delivery key
	answered  sync.Map                     // the visits that lately gave an outcome, by their [requestName]

	servesHTTP atomic.Bool
	unguarded  mcp.MethodHandler // the server as it was before this host's middleware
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
	if err := edge.CheckPolicyNames(guard.Redactor(), guard.Policy()); err != nil {
		return nil, err
	}
	options.Wait = cmp.Or(options.Wait, 50*time.Second)
	options.MaxMessage = cmp.Or(options.MaxMessage, 1<<20)
	plain := cmp.Or(options.Logger, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	logger := slog.New(guard.Redactor().Handler(plain.Handler()))
	gate, err := edge.NewGate(ctx, guard, options.CanaryReport, cmdline.Writer{Config: options.Settings}, logger)
	if err != nil {
		return nil, err
	}
	h := &Host{
		server: server, guard: guard, policy: edge.Follow(guard), redactor: guard.Redactor(), options: options,
		logger: logger, gate: gate, strangers: edge.NewPacer(),
	}
	h.screen = edge.NewScreen(edge.Config{
		Policy: h.policy, IdentitiesFile: options.IdentitiesFile,
		Gate: gate.WhyShut, Redactor: h.redactor, Logger: logger,
	})
	h.declines.Max = maxQuestions
	h.sequels.replies.Max = keptReplies
	server.AddReceivingMiddleware(h.middleware, h.watchNames)
	h.addProposalTools()
	return h, nil
}
