package guardtest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

const sol = solana.LAMPORTS_PER_SOL

type object = map[string]any

var confirmed = object{"commitment": "confirmed", "encoding": "base64"}

// A bench is a chain with a wallet of 10 SOL and a payee.
type bench struct {
	testing.TB
	*guardtest.Chain
	key           solana.PrivateKey
	wallet, payee solana.PublicKey
}

func newBench(t testing.TB, options ...guardtest.Option) bench {
	chain := guardtest.New(t, options...)
	key := chain.NewWallet(10 * sol)
	return bench{t, chain, key, key.PublicKey(), guardtest.NewAddress()}
}

func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func (b bench) signed(instructions ...solana.Instruction) *solana.Transaction {
	tx := b.NewTransaction(b.wallet, instructions...)
	tx.Signatures[0] = ok(b.key.Sign(ok(tx.Message.MarshalBinary())))
	return tx
}

func (b bench) payment(lamports uint64) *solana.Transaction {
	return b.signed(guardtest.Transfer(b.wallet, b.payee, lamports))
}

// call returns a method's result, or else its error's code.
func (b bench) call(method string, params ...any) (result json.RawMessage, code int) {
	b.Helper()
	err := b.RPC().RPCCallForInto(b.Context(), &result, method, params)
	if e, isRPC := errors.AsType[*jsonrpc.RPCError](err); isRPC {
		return ok(json.Marshal(e)), e.Code
	}
	if e, isHTTP := errors.AsType[*jsonrpc.HTTPError](err); isHTTP {
		return nil, e.Code
	}
	if err != nil {
		b.Fatal(err)
	}
	return result, 0
}

// code returns the error code of a call, or 0.
func (b bench) code(method string, params ...any) int {
	b.Helper()
	_, code := b.call(method, params...)
	return code
}

// value returns the fields of a result's value, as JSON text.
func (b bench) value(method string, params ...any) map[string]string {
	b.Helper()
	result, code := b.call(method, params...)
	var reply struct{ Value map[string]json.RawMessage }
	if err := json.Unmarshal(result, &reply); err != nil || code != 0 {
		b.Fatalf("%s: %s, %v", method, result, err)
	}
	fields := map[string]string{}
	for name, v := range reply.Value {
		fields[name] = string(v)
	}
	return fields
}

func (b bench) balance(commitment rpc.CommitmentType) uint64 {
	return ok(b.RPC().GetBalance(b.Context(), b.payee, commitment)).Value
}

func (b bench) status(id solana.Signature, history bool) rpc.ConfirmationStatusType {
	if s := ok(b.RPC().GetSignatureStatuses(b.Context(), history, id)).Value[0]; s != nil {
		return s.ConfirmationStatus
	}
	return "unknown"
}

func TestCommitment(t *testing.T) {
	b := newBench(t)
	id := ok(b.Send(b.payment(sol)))
	b.Advance(guardtest.FinalityDepth - 1)
	equal(t, "confirmed balance", b.balance(rpc.CommitmentConfirmed), sol)
	equal(t, "finalized balance", b.balance(rpc.CommitmentFinalized), 0)
	equal(t, "status", b.status(id, false), "confirmed")
	b.Advance(1)
	equal(t, "finalized balance", b.balance(rpc.CommitmentFinalized), sol)
	equal(t, "status", b.status(id, false), "finalized")
	b.Advance(300)
	equal(t, "old status", b.status(id, false), "unknown")
	equal(t, "old status in history", b.status(id, true), "finalized")

	equal(t, "a slot reached", b.code("getSlot", object{"commitment": "confirmed", "minContextSlot": b.Slot()}), 0)
	equal(t, "a slot not reached", b.code("getSlot", object{"commitment": "confirmed", "minContextSlot": b.Slot() + 1}), -32016)
	equal(t, "a fresh blockhash under the default preflight", b.code("sendTransaction", b.payment(1).MustToBase64(), object{"encoding": "base64"}), -32002)
}

func TestBlockhashesAge(t *testing.T) {
	b := newBench(t)
	first, second := b.payment(sol), b.payment(2*sol)
	b.Advance(144)
	equal(t, "simulation at 144 blocks", b.value("simulateTransaction", first.MustToBase64(), confirmed)["err"], "null")
	b.Advance(1)
	equal(t, "simulation at 145 blocks", b.value("simulateTransaction", first.MustToBase64(), confirmed)["err"], `"BlockhashNotFound"`)
	replaced := object{"commitment": "confirmed", "encoding": "base64", "replaceRecentBlockhash": true}
	equal(t, "simulation under a new blockhash", b.value("simulateTransaction", first.MustToBase64(), replaced)["err"], "null")

	b.Advance(guardtest.BlockhashLifetime - 146)
	ok(b.Send(first)) // in the last valid block
	_, err := b.Send(second)
	if e, is := errors.AsType[*guardtest.TransactionError](err); !is || string(e.Cause) != `"BlockhashNotFound"` || e.Landed {
		t.Errorf("one block later: %v", err)
	}
}

func TestResendingLandsOnce(t *testing.T) {
	b := newBench(t)
	tx := b.payment(sol).MustToBase64()
	preflight := object{"encoding": "base64", "preflightCommitment": "confirmed"}
	equal(t, "first send", b.code("sendTransaction", tx, preflight), 0)
	if reply, code := b.call("sendTransaction", tx, preflight); code != -32002 || !strings.Contains(string(reply), `"AlreadyProcessed"`) {
		t.Errorf("second send: %s", reply)
	}
	equal(t, "send with no preflight", b.code("sendTransaction", tx, object{"encoding": "base64", "skipPreflight": true}), 0)
	equal(t, "paid", b.Balance(b.payee), sol)
}

func TestFailureCostsItsFee(t *testing.T) {
	b := newBench(t)
	_, err := b.Send(b.payment(11 * sol))
	if e, is := errors.AsType[*guardtest.TransactionError](err); !is || !e.Landed || string(e.Cause) != `{"InstructionError":[0,{"Custom":1}]}` {
		t.Errorf("an overdraft: %v", err)
	}
	_, err = b.Send(b.NewTransaction(b.wallet, guardtest.Transfer(b.wallet, b.payee, sol)))
	if e, is := errors.AsType[*guardtest.TransactionError](err); !is || e.Landed || string(e.Cause) != `"SignatureFailure"` {
		t.Errorf("no signature: %v", err)
	}
	equal(t, "balance", b.Balance(b.wallet), 10*sol-5000)
}

func TestMissingNodeSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := guardtest.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "install Node.js 20") {
		t.Errorf("Start: %v", err)
	}
}

// The runtime doesn't send a program's code twice, which must not show.
func TestAProgramsCodeIsReadAsItIsNow(t *testing.T) {
	b := newBench(t)
	want := func(when string, code []byte) {
		t.Helper()
		if !bytes.Equal(b.Account(guardtest.RelayProgramID).Data, code) {
			t.Errorf("%s, the code is different", when)
		}
	}
	program := b.Account(guardtest.RelayProgramID)
	if !program.Executable || len(program.Data) == 0 {
		t.Fatalf("the relay is %+v", program)
	}
	original := bytes.Clone(program.Data)
	clear(program.Data)
	clear(b.Account(guardtest.RelayProgramID).Data)
	want("after callers changed their copies", original)

	other := b.Account(solana.MemoProgramID)
	b.SetAccount(guardtest.RelayProgramID, *other)
	want("after it was replaced", other.Data)
	want("at the next read", other.Data)
}
