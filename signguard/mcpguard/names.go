package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/policy"
)

// checkNames fails if masking would rename anything that the server offers now. It runs before a client is served,
// since the SDK tells nobody when a plain tool or a prompt is added.
func (h *Host) checkNames(ctx context.Context) error {
	// The host's own middleware may expect a session, so the lists are asked for in one that has no client.
	transport, _ := mcp.NewInMemoryTransports()
	session, err := h.server.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	extra := new(mcp.RequestExtra)
	tools := &mcp.ListToolsRequest{Session: session, Params: &mcp.ListToolsParams{}, Extra: extra}
	prompts := &mcp.ListPromptsRequest{Session: session, Params: &mcp.ListPromptsParams{}, Extra: extra}
	listed := h.list(ctx, "tools/list", tools)
	h.warnOfUnknownTools(ctx, listed)
	return errors.Join(h.checkList(listed), h.checkList(h.list(ctx, "prompts/list", prompts)))
}

// warnOfUnknownTools finds a misspelt name, whose rules would hold nobody. It is no error, since servers can share a policy.
func (h *Host) warnOfUnknownTools(ctx context.Context, result mcp.Result) {
	list, _ := result.(*mcp.ListToolsResult)
	for name := range h.policy().Tools {
		isNamed := func(tool *mcp.Tool) bool { return tool.Name == name }
		if list != nil && name != policy.Others && !slices.ContainsFunc(list.Tools, isNamed) {
			h.logger.WarnContext(ctx, "the policy has rules for a tool that this server doesn't have", "tool", name)
		}
	}
}

// list returns nil if the host's own middleware fails or panics, as it may for a request from no client.
// That list is then checked when a client gets it.
func (h *Host) list(ctx context.Context, method string, request mcp.Request) mcp.Result {
	defer func() { _ = recover() }()
	result, _ := unpaged(ctx, h.unguarded, method, request)
	return result
}

// watchNames logs what [Host.checkNames] came too early for: a later tool, or a secret that was learned since.
func (h *Host) watchNames(next mcp.MethodHandler) mcp.MethodHandler {
	h.unguarded = next
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if renamed := h.checkList(result); renamed != nil {
			h.logger.ErrorContext(ctx, "a client is shown a wrong name", "error", renamed)
		}
		return result, err
	}
}

// checkList checks a list of tools or prompts, and passes any other result.
func (h *Host) checkList(result mcp.Result) error {
	names := map[string]string{} // whose each name is
	if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
		var decoded any
		encoded, _ := json.Marshal(list) // one that can't be encoded never reaches a client
		_ = json.Unmarshal(encoded, &decoded)
		addFieldNames(names, decoded)
		for _, tool := range list.Tools {
			names[tool.Name] = "a tool"
		}
	}
	if list, ok := result.(*mcp.ListPromptsResult); ok && list != nil {
		for _, prompt := range list.Prompts {
			names[prompt.Name] = "a prompt"
		}
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(names)) {
		problems = append(problems, edge.CheckName(h.redactor, names[name], name))
	}
	return errors.Join(problems...)
}

// addFieldNames adds the keys of decoded JSON, among which are the tools' arguments and the fields of their results.
func addFieldNames(names map[string]string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			names[name] = "a tool's argument or field"
			addFieldNames(names, inner)
		}
	case []any:
		for _, inner := range value {
			addFieldNames(names, inner)
		}
	}
}
