package observe

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// A node replaces the data of a stock program's inner instruction by a name.
// These lists give the names back their tags: a name's place is its tag.
var (
	systemNames = strings.Fields(`createAccount assign transfer createAccountWithSeed advanceNonce withdrawFromNonce
		initializeNonce authorizeNonce allocate allocateWithSeed assignWithSeed transferWithSeed upgradeNonce
		createAccountAllowPrefund`)
	stakeNames = strings.Fields(`initialize authorize delegate split withdraw deactivate setLockup merge authorizeWithSeed
		initializeChecked authorizeChecked authorizeCheckedWithSeed setLockupChecked getMinimumDelegation
		deactivateDelinquent redelegate moveStake moveLamports`)
	loaderNames = strings.Fields(`initializeBuffer write deployWithMaxDataLen upgrade setAuthority close extendProgram
		setAuthorityChecked`)
	tableNames      = strings.Fields(`createLookupTable freezeLookupTable extendLookupTable deactivateLookupTable closeLookupTable`)
	associatedNames = strings.Fields(`create createIdempotent recoverNested`)
	tokenNames      = strings.Fields(`initializeMint initializeAccount initializeMultisig transfer approve revoke setAuthority
		mintTo burn closeAccount freezeAccount thawAccount transferChecked approveChecked mintToChecked burnChecked
		initializeAccount2 syncNative initializeAccount3 initializeMultisig2 initializeMint2 getAccountDataSize
		initializeImmutableOwner amountToUiAmount uiAmountToAmount initializeMintCloseAuthority`)
	laterTokenNames = map[string][]byte{"transferCheckedWithFee": {26, 1}, "withdrawExcessLamports": {38}, "unwrapLamports": {45}}
)

// tagOf returns the leading data of a parsed instruction, or nil if its name is unknown.
func tagOf(program solana.PublicKey, name string) []byte {
	var names []string
	width := 4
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
		names, width = associatedNames, 1
	case solana.TokenProgramID, solana.Token2022ProgramID:
		if tag, ok := laterTokenNames[name]; ok {
			return tag
		}
		names, width = tokenNames, 1
	}
	if i := slices.Index(names, name); i >= 0 {
		return binary.LittleEndian.AppendUint32(nil, uint32(i))[:width]
	}
	return nil
}

// appendParsed decodes a call from the node's description of it. One that
// can't be read stays of kind Other.
func appendParsed(calls []Call, c Call, parsed []byte) []Call {
	var p struct {
		Type string
		Info struct {
			Source, Destination, NewAccount, Account, Mint, Base, SourceBase, AuthorityBase, AuthorityBaseKey node.Key

			Lamports    uint64
			Amount      uint64 `json:",string"`
			TokenAmount struct {
				Amount uint64 `json:",string"`
			}
			Instructions []json.RawMessage
		}
	}
	c.parsed = parsed
	if c.Program == solana.MemoProgramID {
		c.Kind = Inert
	}
	if c.Kind == Inert || json.Unmarshal(parsed, &p) != nil {
		return append(calls, c)
	}
	info := &p.Info
	if p.Type == "batch" && len(info.Instructions) > 0 && c.Data == nil {
		c.Data = []byte{batchTag} // batches don't nest
		for _, part := range info.Instructions {
			calls = appendParsed(calls, c, part)
		}
		return calls
	}
	c.Data = tagOf(c.Program, p.Type)
	c.Base = solana.PublicKey(cmp.Or(info.SourceBase, info.AuthorityBase, info.AuthorityBaseKey))
	move := func(kind Kind, from, to node.Key, n uint64) {
		c.Kind, c.From, c.To, c.Amount = kind, solana.PublicKey(from), solana.PublicKey(to), n
	}
	units := max(info.Amount, info.TokenAmount.Amount)
	switch {
	case c.Data == nil:
	case c.Program == solana.SystemProgramID:
		switch c.Data[0] {
		case 0, 2, 3, 11, 13:
			move(Pay, info.Source, cmp.Or(info.Destination, info.NewAccount), info.Lamports)
			c.Seeded = c.From
		case 9, 10:
			c.Kind, c.Base, c.Seeded = Inert, solana.PublicKey(info.Base), solana.PublicKey(info.Account)
		case 1, 4, 6, 7, 8:
			c.Kind = Inert
		}
	case layout.IsTokenProgram(c.Program):
		switch tag := c.Data[0]; {
		case tag == 3 || tag == 12 || tag == 26:
			move(Send, info.Source, info.Destination, units)
		case tag == 7 || tag == 14:
			move(MintTo, info.Mint, info.Account, units)
		case tag == 9:
			move(Close, info.Account, info.Destination, 0)
			c.Sweeps = true
		case tag == 38 || tag == 45 && units == 0:
			move(Other, info.Source, info.Destination, 0)
			c.Sweeps = true
		case inertToken(tag):
			c.Kind = Inert
		}
	}
	return append(calls, c)
}
