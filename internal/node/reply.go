package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/signsafe/signsafe/internal/jsonsize"
)

// Limits of one reply. Each is more than an honest node needs.
const (
	// MaxReply is its size. It has room for two of the largest accounts.
	MaxReply    = 32 << 20
	maxDepth    = 64
	maxAccounts = 256
	maxInner    = 1024
	// A value takes far more memory than its text, so values are counted before they are decoded.
	// Only a list of blocks, or of what a block holds, can be long.
	maxValues      = 1 << 15
	maxBlockValues = 1 << 20
)

var (
	errTooLarge  = fmt.Errorf("the reply is larger than %d MiB", MaxReply>>20)
	errMalformed = errors.New("the reply is not the JSON that this method returns")
)

// An envelope is a JSON-RPC reply.
type envelope[T any] struct {
	ID     json.RawMessage `json:"id"`
	Result *T              `json:"result"`
	Error  *Error          `json:"error"`
}

// valueLimit returns how many values the guard's own calls of a method may get.
func valueLimit(method string) int {
	if method == "getBlocks" || method == "getBlock" {
		return maxBlockValues
	}
	return maxValues
}

// resultOf returns a reply's result, which is nil if that is null, or the node's own error, made safe to print.
// It drops the decoder's errors, which can quote the node's text.
func resultOf[T any](x exchange, valueLimit int) (*T, error) {
	var reply envelope[T]
	depth, commas := jsonsize.Of(x.body)
	switch {
	case depth > maxDepth || commas > valueLimit || json.Unmarshal(x.body, &reply) != nil:
		return nil, errMalformed
	case reply.Error != nil:
		return nil, reply.Error.masked(x.request)
	case !hasID(x.request, reply.ID):
		return nil, errors.New("the reply belongs to another request")
	}
	return reply.Result, nil
}

// encoding/json leaves a zero where a value is null or missing. A zero balance or address would be believed,
// so the types below refuse null, and fields that must be there are pointers or are checked by their readers.

// A Key is an address in a reply.
type Key solana.PublicKey

// UnmarshalJSON reads a string in base58.
func (k *Key) UnmarshalJSON(data []byte) error {
	text, err := strconv.Unquote(string(data)) // it refuses null and numbers
	if err != nil {
		return err
	}
	return base58.Decode32(text, (*[32]byte)(k))
}

// Balances are the lamports of each of a transaction's accounts. They are nil if the node gives none.
type Balances []uint64

// UnmarshalJSON reads a list of whole numbers.
func (b *Balances) UnmarshalJSON(data []byte) error {
	if data[0] == '[' && bytes.Contains(data, []byte("null")) {
		return errMalformed
	}
	return json.Unmarshal(data, (*[]uint64)(b))
}

// A TokenBalance is the amount in the transaction's Index-th account. Index is negative if the node left it out.
type TokenBalance struct {
	Index       int
	Mint, Owner Key
	Amount      uint64
}

// UnmarshalJSON reads a balance, which must have its amount in base units.
func (b *TokenBalance) UnmarshalJSON(data []byte) error {
	var given struct {
		AccountIndex  int
		Mint, Owner   Key
		UITokenAmount struct{ Amount json.Number }
	}
	given.AccountIndex = -1
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	units, err := strconv.ParseUint(string(given.UITokenAmount.Amount), 10, 64)
	*b = TokenBalance{Index: given.AccountIndex, Mint: given.Mint, Owner: given.Owner, Amount: units}
	return err
}
