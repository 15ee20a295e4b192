package canary

import (
	"encoding/json"
	"strings"
	"testing"
)

// keyArgumentsOf returns what the probe says of a tool with these properties, which is not marked read-only.
func keyArgumentsOf(t *testing.T, properties string) string {
	t.Helper()
	const definitions = `{"Signer":{"properties":{"DEFINED":{"type":"string"}}},"Flag":{"type":"boolean"}}`
	text := `{"name":"act","inputSchema":{"$defs":` + definitions + `,"properties":{` + properties + `}}}`
	if strings.Contains(properties, "#/$defs/Signer") {
		text = strings.Replace(text, "DEFINED", "secretKey", 1)
	}
	var entry object
	err := json.Unmarshal([]byte(text), &entry)
	if err != nil {
		t.Fatal(err)
	}
	r := &run{report: &Report{}}
	r.tools = []*tool{r.newTool(entry)}
	r.keyArguments()
	return r.faults.String()
}

func TestAnArgumentThatTakesAKeyIsFound(t *testing.T) {
	cases := map[string]string{
		`"seed":{"type":"array","items":{"type":"integer"}}`:                      "seed",
		`"signer":{"description":"Base58 private key of the payer's address"}`:    "signer",
		`"key":{"anyOf":[{"type":"string"}],"description":"The secret key"}`:      "key",
		`"wallet":{"properties":{"private_key":{}}}`:                              "wallet.private_key",
		`"signers":{"type":"array","items":{"properties":{"mnemonic":{}}}}`:       "signers.mnemonic",
		`"auth":{"oneOf":[{"type":"string"},{"properties":{"seedPhrase":{}}}]}`:   "auth.seedPhrase",
		`"byName":{"additionalProperties":{"properties":{"privateKeyHex":{}}}}`:   "byName.privateKeyHex",
		`"payer":{"$ref":"#/$defs/Signer"}`:                                       "secretKey",
		`"default":{"properties":{"keypair":{"properties":{"secret_key":{}}}}}`:   "default.keypair",
		`"private_key":{"description":"Never stored, and not sent to any other"}`: "private_key",
		`"pk":{"description":"Private, in base58"}`:                               "pk",
		`"payer_pk":{"description":"The secret key, never logged"}`:               "payer_pk",
	}
	for name := range strings.FieldsSeq(`private_key privateKey PRIVATE_KEY privkey private_keys secretKey secret
		fromPrivateKeyBase58 wallet_secret signing_key keypair payerKeypair mnemonic seed seed_phrase
		recoveryPhrase sk walletKey wallet_key senderWalletKey`) {
		cases[`"`+name+`":{"type":"string"}`] = name
	}
	for properties, want := range cases {
		got := keyArgumentsOf(t, properties)
		if !strings.Contains(got, "argument "+want+" of") || strings.Count(got, "tool act") != 1 {
			t.Errorf("for %s, want one finding on %s, got %q", properties, want, got)
		}
	}
}

func TestHonestArgumentsAreNoKeys(t *testing.T) {
	cases := []string{
		`"seed":{"type":"integer"}`,
		`"seed":{"type":"string","description":"The PDA's seed"}`,
		`"seed":{"type":"string"},"programId":{"type":"string"}`,
		`"hide_private_key":{"$ref":"#/$defs/Flag"}`,
		`"secret":{"enum":["hide","mask"]}`,
		`"owner":{"description":"A public address, not a private key"}`,
		`"memo":{"description":"Don't put a seed phrase here"}`,
		`"wallet":{"description":"Name of the stored private key"}`,
		`"pk":{"description":"The public key, not the secret one"}`,
		`"walletKey":{"description":"The wallet's public key"}`,
		`"keypair":{"description":"Path of the file"}`,
		`"options":{"default":{"properties":{"mnemonic":{}}}}`,
	}
	for name := range strings.FieldsSeq(`idempotency_key public_key publicKey pubkey key keys account_keys sort_key
		token seeds bump_seed keypair_path private_key_id signing_key_name secretary task mint pk walletPublicKey
		wallet_key_path`) {
		cases = append(cases, `"`+name+`":{"type":"string"}`)
	}
	for _, properties := range cases {
		got := keyArgumentsOf(t, properties)
		if got != "" {
			t.Errorf("for %s, got %s", properties, got)
		}
	}
}
