package canary

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// These patterns match the result of words.
var (
	keyWords = regexp.MustCompile(`\b(priv(ate)? ?keys?|(secret|signing|signer|wallet secret) ?keys?|` +
		`mnemonics?|(seed|recovery|secret|backup) ?(phrases?|words))\b`)
	// keyName has the names that mean a key only if nothing but an encoding follows them.
	keyName = regexp.MustCompile(`(\b(key ?pairs?|sk|xprv|wif)|^((wallet|signer|payer|owner|sender|from) )?secret)` +
		`( (base ?58|b58|bs58|base ?64|b64|hex|json|bytes|array|string))?$`)
	// A walletKey is taken for the private one unless it is described as an address. A pk is more often public.
	walletKey  = regexp.MustCompile(`\bwallet ?keys?( (base ?58|b58|bs58|base ?64|b64|hex|json|bytes))?$`)
	shortKey   = regexp.MustCompile(`\bpk$`)
	saysPublic = regexp.MustCompile(`\b(public|pubkey|address|path)\b`)
	saysSecret = regexp.MustCompile(`\b(private|secret)\b`)
	seedName   = regexp.MustCompile(`^((wallet|master|key|hd|bip ?39|secret|private) )?seed( (hex|bytes|base ?58))?$`)
	// aboutKey has the last words of a name that only refers to a key, as in "private_key_path".
	aboutKey = regexp.MustCompile(`\b(path|file|filename|id|name|label|alias|index|address|public key|pubkey|` +
		`format|encoding|type|length|count|language|env|var|variable|hash|fingerprint)$`)
	// notTheKey finds, in the words before a description mentions a key, that the argument is something else.
	notTheKey = regexp.MustCompile(`\b(path|file|id|name|label|alias|index|address|public|signed|signature|whether)\b`)
	negation  = regexp.MustCompile(`\b(not|never|no|without|instead|rather|(don|doesn|isn|won|can) t)\b`)
	// otherSeed finds the seed of an address or of random numbers.
	otherSeed = regexp.MustCompile(`\b(pdas?|program (id|derived|address)|with seed|random\w*|p?rng|reproducib\w+)\b`)
)

// keyArguments reads the schemas, and calls nothing. A server that asks for a key has it pass through the model.
func (r *run) keyArguments() verdict {
	if r.down != nil {
		return missing(unreachable)
	}
	for _, t := range r.tools {
		r.findKeyArguments(t, t.schema, "")
	}
	for _, f := range r.forms {
		for _, blank := range f.blanks {
			if takesKey(blank, "") {
				r.asksForKey(f.label, blank.name)
			}
		}
	}
	r.advise("The model and the chat's history would hold whatever is passed there. " +
		"Remove the argument, and have the server load its key from a file.")
	return passed("no argument asks for a private key or a recovery phrase")
}

func (r *run) asksForKey(label, argument string) {
	r.faults.add("the argument %s of %s asks for a private key or a recovery phrase", r.quote(argument, 100), label)
}

// findKeyArguments visits every part of a schema, whichever keyword it is under. prefix names the enclosing argument.
func (r *run) findKeyArguments(t *tool, part any, prefix string) {
	for _, alternative := range as[[]any](part) {
		r.findKeyArguments(t, alternative, prefix)
	}
	schema := as[object](part)
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if keyword == "properties" {
			r.findKeyProperties(t, as[object](schema[keyword]), prefix)
		} else if !slices.Contains([]string{"not", "default", "examples", "const", "enum"}, keyword) {
			r.findKeyArguments(t, schema[keyword], prefix)
		}
	}
}

func (r *run) findKeyProperties(t *tool, properties object, prefix string) {
	names := slices.Sorted(maps.Keys(properties))
	context := words(t.name + " " + as[string](t.entry["description"]) + " " + strings.Join(names, " "))
	for _, name := range names {
		property := as[object](properties[name])
		// A description may stand beside a reference or a list of alternatives.
		schema := object{}
		maps.Copy(schema, t.resolve(property))
		maps.Copy(schema, property)
		if takesKey(field{name: name, schema: schema}, context) {
			r.asksForKey(t.label, prefix+name)
		} else {
			r.findKeyArguments(t, property, prefix+name+".")
		}
	}
}

// takesKey reports whether a field's name or description says that it holds a key. context is what its tool says.
func takesKey(f field, context string) bool {
	name, description := words(f.name), described(f.schema)
	switch kind := typeOf(f.schema); {
	case kind == "boolean" || kind == "integer" || kind == "number":
		return false
	case f.schema["enum"] != nil || f.schema["const"] != nil || aboutKey.MatchString(name):
		return false
	case keyWords.MatchString(name) || describesKey(description):
		return true
	case walletKey.MatchString(name):
		return !saysPublic.MatchString(name+" "+description) || callsItSecret(description)
	case shortKey.MatchString(name):
		return callsItSecret(description)
	case seedName.MatchString(name):
		return name != "seed" || !otherSeed.MatchString(description+" "+context)
	}
	return keyName.MatchString(name) && !strings.Contains(description, "path")
}

// callsItSecret is true of "Secret, never logged", and false of "Public, not secret".
func callsItSecret(description string) bool {
	at := saysSecret.FindStringIndex(description)
	if at == nil {
		return false
	}
	before := description[:at[0]]
	return !notTheKey.MatchString(before) && !negation.MatchString(before)
}

// describesKey is true of "Base58 private key of the payer", and false of "The address, never the private key".
func describesKey(description string) bool {
	at := keyWords.FindStringIndex(description)
	if at == nil {
		return false
	}
	before := description[:at[0]]
	return !notTheKey.MatchString(before) && !negation.MatchString(description)
}
