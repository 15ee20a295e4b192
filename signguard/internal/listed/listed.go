// Package listed turns the sign-in domains and templates that a policy lists for an identity into forms.
package listed

import (
	"bytes"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/login"
	"github.com/signsafe/signsafe/signguard/policy"
)

// assign gets past the type that keeps a program from making a template of outside text. The operator is trusted.
func assign[T ~string](field *T, text string) { *field = T(text) }

func forms(identity policy.Identity) (list []login.Form) {
	for _, domain := range identity.SignInDomains {
		list = append(list, login.SignIn{Domain: domain})
	}
	for _, text := range identity.Templates {
		var template login.Template
		assign(&template.Text, text)
		list = append(list, template)
	}
	return list
}

// Validate returns what is wrong with the first faulty form of an identity.
func Validate(identity policy.Identity) error {
	for _, form := range forms(identity) {
		err := login.MessageCheck{Form: form, Wallet: solana.PublicKey{1}}.Check([]byte("any text"))
		if err != nil && refuse.In(err) == nil {
			return err
		}
	}
	return nil
}

// Form returns the identity's form that a text fits. If there is none, the refusal is that of the form that it seems
// to be meant for.
func Form(identity policy.Identity, check login.MessageCheck, text []byte) (login.Form, error) {
	if err := check.Check(text); err != nil {
		return nil, err
	}
	refusal := refuse.Because(policy.CodeMessageMismatch, "Blocked: this text is no login that the wallet's owner "+
		"allows you. They can list a site under sign_in_domains, or its wording under templates.")
	firstWord, _, _ := bytes.Cut(text, []byte(" "))
	for _, form := range forms(identity) {
		check.Form = form
		err := check.Check(text)
		if err == nil {
			return form, nil
		}
		domain := login.Domain(form)
		if domain != "" && strings.EqualFold(string(firstWord), domain) {
			refusal = err
		}
	}
	return nil, refusal
}
