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
)

const (
	maxDepth = 64
	edgeSize = 256 // how much of each end of a message is searched for its id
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
		if f.oversized = f.oversized || len(bytes.TrimRight(f.data, "\r\n")) > limit; f.oversized || len(f.data) > limit+2 {
			// An id that is cut by the chunk's end is found whole in the next round.
			if probe := evidence.FindProbe(f.data); len(probe) > len(f.probe) {
				f.probe = probe
			}
			if f.oversized = true; len(f.data) > 2*edgeSize {
				f.data = append(f.data[:edgeSize], f.data[len(f.data)-edgeSize:]...)
			}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return f, err
		}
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

// reply encodes the rejection. It has the message's id where clients usually put that, so that they stop waiting.
func (r *rejection) reply(f frame) []byte {
	id := json.RawMessage("null")
	if match := leadingID.FindSubmatch(f.data[:min(len(f.data), edgeSize)]); match != nil && r.code != jsonrpc.CodeParseError {
		id = match[1]
	} else if match := trailingID.FindSubmatch(f.data[max(0, len(f.data)-edgeSize):]); match != nil && r.code != jsonrpc.CodeParseError {
		id = match[1]
	}
	encoded, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{"code": r.code, "message": r.message}})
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
	if json.Unmarshal(request.Params, &params) != nil || params["_meta"] != nil && json.Unmarshal(params["_meta"], &meta) != nil {
		v.Probe = cmp.Or(v.Probe, evidence.FindProbe(f.data))
	}
	if id, marked := meta[evidence.ProbeKey]; marked {
		v.Probe = cmp.Or(text(id), v.Probe, "(no id)")
	}
	v.method, v.tool = request.Method, cmp.Or(text(params["name"]), text(params["uri"]))
	if v.tool != confirmTool { // its token is as good as an approval
		v.arguments = string(params["arguments"])
	}
	return message, nil
}

func text(raw json.RawMessage) (s string) {
	_ = json.Unmarshal(raw, &s) // anything else has no text
	return s
}

func (h *Host) parse(f frame) (jsonrpc.Message, *rejection) {
	switch {
	case f.oversized:
		return nil, invalid(http.StatusRequestEntityTooLarge, "the message is larger than %d bytes", h.options.MaxMessage)
	case tooDeep(f.data):
		return nil, invalid(http.StatusBadRequest, "the message is nested more than %d deep", maxDepth)
	case !json.Valid(f.data):
		return nil, &rejection{http.StatusBadRequest, jsonrpc.CodeParseError, "the message is not JSON"}
	}
	message, err := jsonrpc.DecodeMessage(f.data)
	if err != nil {
		return nil, invalid(http.StatusBadRequest, "the message is not one JSON-RPC 2.0 object; batches are not supported")
	}
	return message, nil
}

func tooDeep(data []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(data) && depth <= maxDepth; i++ {
		switch c := data[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > maxDepth
}

// admit records a message before the server sees it. No record, no call.
func (v *visit) admit(ctx context.Context) *rejection {
	if routine := v.method == "" || v.method == "ping"; routine && v.Probe == "" {
		return nil
	}
	if v.host.note(ctx, v, "", v.method) != nil && v.method != "notifications/cancelled" {
		return &rejection{http.StatusServiceUnavailable, jsonrpc.CodeInternalError, "the audit record can't be written, so nothing is served; see the server's log"}
	}
	return nil
}

// reject records a rejection, unless there is a flood of them: then the next record has their count.
func (v *visit) reject(ctx context.Context, r *rejection) {
	pace := v.host.strangers
	if !v.anonymous {
		pace = v.host.accounts[v.Identity].rejected
	}
	if !pace.notes.Allow() {
		pace.unnoted.Add(1)
	} else if missed := pace.unnoted.Swap(0); missed > 0 {
		v.host.refused(ctx, v, fmt.Sprintf("%s (and %d earlier rejections came too fast to record)", r.message, missed))
	} else {
		v.host.refused(ctx, v, r.message)
	}
}
