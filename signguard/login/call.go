package login

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/signsafe/signsafe/configsafe"
)

// A LoginCall makes one request to the pinned endpoint of a [Login], so a
// challenge's message and nonce come from the same response. Cookies last from a
// login's first call to its second. Errors never quote the URL or the response.
//
// A reply is decoded from JSON, where a field can be a [configsafe.Secret]. A
// *[]byte gets the body as it is.
type LoginCall struct {
	// Header is sent with the request.
	Header http.Header

	ctx      context.Context
	endpoint *configsafe.Endpoint
	client   *http.Client
	used     bool
	err      error
}

// newLoginCalls returns two calls that share their cookies with each other, and with no other login.
func newLoginCalls(ctx context.Context, endpoint *configsafe.Endpoint) (first, second *LoginCall) {
	client := endpoint.Client()
	client.Jar, _ = cookiejar.New(nil) // it has no way to fail
	call := func() *LoginCall {
		return &LoginCall{Header: http.Header{}, ctx: ctx, endpoint: endpoint, client: client}
	}
	return call(), call()
}

// Get requests path, which is below the endpoint's URL and may have a query.
func (c *LoginCall) Get(path string, reply any) error {
	c.err = c.send(http.MethodGet, path, "", nil, reply)
	return c.err
}

// Post sends body to path: as a form if it is [url.Values], and otherwise as JSON.
func (c *LoginCall) Post(path string, body, reply any) error {
	if form, ok := body.(url.Values); ok {
		c.err = c.send(http.MethodPost, path, "application/x-www-form-urlencoded", []byte(form.Encode()), reply)
		return c.err
	}
	data, err := json.Marshal(body)
	if err != nil {
		c.err = fmt.Errorf("encode the request: %w", err)
		return c.err
	}
	c.err = c.send(http.MethodPost, path, "application/json", data, reply)
	return c.err
}

// result is nil only if the call made one request, with success.
func (c *LoginCall) result() error {
	if !c.used && c.err == nil {
		return errors.New("the function made no request; use the LoginCall's Get or Post")
	}
	return c.err
}

// send uses the endpoint's own client, which connects to no other host. The URL may hold a key, so it is taken out
// of every error.
func (c *LoginCall) send(method, path, contentType string, body []byte, reply any) error {
	if c.used || c.client == nil {
		return errors.New("a LoginCall comes from Guard.Login, and makes one request")
	}
	c.used = true
	request, err := http.NewRequestWithContext(c.ctx, method, c.endpoint.URL(path), bytes.NewReader(body))
	if err != nil || strings.Contains(path, "://") && !strings.Contains(path, "?") {
		return errors.New("the request needs a path below the endpoint, such as /auth/init")
	}
	request.Header.Set("Accept", "application/json, */*;q=0.5")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	maps.Copy(request.Header, c.Header)
	response, err := c.client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return err
	}
	defer response.Body.Close()
	return decodeReply(response, reply)
}

// decodeReply quotes nothing of the response, which may hold a credential.
func decodeReply(response *http.Response, reply any) error {
	if status := response.StatusCode; status/100 != 2 {
		return fmt.Errorf("the service answered %d %s", status, http.StatusText(status))
	}
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if raw, ok := reply.(*[]byte); ok && raw != nil {
		*raw = data
		return nil
	}
	if !json.Valid(data) {
		return errors.New("the response is not JSON")
	}
	if json.Unmarshal(data, reply) != nil { // its error may quote a value
		return fmt.Errorf("the response does not fit a %T", reply)
	}
	return nil
}
