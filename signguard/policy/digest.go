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
	addIf := func(isSet bool, name string, value any) {
		if isSet {
			encoded = append(encoded, member{name, value})
		}
	}
	addIf(p.ItemsWithApproval, "ItemsWithApproval", true)
	addIf(len(p.Vaults) > 0, "Vaults", p.Vaults)
	addIf(len(profiles) > 0, "Profiles", profiles)
	addIf(p.Opaque != OpaqueAllow, "Opaque", p.Opaque)
	addIf(p.MaxPriorityFee != nil, "MaxPriorityFee", p.MaxPriorityFee)
	addIf(p.RelativeFloors, "RelativeFloors", true)
	addIf(p.LighthouseSlot != 0, "LighthouseSlot", p.LighthouseSlot)
	return encoded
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
