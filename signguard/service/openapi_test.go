package service

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// described returns the object at a path in openapi.json, following references, or nil.
func described(path ...string) object {
	var at object
	_ = json.Unmarshal(description, &at)
	for _, name := range path {
		at, _ = at[name].(object)
		if reference, ok := at["$ref"].(string); ok {
			at = described(strings.Split(reference, "/")[1:]...)
		}
	}
	return at
}

// conform fails unless openapi.json describes an answer of a route.
func conform(t testing.TB, request *http.Request, code int, body []byte) {
	t.Helper()
	route, _ := findRoute(request)
	if route == nil {
		return
	}
	schemaFor := func(code string) object {
		return described("paths", route.path, strings.ToLower(route.method), "responses", code,
			"content", "application/json", "schema")
	}
	found := schemaFor(strconv.Itoa(code))
	if found == nil && code >= http.StatusBadRequest {
		found = schemaFor("default")
	}
	if found == nil {
		t.Fatalf("%s answered %d, which is not described", route.path, code)
	}
	found["$defs"] = described("components", "schemas")
	encoded, err := json.Marshal(found)
	must(t, err)
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(encoded), "#/components/schemas", "#/$defs")), &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	var value any
	must(t, json.Unmarshal(body, &value))
	must(t, resolved.Validate(value))
}

func TestOpenAPIHasExactlyTheRoutes(t *testing.T) {
	served := []string{"get " + healthPath, "get /readyz"}
	for _, r := range routes {
		served = append(served, strings.ToLower(r.method)+" "+r.path)
	}
	var listed []string
	for path := range described("paths") {
		for method := range described("paths", path) {
			listed = append(listed, method+" "+path)
		}
	}
	slices.Sort(served)
	slices.Sort(listed)
	if !slices.Equal(served, listed) {
		t.Errorf("served: %q\nlisted: %q", served, listed)
	}
}

func TestOpenAPIHasExactlyTheMembers(t *testing.T) {
	same := func(schema object, names []string) {
		t.Helper()
		properties, _ := schema["properties"].(object)
		slices.Sort(names)
		if listed := slices.Sorted(maps.Keys(properties)); !slices.Equal(listed, names) {
			t.Errorf("served: %q\nlisted: %q", names, listed)
		}
	}
	for path, taken := range map[string]arguments{
		"/v1/sign": new(submission).arguments(signTool), "/v1/send": new(submission).arguments(sendTool),
		"/v1/sign-message": messageArguments(nil), "/v1/transit/sign/wallet": transitArguments(nil),
		"/v1/proposals/{id}/confirm": confirmArguments(nil),
	} {
		schema := described("paths", path, "post", "requestBody", "content", "application/json", "schema")
		same(schema, slices.Collect(maps.Keys(taken)))
	}
	var members []string
	for field := range reflect.TypeFor[result]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		members = append(members, name)
	}
	same(described("components", "schemas", "Result"), members)
}
