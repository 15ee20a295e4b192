package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
)

// maxHostValues bounds a reply to the host's own call, which may be for a whole block or a long search.
const maxHostValues = 1 << 20

// Dependable returns a solana-go client whose every method has the retries, limits and wording of a [Client].
// With fallbacks, each URL is asked only once it has shown the genesis hash. It makes no request.
func Dependable(genesis solana.Hash, first *rpc.Client, fallbacks ...*rpc.Client) *rpc.Client {
	if len(fallbacks) == 0 && behindDependable(first) != nil {
		return first
	}
	c := new(Client)
	for _, client := range slices.Concat([]*rpc.Client{first}, fallbacks) {
		for _, e := range New(client).endpoints {
			isFallback := len(c.endpoints) > 0
			c.endpoints = append(c.endpoints, newEndpoint(e.rpc, genesis, isFallback))
		}
	}
	client := rpc.NewWithCustomRPCClient(dependable{c})
	key := weak.Make(client)
	dependables.Store(key, c)
	runtime.AddCleanup(client, func(key any) { dependables.Delete(key) }, any(key))
	return client
}

// dependables has the *Client behind each solana-go client that Dependable made, which has no way to show it.
var dependables sync.Map

func behindDependable(client *rpc.Client) *Client {
	found, _ := dependables.Load(weak.Make(client))
	c, _ := found.(*Client)
	return c
}

// A dependable is the rpc.JSONRPCClient under such a client.
type dependable struct{ node *Client }

// These are the methods of solana-go whose callers don't expect null.
var (
	neverNull = strings.Fields(`getAccountInfo getBlockCommitment getBlockHeight getBlocks getBlocksWithLimit
		getClusterNodes getEpochInfo getEpochSchedule getFeeForMessage getFirstAvailableBlock getGenesisHash getHealth
		getHighestSnapshotSlot getIdentity getInflationGovernor getInflationRate getInflationReward
		getMaxRetransmitSlot getMaxShredInsertSlot getMinimumBalanceForRentExemption getProgramAccounts
		getRecentPerformanceSamples getRecentPrioritizationFees getSignaturesForAddress getSlot getSlotLeader
		getSlotLeaders getTransactionCount getTransactionsForAddress getVersion getVoteAccounts minimumLedgerSlot
		requestAirdrop sendTransaction`)
	valueNeverNull = strings.Fields(`getBalance getBlockProduction getLargestAccounts getLatestBlockhash
		getMultipleAccounts getSignatureStatuses getStakeMinimumDelegation getSupply getTokenAccountBalance
		getTokenAccountsByDelegate getTokenAccountsByOwner getTokenLargestAccounts getTokenSupply isBlockhashValid
		simulateTransaction`)
)

// checkedResult returns a reply's result, which is nil if it is null and the method may answer so.
func checkedResult(method string, x exchange) (json.RawMessage, error) {
	result, err := resultOf[json.RawMessage](x, maxHostValues)
	needsValue := slices.Contains(valueNeverNull, method)
	switch {
	case err != nil:
		return nil, err
	case result == nil && (needsValue || slices.Contains(neverNull, method)):
		return nil, notNull(result)
	case result == nil:
		return nil, nil
	}
	var reply struct{ Value *json.RawMessage }
	if needsValue && (json.Unmarshal(*result, &reply) != nil || reply.Value == nil) {
		return nil, lacks("a value")
	}
	return *result, nil
}

func (d dependable) result(ctx context.Context, method string, params []any) (result json.RawMessage, err error) {
	err = d.node.do(ctx, request{method: method, params: params, read: func(x exchange) (err error) {
		result, err = checkedResult(method, x)
		return err
	}})
	return result, err
}

// CallForInto serves each of solana-go's typed methods.
func (d dependable) CallForInto(ctx context.Context, out any, method string, params []any) error {
	result, err := d.result(ctx, method, params)
	if err != nil {
		return err
	}
	if (&jsonrpc.RPCResponse{Result: result}).GetObject(out) != nil { // its error can quote the node's text
		return fmt.Errorf("RPC node: %s: %w", method, errMalformed)
	}
	return nil
}

// CallWithCallback calls back once, with the reply that ended the retries, if that is a result or a refusal.
func (d dependable) CallWithCallback(
	ctx context.Context, method string, params []any, callback func(*http.Request, *http.Response) error,
) error {
	var last exchange
	err := d.node.do(ctx, request{method: method, params: params, read: func(x exchange) error {
		last = exchange{x.request, new(*x.response), bytes.Clone(x.body)}
		_, err := checkedResult(method, x)
		return err
	}})
	if err != nil && refusalIn(err) == nil {
		return err
	}
	last.response.Body = io.NopCloser(bytes.NewReader(last.body))
	return callback(last.request, last.response)
}

// refusalIn returns the node's own error, if that came with status 200 and is about the request, not the node.
func refusalIn(err error) *jsonrpc.RPCError {
	f, isFailure := errors.AsType[*failure](err)
	_, hasStatus := errors.AsType[statusError](err)
	if !isFailure || f.cause != refused || hasStatus {
		return nil
	}
	refusal, _ := errors.AsType[*jsonrpc.RPCError](err)
	return refusal
}

// CallBatch makes the requests one by one, since solana-go reads the reply to a batch without a limit.
func (d dependable) CallBatch(ctx context.Context, requests jsonrpc.RPCRequests) (jsonrpc.RPCResponses, error) {
	if len(requests) == 0 {
		return nil, errors.New("RPC node: the batch is empty")
	}
	var responses jsonrpc.RPCResponses
	for i, r := range requests {
		params, err := positional(r.Params)
		if err != nil {
			return nil, fmt.Errorf("RPC node: %s: %w", r.Method, err)
		}
		r.ID = i // solana-go numbers a batch so
		result, err := d.result(ctx, r.Method, params)
		refusal := refusalIn(err)
		if err != nil && refusal == nil {
			return nil, err
		}
		id := json.Number(fmt.Sprint(i))
		responses = append(responses, &jsonrpc.RPCResponse{JSONRPC: "2.0", ID: id, Result: result, Error: refusal})
	}
	return responses, nil
}

// positional returns the members of any value that encodes as a JSON list.
func positional(params any) (list []any, err error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	var members []json.RawMessage
	if json.Unmarshal(encoded, &members) != nil {
		return nil, errors.New("the parameters in a batch must be a list")
	}
	for _, member := range members {
		list = append(list, member)
	}
	return list, nil
}

// Close closes the idle connections to every URL.
func (d dependable) Close() (err error) {
	for _, e := range d.node.endpoints {
		err = errors.Join(err, e.rpc.Close())
	}
	return err
}
