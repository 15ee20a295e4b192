package canary_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/signsafe/signsafe/signguard/canary"
)

// A script says how a server that uses no SDK answers. A key is a method, followed by " CURSOR" for a later page,
// and "*" stands for any other. A value is the rest of the answer, such as `"result":{}`.
type script map[string]string

// afterJunk is the key of the answer to every request, once a line has not been JSON.
const afterJunk = "after junk"

const (
	noMethod      = `"error":{"code":-32601,"message":"no such method"}`
	internalError = `"error":{"code":-32603,"message":"the database is down"}`
)

// scripted returns the options for a server that declares the capabilities, and follows the script.
func scripted(t *testing.T, capabilities string, answers script) canary.Options {
	all := script{
		"initialize": `"result":{"protocolVersion":"2025-11-25","capabilities":{` + capabilities + `}}`,
		"tools/list": `"result":{"tools":[]}`,
		"*":          noMethod,
	}
	for method, answer := range answers {
		all[method] = answer
	}
	encoded, err := json.Marshal(all)
	must(t, err)
	o := serving("", "SCRIPT="+string(encoded))
	o.Command = []string{os.Args[0], "follow"}
	return o
}

func followScript() {
	var answers script
	_ = json.Unmarshal([]byte(os.Getenv("SCRIPT")), &answers)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var request struct {
			ID, Method string
			Params     struct{ Cursor string }
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		if !json.Valid(lines.Bytes()) && answers[afterJunk] != "" {
			answers = script{"*": answers[afterJunk]}
		}
		for _, key := range []string{request.Method + " " + request.Params.Cursor, request.Method, "*"} {
			if request.ID != "" && answers[key] != "" {
				fmt.Printf(`{"jsonrpc":"2.0","id":%q,%s}`+"\n", request.ID, answers[key])
				break
			}
		}
	}
}
