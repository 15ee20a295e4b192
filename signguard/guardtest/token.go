package guardtest

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/gagliardetto/solana-go"
)

// The token programs' instructions.
const (
	tokenInitializeMultisig byte = 19
	tokenInitializeMint     byte = 20
	tokenInitializeAccount  byte = 18
	tokenTransfer           byte = 3
	tokenApprove            byte = 4
	tokenRevoke             byte = 5
	tokenSetAuthority       byte = 6
	tokenMintTo             byte = 7
	tokenBurn               byte = 8
	tokenClose              byte = 9
	tokenFreeze             byte = 10
	tokenTransferChecked    byte = 12
	tokenApproveChecked     byte = 13
	tokenSyncNative         byte = 17
	tokenMintCloseAuthority byte = 25
	tokenTransferFee        byte = 26
	tokenConfidential       byte = 27
	tokenReallocate         byte = 29
	tokenRequiredMemo       byte = 30
	tokenNonTransferable    byte = 32
	tokenInterest           byte = 33
	tokenCPIGuard           byte = 34
	tokenPermanentDelegate  byte = 35
	tokenTransferHook       byte = 36
	tokenWithdrawExcess     byte = 38
	tokenScaledAmount       byte = 43
	tokenPausable           byte = 44
	tokenUnwrapLamports     byte = 45
	tokenBatch              byte = 255
)

const (
	mintSize         = 82
	tokenAccountSize = 165
	multisigSize     = 355
	tokenOwnerOffset = 32
	extensionHeader  = 4
)

var tokenPrograms = solana.PublicKeySlice{solana.TokenProgramID, solana.Token2022ProgramID}

// A Mint is a token. Its methods build instructions on associated token accounts.
type Mint struct {
	Address   solana.PublicKey
	Program   solana.PublicKey // Token or Token-2022
	Decimals  uint8
	Authority solana.PublicKey // who may mint
}

// WrappedSOL is the native mint.
var WrappedSOL = Mint{Address: solana.WrappedSol, Program: solana.TokenProgramID, Decimals: 9}

// MintOptions describe a mint to create. Any extension implies Token2022.
type MintOptions struct {
	Address         solana.PublicKey // zero for a fresh one; set it to stand in for a known mint
	Decimals        uint8
	Authority       solana.PublicKey // of minting and of every extension; zero for a stranger
	FreezeAuthority solana.PublicKey
	Token2022       bool

	TransferFeeBasisPoints uint16
	PermanentDelegate      solana.PublicKey
	CloseAuthority         solana.PublicKey
	TransferHook           solana.PublicKey // a program; see [Chain.Deploy]
	InterestBasisPoints    int16
	DisplayMultiplier      float64
	Pausable               bool
	NonTransferable        bool
	Confidential           bool
}

// NewMint creates a mint with no supply.
func (c *Chain) NewMint(options MintOptions) Mint {
	m, instructions := c.createMint(c.faucet, options)
	c.Setup(instructions...)
	return m
}

func (c *Chain) createMint(payer solana.PublicKey, o MintOptions) (Mint, []solana.Instruction) {
	m := Mint{
		Address: cmp.Or(o.Address, NewAddress()), Program: solana.Token2022ProgramID,
		Decimals: o.Decimals, Authority: cmp.Or(o.Authority, NewAddress()),
	}
	size := tokenAccountSize + 1
	var extensions []solana.Instruction
	extend := func(wanted bool, length int, data ...any) {
		if wanted {
			size += extensionHeader + length
			extensions = append(extensions, instruction(m.Program, pack(data...), writable(m.Address)))
		}
	}
	const initialize = byte(0)
	extend(o.TransferFeeBasisPoints != 0, 108, tokenTransferFee, initialize,
		option(m.Authority), option(m.Authority), o.TransferFeeBasisPoints, uint64(math.MaxUint64))
	extend(!o.PermanentDelegate.IsZero(), 32, tokenPermanentDelegate, o.PermanentDelegate)
	extend(!o.CloseAuthority.IsZero(), 32, tokenMintCloseAuthority, option(o.CloseAuthority))
	extend(!o.TransferHook.IsZero(), 64, tokenTransferHook, initialize, m.Authority, o.TransferHook)
	extend(o.InterestBasisPoints != 0, 52, tokenInterest, initialize, m.Authority, o.InterestBasisPoints)
	extend(o.DisplayMultiplier != 0, 56, tokenScaledAmount, initialize, m.Authority, o.DisplayMultiplier)
	extend(o.Pausable, 33, tokenPausable, initialize, m.Authority)
	extend(o.NonTransferable, 0, tokenNonTransferable)
	extend(o.Confidential, 65, tokenConfidential, initialize, m.Authority, true, [32]byte{})
	switch {
	case size == multisigSize:
		size += 2 // the program pads, to tell the two apart
	case extensions == nil:
		size = mintSize
		if !o.Token2022 {
			m.Program = solana.TokenProgramID
		}
	}
	instructions := append([]solana.Instruction{createAccount(payer, m.Address, c.Rent(size), size, m.Program)}, extensions...)
	return m, append(instructions, instruction(m.Program,
		pack(tokenInitializeMint, m.Decimals, m.Authority, option(o.FreezeAuthority)), writable(m.Address)))
}

// MintTo gives owner amount of m, in base units, and returns the associated
// token account that holds it, which it creates if need be.
func (c *Chain) MintTo(m Mint, owner solana.PublicKey, amount uint64) solana.PublicKey {
	account := m.Account(owner)
	c.Setup(m.CreateAccount(c.faucet, owner))
	c.credit(m, account, amount)
	return account
}

// NewTokenAccount is like [Chain.MintTo] for a new account that is not the associated one.
func (c *Chain) NewTokenAccount(m Mint, owner solana.PublicKey, amount uint64) solana.PublicKey {
	// The associated account of a passer-by shows the size that m's extensions need.
	size := len(c.Account(c.MintTo(m, NewAddress(), 0)).Data)
	account := NewAddress()
	c.Setup(createAccount(c.faucet, account, c.Rent(size), size, m.Program), m.initializeAccount(account, owner))
	c.credit(m, account, amount)
	return account
}

func (c *Chain) credit(m Mint, account solana.PublicKey, amount uint64) {
	if m.Address == solana.WrappedSol {
		c.Fund(account, amount)
		c.Setup(m.syncNative(account))
	} else if amount > 0 {
		c.Setup(m.mintTo(account, amount))
	}
}

// TokenBalance returns how much of mint is in all the token accounts that owner owns.
func (c *Chain) TokenBalance(mint, owner solana.PublicKey) (total uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.holdings(c.tip(), owner) {
		if h.Mint == mint {
			total += h.Amount
		}
	}
	return total
}

// Account returns the address of owner's associated token account.
func (m Mint) Account(owner solana.PublicKey) solana.PublicKey {
	address, _, err := solana.FindProgramAddress([][]byte{owner[:], m.Program[:], m.Address[:]}, solana.SPLAssociatedTokenAccountProgramID)
	check(err)
	return address
}

// CreateAccount creates owner's associated token account, unless it exists.
func (m Mint) CreateAccount(payer, owner solana.PublicKey) solana.Instruction {
	const idempotent = 1
	return instruction(solana.SPLAssociatedTokenAccountProgramID, []byte{idempotent}, paying(payer), writable(m.Account(owner)),
		readonly(owner), readonly(m.Address), readonly(solana.SystemProgramID), readonly(m.Program))
}

// Transfer moves amount from one owner to another.
func (m Mint) Transfer(from, to solana.PublicKey, amount uint64) solana.Instruction {
	return m.move(m.Account(from), m.Account(to), from, amount)
}

// Approve lets delegate spend amount of owner's tokens.
func (m Mint) Approve(owner, delegate solana.PublicKey, amount uint64) solana.Instruction {
	return instruction(m.Program, pack(tokenApprove, amount), writable(m.Account(owner)), readonly(delegate), signer(owner))
}

func (m Mint) move(source, destination, authority solana.PublicKey, amount uint64) solana.Instruction {
	return instruction(m.Program, pack(tokenTransferChecked, amount, m.Decimals),
		writable(source), readonly(m.Address), writable(destination), signer(authority))
}

func (m Mint) mintTo(account solana.PublicKey, amount uint64) solana.Instruction {
	return instruction(m.Program, pack(tokenMintTo, amount), writable(m.Address), writable(account), signer(m.Authority))
}

func (m Mint) initializeAccount(account, owner solana.PublicKey) solana.Instruction {
	return instruction(m.Program, pack(tokenInitializeAccount, owner), writable(account), readonly(m.Address))
}

func (m Mint) syncNative(account solana.PublicKey) solana.Instruction {
	return instruction(m.Program, pack(tokenSyncNative), writable(account))
}

func (m Mint) close(account, destination, authority solana.PublicKey) solana.Instruction {
	return instruction(m.Program, pack(tokenClose), writable(account), writable(destination), signer(authority))
}

// tokenState is the fixed part of a token account.
type tokenState struct {
	Mint, Owner    solana.PublicKey
	Amount         uint64
	HasDelegate    uint32
	Delegate       solana.PublicKey
	State          uint8
	IsNative       uint32
	Reserve        uint64
	Allowance      uint64
	HasCloser      uint32
	CloseAuthority solana.PublicKey
}

// isToken reports whether a token program owns a, and it has the given plain
// size or, with extensions, the given type byte.
func (a *Account) isToken(size int, kind byte) bool {
	if a.lamports() == 0 || !tokenPrograms.Has(a.Owner) || len(a.Data) == multisigSize {
		return false
	}
	return len(a.Data) == size || len(a.Data) > tokenAccountSize && a.Data[tokenAccountSize] == kind
}

// token decodes an initialized token account.
func (a *Account) token() (state tokenState, ok bool) {
	if !a.isToken(tokenAccountSize, 2) {
		return state, false
	}
	must(binary.Decode(a.Data, binary.LittleEndian, &state))
	return state, state.State != 0
}

// decimals returns the decimals of an initialized mint.
func (a *Account) decimals() (uint8, bool) {
	const decimalsOffset, initializedOffset = 44, 45
	if !a.isToken(mintSize, 1) {
		return 0, false
	}
	return a.Data[decimalsOffset], a.Data[initializedOffset] != 0
}
