package guardtest

import (
	"cmp"
	"slices"

	"github.com/gagliardetto/solana-go"
)

func (r *request) getBlocks() any {
	const maxRange = 500_000
	var from, to uint64
	r.parse(&from, &to)
	if to > from+maxRange {
		check(invalidParams("Slot range too large; max %d", maxRange))
	}
	slots := []uint64{}
	for slot := max(from, firstSlot); slot <= min(to, r.slot); slot++ {
		if !r.faults.Hole.has(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (r *request) getBlock() any {
	var slot uint64
	r.parse(&slot)
	r.needHistory()
	switch {
	case r.config.TransactionDetails != "signatures" && r.config.TransactionDetails != "accounts":
		check(invalidParams("guardtest serves blocks only with their signatures or accounts"))
	case slot > r.slot:
		check(rpcError(-32004, "Block not available for slot %d", slot))
	case slot <= firstSlot, r.faults.Hole.has(slot):
		check(rpcError(-32007, "Slot %d was skipped, or missing due to ledger jump to recent snapshot", slot))
	}
	signatures := []solana.Signature{}
	transactions := []object{}
	for _, e := range r.chain.since(slot) {
		if e.slot > slot {
			break
		}
		signatures = append(signatures, e.tx.Signatures[0])
		transactions = append(transactions, e.withAccounts())
	}
	block := object{
		"blockhash": r.chain.hashAt(slot), "previousBlockhash": r.chain.hashAt(slot - 1), "parentSlot": slot - 1,
		"blockHeight": blockHeight(slot), "blockTime": nil,
	}
	if r.config.TransactionDetails == "accounts" {
		block["transactions"] = transactions
	} else {
		block["signatures"] = signatures
	}
	return block
}

// withAccounts describes a transaction as a block with the details "accounts" does.
func (e *execution) withAccounts() object {
	var keys []object
	for i, key := range e.keys {
		source := "transaction"
		if i >= len(e.tx.Message.AccountKeys) {
			source = "lookupTable"
		}
		keys = append(keys, object{"pubkey": key, "signer": i < len(e.tx.Signatures), "source": source})
	}
	meta := e.balances()
	meta["err"] = e.Err
	meta["status"] = e.status()
	return object{"transaction": object{"signatures": e.tx.Signatures, "accountKeys": keys}, "meta": meta}
}

func (r *request) getSignaturesForAddress() any {
	const maxLimit = 1000
	var address solana.PublicKey
	r.parse(&address)
	r.needHistory()
	limit := cmp.Or(r.config.Limit, maxLimit)
	if limit < 0 || limit > maxLimit {
		check(invalidParams("Invalid limit; max %d", maxLimit))
	}
	list := []object{}
	isPastBefore := r.config.Before.IsZero()
	for _, e := range slices.Backward(r.chain.ledger) {
		id := e.tx.Signatures[0]
		if len(list) == limit || id == r.config.Until {
			break
		}
		if isPastBefore && e.slot <= r.slot && !r.faults.Hole.has(e.slot) && slices.Contains(e.keys, address) {
			level := "confirmed"
			if r.head()-e.slot >= FinalityDepth {
				level = "finalized"
			}
			list = append(list, object{
				"signature": id, "slot": e.slot, "err": e.Err, "memo": nil, "blockTime": e.time,
				"confirmationStatus": level,
			})
		}
		isPastBefore = isPastBefore || id == r.config.Before
	}
	return list
}

// needHistory refuses as a node does that keeps no transaction history.
func (r *request) needHistory() {
	if r.member.noHistory {
		check(rpcError(-32011, "Transaction history is not available from this node"))
	}
}

func (r *request) getRecentPrioritizationFees() any {
	const blocks = 150
	if r.network == nil || r.faults.NoFees {
		check(rpcError(-32601, "Method not found"))
	}
	fees := make([]object, blocks)
	for i := range fees {
		slot := behind(r.head(), uint64(blocks-1-i))
		fees[i] = object{"slot": slot, "prioritizationFee": r.network.mempool.priceAt(slot)}
	}
	return fees
}
