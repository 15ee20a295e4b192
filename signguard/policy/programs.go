package policy

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

// IsDefaultProgram reports whether a policy allows a program without listing it.
func IsDefaultProgram(id solana.PublicKey) bool {
	return isOneOf(id, solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID,
		solana.SPLAssociatedTokenAccountProgramID, solana.MemoProgramID, layout.NewerMemoProgramID, solana.ComputeBudget)
}

// ProgramsNamed returns the production addresses of programs that the library has a profile for, such as "jupiter".
func ProgramsNamed(names ...string) (programs []Program, err error) {
	for _, name := range names {
		addresses, err := profile.Lookup(name)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			programs = append(programs, Program{ID: address})
		}
	}
	return programs, nil
}

// checkPrograms names each program at most once, however often it is called.
func (v *Verdict) checkPrograms() {
	calls := v.Effects.Calls
	isStored := len(calls) == 0
	if isStored {
		calls = v.storedCalls()
	}
	v.checkNarrowPrograms(calls)
	var refused []solana.PublicKey
	for _, call := range calls {
		if call.Inner && !v.Policy.InnerCalls || call.Event || slices.Contains(refused, call.Program) {
			continue
		}
		listed, allowed := v.Policy.lists(call)
		violation := Violation{Code: CodeProgramNotAllowed, Account: call.Program}
		switch {
		case allowed, !listed && !v.Policy.OnlyListedPrograms && IsDefaultProgram(call.Program):
			continue
		case listed && isStored:
			v.add(violation, "The wallet may use only some instructions of program %s, and stored effects don't say "+
				"which ran. Simulate the transaction again.", call.Program)
		case listed:
			v.add(violation, "Blocked: the wallet's owner doesn't allow the instruction %x of program %s. "+
				"Tell the user.",
				call.Data[:min(8, len(call.Data))], call.Program)
		default:
			v.add(violation, "Blocked: this uses program %s, which the wallet's owner hasn't allowed. "+
				"Use a route without it, or tell the user.", call.Program)
		}
		refused = append(refused, call.Program)
	}
	for _, b := range v.Effects.Breaches {
		v.add(Violation{Code: CodeProgramNotAllowed, Account: b.Program},
			"Blocked: the wallet's owner forbids this use of %s: %s.", spell.Use(b.Use), safetext.Escape(b.Rule, 160))
	}
}

// storedCalls stands in for the calls of effects that were read from JSON, which keeps only their programs.
// What can't be told from those is refused.
func (v *Verdict) storedCalls() (calls []simulate.Call) {
	for _, program := range v.Effects.Programs {
		calls = append(calls, simulate.Call{Program: program})
	}
	if v.Policy.InnerCalls && len(calls) > 0 {
		v.add(Violation{Code: CodeProgramNotAllowed},
			"The policy also limits the calls that programs make, and stored effects don't have those. "+
				"Simulate the transaction again.")
	}
	return calls
}

// lists reports whether the policy has an entry for a call's program, and whether one allows the call.
func (p *Policy) lists(call simulate.Call) (listed, allowed bool) {
	starts := func(prefix []byte) bool { return bytes.HasPrefix(call.Data, prefix) }
	for _, program := range p.Programs {
		if program.ID == call.Program {
			listed = true
			allowed = allowed || len(program.Instructions) == 0 || slices.ContainsFunc(program.Instructions, starts)
		}
	}
	// A policy that narrows Memo among the default programs narrows the newer Memo too.
	if !listed && !p.OnlyListedPrograms && call.Program == layout.NewerMemoProgramID {
		return p.lists(simulate.Call{Program: solana.MemoProgramID, Data: call.Data})
	}
	return listed, allowed
}
