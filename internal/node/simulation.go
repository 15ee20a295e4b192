package node

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

// Meta is what a node reports of a transaction that it ran, simulated or for real.
// An older node's simulation has no fee, balances or loaded addresses.
type Meta struct {
	Err               json.RawMessage `json:"err"`
	Fee               *uint64         `json:"fee"`
	PreBalances       []uint64        `json:"preBalances"`
	PostBalances      []uint64        `json:"postBalances"`
	PreTokenBalances  []TokenBalance  `json:"preTokenBalances"`
	PostTokenBalances []TokenBalance  `json:"postTokenBalances"`
	Loaded            *struct {
		Writable []Key `json:"writable"`
		Readonly []Key `json:"readonly"`
	} `json:"loadedAddresses"`
}

// Failed reports whether the transaction failed; Err then says why.
func (m *Meta) Failed() bool { return string(m.Err) != "null" }

// A TokenBalance is the amount in the transaction's Index-th account.
type TokenBalance struct {
	Index int `json:"accountIndex"`
	Mint  Key `json:"mint"`
	Owner Key `json:"owner"`
	Units struct {
		Amount *uint64 `json:"amount,string"`
	} `json:"uiTokenAmount"`
}

// checkTokenBalances requires each balance to have an amount and one of the transaction's accounts.
func (m *Meta) checkTokenBalances(method string) error {
	for _, list := range [][]TokenBalance{m.PreTokenBalances, m.PostTokenBalances} {
		for _, b := range list {
			if b.Units.Amount == nil || b.Index < 0 || b.Index >= len(m.PreBalances) {
				return incomplete(method, "a token balance's amount or account")
			}
		}
	}
	return nil
}

// An Inner is an instruction that a program made. The node gives either
// Parsed, or Accounts and Data.
type Inner struct {
	Program  *Key            `json:"programId"`
	Parsed   json.RawMessage `json:"parsed"`
	Accounts []Key           `json:"accounts"`
	Data     *string         `json:"data"`
}

// A Simulation is the node's answer to simulateTransaction.
type Simulation struct {
	Meta
	Logs  json.RawMessage `json:"logs"` // read only after a failure
	Units uint64          `json:"unitsConsumed"`
	Inner []struct {
		Instructions []Inner `json:"instructions"`
	} `json:"innerInstructions"`

	Slot  uint64           `json:"-"`
	After []layout.Account `json:"-"` // one for each watched key, unless it failed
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
	reply, slot, err := atSlot[struct {
		Simulation
		Accounts []*account `json:"accounts"`
	}](ctx, c, minSlot, method, base64.StdEncoding.EncodeToString(tx), config)
	if err != nil {
		return nil, err
	}
	sim := &reply.Simulation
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
	if err := convert(method, reply.Accounts, sim.After, 0); err != nil {
		return nil, err
	}
	return sim, parse(watch, sim.After)
}
