package canary_test

import (
	"strings"
	"testing"

	"github.com/signsafe/signsafe/signguard/canary"
)

func TestAListThatFailsIsNoPass(t *testing.T) {
	t.Parallel()
	const resources, prompts, noResources = `"resources":{}`, `"prompts":{}`, `"result":{"resources":[]}`
	for _, c := range []struct {
		want, capabilities string
		answers            script
	}{
		{"resources/list got error -32603", resources, script{"resources/list": internalError}},
		{"resources/list got error -32601", resources, nil},
		{"resources/list got error -32603", "", script{"resources/list": internalError}},
		{"resources/list got an answer that is not a list", resources, script{"resources/list": `"result":{}`}},
		{"prompts/list got error -32603", prompts, script{"prompts/list": internalError}},
		{"tools/list got error -32601", `"tools":{}`, script{"tools/list": noMethod}},
		{"resources/templates/list got error -32603", resources, script{
			"resources/list": noResources, "resources/templates/list": internalError,
		}},
		{"page 2 of tools/list got error -32603", "", script{
			"tools/list": `"result":{"tools":[],"nextCursor":"2"}`, "tools/list 2": internalError,
		}},
		{"page 2 of prompts/list got error -32601", "", script{
			"prompts/list": `"result":{"prompts":[],"nextCursor":"2"}`, "prompts/list 2": noMethod,
		}},
		{"tools/list after malformed messages got error -32603", "", script{
			"tools/list": `"result":{"tools":[{"name":"look","annotations":{"readOnlyHint":true}}]}`,
			afterJunk:    internalError,
		}},
		{"a read of resource notes got error -32603", resources, script{
			"resources/list": `"result":{"resources":[{"name":"notes","uri":"n://"}]}`, "resources/read": internalError,
		}},
		{"prompt help got error -32603", prompts, script{
			"prompts/list": `"result":{"prompts":[{"name":"help"}]}`, "prompts/get": internalError,
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			report := probe(t, scripted(t, c.capabilities, c.answers), "")
			if report.Complete || !strings.Contains(report.Summary(), c.want) {
				t.Error(report.Summary())
			}
		})
	}
}

func TestWithoutItsToolsAServerIsNotProbed(t *testing.T) {
	t.Parallel()
	_, err := canary.Run(t.Context(), scripted(t, `"tools":{}`, script{"tools/list": internalError}))
	if err == nil || !strings.Contains(err.Error(), "tools/list got error -32603") {
		t.Errorf("got %v", err)
	}
}

func TestAServerNeedNotHaveEveryList(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]canary.Options{
		"only tools":         scripted(t, `"tools":{}`, nil),
		"no templates":       scripted(t, `"resources":{}`, script{"resources/list": `"result":{"resources":null}`}),
		"its own error code": scripted(t, `"tools":{}`, script{"*": `"error":{"code":-32000,"message":"unsupported"}`}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustBeComplete(t, probe(t, o, ""))
		})
	}
}
