package mcpguard

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastAnswers is how long calls in flight may still take once the client has closed its end.
const lastAnswers = 2 * time.Second

// Transport returns a transport for [mcp.Server.Run] that speaks as stdio does,
// to one trusted client. The client acts as identity, or as the host's own user
// if that is empty. A malformed or oversized line gets an error, and the session goes on.
func (h *Host) Transport(identity string, r io.Reader, w io.Writer) mcp.Transport {
	return &lines{host: h, identity: identity, r: r, w: w, messages: make(chan jsonrpc.Message), closed: make(chan struct{})}
}

// serveLines is [mcp.Server.Run], except that calls in flight when ctx ends are still answered.
func (h *Host) serveLines(ctx context.Context, identity string, r io.Reader, w io.Writer) error {
	l := h.Transport(identity, r, w).(*lines)
	running, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(ctx, func() {
		l.stopping.Store(true)
		awaitZero(&l.unanswered, h.grace())
		end()
	})()
	if err := h.server.Run(running, l); ctx.Err() == nil {
		return err
	}
	return nil
}

type lines struct {
	host     *Host
	identity string
	r        io.Reader
	w        io.Writer

	messages   chan jsonrpc.Message
	err        error        // why messages is closed
	unanswered atomic.Int64 // calls, other than subscriptions, which never end
	open       sync.Map     // their ids
	stopping   atomic.Bool
	writing    sync.Mutex
	closed     chan struct{}
	closing    sync.Once
}

func (l *lines) Connect(ctx context.Context) (mcp.Connection, error) {
	if l.host.accounts[l.identity] == nil {
		return nil, errors.New("the policy has no such identity; add it there, or serve the host's own user")
	}
	go func() {
		l.err = l.pump(ctx)
		awaitZero(&l.unanswered, lastAnswers)
		close(l.messages)
	}()
	return l, nil
}

func (l *lines) pump(ctx context.Context) error {
	for reader := bufio.NewReaderSize(l.r, 64<<10); ; {
		f, err := readLine(reader, l.host.options.MaxMessage)
		if f.oversized || len(bytes.TrimSpace(f.data)) > 0 {
			if err := l.deliver(ctx, f); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

func (l *lines) deliver(ctx context.Context, f frame) error {
	v := &visit{host: l.host, Caller: Caller{Identity: l.identity}}
	message, rejected := v.inspect(f)
	if rejected != nil {
		v.reject(ctx, rejected)
		return l.send(rejected.reply(f))
	}
	request, isRequest := message.(*jsonrpc.Request)
	if rejected = v.admit(ctx); l.stopping.Load() && isRequest && request.IsCall() {
		rejected = &rejection{code: codeBusy, message: "the server is stopping"}
	}
	if rejected != nil {
		if !isRequest || !request.IsCall() {
			return nil
		}
		return l.encode(&jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: int64(rejected.code), Message: rejected.message}})
	}
	if isRequest {
		if request.Extra = (&mcp.RequestExtra{TokenInfo: v.ticket()}); request.IsCall() && request.Method != listenMethod {
			if _, twice := l.open.LoadOrStore(request.ID, true); !twice {
				l.unanswered.Add(1)
			}
		}
	}
	select {
	case l.messages <- message:
		return nil
	case <-l.closed:
		return io.EOF
	}
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-l.messages:
		if !ok {
			return nil, l.err
		}
		return message, nil
	case <-l.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if _, counted := l.open.LoadAndDelete(response.ID); counted {
			defer l.unanswered.Add(-1)
		}
	}
	return l.encode(message)
}

func (l *lines) encode(message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.send(encoded)
}

func (l *lines) send(line []byte) error {
	line = append(l.host.scrub(line), '\n')
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.w.Write(line)
	return err
}

func (l *lines) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (*lines) SessionID() string { return "" }
