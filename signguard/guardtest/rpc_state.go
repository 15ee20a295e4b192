package guardtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"
)

type object = map[string]any

// methods are the node's RPC methods. They run under the chain's lock, and
// refuse through check.
var methods = map[string]func(*request) any{
	"getGenesisHash":                    func(r *request) any { return r.chain.genesis },
	"getVersion":                        func(r *request) any { return object{"solana-core": r.version(), "feature-set": 1} },
	"getSlot":                           func(r *request) any { return r.parse().slot },
	"getBlockHeight":                    func(r *request) any { return blockHeight(r.parse().slot) },
	"getBlock":                          (*request).getBlock,
	"getBlocks":                         (*request).getBlocks,
	"getHealth":                         (*request).getHealth,
	"getFirstAvailableBlock":            func(*request) any { return uint64(firstSlot) },
	"getEpochInfo":                      (*request).getEpochInfo,
	"getLatestBlockhash":                func(r *request) any { return r.parse().withContext(r.latestBlockhash()) },
	"isBlockhashValid":                  (*request).isBlockhashValid,
	"getBalance":                        (*request).getBalance,
	"getAccountInfo":                    (*request).getAccountInfo,
	"getMultipleAccounts":               (*request).getMultipleAccounts,
	"getProgramAccounts":                (*request).getProgramAccounts,
	"getTokenAccountsByOwner":           (*request).getTokenAccountsByOwner,
	"getTokenAccountBalance":            (*request).getTokenAccountBalance,
	"getMinimumBalanceForRentExemption": (*request).getMinimumBalanceForRentExemption,
	"getFeeForMessage":                  (*request).getFeeForMessage,
	"simulateTransaction":               (*request).simulateTransaction,
	"sendTransaction":                   (*request).sendTransaction,
	"getSignaturesForAddress":           (*request).getSignaturesForAddress,
	"getSignatureStatuses":              (*request).getSignatureStatuses,
	"getRecentPrioritizationFees":       (*request).getRecentPrioritizationFees,
	"getTransaction":                    (*request).getTransaction,
}

// A request is one call, as one node sees the chain.
type request struct {
	chain   *Chain
	network *Network // nil for a node of the chain's own
	kind    NodeKind
	faults  Faults
	member  member
	params  []json.RawMessage

	// Set by parse.
	slot   uint64
	config struct {
		Commitment, PreflightCommitment, Encoding string
		TransactionDetails                        string
		Before, Until                             solana.Signature
		Limit                                     int
		MinContextSlot                            uint64
		DataSlice                                 *struct{ Offset, Length uint64 }
		SigVerify, ReplaceRecentBlockhash         bool
		InnerInstructions, SkipPreflight          bool
		SearchTransactionHistory, WithContext     bool
		Filters                                   []accountFilter
		MaxSupportedTransactionVersion            *int
		Accounts                                  *struct {
			Addresses []solana.PublicKey
			Encoding  string
		}
	}
}

// parse reads the positional arguments and the configuration after them, and
// picks the slot to answer from.
func (r *request) parse(args ...any) *request {
	r.decode(args...)
	r.choose(r.config.Commitment)
	return r
}

func (r *request) decode(args ...any) {
	if len(r.params) < len(args) || len(r.params) > len(args)+1 {
		check(invalidParams("Invalid params: expected %d argument(s) and an optional configuration", len(args)))
	}
	args = append(args, &r.config)
	for i, param := range r.params {
		if err := json.Unmarshal(param, args[i]); err != nil {
			check(invalidParams("Invalid params: %v", err))
		}
	}
}

// head is the newest slot that this node has seen.
func (r *request) head() uint64 { return behind(r.chain.tip(), r.member.lag) }

// confirmed is the newest slot that this node has seen the votes for.
func (r *request) confirmed() uint64 {
	if r.network == nil {
		return r.head()
	}
	return confirmedAt(r.head())
}

func (r *request) choose(commitment string) {
	switch commitment {
	case "processed":
		r.slot = r.head()
	case "confirmed":
		r.slot = r.confirmed()
	case "finalized", "":
		r.slot = behind(r.head(), FinalityDepth)
	default:
		check(invalidParams("Invalid params: unknown commitment %q", commitment))
	}
	if r.slot < r.config.MinContextSlot {
		err := rpcError(-32016, "Minimum context slot has not been reached")
		err.Data = object{"contextSlot": r.slot}
		check(err)
	}
}

func (r *request) version() string {
	if r.kind == Older {
		return "2.2.20"
	}
	return "4.0.0"
}

func (r *request) withContext(value any) object {
	return object{"context": object{"slot": r.slot, "apiVersion": r.version()}, "value": value}
}

func (r *request) getHealth() any {
	const tolerated = 128
	if r.member.lag > tolerated {
		err := rpcError(-32005, "Node is behind by %d slots", r.member.lag)
		err.Data = object{"numSlotsBehind": r.member.lag}
		check(err)
	}
	return "ok"
}

func (r *request) getEpochInfo() any {
	r.parse()
	return object{
		"absoluteSlot": r.slot, "blockHeight": blockHeight(r.slot), "transactionCount": len(r.chain.landed),
		"epoch": r.slot / slotsPerEpoch, "slotIndex": r.slot % slotsPerEpoch, "slotsInEpoch": slotsPerEpoch,
	}
}

func (r *request) latestBlockhash() object {
	return object{"blockhash": r.chain.hashAt(r.slot), "lastValidBlockHeight": blockHeight(r.slot) + BlockhashLifetime}
}

func (r *request) isBlockhashValid() any {
	var hash solana.Hash
	r.parse(&hash)
	return r.withContext(r.chain.isRecent(hash, r.slot, BlockhashLifetime))
}

func (r *request) getMinimumBalanceForRentExemption() any {
	const maxAccountSize = 10 << 20
	var size uint64
	r.parse(&size)
	if size > maxAccountSize {
		check(rpcError(-32600, "Invalid request"))
	}
	return r.chain.Rent(int(size))
}

func (r *request) getBalance() any {
	var address solana.PublicKey
	r.parse(&address)
	return r.withContext(r.chain.read(r.slot, address)[0].lamports())
}

func (r *request) getAccountInfo() any {
	var address solana.PublicKey
	r.parse(&address)
	return r.withContext(r.encodeAccount(r.chain.read(r.slot, address)[0], cmp.Or(r.config.Encoding, "binary")))
}

func (r *request) getMultipleAccounts() any {
	var addresses []solana.PublicKey
	r.parse(&addresses)
	if limit := cmp.Or(r.faults.MaxAccounts, 100); len(addresses) > limit {
		check(invalidParams("Too many inputs provided; max %d", limit))
	}
	values := []any{}
	for _, a := range r.chain.read(r.slot, addresses...) {
		values = append(values, r.encodeAccount(a, cmp.Or(r.config.Encoding, "base64")))
	}
	return r.withContext(values)
}

func (r *request) getTokenAccountsByOwner() any {
	var owner solana.PublicKey
	var filter struct{ Mint, ProgramID *solana.PublicKey }
	r.parse(&owner, &filter)
	program := filter.ProgramID
	if filter.Mint != nil {
		mint := r.chain.read(r.slot, *filter.Mint)[0]
		if mint == nil {
			check(invalidParams("Invalid param: could not find mint"))
		} else {
			program = &mint.Owner
		}
	}
	if program == nil || !tokenPrograms.Has(*program) {
		check(invalidParams("Invalid param: unrecognized Token program id"))
	}
	values := []object{}
	for _, h := range r.chain.holdings(r.slot, owner) {
		if h.account.Owner == *program && (filter.Mint == nil || h.Mint == *filter.Mint) {
			values = append(values, object{"pubkey": h.address, "account": r.encodeAccount(h.account, cmp.Or(r.config.Encoding, "binary"))})
		}
	}
	return r.withContext(values)
}

func (r *request) getTokenAccountBalance() any {
	var address solana.PublicKey
	r.parse(&address)
	a := r.chain.read(r.slot, address)[0]
	if a == nil {
		check(invalidParams("Invalid param: could not find account"))
	}
	token, ok := a.token()
	if !ok {
		check(invalidParams("Invalid param: not a Token account"))
	}
	decimals, ok := r.chain.read(r.slot, token.Mint)[0].decimals()
	if !ok {
		check(invalidParams("Invalid param: could not find mint"))
	}
	return r.withContext(uiAmount(token.Amount, decimals))
}

func (r *request) encodeAccount(a *Account, encoding string) any {
	if a == nil {
		return nil
	}
	data := a.Data
	if s := r.config.DataSlice; s != nil {
		data = data[min(s.Offset, uint64(len(data))):]
		data = data[:min(s.Length, uint64(len(data)))]
	}
	var encoded any
	switch encoding {
	case "base64":
		encoded = []string{base64.StdEncoding.EncodeToString(data), encoding}
	case "base58", "binary":
		if len(data) > 128 {
			check(rpcError(-32600, "Encoded binary (base 58) data should be less than 128 bytes, please use Base64 encoding."))
		}
		if encoded = base58.Encode(data); encoding == "base58" {
			encoded = []any{encoded, encoding}
		}
	default:
		check(invalidParams("guardtest serves accounts as base64 or base58, not %q", encoding))
	}
	return object{
		"lamports": a.Lamports, "owner": a.Owner, "data": encoded, "executable": a.Executable,
		"rentEpoch": uint64(math.MaxUint64), "space": len(a.Data),
	}
}

func uiAmount(amount uint64, decimals uint8) object {
	digits := strconv.FormatUint(amount, 10)
	padded := strings.Repeat("0", max(0, int(decimals)+1-len(digits))) + digits
	point := len(padded) - int(decimals)
	text := strings.TrimSuffix(padded[:point]+"."+strings.TrimRight(padded[point:], "0"), ".")
	return object{"amount": digits, "decimals": decimals, "uiAmount": json.Number(text), "uiAmountString": text}
}

// A holding is a token account with its address.
type holding struct {
	tokenState
	address solana.PublicKey
	account *Account
}

// holdings returns the token accounts that owner had at slot, by address.
func (c *Chain) holdings(slot uint64, owner solana.PublicKey) []holding {
	candidates := c.candidates(slot, tokenOwnerOffset, owner[:], tokenPrograms...)
	var found []holding
	for i, a := range c.read(slot, candidates...) {
		if token, ok := a.token(); ok && token.Owner == owner {
			found = append(found, holding{token, candidates[i], a})
		}
	}
	return found
}
