package mcpguard

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/gagliardetto/solana-go"
	"github.com/google/jsonschema-go/jsonschema"
)

const (
	keyArgument        = "idempotency_key"
	onApprovalArgument = "execute_on_approval"
	addressPattern     = "^[1-9A-HJ-NP-Za-km-z]{32,44}$"
)

// operatorsOwn matches the names of what only the operator may choose.
var operatorsOwn = regexp.MustCompile(`(?i)^(key|path|file|url|host)$|(^|_)rpc|endpoint|policy|` +
	`secret|keypair|mnemonic|seed.?phrase|(private|api|signing).?key|` +
	`(key|env|config|wallet).?(file|path)|file.?(path|name)|(api|base|node).?url`)

// inputSchema returns a copy of the given schema, or else In's, that admits no unknown arguments.
// allowed are arguments that it may have at its top level, whatever their names suggest.
func inputSchema[In any](given any, allowed ...string) (schema *jsonschema.Schema, err error) {
	if given == nil {
		schema, err = jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[solana.PublicKey](): {Type: "string", Pattern: addressPattern},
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
	others := *schema
	others.Properties = maps.Clone(schema.Properties)
	for _, name := range allowed {
		delete(others.Properties, name)
	}
	return schema, checkNames(&others)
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
