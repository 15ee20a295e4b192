package realtest

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// An exchange is one JSON-RPC request and its reply. Params and Result are decoded JSON.
type exchange struct {
	Method string            `json:"method"`
	Params any               `json:"params"`
	Result any               `json:"result"`
	Error  *jsonrpc.RPCError `json:"error,omitempty"`
}

// question identifies the request, whatever the spacing and order of its JSON.
func (e exchange) question() string {
	return e.Method + " " + string(must(json.Marshal(e.Params)))
}

// A recorder keeps a node's replies. The chain stands still while the guard
// works, so a request always has the same reply and their order doesn't matter.
type recorder struct {
	mu    sync.Mutex
	heard map[string]exchange
}

// intercept is a guardtest.Hook. The guard gets the reply as it is kept, with no program's bytes.
func (r *recorder) intercept(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
	reply := next(call)
	for _, account := range accountsIn(reply.Result) {
		if isProgram(account) && !isDeploymentRead(must(toTree(call.Params))) {
			account["data"] = []any{"", "base64"}
			account["space"] = json.Number("0")
		}
	}
	e := exchange{Method: call.Method, Params: must(toTree(call.Params)), Result: reply.Result, Error: reply.Error}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heard == nil {
		r.heard = map[string]exchange{}
	}
	r.heard[e.question()] = e
	return reply
}

// exchanges returns each distinct exchange, in a fixed order.
func (r *recorder) exchanges() []exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	var list []exchange
	for _, question := range slices.Sorted(maps.Keys(r.heard)) {
		list = append(list, r.heard[question])
	}
	return list
}

// accountsIn returns every account in a reply, at any depth.
func accountsIn(tree any) []object {
	var accounts []object
	walk(tree, func(value any) bool {
		candidate, _ := value.(object)
		if candidate["lamports"] != nil && candidate["data"] != nil {
			accounts = append(accounts, candidate)
		}
		return true
	})
	return accounts
}

// isDeploymentRead reports a request for no more of accounts than the loader's header, which holds no code.
func isDeploymentRead(params any) bool {
	return at(params, 1, "dataSlice", "length") == json.Number("45") &&
		at(params, 1, "dataSlice", "offset") == json.Number("0")
}

var loaders = []string{
	solana.BPFLoaderProgramID.String(),
	solana.BPFLoaderDeprecatedProgramID.String(),
	solana.BPFLoaderUpgradeableProgramID.String(),
	"LoaderV411111111111111111111111111111111111",
}

// isProgram reports whether an account is a program, or holds a program's code for a loader.
func isProgram(account object) bool {
	owner, _ := account["owner"].(string)
	return account["executable"] == true || slices.Contains(loaders, owner)
}
