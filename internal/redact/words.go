package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A partKind says how likely a segment of a URL's path, or a value of its query, is to be a credential.
type partKind int

const (
	wellKnown partKind = iota // as "mainnet-beta" or "v2", which is never masked
	wordLike                  // as "orderbook", which could be a name and so is masked only in its place
	keyLike                   // masked anywhere
)

// knownWords make up the parts of RPC and API URLs that are never credentials. They include the words that follow a
// slash in MCP's methods and metadata, and in explorers' links.
var knownWords = strings.Fields(`solana sol svm mainnet devnet testnet beta rpc json jsonrpc api http https
	public node main true false confirmed finalized processed swap quote price token tokens transfer trade order
	send transaction transactions instructions wallet balance balances usdc usdt x402 web3 base58 base64 token2022
	get list call create read message progress complete cancelled initialized resources templates schema draft
	server info guarded address account tx`)

// nameWords are common in the names of tools and endpoints. They show that a longer part, or one with capitals, is a
// name and not a passphrase.
var nameWords = strings.Fields(`add remove set update cancel close claim build check find search buy sell stake mint
	deposit withdraw exact in out by latest recent limit fee fees pool pools position positions orders accounts
	bundle bundles history status market prices bonk`)

var (
	version = regexp.MustCompile(`^v\d{1,2}$`)
	// A roundNumber is more likely a limit than a key, and masking it anywhere would hide amounts.
	roundNumber = regexp.MustCompile(`^[1-9]\d?0{2,4}$`)
	plainWord   = regexp.MustCompile(`^[a-z]{1,13}$`)
	unspeakable = regexp.MustCompile(`[^aeiouy]{5}|q[^ul].{2}`)
	hump        = regexp.MustCompile(`([a-z])([A-Z])`)
	secretHint  = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|sig|cred|access`)
	saysSecret  = regexp.MustCompile(`(?i)key$|secret|passw`)
)

// maxWords is the most that a name has, unless all of them are common.
const maxWords = 3

// IsOrdinary reports whether a part of a URL is made only of words that are common in APIs.
func IsOrdinary(part string) bool { return all(wordsOf(part), isCommon) }

// kindOf takes a part for a key unless it is made of common words, or of plain lowercase ones that could be a name.
func kindOf(part string) partKind {
	words := wordsOf(part)
	switch {
	case all(words, isKnown):
		return wellKnown
	case all(words, isCommon), roundNumber.MatchString(part):
		return wordLike
	case part != strings.ToLower(part), saysSecret.MatchString(part), !all(words, isPlain):
		return keyLike
	case len(words) < maxWords, len(words) == maxWords && slices.ContainsFunc(words, isCommon):
		return wordLike
	}
	return keyLike
}

// kindOfValue is stricter than kindOf where a parameter's name suggests that even a word in it is secret.
func kindOfValue(name, value string) partKind {
	switch {
	case !secretHint.MatchString(name):
		return kindOf(value)
	case isKnown(strings.ToLower(value)):
		return wordLike
	}
	return keyLike
}

// wordsOf returns the words of "sendBundle" or "send-bundle" in lowercase.
func wordsOf(part string) []string {
	isSeparator := func(r rune) bool { return r == '-' || r == '_' || r == '.' }
	return strings.FieldsFunc(strings.ToLower(hump.ReplaceAllString(part, "$1-$2")), isSeparator)
}

func isKnown(word string) bool  { return slices.Contains(knownWords, word) || version.MatchString(word) }
func isCommon(word string) bool { return isKnown(word) || slices.Contains(nameWords, word) }

func isPlain(word string) bool {
	return isCommon(word) || plainWord.MatchString(word) && !unspeakable.MatchString(word)
}

func all(words []string, is func(string) bool) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !is(word) })
}
