package mcpguard

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

func (r *rig) addPlainTool(name string) {
	type arguments struct {
		Slippage int `json:"slippage,omitempty"`
	}
	mcp.AddTool(r.server, &mcp.Tool{Name: name},
		func(context.Context, *mcp.CallToolRequest, arguments) (*mcp.CallToolResult, any, error) {
			return nil, object{"status": "done"}, nil
		})
}

func TestAWordOfASettingsURLMasksNoTool(t *testing.T) {
	config, err := configsafe.Load(configsafe.Options{
		Settings: []configsafe.Setting{{Name: "SWAP_URL", Kind: configsafe.KindURL}},
		Environ:  []string{"SWAP_URL=http://127.0.0.1:8899/swap/v1"}, Stderr: io.Discard,
	})
	must(t, err)
	r := newRig(t, func(s *setup) { s.Redactor = config.Redactor() })
	r.addPlainTool("swap")
	must(t, CheckTools(t.Context(), r.pipes(""), "swap", "pay", statusTool, confirmTool))
	r.connect(r.pipes(""), older, nil).want("done", "swap", object{})
	records := r.records()
	if last := records[len(records)-1]; last.Tool != "swap" {
		t.Errorf("the audit names the tool %q", last.Tool)
	}
}

func TestANameThatWouldBeMaskedStopsTheStart(t *testing.T) {
	for password, want := range map[string]string{
		"swap":     `a tool would be shown as "[redacted]_exact"`,
		"slippage": "argument or field",
		"cents":    "argument or field",
		"greet":    "a prompt",
	} {
		r := newRig(t)
		must(t, r.redactor.AddURL("postgres://app:"+password+"@db/app"))
		r.addPlainTool("swap_exact")
		r.server.AddPrompt(&mcp.Prompt{Name: "greet"}, nil)
		r.issue("ann", 0)
		_, overHTTP := r.Handler(t.Context(), Listen{})
		onStdio := r.serveLines(t.Context(), "", strings.NewReader(""), io.Discard)
		for _, err := range []error{overHTTP, onStdio} {
			wantText(t, fmt.Sprint(err), want, "change that secret")
			if strings.Contains(fmt.Sprint(err), password) {
				t.Errorf("the error shows the password: %v", err)
			}
		}
	}
}

func TestAnIdentityThatWouldBeMaskedStopsTheStart(t *testing.T) {
	r := newRig(t)
	policy := signguard.Policy{Identities: map[string]signguard.Identity{"payroll": {}}}
	guard, err := signguard.New(t.Context(), signguard.Config{Signer: r.key, Policy: policy})
	must(t, err)
	must(t, guard.Redactor().Add(configsafe.NewSecret("payroll")))
	_, err = New(t.Context(), mcp.NewServer(&mcp.Implementation{Name: "test"}, nil), guard, Options{})
	wantText(t, fmt.Sprint(err), `an identity would be shown as "[redacted]"`)
}

func TestANameThatIsMaskedLaterIsLogged(t *testing.T) {
	r := newRig(t)
	c := r.connect(r.pipes(""), older, nil)
	r.addPlainTool("x_" + r.issue("ann", 0))
	_, err := c.ListTools(t.Context(), nil)
	must(t, err)
	wantText(t, r.log.String(), "a client is shown a wrong name", "x_[redacted]")
}
