package mcpguard

import (
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// withSingleTypes returns a copy of a tool whose schemas have no list of types, which some clients reject.
// Go's slices and pointers get one, such as ["null","array"].
func withSingleTypes(tool *mcp.Tool) *mcp.Tool {
	t := *tool
	t.InputSchema = singleTypes(t.InputSchema, true)
	t.OutputSchema = singleTypes(t.OutputSchema, false)
	return &t
}

// singleTypes drops null from an input, which a caller need never send. An output may be null, so that stays a choice.
func singleTypes(schema any, isInput bool) any {
	var decoded map[string]any
	if copyJSON(schema, &decoded) != nil || decoded == nil {
		return schema
	}
	splitTypes(decoded, isInput)
	return decoded
}

// The keywords that hold a schema or a list of them, and those that hold schemas by name.
var (
	holdSchemas = []string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"}
	nameSchemas = []string{"properties", "patternProperties", "$defs", "definitions"}
)

func splitTypes(schema any, isInput bool) {
	switch schema := schema.(type) {
	case []any:
		for _, inner := range schema {
			splitTypes(inner, isInput)
		}
	case map[string]any:
		for _, keyword := range holdSchemas {
			splitTypes(schema[keyword], isInput)
		}
		for _, keyword := range nameSchemas {
			byName, _ := schema[keyword].(map[string]any)
			for _, inner := range byName {
				splitTypes(inner, isInput)
			}
		}
		splitType(schema, isInput)
	}
}

func splitType(schema map[string]any, isInput bool) {
	types, isList := schema["type"].([]any)
	if !isList {
		return
	}
	if isInput && len(types) > 1 {
		types = slices.DeleteFunc(types, func(t any) bool { return t == "null" })
	}
	if len(types) == 1 {
		schema["type"] = types[0]
		return
	}
	delete(schema, "type")
	if schema["anyOf"] != nil { // its choices say what the types are
		return
	}
	var choices []any
	for _, t := range types {
		choice := map[string]any{"type": t}
		if t == "array" && schema["items"] != nil { // some clients want those beside the type
			choice["items"] = schema["items"]
			delete(schema, "items")
		}
		choices = append(choices, choice)
	}
	schema["anyOf"] = choices
}
