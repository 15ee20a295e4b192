package node

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Meta is what a node reports of a transaction that it ran, simulated or for real.
// An older node's simulation has no fee, balances or loaded addresses.
type Meta struct {
	Err               json.RawMessage `json:"err"`
	Fee               *uint64         `json:"fee"`
	PreBalances       Balances        `json:"preBalances"`
	PostBalances      Balances        `json:"postBalances"`
	PreTokenBalances  []TokenBalance  `json:"preTokenBalances"`
	PostTokenBalances []TokenBalance  `json:"postTokenBalances"`
	Loaded            *Loaded         `json:"loadedAddresses"`
	LandedLogs        json.RawMessage `json:"logMessages"` // a simulation has its logs under another name
}

// Loaded is the addresses that lookup tables gave.
type Loaded struct{ Writable, Readonly []Key }

// Failed reports whether the transaction failed; Err then says why.
func (m *Meta) Failed() bool { return string(m.Err) != "null" }

// checkTokenBalances requires each balance to be of one of the transaction's accounts.
func (m *Meta) checkTokenBalances(method string) error {
	for _, list := range [][]TokenBalance{m.PreTokenBalances, m.PostTokenBalances} {
		if len(list) > maxAccounts {
			return fmt.Errorf("RPC node: %s: %w", method, errMalformed)
		}
		for _, b := range list {
			if b.Index < 0 || b.Index >= len(m.PreBalances) {
				return incomplete(method, "a token balance's account")
			}
		}
	}
	return nil
}

// An Inner is an instruction that a program made. The node gives its Program with either Parsed, or Accounts
// and Data. Or it gives the compiled form, in which ProgramIndex and Accounts are places among the transaction's keys.
type Inner struct {
	Parent       int             `json:"-"` // the top-level instruction that made it; negative if the node doesn't say
	Program      *Key            `json:"programId"`
	ProgramIndex *uint8          `json:"programIdIndex"`
	Parsed       json.RawMessage `json:"parsed"`
	Accounts     []Reference     `json:"accounts"`
	Data         *string         `json:"data"`
	Height       uint8           `json:"stackHeight"` // 2 if a top-level instruction made it, or 0 if not given
}

// A Reference names an account by its address, or by its place among the transaction's keys.
type Reference struct {
	address Key
	index   uint8
	isIndex bool
}

// UnmarshalJSON reads an address or an index.
func (r *Reference) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return r.address.UnmarshalJSON(data)
	}
	index, err := strconv.ParseUint(string(data), 10, 8)
	*r = Reference{index: uint8(index), isIndex: true}
	return err
}

func (r Reference) resolve(keys []solana.PublicKey) (_ solana.PublicKey, ok bool) {
	switch {
	case !r.isIndex:
		return solana.PublicKey(r.address), true
	case int(r.index) < len(keys):
		return keys[r.index], true
	}
	return solana.PublicKey{}, false
}

// Resolve returns the instruction's program and accounts, given the transaction's keys in the runtime's order.
// It is not ok if the program is missing, or an index is out of range.
func (ix *Inner) Resolve(keys []solana.PublicKey) (program solana.PublicKey, accounts []solana.PublicKey, ok bool) {
	switch {
	case ix.Program != nil:
		program, ok = solana.PublicKey(*ix.Program), true
	case ix.ProgramIndex != nil:
		program, ok = Reference{index: *ix.ProgramIndex, isIndex: true}.resolve(keys)
	}
	for _, reference := range ix.Accounts {
		account, known := reference.resolve(keys)
		accounts = append(accounts, account)
		ok = ok && known
	}
	return program, accounts, ok
}

// A Simulation is the node's answer to simulateTransaction.
type Simulation struct {
	Meta
	Logs  json.RawMessage  `json:"logs"`
	Units uint64           `json:"unitsConsumed"`
	Inner []Inner          `json:"-"` // nil if the node doesn't give them
	Slot  uint64           `json:"-"`
	After []layout.Account `json:"-"` // one for each watched key, unless it failed
}

// simulationReply adds the members that are converted before anyone sees them.
type simulationReply struct {
	Simulation
	Accounts []*account `json:"accounts"`
	Groups   []struct {
		Index        *int    `json:"index"`
		Instructions []Inner `json:"instructions"`
	} `json:"innerInstructions"`
}

// inner joins the groups into one list, which is nil only if the node gave no list of groups.
func (r *simulationReply) inner() []Inner {
	if r.Groups == nil {
		return nil
	}
	all := []Inner{}
	for _, group := range r.Groups {
		for _, ix := range group.Instructions {
			ix.Parent = *cmp.Or(group.Index, new(-1))
			all = append(all, ix)
		}
	}
	return all
}

// Simulate runs a transaction without checking its signatures, and under the
// latest blockhash if anyBlockhash is set.
func (c *Client) Simulate(
	ctx context.Context, tx []byte, watch []solana.PublicKey, minSlot uint64, anyBlockhash bool,
) (*Simulation, error) {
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
	reply, slot, err := atSlot[simulationReply](ctx, c, minSlot, method, base64.StdEncoding.EncodeToString(tx), config)
	if err != nil {
		return nil, err
	}
	sim := new(reply.Simulation) // a copy, so that the accounts' text can be freed
	sim.Slot = slot
	sim.Inner = reply.inner()
	if len(sim.Inner) > maxInner {
		return nil, fmt.Errorf("RPC node: %s: %w", method, errMalformed)
	}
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
	if err := convert(method, reply.Accounts, sim.After, 0); err != nil {
		return nil, err
	}
	return sim, parse(watch, sim.After)
}
