package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/observe"
	"github.com/signsafe/signsafe/internal/pyth"
)

// DefaultPriceAge is how old a price may be. It lets a feed that is written once a minute miss one turn.
const DefaultPriceAge = 2*time.Minute + 10*time.Second

// A Price says that one base unit of an asset is worth from Low to High, times 10^Exponent, millionths of a dollar.
// The two are the ends of Pyth's confidence interval.
type Price struct {
	Low      uint64    `json:"low,string"`
	High     uint64    `json:"high,string"`
	Exponent int32     `json:"exponent"`
	Time     time.Time `json:"time"`
}

// Most returns the most that n base units are worth, in millionths of a dollar.
func (p Price) Most(n uint64) uint64 { return p.worth(n, p.High, true) }

// Least returns the least that n base units are worth, in millionths of a dollar.
func (p Price) Least(n uint64) uint64 { return p.worth(n, p.Low, false) }

// maxScale is beyond any exponent that a feed and a mint's decimals add up to. A stored price can have any.
const maxScale = 300

func (p Price) worth(n, each uint64, roundUp bool) uint64 {
	total := new(big.Int).SetUint64(n)
	total.Mul(total, new(big.Int).SetUint64(each))
	exponent := int64(p.Exponent)
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(min(max(exponent, -exponent), maxScale)), nil)
	rest := new(big.Int)
	if exponent >= 0 {
		total.Mul(total, scale)
	} else {
		total.QuoRem(total, scale, rest)
	}
	if roundUp && rest.Sign() > 0 {
		total.Add(total, big.NewInt(1))
	}
	if !total.IsUint64() {
		return math.MaxUint64
	}
	return total.Uint64()
}

// parseFeeds returns a request's feeds, and the accounts to read for them.
func parseFeeds(ids map[solana.PublicKey]string) (map[solana.PublicKey]pyth.Feed, []solana.PublicKey, error) {
	feeds := map[solana.PublicKey]pyth.Feed{}
	var accounts []solana.PublicKey
	for _, asset := range assets.Sorted(ids) {
		feed, err := pyth.ParseFeed(ids[asset])
		if err != nil {
			return nil, nil, fmt.Errorf("the feed of %s: %w", asset, err)
		}
		feeds[asset] = feed
		accounts = append(accounts, feed.Address())
	}
	return feeds, accounts, nil
}

// readPrices fills e.Prices and e.Unpriced. It reads the accounts as they were before the transaction, which has
// no say in them. It leaves out a token whose decimals are not known, since that doesn't move.
func readPrices(v *observe.Observation, e *Effects, feeds map[solana.PublicKey]pyth.Feed, maxAge time.Duration) {
	e.Unpriced = map[solana.PublicKey]string{}
	for asset, feed := range feeds {
		mint, isRead := e.Mints[asset]
		known, isWellKnown := assets.Lookup(string(e.Cluster), asset)
		if isWellKnown {
			mint.Decimals = known.Decimals
		}
		update, err := feed.Read(&v.Before[v.Index(feed.Address())], time.Now(), cmp.Or(maxAge, DefaultPriceAge))
		switch {
		case err != nil:
			e.Unpriced[asset] = err.Error()
		case mint.Multiplier != 0:
			e.Unpriced[asset] = "wallets show it scaled, so it is not clear which amount the price is for"
		case isRead || isWellKnown:
			if e.Prices == nil {
				e.Prices = map[solana.PublicKey]Price{}
			}
			e.Prices[asset] = Price{
				Low: update.Price - update.Confidence, High: update.Price + update.Confidence,
				Exponent: update.Exponent - int32(mint.Decimals) + assets.DollarDecimals, Time: update.Time,
			}
		}
	}
}
