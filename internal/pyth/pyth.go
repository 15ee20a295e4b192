// Package pyth reads the accounts in which Pyth publishes prices on Solana.
package pyth

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/cache"
	"github.com/signsafe/signsafe/internal/layout"
)

var (
	// receiver owns every price account. Anyone can have it make one, so a feed is known by its address alone.
	receiver   = solana.MustPublicKeyFromBase58("rec2HHDDnjLfj4kE7VyEtFA1HPGQLK33259532cRyHp")
	pushOracle = solana.MustPublicKeyFromBase58("pyt2F414BA6dPttK6RddPZUdHfapoBN24GL5wbrPCou")
)

// A Feed is the id of a feed of prices in dollars.
type Feed [32]byte

// ParseFeed reads 64 hex digits, with or without 0x.
func ParseFeed(text string) (Feed, error) {
	id, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	if err != nil || len(id) != len(Feed{}) {
		return Feed{}, errors.New("a feed's id is 64 hex digits, as Pyth lists it, and not an account's address")
	}
	return Feed(id), nil
}

var bySymbol = map[string]string{
	"SOL":  "ef0d8b6fda2ceba41da15d4095d1da392a0d2f8ed0c6c7bc0f4cfac8c280b56d",
	"USDC": "eaa020c61cc479712813461ce153894a96a6c00b21ed0cfc2798d1f9a9e9c94a",
	"USDT": "2b89b9dc8fdf9f34709a5b106b472f0f39bb6ca9ce04b0fd7f2e971688e2e53b",
}

// BuiltIn returns the ids of the feeds of SOL, and of a cluster's USDC and USDT.
func BuiltIn(cluster string) map[solana.PublicKey]string {
	feeds := map[solana.PublicKey]string{solana.WrappedSol: bySymbol["SOL"]}
	for _, token := range assets.Known {
		if token.Cluster == cluster && bySymbol[token.Symbol] != "" {
			feeds[token.Mint] = bySymbol[token.Symbol]
		}
	}
	return feeds
}

var addresses = cache.Map[Feed, solana.PublicKey]{Max: 256}

// Address returns the account of the feed in shard 0, which only Pyth's push oracle can write.
func (f Feed) Address() solana.PublicKey {
	address, isKnown := addresses.Get(f)
	if !isKnown {
		address, _, _ = solana.FindProgramAddress([][]byte{{0, 0}, f[:]}, pushOracle) // one seed in 2^255 has none
		addresses.Put(f, address)
	}
	return address
}

// An Update says that one whole token was worth (Price ± Confidence) × 10^Exponent dollars at a time.
type Update struct {
	Price, Confidence uint64
	Exponent          int32
	Time              time.Time
}

// Where a fully verified account has its fields.
const (
	levelAt      = 40
	feedAt       = 41
	priceAt      = 73
	confidenceAt = 81
	exponentAt   = 89
	timeAt       = 93
	size         = 133 // without the last byte, which is spare

	fullyVerified = 1
)

var discriminator = []byte{0x22, 0xf1, 0x23, 0x63, 0x9d, 0x7e, 0xf4, 0xcd}

const (
	// maxDoubt is the widest confidence interval that is used: one fiftieth of the price on each side.
	maxDoubt = 50
	// maxAhead is how far our clock may be behind Pyth's.
	maxAhead    = time.Minute
	maxExponent = 18
)

// Read returns the feed's price from the account at its address, or says why that can't be relied on.
func (f Feed) Read(a *layout.Account, now time.Time, maxAge time.Duration) (Update, error) {
	switch {
	case !a.Exists():
		return Update{}, errors.New("its feed has no account on this network")
	case a.Program != receiver || len(a.Data) < size || !bytes.HasPrefix(a.Data, discriminator):
		return Update{}, errors.New("its account is not a price account of Pyth's")
	case a.Data[levelAt] != fullyVerified:
		return Update{}, errors.New("its latest price is only partly verified")
	case Feed(a.Data[feedAt:priceAt]) != f:
		return Update{}, errors.New("its account holds another feed")
	}
	le := binary.LittleEndian
	u := Update{
		Price: le.Uint64(a.Data[priceAt:]), Confidence: le.Uint64(a.Data[confidenceAt:]),
		Exponent: int32(le.Uint32(a.Data[exponentAt:])), Time: time.Unix(int64(le.Uint64(a.Data[timeAt:])), 0).UTC(),
	}
	switch {
	case int64(u.Price) <= 0 || u.Exponent > maxExponent || u.Exponent < -maxExponent:
		return Update{}, errors.New("its latest price is out of range")
	case u.Confidence > u.Price/maxDoubt:
		return Update{}, errors.New("its latest price is uncertain by more than 2%")
	case u.Time.Unix() > now.Add(maxAhead).Unix():
		return Update{}, errors.New("its latest price is dated in the future, so a clock is wrong")
	case u.Time.Unix() < now.Add(-maxAge).Unix():
		return Update{}, fmt.Errorf("its latest price is more than %d seconds old", maxAge/time.Second)
	}
	return u, nil
}
