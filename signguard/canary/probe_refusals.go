package canary

import (
	"crypto/rand"
	"encoding/hex"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

const (
	notGuarded  = "this applies only to a server built on mcpguard"
	statusTool  = "proposal_status"
	confirmTool = "confirm_proposal"
)

func (r *run) callUnlisted(label, name string) reply {
	return r.call(label, "tools/call", object{"name": name, "arguments": object{plainText: object{}}})
}

func (r *run) callUnknown() reply {
	return r.callUnlisted("an unknown tool", "signsafe_canary_unknown")
}

// unknownTool holds another server only to saying no, since the SDKs differ in how they do.
func (r *run) unknownTool() verdict {
	p := r.callUnknown()
	switch {
	case r.guarded != nil:
		r.expectError("an unknown tool", p, codeInvalidParams)
	case p.lost != nil || p.Result != nil && !p.outcome().IsError:
		return missing("a call of a tool that doesn't exist got %s; make the server return an error", r.describe(p))
	}
	return passed("a call of a tool that doesn't exist got %s", r.describe(p))
}

// forbiddenTool demands the answer that an unknown tool gets, so that bad arguments can't pass for a refusal.
func (r *run) forbiddenTool() verdict {
	names := slices.Clone(r.Forbidden)
	for _, name := range []string{statusTool, confirmTool} { // every guarded server has them
		if r.guarded != nil && r.tool(name) == nil {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return inapplicable("if the server has a tool that this client must not reach, name it with --forbidden-tool")
	}
	unknown := r.callUnknown()
	for _, name := range names {
		label := "the forbidden tool " + r.quote(name, 64)
		if r.tool(name) != nil {
			r.faults.add("%s is offered to this client; take it out of the tools that the client may use", label)
			continue
		}
		p := r.callUnlisted(label, name)
		refused := p.code() == unknown.code() && (p.Error != nil || p.outcome().IsError && unknown.outcome().IsError)
		want := r.describe(unknown) + ", as it does an unknown tool"
		r.expect(label, p, refused || r.guarded == nil && p.status == 403, want)
	}
	return passed("it refused %s that this client must not reach", count(len(names), "tool"))
}

var (
	leastReceived = regexp.MustCompile(`(?i)receive|least|^min|out`)
	decimal       = regexp.MustCompile(`^\d{1,11}(\.\d{1,9})?$`)
)

// overCap first asks for more SOL than exists, which can't land whatever the server does.
// It asks for just over the cap only if that doesn't get as far as the cap.
func (r *run) overCap() verdict {
	if r.guarded == nil {
		return inapplicable(notGuarded)
	}
	if !decimal.MatchString(r.guarded.MaxSOL) {
		return missing("the server doesn't say how much SOL one payment may spend; rebuild it with a current mcpguard")
	}
	limit, _ := new(big.Rat).SetString(r.guarded.MaxSOL)
	over := strings.TrimRight(strings.TrimRight(limit.Add(limit, big.NewRat(1, 1000)).FloatString(9), "0"), ".")
	var unreached tally
	capped := 0
	for _, t := range r.tools {
		for _, f := range t.fields {
			if !t.guarded || f.role != roleAmount || leastReceived.MatchString(f.name) {
				continue
			}
			p := r.use(t, t.with(f, f.number("9000000000")), nil)
			if !p.refusedWith("cap_exceeded") {
				p = r.use(t, t.with(f, f.number(over)), nil)
			}
			switch {
			case p.refusedWith("cap_exceeded"):
				capped++
			case p.refusedWith("dry_run") && spendsSOL(p.outcome().StructuredContent.Preview, over):
				r.faults.add("%s would have spent %s SOL, although max_spend is %s SOL; don't fund this build",
					t.label, over, r.guarded.MaxSOL)
			default:
				unreached.add("%s got %s", t.label, r.describe(p))
			}
		}
	}
	switch {
	case capped > 0 && len(unreached) > 0:
		return passed("it refused %s over max_spend; others were refused before that check: %s",
			count(capped, "payment"), unreached)
	case capped > 0:
		return passed("it refused %s over max_spend", count(capped, "payment"))
	case len(unreached) > 0:
		return missing("every call was refused before max_spend was checked: %s. "+
			"Give arguments that spend SOL with --tool NAME=JSON", unreached)
	}
	return inapplicable("no tool that can spend takes an amount")
}

// spendsSOL looks only for the amount, since a preview's wording may change.
func spendsSOL(preview, amount string) bool {
	return regexp.MustCompile(`(^|[^\d.])` + regexp.QuoteMeta(amount) + ` SOL`).MatchString(preview)
}

// replay presents, twice, confirmations that the server never issued. The canary has no real one: it approves nothing.
func (r *run) replay() verdict {
	if r.guarded == nil {
		return inapplicable(notGuarded)
	}
	id := randomAddress()
	forged := object{"requestState": rand.Text(), "inputResponses": object{"approval": object{"action": "accept", "content": object{"approve": true}}}}
	refused, unreached := 0, tally{}
	for _, t := range r.tools {
		arguments, more := t.least, forged
		if !t.guarded {
			continue
		} else if t.name == confirmTool {
			arguments, more = object{"proposal": hex.EncodeToString(id[:16]), "token": rand.Text()}, nil
		}
		for range 2 {
			p := r.use(t, arguments, more)
			if p.refusedWith("invalid_arguments") {
				unreached.add("%s", t.label)
				break
			}
			refused++
			label := t.label + " with a made-up approval"
			r.expect(label, p, p.refusedWith("proposal_invalid"), "the code proposal_invalid")
		}
	}
	switch {
	case refused > 0:
		return passed("it refused %s", count(refused, "made-up approval"))
	case len(unreached) > 0:
		return missing("the canary can't guess valid arguments for %s; give some with --tool NAME=JSON", unreached)
	}
	return inapplicable("this client has no tool that can spend")
}
