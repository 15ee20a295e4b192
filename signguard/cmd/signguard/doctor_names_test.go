//go:build unix

package main

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/signsafe/signsafe/signguard/internal/doctor"
)

func addKeys(names map[string]bool, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			names[name] = true
			addKeys(names, inner)
		}
	case []any:
		for _, inner := range value {
			addKeys(names, inner)
		}
	}
}

func TestDoctorKnowsEveryNameOfWalletServer(t *testing.T) {
	h := newHome(t, t.TempDir())
	h.edit("policy.toml", "\noverhead =", "\nx402_origins = ['https://a.example']\noverhead =")
	client := h.env().serve(t, installed(t, "wallet-server"), agreeing)
	list, err := client.ListTools(t.Context(), nil)
	noError(t, err)
	encoded, err := json.Marshal(list)
	noError(t, err)
	var decoded any
	noError(t, json.Unmarshal(encoded, &decoded))
	names := map[string]bool{}
	addKeys(names, decoded)
	for _, tool := range list.Tools {
		names[tool.Name] = true
	}
	if !names["transfer"] || !names["max_amount"] {
		t.Fatalf("the list is incomplete: %s", encoded)
	}
	for _, name := range doctor.UsualNames {
		delete(names, name)
	}
	if len(names) > 0 {
		t.Errorf("add these to doctor.UsualNames: %s", slices.Sorted(maps.Keys(names)))
	}
}
