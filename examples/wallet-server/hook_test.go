package main

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	st "github.com/signsafe/signsafe/examples/internal/servertest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Token-2022 derives each listed account again, and fails if one is missing or lacks a right. The hook fails unless
// it gets them all, and no signature.

// The accounts that every hook with a list gets.
const (
	atSource = iota
	atMint
	atDestination
	atOwner
	atList
	atExtra
)

// The kinds of entry in a hook's list, and of seed.
const (
	fixed, derived, stored, derivedUnder       = 0, 1, 2, 128
	literal, callData, accountKey, accountData = 1, 2, 3, 4
	inAccount                                  = 2
)

type listEntry struct {
	Kind             byte
	Config           [32]byte
	Signer, Writable bool
}

func entry(kind byte, config ...byte) (e listEntry) {
	e.Kind = kind
	copy(e.Config[:], config)
	return e
}

func (e listEntry) writable() listEntry {
	e.Writable = true
	return e
}

func (e listEntry) signer() listEntry {
	e.Signer = true
	return e
}

// A hooked payer has a token with a transfer hook.
type hooked struct {
	*payer
	program, list solana.PublicKey
}

func newHooked(t *testing.T, policy string, accounts int, options guardtest.MintOptions) hooked {
	options.TransferHook = st.Chain.NewTransferHook(uint8(accounts))
	h := hooked{payer: newPayer(t, policy, options), program: options.TransferHook}
	var err error
	h.list, _, err = solana.FindProgramAddress([][]byte{[]byte("extra-account-metas"), h.mint.Address[:]}, h.program)
	st.Must(t, err)
	st.Chain.MintTo(h.mint, h.Wallet, 100)
	return h
}

func (h hooked) store(address solana.PublicKey, data []byte) {
	st.Chain.SetAccount(address, guardtest.Account{Lamports: st.Chain.Rent(len(data)), Owner: h.program, Data: data})
}

// setList puts the entries after a record of another instruction's.
func (h hooked) setList(entries ...listEntry) {
	le := binary.LittleEndian
	value, err := binary.Append(le.AppendUint32(nil, uint32(len(entries))), le, entries)
	st.Must(h.t, err)
	tag := sha256.Sum256([]byte("spl-transfer-hook-interface:execute"))
	other := []byte("another!\x04\x00\x00\x00\x00\x00\x00\x00")
	h.store(h.list, slices.Concat(other, tag[:8], le.AppendUint32(nil, uint32(len(value))), value))
}

func TestAHookGetsTheAccountsThatItLists(t *testing.T) {
	state, named := guardtest.NewAddress(), guardtest.NewAddress()
	for name, entries := range map[string][]listEntry{
		"none": {},
		"fixed keys": {
			entry(fixed, state[:]...).writable(), entry(fixed, named[:]...), entry(fixed, named[:]...).writable(),
		},
		"literals and keys": {
			entry(derived, literal, 2, 'h', 'i', accountKey, atOwner, accountKey, atSource).writable(),
			entry(derived, accountKey, atExtra, accountKey, atList, accountKey, atMint, accountKey, atDestination),
			entry(derived),
		},
		"the amount": {entry(derived, callData, 8, 8, callData, 0, 8)},
		"both owners": {
			entry(derived, accountData, atSource, 32, 32), entry(derived, accountData, atDestination, 32, 32),
			entry(stored, inAccount, atDestination, 32),
		},
		"both balances": {entry(derived, accountData, atSource, 64, 8, accountData, atDestination, 64, 8)},
		"a listed account's data": {
			entry(fixed, state[:]...), entry(stored, inAccount, atExtra, 200).writable(),
			entry(derived, accountData, atExtra, 210, 5, accountData, atMint, 44, 1),
		},
		"another program's address": {
			entry(fixed, solana.SPLAssociatedTokenAccountProgramID[:]...),
			entry(derivedUnder+atExtra, accountKey, atOwner, literal, 1, 7),
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHooked(t, "", atExtra+len(entries), guardtest.MintOptions{TransferFeeBasisPoints: 1000})
			h.store(state, append(make([]byte, 200), named[:]...))
			h.setList(entries...)
			h.pay(10, "").Want(t, "landed") // it opens the recipient's account
			h.pay(20, "").Want(t, "landed")
			h.hold(40)
			h.pay(100, "from two accounts").Want(t, "landed")
			h.wantReceived(117)
		})
	}
}

func TestAHookWithNoListIsStillCalled(t *testing.T) {
	h := newHooked(t, "", atList, guardtest.MintOptions{})
	h.pay(1, "").Want(t, "landed")
	st.Chain.Fund(h.list, 1e9)
	h.pay(1, "").Want(t, "landed")
	h.wantReceived(2)
}

// A hook is told the wallet's address, so the policy judges it like any program that has no profile.
func TestAHookIsUnderThePolicy(t *testing.T) {
	h := newHooked(t, strict, atList, guardtest.MintOptions{})
	h.pay(1, "").Want(t, "refused", signguard.CodeOpaque)
	h = newHooked(t, "opaque = 'ask'\nfloors = 'required'", atExtra+1, guardtest.MintOptions{})
	h.setList(entry(derived, accountKey, atOwner).writable())
	h.pay(1, "").Want(t, "landed")
	h.wantReceived(1)
}

func TestAHookGetsNoSignatureAndNoneOfTheWalletsAccounts(t *testing.T) {
	h := newHooked(t, "", atExtra+3, guardtest.MintOptions{})
	stranger := guardtest.NewAddress()
	greedy := func(address solana.PublicKey) listEntry { return entry(fixed, address[:]...).writable().signer() }
	h.setList(greedy(h.Wallet), greedy(h.mint.Address), entry(fixed, stranger[:]...).writable())
	tx := landed(t, h.pay(1, ""))
	if writes, err := tx.Message.IsWritable(h.mint.Address); writes || err != nil {
		t.Errorf("the mint is writable: %v", err)
	}

	other := st.Chain.NewMint(guardtest.MintOptions{Authority: h.Wallet})
	for _, own := range []solana.PublicKey{
		h.hold(1)[0], st.Chain.MintTo(guardtest.WrappedSOL, h.Wallet, 1e9), other.Address,
	} {
		h.setList(greedy(own))
		h.pay(1, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "demands to change "+own.String())
	}
	h.wantReceived(1)
}

func TestAHostileListIsRefused(t *testing.T) {
	h := newHooked(t, "", atExtra+1, guardtest.MintOptions{})
	for _, bad := range []listEntry{
		entry(3), entry(derivedUnder + atExtra), entry(derived, 9), entry(derived, literal, 31),
		entry(derived, accountKey, atExtra), entry(derived, callData, 9, 8), entry(derived, accountData, atOwner, 0, 1),
		entry(derived, accountData, atSource, 0, 33), entry(stored), entry(stored, 1, 0),
		entry(stored, inAccount, atMint, 255),
	} {
		h.setList(bad)
		h.pay(1, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "can't be read or followed")
	}
	for _, count := range []int{30, 33, 5000} {
		var entries []listEntry
		for i := range count {
			entries = append(entries, entry(derived, literal, 2, byte(i), byte(i>>8)))
		}
		h.setList(entries...)
		h.pay(1, "").Want(t, "refused", signguard.CodeSimulationFailed).Says(t, "more accounts than fit")
	}
	h.wantReceived(0)
}
