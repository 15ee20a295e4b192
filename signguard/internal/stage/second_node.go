package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/observe"
)

// ErrNodesDisagree may pass, since two nodes are seldom at the same slot.
var ErrNodesDisagree = errors.New("the two nodes disagree on what the wallet holds")

// AskSecondNode requires an independent node to see the same accounts and starting balances as the simulation did.
func (c CheckedTx) AskSecondNode(ctx context.Context, second *node.Client) error {
	e := c.Effects
	keys, err := observe.New(second).Resolve(ctx, c.tx, e.Slot)
	if err != nil {
		return fmt.Errorf("second node: %w", err)
	}
	if !slices.Equal(keys, e.Accounts) {
		return fmt.Errorf("%w: they read other accounts from the lookup tables", ErrNodesDisagree)
	}
	const prefixSize = 1024 // enough for any token account's balance
	accounts, _, err := second.Accounts(ctx, keys, node.At{Commitment: node.Confirmed, MinSlot: e.Slot}, prefixSize)
	if err != nil {
		return fmt.Errorf("second node: %w", err)
	}
	simulated := map[solana.PublicKey]uint64{}
	for _, h := range e.Holdings {
		simulated[h.Account] = max(simulated[h.Account], h.Before)
	}
	for i, key := range keys {
		var read uint64
		token := accounts[i].Token
		if key == e.Wallet {
			read = accounts[i].Lamports
		} else if token != nil && token.Owner == e.Wallet {
			read = token.Amount
		}
		if c.tx.Writable(i) && simulated[key] != read {
			return fmt.Errorf("%w in account %s: %d against %d", ErrNodesDisagree, key, simulated[key], read)
		}
	}
	return nil
}
