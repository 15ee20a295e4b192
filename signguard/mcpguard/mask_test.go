package mcpguard

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard"
)

// Masks back each other up on most paths. Each case here is one that a single mask stands in the way of.
func TestEachMaskHoldsAlone(t *testing.T) {
	r := newRig(t)
	key, used, unused := r.key.String(), r.issue("ann", 0), r.issue("bob", 0)
	do(r.handler(Listen{}), request(http.MethodGet, "/elsewhere", "", used))
	encoded := base64.StdEncoding.EncodeToString([]byte(used))

	r.logger.Warn("a warning", "error", errors.New(key))
	v := &visit{host: r.Host, Caller: Caller{Probe: unused}, tool: unused, arguments: unused}
	must(t, r.note(t.Context(), v, "", unused))
	r.panicked(t.Context(), v, unused)
	AddTool(r.Host, &mcp.Tool{Name: "wait"}, func(context.Context, struct{}) (signguard.Request, error) {
		return signguard.Request{}, errors.New(strings.Repeat(" ", 500) + key) // it is cut short within the key
	})
	afterSigning := (&call{visit: v, ctx: t.Context()}).runThen(func(context.Context, []*solana.Transaction) (Reply, error) {
		return Reply{}, errors.New(key)
	}, nil)
	c := r.connect(r.pipes(""), older, nil)
	shown := fmt.Sprint(
		afterSigning.Message,
		c.want(CodeToolFailed, "wait", object{}), c.want("pending", "pay", object{"cents": 1, keyArgument: unused}),
		string(r.scrub([]byte("not JSON "+key), nil)), r.mask(encoded), r.mask(unused),
		r.Serve(t.Context(), Listen{HTTP: "127.0.0.1:0", CertFile: "/" + key, KeyFile: "/" + key}), r.log, r.records(),
	)
	for i, secret := range []string{key[:12], unused[:40], encoded} {
		if before, _, found := strings.Cut(shown, secret); found {
			t.Errorf("secret %d follows %q", i, before[max(0, len(before)-120):])
		}
	}
}

func TestOnlyATrueFromTheOneAskedApproves(t *testing.T) {
	r := newRig(t)
	c := r.connect(r.pipes(""), older, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: object{"approve": false}}, nil
	}})
	c.want(signguard.CodeApprovalDenied, "pay", object{"cents": 1})
	r.wantPaid(0)

	state, err := r.questions.put(question{identity: "ann", proposal: &signguard.Proposal{}})
	must(t, err)
	for i, taker := range []string{"bob", "ann", "ann"} {
		if _, ok := r.questions.take(taker, state); ok != (i == 1) {
			t.Errorf("try %d, by %s: %v", i, taker, ok)
		}
	}
}
