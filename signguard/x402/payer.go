package x402

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"golang.org/x/sync/singleflight"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/origin"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

// A Payer pays with one guard's wallet. It is safe for concurrent use.
type Payer struct {
	guard *signguard.Guard
	node  *node.Client
	web   http.RoundTripper

	questions singleflight.Group
	salt      atomic.Uint32
	// waiting has the payments that a person was asked about, so that a repeated request brings the same one.
	waiting cache.Map[string, solana.Message]
}

// New returns a payer. client is the guard's own node, and neither may be nil.
func New(guard *signguard.Guard, client *rpc.Client) *Payer {
	p := &Payer{guard: guard, node: node.New(client), web: newWebTransport()}
	p.waiting.Max = 1024
	return p
}

// A Limit is the most that one request may pay. The policy's limits hold beside it. The zero Limit pays nothing.
type Limit struct {
	// Amount is in whole tokens, such as "0.01".
	Amount string
	// Asset is a symbol such as USDC, or a mint's address. Empty is whichever token the policy lets leave, though never
	// wrapped SOL: name it if those tokens differ in worth.
	Asset string
}

// A limit is a [Limit] whose asset has been read.
type limit struct {
	amount string
	asset  solana.PublicKey
}

// readLimit's error matches [signguard.ErrBadInput].
func (p *Payer) readLimit(given Limit) (l limit, err error) {
	l.amount = cmp.Or(given.Amount, "0")
	if _, err := amount.Parse(cutToDecimals(l.amount, 0), 0); err != nil {
		return limit{}, fmt.Errorf("%w: the most to pay: %w", signguard.ErrBadInput, err)
	}
	if given.Asset != "" {
		l.asset, err = p.guard.ParseAsset(given.Asset)
	}
	return l, err
}

// takes reports whether the limit is for a mint.
func (l limit) takes(mint solana.PublicKey) bool {
	asset := assets.Canonical(mint)
	return asset == l.asset || l.asset.IsZero() && asset != simulate.SOL
}

// cutToDecimals rounds a decimal down, by leaving out the digits that a token can't have.
func cutToDecimals(text string, decimals uint8) string {
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	if len(fraction) <= int(decimals) || strings.Trim(fraction, "0123456789") != "" {
		return text
	}
	return cmp.Or(whole, "0") + "." + fraction[:decimals]
}

// check refuses a price that is over the limit.
func (l limit) check(cluster simulate.Cluster, mint solana.PublicKey, units uint64, decimals uint8) error {
	asset := assets.Canonical(mint)
	if !l.takes(mint) {
		return refuse.All(policy.Violation{
			Code: policy.CodeSpendExceeded, Asset: asset, Actual: units,
			Message: fmt.Sprintf("Blocked: the seller asks for %s, which this request may not pay in.",
				spell.Asset(cluster, asset)),
		})
	}
	most, err := amount.Parse(cutToDecimals(l.amount, decimals), decimals)
	if err != nil {
		return fmt.Errorf("%w: the most to pay: %w", signguard.ErrBadInput, err)
	}
	if units <= most {
		return nil
	}
	e := &simulate.Effects{Cluster: cluster, Mints: map[solana.PublicKey]simulate.Mint{asset: {Decimals: decimals}}}
	return refuse.All(policy.Violation{
		Code: policy.CodeSpendExceeded, Asset: asset, Limit: most, Actual: units,
		Message: fmt.Sprintf("Blocked: the seller asks %s, and this request may pay %s. "+
			"Don't retry with a higher limit; tell the user.",
			spell.Amount(e, asset, units), spell.Amount(e, asset, most)),
	})
}

// listedOrigin returns a URL's origin, or a refusal if the policy doesn't list that.
func (p *Payer) listedOrigin(u *url.URL) (string, error) {
	name, err := origin.Of(u)
	if err == nil && slices.Contains(p.guard.Policy().X402Origins, name) {
		return name, nil
	}
	return "", refuse.Because(signguard.CodeOriginNotAllowed,
		"This wallet may not deal with %s. Its owner can add an origin under x402_origins.",
		safetext.Quote(u.Scheme+"://"+u.Host, 128))
}

// A bill is an offer that is within the limit, and the request to sign for it.
type bill struct {
	offer
	request signguard.Request
}

// billFor takes the first offer that is within the limit. Those within the policy's caps come first.
func (p *Payer) billFor(ctx context.Context, u *url.URL, d *demand, most limit) (*bill, error) {
	seller, err := p.listedOrigin(u)
	if err != nil {
		return nil, err
	}
	offers, err := d.offers(p.guard.Cluster())
	if err != nil {
		return nil, err
	}
	snapshot := p.guard.Policy()
	rank := func(o offer) int {
		switch {
		case !most.takes(o.mint):
			return 2
		case !p.isWithinCaps(ctx, &snapshot, seller, o):
			return 1
		}
		return 0
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(rank(a), rank(b)) })
	const maxTried = 4 // each takes requests to the node
	var first error
	for _, o := range offers[:min(len(offers), maxTried)] {
		tx, err := p.build(ctx, o, most)
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		return &bill{o, payment(tx, o.intent(), seller)}, nil
	}
	return nil, first
}

func (o offer) intent() signguard.Intent {
	return signguard.Intent{
		Spend: signguard.Amounts{assets.Canonical(o.mint): o.units}, To: []solana.PublicKey{o.payTo},
	}
}

// isWithinCaps reports whether an offer passes the caps that are known without a simulation. It only helps to choose
// one, and the guard judges whichever is chosen. A token that may leave only if it was bought is a last resort.
func (p *Payer) isWithinCaps(ctx context.Context, snapshot *policy.Policy, seller string, o offer) bool {
	who := caller.Of(ctx)
	limits, err := policy.NewLimits(snapshot, o.intent(), who.Identity)
	if err == nil {
		limits, err = limits.For(who.Tool, seller)
	}
	limits.Cluster = p.guard.Cluster()
	return err == nil && len(limits.CheckIntent()) == 0 && !limits.OnlyIfBought(assets.Canonical(o.mint))
}

func payment(tx *solana.Transaction, intent signguard.Intent, seller string) signguard.Request {
	return signguard.Request{
		Transactions: []*solana.Transaction{tx}, Intent: intent, Origin: seller, SignOnly: true, Renewable: true,
	}
}

var errOwnFee = errors.New("the seller's offer can't be used: it has this wallet pay the network's fee")
