package node

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Commitment levels. Everything is read at Confirmed, except proofs that a transaction can't land.
const (
	Confirmed = "confirmed"
	Finalized = "finalized"
)

// At says which state to read.
type At struct {
	Commitment string `json:"commitment"`
	MinSlot    uint64 `json:"minContextSlot,omitempty"`
}

// An account's fields are nil where the node left them out. One that doesn't exist is nil itself.
type account struct {
	Lamports *uint64   `json:"lamports"`
	Space    *uint64   `json:"space"`
	Owner    *Key      `json:"owner"`
	Data     []*string `json:"data"` // the data, then the name of its encoding
}

// convert checks a list of accounts whose data was asked for up to prefix bytes, or whole if that is 0.
func convert(method string, from []*account, into []layout.Account, prefix int) error {
	if len(from) != len(into) {
		return fmt.Errorf("RPC node: %s: it returned %d accounts for %d addresses", method, len(from), len(into))
	}
	for i, a := range from {
		if a == nil {
			continue
		}
		if a.Lamports == nil || a.Owner == nil || a.Data == nil {
			return incomplete(method, "an account's lamports, owner or data")
		}
		var err error
		into[i], err = a.convert(prefix)
		if err != nil {
			return fmt.Errorf("RPC node: %s: %w", method, err)
		}
	}
	return nil
}

func (a *account) convert(prefix int) (layout.Account, error) {
	if len(a.Data) != 2 || slices.Contains(a.Data, nil) || *a.Data[1] != "base64" {
		return layout.Account{}, errMalformed
	}
	data, err := base64.StdEncoding.DecodeString(*a.Data[0])
	if err != nil {
		return layout.Account{}, errMalformed
	}
	if *a.Lamports == 0 {
		return layout.Account{}, nil
	}
	space := uint64(len(data))
	cutShort := prefix > 0 && len(data) == prefix
	if a.Space != nil {
		if *a.Space < space || *a.Space > space && !cutShort {
			return layout.Account{}, fmt.Errorf("an account has %d bytes of data, but a size of %d", space, *a.Space)
		}
		space = *a.Space
	}
	if cutShort {
		space = max(space, uint64(prefix)+1) // not every node says that there is more
	}
	return layout.Account{Lamports: *a.Lamports, Program: solana.PublicKey(*a.Owner), Space: space, Data: data}, nil
}

// A Span is the oldest and the newest slot that the replies to one read describe. Zero is no reply.
type Span struct{ Oldest, Newest uint64 }

// Join returns the span of both reads.
func (s Span) Join(other Span) Span {
	if s == (Span{}) || other == (Span{}) {
		return cmp.Or(s, other)
	}
	return Span{Oldest: min(s.Oldest, other.Oldest), Newest: max(s.Newest, other.Newest)}
}

// Accounts reads and parses accounts, all from one endpoint, in as many pages as that needs. Each page can be of
// another slot. With a prefix above 0 it reads only that much data, except of a token program's accounts.
func (c *Client) Accounts(
	ctx context.Context, keys []solana.PublicKey, at At, prefix int,
) (accounts []layout.Account, span Span, err error) {
	err = c.WithOne(ctx, func(one *Client) (err error) {
		accounts, span, err = one.accounts(ctx, keys, at, prefix)
		return err
	})
	return accounts, span, err
}

func (c *Client) accounts(
	ctx context.Context, keys []solana.PublicKey, at At, prefix int,
) ([]layout.Account, Span, error) {
	accounts, span, err := c.pages(ctx, keys, at, prefix)
	if err != nil {
		return nil, Span{}, err
	}
	var long []solana.PublicKey
	for i := range accounts {
		if accounts[i].Partial() && layout.IsTokenProgram(accounts[i].Program) {
			long = append(long, keys[i])
		}
	}
	whole, later, err := c.pages(ctx, long, at, 0)
	if err != nil {
		return nil, Span{}, err
	}
	for i, key := range long {
		accounts[slices.Index(keys, key)] = whole[i]
	}
	return accounts, span.Join(later), parse(keys, accounts)
}

func parse(keys []solana.PublicKey, accounts []layout.Account) error {
	for i := range accounts {
		if err := accounts[i].Parse(); err != nil {
			return fmt.Errorf("account %s: %w", keys[i], err)
		}
	}
	return nil
}

func addresses(keys []solana.PublicKey) []string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.String()
	}
	return texts
}
