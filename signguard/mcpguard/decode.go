package mcpguard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/signsafe/signsafe/internal/digest"
)

// readArguments is what [decode] learns beside the tool's own arguments.
type readArguments struct {
	key        string // the idempotency key
	onApproval bool
	// digest is equal for arguments that differ only in those two, or in how a client wrote them.
	digest string
}

// decode checks arguments against their schema. Its errors name only what the
// schema names, since a value or an unknown name may be a secret or an injection.
func decode[In any](schema *jsonschema.Resolved, arguments json.RawMessage) (in In, _ readArguments, err error) {
	given, err := fields(schema.Schema(), arguments)
	if err != nil {
		return in, readArguments{}, err
	}
	var values map[string]any // with numbers as the schema's checks want them
	if copyJSON(given, &values) != nil {
		return in, readArguments{}, errors.New("a number is out of range")
	}
	if schema.Validate(values) != nil {
		return in, readArguments{}, misfit(schema.Schema(), values)
	}
	for name, property := range schema.Schema().Properties {
		if given[name] == nil && property.Default != nil {
			given[name] = property.Default
		}
	}
	if copyJSON(given, &in) != nil {
		return in, readArguments{}, misfit(schema.Schema(), values)
	}
	key, _ := given[keyArgument].(string)
	onApproval, _ := given[onApprovalArgument].(bool)
	delete(given, keyArgument)
	delete(given, onApprovalArgument)
	encoded, _ := json.Marshal(given) // it came from JSON
	return in, readArguments{key, onApproval, digest.Of(encoded)}, nil
}

// fields returns the arguments as the schema wants them, with numbers as they are written.
func fields(schema *jsonschema.Schema, arguments json.RawMessage) (map[string]any, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		return map[string]any{}, nil
	}
	parsed, _ := parseJSON(arguments)
	given, isObject := straighten(schema, parsed).(map[string]any)
	if !isObject {
		return nil, errors.New("the arguments must be a JSON object")
	}
	for name, value := range given {
		if schema.Properties[name] == nil {
			known := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
			return nil, fmt.Errorf("an argument is unknown; the tool takes only %s", known)
		}
		if value == nil { // models often write null for what they leave out
			delete(given, name)
		}
	}
	return given, nil
}

func parseJSON(data []byte) (value any, ok bool) {
	if tooDeep(data) || !json.Valid(data) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil
}

func typesOf(schema *jsonschema.Schema) []string {
	if schema.Type != "" {
		return []string{schema.Type}
	}
	return schema.Types
}

// straighten undoes what real clients do to a value: they send JSON inside a string, or a number for a string.
// It changes only a value that the schema would refuse as it is.
func straighten(schema *jsonschema.Schema, value any) any {
	if schema == nil {
		return value
	}
	types := typesOf(schema)
	if text, isText := value.(string); isText && len(types) > 0 && !slices.Contains(types, "string") {
		if inner, ok := parseJSON([]byte(text)); ok {
			value = inner
		}
	}
	switch value := value.(type) {
	case json.Number:
		if slices.Contains(types, "string") && !slices.Contains(types, "number") && !slices.Contains(types, "integer") {
			return digits(value)
		}
	case []any:
		for i, item := range value {
			value[i] = straighten(schema.Items, item)
		}
	case map[string]any:
		for name, inner := range value {
			value[name] = straighten(cmp.Or(schema.Properties[name], schema.AdditionalProperties), inner)
		}
	}
	return value
}

// exponentForm matches a number as JavaScript and Python write a small one, such as 1e-7.
var exponentForm = regexp.MustCompile(`^-?\d{1,40}(?:\.(\d{1,40}))?[eE]([+-]?\d{1,2})$`)

// digits writes a number out exactly. It never passes through a float.
func digits(number json.Number) string {
	match := exponentForm.FindStringSubmatch(string(number))
	if match == nil {
		return string(number)
	}
	exponent, _ := strconv.Atoi(match[2])
	exact, _ := new(big.Rat).SetString(string(number))
	return exact.FloatString(max(0, len(match[1])-exponent))
}

// misfit says what is wrong with the first argument that breaks the schema.
func misfit(schema *jsonschema.Schema, values map[string]any) error {
	for _, name := range schema.Required {
		if values[name] == nil {
			return fmt.Errorf("%s is required", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if problem := problemOf(schema.Properties[name], values[name]); problem != "" {
			return errors.New(name + " " + problem)
		}
	}
	return errors.New("an argument is malformed or out of range; see the tool's input schema")
}

var typeNames = map[string]string{
	"string": "a string", "number": "a number", "integer": "a whole number", "boolean": "true or false",
	"array": "a list", "object": "an object",
}

// problemOf ends a sentence about a value, or is empty if that fits.
func problemOf(schema *jsonschema.Schema, value any) string {
	if schema.Pattern == addressPattern {
		text, _ := value.(string)
		if _, err := solana.PublicKeyFromBase58(text[:min(len(text), 64)]); err != nil {
			return "is not a Solana address"
		}
	}
	list, _ := value.([]any)
	for _, item := range list {
		if schema.Items == nil {
			break
		}
		if problem := problemOf(schema.Items, item); problem != "" {
			return "has an entry that " + problem
		}
	}
	alone, err := schema.CloneSchemas().Resolve(nil)
	if err != nil || alone.Validate(value) == nil {
		return ""
	}
	return "must be " + wanted(schema)
}

// wanted describes the values that a schema takes.
func wanted(schema *jsonschema.Schema) string {
	if len(schema.Enum) > 0 {
		choices, _ := json.Marshal(schema.Enum)
		return "one of " + string(choices)
	}
	types := slices.DeleteFunc(slices.Clone(typesOf(schema)), func(t string) bool { return t == "null" })
	if len(types) != 1 {
		return "as the tool's input schema describes"
	}
	text := typeNames[types[0]]
	switch {
	case schema.MaxLength != nil:
		return fmt.Sprintf("%s of at most %d characters", text, *schema.MaxLength)
	case schema.MaxItems != nil:
		return fmt.Sprintf("%s of at most %d entries", text, *schema.MaxItems)
	}
	return text + ", as the tool's input schema describes"
}
