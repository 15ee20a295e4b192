package signguard

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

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

// Login gets a challenge from the pinned endpoint, signs it under the rules of
// [Guard.SignMessage], and returns the credential that the endpoint gives for the
// signature. The guard's redactor learns the credential.
func (g *Guard) Login(ctx context.Context, login Login) (configsafe.Secret, error) {
	credential, err := g.login(ctx, login)
	if err != nil {
		return configsafe.Secret{}, g.redactor.Error(fmt.Errorf("log in to %s: %w", login.Endpoint, err))
	}
	return credential, nil
}

func (g *Guard) login(ctx context.Context, login Login) (none configsafe.Secret, _ error) {
	if login.Endpoint.Host() == "" || plainForm(login.Form) == nil || login.Challenge == nil || login.Exchange == nil {
		return none, errors.New("a Login needs an Endpoint, a Form, a Challenge and an Exchange")
	}
	first, second := newLoginCalls(ctx, login.Endpoint)
	challenge, err := login.Challenge(first, g.Wallet())
	if err = cmp.Or(err, first.result()); err != nil {
		return none, fmt.Errorf("get the challenge: %w", err)
	}
	text, err := challenge.decode()
	if err != nil {
		return none, err
	}
	form := login.bind(challenge.Nonce)
	if challenge.Message == "" {
		text = []byte(form.build(g.messageCheck(form)))
	}
	signature, err := g.signMessage(ctx, text, form, login.Endpoint.Host())
	if err != nil {
		return none, err
	}
	credential, err := login.Exchange(second, LoginProof{Wallet: g.Wallet(), Message: string(text), Nonce: challenge.Nonce, Signature: signature})
	if err = cmp.Or(err, second.result()); err != nil {
		return none, fmt.Errorf("exchange the signature: %w", err)
	}
	if credential.IsZero() {
		return none, errors.New("the response holds no credential; check the name of its field")
	}
	if err := g.redactor.Learn(credential); err != nil {
		return none, fmt.Errorf("the credential can't be kept out of logs: %w", err)
	}
	return credential, nil
}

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
	signIn.Endpoint, signIn.Nonce = cmp.Or(signIn.Endpoint, l.Endpoint), cmp.Or(nonce, signIn.Nonce)
	return signIn
}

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
		text, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(c.Message, "=")))
	default:
		return nil, errors.New("a challenge's Encoding must be base58, base64 or empty")
	}
	if err != nil {
		return nil, fmt.Errorf("the challenge is not %s; check its Encoding", c.Encoding)
	}
	return text, nil
}
