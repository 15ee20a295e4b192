package signguard

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate"
)

var defaultPrograms = []solana.PublicKey{
	solana.SystemProgramID, solana.TokenProgramID, solana.Token2022ProgramID,
	solana.SPLAssociatedTokenAccountProgramID, solana.MemoProgramID, solana.ComputeBudget,
}

func (v *verdict) checkPrograms() {
	calls := v.e.Calls
	if len(calls) == 0 {
		calls = v.storedCalls()
	}
	var refused []solana.PublicKey
	for _, call := range calls {
		if call.Inner && !v.policy.InnerCalls || slices.Contains(refused, call.Program) {
			continue
		}
		listed, allowed := v.policy.lists(call)
		violation := Violation{Code: CodeProgramNotAllowed, Account: call.Program}
		switch {
		case allowed, !listed && !v.policy.OnlyListedPrograms && slices.Contains(defaultPrograms, call.Program):
			continue
		case listed && len(v.e.Calls) == 0:
			v.add(violation, "policy allows only some instructions of program %s, and stored effects don't say "+
				"which ran; simulate the transaction again", call.Program)
		case listed:
			v.add(violation, "policy doesn't allow the instruction that starts %x of program %s", call.Data[:min(8, len(call.Data))], call.Program)
		default:
			v.add(violation, "program %s is not on the policy's list; only the operator can add it", call.Program)
		}
		refused = append(refused, call.Program)
	}
}

// storedCalls stands in for the calls of effects that were read from JSON, which keeps only their programs.
// What can't be told from those is refused.
func (v *verdict) storedCalls() (calls []simulate.Call) {
	for _, program := range v.e.Programs {
		calls = append(calls, simulate.Call{Program: program})
	}
	if v.policy.InnerCalls && len(calls) > 0 {
		v.add(Violation{Code: CodeProgramNotAllowed},
			"policy holds inner calls to its list, and stored effects don't have them; simulate the transaction again")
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
	return listed, allowed
}
