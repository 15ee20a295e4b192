package node

import (
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/signsafe/signsafe/internal/layout"
)

// A search can't be checked for completeness, so no verdict may rest on one. Many providers also refuse them.

// A Found is an account that a search returned.
type Found struct {
	Address solana.PublicKey
	layout.Account
}

// A Match requires an account's data to hold some bytes at an offset. A node takes up to 128 bytes.
type Match struct {
	Offset int
	Bytes  []byte
}

// TokenAccounts returns an owner's accounts in both token programs.
func (c *Client) TokenAccounts(ctx context.Context, owner solana.PublicKey) (all []Found, err error) {
	const method = "getTokenAccountsByOwner"
	for _, program := range []solana.PublicKey{solana.TokenProgramID, solana.Token2022ProgramID} {
		filter := map[string]string{"programId": program.String()}
		found, err := c.search(ctx, method, program, 0, owner.String(), filter, searchConfig(0))
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if f.Token == nil || f.Token.Owner != owner {
				return nil, fmt.Errorf("RPC node: %s: account %s is no token account of the owner's", method, f.Address)
			}
		}
		all = append(all, found...)
	}
	return all, nil
}

// AccountsOfMint returns an owner's accounts for one mint, which belongs to program.
func (c *Client) AccountsOfMint(ctx context.Context, owner, mint, program solana.PublicKey) ([]Found, error) {
	filter := map[string]string{"mint": mint.String()}
	return c.search(ctx, "getTokenAccountsByOwner", program, 0, owner.String(), filter, searchConfig(0))
}

// ProgramAccounts returns a program's accounts that have every match, of which a node takes up to four.
// With a prefix above 0 it reads only that much of their data.
func (c *Client) ProgramAccounts(
	ctx context.Context, program solana.PublicKey, prefix int, matches ...Match,
) ([]Found, error) {
	filters := []any{}
	for _, m := range matches {
		comparison := map[string]any{"offset": m.Offset, "bytes": base58.Encode(m.Bytes)}
		filters = append(filters, map[string]any{"memcmp": comparison})
	}
	config := searchConfig(prefix)
	config["filters"] = filters
	config["withContext"] = true
	return c.search(ctx, "getProgramAccounts", program, prefix, program.String(), config)
}

func searchConfig(prefix int) map[string]any {
	config := map[string]any{"commitment": Confirmed, "encoding": "base64"}
	if prefix > 0 {
		config["dataSlice"] = map[string]int{"offset": 0, "length": prefix}
	}
	return config
}

// search calls a method that lists accounts with their addresses, and requires each to belong to program.
func (c *Client) search(
	ctx context.Context, method string, program solana.PublicKey, prefix int, params ...any,
) ([]Found, error) {
	type entry struct {
		Address *Key     `json:"pubkey"`
		Account *account `json:"account"`
	}
	entries, _, err := atSlot[[]entry](ctx, c, 0, method, params...)
	if err != nil {
		return nil, err
	}
	var found []Found
	for _, e := range *entries {
		if e.Address == nil || e.Account == nil {
			return nil, incomplete(method, "an account or its address")
		}
		address := solana.PublicKey(*e.Address)
		read := make([]layout.Account, 1)
		if err := convert(method, []*account{e.Account}, read, prefix); err != nil {
			return nil, err
		}
		if read[0].Program != program {
			return nil, fmt.Errorf("RPC node: %s: account %s belongs to another program", method, address)
		}
		if err := parse([]solana.PublicKey{address}, read); err != nil {
			return nil, err
		}
		found = append(found, Found{address, read[0]})
	}
	return found, nil
}
