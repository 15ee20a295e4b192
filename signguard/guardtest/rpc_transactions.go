package guardtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	bin "github.com/gagliardetto/binary"
	"github.com/gagliardetto/solana-go"
	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/svm"
)

func (r *request) getFeeForMessage() any {
	var wire []byte
	r.parse(&wire)
	var m solana.Message
	if err := m.UnmarshalWithDecoder(bin.NewBinDecoder(wire)); err != nil {
		check(invalidParams("failed to deserialize VersionedMessage: %v", err))
	}
	tx := &solana.Transaction{Message: m, Signatures: make([]solana.Signature, m.Header.NumRequiredSignatures)}
	if tx.Sanitize() != nil {
		check(invalidTransaction("Transaction failed to sanitize accounts offsets correctly"))
	}
	e := must(r.chain.load(tx, r.slot))
	if !r.chain.isRecent(m.RecentBlockhash, r.slot, statusCacheDepth) && r.chain.nonceIndex(e) < 0 {
		return r.withContext(nil)
	}
	return r.withContext(messageFee(&m))
}

// load decodes a transaction argument and resolves its lookup tables.
func (r *request) load(text string) *execution {
	var wire []byte
	var err error
	encoding := cmp.Or(r.config.Encoding, "base58")
	switch encoding {
	case "base58":
		wire, err = base58.Decode(text)
	case "base64":
		wire, err = base64.StdEncoding.DecodeString(text)
	default:
		check(invalidParams("unsupported encoding: %s. Supported encodings: base58, base64", encoding))
	}
	if err != nil {
		check(invalidParams("invalid %s encoding: %v", encoding, err))
	}
	return must(r.chain.load(must(decodeTransaction(wire)), r.slot))
}

// run simulates e, if it passes the checks that come first.
func (r *request) run(e *execution, verify bool) {
	if r.chain.admit(e, verify, BlockhashLifetime-forwardingDelay) {
		r.chain.simulate(e)
	} else if e.Err == "SignatureFailure" && r.kind == Older {
		check(rpcError(-32003, "Transaction signature verification failure"))
	}
}

func (r *request) simulateTransaction() any {
	var text string
	r.parse(&text)
	e := r.load(text)
	if r.config.ReplaceRecentBlockhash {
		if r.config.SigVerify {
			check(invalidParams("sigVerify may not be used with replaceRecentBlockhash"))
		}
		e.tx.Message.RecentBlockhash = r.chain.hashAt(r.slot)
	}
	r.run(e, r.config.SigVerify)
	value := r.simulation(e)
	if r.config.ReplaceRecentBlockhash {
		value["replacementBlockhash"] = r.latestBlockhash()
	}
	if r.config.InnerInstructions && e.pre != nil {
		format := e.parsedCall
		if r.faults.CompiledInner {
			format = compiledCall
		}
		value["innerInstructions"] = e.innerInstructions(format)
	}
	if r.config.Accounts != nil {
		value["accounts"] = r.simulatedAccounts(e)
	}
	return r.withContext(value)
}

func (r *request) simulatedAccounts(e *execution) []any {
	addresses, encoding := r.config.Accounts.Addresses, cmp.Or(r.config.Accounts.Encoding, "base64")
	if encoding == "base58" || encoding == "binary" {
		check(invalidParams("base58 encoding not supported"))
	}
	if len(addresses) > len(e.keys) {
		check(invalidParams("Too many accounts provided; max %d", len(e.keys)))
	}
	values := make([]any, len(addresses))
	if e.Err != nil {
		return values
	}
	r.config.DataSlice = nil // simulations have no such setting
	for i, a := range r.chain.read(r.slot, addresses...) {
		if at := slices.Index(e.keys, addresses[i]); at >= 0 {
			a = e.post[at]
		}
		values[i] = r.encodeAccount(a, encoding)
	}
	return values
}

// simulation returns the fields that simulations and failed preflights share.
func (r *request) simulation(e *execution) object {
	value := object{
		"err": e.Err, "logs": append([]string{}, e.Logs...), "unitsConsumed": e.Units, "returnData": e.returnData(),
		"accounts": nil, "innerInstructions": nil, "replacementBlockhash": nil,
	}
	if r.kind == Newer {
		value["loadedAccountsDataSize"] = e.LoadedBytes
		maps.Copy(value, e.balances())
	}
	return value
}

func (r *request) sendTransaction() any {
	var text string
	r.decode(&text)
	if r.config.SkipPreflight {
		r.config.PreflightCommitment = "processed"
	}
	r.choose(r.config.PreflightCommitment)
	e := r.load(text)
	if !r.config.SkipPreflight {
		if r.run(e, true); e.Err != nil {
			err := rpcError(-32002, "Transaction simulation failed: %s", explain(e.Err))
			err.Data = r.simulation(e)
			check(err)
		}
	}
	// A node's success only means "queued".
	switch {
	case r.member.dropsSend:
	case r.network != nil:
		r.network.mempool.add(e.tx, r.chain.tip())
	default:
		_ = r.chain.land(e.tx)
	}
	return e.tx.Signatures[0]
}

// explain words the commonest transaction errors as a node does.
func explain(err any) string {
	switch err {
	case "BlockhashNotFound":
		return "Blockhash not found"
	case "AlreadyProcessed":
		return "This transaction has already been processed"
	case "SignatureFailure":
		return "Transaction did not pass signature verification"
	case "AccountNotFound":
		return "Attempt to debit an account but found no record of a prior credit."
	}
	variant, _ := err.(object)
	if failed, _ := variant["InstructionError"].([]any); len(failed) == 2 {
		cause, _ := failed[1].(object)
		if code, ok := cause["Custom"].(float64); ok {
			return fmt.Sprintf("Error processing Instruction %v: custom program error: %#x", failed[0], uint32(code))
		}
		return fmt.Sprintf("Error processing Instruction %v: %v", failed[0], failed[1])
	}
	return string(must(json.Marshal(err)))
}

func (r *request) getSignatureStatuses() any {
	const maxSignatures = 256
	var signatures []solana.Signature
	r.decode(&signatures)
	if len(signatures) > maxSignatures {
		check(invalidParams("Too many inputs provided; max %d", maxSignatures))
	}
	if r.config.SearchTransactionHistory {
		r.needHistory()
	}
	r.slot = r.head() // before Agave 4.4, commitment and minContextSlot are ignored here
	values := make([]any, len(signatures))
	for i, signature := range signatures {
		e := r.chain.landed[signature]
		if e == nil || e.slot > r.slot {
			continue
		}
		cached := r.slot-e.slot <= statusCacheDepth
		if !cached && (!r.config.SearchTransactionHistory || r.faults.Hole.has(e.slot)) {
			continue
		}
		status := object{"slot": e.slot, "err": e.Err, "status": e.status(), "confirmations": nil, "confirmationStatus": "finalized"}
		if depth := r.slot - e.slot; depth < FinalityDepth {
			status["confirmations"], status["confirmationStatus"] = depth, "confirmed"
		}
		if e.slot > r.confirmed() {
			status["confirmations"], status["confirmationStatus"] = 0, "processed"
		}
		values[i] = status
	}
	return r.withContext(values)
}

func (r *request) getTransaction() any {
	var signature solana.Signature
	r.parse(&signature)
	r.needHistory()
	if r.config.Commitment == "processed" {
		check(invalidParams("Method does not support commitment below `confirmed`"))
	}
	e := r.chain.landed[signature]
	if e == nil || e.slot > r.slot || r.faults.Hole.has(e.slot) {
		return nil
	}
	meta := e.balances()
	maps.Copy(meta, object{
		"err": e.Err, "status": e.status(), "logMessages": e.Logs, "computeUnitsConsumed": e.Units,
		"innerInstructions": e.innerInstructions(compiledCall), "rewards": []any{},
	})
	if data := e.returnData(); data != nil {
		meta["returnData"] = data
	}
	result := object{"slot": e.slot, "blockTime": e.time, "meta": meta}

	version, supported := int(e.tx.Message.GetVersion())-1, r.config.MaxSupportedTransactionVersion
	switch {
	case version >= 0 && (supported == nil || *supported < version):
		check(rpcError(-32015, "Transaction version (%d) is not supported by the requesting client. "+
			"Please try the request again with the following configuration parameter: \"maxSupportedTransactionVersion\": %[1]d", version))
	case version >= 0:
		result["version"] = version
	case supported != nil:
		result["version"] = "legacy"
	}
	switch r.config.Encoding {
	case "base64":
		result["transaction"] = []any{must(e.tx.MarshalBinary()), "base64"}
	case "base58":
		result["transaction"] = []any{base58.Encode(must(e.tx.MarshalBinary())), "base58"}
	case "json", "":
		result["transaction"] = e.tx
	default:
		check(invalidParams("guardtest serves transactions as json, base64 or base58, not %q", r.config.Encoding))
	}
	return result
}

func (e *execution) status() object {
	if e.Err != nil {
		return object{"Err": e.Err}
	}
	return object{"Ok": nil}
}

func (e *execution) returnData() any {
	if len(e.ReturnData) == 0 {
		return nil
	}
	return object{"programId": solana.PublicKey(e.ReturnProgram), "data": []any{e.ReturnData, "base64"}}
}

// balances returns the fee and the balance arrays, all null if e never loaded.
func (e *execution) balances() object {
	lamports := func(accounts []*Account) (out []uint64) {
		for _, a := range accounts {
			out = append(out, a.lamports())
		}
		return out
	}
	fields := object{
		"fee": nil, "loadedAddresses": object{"writable": e.writable, "readonly": e.readonly},
		"preBalances": lamports(e.pre), "postBalances": lamports(e.post),
		"preTokenBalances": e.preTokens, "postTokenBalances": e.postTokens,
	}
	if e.pre != nil {
		fields["fee"] = e.Fee
	}
	return fields
}

// tokenBalances lists the token accounts among e's keys. Like a real node, it
// lists none unless a token program is a key too, and none whose mint is gone.
func (c *Chain) tokenBalances(e *execution, accounts []*Account) []object {
	balances := []object{}
	if !slices.ContainsFunc(e.keys, tokenPrograms.Has) {
		return balances
	}
	for i, a := range accounts {
		token, ok := a.token()
		if !ok {
			continue
		}
		var mint *Account
		if at := slices.Index(e.keys, token.Mint); at >= 0 {
			mint = accounts[at]
		} else {
			mint = c.read(e.slot, token.Mint)[0]
		}
		decimals, ok := mint.decimals()
		if !ok {
			continue
		}
		amount := uiAmount(token.Amount, decimals)
		if token.Amount == 0 {
			amount["uiAmount"] = nil
		}
		balances = append(balances, object{
			"accountIndex": i, "mint": token.Mint, "owner": token.Owner, "programId": a.Owner, "uiTokenAmount": amount,
		})
	}
	return balances
}

func (e *execution) innerInstructions(format func(svm.Call) object) []object {
	groups := []object{}
	for index, calls := range e.Inner {
		var formatted []object
		for _, call := range calls {
			formatted = append(formatted, format(call))
		}
		if formatted != nil {
			groups = append(groups, object{"index": index, "instructions": formatted})
		}
	}
	return groups
}

func compiledCall(call svm.Call) object {
	return object{
		"programIdIndex": call.Program, "accounts": solana.Uint8SliceAsNum(call.Accounts),
		"data": base58.Encode(call.Data), "stackHeight": call.StackHeight,
	}
}
