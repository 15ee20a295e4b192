package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A request is a call of a method, with the reader of its reply.
type request struct {
	method  string
	params  []any
	minSlot uint64 // the oldest state that params ask for
	// read is given each whole reply that has status 200. It must keep none of the body.
	read func(exchange) error
}

// An exchange is an HTTP request with its whole response.
type exchange struct {
	request  *http.Request
	response *http.Response
	body     []byte
}

// post sends a request once.
func (e *endpoint) post(ctx context.Context, r request) *failure {
	var wait time.Duration
	answered := false
	err := e.rpc.RPCCallWithCallback(ctx, r.method, r.params, func(req *http.Request, resp *http.Response) error {
		answered = true
		wait = retryAfter(resp)
		return receive(ctx, req, resp, r.read)
	})
	if err == nil {
		return nil
	}
	if !answered {
		err = transportError(ctx, err)
	}
	return &failure{error: err, cause: causeOf(err, r.minSlot), wait: wait}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// receive checks a response's status and size, and passes its body to read.
func receive(ctx context.Context, req *http.Request, resp *http.Response, read func(exchange) error) error {
	switch {
	case resp.StatusCode/100 == 3 || resp.Request != nil && resp.Request.URL.String() != req.URL.String():
		return errors.New("it redirects elsewhere; configure the final URL")
	case resp.StatusCode != http.StatusOK:
		return newStatusError(req, resp)
	case resp.ContentLength > MaxReply:
		return errTooLarge
	}
	body := buffers.Get().(*bytes.Buffer)
	defer func() {
		body.Reset()
		if body.Cap() <= 1<<20 {
			buffers.Put(body)
		}
	}()
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, MaxReply+1)); err != nil {
		return transportError(ctx, err)
	}
	if body.Len() > MaxReply {
		return errTooLarge
	}
	return read(exchange{req, resp, body.Bytes()})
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
		return errBroken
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
