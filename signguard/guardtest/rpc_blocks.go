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
	switch {
	case r.config.TransactionDetails != "signatures":
		check(invalidParams("guardtest serves blocks only with their signatures"))
	case slot > r.slot:
		check(rpcError(-32004, "Block not available for slot %d", slot))
	case slot <= firstSlot, r.faults.Hole.has(slot):
		check(rpcError(-32007, "Slot %d was skipped, or missing due to ledger jump to recent snapshot", slot))
	}
	signatures := []solana.Signature{}
	for signature, e := range r.chain.landed {
		if e.slot == slot {
			signatures = append(signatures, signature)
		}
	}
	return object{
		"blockhash": r.chain.hashAt(slot), "previousBlockhash": r.chain.hashAt(slot - 1), "parentSlot": slot - 1,
		"blockHeight": blockHeight(slot), "blockTime": nil, "signatures": signatures,
	}
}
