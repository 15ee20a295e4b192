package observe

import (
	"encoding/binary"

	"github.com/gagliardetto/solana-go"
)

// The tags of the stock programs' instructions that anything here reads.
const (
	systemCreate           = 0
	systemAssign           = 1
	systemTransfer         = 2
	systemCreateWithSeed   = 3
	systemAdvanceNonce     = 4
	systemWithdrawNonce    = 5
	systemInitializeNonce  = 6
	systemAuthorizeNonce   = 7
	systemAllocate         = 8
	systemAllocateWithSeed = 9
	systemAssignWithSeed   = 10
	systemTransferWithSeed = 11
	systemCreatePrefunded  = 13

	tokenInitializeMint     = 0
	tokenInitializeAccount  = 1
	tokenTransfer           = 3
	tokenApprove            = 4
	tokenRevoke             = 5
	tokenSetAuthority       = 6
	tokenMintTo             = 7
	tokenBurn               = 8
	tokenClose              = 9
	tokenFreeze             = 10
	tokenThaw               = 11
	tokenTransferChecked    = 12
	tokenApproveChecked     = 13
	tokenMintToChecked      = 14
	tokenBurnChecked        = 15
	tokenInitializeAccount2 = 16
	tokenInitializeAccount3 = 18
	tokenInitializeMint2    = 20
	tokenAccountSize        = 21
	tokenImmutableOwner     = 22
	tokenTransferFee        = 26
	tokenReallocate         = 29
	tokenWithdrawExcess     = 38
	tokenUnwrap             = 45
	tokenPermissionedBurn   = 46
	tokenBatch              = 255

	// The second byte of tokenTransferFee.
	feeTransfer             = 1
	feeWithdrawFromMint     = 2
	feeWithdrawFromAccounts = 3

	// The second byte of tokenPermissionedBurn.
	burnUnchecked = 1
	burnChecked   = 2

	stakeWithdraw                 = 4
	stakeAuthorizeWithSeed        = 8
	stakeAuthorizeCheckedWithSeed = 11

	voteWithdraw                 = 3
	voteAuthorizeWithSeed        = 10
	voteAuthorizeCheckedWithSeed = 11

	associatedRecoverNested = 2
	tableClose              = 4
	loaderClose             = 5
)

// decode reads what a stock program's call does from its data and accounts.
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
			c.moves(Withdraw, 0, 1, 4)
		case stakeAuthorizeWithSeed, stakeAuthorizeCheckedWithSeed:
			c.Base = c.account(1)
		}
	case solana.VoteProgramID:
		switch c.tag32() {
		case voteWithdraw:
			c.moves(Withdraw, 0, 1, 4)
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
	case solana.MemoProgramID, solana.ComputeBudget:
		c.Kind = Inert
	}
}

// createsAssociated reports whether the call opens an associated token account.
func (c *Call) createsAssociated() bool {
	return c.Program == solana.SPLAssociatedTokenAccountProgramID &&
		(len(c.Data) == 0 || c.Data[0] < associatedRecoverNested)
}

func (c *Call) decodeSystem() {
	switch tag := c.tag32(); tag {
	case systemCreate, systemTransfer:
		c.moves(Pay, 0, 1, 4)
	case systemCreateWithSeed: // its data is the base, the seed and the lamports
		if len(c.Data) >= 44 {
			c.moves(Pay, 0, 1, 44+int(min(binary.LittleEndian.Uint64(c.Data[36:]), 1<<10)))
		}
	case systemAllocateWithSeed, systemAssignWithSeed:
		c.Kind = Inert
		if len(c.Data) >= 36 {
			c.Base = solana.PublicKey(c.Data[4:36])
			c.Seeded = c.account(0)
		}
	case systemTransferWithSeed:
		c.moves(Pay, 0, 2, 4)
		c.Base = c.account(1)
		c.Seeded = c.account(0)
	case systemCreatePrefunded:
		c.moves(Pay, 1, 0, 4)
	case systemWithdrawNonce:
		c.moves(Withdraw, 0, 1, 4)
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
		c.moves(Send, 0, 1, 1)
	case tokenTransferChecked:
		c.moves(Send, 0, 2, 1)
	case tokenTransferFee:
		switch second {
		case feeTransfer:
			c.moves(Send, 0, 2, 2)
		case feeWithdrawFromMint, feeWithdrawFromAccounts:
			c.links(Collect, c.account(0), c.account(1))
		}
	case tokenMintTo, tokenMintToChecked:
		c.moves(MintTo, 0, 1, 1)
	case tokenBurn, tokenBurnChecked:
		c.moves(Burn, 0, 1, 1)
	case tokenPermissionedBurn:
		if second == burnUnchecked || second == burnChecked {
			c.moves(Burn, 0, 1, 2)
		}
	case tokenClose:
		c.links(Close, c.account(0), c.account(1))
	case tokenWithdrawExcess:
		c.links(Sweep, c.account(0), c.account(1))
	case tokenUnwrap: // the second byte says whether an amount follows
		if second == 0 {
			c.links(Sweep, c.account(0), c.account(1))
		} else {
			c.moves(Withdraw, 0, 1, 2)
		}
	case tokenInitializeAccount:
		c.opens(c.account(0), c.account(1), c.account(2))
	case tokenInitializeAccount2, tokenInitializeAccount3:
		if len(c.Data) >= 33 {
			c.opens(c.account(0), c.account(1), solana.PublicKey(c.Data[1:33]))
		}
	case tokenApprove:
		c.moves(Inert, 0, 1, 1)
	case tokenApproveChecked:
		c.moves(Inert, 0, 2, 1)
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
	if max(from, to) < len(c.accounts) && offset+8 <= len(c.Data) {
		c.links(kind, c.accounts[from], c.accounts[to])
		c.Amount = binary.LittleEndian.Uint64(c.Data[offset:])
	}
}

func (c *Call) opens(account, mint, owner solana.PublicKey) {
	c.links(Open, account, owner)
	c.Mint = mint
}

func (c *Call) account(i int) solana.PublicKey {
	if i < len(c.accounts) {
		return c.accounts[i]
	}
	return solana.PublicKey{}
}

func (c *Call) tag32() int64 {
	if len(c.Data) < 4 {
		return -1
	}
	return int64(binary.LittleEndian.Uint32(c.Data))
}
