// Package digest names content by its SHA-256, in hex. Ledgers store these names, so they never change.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxArguments is the size in bytes of the largest arguments of a call.
const maxArguments = 128 << 10

// Of returns the digest of data.
func Of(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Is reports whether text has the form of a digest.
func Is(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// MinStart is how much of a digest may stand for it.
// It keeps a requester from proposing until an id starts like another.
const MinStart = 8

// IsStart reports whether text is enough of the start of a digest, in either case.
func IsStart(text string) bool {
	return len(text) >= MinStart && len(text) <= 2*sha256.Size && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// OfCall identifies a tool call, whatever the spacing and the order of its arguments. Those are JSON, or empty.
func OfCall(tool string, arguments json.RawMessage) (string, error) {
	if len(arguments) > maxArguments {
		return "", fmt.Errorf("the arguments are larger than %d KiB", maxArguments>>10)
	}
	var decoded any
	if len(arguments) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(arguments))
		decoder.UseNumber()
		err := decoder.Decode(&decoded)
		if err != nil || !json.Valid(arguments) {
			return "", errors.New("the arguments are not JSON")
		}
	}
	encoded, err := json.Marshal([]any{tool, decoded})
	return Of(encoded), err
}
