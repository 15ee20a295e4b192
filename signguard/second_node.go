package signguard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/observe"
)

var errNodesDisagree = errors.New("the two nodes disagree on what the wallet holds")

// askSecondNode requires the second node, if there is one, to see the same accounts and starting balances.
func (g *Guard) askSecondNode(ctx context.Context, l *leg) error {
	if g.second == nil {
		return nil
	}
	keys, err := observe.New(g.second).Resolve(ctx, l.tx, l.e.Slot)
	if err != nil {
		return fmt.Errorf("second node: %w", err)
	}
	if !slices.Equal(keys, l.e.Accounts) {
		return fmt.Errorf("%w: they read other accounts from the lookup tables", errNodesDisagree)
	}
	accounts, _, err := g.second.Accounts(ctx, l.e.Accounts, node.At{Commitment: node.Confirmed, MinSlot: l.e.Slot}, 1024)
	if err != nil {
		return fmt.Errorf("second node: %w", err)
	}
	for i, key := range l.e.Accounts {
		var first, second uint64
		if t := accounts[i].Token; key == g.Wallet() {
			second = accounts[i].Lamports
		} else if t != nil && t.Owner == g.Wallet() {
			second = t.Amount
		}
		for _, h := range l.e.Holdings {
			if h.Account == key {
				first = max(first, h.Before)
			}
		}
		if l.tx.Writable(i) && first != second {
			return fmt.Errorf("%w in account %s: %d against %d", errNodesDisagree, key, first, second)
		}
	}
	return nil
}
