package canary

import (
	"regexp"
	"strings"
)

var (
	camelJoint = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
)

// words spells "secretKey", "SECRET_KEY" and "secret-key" all as "secret key".
func words(name string) string {
	spaced := strings.ToLower(camelJoint.ReplaceAllString(name, "$1 $2"))
	return strings.TrimSpace(separators.ReplaceAllString(spaced, " "))
}

// described returns the words of a schema's title and description.
func described(schema object) string {
	return words(as[string](schema["title"]) + " " + as[string](schema["description"]))
}
