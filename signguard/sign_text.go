package signguard

import (
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
)

// SignMessage signs text as it is, with no header, if it is no transaction, is
// printable and is what form describes (see [MessageCheck]). Otherwise the error
// is a [*Refusal], or says what is wrong with form. Either way the attempt is audited.
func (g *Guard) SignMessage(ctx context.Context, text []byte, form Form) (solana.Signature, error) {
	var domain string
	if signIn, ok := plainForm(form).(SignIn); ok {
		domain = signIn.host()
	}
	return g.signMessage(ctx, text, form, domain)
}

// signMessage checks a message, records it and signs it.
func (g *Guard) signMessage(ctx context.Context, text []byte, form Form, domain string) (solana.Signature, error) {
	text = append([]byte(nil), text...) // the caller can't change it between check and signature
	verdict := errNoForm
	if form = plainForm(form); form != nil {
		verdict = g.messageCheck(form).Check(text)
	}
	r := &Record{Event: EventLogin, Wallet: g.scope, Identity: g.clean(caller.Of(ctx).Identity, 64), Tool: g.clean(domain, 128), Messages: []string{digest(text)}}
	err := verdict
	if err == nil {
		err = g.update(ctx, func(p *page) error {
			if err := p.checkFreeze(); err != nil {
				return err
			}
			if !p.append(r, "login", identityQuota) {
				return errors.New("today's quota of login records is used up, and nothing is signed without a record")
			}
			return nil
		})
	}
	var signature solana.Signature
	if err == nil {
		// The signature is as good as a password, so it stays out of the record.
		signature, err = g.signer.sign(ctx, cleared{message: text})
	}
	if err != nil {
		return signature, g.failed(ctx, r, err, nil)
	}
	return signature, nil
}

func (g *Guard) messageCheck(form Form) MessageCheck {
	return MessageCheck{Form: form, Wallet: g.Wallet(), Genesis: g.cluster.Genesis(), Now: g.now()}
}
