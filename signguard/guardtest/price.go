package guardtest

import (
	"cmp"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/pyth"
)

// A Price is what Pyth says that one whole token is worth.
type Price struct {
	// Feed is the hex id of the feed. Empty is the built-in one of Asset: wrapped SOL, USDC or USDT.
	Feed  string
	Asset solana.PublicKey
	// Dollars and Confidence are in hundred-millionths of a dollar.
	Dollars, Confidence uint64
	// Time is when it was published. Zero is now, and a guard stops using it after two minutes.
	Time time.Time
}

// SetPrice writes a feed's account as Pyth does, and returns its address.
func (c *Chain) SetPrice(p Price) solana.PublicKey {
	id := cmp.Or(p.Feed, pyth.BuiltIn("devnet")[p.Asset], pyth.BuiltIn("mainnet")[p.Asset])
	feed := must(pyth.ParseFeed(id))
	if p.Time.IsZero() {
		p.Time = time.Now()
	}
	data := feed.Encode(pyth.Update{Price: p.Dollars, Confidence: p.Confidence, Exponent: -8, Time: p.Time})
	c.SetAccount(feed.Address(), Account{Lamports: c.Rent(len(data)), Owner: pyth.Receiver, Data: data})
	return feed.Address()
}
