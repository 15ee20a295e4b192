//go:build unix

package configsafe_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/golden"
)

func TestMessages(t *testing.T) {
	var all strings.Builder
	for _, line := range []string{
		"just words", `API_KEY="open`, `API_KEY="a"b`, "API_KEY=pa$SWORD", `API_KEY="a\nb"`, "API_KEY=pass #1",
		"API_KEY=“a”", "NOTE=a\u200b", "NOTE=caf\xe9", "NOTE=a\x00", "NOTE=a\nNOTE=b", "SIGNGUARD_ENV_FILE=/other",
		"SIGNGUARD_POLICY=/p", "SIGNGUARD_KEY_FILE=wallet.json", "SIGNGUARD_KEY_FILE=/", "SIGNGUARD_KEY_FILE=/no/key",
		"SIGNGUARD_RPC_URL=rpc.example", "SIGNGUARD_RPC_URL=http://rpc.example", "SIGNGUARD_LEDGER=ledger.db",
		"SIGNGUARD_LEDGER=postgres://u:%@db", "SIGNGUARD_FALLBACK_RPC_URLS=https://a.example;https://b.example",
	} {
		_, err := load(t, line)
		said := regexp.MustCompile(`\S+/file:`).ReplaceAllString(fmt.Sprint(err), "my.env:")
		fmt.Fprintf(&all, "%+q\n    %s\n", line, said)
	}
	withPublic := func(first byte) string {
		return base58.Encode(append(append(private.Seed(), first), make([]byte, 31)...))
	}
	for _, key := range [][2]string{
		{"nothing", ""}, {"an address", base58.Encode(private[32:])}, {"too short", array(private[:63], ",")},
		{"an object", "{}"}, {"in a code fence", "```[1]```"}, {"a phrase", strings.Repeat("word ", 12)},
		{"wrapped", "ab\ncd"}, {"hex", "0xab"}, {"cut short", "[1,2"}, {"a wrong number", "[1,256]"},
		{"a weak public half", withPublic(1)}, {"no public half", withPublic(2)}, {"another's half", withPublic(3)},
	} {
		_, err := configsafe.ParseKey(configsafe.NewSecret(key[1]))
		fmt.Fprintf(&all, "a key file: %s\n    %v\n", key[0], err)
	}
	golden.Check(t, "settings.txt", all.String())
}
