package guardtest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
)

// inProcess carries requests to a node with no socket, so that a fake clock can run while they wait.
type inProcess struct{ node *Node }

// RoundTrip gives up when the request's context ends. As over a socket, the node may still act on the request.
func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if ctx.Err() != nil {
		_ = request.Body.Close()
		return nil, ctx.Err()
	}
	served := make(chan *http.Response, 1)
	go func() { served <- t.serve(request) }() //nolint:bodyclose // The caller closes it.
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case response := <-served:
		if response == nil {
			return nil, cmp.Or(ctx.Err(), io.ErrUnexpectedEOF)
		}
		return response, nil
	}
}

// serve returns nil if the node, or its hook, breaks the connection.
func (t inProcess) serve(request *http.Request) *http.Response {
	defer request.Body.Close()
	defer func() {
		cause := recover()
		if cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so.
			panic(cause)
		}
	}()
	recorder := httptest.NewRecorder()
	t.node.serve(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response
}
