package node

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// slotted is a reply that says which slot it describes.
type slotted[T any] struct {
	Context struct {
		Slot *uint64 `json:"slot"`
	} `json:"context"`
	Value *T `json:"value"`
}

// atSlot calls a method whose reply is slotted, and requires a value no older than minSlot.
func atSlot[T any](ctx context.Context, c *Client, minSlot uint64, method string, params ...any) (*T, uint64, error) {
	reply, err := must[slotted[T]](ctx, c, method, params...)
	slot := reply.Context.Slot
	switch {
	case err != nil:
		return nil, 0, err
	case reply.Value == nil || slot == nil:
		return nil, 0, incomplete(method, "a value or its slot")
	case *slot < minSlot:
		return nil, 0, fmt.Errorf("RPC node: %s: it answered for slot %d, before the slot %d that was asked for",
			method, *slot, minSlot)
	}
	return reply.Value, *slot, nil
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

// Accounts reads and parses accounts, in as many pages as the node needs.
// It returns the oldest slot that it saw. With a prefix above 0 it reads only
// that much data, except of a token program's accounts.
func (c *Client) Accounts(
	ctx context.Context, keys []solana.PublicKey, at At, prefix int,
) ([]layout.Account, uint64, error) {
	accounts, slot, err := c.pages(ctx, keys, at, prefix)
	if err != nil {
		return nil, 0, err
	}
	var long []solana.PublicKey
	for i := range accounts {
		if accounts[i].Partial() && layout.IsTokenProgram(accounts[i].Program) {
			long = append(long, keys[i])
		}
	}
	whole, _, err := c.pages(ctx, long, at, 0)
	if err != nil {
		return nil, 0, err
	}
	for i, key := range long {
		accounts[slices.Index(keys, key)] = whole[i]
	}
	return accounts, slot, parse(keys, accounts)
}

func parse(keys []solana.PublicKey, accounts []layout.Account) error {
	for i := range accounts {
		if err := accounts[i].Parse(); err != nil {
			return fmt.Errorf("account %s: %w", keys[i], err)
		}
	}
	return nil
}

func (c *Client) pages(
	ctx context.Context, keys []solana.PublicKey, at At, prefix int,
) ([]layout.Account, uint64, error) {
	const method = "getMultipleAccounts"
	if len(keys) == 0 {
		return nil, 0, nil
	}
	config := struct {
		At
		Encoding string         `json:"encoding"`
		Slice    map[string]int `json:"dataSlice,omitempty"`
	}{At: at, Encoding: "base64"}
	if prefix > 0 {
		config.Slice = map[string]int{"offset": 0, "length": prefix}
	}
	var (
		accounts = make([]layout.Account, len(keys))
		size     = min(int(c.pageSize.Load()), len(keys))
		calls    []func(context.Context) error
		mu       sync.Mutex
		slots    []uint64
	)
	for from := 0; from < len(keys); from += size {
		to := min(from+size, len(keys))
		calls = append(calls, func(ctx context.Context) error {
			page, slot, err := atSlot[[]*account](ctx, c, at.MinSlot, method, addresses(keys[from:to]), config)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			slots = append(slots, slot)
			return convert(method, *page, accounts[from:to], prefix)
		})
	}
	err := Together(ctx, calls...)
	if limit := pageLimit(err, size); limit > 0 {
		c.pageSize.Store(int64(limit))
		return c.pages(ctx, keys, at, prefix)
	}
	if err != nil {
		return nil, 0, err
	}
	return accounts, slices.Min(slots), nil
}

// pageLimit returns a smaller page size if err says that size was too many, or else 0.
func pageLimit(err error, size int) int {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Code != codeInvalidParams || !strings.Contains(strings.ToLower(e.Message), "too many") {
		return 0
	}
	_, stated, _ := strings.Cut(e.Message, "max ")
	if limit, err := strconv.Atoi(stated); err == nil && limit < size {
		return limit
	}
	return size / 2
}

func addresses(keys []solana.PublicKey) []string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.String()
	}
	return texts
}
