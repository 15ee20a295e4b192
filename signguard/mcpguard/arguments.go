package mcpguard

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/google/jsonschema-go/jsonschema"
)

const keyArgument = "idempotency_key"

// operatorsOwn matches the names of what only the operator may choose.
var operatorsOwn = regexp.MustCompile(`(?i)^(key|path|file|url|host)$|(^|_)rpc|endpoint|policy|` +
	`secret|keypair|mnemonic|seed.?phrase|(private|api|signing).?key|` +
	`(key|env|config|wallet).?(file|path)|file.?(path|name)|(api|base|node).?url`)

// inputSchema returns a copy of the given schema, or else In's, that admits no unknown arguments.
func inputSchema[In any](given any) (schema *jsonschema.Schema, err error) {
	if given == nil {
		schema, err = jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[solana.PublicKey](): {Type: "string", Pattern: "^[1-9A-HJ-NP-Za-km-z]{32,44}$"},
		}})
	} else {
		err = copyJSON(given, &schema)
	}
	if err != nil {
		return nil, err
	}
	if schema == nil || schema.Type != "object" {
		return nil, errors.New("the arguments must be a struct")
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	return schema, checkNames(schema)
}

func copyJSON(from, into any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// checkNames refuses an argument, at any depth, that only the operator may choose.
func checkNames(schema *jsonschema.Schema) (err error) {
	if schema == nil {
		return nil
	}
	for name, property := range schema.Properties {
		if operatorsOwn.MatchString(name) {
			return fmt.Errorf("argument %q looks like a key, a path, an endpoint or a policy, "+
				"which a model must not choose; take it from the configuration", name)
		}
		err = errors.Join(err, checkNames(property))
	}
	definitions := slices.Collect(maps.Values(schema.Defs))
	for _, inner := range slices.Concat(definitions, schema.AnyOf, schema.OneOf, schema.AllOf) {
		err = errors.Join(err, checkNames(inner))
	}
	return errors.Join(err, checkNames(schema.Items), checkNames(schema.AdditionalProperties))
}

// decode checks arguments against their schema. Its errors name only what the
// schema names, since a value or an unknown name may be a secret or an injection.
func decode[In any](schema *jsonschema.Resolved, arguments json.RawMessage) (in In, key string, err error) {
	var fields map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return in, "", errors.New("the arguments must be a JSON object")
	}
	properties := schema.Schema().Properties
	values := map[string]any{}            // for the schema to check
	given := map[string]json.RawMessage{} // for In, with the defaults, and with numbers as they are written
	for name, property := range properties {
		if property.Default != nil {
			given[name] = property.Default
		}
	}
	for name, raw := range fields {
		var value any
		switch {
		case properties[name] == nil:
			known := strings.Join(slices.Sorted(maps.Keys(properties)), ", ")
			return in, "", fmt.Errorf("an argument is unknown; the tool takes only %s", known)
		case json.Unmarshal(raw, &value) != nil:
			return in, "", fmt.Errorf("%s is out of range", name)
		case value != nil: // models often write null for what they leave out
			values[name] = value
			given[name] = raw
		}
	}
	if schema.Validate(values) != nil {
		return in, "", misfit(schema.Schema(), values)
	}
	if copyJSON(given, &in) != nil {
		return in, "", errors.New("an argument is malformed or out of range, " +
			"such as an address that is not 32 bytes in base58")
	}
	key, _ = values[keyArgument].(string)
	return in, key, nil
}

// misfit names the first argument that breaks the schema.
func misfit(schema *jsonschema.Schema, values map[string]any) error {
	for _, name := range schema.Required {
		if values[name] == nil {
			return fmt.Errorf("%s is required", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		property := schema.Properties[name].CloneSchemas()
		alone, err := property.Resolve(nil)
		if err == nil && alone.Validate(values[name]) != nil {
			rule, _ := json.Marshal(property)
			return fmt.Errorf("%s doesn't fit its schema, which is %s", name, rule)
		}
	}
	return errors.New("the arguments don't fit the tool's input schema")
}
