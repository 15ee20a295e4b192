// This file uses everything that the first release exported from the packages around signguard.

package released

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/canary"
	"github.com/signsafe/signsafe/signguard/ledger"
	"github.com/signsafe/signsafe/signguard/ledger/postgres"
	"github.com/signsafe/signsafe/signguard/ledger/sqlite"
	"github.com/signsafe/signsafe/signguard/mcpguard"
	"github.com/signsafe/signsafe/signguard/operator"
	"github.com/signsafe/signsafe/simulate"
)

// Functions and variables keep their types.

var _ func(
	*mcpguard.Host, *mcp.Tool, func(context.Context, int) (signguard.Request, error),
) = mcpguard.AddTool[int]
var _ func(string, error) error = mcpguard.BadArgument
var _ func(context.Context) mcpguard.Caller = mcpguard.CallerOf
var _ func(context.Context, mcp.Transport, ...string) error = mcpguard.CheckTools
var _ func() error = mcpguard.Harden
var _ func(context.Context, *mcp.Server, *signguard.Guard, mcpguard.Options) (*mcpguard.Host, error) = mcpguard.New
var _ func(context.Context, string, simulate.Cluster, *rpc.Client) (signguard.Policy, error) = operator.LoadPolicy
var _ func(context.Context, operator.Options) (*operator.Setup, error) = operator.Open
var _ func() (string, error) = ledger.DefaultPath
var _ func(context.Context, configsafe.Secret) (ledger.Store, error) = ledger.Open
var _ func(context.Context, string) (*sqlite.Ledger, error) = sqlite.Open
var _ func(context.Context, configsafe.Secret) (*postgres.Ledger, error) = postgres.Open
var _ func(configsafe.Secret) (string, error) = canary.Fingerprint
var _ func(context.Context, canary.Options) (*canary.Report, error) = canary.Run

// Methods keep their signatures, and a method of a value stays one.

var _ interface {
	Handler(context.Context, mcpguard.Listen) (http.Handler, error)
	Serve(context.Context, mcpguard.Listen) error
	Transport(string, io.Reader, io.Writer) mcp.Transport
} = new(mcpguard.Host)

var _ interface {
	AddFlags(*flag.FlagSet)
} = new(mcpguard.Listen)

var _ interface {
	Close() error
} = new(operator.Setup)

var _ interface {
	Close() error
	String() string
	Update(context.Context, func(signguard.LedgerTx) error) error
	View(context.Context, func(signguard.LedgerTx) error) error
} = new(sqlite.Ledger)

var _ interface {
	Close() error
	String() string
	Update(context.Context, func(signguard.LedgerTx) error) error
	View(context.Context, func(signguard.LedgerTx) error) error
} = new(postgres.Ledger)

var _ interface {
	String() string
} = canary.Probe{}

var _ interface {
	Summary() string
} = new(canary.Report)

// Interfaces neither lose a method, which callers need, nor gain one, which implementations lack.

type storeMethods interface {
	Close() error
	String() string
	Update(context.Context, func(signguard.LedgerTx) error) error
	View(context.Context, func(signguard.LedgerTx) error) error
}

var (
	_ storeMethods = ledger.Store(nil)
	_ ledger.Store = storeMethods(nil)
)

// Structs keep their fields' names, types, order and tags, so unkeyed literals, conversions and JSON still work.

var _ mcpguard.Caller = struct {
	Identity string
	Probe    string
}{}

var _ mcpguard.Listen = struct {
	Identity       string
	HTTP           string
	CertFile       string
	KeyFile        string
	BehindTLSProxy bool
	Hosts          []string
	Origins        []string
}{}

// mcpguard.Options has gained a field since the release.
var (
	_ *string        = &new(mcpguard.Options).IdentitiesFile
	_ *string        = &new(mcpguard.Options).CanaryReport
	_ **slog.Logger  = &new(mcpguard.Options).Logger
	_ *time.Duration = &new(mcpguard.Options).Wait
	_ *int           = &new(mcpguard.Options).MaxMessage
)

// mcpguard.Result has gained fields since the release.
var (
	_ *signguard.Status      = &new(mcpguard.Result).Status
	_ *string                = &new(mcpguard.Result).Message
	_ *string                = &new(mcpguard.Result).Signature
	_ *string                = &new(mcpguard.Result).Proposal
	_ *[]signguard.Violation = &new(mcpguard.Result).Violations
	_ *string                = &new(mcpguard.Result).Preview
	_ *[]signguard.Outcome   = &new(mcpguard.Result).Outcomes
	_ *[]string              = &new(mcpguard.Result).Signed
	_ *time.Time             = &new(mcpguard.Result).Expires
	_ *bool                  = &new(mcpguard.Result).Approved
	_ *string                = &new(mcpguard.Result).Token
)

// operator.Options has gained a field since the release.
var (
	_ *[]configsafe.Setting = &new(operator.Options).Settings
	_ *signguard.Approver   = &new(operator.Options).Approver
	_ *[]signguard.Rule     = &new(operator.Options).Rules
	_ **slog.Logger         = &new(operator.Options).Logger
	_ *string               = &new(operator.Options).EnvFile
	_ *[]string             = &new(operator.Options).Environ
	_ *io.Writer            = &new(operator.Options).Stderr
)

// Options has gained fields, so only keyed literals make one.
var (
	_ *solana.PublicKey                       = &new(canary.Options).Wallet
	_ *[]string                               = &new(canary.Options).Command
	_ *[]string                               = &new(canary.Options).Env
	_ *[]string                               = &new(canary.Options).LoginSettings
	_ *string                                 = &new(canary.Options).URL
	_ *configsafe.Secret                      = &new(canary.Options).Credential
	_ *int                                    = &new(canary.Options).PID
	_ *[]string                               = &new(canary.Options).Logs
	_ *func(context.Context, io.Writer) error = &new(canary.Options).Audit
	_ *map[string]json.RawMessage             = &new(canary.Options).Tools
	_ *[]string                               = &new(canary.Options).Forbidden
	_ *[]string                               = &new(canary.Options).Fingerprints
	_ *time.Duration                          = &new(canary.Options).Timeout
	_ *func(canary.Probe)                     = &new(canary.Options).Progress
)

var _ canary.Probe = struct {
	Name     string        `json:"name"`
	Status   canary.Status `json:"status"`
	Detail   string        `json:"detail,omitempty"`
	Missing  bool          `json:"missing,omitempty"`
	Requests int           `json:"requests,omitempty"`
}{}

var _ canary.Report = struct {
	Time      time.Time      `json:"time"`
	Wallet    string         `json:"wallet"`
	Transport string         `json:"transport"`
	Server    string         `json:"server"`
	Cluster   string         `json:"cluster,omitempty"`
	Build     string         `json:"build,omitempty"`
	Policy    string         `json:"policy,omitempty"`
	Run       string         `json:"run"`
	Passed    bool           `json:"passed"`
	Complete  bool           `json:"complete"`
	Probes    []canary.Probe `json:"probes"`
	Warnings  []string       `json:"warnings,omitempty"`
}{}

// Structs that only a keyed literal can make keep their exported fields.
var (
	_                     = mcpguard.Host{}
	_                     = operator.Setup{}
	_ **signguard.Guard   = &new(operator.Setup).Guard
	_ **configsafe.Config = &new(operator.Setup).Config
	_ **rpc.Client        = &new(operator.Setup).RPC
	_                     = sqlite.Ledger{}
	_                     = postgres.Ledger{}
)

// Other types keep their underlying types.
var (
	_ = isString[canary.Status]
)

// Comparable structs stay comparable.
var (
	_ map[mcpguard.Caller]bool
	_ map[mcpguard.Options]bool
	_ map[sqlite.Ledger]bool
	_ map[canary.Probe]bool
)

// Types stay distinct: a switch with one type in two cases doesn't compile.
func _(value any) {
	switch value.(type) {
	case *mcpguard.Caller:
	case *mcpguard.Host:
	case *mcpguard.Listen:
	case *mcpguard.Options:
	case *mcpguard.Result:
	case *operator.Options:
	case *operator.Setup:
	case *ledger.Store:
	case *sqlite.Ledger:
	case *postgres.Ledger:
	case *canary.Options:
	case *canary.Probe:
	case *canary.Report:
	case *canary.Status:
	case *string:
	}
}

// Constants stay constant.
const (
	_ signguard.Code = mcpguard.CodeCouldNotCheck
	_ signguard.Code = mcpguard.CodeDryRun
	_ signguard.Code = mcpguard.CodeInvalidArguments
	_ signguard.Code = mcpguard.CodeToolFailed

	_ canary.Status = canary.Failed
	_ canary.Status = canary.NotRun
	_ canary.Status = canary.Passed
)

func TestOuterConstantsKeepTheirValues(t *testing.T) {
	checkConstants(t, []constant{
		{mcpguard.CodeCouldNotCheck, signguard.Code("could_not_check")},
		{mcpguard.CodeDryRun, signguard.Code("dry_run")},
		{mcpguard.CodeInvalidArguments, signguard.Code("invalid_arguments")},
		{mcpguard.CodeToolFailed, signguard.Code("tool_failed")},

		{canary.Failed, canary.Status("failed")},
		{canary.NotRun, canary.Status("not_run")},
		{canary.Passed, canary.Status("passed")},
	})
}
