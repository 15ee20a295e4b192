package configsafe_test

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/keypass"
)

func array(b []byte, separator string) string {
	return strings.ReplaceAll(fmt.Sprintf("%d", b), " ", separator)
}

func TestKeyForms(t *testing.T) {
	for _, content := range []string{
		array(private, ","), array(private, ",\r\n  ") + "\r\n", toUTF16(binary.LittleEndian, "\ufeff"+array(private, ", ")),
		base58.Encode(private), "\ufeff \"" + base58.Encode(private) + "\"\n",
	} {
		key, err := configsafe.LoadKey(write(t, content))
		if err != nil || !bytes.Equal(key.Address().Bytes(), private[32:]) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestBadKeys(t *testing.T) {
	withPublic := func(first byte) string {
		return array(slices.Concat(private.Seed(), []byte{first}, make([]byte, 31)), ",")
	}
	other := ed25519.NewKeyFromSeed(make([]byte, 32))
	for content, mention := range map[string]string{
		"":                            "empty",
		base58.Encode(private) + "z":  "65 bytes",
		base58.Encode(private) + "0":  "not base58",
		base58.Encode(private.Seed()): "32 bytes",
		array(private[:63], ","):      "63 bytes",
		array(private, ",") + "x":     "does not end",
		"[1,256]":                     "item 2",
		`{"key":"` + token + `"}`:     "JSON object",
		strings.Repeat("word ", 12):   "recovery phrase",
		strings.Repeat("1", 4097):     "limit of 4 KiB",
		withPublic(1):                 "anyone could sign",
		withPublic(2):                 "no wallet's address",

		base58.Encode(slices.Concat(private[:32], other[32:])): "does not belong",
	} {
		_, err := configsafe.LoadKey(write(t, content))
		wantError(t, err, mention)
	}
}

func TestKeyFileOthersCanRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("mode bits mean nothing on Windows")
	}
	path := write(t, base58.Encode(private))
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	_, err := load(t, "SIGNGUARD_KEY_FILE="+path)
	wantError(t, err, "file:1", "chmod 600 "+path)
}

func TestKeySignsOnlyForTheGuard(t *testing.T) {
	key, err := configsafe.ParseKey(configsafe.NewSecret(base58.Encode(private)))
	if err != nil {
		t.Fatal(err)
	}
	for _, opts := range []crypto.SignerOpts{nil, crypto.Hash(0), &ed25519.Options{}} {
		_, err := key.Sign(nil, []byte("text"), opts)
		wantError(t, err, "signs only for")
	}
	signature, err := key.Sign(nil, []byte("text"), keypass.Pass{})
	if err != nil || !ed25519.Verify(key.Public().(ed25519.PublicKey), []byte("text"), signature) {
		t.Errorf("no valid signature: %v", err)
	}
}

func TestNothingPrintsASecret(t *testing.T) {
	cfg, err := load(t, "API_KEY="+token+"\nSIGNGUARD_RPC_URL=https://rpc.example/"+token, "SIGNGUARD_KEY_FILE="+write(t, array(private, ",")))
	if err != nil {
		t.Fatal(err)
	}
	secret := cfg.Secret("API_KEY")
	type hidden struct {
		s configsafe.Secret
		p *configsafe.Secret
		k *configsafe.Key
		c configsafe.Config
		r *configsafe.Redactor
	}
	var out bytes.Buffer
	for _, v := range []any{secret, &secret, cfg, cfg.Key, *cfg.Key, cfg.Redactor(), hidden{secret, &secret, cfg.Key, *cfg, cfg.Redactor()}} {
		for _, verb := range strings.Fields("%v %+v %#v %s %q %x %X %d %p %t %w %10.3s") {
			fmt.Fprintf(&out, verb, v)
		}
		if err := json.NewEncoder(&out).Encode(v); err != nil {
			t.Error(err)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
	}
	if text := out.String(); strings.Contains(text, token) || cfg.Redactor().String(text) != text {
		t.Errorf("leaked:\n%s", text)
	}
}

func TestSecretJSON(t *testing.T) {
	var s configsafe.Secret
	if err := json.Unmarshal([]byte(`"abc"`), &s); err != nil || !s.Equal(configsafe.NewSecret("abc")) || s.Equal(configsafe.Secret{}) {
		t.Errorf("got %q, %v", s.Reveal(), err)
	}
	wantError(t, json.Unmarshal([]byte(`"[redacted]"`), &s), "mask")
}

func FuzzParseKey(f *testing.F) {
	f.Add(array(private, ","))
	f.Add(base58.Encode(private))
	f.Add(base58.Encode(private)[1:])
	f.Fuzz(func(t *testing.T, text string) {
		key, err := configsafe.ParseKey(configsafe.NewSecret(text))
		if err != nil {
			return
		}
		signature, err := key.Sign(nil, nil, keypass.Pass{})
		if err != nil || !ed25519.Verify(key.Address().Bytes(), nil, signature) {
			t.Errorf("accepted a key that can't sign for its address: %v", err)
		}
	})
}

func TestTextAroundAKeyIsNamed(t *testing.T) {
	for _, text := range []string{"```json\n[1,2]\n```", "// my key\n[1,2]", "# my key\n4wBqpZM9"} {
		if _, err := configsafe.ParseKey(configsafe.NewSecret(text)); err == nil || !strings.Contains(err.Error(), "other text around it") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
