package x402

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
)

// Transport returns a transport that pays when a server answers 402, and asks once more. Nil for base is
// [http.DefaultTransport]. It contacts any server, and pays only the policy's x402_origins.
//
// An error is a [*signguard.Refusal] if the offer may not be paid, and a [*Pending] if a person must approve it first.
// Any answer to a paid request is returned as it is, another 402 too, and nothing is paid along its redirects.
// A request that has a body needs GetBody, which [http.NewRequest] sets for the usual kinds.
func (p *Payer) Transport(most Limit, base http.RoundTripper) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{payer: p, most: most, base: base}
}

type transport struct {
	payer *Payer
	most  Limit
	base  http.RoundTripper
}

// paidKey marks the context of a request that has made its payment.
type paidKey struct{}

// hasPaid reports whether a request, or one that was redirected to it, has carried a payment.
func hasPaid(request *http.Request) bool {
	for request != nil {
		hasHeader := request.Header.Get(paymentHeader) != "" || request.Header.Get(paymentHeaderV1) != ""
		if hasHeader || request.Context().Value(paidKey{}) != nil {
			return true
		}
		if request.Response == nil {
			return false
		}
		request = request.Response.Request
	}
	return true // a redirect that doesn't say where it came from
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Request = request
	if response.StatusCode != http.StatusPaymentRequired || hasPaid(request) {
		return response, nil
	}
	d, err := readDemand(response)
	if errors.Is(err, errNoDemand) {
		return response, nil
	}
	_ = response.Body.Close()
	if err != nil {
		return nil, fmt.Errorf("x402: %w", err)
	}
	again, err := t.paidCopy(request, d)
	if err != nil {
		return nil, fmt.Errorf("x402: %w", err)
	}
	response, err = t.base.RoundTrip(again)
	if err != nil {
		return nil, fmt.Errorf("x402: the seller may hold the payment, and a new request would pay again: %w", err)
	}
	response.Request = request.WithContext(context.WithValue(request.Context(), paidKey{}, true))
	return response, nil
}

// paidCopy returns the request with a payment of the demand.
func (t *transport) paidCopy(request *http.Request, d *demand) (again *http.Request, err error) {
	again = request.Clone(request.Context())
	if request.Body != nil && request.Body != http.NoBody {
		if request.GetBody == nil {
			return nil, errors.New("the request's body can't be sent twice, so nothing was paid; set its GetBody")
		}
		again.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	name, value, err := t.pay(request, d)
	if err != nil {
		if again.Body != nil {
			_ = again.Body.Close()
		}
		return nil, err
	}
	if again.Header == nil {
		again.Header = http.Header{}
	}
	again.Header.Set(name, value)
	return again, nil
}

// pay returns the header with a signed payment.
func (t *transport) pay(request *http.Request, d *demand) (name, value string, err error) {
	p, ctx := t.payer, request.Context()
	most, err := p.readLimit(t.most)
	if err != nil {
		return "", "", err
	}
	b, err := p.billFor(ctx, request.URL, d, most)
	if err != nil {
		return "", "", p.noteRefusal(ctx, request.URL.Host, err)
	}
	key := digest.Of(fmt.Appendf(nil, "%q %q %q %s %s %s %d %q",
		caller.Of(ctx).Identity, request.Method, request.URL, b.mint, b.payTo, b.feePayer, b.units, b.memo))
	tx := b.request.Transactions[0]
	if earlier, isWaiting := p.waiting.Get(key); isWaiting {
		earlier.RecentBlockhash = tx.Message.RecentBlockhash
		tx.Message = earlier
	}
	signed, err := p.sign(ctx, b.request, signguard.OnLatestBlockhash())
	if _, isPending := errors.AsType[*Pending](err); isPending {
		p.waiting.Put(key, tx.Message)
	}
	if err != nil {
		return "", "", err
	}
	p.waiting.Delete(key)
	name, value = b.header(signed.MustToBase64())
	return name, value, nil
}

// noteRefusal records a refusal that was made before the guard was asked, and returns err.
func (p *Payer) noteRefusal(ctx context.Context, seller string, err error) error {
	if refuse.In(err) != nil {
		who := caller.Of(ctx)
		note := signguard.Note{
			Identity: who.Identity, Tool: who.Tool, Status: signguard.StatusRefused,
			Detail: "x402 to " + seller + ": " + err.Error(),
		}
		_ = p.guard.Note(ctx, note) // nothing is paid either way
	}
	return err
}

// Pending is the error for a payment that waits for a person. Once the proposal is approved, the same request through
// the same [Payer] pays it, if the seller still makes the same offer.
type Pending struct{ Proposal *signguard.Proposal }

func (p *Pending) Error() string {
	return fmt.Sprintf("nothing was paid: proposal %s needs approval, because %s", p.Proposal.ID, p.Proposal.Reason)
}

// sign returns the request's one transaction, signed.
func (p *Payer) sign(ctx context.Context, r signguard.Request, opts ...signguard.Option) (*solana.Transaction, error) {
	proposal, err := p.guard.Submit(ctx, r, opts...)
	switch {
	case err != nil:
		return nil, err
	case proposal.Receipt == nil:
		return nil, &Pending{proposal}
	case proposal.Receipt.Outcomes[0].Transaction == nil:
		return nil, errors.New("the guard returned no signed transaction")
	}
	return proposal.Receipt.Outcomes[0].Transaction, nil
}
