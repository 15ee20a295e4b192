package signguard

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// Stored proposals, idempotency keys and canary reports hold digests of a policy or an intent, so these encodings
// never change. They are spelled out, so that adding a field to a Go type changes no digest. A new field gets a
// member only where it is set, which leaves the digest of everything that doesn't use it as it was.

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isDigest(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// An object is a JSON object whose members keep their order.
type object []member

type member struct {
	name  string
	value any
}

// with adds a member if it is set.
func (o object) with(name string, value any, set bool) object {
	if !set {
		return o
	}
	return append(o, member{name, value})
}

func (o object) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, m := range o {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, `"`+m.name+`":`...)
		text = append(text, value...)
	}
	return append(text, '}'), nil
}

// encodeEach keeps a nil list apart from an empty one, as the encodings do.
func encodeEach[T any](list []T, encode func(T) object) []object {
	if list == nil {
		return nil
	}
	objects := make([]object, len(list))
	for i, element := range list {
		objects[i] = encode(element)
	}
	return objects
}

func encodePolicy(p Policy) object {
	var identities map[string]object
	if p.Identities != nil {
		identities = map[string]object{}
	}
	for name, identity := range p.Identities {
		identities[name] = encodeIdentity(identity)
	}
	return object{
		{"MaxSpend", p.MaxSpend},
		{"SellBought", p.SellBought},
		{"Overhead", p.Overhead},
		{"Programs", encodeEach(p.Programs, encodeProgram)},
		{"OnlyListedPrograms", p.OnlyListedPrograms},
		{"InnerCalls", p.InnerCalls},
		{"Recipients", p.Recipients},
		{"TipAccounts", p.TipAccounts},
		{"MaxTip", p.MaxTip},
		{"Controls", encodeEach(p.Controls, encodeException)},
		{"DurableNonce", p.DurableNonce},
		{"RefuseMintPowers", p.RefuseMintPowers},
		{"TrustedMints", p.TrustedMints},
		{"Approval", encodeApproval(p.Approval)},
		{"Budgets", encodeEach(p.Budgets, encodeBudget)},
		{"Identities", identities},
		{"Floors", p.Floors},
		{"SecondNode", p.SecondNode},
		{"Gate", p.Gate},
	}
}

func encodeProgram(p Program) object {
	return object{{"ID", p.ID}, {"Instructions", p.Instructions}}
}

func encodeApproval(a Approval) object {
	return object{
		{"Unattended", a.Unattended},
		{"To", a.To},
		{"Anyone", a.Anyone},
		{"By", a.By},
		{"Operators", a.Operators},
		{"OperatorsAbove", a.OperatorsAbove},
		{"Lifetime", a.Lifetime},
		{"MaxPending", a.MaxPending},
	}
}

func encodeBudget(b Budget) object {
	return object{{"Asset", b.Asset}, {"Signatures", b.Signatures}, {"Max", b.Max}, {"Window", b.Window}}
}

func encodeIdentity(i Identity) object {
	return object{
		{"Tools", i.Tools},
		{"Resources", i.Resources},
		{"Prompts", i.Prompts},
		{"Assets", i.Assets},
		{"Recipients", i.Recipients},
		{"AnyRecipient", i.AnyRecipient},
		{"Budgets", encodeEach(i.Budgets, encodeBudget)},
	}
}

func encodeException(x Exception) object {
	return object{{"kind", x.Kind}}.
		with("account", x.Account, !x.Account.IsZero()).
		with("any_account", true, x.AnyAccount).
		with("holder", x.Holder, !x.Holder.IsZero()).
		with("max", FormatAmount(x.Max, 0), x.Max > 0)
}

func encodeIntent(i Intent) object {
	return object{}.
		with("spend", i.Spend, len(i.Spend) > 0).
		with("receive", i.Receive, len(i.Receive) > 0).
		with("to", i.To, len(i.To) > 0).
		with("controls", encodeEach(i.Controls, encodeException), len(i.Controls) > 0).
		with("floors", true, i.Floors)
}
