package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

const apiKey = "api-key-4f9a1c"

func TestToolsOutliveATroubledNode(t *testing.T) {
	s, node := st.New(t, ""), st.Chain.NewNode()
	s.Settings["SIGNGUARD_RPC_URL"] = node.URL() + "/" + apiKey
	c := s.Connect(stdio, "", true)
	payment := st.Args{"to": guardtest.NewAddress(), "amount": "0.1"}

	node.RateLimitNext("getMultipleAccounts", 1, 0)
	c.Call("transfer", payment, st.Yes).Want(t, "landed")
	node.RateLimitNext("getMultipleAccounts", 1, time.Hour)
	c.Call("transfer", payment, nil).Says(t, "RPC node: getMultipleAccounts: HTTP 429 Too Many Requests")

	for _, bad := range []struct {
		method string
		result any
		want   string
	}{
		{"getBalance", nil, "the reply lacks a result"},
		{"getBalance", map[string]any{"value": nil}, "the reply lacks a value"},
		{"getTokenAccountsByOwner", nil, "the reply lacks a result"},
		{"getTokenAccountsByOwner", map[string]any{"value": []any{nil}}, "a malformed token account"},
	} {
		node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
			if call.Method == bad.method {
				return guardtest.Reply{Result: bad.result}
			}
			return next(call)
		})
		c.Call("balances", nil, nil).Says(t, bad.want)
	}
	node.Intercept(nil)
	c.Call("balances", nil, nil).Says(t, `"SOL":"9.899995"`)
	for _, unwanted := range []string{apiKey, "jsonrpc.RPCError", "panic"} {
		if strings.Contains(s.Seen.String(), unwanted) {
			t.Errorf("the server showed %q", unwanted)
		}
	}
}

func TestAHugeReplyIsCutOff(t *testing.T) {
	const megabytes = 520
	target, err := url.Parse(st.Chain.URL())
	st.Must(t, err)
	var (
		floods atomic.Bool
		sent   atomic.Int64
	)
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !floods.Load() {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		megabyte := bytes.Repeat([]byte("A"), 1<<20)
		_, err := w.Write([]byte(`{"result":"`))
		for err == nil && sent.Add(1) <= megabytes {
			_, err = w.Write(megabyte)
		}
	}))
	defer node.Close()
	s := st.New(t, "")
	s.Settings["SIGNGUARD_RPC_URL"] = node.URL
	c := s.Connect(stdio, "", true)

	floods.Store(true)
	c.Call("balances", nil, nil).Says(t, "the reply is larger than 32 MiB")
	if sent.Load() > megabytes/4 {
		t.Errorf("the server took %d MB", sent.Load())
	}
	floods.Store(false)
	c.Call("balances", nil, nil).Says(t, `"SOL":"10"`)
}

func TestToolsWorkThroughAFallback(t *testing.T) {
	s, closed := st.New(t, ""), httptest.NewServer(nil)
	closed.Close()
	s.Settings["SIGNGUARD_RPC_URL"] = closed.URL
	s.Settings["SIGNGUARD_FALLBACK_RPC_URLS"] = closed.URL + "/too, " + st.Chain.URL()
	c := s.Connect(stdio, "", true)
	c.Call("transfer", st.Args{"to": guardtest.NewAddress(), "amount": "0.1"}, st.Yes).Want(t, "landed")
	c.Call("balances", nil, nil).Says(t, `"SOL":"9.899995"`)
}
