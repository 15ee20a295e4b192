package policy

import (
	"encoding/json"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/explain"
)

// Digest identifies the policy's content, in hex. Proposals and canary reports are bound to it.
//
// They are stored, so the encoding never changes. It is spelled out, so that adding a field to a Go type changes
// no digest. A new field gets a member only where it is set.
func (p Policy) Digest() string {
	snapshot, _ := Snapshot(p)                          // a faulty policy has a digest too
	encoded, _ := json.Marshal(encodePolicy(*snapshot)) // it holds nothing that can fail to encode
	return digest.Of(encoded)
}

// An object is a JSON object whose members keep their order.
type object []member

type member struct {
	name  string
	value any
}

func (o *object) addIf(isSet bool, name string, value any) {
	if isSet {
		*o = append(*o, member{name, value})
	}
}

// MarshalJSON writes the members in their order, which a map would lose.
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
	encoded := object{
		{"MaxSpend", p.MaxSpend},
		{"SellBought", p.SellBought},
		{"Overhead", p.Overhead},
		{"Programs", encodeEach(p.Programs, encodeProgram)},
		{"OnlyListedPrograms", p.OnlyListedPrograms},
		{"InnerCalls", p.InnerCalls},
		{"Recipients", p.Recipients},
		{"TipAccounts", p.TipAccounts},
		{"MaxTip", p.MaxTip},
		{"Controls", p.Controls},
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
	var profiles []string
	for _, added := range p.Profiles {
		if added != nil {
			profiles = append(profiles, (*explain.Profile)(added).Digest())
		}
	}
	addIf := encoded.addIf
	addIf(p.ItemsWithApproval, "ItemsWithApproval", true)
	addIf(len(p.Vaults) > 0, "Vaults", p.Vaults)
	addIf(len(profiles) > 0, "Profiles", profiles)
	addIf(p.Opaque != OpaqueAllow, "Opaque", p.Opaque)
	addIf(p.MaxPriorityFee != nil, "MaxPriorityFee", p.MaxPriorityFee)
	addIf(p.RelativeFloors, "RelativeFloors", true)
	addIf(p.LighthouseSlot != 0, "LighthouseSlot", p.LighthouseSlot)
	addIf(len(p.Tools) > 0, "Tools", encodeNarrowings(p.Tools))
	addIf(len(p.X402Origins) > 0, "X402Origins", p.X402Origins)
	addIf(len(p.Origins) > 0, "Origins", encodeNarrowings(p.Origins))
	addIf(len(p.Feeds) > 0, "Feeds", p.Feeds)
	addIf(p.MaxPriceAge != 0, "MaxPriceAge", p.MaxPriceAge)
	addIf(p.MaxSlippage != nil, "MaxSlippage", p.MaxSlippage)
	addIf(p.UnpricedTrades, "UnpricedTrades", true)
	return encoded
}

func encodeNarrowings(all map[string]Narrowing) map[string]object {
	encoded := map[string]object{}
	for name, n := range all {
		encoded[name] = encodeNarrowing(n)
	}
	return encoded
}

func encodeNarrowing(n Narrowing) (encoded object) {
	encoded.addIf(n.MaxSpend != nil, "MaxSpend", n.MaxSpend)
	encoded.addIf(n.SellBought, "SellBought", true)
	encoded.addIf(n.Unattended != nil, "Unattended", n.Unattended)
	encoded.addIf(n.To != nil, "To", n.To)
	encoded.addIf(len(n.OperatorsAbove) > 0, "OperatorsAbove", n.OperatorsAbove)
	encoded.addIf(n.Recipients != nil, "Recipients", n.Recipients)
	encoded.addIf(n.Programs != nil, "Programs", encodeEach(n.Programs, encodeProgram))
	encoded.addIf(n.Actions != nil, "Actions", n.Actions)
	encoded.addIf(n.Floors != FloorsOff, "Floors", n.Floors)
	encoded.addIf(len(n.Budgets) > 0, "Budgets", encodeEach(n.Budgets, encodeBudget))
	return encoded
}

func encodeProgram(p Program) object {
	return object{{"ID", p.ID}, {"Instructions", p.Instructions}}
}

func encodeApproval(a Approval) object {
	encoded := object{
		{"Unattended", a.Unattended},
		{"To", a.To},
		{"Anyone", a.Anyone},
		{"By", a.By},
		{"Operators", a.Operators},
		{"OperatorsAbove", a.OperatorsAbove},
		{"Lifetime", a.Lifetime},
		{"MaxPending", a.MaxPending},
	}
	encoded.addIf(len(a.Devices) > 0, "Devices", a.Devices)
	encoded.addIf(a.BrowserKeys, "BrowserKeys", true)
	encoded.addIf(len(a.Quorums) > 0, "Quorums", encodeEach(a.Quorums, encodeQuorum))
	return encoded
}

func encodeQuorum(q Quorum) object {
	return object{{"Above", q.Above}, {"Operators", q.Operators}}
}

func encodeBudget(b Budget) object {
	return object{{"Asset", b.Asset}, {"Signatures", b.Signatures}, {"Max", b.Max}, {"Window", b.Window}}
}

func encodeIdentity(i Identity) object {
	encoded := object{
		{"Tools", i.Tools},
		{"Resources", i.Resources},
		{"Prompts", i.Prompts},
		{"Assets", i.Assets},
		{"Recipients", i.Recipients},
		{"AnyRecipient", i.AnyRecipient},
		{"Budgets", encodeEach(i.Budgets, encodeBudget)},
	}
	narrowing := encodeNarrowing(i.Narrowing)
	encoded.addIf(len(narrowing) > 0, "Narrowing", narrowing)
	encoded.addIf(len(i.SignInDomains) > 0, "SignInDomains", i.SignInDomains)
	encoded.addIf(len(i.Templates) > 0, "Templates", i.Templates)
	encoded.addIf(!i.Expires.IsZero(), "Expires", []int64{i.Expires.Unix(), int64(i.Expires.Nanosecond())})
	return encoded
}
