package doctor

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate/profile"
)

// programs states which programs may run, and how much of what they do is understood.
func (e *exam) programs(p signguard.Policy) {
	if !p.OnlyListedPrograms {
		e.fact("Programs", "System, Token, Token-2022, Associated Token, Memo, Compute Budget")
	}
	for _, program := range p.Programs {
		name := programName(program.ID, p.Profiles)
		if len(program.Instructions) > 0 {
			e.fact("Programs", "%s, only instructions that start %x", name, program.Instructions)
		} else {
			e.fact("Programs", "%s", name)
		}
	}
	for _, added := range p.Profiles {
		digest := (*explain.Profile)(added).Digest()
		e.fact("Profiles", "%s, from the operator's file (version %.12s)", added.Name(), digest)
	}
	treatment := map[signguard.OpaqueMode]string{
		signguard.OpaqueAllow:  "is allowed",
		signguard.OpaqueAsk:    "needs approval",
		signguard.OpaqueRefuse: "is refused",
	}[p.Opaque]
	e.fact("Programs", "if signguard can't read what a call does with the wallet, the call %s (opaque)", treatment)
}

func programName(id solana.PublicKey, added []*profile.Profile) string {
	known := profileOf(id, added)
	switch {
	case policy.IsDefaultProgram(id):
		return id.String()
	case known == nil:
		return fmt.Sprintf("%s (signguard can't read its calls: it has no profile)", id)
	case slices.Contains(known.Production(), id):
		return fmt.Sprintf("%s (%s)", known.Name(), id)
	}
	return fmt.Sprintf("%s at a test address (%s)", known.Name(), id)
}

// profileOf returns the first profile, shipped or added, that explains a program. It is nil if none does.
func profileOf(id solana.PublicKey, added []*profile.Profile) *explain.Profile {
	for _, p := range slices.Concat(profile.Shipped(), added) {
		if known := (*explain.Profile)(p); known.Covers(id) {
			return known
		}
	}
	return nil
}
