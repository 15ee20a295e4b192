package signguard

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard/internal/door"
	"github.com/signsafe/signsafe/signguard/internal/journal"
	"github.com/signsafe/signsafe/signguard/internal/listed"
	"github.com/signsafe/signsafe/signguard/internal/stage"
	"github.com/signsafe/signsafe/signguard/login"
)

// Sign returns a signed copy of tx if its simulated effects are within intent
// and the policy, and a [*Refusal] if they are not. It leaves tx as it is, keeps
// other parties' signatures, and sends nothing. coSigners are throwaway keys that
// must sign too, such as a new mint's.
//
// Where policy wants the host's approval, Sign asks [Config.Approver]. Where it
// wants an operator's or a token, use [Guard.Propose].
//
// In the context of a handler that package mcpguard serves, Sign signs as whoever called that, and obeys the gate.
func (g *Guard) Sign(
	ctx context.Context, tx *solana.Transaction, intent Intent, coSigners ...solana.PrivateKey,
) (*solana.Transaction, error) {
	r := Request{Transactions: []*solana.Transaction{tx}, Intent: intent, CoSigners: coSigners, SignOnly: true}
	c := g.newCall()
	signed, err := g.signRequest(ctx, c, fromCaller(ctx, r))
	if err != nil {
		return nil, g.recordFailure(ctx, c.failure(), err)
	}
	return signed.Transactions()[0].Copy(), nil
}

// signRequest asks the approver only once all else has passed, and then checks it all again.
func (g *Guard) signRequest(ctx context.Context, c *call, r Request) (journal.Signed, error) {
	order, err := g.orderFromRequest(ctx, c, r)
	if err != nil {
		return journal.Signed{}, err
	}
	if r.DryRun {
		return journal.Signed{}, errProbe()
	}
	signed, err := g.sign(ctx, c, order)
	unapproved, mustAsk := errors.AsType[*stage.Unapproved](err)
	if !mustAsk {
		return signed, err
	}
	order, err = unapproved.Order.ForApprover(ctx, g.simulator)
	if err != nil {
		return journal.Signed{}, err
	}
	order, err = c.approve(ctx, order, stage.Answers{}, g.approver)
	if err != nil {
		return journal.Signed{}, err
	}
	return g.sign(ctx, c, order)
}

// SignMessage signs text as it is, with no header, if it is no transaction, is
// printable and is what form describes (see [MessageCheck]). Otherwise the error
// is a [*Refusal], or says what is wrong with form. Either way the attempt is audited.
func (g *Guard) SignMessage(ctx context.Context, text []byte, form Form) (solana.Signature, error) {
	return g.signMessage(ctx, text, form, login.Domain(form))
}

// SignListedMessage is [Guard.SignMessage] for the identity that is being served, with the forms that the policy lists
// for it in [Identity.SignInDomains] and [Identity.Templates]. It signs nothing for the host itself.
func (g *Guard) SignListedMessage(ctx context.Context, text []byte) (solana.Signature, error) {
	identity := g.policy().Identities[caller.Of(ctx).Identity]
	form, err := listed.Form(identity, g.messageCheck(nil), text)
	if err != nil {
		return solana.Signature{}, g.recordFailure(ctx, g.loginRecord(ctx, text, ""), err)
	}
	return g.signMessage(ctx, text, form, login.Domain(form))
}

func (g *Guard) messageCheck(form Form) MessageCheck {
	return MessageCheck{Form: form, Wallet: g.Wallet(), Genesis: g.cluster.Genesis(), Now: g.journal.Now()}
}

// loginRecord masks no name that the policy knows, since a freeze and a grant are found by it.
func (g *Guard) loginRecord(ctx context.Context, text []byte, host string) *Record {
	r := &Record{
		Event: EventLogin, Wallet: g.scope, Identity: caller.Of(ctx).Identity,
		Tool: g.journal.Clean(host, 128), Messages: []string{digest.Of(text)},
	}
	if _, known := g.policy().Identities[r.Identity]; !known {
		r.Identity = g.journal.Clean(r.Identity, 64)
	}
	return r
}

// signMessage is the only path to the wallet's signature of a text: text → passed → ticket → signature.
func (g *Guard) signMessage(ctx context.Context, text []byte, form Form, host string) (_ solana.Signature, err error) {
	text = bytes.Clone(text) // so that the record is of what is checked
	r := g.loginRecord(ctx, text, host)
	defer func() {
		if err != nil {
			err = g.recordFailure(ctx, r, err)
		}
	}()
	passed, err := login.Pass(g.messageCheck(form), text)
	if err != nil {
		return solana.Signature{}, err
	}
	ticket, err := g.journal.LoginTicket(ctx, passed, g.policy(), r)
	if err != nil {
		return solana.Signature{}, err
	}
	return door.SignText(ctx, ticket, g.key)
}

// Login gets a challenge from the pinned endpoint, signs it under the rules of
// [Guard.SignMessage], and returns the credential that the endpoint gives for the
// signature. The guard's redactor learns the credential.
func (g *Guard) Login(ctx context.Context, l Login) (configsafe.Secret, error) {
	sign := func(text []byte, form Form) (solana.Signature, error) {
		return g.signMessage(ctx, text, form, l.Endpoint.Host())
	}
	failed := func(err error) (configsafe.Secret, error) {
		return configsafe.Secret{}, g.redactor.Error(fmt.Errorf("log in to %s: %w", l.Endpoint, err))
	}
	credential, err := login.Run(ctx, l, g.Wallet(), g.journal.Now, sign)
	if err != nil {
		return failed(err)
	}
	if err := g.redactor.Learn(credential); err != nil {
		return failed(fmt.Errorf("the credential can't be kept out of logs: %w", err))
	}
	return credential, nil
}
