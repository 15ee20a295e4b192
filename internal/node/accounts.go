package node

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/signsafe/signsafe/internal/layout"
)

// Commitment levels. Everything is read at Confirmed, except proofs that a transaction can't land.
const (
	Confirmed = "confirmed"
	Finalized = "finalized"
)

// A Key is an address in a reply. It decodes without allocating.
type Key solana.PublicKey

// UnmarshalText reads base58.
func (k *Key) UnmarshalText(text []byte) error { return base58.Decode32(string(text), (*[32]byte)(k)) }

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
	switch {
	case err != nil:
		return nil, 0, err
	case reply.Value == nil || reply.Context.Slot == nil:
		return nil, 0, incomplete(method, "a value or its slot")
	case *reply.Context.Slot < minSlot:
		return nil, 0, fmt.Errorf("RPC node: %s: it answered for slot %d, before the slot %d that was asked for", method, *reply.Context.Slot, minSlot)
	}
	return reply.Value, *reply.Context.Slot, nil
}

type account struct {
	Lamports *uint64     `json:"lamports"`
	Owner    *Key        `json:"owner"`
	Space    *uint64     `json:"space"`
	Data     accountData `json:"data"`
}

// accountData is ["BASE64", "base64"]. It is nil only if the field is missing.
type accountData []byte

func (d *accountData) UnmarshalJSON(b []byte) error {
	text, opens := bytes.CutPrefix(b, []byte(`["`))
	text, closes := bytes.CutSuffix(text, []byte(`","base64"]`))
	if !opens || !closes || bytes.IndexByte(text, '\\') >= 0 {
		var pair []string
		if err := json.Unmarshal(b, &pair); err != nil || len(pair) != 2 || pair[1] != "base64" {
			return errors.New("account data is not base64")
		}
		text = []byte(pair[0])
	}
	var err error
	*d, err = base64.StdEncoding.AppendDecode([]byte{}, text)
	return err
}

// convert checks a list of accounts whose data was asked for up to prefix bytes, or whole if that is 0.
func convert(method string, from []*account, into []layout.Account, prefix int) error {
	if len(from) != len(into) {
		return fmt.Errorf("RPC node: %s: it returned %d accounts for %d addresses", method, len(from), len(into))
	}
	for i, a := range from {
		if a != nil && (a.Lamports == nil || a.Owner == nil || a.Data == nil) {
			return incomplete(method, "an account's lamports, owner or data")
		}
		if a == nil || *a.Lamports == 0 {
			continue
		}
		space := uint64(len(a.Data))
		if a.Space != nil && *a.Space != space {
			if prefix == 0 || len(a.Data) != prefix || *a.Space < space {
				return fmt.Errorf("RPC node: %s: an account has %d bytes of data, but a size of %d", method, space, *a.Space)
			}
			space = *a.Space
		}
		into[i] = layout.Account{Lamports: *a.Lamports, Program: solana.PublicKey(*a.Owner), Space: space, Data: a.Data}
	}
	return nil
}

// Accounts reads and parses accounts, in as many pages as the node needs.
// It returns the oldest slot that it saw. With a prefix above 0 it reads only
// that much data, except of a token program's accounts.
func (c *Client) Accounts(ctx context.Context, keys []solana.PublicKey, at At, prefix int) ([]layout.Account, uint64, error) {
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

func (c *Client) pages(ctx context.Context, keys []solana.PublicKey, at At, prefix int) ([]layout.Account, uint64, error) {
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
