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
	return &lines{
		host: h, identity: identity, r: r, w: w,
		messages: make(chan jsonrpc.Message), closed: make(chan struct{}),
	}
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
	err := h.server.Run(running, l)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// lines is a connection with one message on each line.
type lines struct {
	host     *Host
	identity string
	r        io.Reader
	w        io.Writer

	messages   chan jsonrpc.Message
	err        error        // why messages is closed
	unanswered atomic.Int64 // calls, other than subscriptions, which never end
	open       sync.Map     // the visit of each call that has no answer yet, by its id
	stopping   atomic.Bool
	ended      atomic.Bool // the input has ended
	writing    sync.Mutex
	closed     chan struct{}
	closing    sync.Once
}

// Connect starts to read. When the input ends, the calls in flight get a moment to be answered.
func (l *lines) Connect(ctx context.Context) (mcp.Connection, error) {
	_, isListed := l.host.policy().Identities[l.identity]
	if !isListed && l.identity != "" {
		return nil, errors.New("the policy has no such identity; add it there, or serve the host's own user")
	}
	if err := l.host.checkNames(ctx); err != nil {
		return nil, err
	}
	go func() {
		l.err = l.pump(ctx)
		l.ended.Store(true)
		awaitZero(&l.unanswered, lastAnswers)
		close(l.messages)
	}()
	return l, nil
}

// pump delivers each line that is not blank, until the client's end closes.
func (l *lines) pump(ctx context.Context) error {
	reader := bufio.NewReaderSize(l.r, 64<<10)
	for {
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

// deliver passes a message to the SDK, once it is well formed and on record.
func (l *lines) deliver(ctx context.Context, f frame) error {
	v := &visit{host: l.host, Caller: Caller{Identity: l.identity}, arrived: time.Now(), mayBeGone: l.ended.Load}
	message, rejected := v.inspect(f)
	if rejected != nil {
		v.reject(ctx, rejected)
		return l.send(rejected.reply(f), nil)
	}
	request, isRequest := message.(*jsonrpc.Request)
	isCall := isRequest && request.IsCall()
	rejected = v.admit(ctx)
	if isCall && l.stopping.Load() {
		rejected = &rejection{code: codeBusy, message: "the server is stopping"}
	}
	switch {
	case rejected != nil && isCall:
		failure := &jsonrpc.Error{Code: int64(rejected.code), Message: rejected.message}
		return l.encode(&jsonrpc.Response{ID: request.ID, Error: failure}, nil)
	case rejected != nil: // only a call can be answered
		return nil
	case isRequest:
		request.Extra = &mcp.RequestExtra{TokenInfo: v.ticket()}
	}
	if isCall {
		_, repeated := l.open.LoadOrStore(request.ID, v)
		if !repeated && v.method != listenMethod {
			l.unanswered.Add(1)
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

// Write counts a call as answered only once its answer is written, so a shutdown can't cut that off.
func (l *lines) Write(ctx context.Context, message jsonrpc.Message) error {
	answered := new(visit) // an answer to no known call is not taken for a handler's
	if response, ok := message.(*jsonrpc.Response); ok {
		stored, found := l.open.LoadAndDelete(response.ID)
		if found {
			answered = stored.(*visit)
		}
		if found && answered.method != listenMethod {
			defer l.unanswered.Add(-1)
		}
	}
	err := l.encode(message, answered)
	answered.noteDelivery(ctx, err == nil)
	return err
}

func (l *lines) encode(message jsonrpc.Message, answered *visit) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.send(encoded, answered)
}

// send is the only way out, so every line is scrubbed.
func (l *lines) send(line []byte, answered *visit) error {
	line = append(l.host.scrub(line, answered), '\n')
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
