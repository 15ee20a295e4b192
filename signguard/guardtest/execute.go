package guardtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/svm"
)

// An execution is a transaction with what it did, or would do.
type execution struct {
	svm.Outcome
	tx                    *solana.Transaction
	slot                  uint64
	time                  int64
	writable, readonly    []solana.PublicKey // from lookup tables
	keys                  []solana.PublicKey // static, then writable, then readonly
	pre, post             []*Account         // by key; nil if the transaction never loaded
	preTokens, postTokens []object
}

// A TransactionError reports a transaction that failed or was rejected.
type TransactionError struct {
	// Cause is the error as a node sends it, such as "BlockhashNotFound" with its quotes.
	Cause json.RawMessage
	Logs  []string
	// Landed reports whether the failure is in a block, and so cost its fee.
	Landed bool
}

func (e *TransactionError) Error() string {
	return strings.Join(append([]string{fmt.Sprintf("guardtest: transaction failed: %s", e.Cause)}, e.Logs...), "\n\t")
}

func (e *execution) failure(landed bool) error {
	if e.Err == nil {
		return nil
	}
	return &TransactionError{Cause: must(json.Marshal(e.Err)), Logs: e.Logs, Landed: landed}
}

// load resolves tx's lookup tables as they were at slot.
func (c *Chain) load(tx *solana.Transaction, slot uint64) (*execution, error) {
	e := &execution{tx: tx, slot: slot, writable: []solana.PublicKey{}, readonly: []solana.PublicKey{}}
	for _, lookup := range tx.Message.AddressTableLookups {
		table := c.read(slot, lookup.AccountKey)[0]
		if table == nil {
			return nil, invalidTransaction("Transaction loads an address table account that doesn't exist")
		}
		entries, ok := table.tableEntries()
		if !ok {
			return nil, invalidTransaction("Transaction loads an address table account with an invalid owner")
		}
		for i, index := range slices.Concat(lookup.WritableIndexes, lookup.ReadonlyIndexes) {
			switch {
			case int(index) >= len(entries):
				return nil, invalidTransaction("Transaction address table lookup uses an invalid index")
			case i < len(lookup.WritableIndexes):
				e.writable = append(e.writable, entries[index])
			default:
				e.readonly = append(e.readonly, entries[index])
			}
		}
	}
	e.keys = slices.Concat([]solana.PublicKey(tx.Message.AccountKeys), e.writable, e.readonly)
	return e, nil
}

// admit makes the checks that come before execution, and sets e.Err if one fails.
func (c *Chain) admit(e *execution, verify bool, maxAge uint64) bool {
	earlier := c.landed[e.tx.Signatures[0]]
	switch {
	case verify && e.tx.VerifySignatures() != nil:
		e.Err = "SignatureFailure"
	case !c.isRecent(e.tx.Message.RecentBlockhash, e.slot, maxAge) && c.nonceIndex(e) < 0:
		e.Err = "BlockhashNotFound"
	case earlier != nil && earlier.slot <= e.slot && earlier.tx.Message.RecentBlockhash == e.tx.Message.RecentBlockhash:
		e.Err = "AlreadyProcessed"
	}
	return e.Err == nil
}

// A nonce account holds a version, a state, its authority, the nonce and a fee rate.
const nonceAuthority, nonceValue, nonceSize = 8, 40, 80

// nonceIndex returns the key index of the durable nonce that e validly uses, or -1.
func (c *Chain) nonceIndex(e *execution) int {
	m := &e.tx.Message
	if len(m.Instructions) == 0 {
		return -1
	}
	first := m.Instructions[0]
	if e.keys[first.ProgramIDIndex] != solana.SystemProgramID || len(first.Accounts) == 0 ||
		!bytes.HasPrefix(first.Data, pack(systemAdvanceNonce)) {
		return -1
	}
	a := c.read(e.slot, e.keys[first.Accounts[0]])[0]
	if a == nil || a.Owner != solana.SystemProgramID || len(a.Data) != nonceSize ||
		solana.Hash(a.Data[nonceValue:]) != m.RecentBlockhash || !m.IsSigner(solana.PublicKey(a.Data[nonceAuthority:])) {
		return -1
	}
	return int(first.Accounts[0])
}

// simulate runs e on the state at e.slot, and keeps nothing.
func (c *Chain) simulate(e *execution) {
	pre := c.read(e.slot, e.keys...)
	if e.slot != c.tip() {
		for i, now := range c.read(c.tip(), e.keys...) {
			if !reflect.DeepEqual(pre[i], now) {
				c.write(e.keys[i], pre[i])
				defer c.write(e.keys[i], now)
			}
		}
	}
	e.Outcome = must(c.vm.Simulate(must(e.tx.MarshalBinary())))
	if e.Err != nil && (len(e.Logs) == 0 || pre[0].lamports() < e.Fee) {
		return
	}
	post := slices.Clone(pre)
	if e.Err != nil {
		payer := *pre[0]
		payer.Lamports -= e.Fee
		post[0] = &payer
	}
	for _, w := range e.Written {
		post[slices.Index(e.keys, solana.PublicKey(w.Address))] = fromRuntime(&w.Account)
	}
	c.measure(e, pre, post)
}

func (c *Chain) measure(e *execution, pre, post []*Account) {
	e.pre, e.post = pre, post
	e.preTokens, e.postTokens = c.tokenBalances(e, pre), c.tokenBalances(e, post)
}

// land executes tx in a new block, unless no leader would include it.
func (c *Chain) land(tx *solana.Transaction) error {
	// The block that would hold it is one higher than the tip.
	e, err := c.execute(tx, BlockhashLifetime-1)
	if err != nil {
		return err
	}
	c.advance(1)
	c.keep(e)
	return e.failure(true)
}

// execute runs tx on the newest state, which it changes. It fails if no leader would include tx.
func (c *Chain) execute(tx *solana.Transaction, maxAge uint64) (*execution, error) {
	e, err := c.load(tx, c.tip())
	if err != nil {
		return nil, err
	}
	if !c.admit(e, true, maxAge) {
		return nil, e.failure(false)
	}
	nonce := c.nonceIndex(e)
	pre := c.read(e.slot, e.keys...)
	e.Outcome = must(c.vm.Execute(must(tx.MarshalBinary())))
	post := c.read(e.slot, e.keys...)
	if e.Err != nil && post[0].lamports() == pre[0].lamports() {
		return nil, e.failure(false)
	}
	if e.Err != nil && nonce >= 0 { // a failure uses up its nonce too
		next := sha256.Sum256(tx.Message.RecentBlockhash[:])
		copy(post[nonce].Data[nonceValue:], next[:])
		c.write(e.keys[nonce], post[nonce])
	}
	c.measure(e, pre, post)
	return e, nil
}

// keep puts what was just executed in the newest block.
func (c *Chain) keep(e *execution) {
	e.slot, e.time = c.tip(), time.Now().Unix()
	for i, key := range e.keys {
		if !reflect.DeepEqual(e.pre[i], e.post[i]) {
			c.history[key] = append(c.history[key], change{slot: e.slot, before: e.pre[i]})
		}
	}
	c.landed[e.tx.Signatures[0]] = e
	c.ledger = append(c.ledger, e)
}

// since returns what landed in slot and after it, in order.
func (c *Chain) since(slot uint64) []*execution {
	first := sort.Search(len(c.ledger), func(i int) bool { return c.ledger[i].slot >= slot })
	return c.ledger[first:]
}
