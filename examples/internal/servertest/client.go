package servertest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/mcpguard"
)

// A Kind is a client library, a protocol version and a transport.
type Kind struct {
	Library      string // "go", "ts1" or "ts2"
	Newest, HTTP bool
}

// EachKind runs a test with every kind of client.
func EachKind(t *testing.T, test func(*testing.T, Kind)) {
	for _, name := range []string{"go-older", "go-newest", "ts1-older", "ts2-older", "ts2-newest"} {
		for _, transport := range []string{"stdio", "http"} {
			library, version, _ := strings.Cut(name, "-")
			t.Run(name+"-"+transport, func(t *testing.T) {
				t.Parallel()
				test(t, Kind{library, version == "newest", transport == "http"})
			})
		}
	}
}

// A Person answers a form. Nil abandons it, with an error in the client.
type Person func(form string) *mcp.ElicitResult

// Says returns a person who always gives one answer.
func Says(action string, approve any) Person {
	return func(string) *mcp.ElicitResult {
		if approve == nil {
			return &mcp.ElicitResult{Action: action}
		}
		return &mcp.ElicitResult{Action: action, Content: map[string]any{"approve": approve}}
	}
}

// Yes approves.
var Yes = Says("accept", true)

// A Client is one connection, for one call at a time.
type Client struct {
	Close func()
	// Kill ends the server's process with no warning. Only the Go client on stdio has it.
	Kill func() error

	server *Server
	call   func(*mcp.CallToolParams) (*mcp.CallToolResult, error)
	person Person
	form   string
}

// Connect connects a client, which declares elicitation if forms is set. On HTTP it needs an identity.
func (s *Server) Connect(kind Kind, identity string, forms bool) *Client {
	c := &Client{server: s}
	var url, credential string
	if kind.HTTP {
		credential = s.Credential(identity)
		url = s.URL()
	}
	if kind.Library == "go" {
		c.connectGo(kind, forms, url, credential)
	} else {
		c.connectTypeScript(kind, forms, url, credential)
	}
	c.Close = sync.OnceFunc(c.Close)
	s.t.Cleanup(c.Close)
	return c
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	r.Close = true // a spare connection would hold the server's shutdown up
	return http.DefaultTransport.RoundTrip(r)
}

// HTTP returns the Go SDK's transport, with a credential.
func HTTP(url, credential string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(credential)}, MaxRetries: -1}
}

func (c *Client) connectGo(kind Kind, forms bool, url, credential string) {
	s := c.server
	var options mcp.ClientOptions
	if forms {
		options.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if answer := c.show(r.Params.Message); answer != nil {
				return answer, nil
			}
			return nil, errors.New("the form was abandoned")
		}
	}
	transport, version := HTTP(url, credential), "2025-11-25"
	if !kind.HTTP {
		cmd := s.Command()
		transport = &mcp.CommandTransport{Command: cmd}
		c.Kill = func() error { return cmd.Process.Kill() }
	}
	if kind.Newest {
		version = "2026-07-28"
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &options).
		Connect(context.Background(), &mcp.LoggingTransport{Transport: transport, Writer: &s.Seen}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	Must(s.t, err)
	if got := session.InitializeResult().ProtocolVersion; got != version {
		s.t.Fatalf("the protocol is %s, want %s", got, version)
	}
	c.call = func(params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
		return session.CallTool(s.t.Context(), params)
	}
	c.Close = func() { _ = session.Close() }
}

func (c *Client) show(form string) *mcp.ElicitResult {
	if c.form = form; c.person == nil {
		c.server.t.Errorf("a form was shown where none should be:\n%s", form)
		return nil
	}
	return c.person(form)
}

// A Reply is what a call came to.
type Reply struct {
	mcpguard.Result
	// Text is the result's text, or the protocol's error.
	Text    string
	IsError bool
	// Form is what the person was shown, and State is its request state, if the client saw one.
	Form, State string
}

// Args are a tool's arguments.
type Args = map[string]any

// Call calls a tool. With no person, a form fails the test.
func (c *Client) Call(tool string, arguments Args, person Person) Reply {
	return c.send(&mcp.CallToolParams{Name: tool, Arguments: arguments}, person)
}

// CallApproved calls a tool as if a person had approved the form with that state.
func (c *Client) CallApproved(tool string, arguments Args, state string) Reply {
	return c.send(&mcp.CallToolParams{Name: tool, Arguments: arguments, RequestState: state, InputResponses: mcp.InputResponseMap{"approval": Yes("")}}, nil)
}

var requestState = regexp.MustCompile(`"requestState":"(\w+)"`)

func (c *Client) send(params *mcp.CallToolParams, person Person) (r Reply) {
	c.person, c.form = person, ""
	from := len(c.server.Seen.String())
	result, err := c.call(params)
	if match := requestState.FindStringSubmatch(c.server.Seen.String()[from:]); match != nil {
		r.State = match[1]
	}
	if r.Form = c.form; err != nil {
		r.Text, r.IsError = err.Error(), true
		return r
	}
	r.Text, r.IsError = result.Content[0].(*mcp.TextContent).Text, result.IsError
	structured, _ := json.Marshal(result.StructuredContent)
	if err := json.Unmarshal(structured, &r.Result); err != nil {
		c.server.t.Errorf("the structured result is not a Result: %v", err)
	}
	return r
}

// Want fails the test unless the reply has the status, and violations with the codes.
func (r Reply) Want(t *testing.T, status signguard.Status, codes ...signguard.Code) Reply {
	t.Helper()
	refusal := &signguard.Refusal{Violations: r.Violations}
	if r.Status != status || r.IsError != (len(codes) > 0) || slices.ContainsFunc(codes, func(code signguard.Code) bool { return !refusal.Has(code) }) {
		t.Errorf("want %s %v, got %s", status, codes, r.Text)
	}
	return r
}

// Says fails the test unless the reply's text has all the parts.
func (r Reply) Says(t *testing.T, parts ...string) Reply {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			t.Errorf("want %q in %s", part, r.Text)
		}
	}
	return r
}
