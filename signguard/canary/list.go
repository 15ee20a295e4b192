package canary

import (
	"encoding/json"
	"fmt"
)

const maxListed, maxPages = 256, 64

// A listing is one of the lists that a server may offer.
type listing struct {
	method, field, capability string
	// optional means that a server may declare the capability without having this method.
	optional bool
}

var (
	toolList     = listing{method: "tools/list", field: "tools", capability: "tools"}
	promptList   = listing{method: "prompts/list", field: "prompts", capability: "prompts"}
	resourceList = listing{method: "resources/list", field: "resources", capability: "resources"}
	templateList = listing{
		method: "resources/templates/list", field: "resourceTemplates", capability: "resources", optional: true,
	}
)

// list returns the entries of every page, and the first page. A list that can't be read to its end is a gap.
func (r *run) list(l listing) (entries []object, first reply) {
	ask := r.try // a server need not answer for what it doesn't declare
	if l == toolList || r.offers[l.capability] != nil {
		ask = r.call
	}
	var params object
	for page := 1; page <= maxPages && len(entries) <= maxListed; page++ {
		p := ask(l.method, l.method, params)
		if page == 1 {
			first = p
		}
		more, cursor, ok := readPage(p, l.field)
		if !ok {
			if page > 1 || !r.lacks(l, p) {
				r.unlisted(l, page, p)
			}
			return entries, first
		}
		entries = append(entries, more...)
		if cursor == "" && len(entries) <= maxListed {
			return entries, first
		}
		params = object{"cursor": cursor}
	}
	r.gaps.add("%s has more than the %d entries or %d pages that the canary probes; offer this client fewer",
		l.method, maxListed, maxPages)
	return entries[:min(len(entries), maxListed)], first
}

func readPage(p reply, field string) (entries []object, cursor string, ok bool) {
	var result map[string]json.RawMessage
	if json.Unmarshal(p.Result, &result) != nil || json.Unmarshal(result[field], &entries) != nil {
		return nil, "", false
	}
	next, paged := result["nextCursor"]
	ok = !paged || json.Unmarshal(next, &cursor) == nil
	return entries, cursor, ok
}

// lacks reports whether an answer that is no list means that the server has nothing of the kind.
func (r *run) lacks(l listing, p reply) bool {
	declared := r.offers[l.capability] != nil
	switch {
	case declared && !l.optional:
		return false
	case p.code() == codeNoMethod:
		return true
	case p.lost != nil:
		return !declared
	}
	// Not every server turns down a method that it lacks with the code for that.
	return r.describe(p) == r.describe(r.try("an unknown method", unknown, nil))
}

func (r *run) unlisted(l listing, page int, p reply) {
	if r.down != nil {
		return // that is a gap already
	}
	what, got := l.method, r.describe(p)
	if page > 1 {
		what = fmt.Sprintf("page %d of %s", page, l.method)
	}
	if p.Result != nil {
		got = "an answer that is not a list"
	}
	r.gaps.add("%s got %s, so what it would list was not checked; make the server answer it", what, got)
}
