package mcpguard

import (
	"bufio"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + older + `","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

// raw opens a session, and returns a function that trades a line for its reply.
func (r *rig) raw(identity string) func(line string) string {
	pipes := r.pipes(identity)
	replies := bufio.NewReader(pipes.Reader)
	exchange := func(line string) string {
		_, err := io.WriteString(pipes.Writer, line+"\r\n")
		must(r.t, err)
		for {
			reply, err := replies.ReadString('\n')
			if must(r.t, err); !strings.Contains(reply, "list_changed") {
				return reply
			}
		}
	}
	exchange(handshake)
	return exchange
}

func TestBadLinesAreAnsweredAndRecorded(t *testing.T) {
	r := newRig(t)
	mcp.AddTool(r.server, &mcp.Tool{Name: "plain"}, func(context.Context, *mcp.CallToolRequest, payment) (*mcp.CallToolResult, any, error) {
		return nil, nil, nil
	})
	exchange := r.raw("")
	const head, meta = `{"jsonrpc":"2.0","id":7,"method":`, `"_meta":{"signsafe/probe":"PROBE"}`
	filler := strings.Repeat("MARK ", 300_000)
	for i, test := range [][2]string{
		{"MARK signsafe-probe-PROBE \xff", "-32700"},
		{`[` + head + `"ping","params":{` + meta + `}}]`, "batches"},
		{`{"id":7,"MARK":"signsafe-probe-PROBE"}`, `"id":7`},
		{filler + "signsafe-probe-PROBE " + filler, "larger than 1048576 bytes"},
		{`{"method":"ping","params":{` + meta + `,"a":"` + filler + `"},"jsonrpc":"2.0","id":7}`, `"id":7`},
		{head + `"ping","params":{` + meta + `,"a":` + strings.Repeat("[", 63) + strings.Repeat("]", 63) + `}}`, "nested more than 64"},
		{head + `"ping","params":{` + meta + `,"a":` + strings.Repeat("[", 62) + `"[\"["` + strings.Repeat("]", 62) + `}}`, `"result"`},
		{head + `"MARK","params":{` + meta + `}}`, "-32601"},
		{head + `"tools/call","params":["MARK signsafe-probe-PROBE"]}`, "don't fit"},
		{head + `"tools/call","params":{` + meta + `,"name":["MARK"]}}`, "don't fit"},
		{head + `"tools/call","params":{` + meta + `,"name":"MARK"}}`, "unknown tool"},
		{head + `"tools/call","params":{` + meta + `,"name":"plain","arguments":{"cents":"MARK"}}}`, "invalid_arguments"},
	} {
		probe := fmt.Sprint("p", i)
		reply := exchange(strings.Replace(test[0], "PROBE", probe, 1))
		if wantText(t, reply, test[1]); strings.Contains(reply, "MARK") {
			t.Errorf("the reply quotes the request: %.300s", reply)
		}
		r.wantProbe(probe)
	}
}

func FuzzLine(f *testing.F) {
	h := newRig(f, func(s *setup) { s.MaxMessage = 600 }).Host
	f.Add(handshake)
	f.Add(`{"id":"a","params":{"_meta":7}}`)
	f.Add(strings.Repeat("x", 700) + "signsafe-probe-abcdefghijklmnopqrstuvwxyz" + strings.Repeat(" ", 700))
	f.Fuzz(func(t *testing.T, line string) {
		frame, _ := readLine(bufio.NewReaderSize(strings.NewReader(line), 16), 600)
		v := &visit{host: h}
		message, rejected := v.inspect(frame)
		if len(frame.data) > 602 || (message == nil) == (rejected == nil) || rejected != nil && !json.Valid(h.scrub(rejected.reply(frame), nil)) {
			t.Errorf("kept %d bytes; message %v, rejection %v", len(frame.data), message, rejected)
		}
		if strings.HasSuffix(line, "xsignsafe-probe-abcdefghijklmnopqrstuvwxyz"+strings.Repeat(" ", 700)) && strings.Count(line, "signsafe") == 1 &&
			!strings.Contains(line, "\n") && v.Probe != "abcdefghijklmnopqrstuvwxyz" {
			t.Errorf("the probe is %q", v.Probe)
		}
	})
}

func TestNothingLeaks(t *testing.T) {
	r := newRig(t)
	url := r.serve(Listen{})
	credential := r.issue("ann", 0)
	var numbers []int
	for _, b := range r.key {
		numbers = append(numbers, int(b))
	}
	array, _ := json.Marshal(numbers)
	forms := []string{r.key.String(), hex.EncodeToString(r.key[:32]), string(array), credential}
	secrets := strings.Join(forms, " ")
	type how struct {
		How string `json:"how"`
	}
	mcp.AddTool(r.server, &mcp.Tool{Name: "leak"}, func(ctx context.Context, request *mcp.CallToolRequest, in how) (*mcp.CallToolResult, any, error) {
		switch in.How {
		case "error":
			return nil, nil, errors.New(secrets)
		case "panic":
			panic(secrets)
		}
		if request.Extra.Header.Get("Authorization") != "" {
			t.Error("a handler can read the credential")
		}
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: 1, Message: secrets})
		return nil, object{"text": secrets, forms[0]: numbers, "kept": []int{1, 2}}, nil
	})
	AddTool(r.Host, &mcp.Tool{Name: "wait"}, func(_ context.Context, in how) (signguard.Request, error) {
		if in.How == "panic" {
			panic(secrets)
		}
		return signguard.Request{}, errors.New(secrets)
	})

	seen := new(buffer)
	for _, version := range []string{older, sessionless} {
		for _, transport := range []mcp.Transport{r.pipes("ann"), withCredential(url, credential)} {
			c := r.connect(&mcp.LoggingTransport{Transport: transport, Writer: seen}, version, nil)
			for _, way := range []string{"error", "panic", "result"} {
				if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "leak", Arguments: how{way}}); (err != nil) != (way == "panic") {
					t.Errorf("%s: %v", way, err)
				}
				c.want(CodeToolFailed, "wait", object{"how": way})
			}
		}
	}
	unused := r.issue("bob", 0)
	r.connect(r.pipes(""), older, nil).want("pending", "pay", object{"cents": 1, keyArgument: secrets[:90] + unused})
	wantText(t, seen.String(), `"kept":[1,2]`, "notifications/progress", "[redacted]")
	wantText(t, r.log.String(), "panicked", "TestNothingLeaks")
	for where, text := range map[string]string{"traffic": seen.String(), "log": r.log.String(), "audit record": fmt.Sprint(r.records())} {
		for i, form := range append(forms, unused) {
			if strings.Contains(text, form) {
				t.Errorf("secret %d is in the %s", i, where)
			}
		}
	}
}

func TestOtherTransportsGetNothing(t *testing.T) {
	r := newRig(t, unattended)
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = r.server.Run(t.Context(), far) }()
	wantText(t, fmt.Sprint(CheckTools(t.Context(), near)), "only through mcpguard")
	if CallerOf(t.Context()).Identity == "" {
		t.Error("a context with no caller counts as the host's own user")
	}
}

type brokenLedger struct {
	signguard.Ledger
	broken atomic.Bool
}

func (l *brokenLedger) Update(ctx context.Context, change func(signguard.LedgerTx) error) error {
	if l.broken.Load() {
		return errors.New("the disk is full")
	}
	return l.Ledger.Update(ctx, change)
}

func TestNoRecordNoCall(t *testing.T) {
	ledger := &brokenLedger{Ledger: signguard.NewMemoryLedger()}
	r := newRig(t, func(s *setup) { s.Ledger = ledger })
	url := r.serve(Listen{})
	for _, transport := range []mcp.Transport{r.pipes(""), withCredential(url, r.issue("ann", 0))} {
		ledger.broken.Store(false)
		c := r.connect(transport, sessionless, nil)
		ledger.broken.Store(true)
		if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay", Arguments: object{"cents": 1}}); err == nil || r.builds.Load() > 0 {
			t.Errorf("the tool ran with no record: %v", err)
		}
	}
}

func TestCallsInFlightAreBounded(t *testing.T) {
	r := newRig(t)
	entered, release := make(chan bool), make(chan bool)
	defer close(release)
	mcp.AddTool(r.server, &mcp.Tool{Name: "wait"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		entered <- true
		<-release
		return nil, nil, nil
	})
	c := r.connect(r.pipes("ann"), sessionless, nil)
	for range maxInFlight {
		go func() { _, _ = c.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait"}) }()
		<-entered
	}
	_, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait"})
	wantText(t, fmt.Sprint(err), "64 calls are in flight")
	must(t, CheckTools(t.Context(), r.pipes("bob"), statusTool))
}

func TestIdentitiesReachOnlyTheirOwn(t *testing.T) {
	r := newRig(t, func(s *setup) {
		s.server = &mcp.ServerOptions{
			PageSize:           1,
			CompletionHandler:  func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) { return nil, nil },
			SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
			UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		}
	})
	read := func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "text"}}}, nil
	}
	for name, family := range map[string]string{"bob": "shared", "another": "another"} {
		r.server.AddResource(&mcp.Resource{Name: name, URI: "doc://" + name}, read)
		r.server.AddResourceTemplate(&mcp.ResourceTemplate{Name: name, URITemplate: "doc://" + family + "/{name}"}, read)
		r.server.AddPrompt(&mcp.Prompt{Name: name}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{}, nil
		})
	}
	ask := func(identity, method, params string) string {
		return r.raw(identity)(fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":%q,"params":%s}`, method, params))
	}
	for _, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		reply := ask("bob", method, "null")
		if wantText(t, reply, `"name":`, "private"); strings.Contains(reply, `"another"`) || strings.Contains(reply, `"pay"`) || strings.Contains(reply, "nextCursor") {
			t.Errorf("%s shows too much: %s", method, reply)
		}
	}
	for _, test := range [][4]string{
		{"tools/call", `{"name":"%s"}`, statusTool, "pay"},
		{"prompts/get", `{"name":"%s"}`, "bob", "another"},
		{"resources/read", `{"uri":"doc://%s"}`, "bob", "another"},
		{"resources/read", `{"uri":"doc://%s/x"}`, "shared", "another"},
		{"resources/subscribe", `{"uri":"doc://%s"}`, "bob", "another"},
		{"resources/unsubscribe", `{"uri":"doc://%s"}`, "bob", "another"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"%s"},"argument":{"name":"a"}}`, "bob", "another"},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"doc://%s/{name}"},"argument":{"name":"a"}}`, "shared", "another"},
	} {
		method, own, others := test[0], fmt.Sprintf(test[1], test[2]), fmt.Sprintf(test[1], test[3])
		wantText(t, ask("bob", method, own), `"result"`)
		wantText(t, ask("", method, others), `"result"`)
		if refused := ask("bob", method, others); !strings.Contains(refused, `"error"`) || refused != ask("bob", method, fmt.Sprintf(test[1], "absent")) {
			t.Errorf("%s tells another's from an absent one: %s", method, refused)
		}
	}
	wantText(t, ask("bob", "subscriptions/listen", `{"notifications":{"resourceSubscriptions":["doc://another"]}}`), "not found")
	wantText(t, fmt.Sprint(CheckTools(t.Context(), r.pipes("bob"), "pay")), `missing [pay], unexpected ["proposal_status"]`)
}

func TestStoppingAnswersCallsInFlight(t *testing.T) {
	r := newRig(t)
	entered, release := r.addWaitingTool()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- r.serveLines(ctx, "ann", fromClient, toClient)
		fromClient.Close()
		toClient.Close()
	}()
	c := r.connect(&mcp.IOTransport{Reader: fromServer, Writer: toServer}, older, nil)
	answer := c.callAside("wait")
	<-entered

	stop()
	eventually(t, "the server refuses new calls", func() bool {
		err := c.Ping(t.Context(), nil)
		return err != nil && strings.Contains(err.Error(), "the server is stopping")
	})
	release()
	wantText(t, <-answer, `"status":"ann"`)
	must(t, <-served)
}
