package observe

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/signsafe/signsafe/internal/layout"
)

// A node replaces the data of a stock program's inner instruction by a name.
// These lists give the names back their tags: a name's place is its tag.
var (
	systemNames = strings.Fields(`createAccount assign transfer createAccountWithSeed advanceNonce
		withdrawFromNonce initializeNonce authorizeNonce allocate allocateWithSeed assignWithSeed transferWithSeed
		upgradeNonce createAccountAllowPrefund`)
	stakeNames = strings.Fields(`initialize authorize delegate split withdraw deactivate setLockup merge
		authorizeWithSeed initializeChecked authorizeChecked authorizeCheckedWithSeed setLockupChecked
		getMinimumDelegation deactivateDelinquent redelegate moveStake moveLamports`)
	loaderNames = strings.Fields(`initializeBuffer write deployWithMaxDataLen upgrade setAuthority close
		extendProgram setAuthorityChecked`)
	tableNames = strings.Fields(`createLookupTable freezeLookupTable extendLookupTable deactivateLookupTable
		closeLookupTable`)
	associatedNames = strings.Fields(`create createIdempotent recoverNested`)
	tokenNames      = strings.Fields(`initializeMint initializeAccount initializeMultisig transfer approve revoke
		setAuthority mintTo burn closeAccount freezeAccount thawAccount transferChecked approveChecked mintToChecked
		burnChecked initializeAccount2 syncNative initializeAccount3 initializeMultisig2 initializeMint2
		getAccountDataSize initializeImmutableOwner amountToUiAmount uiAmountToAmount initializeMintCloseAuthority`)
	laterTokenNames = map[string][]byte{
		"transferCheckedWithFee": {tokenTransferFee, feeTransfer},
		"reallocate":             {tokenReallocate},
		"withdrawExcessLamports": {tokenWithdrawExcess},
		"unwrapLamports":         {tokenUnwrap},
	}
)

// tagOf returns the leading data of a parsed instruction, or nil if its name is unknown.
func tagOf(program solana.PublicKey, name string) []byte {
	var names []string
	width := afterWideTag
	switch program {
	case solana.SystemProgramID:
		names = systemNames
	case solana.StakeProgramID:
		names = stakeNames
	case solana.BPFLoaderUpgradeableProgramID:
		names = loaderNames
	case solana.AddressLookupTableProgramID:
		names = tableNames
	case solana.SPLAssociatedTokenAccountProgramID:
		names = associatedNames
		width = afterTag
	case solana.TokenProgramID, solana.Token2022ProgramID:
		if tag, ok := laterTokenNames[name]; ok {
			return tag
		}
		names = tokenNames
		width = afterTag
	}
	if i := slices.Index(names, name); i >= 0 {
		return binary.LittleEndian.AppendUint32(nil, uint32(i))[:width]
	}
	return nil
}

// A parsedKey is an address in a node's description. Where that has null for nobody, it is zero.
type parsedKey solana.PublicKey

func (k *parsedKey) UnmarshalText(text []byte) error {
	return base58.Decode32(string(text), (*[32]byte)(k))
}

// parsedInfo is the members of a node's descriptions that are read here.
type parsedInfo struct {
	Source, Destination, NewAccount, Account, NonceAccount, StakeAccount, Mint, Owner, Delegate parsedKey
	Base, SourceBase, AuthorityBase, AuthorityBaseKey                                           parsedKey

	Lamports    uint64
	Amount      uint64 `json:",string"`
	TokenAmount struct {
		Amount uint64 `json:",string"`
	}
	Instructions []json.RawMessage
}

// appendParsed decodes a call from the node's description of it. One that
// can't be read stays of kind Other.
func appendParsed(calls []Call, c Call, parsed []byte) []Call {
	var p struct {
		Type string
		Info parsedInfo
	}
	c.parsed = parsed
	if layout.IsMemoProgram(c.Program) {
		c.Kind = Inert
	}
	if c.Kind == Inert || json.Unmarshal(parsed, &p) != nil {
		return append(calls, c)
	}
	info := &p.Info
	if p.Type == "batch" && len(info.Instructions) > 0 && c.Data == nil {
		c.Data = []byte{tokenBatch} // batches don't nest
		for _, part := range info.Instructions {
			calls = appendParsed(calls, c, part)
		}
		return calls
	}
	c.Data = tagOf(c.Program, p.Type)
	c.Base = solana.PublicKey(cmp.Or(info.SourceBase, info.AuthorityBase, info.AuthorityBaseKey))
	switch {
	case c.Data == nil:
	case c.Program == solana.SystemProgramID:
		c.readSystem(info)
	case layout.IsTokenProgram(c.Program):
		c.readToken(info)
	case c.Program == solana.StakeProgramID && c.tag32() == stakeWithdraw:
		c.read(Withdraw, info.StakeAccount, info.Destination, info.Lamports)
	}
	return append(calls, c)
}

func (c *Call) read(kind Kind, from, to parsedKey, n uint64) {
	c.links(kind, solana.PublicKey(from), solana.PublicKey(to))
	c.Amount = n
}

// readSystem is decodeSystem for a call that the node parsed.
func (c *Call) readSystem(info *parsedInfo) {
	switch tag := c.tag32(); tag {
	case systemCreate, systemTransfer, systemCreateWithSeed, systemTransferWithSeed, systemCreatePrefunded:
		c.read(Pay, info.Source, cmp.Or(info.Destination, info.NewAccount), info.Lamports)
		c.Seeded = c.From
	case systemAllocateWithSeed, systemAssignWithSeed:
		c.Kind = Inert
		c.Base = solana.PublicKey(info.Base)
		c.Seeded = solana.PublicKey(info.Account)
	case systemWithdrawNonce:
		c.read(Withdraw, info.NonceAccount, info.Destination, info.Lamports)
	default:
		if inertSystem(tag) {
			c.Kind = Inert
		}
	}
}

// readToken is decodeToken for a call that the node parsed.
func (c *Call) readToken(info *parsedInfo) {
	// A checked instruction has its amount in the one member, and an unchecked one in the other.
	units := max(info.Amount, info.TokenAmount.Amount)
	switch tag := c.Data[0]; tag {
	case tokenTransfer, tokenTransferChecked, tokenTransferFee:
		c.read(Send, info.Source, info.Destination, units)
	case tokenMintTo, tokenMintToChecked:
		c.read(MintTo, info.Mint, info.Account, units)
	case tokenBurn, tokenBurnChecked:
		c.read(Burn, info.Account, info.Mint, units)
	case tokenApprove, tokenApproveChecked:
		c.read(Inert, info.Source, info.Delegate, units)
	case tokenClose:
		c.read(Close, info.Account, info.Destination, 0)
	case tokenWithdrawExcess, tokenUnwrap:
		kind := Sweep
		if units > 0 {
			kind = Withdraw
		}
		c.read(kind, info.Source, info.Destination, units)
	case tokenInitializeAccount, tokenInitializeAccount2, tokenInitializeAccount3:
		c.opens(solana.PublicKey(info.Account), solana.PublicKey(info.Mint), solana.PublicKey(info.Owner))
	default:
		if inertToken(tag) {
			c.Kind = Inert
			c.From = solana.PublicKey(cmp.Or(info.Source, info.Account))
		}
	}
}
