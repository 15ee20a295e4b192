// Package node calls a Solana JSON-RPC node through a solana-go client, and
// doubts what comes back: a missing, short or oversized answer is an error.
// No error holds the node's URL, which often carries an API key.
package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go/rpc"
	"golang.org/x/sync/errgroup"

	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	// Timeout bounds a call, retries included, unless the caller's deadline is sooner.
	Timeout     = 30 * time.Second
	maxAttempts = 8
)

// JSON-RPC error codes that are acted on.
const (
	codeNoSuchMethod  = -32601
	codeInvalidParams = -32602
	codeUnhealthy     = -32005
	codeBehind        = -32016
	codeNoHistory     = -32011

	codeCleanedUp         = -32001
	codeBlockNotAvailable = -32004
	codeSlotSkipped       = -32007
	codeNotInStorage      = -32009
)

// A Client is safe for concurrent use.
type Client struct {
	rpc      *rpc.Client
	pageSize atomic.Int64 // of getMultipleAccounts
}

// New wraps a solana-go client.
func New(client *rpc.Client) *Client {
	c := &Client{rpc: client}
	c.pageSize.Store(100)
	return c
}

// Endpoints returns a client for each URL that c may ask, each of which asks no other.
// A proof that takes several replies must get them all from one of these.
func (c *Client) Endpoints() []*Client { return []*Client{c} }

// An Error is the node's own refusal of a call. Its Message is safe to print.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Code, e.Message) }

// Unsupported reports whether err says that the node doesn't offer the method, or keeps no history for it.
func Unsupported(err error) bool { return hasCode(err, codeNoSuchMethod, codeNoHistory) }

func hasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// busy is a failure that may pass, after at least the given wait.
type busy struct {
	error
	wait time.Duration
}

// call returns a method's result, which is nil if the node answered null. It tries again while the node is busy.
func call[T any](ctx context.Context, c *Client, method string, params ...any) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		result, err := callOnce[T](ctx, c, method, params)
		if err == nil {
			return result, nil
		}
		if b, ok := errors.AsType[busy](err); ok && attempt < maxAttempts {
			err = b.backOff(ctx, attempt)
		}
		if err != nil {
			return nil, fmt.Errorf("RPC node: %s: %w", method, err)
		}
	}
}

// backOff waits for the next attempt, at least as long as the node asked. It fails at once if ctx would end first.
func (b busy) backOff(ctx context.Context, attempt int) error {
	pause := min(25*time.Millisecond<<attempt, time.Second)
	wait := max(b.wait, pause+rand.N(pause/2))
	deadline, _ := ctx.Deadline()
	if time.Until(deadline) < wait {
		return fmt.Errorf("%w, and there is no time to wait %s for another try", b, wait.Round(time.Millisecond))
	}
	return retry.Sleep(ctx, wait)
}

// must is call for a method that never answers null.
func must[T any](ctx context.Context, c *Client, method string, params ...any) (T, error) {
	result, err := call[T](ctx, c, method, params...)
	if err == nil && result == nil {
		err = incomplete(method, "a result")
	}
	if err != nil {
		return *new(T), err
	}
	return *result, nil
}

func incomplete(method, what string) error {
	return fmt.Errorf("RPC node: %s: the reply lacks %s", method, what)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func callOnce[T any](ctx context.Context, c *Client, method string, params []any) (*T, error) {
	var reply envelope[T]
	answered := false
	err := c.rpc.RPCCallWithCallback(ctx, method, params, func(req *http.Request, resp *http.Response) error {
		answered = true
		if err := checkStatus(req, resp); err != nil {
			return err
		}
		if err := reply.read(ctx, method, resp.Body); err != nil {
			return err
		}
		return reply.check(req, resp)
	})
	if err != nil && !answered {
		err = transportError(ctx, err)
	}
	return reply.Result, err
}

// read decodes a response's body. The envelope keeps none of the buffer, so that can be used again.
func (e *envelope[T]) read(ctx context.Context, method string, from io.Reader) error {
	body := buffers.Get().(*bytes.Buffer)
	defer func() {
		body.Reset()
		if body.Cap() <= 1<<20 {
			buffers.Put(body)
		}
	}()
	if _, err := body.ReadFrom(io.LimitReader(from, MaxReply+1)); err != nil {
		return transportError(ctx, err)
	}
	if body.Len() > MaxReply {
		return errTooLarge
	}
	return e.decode(method, body.Bytes())
}

// check returns the node's own error, made safe to print, and requires any other reply to be to this request.
func (e *envelope[T]) check(req *http.Request, resp *http.Response) error {
	if refusal := e.Error; refusal != nil {
		refusal.Message = safetext.Escape(withoutCredentials(refusal.Message, req), 200)
		if hasCode(refusal, http.StatusTooManyRequests, codeUnhealthy, codeBehind) {
			return busy{refusal, retryAfter(resp)}
		}
		return refusal
	}
	if !hasID(req, e.ID) {
		return errors.New("the reply belongs to another request")
	}
	return nil
}

func checkStatus(req *http.Request, resp *http.Response) error {
	code := resp.StatusCode
	switch {
	case code/100 == 3 || resp.Request != nil && resp.Request.URL.String() != req.URL.String():
		return errors.New("it redirects elsewhere; configure the final URL")
	case code == http.StatusTooManyRequests || code >= 500:
		return busy{fmt.Errorf("HTTP %d %s", code, http.StatusText(code)), retryAfter(resp)}
	case code != http.StatusOK:
		return fmt.Errorf("HTTP %d %s; check the URL and its API key", code, http.StatusText(code))
	case resp.ContentLength > MaxReply:
		return errTooLarge
	}
	return nil
}

func retryAfter(resp *http.Response) time.Duration {
	header := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}

// hasID reports whether id is the one that solana-go gave the request.
func hasID(req *http.Request, id []byte) bool {
	if req.GetBody == nil {
		return len(id) > 0
	}
	body, err := req.GetBody()
	if err != nil {
		return false
	}
	var sent bytes.Buffer
	_, _ = io.Copy(&sent, body) // it is in memory
	_, rest, _ := bytes.Cut(sent.Bytes(), []byte(`"id":`))
	end := bytes.IndexAny(rest, ",}")
	return end > 0 && bytes.Equal(rest[:end], id)
}

// transportError names the kind of failure and drops its text, which holds the URL.
func transportError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name does not resolve")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its TLS certificate is not trusted")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return errors.New("can't connect; check the URL, and that the node is up")
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return errors.New("it did not answer in time")
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return busy{error: errors.New("the connection broke")}
	}
	return errors.New("the request failed; check that the URL is an http or https address of a node")
}

// withoutCredentials masks whatever a node may have echoed from the request's URL and headers.
func withoutCredentials(text string, req *http.Request) string {
	u := req.URL
	password, _ := u.User.Password()
	secrets := []string{u.User.Username(), password}
	secrets = append(secrets, strings.FieldsFunc(u.EscapedPath()+"/"+u.Path+"/"+u.RawQuery, func(r rune) bool {
		return r == '/' || r == '&' || r == '='
	})...)
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	for name, values := range req.Header {
		if name != "Content-Type" && name != "Accept" {
			secrets = append(secrets, strings.Fields(strings.Join(values, " "))...)
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

// Together runs calls at once. The first error cancels the others, and is returned.
func Together(ctx context.Context, calls ...func(context.Context) error) error {
	if len(calls) == 1 {
		return calls[0](ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, call := range calls {
		group.Go(func() error { return call(ctx) })
	}
	return group.Wait()
}
