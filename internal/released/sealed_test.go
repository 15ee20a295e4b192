// This file holds the types that are built on unexported ones, so that users can't make values of their own.

package released

import (
	"go/token"
	"reflect"
	"testing"
	"time"

	"github.com/signsafe/signsafe/signguard"
)

// The two kinds of message are forms, as values and as pointers.
var _ = []signguard.Form{signguard.SignIn{}, &signguard.SignIn{}, signguard.Template{}, &signguard.Template{}}

// An option can be nil.
var _ signguard.Option = nil

// A template's text takes an untyped constant, and can be read as a string.
var (
	_                = signguard.Template{Text: "Sign in to Example"}
	_                = string(signguard.Template{}.Text)
	_ *string        = &new(signguard.Template).Nonce
	_ *time.Duration = &new(signguard.Template).MaxAge
)

func TestATemplateKeepsItsLayout(t *testing.T) {
	var names []string
	for field := range reflect.TypeFor[signguard.Template]().Fields() {
		names = append(names, field.Name)
	}
	if !reflect.DeepEqual(names, []string{"Text", "Nonce", "MaxAge"}) {
		t.Errorf("its fields are %v", names)
	}
}

// Only an untyped constant converts to a string type that the caller cannot name.
func TestATemplatesTextMustBeAConstant(t *testing.T) {
	text := reflect.TypeOf(signguard.Template{}.Text)
	if text.Kind() != reflect.String || text.PkgPath() == "" || token.IsExported(text.Name()) {
		t.Errorf("its type is %v, to which a caller can convert any string", text)
	}
}

func TestUsersCannotImplementForm(t *testing.T) {
	for method := range reflect.TypeFor[signguard.Form]().Methods() {
		if !method.IsExported() {
			return
		}
	}
	t.Error("Form has no unexported method")
}
