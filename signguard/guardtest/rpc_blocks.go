package guardtest

import "github.com/gagliardetto/solana-go"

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
	case r.config.TransactionDetails != "signatures":
		check(invalidParams("guardtest serves blocks only with their signatures"))
	case slot > r.slot:
		check(rpcError(-32004, "Block not available for slot %d", slot))
	case slot <= firstSlot, r.faults.Hole.has(slot):
		check(rpcError(-32007, "Slot %d was skipped, or missing due to ledger jump to recent snapshot", slot))
	}
	signatures := []solana.Signature{}
	for _, e := range r.chain.since(slot) {
		if e.slot > slot {
			break
		}
		signatures = append(signatures, e.tx.Signatures[0])
	}
	return object{
		"blockhash": r.chain.hashAt(slot), "previousBlockhash": r.chain.hashAt(slot - 1), "parentSlot": slot - 1,
		"blockHeight": blockHeight(slot), "blockTime": nil, "signatures": signatures,
	}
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
