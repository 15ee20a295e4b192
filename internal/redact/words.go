package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A partKind says how likely a segment of a URL's path, or a value of its query, is to be a credential.
type partKind int

const (
	wellKnown partKind = iota // as "mainnet-beta" or "v2"
	wordLike                  // as "orderbook" or "swapInstructions"
	keyLike
)

// knownWords make up the parts of RPC and API URLs that are never credentials.
var knownWords = strings.Fields(`solana sol svm mainnet devnet testnet beta rpc json jsonrpc api http https
	public node main true false confirmed finalized processed swap quote price token tokens transfer trade order
	send transaction transactions instructions wallet balance balances usdc usdt x402 web3 base58 base64 token2022`)

var (
	// A number is a version, or too short to be a key.
	number = regexp.MustCompile(`^(?:v\d{1,2}|\d{1,5})$`)
	// A word is in one case or capitalised. Capitals alone are taken for one only if they are few, as in a symbol.
	word        = regexp.MustCompile(`^(?:[A-Z]?[a-z]{1,13}|[A-Z]{2,5})$`)
	unspeakable = regexp.MustCompile(`(?i)[^aeiouy]{5}`)
	hump        = regexp.MustCompile(`([a-z])([A-Z])`)
	secretHint  = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|sig|cred`)
	saysSecret  = regexp.MustCompile(`(?i)key$|secret|passw`)
)

// kindOf goes by shape. Providers' keys are long and random, so they have digits, mixed case or no syllables.
func kindOf(part string) partKind {
	const maxWords, maxLength = 3, 24
	isSeparator := func(r rune) bool { return r == '-' || r == '_' || r == '.' }
	pieces := strings.FieldsFunc(hump.ReplaceAllString(part, "$1-$2"), isSeparator)
	kind := wellKnown
	for _, piece := range pieces {
		lower := strings.ToLower(piece)
		switch {
		case slices.Contains(knownWords, lower):
		case number.MatchString(lower) && (lower[0] == 'v' || len(pieces) == 1):
		case word.MatchString(piece) && !unspeakable.MatchString(piece):
			kind = wordLike
		default:
			return keyLike
		}
	}
	if kind == wordLike && (len(pieces) > maxWords || len(part) > maxLength || saysSecret.MatchString(part)) {
		return keyLike
	}
	return kind
}

// mayBeCredential reports whether a parameter's name suggests that even a word or a short number in it is secret.
func mayBeCredential(name, value string) bool {
	return secretHint.MatchString(name) && !slices.Contains(knownWords, strings.ToLower(value))
}
