package guardtest

import (
	"cmp"
	"encoding/hex"
	"time"

	"github.com/gagliardetto/solana-go"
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

const (
	solFeed  = "ef0d8b6fda2ceba41da15d4095d1da392a0d2f8ed0c6c7bc0f4cfac8c280b56d"
	usdcFeed = "eaa020c61cc479712813461ce153894a96a6c00b21ed0cfc2798d1f9a9e9c94a"
	usdtFeed = "2b89b9dc8fdf9f34709a5b106b472f0f39bb6ca9ce04b0fd7f2e971688e2e53b"
)

var (
	feedsByMint = map[string]string{
		solana.WrappedSol.String():                     solFeed,
		"4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU": usdcFeed,
		"EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v": usdcFeed,
		"Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB": usdtFeed,
	}
	pythReceiver   = solana.MustPublicKeyFromBase58("rec2HHDDnjLfj4kE7VyEtFA1HPGQLK33259532cRyHp")
	pythPushOracle = solana.MustPublicKeyFromBase58("pyt2F414BA6dPttK6RddPZUdHfapoBN24GL5wbrPCou")
)

// SetPrice writes a feed's account as Pyth does, and returns its address.
func (c *Chain) SetPrice(p Price) solana.PublicKey {
	feed := must(hex.DecodeString(cmp.Or(p.Feed, feedsByMint[p.Asset.String()])))
	address, _, err := solana.FindProgramAddress([][]byte{{0, 0}, feed}, pythPushOracle)
	check(err)
	if p.Time.IsZero() {
		p.Time = time.Now()
	}
	const fullyVerified, exponent = byte(1), int32(-8)
	discriminator := [8]byte{0x22, 0xf1, 0x23, 0x63, 0x9d, 0x7e, 0xf4, 0xcd}
	data := make([]byte, 134)
	copy(data, pack(discriminator, address, fullyVerified, [32]byte(feed), p.Dollars, p.Confidence, exponent, p.Time.Unix()))
	c.SetAccount(address, Account{Lamports: c.Rent(len(data)), Owner: pythReceiver, Data: data})
	return address
}
