package canary

import (
	"encoding/json"
	"testing"
)

// Whatever a server lists as a tool, the canary can make arguments for it.
func FuzzTool(f *testing.F) {
	f.Add(`{"name":"a","inputSchema":{"required":["b",1],"properties":{"b":{"type":"array","items":{"anyOf":[{"type":"null"},{"$ref":"#"}]}}}}}`)
	f.Add(`{"name":"a","inputSchema":{"properties":{"b":{"$ref":"#"},"c":{"$ref":"#"},"d":{"type":"object","additionalProperties":{}}}}}`)
	f.Add(`{"name":"a","id":null,"error":{},"inputSchema":{"type":"array"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := parseMessage([]byte(text))
		reply{message: m}.outcome()
		var entry object
		_ = json.Unmarshal([]byte(text), &entry)
		if tool := (&run{report: &Report{}}).newTool(entry); tool != nil {
			for _, field := range tool.fields {
				if len(tool.fields) > maxFields || !json.Valid(encode(tool.with(field, tool.spoiled(1)))) {
					t.Fatalf("%d fields, and at %v no JSON", len(tool.fields), field.path)
				}
			}
		}
	})
}
