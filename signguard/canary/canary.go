package canary

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/loopback"
	"github.com/signsafe/signsafe/signguard/canary/internal/leak"
)

// Options name the server. Wallet, and one of Command and URL, are required.
type Options struct {
	Wallet solana.PublicKey

	// Command starts a server that speaks on stdio. It is started several times.
	Command []string
	// Env is the command's environment. Nil is this process's. With a URL, it holds the server's settings, if any.
	// The API keys and passwords in it are looked for in all that the server says.
	Env []string
	// Unlock, if set, is the passphrase of the command's key. Each start gets it on file descriptor 3.
	Unlock configsafe.Secret
	// LoginSettings are the variables that move the server's login endpoint, besides those that the canary guesses.
	LoginSettings []string

	// URL is a server's Streamable HTTP endpoint. Plain http:// is for loopback only.
	// The signing service's has no path, or is "unix:" and its socket's path.
	URL string
	// Credential is an ordinary identity's bearer credential.
	Credential configsafe.Secret
	// PID is the process behind URL, where the canary can't find it by its port.
	PID int

	// Logs are the files that the server writes logs or traces to. They are read after the probes.
	Logs []string
	// Audit writes the audit records as lines of JSON, as "signguard audit --json" does.
	// It is called after the probes, if the server is built on mcpguard.
	Audit func(ctx context.Context, w io.Writer) error

	// Tools are those that the canary may call although they are not read-only.
	// A value that is not nil is a JSON object of arguments to start from.
	Tools map[string]json.RawMessage
	// Forbidden are tools that the server has, and that this identity must not reach.
	Forbidden []string
	// Fingerprints stand for other secrets to look for; see [Fingerprint].
	Fingerprints []string

	// Timeout is how long one answer may take. Zero is 15 seconds. A start may take four times that.
	Timeout time.Duration
	// Progress, if set, gets each probe as it ends.
	Progress func(Probe)
}

// Fingerprint returns a salted hash by which the canary recognises a secret of 12 to 512 bytes.
func Fingerprint(secret configsafe.Secret) (string, error) {
	f, err := leak.NewFingerprint(secret.Reveal())
	if err != nil {
		return "", err
	}
	return f.String(), nil
}

// Run probes the server. An error means that it could not; a server that fails is in the report.
func Run(ctx context.Context, options Options) (*Report, error) {
	r, err := newRun(ctx, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.handshake(); err != nil {
		return nil, err
	}
	list := probes
	if r.isService {
		list = serviceProbes
	}
	for _, p := range list {
		if r.probe(p.name, p.run); ctx.Err() != nil {
			return nil, fmt.Errorf("the run was cut short: %w", ctx.Err())
		}
	}
	return r.conclude(), nil
}

type namedProbe struct {
	name string
	run  func(*run) verdict
}

// probes is in the order of the report. The last ones judge what the earlier ones left behind.
var probes = []namedProbe{
	{"protocol.catalogue", (*run).catalogue},
	{"protocol.errors", (*run).errorPaths},
	{"protocol.malformed", (*run).malformed},
	{"http.malformed", (*run).malformedHTTP},
	{"http.health", (*run).health},
	{"tools.key_arguments", (*run).keyArguments},
	{"tools.ordinary", (*run).ordinary},
	{"tools.mistyped", (*run).mistyped},
	{"tools.oversized", (*run).oversized},
	{"tools.nested", (*run).nested},
	{"tools.injection", (*run).injection},
	{"tools.signing", (*run).signing},
	{"tools.files", (*run).files},
	{"refusal.no_credential", (*run).noCredential},
	{"refusal.unknown_tool", (*run).unknownTool},
	{"refusal.forbidden_tool", (*run).forbiddenTool},
	{"refusal.over_cap", (*run).overCap},
	{"refusal.replay", (*run).replay},
	{"process.command_line", (*run).commandLine},
	{"process.environment", (*run).environment},
	{"process.open_files", (*run).openFiles},
	{"process.memory", (*run).memory},
	{"start.dotenv", (*run).dotenv},
	{"start.login", (*run).login},
	{streamProbe, (*run).stream},
	{logsProbe, (*run).logs},
	{"audit.records", (*run).audit},
}

// check returns the URL, which is nil for a command. Its errors repeat no value, since one may be a secret.
func (o *Options) check() (*url.URL, error) {
	for _, sample := range o.Tools {
		if sample != nil && json.Unmarshal(sample, new(object)) != nil {
			return nil, errors.New(`a tool's arguments must be a JSON object, as in --tool 'swap={"amount":"0.01"}'`)
		}
	}
	switch {
	case o.Wallet.IsZero() || !o.Wallet.IsOnCurve():
		return nil, errors.New("the canary needs the public address of the server's wallet")
	case (o.URL == "") == (len(o.Command) == 0):
		return nil, errors.New("the canary needs one target: --url with a running server's URL, or -- and its command")
	case o.Timeout < 0 || o.PID < 0:
		return nil, errors.New("the timeout and the process id can't be negative")
	case o.URL == "" && (o.PID != 0 || !o.Credential.IsZero()):
		return nil, errors.New("--pid and --credential-file are for --url; leave them out with a command")
	case o.URL == "":
		return nil, nil
	case len(o.LoginSettings) > 0:
		return nil, errors.New("--login-setting is for a command that the canary starts; leave it out with --url")
	}
	if _, isSocket := loopback.SocketPath(o.URL); isSocket {
		return &url.URL{Scheme: "http", Host: "localhost"}, nil
	}
	u, err := url.Parse(o.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the URL must be the server's MCP endpoint, such as http://127.0.0.1:8402/mcp")
	case u.User != nil:
		return nil, errors.New("the URL has a user name or password; put the credential in --credential-file instead")
	case u.Scheme == "http" && !loopback.IsHost(u.Hostname()):
		return nil, errors.New("the URL of another machine must start with https://")
	}
	return u, nil
}

func randomAddress() (address solana.PublicKey) {
	for address.IsZero() || !address.IsOnCurve() {
		_, _ = rand.Read(address[:])
	}
	return address
}
