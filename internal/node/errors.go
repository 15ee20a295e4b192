package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/internal/safetext"
)

// JSON-RPC error codes that are acted on.
const (
	codeInvalidRequest = -32600
	codeNoSuchMethod   = -32601
	codeInvalidParams  = -32602
	codeServerError    = -32000
	codeUnhealthy      = -32005
	codeBehind         = -32016
	codeNoHistory      = -32011

	codeCleanedUp         = -32001
	codeBlockNotAvailable = -32004
	codeSlotSkipped       = -32007
	codeNotInStorage      = -32009

	// Agave numbers its own errors down from codeCleanedUp, and has not reached this.
	lastAgaveCode = -32049
)

// An Error is the node's own refusal of a call. Its Message is safe to print.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Code, e.Message) }

// Unwrap returns the refusal as solana-go gives it.
func (e *Error) Unwrap() error {
	refusal := &jsonrpc.RPCError{Code: e.Code, Message: e.Message}
	decoder := json.NewDecoder(bytes.NewReader(e.Data))
	decoder.UseNumber()
	_ = decoder.Decode(&refusal.Data) // most errors have none
	return refusal
}

// masked returns the error without whatever it echoes of the request's credentials.
func (e *Error) masked(req *http.Request) *Error {
	return &Error{
		Code:    e.Code,
		Message: safetext.Escape(withoutCredentials(e.Message, req), 200),
		Data:    json.RawMessage(withoutCredentials(string(e.Data), req)),
	}
}

// Unsupported reports whether err says that the node doesn't offer the method, or keeps no history for it.
func Unsupported(err error) bool { return hasCode(err, codeNoSuchMethod, codeNoHistory) }

func hasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// A statusError is an HTTP status other than 200, with the JSON-RPC error in its body if there is one.
type statusError struct {
	status  int
	refusal *Error
}

func newStatusError(req *http.Request, resp *http.Response) statusError {
	const maxBody = 4 << 10
	var reply struct{ Error *Error }
	if json.NewDecoder(io.LimitReader(resp.Body, maxBody)).Decode(&reply) != nil || reply.Error == nil {
		return statusError{status: resp.StatusCode}
	}
	return statusError{status: resp.StatusCode, refusal: reply.Error.masked(req)}
}

func (e statusError) mayPass() bool { return e.status == http.StatusTooManyRequests || e.status >= 500 }

func (e statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status))
	switch {
	case e.mayPass():
		return text
	case e.refusal == nil:
		return text + "; check the URL and its API key"
	}
	return fmt.Sprintf("%s, with %s; check the URL and its API key", text, e.refusal)
}

// Unwrap returns the status as solana-go gives it, and the refusal.
func (e statusError) Unwrap() []error {
	causes := []error{jsonrpc.NewHTTPError(e.status, errors.New(e.Error()))}
	if e.refusal != nil {
		causes = append(causes, e.refusal)
	}
	return causes
}

// An oldAnswer is the reply of a node that ignores the oldest slot that it was asked for.
type oldAnswer struct{ slot, wanted uint64 }

func (e oldAnswer) Error() string {
	return fmt.Sprintf("it answered for slot %d, before the slot %d that was asked for", e.slot, e.wanted)
}

var errBroken = errors.New("the connection broke")

func lacks(what string) error { return fmt.Errorf("the reply lacks %s", what) }

func incomplete(method, what string) error {
	return fmt.Errorf("RPC node: %s: %w", method, lacks(what))
}

// A cause says what can be done about a failure.
type cause int

const (
	down    cause = iota // only another endpoint can help
	busy                 // a later try can help
	behind               // the node, or this member of a pool, has not reached a slot
	refused              // any node would refuse this request, or the operator must act
	ended                // the context has ended
)

// A failure is a request's error, with its cause and the wait that the node asked for.
type failure struct {
	error
	cause cause
	wait  time.Duration
}

func (f *failure) Unwrap() error { return f.error }

// lagWords are how nodes that have no code for lag describe it.
var lagWords = regexp.MustCompile(`(?i)behind|min(imum)?[ _]?context[ _]?slot`)

// causeOf classifies the error of a request that asked for a state no older than minSlot.
func causeOf(err error, minSlot uint64) cause {
	status, hasStatus := errors.AsType[statusError](err)
	refusal, hasRefusal := errors.AsType[*Error](err)
	_, isOld := errors.AsType[oldAnswer](err)
	isVague := hasCode(err, codeServerError)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return ended
	case isOld, hasCode(err, codeBehind), isVague && lagWords.MatchString(refusal.Message):
		return behind
	case hasStatus && status.mayPass(), errors.Is(err, errBroken):
		return busy
	case hasCode(err, http.StatusTooManyRequests, codeUnhealthy), isVague && minSlot > 0:
		return busy
	case hasStatus && !Unsupported(err): // a provider that withholds one method is not down
		return down
	case hasCode(err, codeInvalidRequest, codeNoSuchMethod, codeInvalidParams):
		return refused
	case hasRefusal && lastAgaveCode <= refusal.Code && refusal.Code <= codeCleanedUp:
		return refused
	}
	return down
}
