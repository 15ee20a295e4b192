package policyfile

import (
	"errors"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/pyth"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// parseAssetOrDollars reads what a limit may count.
func (d *decoder) parseAssetOrDollars(text string) (solana.PublicKey, error) {
	if strings.EqualFold(strings.TrimSpace(text), "USD") {
		return signguard.USD, nil
	}
	return tokens.ParseAsset(d.units.Cluster, text)
}

func (d *decoder) assetOrDollars(n *node) solana.PublicKey {
	asset, err := d.parseAssetOrDollars(d.text(n))
	d.check(n, err)
	return asset
}

func (d *decoder) feeds(n *node) map[solana.PublicKey]string {
	feeds := map[solana.PublicKey]string{}
	d.eachAsset(n, `MINT = "FEED ID"`, func(mint solana.PublicKey, item *node) {
		feeds[mint] = d.text(item)
		_, err := pyth.ParseFeed(feeds[mint])
		d.check(item, err)
		d.check(item, signguard.Policy{Feeds: map[solana.PublicKey]string{mint: feeds[mint]}}.Validate())
	})
	return feeds
}

func (d *decoder) priceAge(n *node) time.Duration {
	age := d.period(n)
	d.check(n, signguard.Policy{MaxPriceAge: age}.Validate())
	return age
}

// percentage returns basis points. A bare number is refused, since 0.5 may mean a half or half a percent.
func (d *decoder) percentage(n *node) *uint16 {
	const whole = 10_000
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(n.text), "%")
	points, err := amount.Parse(digits, 2)
	if !isPercent || err != nil || points >= whole {
		d.check(n, errors.New(`it must be a percentage below 100, with two decimals at most, such as "1%" or "0.25%"`))
		return new(uint16(0))
	}
	return new(uint16(points))
}
