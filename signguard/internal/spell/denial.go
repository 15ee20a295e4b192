package spell

import "strings"

// Denial quotes an operator's reason, which is escaped already, as a sentence with a space before it. It may be empty.
func Denial(reason string) string {
	if reason == "" {
		return ""
	}
	return ` The operator's reason: "` + strings.ReplaceAll(reason, `"`, `'`) + `".`
}
