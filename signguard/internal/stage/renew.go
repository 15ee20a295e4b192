package stage

import (
	"bytes"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
)

// Renewed returns a stored order with its transactions as the requester has brought them back. Only their blockhash
// may differ, and with it other parties' signatures. keys are as for [NewOrder].
func (o Order) Renewed(txs []*wire.Tx, keys []solana.PublicKey) (Order, error) {
	differs := func(proposed, renewed *wire.Tx) bool {
		same, err := renewed.WithBlockhash(proposed.Message.RecentBlockhash)
		isNewNonce := proposed.UsesNonce() && proposed.Message.RecentBlockhash != renewed.Message.RecentBlockhash
		return err != nil || isNewNonce || !bytes.Equal(same.MessageBytes(), proposed.MessageBytes())
	}
	isSame := func(proposed, renewed *wire.Tx) bool { return !differs(proposed, renewed) }
	if o.terms.Renewal == "" || !slices.EqualFunc(o.txs, txs, isSame) {
		return Order{}, refuse.Because(policy.CodeProposalInvalid,
			"Nothing was signed, because this differs from what was proposed in more than its blockhash.")
	}
	o.proposed = o.txs
	o.txs = txs
	return o, o.checkSigners(keys)
}

// proposedBlockhash returns the blockhash that the index-th transaction first came with.
func (o Order) proposedBlockhash(index int) solana.Hash {
	if o.proposed != nil {
		return o.proposed[index].Message.RecentBlockhash
	}
	return o.txs[index].Message.RecentBlockhash
}
