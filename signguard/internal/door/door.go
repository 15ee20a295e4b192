// Package door holds the keys. It signs what a [journal.Ticket] names, and has no way to be given anything else.
//
// A signer is not trusted to sign what it was given: each signature is verified against the ticket's bytes. It is
// trusted not to send them, unless it is a custody service, whose failure leaves the budget reserved.
package door

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/journal"
)

// A Key can sign. The key itself is inside a function, where no printer or struct dump reaches.
type Key struct {
	address solana.PublicKey
	local   bool
	// call signs message, which is tx's, or a text if tx is nil. Only [Key.sign] calls it.
	call func(ctx context.Context, message []byte, tx *wire.Tx) ([]byte, error)
}

// Address returns the key's public half.
func (k *Key) Address() solana.PublicKey { return k.address }

// IsLocal reports whether the key only hands signatures to this process, and sends nothing itself.
func (k *Key) IsLocal() bool { return k.local }

// sign is the one door to a key. It verifies what comes back.
func (k *Key) sign(ctx context.Context, message []byte, tx *wire.Tx) (solana.Signature, error) {
	raw, err := k.call(ctx, bytes.Clone(message), tx)
	if err != nil {
		return solana.Signature{}, fmt.Errorf("signer: %w", err)
	}
	if len(raw) != ed25519.SignatureSize || !k.address.Verify(message, solana.Signature(raw)) {
		return solana.Signature{}, fmt.Errorf(
			"signer: it returned something other than %s's signature of the checked bytes", k.address)
	}
	return solana.Signature(raw), nil
}

var errNoTicket = errors.New("the ticket names nothing of this kind to sign")

// SignText signs the text that a ticket names.
func SignText(ctx context.Context, ticket journal.Ticket, key *Key) (solana.Signature, error) {
	text := ticket.Text()
	if len(text) == 0 {
		return solana.Signature{}, errNoTicket
	}
	return key.sign(ctx, text, nil)
}

// SignTransactions signs the transactions that a ticket names, all or none, with each of the keys that they need.
// It keeps other parties' signatures. No signature leaves it before the ledger has recorded that.
func SignTransactions(ctx context.Context, ticket journal.Ticket, keys []*Key) (journal.Signed, error) {
	var signed []*wire.Tx
	for _, tx := range ticket.Transactions() {
		withSignatures, err := signOne(ctx, tx, keys)
		if err != nil {
			return journal.Signed{}, ticket.SignerFailed(ctx, err)
		}
		signed = append(signed, withSignatures)
	}
	if len(signed) == 0 {
		return journal.Signed{}, errNoTicket
	}
	return ticket.Redeem(ctx, signed)
}

// signOne leaves the places of other parties as they are, signed or empty.
func signOne(ctx context.Context, tx *wire.Tx, keys []*Key) (*wire.Tx, error) {
	signatures := slices.Clone(tx.Signatures)
	for i, address := range tx.Signers() {
		at := slices.IndexFunc(keys, func(k *Key) bool { return k.address == address })
		if at < 0 {
			continue
		}
		signature, err := keys[at].sign(ctx, tx.MessageBytes(), tx)
		if err != nil {
			return nil, err
		}
		signatures[i] = signature
	}
	return tx.WithSignatures(signatures)
}
