package main

import (
	"net/http"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestDoctorSaysWhenANodeKeepsNoHistory(t *testing.T) {
	c := newClinic(t)
	c.under("").want(t, 0).without(t, "history")
	c.node.SetFaults(guardtest.Faults{NoHistory: 1})
	c.under("").want(t, 0, "SIGNGUARD_RPC_URL keeps no transaction history", "signguard release")

	c.env = append(c.env, "SIGNGUARD_FALLBACK_RPC_URLS="+chain.URL()+"?api-key="+planted)
	c.answers("getSignatureStatuses", guardtest.Reply{Error: &jsonrpc.RPCError{Code: -32602, Message: planted}})
	c.under("").want(t, 0, notFound+" whether", "[redacted]").without(t, planted)
}

func TestDoctorChecksEachFallback(t *testing.T) {
	c, spare := newClinic(t), newClinic(t)
	const name = "URL 2 of SIGNGUARD_FALLBACK_RPC_URLS"
	first := chain.URL() + "?api-key=" + planted
	c.env = append(c.env, "SIGNGUARD_FALLBACK_RPC_URLS="+first+","+spare.node.URL())
	c.under("").want(t, 0, name+" answers, and is on devnet").without(t, "WARNING")

	spare.answers("getGenesisHash", guardtest.Reply{Result: solana.Hash{5}})
	c.under("").want(t, 1, name+": the RPC node is on "+solana.Hash{5}.String())

	echo := &jsonrpc.RPCError{Code: 401, Message: planted}
	spare.answers("getGenesisHash", guardtest.Reply{Status: http.StatusUnauthorized, Error: echo})
	c.under("").want(t, 0, name+" doesn't answer", "HTTP 401").without(t, planted)

	c.env = append(c.env, "SIGNGUARD_SECOND_RPC_URL="+first)
	c.under("second_node = true").want(t, 0, "URL 1 of SIGNGUARD_FALLBACK_RPC_URLS is the second node too")
}
