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

	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	// MaxReply is the size limit of one reply. It has room for two of the largest accounts.
	MaxReply = 32 << 20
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

// call returns a method's result, which is nil if the node answered null.
func call[T any](ctx context.Context, c *Client, method string, params ...any) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		result, err := callOnce[T](ctx, c, method, params)
		if err == nil {
			return result, nil
		}
		if b, ok := errors.AsType[busy](err); ok && attempt < maxAttempts {
			backoff := min(25*time.Millisecond<<attempt, time.Second)
			wait := max(b.wait, backoff+rand.N(backoff/2))
			if deadline, _ := ctx.Deadline(); time.Until(deadline) < wait {
				err = fmt.Errorf("%w, and there is no time to wait %s for another try", err, wait.Round(time.Millisecond))
			} else if err = Sleep(ctx, wait); err == nil {
				continue
			}
		}
		return nil, fmt.Errorf("RPC node: %s: %w", method, err)
	}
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
	var reply struct {
		ID     []byte
		Result *T
		Error  *Error
	}
	answered := false
	err := c.rpc.RPCCallWithCallback(ctx, method, params, func(req *http.Request, resp *http.Response) error {
		answered = true
		if err := checkStatus(req, resp); err != nil {
			return err
		}
		body := buffers.Get().(*bytes.Buffer)
		defer func() {
			if body.Reset(); body.Cap() <= 1<<20 {
				buffers.Put(body)
			}
		}()
		if _, err := body.ReadFrom(io.LimitReader(resp.Body, MaxReply+1)); err != nil {
			return transportError(ctx, err)
		}
		if body.Len() > MaxReply {
			return fmt.Errorf("the reply is larger than %d MiB", MaxReply>>20)
		}
		r := &reader{rest: body.Bytes()}
		r.object(func(name []byte) {
			switch string(name) {
			case "id":
				reply.ID = r.raw()
			case "result":
				reply.Result = optional[T](r)
			case "error":
				reply.Error = optional[Error](r)
			}
		})
		if r.peek(); r.bad || len(r.rest) > 0 {
			return errors.New("the reply is not the JSON that this method returns")
		}
		if e := reply.Error; e != nil {
			e.Message = safetext.Escape(withoutCredentials(e.Message, req), 200)
			if e.Code == http.StatusTooManyRequests || e.Code == codeUnhealthy || e.Code == codeBehind {
				return busy{e, retryAfter(resp)}
			}
			return e
		}
		if !hasID(req, reply.ID) {
			return errors.New("the reply belongs to another request")
		}
		return nil
	})
	if err != nil && !answered {
		err = transportError(ctx, err)
	}
	return reply.Result, err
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
		return fmt.Errorf("the reply is larger than %d MiB", MaxReply>>20)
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

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// Together runs calls at once. The first error cancels the others, and is returned.
func Together(ctx context.Context, calls ...func(context.Context) error) error {
	if len(calls) == 1 {
		return calls[0](ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan error, len(calls))
	for _, f := range calls {
		go func() { results <- f(ctx) }()
	}
	var first error
	for range calls {
		if err := <-results; err != nil && first == nil {
			first = err
			cancel()
		}
	}
	return first
}
