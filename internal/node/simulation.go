package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Meta is what a node reports of a transaction that it ran, simulated or for real.
// An older node's simulation has no fee, balances or loaded addresses.
type Meta struct {
	Err                                 []byte // JSON
	Fee                                 *uint64
	PreBalances, PostBalances           []uint64
	PreTokenBalances, PostTokenBalances []TokenBalance
	Loaded                              *Loaded
}

// Loaded is the addresses that lookup tables gave.
type Loaded struct{ Writable, Readonly []Key }

func (m *Meta) read(r *reader) { r.object(func(name []byte) { m.member(r, name) }) }

func (m *Meta) member(r *reader, name []byte) {
	switch string(name) {
	case "err":
		m.Err = bytes.Clone(r.raw())
	case "fee":
		m.Fee = r.number()
	case "preBalances":
		m.PreBalances = r.numbers()
	case "postBalances":
		m.PostBalances = r.numbers()
	case "preTokenBalances":
		m.PreTokenBalances = r.tokenBalances()
	case "postTokenBalances":
		m.PostTokenBalances = r.tokenBalances()
	case "loadedAddresses":
		m.Loaded = optional[Loaded](r)
	}
}

func (l *Loaded) read(r *reader) {
	r.object(func(name []byte) {
		switch string(name) {
		case "writable":
			l.Writable = r.keys()
		case "readonly":
			l.Readonly = r.keys()
		}
	})
}

// Failed reports whether the transaction failed; Err then says why.
func (m *Meta) Failed() bool { return string(m.Err) != "null" }

// A TokenBalance is the amount in the transaction's Index-th account.
type TokenBalance struct {
	Index       int
	Mint, Owner Key
	Amount      uint64
}

// tokenBalances returns nil only for null.
func (r *reader) tokenBalances() []TokenBalance {
	list := make([]TokenBalance, 0, 32)
	if !r.array(func() {
		b, hasAmount := TokenBalance{Index: -1}, false
		r.object(func(name []byte) {
			switch string(name) {
			case "accountIndex":
				b.Index = int(min(r.whole(r.raw()), maxAccounts))
			case "mint":
				b.Mint = r.key()
			case "owner":
				b.Owner = r.key()
			case "uiTokenAmount":
				r.object(func(name []byte) {
					if string(name) == "amount" {
						b.Amount, hasAmount = r.whole(r.text()), true
					}
				})
			}
		})
		if list = append(list, b); !hasAmount || len(list) > maxAccounts {
			r.fail()
		}
	}) {
		return nil
	}
	return list
}

// checkTokenBalances requires each balance to be of one of the transaction's accounts.
func (m *Meta) checkTokenBalances(method string) error {
	for _, list := range [][]TokenBalance{m.PreTokenBalances, m.PostTokenBalances} {
		for _, b := range list {
			if b.Index < 0 || b.Index >= len(m.PreBalances) {
				return incomplete(method, "a token balance's account")
			}
		}
	}
	return nil
}

// An Inner is an instruction that a program made. The node gives either
// Parsed, or Accounts and Data.
type Inner struct {
	Parent   int // the top-level instruction that made it
	Program  *Key
	Parsed   []byte // JSON
	Accounts []Key
	Data     *string
}

// A Simulation is the node's answer to simulateTransaction.
type Simulation struct {
	Meta
	Logs  []byte // JSON
	Units uint64
	Inner []Inner // nil if the node doesn't give them
	Slot  uint64
	After []layout.Account // one for each watched key, unless it failed

	accounts accountList
}

// maxInner is far more calls than the runtime allows a transaction.
const maxInner = 1024

func (s *Simulation) read(r *reader) {
	r.object(func(name []byte) {
		switch string(name) {
		case "logs":
			s.Logs = bytes.Clone(r.raw())
		case "unitsConsumed":
			s.Units = *cmp.Or(r.number(), new(uint64))
		case "accounts":
			s.accounts.read(r)
		case "innerInstructions":
			if s.Inner = []Inner{}; !r.array(func() { s.readGroup(r) }) {
				s.Inner = nil
			}
		default:
			s.member(r, name)
		}
	})
}

func (s *Simulation) readGroup(r *reader) {
	first, parent := len(s.Inner), -1
	r.object(func(name []byte) {
		if string(name) == "index" {
			parent = int(min(r.whole(r.raw()), maxInner))
		}
		if string(name) != "instructions" {
			return
		}
		r.array(func() {
			var ix Inner
			r.object(func(name []byte) {
				switch string(name) {
				case "programId":
					ix.Program = new(r.key())
				case "parsed":
					ix.Parsed = bytes.Clone(r.raw())
				case "accounts":
					ix.Accounts = r.keys()
				case "data":
					ix.Data = new(string(r.text()))
				}
			})
			if s.Inner = append(s.Inner, ix); len(s.Inner) > maxInner {
				r.fail()
			}
		})
	})
	for i := first; i < len(s.Inner); i++ {
		s.Inner[i].Parent = parent
	}
}

// Simulate runs a transaction without checking its signatures, and under the
// latest blockhash if anyBlockhash is set.
func (c *Client) Simulate(ctx context.Context, tx []byte, watch []solana.PublicKey, minSlot uint64, anyBlockhash bool) (*Simulation, error) {
	const method = "simulateTransaction"
	type watched struct {
		Addresses []string `json:"addresses"`
		Encoding  string   `json:"encoding"`
	}
	config := struct {
		At
		Encoding string  `json:"encoding"`
		Verify   bool    `json:"sigVerify"`
		Replace  bool    `json:"replaceRecentBlockhash"`
		Inner    bool    `json:"innerInstructions"`
		Accounts watched `json:"accounts"`
	}{At{Confirmed, minSlot}, "base64", false, anyBlockhash, true, watched{addresses(watch), "base64"}}
	sim, slot, err := atSlot[Simulation](ctx, c, minSlot, method, base64.StdEncoding.EncodeToString(tx), config)
	if err != nil {
		return nil, err
	}
	sim.Slot = slot
	if sim.Err == nil {
		return nil, incomplete(method, "the outcome")
	}
	if sim.Failed() {
		return sim, nil
	}
	if err := sim.checkTokenBalances(method); err != nil {
		return nil, err
	}
	sim.After = make([]layout.Account, len(watch))
	if err := convert(method, sim.accounts, sim.After, 0); err != nil {
		return nil, err
	}
	return sim, parse(watch, sim.After)
}
