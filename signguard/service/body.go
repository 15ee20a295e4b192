package service

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/jsonsize"
	"github.com/signsafe/signsafe/signguard/internal/answer"
)

const (
	// maxBody has room for sixteen of the largest transactions.
	maxBody  = 128 << 10
	maxDepth = 4
)

// receive reads the request's body. It answers if that is too large or too slow.
func (v *visit) receive() bool {
	tooLarge := fmt.Sprintf("the body is larger than %d KiB", maxBody>>10)
	if v.r.ContentLength > maxBody {
		v.reject(http.StatusRequestEntityTooLarge, tooLarge)
		return false
	}
	body, err := io.ReadAll(io.LimitReader(v.r.Body, maxBody+1))
	switch {
	case len(body) > maxBody:
		v.reject(http.StatusRequestEntityTooLarge, tooLarge)
	case errors.Is(err, os.ErrDeadlineExceeded):
		v.reject(http.StatusRequestTimeout, "the body did not arrive within "+v.bodyTime.String())
	case err != nil:
		v.reject(http.StatusBadRequest, "the body was cut short")
	default:
		_ = http.NewResponseController(v.w).SetReadDeadline(time.Time{}) // or it would end the request's context
		v.body = body
		return true
	}
	return false
}

// An argument is one member of a body: where it goes, and what it must be, in words.
type argument struct {
	into any
	is   string
}

// arguments are all the members that a route takes, by name.
type arguments map[string]argument

// decode reads a JSON object. A name that is misspelt or given twice is refused, since a bound would be lost with it.
// No error quotes the body, which may hold a key that was sent by mistake.
func (a arguments) decode(body []byte) error {
	depth, _ := jsonsize.Of(body)
	switch {
	case depth > maxDepth:
		return answer.BadArgument("the body", fmt.Errorf("it is nested more than %d deep", maxDepth))
	case !json.Valid(body) || !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
		return answer.BadArgument("the body", errors.New("it is not one JSON object"))
	case repeatsName(json.NewDecoder(bytes.NewReader(body))):
		return answer.BadArgument("the body", errors.New("it has the same name twice in one object"))
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members) // it is a valid object
	for _, name := range slices.Sorted(maps.Keys(members)) {
		wanted, known := a[name]
		if !known {
			names := strings.Join(slices.Sorted(maps.Keys(a)), ", ")
			return answer.BadArgument("the body", errors.New("it has an unknown member; the route takes "+names))
		}
		if json.Unmarshal(members[name], wanted.into) != nil {
			return answer.BadArgument(name, errors.New("it must be "+wanted.is))
		}
	}
	return nil
}

// repeatsName reads the next value of valid JSON, and reports whether any object in it has a name twice.
func repeatsName(d *json.Decoder) bool {
	opening, err := d.Token()
	if err != nil || opening != json.Delim('{') && opening != json.Delim('[') {
		return false
	}
	seen := map[json.Token]bool{}
	for d.More() {
		if opening == json.Delim('{') {
			name, _ := d.Token()
			if seen[name] {
				return true
			}
			seen[name] = true
		}
		if repeatsName(d) {
			return true
		}
	}
	_, _ = d.Token() // the closing bracket
	return false
}

// fromBase64 decodes the named argument, which is required.
func fromBase64(name, text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	switch {
	case err != nil:
		return nil, answer.BadArgument(name, errors.New("it is not base64"))
	case len(data) == 0:
		return nil, answer.BadArgument(name, errors.New("it is missing or empty"))
	}
	return data, nil
}
