package mcpguard

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/signsafe/signsafe/internal/evidence"
	"github.com/signsafe/signsafe/internal/jsonsize"
)

const (
	maxDepth     = 64
	endSize      = 256 // how much of each end of a message is searched for its id
	unnamedProbe = "(no id)"
)

// A frame is one message as it arrived. Of one that is too large, only its ends and its probe id are kept.
type frame struct {
	data      []byte
	oversized bool
	probe     string
}

// readLine reads up to a line feed, in bounded memory.
func readLine(r *bufio.Reader, limit int) (f frame, err error) {
	for {
		chunk, err := r.ReadSlice('\n')
		f.data = append(f.data, chunk...)
		if len(f.data) > limit+len("\r\n") || len(bytes.TrimRight(f.data, "\r\n")) > limit {
			f.oversized = true
		}
		if f.oversized {
			f.dropMiddle()
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return f, err
		}
	}
}

// dropMiddle keeps the ends and the probe id. An id that a chunk's end cuts is found whole after the next chunk.
func (f *frame) dropMiddle() {
	if probe := evidence.FindProbe(f.data); len(probe) > len(f.probe) {
		f.probe = probe
	}
	if len(f.data) > 2*endSize {
		f.data = append(f.data[:endSize], f.data[len(f.data)-endSize:]...)
	}
}

// A rejection is the answer to a message that never reaches the SDK. It quotes nothing.
type rejection struct {
	status  int // on HTTP
	code    int
	message string
}

func invalid(status int, format string, args ...any) *rejection {
	return &rejection{status, jsonrpc.CodeInvalidRequest, fmt.Sprintf(format, args...)}
}

const idPattern = `"id"\s*:\s*(0|-?[1-9]\d{0,17}|"[\w.:-]{0,64}")\s*`

var (
	leadingID  = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"[\d.]*"\s*,\s*)?` + idPattern + `[,}]`)
	trailingID = regexp.MustCompile(`,\s*` + idPattern + `\}\s*$`)
)

// id returns the message's id if that is where clients usually put it, or else null.
func (f frame) id() json.RawMessage {
	if match := leadingID.FindSubmatch(f.data[:min(len(f.data), endSize)]); match != nil {
		return match[1]
	}
	if match := trailingID.FindSubmatch(f.data[max(0, len(f.data)-endSize):]); match != nil {
		return match[1]
	}
	return nil
}

// reply encodes the rejection. It has the message's id if it can, so that the client stops waiting.
func (r *rejection) reply(f frame) []byte {
	var id json.RawMessage
	if r.code != jsonrpc.CodeParseError {
		id = f.id()
	}
	failure := map[string]any{"code": r.code, "message": r.message}
	encoded, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": failure})
	return encoded
}

// inspect decodes a frame, and tells the visit what it asks for.
func (v *visit) inspect(f frame) (jsonrpc.Message, *rejection) {
	message, r := v.host.parse(f)
	if r != nil {
		v.Probe = cmp.Or(v.Probe, f.probe, evidence.FindProbe(f.data))
		return nil, r
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok {
		v.Probe = cmp.Or(v.Probe, evidence.FindProbe(f.data))
		return message, nil
	}
	// Maps match names exactly, as the SDK does. What doesn't fit here is the SDK's to refuse.
	var params, meta map[string]json.RawMessage
	err := json.Unmarshal(request.Params, &params)
	if err == nil && params["_meta"] != nil {
		err = json.Unmarshal(params["_meta"], &meta)
	}
	if err != nil {
		v.Probe = cmp.Or(v.Probe, evidence.FindProbe(f.data))
	}
	if id, marked := meta[evidence.ProbeKey]; marked {
		v.Probe = cmp.Or(text(id), v.Probe, unnamedProbe)
	}
	v.method = request.Method
	v.tool = cmp.Or(text(params["name"]), text(params["uri"]))
	if v.tool != confirmTool { // its token is as good as an approval
		v.arguments = string(params["arguments"])
	}
	return message, nil
}

func text(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s) // anything else has no text
	return s
}

// parse applies the limits before any decoder runs, so a hostile message costs little.
func (h *Host) parse(f frame) (jsonrpc.Message, *rejection) {
	switch {
	case f.oversized:
		return nil, invalid(http.StatusRequestEntityTooLarge,
			"the message is larger than %d bytes", h.options.MaxMessage)
	case tooDeep(f.data):
		return nil, invalid(http.StatusBadRequest, "the message is nested more than %d deep", maxDepth)
	case !json.Valid(f.data):
		return nil, &rejection{http.StatusBadRequest, jsonrpc.CodeParseError, "the message is not JSON"}
	}
	message, err := jsonrpc.DecodeMessage(f.data)
	if err != nil {
		return nil, invalid(http.StatusBadRequest,
			"the message is not one JSON-RPC 2.0 object; batches are not supported")
	}
	return message, nil
}

func tooDeep(data []byte) bool {
	depth, _ := jsonsize.Of(data)
	return depth > maxDepth
}

// admit records a message before the server sees it. No record, no call.
func (v *visit) admit(ctx context.Context) *rejection {
	routine := v.method == "" || v.method == "ping"
	if routine && v.Probe == "" {
		return nil
	}
	err := v.host.note(ctx, v, "", v.method)
	if err != nil && v.method != "notifications/cancelled" { // a client can always stop a call
		const message = "the audit record can't be written, so nothing is served; see the server's log"
		return &rejection{http.StatusServiceUnavailable, jsonrpc.CodeInternalError, message}
	}
	return nil
}

// reject records a rejection. Each identity has its own pace, so one's flood can't hide another's rejections.
func (v *visit) reject(ctx context.Context, r *rejection) {
	pacer := v.host.strangers
	if !v.anonymous {
		pacer = v.account().rejected
	}
	pacer.Note(r.message, func(detail string) { v.host.refused(ctx, v, detail) })
}
