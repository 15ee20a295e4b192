package x402

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
)

// Limits of [Payer.Get].
const (
	maxURL       = 8 << 10
	maxBody      = 64 << 10
	maxRedirects = 5
	// exchangeTime bounds a request with its redirects and its body.
	exchangeTime = 30 * time.Second
)

func newWebTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout:    10 * time.Second,
		IdleConnTimeout:        90 * time.Second,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    64,
		MaxResponseHeaderBytes: 2 * maxDemand,
	}
}

// A Purchase is a resource that has been asked for, and not yet paid.
type Purchase struct {
	// Request is the payment, for the guard to sign. It has no transaction if the server asked for none.
	Request signguard.Request

	payer *Payer
	url   *url.URL // that made the offer
	offer offer
	free  *Answer
}

// An Answer is what a server said. All of it is that server's claim.
type Answer struct {
	StatusCode int
	// Body is at most the first 64 KiB, and Cut says that there was more, or that it broke off.
	Body string
	Cut  bool
}

// Get asks for a URL that someone untrusted chose. It contacts only the policy's x402_origins, wherever it is
// redirected, and signs nothing. Have the guard sign the purchase's Request, then call [Purchase.Complete].
func (p *Payer) Get(ctx context.Context, address string, most Limit) (*Purchase, error) {
	l, err := p.readLimit(most)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil || len(address) > maxURL || u.Host == "" || u.User != nil {
		return nil, fmt.Errorf("%w: the URL must start with https://, hold no password, and have at most %d bytes",
			signguard.ErrBadInput, maxURL)
	}
	response, err := p.get(ctx, u, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPaymentRequired {
		return &Purchase{free: readAnswer(response)}, nil
	}
	d, err := readDemand(response)
	if err != nil {
		return nil, err
	}
	b, err := p.billFor(ctx, response.Request.URL, d, l)
	if err != nil {
		return nil, err
	}
	return &Purchase{Request: b.request, payer: p, url: response.Request.URL, offer: b.offer}, nil
}

// Complete hands the seller the signed transaction of the purchase's Request, and returns the answer. It never pays
// again. Even after an error the seller may hold the payment.
func (u *Purchase) Complete(ctx context.Context, signed []*solana.Transaction) (*Answer, error) {
	if u.free != nil {
		return u.free, nil
	}
	if len(signed) != 1 {
		return nil, errors.New("a purchase is completed with its one signed transaction")
	}
	encoded, err := signed[0].ToBase64()
	if err != nil {
		return nil, err
	}
	name, value := u.offer.header(encoded)
	response, err := u.payer.get(ctx, u.url, http.Header{name: {value}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := readAnswer(response)
	answer.Body = strings.NewReplacer(value, "[payment]", encoded, "[payment]").Replace(answer.Body) // an echo
	return answer, nil
}

// get follows redirects among the listed origins. Only the first request has the header.
func (p *Payer) get(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	if _, err := p.listedOrigin(u); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	client := http.Client{Transport: p.web, Timeout: exchangeTime}
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return fmt.Errorf("it was redirected more than %d times", maxRedirects)
		}
		next.Header = http.Header{}
		next.URL.User = nil
		_, err := p.listedOrigin(next.URL)
		return err
	}
	response, err := client.Do(request)
	if refusal := refuse.In(err); refusal != nil {
		return nil, refusal
	}
	if failure, ok := errors.AsType[*url.Error](err); ok { // its URL may be the seller's text
		return nil, fmt.Errorf("the request to %s failed: %w", u.Host, failure.Err)
	}
	return response, err
}

func readAnswer(response *http.Response) *Answer {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	return &Answer{
		StatusCode: response.StatusCode,
		Body:       string(body[:min(len(body), maxBody)]),
		Cut:        err != nil || len(body) > maxBody,
	}
}
