package desk

import (
	"testing"

	"github.com/signsafe/signsafe/signguard"
)

func TestAPrefixMustBeUnique(t *testing.T) {
	pending := []*signguard.Proposal{{ID: "abcdef0011"}, {ID: "abcdef0022"}}
	if p, err := pick(pending, "ABCDEF002"); err != nil || p != pending[1] {
		t.Errorf("got %v, %v", p, err)
	}
	if p, err := pick(pending, "abcdef00"); err == nil {
		t.Errorf("an ambiguous prefix picked %s", p.ID)
	}
}
