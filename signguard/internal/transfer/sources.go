package transfer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// A share is what one of the wallet's accounts pays.
type share struct {
	account solana.PublicKey
	units   uint64
}

// shares chooses the associated account, or else another that holds enough, or else as few as possible together.
func (b *builder) shares(ctx context.Context) ([]share, error) {
	usual := node.Found{Address: associated(b.From, b.mint.Program, b.Asset)}
	usual.Account = *b.chain.accounts[usual.Address]
	if b.spendable(usual) >= b.units {
		return []share{{usual.Address, b.units}}, nil
	}
	held, err := b.chain.node.AccountsOfMint(ctx, b.From, b.Asset, b.mint.Program)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil { // many providers refuse every search
		return nil, Unpayable(b.shortage([]node.Found{usual}, "the wallet's usual account") +
			"; the node would not say whether it has other accounts")
	}
	held = b.ranked(append(held, usual))

	// Anyone can plant an account that they are able to close, and no floor can be put on one.
	isOursAlone := func(f node.Found) bool { return b.spendable(f) >= b.units && f.Token.Closer() == b.From }
	if i := slices.IndexFunc(held, isOursAlone); i >= 0 {
		return []share{{held[i].Address, b.units}}, nil
	}
	var shares []share
	left := b.units
	for _, f := range held {
		units := min(left, b.spendable(f))
		if units > 0 {
			shares = append(shares, share{f.Address, units})
			left -= units
		}
	}
	if left > 0 {
		return nil, Unpayable(b.shortage(held, "the wallet"))
	}
	return shares, nil
}

// ranked has each account once, as it was first read, and those that can pay the most first.
func (b *builder) ranked(found []node.Found) (list []node.Found) {
	seen := map[solana.PublicKey]bool{}
	for _, f := range found {
		if seen[f.Address] {
			continue
		}
		seen[f.Address] = true
		if b.chain.accounts[f.Address] == nil {
			b.chain.accounts[f.Address] = &f.Account
		}
		list = append(list, node.Found{Address: f.Address, Account: *b.chain.accounts[f.Address]})
	}
	slices.SortFunc(list, func(x, y node.Found) int {
		return cmp.Or(cmp.Compare(b.spendable(y), b.spendable(x)), bytes.Compare(x.Address[:], y.Address[:]))
	})
	return list
}

// owned returns an account's state if it is the wallet's and holds the asset, and nil if not.
// Token lets even an associated account change its owner.
func (b *builder) owned(f node.Found) *layout.Token {
	if f.Token == nil || f.Token.Owner != b.From || f.Token.Mint != b.Asset {
		return nil
	}
	return f.Token
}

func (b *builder) spendable(f node.Found) uint64 {
	t := b.owned(f)
	if t == nil || t.Frozen {
		return 0
	}
	return t.Amount
}

// shortage says why the accounts, which holder names, can't pay.
func (b *builder) shortage(accounts []node.Found, holder string) string {
	const wayOut = "only the token's issuer can thaw it"
	var free, frozen uint64
	for _, f := range accounts {
		t := b.owned(f)
		switch {
		case t == nil:
		case t.Frozen:
			frozen = amount.Add(frozen, t.Amount)
		default:
			free = amount.Add(free, t.Amount)
		}
	}
	switch {
	case free == 0 && frozen == 0:
		return holder + " holds none of " + spell.Asset(b.Cluster, b.Asset)
	case free == 0:
		return "the token account of the wallet is frozen; " + wayOut
	}
	text := fmt.Sprintf("%s has %s, and this needs %s", holder, b.spell(free), b.number(b.units))
	if frozen > 0 {
		text += fmt.Sprintf("; another %s is frozen, and %s", b.number(frozen), wayOut)
	}
	return text
}

func (b *builder) number(units uint64) string { return amount.Format(units, b.mint.Mint.Decimals) }

func (b *builder) spell(units uint64) string {
	mints := map[solana.PublicKey]simulate.Mint{b.Asset: {Decimals: b.mint.Mint.Decimals}}
	return spell.Amount(&simulate.Effects{Cluster: b.Cluster, Mints: mints}, b.Asset, units)
}
