package edge

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
)

// CheckName fails if masking would change a name, which results and audit records would then show wrongly.
// what says whose name it is, as in "a tool".
func CheckName(redactor *configsafe.Redactor, what, name string) error {
	masked := credentials.Mask(redactor.String(name))
	if masked == name {
		return nil
	}
	return fmt.Errorf("the name of %s would be shown as %s, because the hidden part is also a password or key "+
		"in the settings; change that secret to a long random one, or change the name",
		what, safetext.Quote(masked, 128))
}

// CheckPolicyNames is [CheckName] for each identity and operator of a policy, and for the tools that it names.
func CheckPolicyNames(redactor *configsafe.Redactor, p signguard.Policy) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(p.Identities)) {
		problems = append(problems, CheckName(redactor, "an identity", name))
		for _, tool := range p.Identities[name].Tools {
			problems = append(problems, CheckName(redactor, "a tool", tool))
		}
	}
	for _, name := range p.Approval.OperatorNames() {
		problems = append(problems, CheckName(redactor, "an operator", name))
	}
	return errors.Join(problems...)
}
