package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/observe"
)

// ErrNotMint is wrapped by the error for an address that holds no mint.
var ErrNotMint = errors.New("not a token mint")

// Mints describes tokens, such as for their decimals.
func (s *Simulator) Mints(ctx context.Context, addresses ...solana.PublicKey) (map[solana.PublicKey]Mint, error) {
	pinned := s.pin(ctx)
	accounts, _, err := s.node.Accounts(ctx, addresses, node.At{Commitment: node.Confirmed}, mintPrefix)
	if _, err := pinned(); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	mints := make(map[solana.PublicKey]Mint, len(addresses))
	for i, address := range addresses {
		if accounts[i].Mint == nil {
			return nil, fmt.Errorf("%s is %w on %s", address, ErrNotMint, s.cluster)
		}
		mints[address] = describe(&accounts[i])
	}
	return mints, nil
}

const mintPrefix = 4 << 10

// describeMints fills e.Mints, reading the mints that the simulation didn't.
func (s *Simulator) describeMints(ctx context.Context, v *observe.Observation, e *Effects) error {
	wanted := slices.Clone(v.Extra)
	for _, c := range e.Changes {
		wanted = append(wanted, c.Asset)
	}
	for _, c := range e.Controls {
		wanted = append(wanted, c.Asset)
	}
	for _, h := range e.Holdings {
		if h.Program == solana.Token2022ProgramID || !h.Associated {
			wanted = append(wanted, h.Asset)
		}
	}
	accounts := map[solana.PublicKey]*layout.Account{}
	var unread []solana.PublicKey
	for _, mint := range wanted {
		if _, seen := accounts[mint]; seen || mint == SOL || mint.IsZero() {
			continue
		}
		if accounts[mint] = v.Mint(mint); v.Index(mint) < 0 {
			unread = append(unread, mint)
		}
	}
	read, _, err := s.node.Accounts(ctx, unread, node.At{Commitment: node.Confirmed, MinSlot: v.MinSlot}, mintPrefix)
	if err != nil {
		return err
	}
	for i, mint := range unread {
		accounts[mint] = &read[i]
	}
	e.Mints = make(map[solana.PublicKey]Mint, len(accounts))
	for mint, a := range accounts {
		if a != nil && a.Mint != nil {
			e.Mints[mint] = describe(a)
		}
	}
	for _, c := range e.Changes {
		if _, known := e.Mints[c.Asset]; !known && c.Asset != SOL {
			return fmt.Errorf("RPC node: tokens of %s move, but it returns no such mint", c.Asset)
		}
	}
	for i, h := range e.Holdings {
		if a := accounts[h.Asset]; h.Program == solana.Token2022ProgramID && h.Asset != SOL && h.Locked == "" {
			e.Holdings[i].Locked = mintLock(a)
		}
	}
	return nil
}

func mintLock(a *layout.Account) string {
	switch {
	case a == nil || a.Mint == nil:
		return "its mint is closed"
	case a.Mint.Paused():
		return "its mint is paused"
	case a.Mint.Extensions[layout.NonTransferable] != nil:
		return "its tokens are non-transferable"
	}
	return ""
}

func describe(a *layout.Account) Mint {
	m := Mint{
		Program: a.Program, Decimals: a.Mint.Decimals, Hook: a.Mint.Hook(), FreezeAuthority: a.Holder(layout.FreezeAuthority),
		PermanentDelegate: a.Holder(layout.PermanentDelegate), PauseAuthority: a.Holder(layout.Pauser),
	}
	m.TransferFee, _ = a.Mint.Fee()
	if x := a.Mint.Multiplier(time.Now().Unix()); x != 1 && !math.IsNaN(x) && !math.IsInf(x, 0) {
		m.Multiplier = x
	}
	return m
}
