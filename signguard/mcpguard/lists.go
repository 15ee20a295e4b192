package mcpguard

import (
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/signguard"
)

// unpaged calls next. If the result is a list, it adds the later pages to the first.
func unpaged(ctx context.Context, next mcp.MethodHandler, method string, request mcp.Request) (mcp.Result, error) {
	ask := func() (mcp.Result, error) { return next(ctx, method, request) }
	result, err := ask()
	if err != nil {
		return nil, err
	}
	params := request.GetParams()
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		err = join(r, &params.(*mcp.ListToolsParams).Cursor, ask,
			func(r *mcp.ListToolsResult) (*[]*mcp.Tool, *string) { return &r.Tools, &r.NextCursor })
	case *mcp.ListPromptsResult:
		err = join(r, &params.(*mcp.ListPromptsParams).Cursor, ask,
			func(r *mcp.ListPromptsResult) (*[]*mcp.Prompt, *string) { return &r.Prompts, &r.NextCursor })
	case *mcp.ListResourcesResult:
		err = join(r, &params.(*mcp.ListResourcesParams).Cursor, ask,
			func(r *mcp.ListResourcesResult) (*[]*mcp.Resource, *string) { return &r.Resources, &r.NextCursor })
	case *mcp.ListResourceTemplatesResult:
		err = join(r, &params.(*mcp.ListResourceTemplatesParams).Cursor, ask,
			func(r *mcp.ListResourceTemplatesResult) (*[]*mcp.ResourceTemplate, *string) {
				return &r.ResourceTemplates, &r.NextCursor
			})
	}
	return result, err
}

// join moves the request's cursor on until no page is left. parts returns a page's entries and its next cursor.
func join[R mcp.Result, T any](
	first R, cursor *string, ask func() (mcp.Result, error), parts func(R) (*[]T, *string),
) error {
	all, next := parts(first)
	for *next != "" {
		*cursor = *next
		page, err := ask()
		if err != nil {
			return err
		}
		more, after := parts(page.(R))
		*all = slices.Concat(*all, *more)
		*next = *after
	}
	return nil
}

// tailor leaves in a result only what its caller may see, and keeps it out of caches that others share.
func (v *visit) tailor(result mcp.Result) {
	const private = "private"
	a := v.account()
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		r.Tools = only(r.Tools, func(t *mcp.Tool) bool { return a.hasTool(t.Name) })
		for i, tool := range r.Tools {
			r.Tools[i] = withSingleTypes(tool)
		}
		r.CacheScope = private
		if r.Meta == nil {
			r.Meta = mcp.Meta{}
		}
		r.Meta[evidence.ServerKey] = v.host.describeTo(a)
	case *mcp.ListPromptsResult:
		r.Prompts = only(r.Prompts, func(p *mcp.Prompt) bool { return a.hasPrompt(p.Name) })
		r.CacheScope = private
	case *mcp.ListResourcesResult:
		r.Resources = only(r.Resources, func(r *mcp.Resource) bool { return a.hasResource(r.URI) })
		r.CacheScope = private
	case *mcp.ListResourceTemplatesResult:
		allowed := func(t *mcp.ResourceTemplate) bool { return a.hasResource(t.URITemplate) }
		r.ResourceTemplates = only(r.ResourceTemplates, allowed)
		r.CacheScope = private
	case *mcp.ReadResourceResult:
		r.CacheScope = private
	}
}

// only returns the allowed entries in a copy, since the list may be the server's own.
func only[T any](list []T, allowed func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(entry T) bool { return !allowed(entry) })
}

// describeTo returns what a canary needs to know of the server, with only the tokens that an identity may know of.
func (h *Host) describeTo(a *account) evidence.Server {
	s := h.gate.Server()
	s.MaxMessage = h.options.MaxMessage
	for asset := range h.policy().MaxSpend {
		isMint := asset != signguard.SOL && asset != signguard.USD
		if isMint && (a.rights == nil || slices.Contains(a.rights.Assets, asset)) {
			s.Mints = append(s.Mints, asset.String())
		}
	}
	slices.Sort(s.Mints)
	return s
}
