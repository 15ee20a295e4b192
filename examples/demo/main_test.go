package main

import (
	"strings"
	"testing"
)

func TestDemo(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rest := out.String()
	for _, want := range []string{
		"Leaves    0.25 SOL", "SIGNED    and landed", "Arrives   74.99625 USDC", "SIGNED    and landed",
		"[spend_exceeded] 5000 of token", "from 5000 to 0", "[control_change]", "[receive_short] 7 USDC",
		"STOPPED", "its 5000 tokens", ": 0 SOL is left", "IGNORED", ".env", "PINNED", "[message_is_transaction]",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, &out)
		}
	}
}
