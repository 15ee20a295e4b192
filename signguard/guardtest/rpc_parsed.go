package guardtest

import (
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/svm"
)

// A layout says how a node names an instruction, its accounts and its fields.
// An account "a|b" is "a" alone, or "b" when a multisig's signers follow it.
// A field is "name:type", with the types of readField.
type layout struct{ name, accounts, fields string }

var systemLayouts = map[uint32]layout{
	0:  {"createAccount", "source newAccount", "lamports:u64 space:u64 owner:key"},
	1:  {"assign", "account", "owner:key"},
	2:  {"transfer", "source destination", "lamports:u64"},
	3:  {"createAccountWithSeed", "source newAccount", "base:key seed:string lamports:u64 space:u64 owner:key"},
	4:  {"advanceNonce", "nonceAccount recentBlockhashesSysvar nonceAuthority", ""},
	5:  {"withdrawFromNonce", "nonceAccount destination recentBlockhashesSysvar rentSysvar nonceAuthority", "lamports:u64"},
	6:  {"initializeNonce", "nonceAccount recentBlockhashesSysvar rentSysvar", "nonceAuthority:key"},
	7:  {"authorizeNonce", "nonceAccount nonceAuthority", "newAuthorized:key"},
	8:  {"allocate", "account", "space:u64"},
	9:  {"allocateWithSeed", "account", "base:key seed:string space:u64 owner:key"},
	10: {"assignWithSeed", "account", "base:key seed:string owner:key"},
	11: {"transferWithSeed", "source sourceBase destination", "lamports:u64 sourceSeed:string sourceOwner:key"},
}

var stakeLayouts = map[uint32]layout{
	1: {"authorize", "stakeAccount clockSysvar authority", "newAuthority:key authorityType:stakeRole"},
	2: {"delegate", "stakeAccount voteAccount clockSysvar stakeHistorySysvar stakeConfigAccount stakeAuthority", ""},
	3: {"split", "stakeAccount newSplitAccount stakeAuthority", "lamports:u64"},
	4: {"withdraw", "stakeAccount destination clockSysvar stakeHistorySysvar withdrawAuthority", "lamports:u64"},
	5: {"deactivate", "stakeAccount clockSysvar stakeAuthority", ""},
	7: {"merge", "destination source clockSysvar stakeHistorySysvar stakeAuthority", ""},
}

var tokenLayouts = map[uint32]layout{
	1:  {"initializeAccount", "account mint owner rentSysvar", ""},
	3:  {"transfer", "source destination authority|multisigAuthority", "amount:amount"},
	4:  {"approve", "source delegate owner|multisigOwner", "amount:amount"},
	5:  {"revoke", "source owner|multisigOwner", ""},
	6:  {"setAuthority", "account authority|multisigAuthority", "authorityType:tokenRole newAuthority:option"},
	7:  {"mintTo", "mint account mintAuthority|multisigMintAuthority", "amount:amount"},
	8:  {"burn", "account mint authority|multisigAuthority", "amount:amount"},
	9:  {"closeAccount", "account destination owner|multisigOwner", ""},
	10: {"freezeAccount", "account mint freezeAuthority|multisigFreezeAuthority", ""},
	11: {"thawAccount", "account mint freezeAuthority|multisigFreezeAuthority", ""},
	12: {"transferChecked", "source mint destination authority|multisigAuthority", "tokenAmount:checked"},
	13: {"approveChecked", "source mint delegate owner|multisigOwner", "tokenAmount:checked"},
	14: {"mintToChecked", "mint account mintAuthority|multisigMintAuthority", "tokenAmount:checked"},
	15: {"burnChecked", "account mint authority|multisigAuthority", "tokenAmount:checked"},
	16: {"initializeAccount2", "account mint rentSysvar", "owner:key"},
	17: {"syncNative", "account", ""},
	18: {"initializeAccount3", "account mint", "owner:key"},
	20: {"initializeMint2", "mint", "decimals:u8 mintAuthority:key freezeAuthority:option"},
	21: {"getAccountDataSize", "mint", ""},
	22: {"initializeImmutableOwner", "account", ""},
	38: {"withdrawExcessLamports", "source destination authority|multisigAuthority", ""},
}

var associatedLayouts = map[uint32]layout{
	0: {"create", "source account wallet mint systemProgram tokenProgram", ""},
	1: {"createIdempotent", "source account wallet mint systemProgram tokenProgram", ""},
}

var parsers = map[solana.PublicKey]struct {
	name    string
	tagSize int
	layouts map[uint32]layout
}{
	solana.SystemProgramID:                    {"system", 4, systemLayouts},
	solana.StakeProgramID:                     {"stake", 4, stakeLayouts},
	solana.TokenProgramID:                     {"spl-token", 1, tokenLayouts},
	solana.Token2022ProgramID:                 {"spl-token", 1, tokenLayouts},
	solana.SPLAssociatedTokenAccountProgramID: {"spl-associated-token-account", 1, associatedLayouts},
}

var roles = map[string][]string{
	"stakeRole": {"Staker", "Withdrawer"},
	"tokenRole": strings.Fields(`mintTokens freezeAccount accountOwner closeAccount transferFeeConfig withheldWithdraw
		closeMint interestRate permanentDelegate confidentialTransferMint transferHookProgramId
		confidentialTransferFeeConfig metadataPointer groupPointer groupMemberPointer scaledUiAmount pause`),
}

// parsedCall formats an inner instruction as a simulation does: parsed if the
// node knows it, and otherwise with addresses and raw data.
func (e *execution) parsedCall(call svm.Call) object {
	program := e.keys[call.Program]
	accounts := []solana.PublicKey{}
	for _, index := range call.Accounts {
		accounts = append(accounts, e.keys[index])
	}
	out := object{"programId": program, "stackHeight": call.StackHeight}
	if parsed := parseInstruction(program, accounts, call.Data); parsed != nil {
		out["program"], out["parsed"] = parsers[program].name, parsed
	} else if program == solana.MemoProgramID && utf8.Valid(call.Data) {
		out["program"], out["parsed"] = "spl-memo", string(call.Data)
	} else {
		out["accounts"], out["data"] = accounts, base58.Encode(call.Data)
	}
	return out
}

// parseInstruction returns {type, info}, or nil for an instruction that it doesn't know.
func parseInstruction(program solana.PublicKey, accounts []solana.PublicKey, data []byte) object {
	parser := parsers[program]
	in := reader{rest: data}
	l, ok := parser.layouts[uint32(in.number(parser.tagSize))]
	names := strings.Fields(l.accounts)
	if !ok || len(accounts) < len(names) {
		return nil
	}
	info := object{}
	for i, name := range names {
		name, multisigName, _ := strings.Cut(name, "|")
		if multisigName != "" && len(accounts) > len(names) {
			name, info["signers"] = multisigName, accounts[len(names):]
		}
		info[name] = accounts[i]
	}
	for field := range strings.FieldsSeq(l.fields) {
		name, kind, _ := strings.Cut(field, ":")
		info[name] = in.readField(kind)
	}
	if in.failed {
		return nil
	}
	if l.name == "setAuthority" && data[1] != authorityOwner && data[1] != authorityClose {
		info["mint"] = info["account"]
		delete(info, "account")
	}
	return object{"type": l.name, "info": info}
}

// A reader takes little-endian fields off instruction data. Past the end it
// yields zeros and sets failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.failed = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) number(size int) uint64 {
	var padded [8]byte
	copy(padded[:], r.take(uint64(size)))
	return binary.LittleEndian.Uint64(padded[:])
}

func (r *reader) readField(kind string) any {
	switch kind {
	case "u8":
		return r.number(1)
	case "u64":
		return r.number(8)
	case "amount":
		return strconv.FormatUint(r.number(8), 10)
	case "checked":
		return uiAmount(r.number(8), uint8(r.number(1)))
	case "string":
		return string(r.take(r.number(8)))
	case "key":
		return base58.Encode(r.take(32))
	case "option":
		if r.number(1) == 0 {
			return nil
		}
		return r.readField("key")
	}
	if role := r.number(1); role < uint64(len(roles[kind])) {
		return roles[kind][role]
	}
	r.failed = true
	return nil
}
