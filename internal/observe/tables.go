package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/wire"
)

// Resolve lists a transaction's accounts from its lookup tables as they are now.
func (o *Observer) Resolve(ctx context.Context, tx *wire.Tx, minSlot uint64) ([]solana.PublicKey, error) {
	return o.resolve(ctx, Request{Tx: tx, MinSlot: minSlot}, false)
}

// resolve lists a transaction's accounts as the runtime does: its own keys, then
// every table's writable entries, then every table's read-only ones.
func (o *Observer) resolve(ctx context.Context, r Request, useCache bool) ([]solana.PublicKey, error) {
	lookups := r.Tx.Message.AddressTableLookups
	if len(lookups) == 0 {
		return slices.Clone(r.Tx.Message.AccountKeys), nil
	}
	tables, err := o.readTables(ctx, r, useCache)
	if err != nil {
		return nil, err
	}
	keys := slices.Clone(r.Tx.Message.AccountKeys)
	var readonly []solana.PublicKey
	for _, lookup := range lookups {
		table := tables[lookup.AccountKey]
		if last := lastIndex(lookup); last >= len(table) {
			return nil, fmt.Errorf("lookup table %s has %d entries, but the transaction uses entry %d",
				lookup.AccountKey, len(table), last)
		}
		for _, i := range lookup.WritableIndexes {
			keys = append(keys, table[i])
		}
		for _, i := range lookup.ReadonlyIndexes {
			readonly = append(readonly, table[i])
		}
	}
	keys = append(keys, readonly...)
	return keys, wire.Distinct(keys)
}

type tableSet map[solana.PublicKey][]solana.PublicKey

// readTables returns the transaction's lookup tables. A table only grows, so a remembered one that is long enough
// will do, as long as checkLoaded follows.
func (o *Observer) readTables(ctx context.Context, r Request, useCache bool) (tableSet, error) {
	tables := tableSet{}
	var missing []solana.PublicKey
	for _, lookup := range r.Tx.Message.AddressTableLookups {
		table, _ := o.tables.Get(lookup.AccountKey)
		if useCache && lastIndex(lookup) < len(table) {
			tables[lookup.AccountKey] = table
		} else {
			missing = append(missing, lookup.AccountKey)
		}
	}
	accounts, _, err := o.node.Accounts(ctx, missing, node.At{Commitment: node.Confirmed, MinSlot: r.MinSlot}, 0)
	if err != nil {
		return nil, err
	}
	for i, key := range missing {
		tables[key], err = accounts[i].Table()
		if err != nil {
			return nil, fmt.Errorf("lookup table %s: %w; is the transaction for another cluster?", key, err)
		}
		o.tables.Put(key, tables[key])
	}
	return tables, nil
}

// lastIndex returns the highest entry that a lookup uses.
func lastIndex(lookup solana.MessageAddressTableLookup) int {
	return int(slices.Max(slices.Concat(lookup.WritableIndexes, lookup.ReadonlyIndexes, []uint8{0})))
}

// checkLoaded holds the tables that were read to what the simulation loaded.
func (o *Observer) checkLoaded(v *Observation) error {
	var loaded []node.Key
	if l := v.Sim.Loaded; l != nil {
		loaded = slices.Concat(l.Writable, l.Readonly)
	}
	ours := v.Keys[len(v.Tx.Message.AccountKeys):v.Count]
	if slices.EqualFunc(loaded, ours, func(a node.Key, b solana.PublicKey) bool { return solana.PublicKey(a) == b }) {
		return nil
	}
	if v.Sim.Loaded == nil {
		return errNoBalances
	}
	for _, lookup := range v.Tx.Message.AddressTableLookups {
		o.tables.Delete(lookup.AccountKey)
	}
	return stale{"the node's simulation loaded other addresses than its lookup tables hold", v.Sim.Slot}
}
