package observe

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

const (
	numberSize        = 8
	longerThanAnySeed = 1 << 10
)

// decode reads what a stock program's call does from its data and accounts. One that is unknown or cut short
// stays of kind Other, which explains nothing. The numbers in this file are places in a call's list of accounts.
func (c *Call) decode() {
	switch c.Program {
	case solana.SystemProgramID:
		c.decodeSystem()
	case solana.TokenProgramID, solana.Token2022ProgramID:
		c.decodeToken()
	case solana.SPLAssociatedTokenAccountProgramID:
		if c.createsAssociated() {
			c.opens(c.account(1), c.account(3), c.account(2))
			c.RentPayer = c.account(0)
		}
	case solana.StakeProgramID:
		switch c.tag32() {
		case stakeWithdraw:
			c.moves(Withdraw, 0, 1, afterWideTag)
		case stakeAuthorizeWithSeed, stakeAuthorizeCheckedWithSeed:
			c.Base = c.account(1)
		}
	case solana.VoteProgramID:
		switch c.tag32() {
		case voteWithdraw:
			c.moves(Withdraw, 0, 1, afterWideTag)
		case voteAuthorizeWithSeed, voteAuthorizeCheckedWithSeed:
			c.Base = c.account(2)
		}
	case solana.AddressLookupTableProgramID:
		if c.tag32() == tableClose {
			c.links(Close, c.account(0), c.account(2))
		}
	case solana.BPFLoaderUpgradeableProgramID:
		if c.tag32() == loaderClose {
			c.links(Close, c.account(0), c.account(1))
		}
	case solana.MemoProgramID, layout.NewerMemoProgramID, solana.ComputeBudget:
		c.Kind = Inert
	}
}

// createsAssociated reports whether the call opens an associated token account.
func (c *Call) createsAssociated() bool {
	return c.Program == solana.SPLAssociatedTokenAccountProgramID &&
		(len(c.Data) == 0 || c.Data[0] < associatedRecoverNested)
}

// decodeSystem counts the funding of a new account as a payment. Only the account's end state can show that it is rent.
func (c *Call) decodeSystem() {
	switch tag := c.tag32(); tag {
	case systemCreate, systemTransfer:
		c.moves(Pay, 0, 1, afterWideTag)
	case systemCreateWithSeed: // its arguments are the base, the seed's length, the seed and the lamports
		const lengthAt = afterWideTag + solana.PublicKeyLength
		if length, ok := c.numberAt(lengthAt); ok {
			c.moves(Pay, 0, 1, lengthAt+numberSize+int(min(length, longerThanAnySeed)))
		}
	case systemAllocateWithSeed, systemAssignWithSeed:
		c.Kind = Inert
		if base, ok := c.keyAt(afterWideTag); ok {
			c.Base = base
			c.Seeded = c.account(0)
		}
	case systemTransferWithSeed:
		c.moves(Pay, 0, 2, afterWideTag)
		c.Base = c.account(1)
		c.Seeded = c.account(0)
	case systemCreatePrefunded:
		c.moves(Pay, 1, 0, afterWideTag)
	case systemWithdrawNonce:
		c.moves(Withdraw, 0, 1, afterWideTag)
	default:
		if inertSystem(tag) {
			c.Kind = Inert
		}
	}
}

// inertSystem reports whether a System instruction only sets up an account or looks after a nonce.
func inertSystem(tag int64) bool {
	switch tag {
	case systemAssign, systemAllocate, systemAdvanceNonce, systemInitializeNonce, systemAuthorizeNonce:
		return true
	}
	return false
}

// decodeToken serves both token programs, which share their tags. A checked transfer or approval has
// the mint as its second account, so its target comes third.
func (c *Call) decodeToken() {
	if len(c.Data) == 0 {
		return
	}
	second := -1
	if len(c.Data) > 1 {
		second = int(c.Data[1])
	}
	switch tag := c.Data[0]; tag {
	case tokenTransfer:
		c.moves(Send, 0, 1, afterTag)
	case tokenTransferChecked:
		c.moves(Send, 0, 2, afterTag)
	case tokenTransferFee:
		switch second {
		case feeTransfer:
			c.moves(Send, 0, 2, afterSubtag)
		case feeWithdrawFromMint, feeWithdrawFromAccounts:
			c.links(Collect, c.account(0), c.account(1))
		}
	case tokenMintTo, tokenMintToChecked:
		c.moves(MintTo, 0, 1, afterTag)
	case tokenBurn, tokenBurnChecked:
		c.moves(Burn, 0, 1, afterTag)
	case tokenPermissionedBurn:
		if second == burnUnchecked || second == burnChecked {
			c.moves(Burn, 0, 1, afterSubtag)
		}
	case tokenClose:
		c.links(Close, c.account(0), c.account(1))
	case tokenWithdrawExcess:
		c.links(Sweep, c.account(0), c.account(1))
	case tokenUnwrap:
		if second == unwrapAll {
			c.links(Sweep, c.account(0), c.account(1))
		} else {
			c.moves(Withdraw, 0, 1, afterSubtag)
		}
	case tokenInitializeAccount:
		c.opens(c.account(0), c.account(1), c.account(2))
	case tokenInitializeAccount2, tokenInitializeAccount3:
		if owner, ok := c.keyAt(afterTag); ok {
			c.opens(c.account(0), c.account(1), owner)
		}
	case tokenApprove:
		c.moves(Inert, 0, 1, afterTag)
	case tokenApproveChecked:
		c.moves(Inert, 0, 2, afterTag)
	case tokenReallocate:
		c.From = c.account(0)
		c.RentPayer = c.account(1)
	default:
		if inertToken(tag) {
			c.Kind = Inert
			c.From = c.account(0)
		}
	}
}

// inertToken reports whether a token instruction only sets up or sets powers.
func inertToken(tag byte) bool {
	switch tag {
	case tokenInitializeMint, tokenInitializeMint2, tokenAccountSize, tokenImmutableOwner,
		tokenRevoke, tokenSetAuthority, tokenFreeze, tokenThaw:
		return true
	}
	return false
}

// links marks a call that states no amount.
func (c *Call) links(kind Kind, from, to solana.PublicKey) {
	c.Kind = kind
	c.From = from
	c.To = to
}

// moves marks a call as a transfer between two of its accounts, of the amount at an offset.
func (c *Call) moves(kind Kind, from, to, offset int) {
	n, ok := c.numberAt(offset)
	if ok && max(from, to) < len(c.accounts) {
		c.links(kind, c.accounts[from], c.accounts[to])
		c.Amount = n
	}
}

func (c *Call) opens(account, mint, owner solana.PublicKey) {
	c.links(Open, account, owner)
	c.Mint = mint
}

// account returns the zero key if the call has too few.
func (c *Call) account(i int) solana.PublicKey {
	if i < len(c.accounts) {
		return c.accounts[i]
	}
	return solana.PublicKey{}
}

func (c *Call) numberAt(offset int) (uint64, bool) {
	if len(c.Data) < offset+numberSize {
		return 0, false
	}
	return binary.LittleEndian.Uint64(c.Data[offset:]), true
}

func (c *Call) keyAt(offset int) (solana.PublicKey, bool) {
	if len(c.Data) < offset+solana.PublicKeyLength {
		return solana.PublicKey{}, false
	}
	return solana.PublicKey(c.Data[offset:]), true
}

// tag32 returns a tag of four bytes, or -1.
func (c *Call) tag32() int64 {
	if len(c.Data) < afterWideTag {
		return -1
	}
	return int64(binary.LittleEndian.Uint32(c.Data))
}
