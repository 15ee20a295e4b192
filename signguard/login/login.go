package login

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
)

// A Login describes a service's wallet login: where it is, what it may ask the
// wallet to sign, and the shapes of its two requests. All fields are required.
type Login struct {
	Endpoint *configsafe.Endpoint
	// Form is a [Template] or a [SignIn]. It gets the challenge's nonce.
	Form Form
	// Challenge asks the service for something to sign.
	Challenge func(call *LoginCall, wallet solana.PublicKey) (Challenge, error)
	// Exchange trades the signature for a credential.
	Exchange func(call *LoginCall, proof LoginProof) (configsafe.Secret, error)
}

// A Challenge is what a service sent in one response. It needs a Message, a Nonce or both.
type Challenge struct {
	// Message is the text to sign. If it is empty, the guard writes it from the form.
	Message string
	// Encoding is how the service encoded Message: [solana.EncodingBase58],
	// [solana.EncodingBase64], or empty for plain text.
	Encoding solana.EncodingType
	// Nonce, where the service sends it apart from Message, must be the one in it.
	Nonce string
}

// A LoginProof is a signed challenge. Whoever holds it can log in, so send it
// only through the [LoginCall].
type LoginProof struct {
	Wallet    solana.PublicKey
	Message   string // the text that was signed
	Nonce     string // the challenge's, if it had one
	Signature solana.Signature
}

// Run gets a challenge for a wallet, and returns the credential that the endpoint gives for its signature.
// sign must refuse a text that doesn't [Pass] against the form. now is the clock.
func Run(ctx context.Context, l Login, wallet solana.PublicKey, now func() time.Time,
	sign func(text []byte, form Form) (solana.Signature, error),
) (none configsafe.Secret, _ error) {
	if l.Endpoint.Host() == "" || plainForm(l.Form) == nil || l.Challenge == nil || l.Exchange == nil {
		return none, errors.New("a Login needs an Endpoint, a Form, a Challenge and an Exchange")
	}
	first, second := newLoginCalls(ctx, l.Endpoint)
	challenge, err := l.Challenge(first, wallet)
	if err := cmp.Or(err, first.result()); err != nil {
		return none, fmt.Errorf("get the challenge: %w", err)
	}
	text, err := challenge.decode()
	if err != nil {
		return none, err
	}
	form := l.bind(challenge.Nonce)
	if challenge.Message == "" {
		text = []byte(form.build(MessageCheck{Wallet: wallet, Now: now()}))
	}
	signature, err := sign(text, form)
	if err != nil {
		return none, err
	}
	proof := LoginProof{Wallet: wallet, Message: string(text), Nonce: challenge.Nonce, Signature: signature}
	credential, err := l.Exchange(second, proof)
	if err := cmp.Or(err, second.result()); err != nil {
		return none, fmt.Errorf("exchange the signature: %w", err)
	}
	if credential.IsZero() {
		return none, errors.New("the response holds no credential; check the name of its field")
	}
	return credential, nil
}

// A buildableForm can write its own text, for a service that sends only a nonce.
type buildableForm interface {
	Form
	build(MessageCheck) string
}

// bind returns a copy of the form that is tied to this endpoint and this nonce.
func (l Login) bind(nonce string) buildableForm {
	form := plainForm(l.Form)
	if template, ok := form.(Template); ok {
		template.Nonce = cmp.Or(nonce, template.Nonce)
		return template
	}
	signIn, _ := form.(SignIn)
	signIn.Endpoint = cmp.Or(signIn.Endpoint, l.Endpoint)
	signIn.Nonce = cmp.Or(nonce, signIn.Nonce)
	return signIn
}

// decode returns the bytes that would be signed. They are what is checked, since an encoding can hide a transaction.
func (c Challenge) decode() (text []byte, err error) {
	switch {
	case c.Message == "" && c.Nonce == "":
		return nil, errors.New("the response holds neither a message nor a nonce; check the names of their fields")
	case c.Encoding == "" || c.Message == "":
		return []byte(c.Message), nil
	case len(c.Message) > 2*MaxMessageSize: // base58 is slow to decode; the check refuses it by its size
		return []byte(c.Message), nil
	case c.Encoding == solana.EncodingBase58:
		text, err = base58.Decode(c.Message)
	case c.Encoding == solana.EncodingBase64:
		standard := strings.NewReplacer("-", "+", "_", "/").Replace(c.Message)
		text, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(standard, "="))
	default:
		return nil, errors.New("a challenge's Encoding must be base58, base64 or empty")
	}
	if err != nil {
		return nil, fmt.Errorf("the challenge is not %s; check its Encoding", c.Encoding)
	}
	return text, nil
}
