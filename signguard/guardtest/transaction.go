package guardtest

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// NewTransaction returns an unsigned legacy transaction under the newest blockhash.
func (c *Chain) NewTransaction(payer solana.PublicKey, instructions ...solana.Instruction) *solana.Transaction {
	return c.compile(payer, instructions)
}

// NewTransactionV0 is like [Chain.NewTransaction] for version 0. It takes what
// addresses it can from tables.
func (c *Chain) NewTransactionV0(payer solana.PublicKey, tables []solana.PublicKey, instructions ...solana.Instruction) *solana.Transaction {
	contents := map[solana.PublicKey]solana.PublicKeySlice{}
	for _, table := range tables {
		entries, ok := c.Account(table).tableEntries()
		if !ok {
			check(fmt.Errorf("%s is not a lookup table", table))
		}
		contents[table] = entries
	}
	return c.compile(payer, instructions,
		solana.TransactionAddressTables(contents), solana.TransactionMessageVersion(solana.MessageVersionV0))
}

// NewTransactionV1 is like [Chain.NewTransaction] for version 1, with ample
// limits and a priority fee in lamports.
func (c *Chain) NewTransactionV1(payer solana.PublicKey, priorityFee uint64, instructions ...solana.Instruction) *solana.Transaction {
	config := solana.TransactionConfig{}.WithComputeUnitLimit(400_000).WithLoadedAccountsDataSizeLimit(16 << 20)
	if priorityFee > 0 {
		config = config.WithPriorityFee(priorityFee)
	}
	return c.compile(payer, instructions, solana.TransactionV1Config(config))
}

// compile returns a transaction as it would come off the wire, with zero signatures.
func (c *Chain) compile(payer solana.PublicKey, instructions []solana.Instruction, options ...solana.TransactionOption) *solana.Transaction {
	tx := must(solana.NewTransaction(instructions, c.Blockhash(), append(options, solana.TransactionPayer(payer))...))
	tx.Signatures = make([]solana.Signature, tx.Message.Header.NumRequiredSignatures)
	return must(solana.TransactionFromBytes(must(tx.MarshalBinary())))
}

// Send signs a copy of tx with keys, if any, and lands it with no guard, node or
// preflight in between. If it fails or is rejected, the error is a
// [*TransactionError]; a malformed transaction gives a plain error.
func (c *Chain) Send(tx *solana.Transaction, keys ...solana.PrivateKey) (_ solana.Signature, err error) {
	defer catch(&err)
	tx = must(decodeTransaction(must(tx.MarshalBinary())))
	sign(tx, keys...)
	c.mu.Lock()
	defer c.mu.Unlock()
	return tx.Signatures[0], c.land(tx)
}

// Setup runs instructions as if all their signers had signed. It costs them no
// fee and takes no block.
func (c *Chain) Setup(instructions ...solana.Instruction) {
	tx := c.NewTransaction(c.faucet, instructions...)
	c.mu.Lock()
	defer c.mu.Unlock()
	e := execution{Outcome: must(c.vm.Execute(must(tx.MarshalBinary())))}
	check(e.failure(false))
	for _, key := range must(tx.Message.Writable()) {
		delete(c.history, key)
	}
}

// sign adds the signatures of those keys that tx needs.
func sign(tx *solana.Transaction, keys ...solana.PrivateKey) {
	message := must(tx.Message.MarshalBinary())
	for _, key := range keys {
		check(key.Validate())
		if i := slices.Index(tx.Message.Signers(), key.PublicKey()); i >= 0 {
			tx.Signatures[i] = must(key.Sign(message)) //signvet:ignore the test chain lands what no guard has seen, with throwaway keys
		}
	}
}

const (
	maxTransactionSize   = 1232
	maxTransactionSizeV1 = 4096
)

// decodeTransaction accepts what a node would: a well-formed transaction that fits a packet.
func decodeTransaction(wire []byte) (*solana.Transaction, error) {
	limit := maxTransactionSize
	if len(wire) > 0 && wire[0] == 0x81 {
		limit = maxTransactionSizeV1
	}
	if len(wire) > limit {
		return nil, invalidParams("decoded VersionedTransaction too large: %d bytes (max: %d bytes)", len(wire), limit)
	}
	tx, err := solana.TransactionFromBytes(wire)
	if err != nil {
		return nil, invalidParams("failed to deserialize VersionedTransaction: %v", err)
	}
	if tx.Sanitize() != nil || len(tx.Signatures) == 0 {
		return nil, invalidTransaction("Transaction failed to sanitize accounts offsets correctly")
	}
	return tx, nil
}
