// Package agefile recognizes a file that age has encrypted, for code that must not import age.
package agefile

import "bytes"

// Trim removes what an editor may have put around an armored file.
func Trim(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))) }

// IsArmored reports whether data starts as age's text form does.
func IsArmored(data []byte) bool {
	return bytes.HasPrefix(Trim(data), []byte("-----BEGIN AGE ENCRYPTED FILE-----"))
}

// Is reports whether data starts as either of age's forms does.
func Is(data []byte) bool {
	return IsArmored(data) || bytes.HasPrefix(data, []byte("age-encryption.org/"))
}
