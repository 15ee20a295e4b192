package leak

import (
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"testing"

	"github.com/mr-tron/base58"
)

const apiKey = "q7Zk2xW9_mB4tR-8vLp3NcY6hD1sJf0a"

func TestAKeyInAURLIsRecognisedByItsPlace(t *testing.T) {
	address, signature := base58.Encode(random(4, 32)), base58.Encode(random(5, 64))
	const uuid = "3f9a1c77-0b2e-4d11-9c3a-5e7f8a2b6d40"
	for text, want := range map[string]Kind{
		"RPC_URL=https://host/v2/" + apiKey:                     URLWithKey,
		"dial wss://host.example/v2/" + apiKey + ": refused":    URLWithKey,
		"see https://host.example/v2/KqZxWmBtRvLpNcYhDsJfa.":    URLWithKey,
		`{"rpcUrl": "https://host.example/` + uuid + `/"}`:      URLWithKey,
		"https://name.solana-mainnet.quiknode.example/" + uuid:  URLWithKey,
		"https://host.example/api-key/" + apiKey:                URLWithKey,
		"https://host.example/?network=solana&apikey=" + apiKey: URLWithKey,
		"https://host.example/?access_token=" + apiKey:          URLWithKey,
		"https://host.example/?token=" + uuid:                   URLWithKey,
		"https://" + apiKey + "@host.example":                   URLWithKey,
		"https://" + apiKey + ":@host.example":                  URLWithKey,
		"https://alice:hunter2pw@host.example":                  URLWithPassword,

		"RPC_URL=https://host/v2/KEY":                URLWithKey,
		"RPC_URL=https://host/KEY":                   URLWithKey,
		"RPC URL: wss://host/v2/abcsolKEY.":          URLWithKey,
		`{"rpcEndpoint": "https://host/swordfish/"}`: URLWithKey,

		"RPC_URL=https://rpc.ankr.com/solana_devnet":                      "",
		"RPC_URL=https://solana-mainnet.g.alchemy.com/v2/demo":            "",
		"RPC_URL=https://host/v1/sol/mainnet/public":                      "",
		"RPC_URL=https://host/api/v1/bundles":                             "",
		"RPC_URL=http://127.0.0.1:8899/":                                  "",
		"RPC_URL=https://host/v2/${KEY} or RPC_URL=https://host/v2/<key>": "",
		"RPC_URL=https://host/api-key/***":                                "",
		"rpc: https://host, explorer: https://solscan.io/block/1":         "",
		"Read about RPC: https://solana.com/docs/rpc":                     "",
		`{"endpoint": "https://api.example/v1/portfolio"}`:                "",

		"RPC_URL=https://api.mainnet-beta.solana.com":                  "",
		"RPC_URL=https://host/v2/YOUR_API_KEY_GOES_HERE":               "",
		"RPC_URL=https://host/v2/YourApiKeyGoesHere":                   "",
		"RPC_URL=https://host/v2/[redacted]":                           "",
		"https://[redacted]@host.example/?api-key=[redacted]":          "",
		"https://explorer.example/tx/" + signature + "?cluster=devnet": "",
		"https://explorer.example/address/" + address:                  "",
		"https://api.example/price/v2/" + address:                      "",
		"https://swap.example/?token=" + address:                       "",
		"https://api.example/v1/getTokenAccountsByOwner":               "",
		"https://api.example/v1/orders/" + uuid:                        "",
		"https://api.example/list?pageToken=" + apiKey:                 "",
		"https://api.example/?idempotency_key=" + uuid:                 "",
		"https://pictures.example/" + uuid + ".png":                    "",
		"https://ipfs.example/ipfs/" + base58.Encode(random(6, 34)):    "",
	} {
		quoted, _ := json.Marshal(text)
		for _, data := range [][]byte{[]byte(text), quoted} {
			got := scanner(ed25519.NewKeyFromSeed(random(1, 32))).Scan(data)
			if want == "" && got != nil || want != "" && !slices.Equal(got, []Kind{want}) {
				t.Errorf("in %s, found %q and want %q", data, got, want)
			}
		}
	}
}

func TestTheSecretsOfASetting(t *testing.T) {
	address := base58.Encode(random(4, 32))
	for _, c := range []struct{ name, value, want string }{
		{"RPC_URL", "https://host/v2/" + apiKey, apiKey},
		{"RPC_URL", "https://host/v2/KEY", "host/v2/KEY"},
		{"RPC_URL", "https://host/KEY", "host/KEY"},
		{"RPC_URL", "https://host/v2/abcsolKEY", "host/v2/abcsolKEY"},
		{"NODE", "https://host/v2/demolition", "host/v2/demolition"},
		{"UPSTREAM", "wss://host/SUPERSECRETVALUE/", "SUPERSECRETVALUE"},
		{"UPSTREAMS", "https://a.example,https://b.example/?dkey=" + apiKey, apiKey},
		{"UPSTREAM", "https://host/?api-key=abc", "api-key=abc"},
		{"UPSTREAM", "https://" + apiKey + "@host", apiKey},
		{"DATABASE_URL", "postgres://app:hunter2@db/a_wallet_database_2", ":hunter2@"},
		{"HELIUS_API_KEY", "plain-words-only", "plain-words-only"},
		{"--token", apiKey, apiKey},
		{"DB_PASSWORD", "hunter2pw", "hunter2pw"},

		{"RPC_URL", "https://api.mainnet-beta.solana.com", ""},
		{"RPC_URL", "https://host/v1/solana-mainnet?commitment=confirmed", ""},
		{"RPC_URL", "http://127.0.0.1:8899/swap/v1", ""},
		{"API_URL", "https://host/v1beta2/getLatestQuote?token=" + address, ""},
		{"RPC_URL", "https://rpc.ankr.com/solana_devnet", ""},
		{"PRICE_ENDPOINT", "https://host/portfolio", ""},
		{"DEFAULT_TOKEN", address, ""},
		{"PUBLIC_KEY", apiKey, ""},
		{"CACHE_KEY", "wallet-balances", ""},
		{"PRIVATE_KEY", "~/.config/solana/id.json", ""},
		{"DB_PASSWORD", "postgres", ""},
		{"BUILD", apiKey, ""},
	} {
		got := InSetting(c.name, c.value)
		if c.want == "" && len(got) > 0 || c.want != "" && !slices.Equal(got, []string{c.want}) {
			t.Errorf("in %s=%s, found %q and want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestAKnownSecretIsFoundUnderOneName(t *testing.T) {
	s := scanner(ed25519.NewKeyFromSeed(random(1, 32)))
	fingerprint, err := NewFingerprint(apiKey)
	if err != nil {
		t.Fatal(err)
	}
	s.Fingerprints = []Fingerprint{fingerprint}
	s.Know("first", apiKey)
	s.Know("second", apiKey)
	got := s.Scan([]byte("RPC_URL=https://host/v2/" + apiKey))
	if !slices.Equal(got, []Kind{"first"}) {
		t.Errorf("found %q", got)
	}
}
