package operatorkey_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/signsafe/signsafe/internal/operatorkey"
	"github.com/signsafe/signsafe/internal/operatorkey/keytest"
)

const origin = "https://console.example.com"

var text = []byte("approve 1")

func parse(t *testing.T, p keytest.Passkey) operatorkey.Key {
	key, err := operatorkey.Parse(p.String())
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAChangeOfAnyByteOfAnAssertionFails(t *testing.T) {
	p := keytest.New(origin)
	_, edwards, _ := ed25519.GenerateKey(nil)
	large, _ := rsa.GenerateKey(rand.Reader, 2048)
	for _, signer := range []crypto.Signer{p.Signer, edwards, large} {
		p.Signer = signer
		key, proof := parse(t, p), p.Assert(operatorkey.Challenge(text))
		if !key.Verify(text, proof) || key.Verify([]byte("approve 2"), proof) {
			t.Fatalf("%T: the assertion is not of its text alone", signer)
		}
		for _, member := range []*string{&proof.Signature, &proof.Authenticator, &proof.Client} {
			sound := *member
			data, _ := base64.RawURLEncoding.DecodeString(sound)
			for i := range data {
				data[i] ^= 1
				for _, damaged := range [][]byte{data, data[:i]} {
					*member = base64.RawURLEncoding.EncodeToString(damaged)
					if key.Verify(text, proof) {
						t.Fatalf("%T: byte %d can be changed or cut", signer, i)
					}
				}
				data[i] ^= 1
			}
			*member = sound
		}
	}
}

func TestAnAssertionCountsOnlyAsTheConsoleAsksForIt(t *testing.T) {
	sound := keytest.New(origin)
	for name, change := range map[string]func(*keytest.Passkey){
		"another port":   func(p *keytest.Passkey) { p.Origin += ":8443" },
		"another site":   func(p *keytest.Passkey) { p.Host = "example.com" },
		"in a frame":     func(p *keytest.Passkey) { p.CrossOrigin = true },
		"a registration": func(p *keytest.Passkey) { p.Type = "webauthn.create" },
		"nobody present": func(p *keytest.Passkey) { p.Flags = 0x04 },
		"not verified":   func(p *keytest.Passkey) { p.Flags = 0x01 },
		"another key":    func(p *keytest.Passkey) { p.Signer = keytest.New(origin).Signer },
	} {
		p := sound
		change(&p)
		if parse(t, sound).Verify(text, p.Assert(operatorkey.Challenge(text))) {
			t.Errorf("%s counts", name)
		}
	}
}

func TestUnsoundKeysAreRefused(t *testing.T) {
	with := func(signer crypto.Signer) string { return keytest.Passkey{Signer: signer, Origin: origin}.String() }
	small, _ := rsa.GenerateKey(rand.Reader, 1024)
	otherCurve, _ := ecdsa.GenerateKey(elliptic.P224(), rand.Reader)
	_, edwards, _ := ed25519.GenerateKey(nil)
	sound := keytest.New(origin).String()
	at := func(elsewhere string) string { return strings.Replace(sound, origin, elsewhere, 1) }
	for _, text := range []string{
		"", "11111111111111111111111111111111", "passkey:", "other" + sound, sound[:40] + sound[44:],
		with(small), with(otherCurve), keytest.Passkey{Signer: edwards}.String(),
		at(""), at("http://console.example.com"), at("https://192.0.2.1"), at(origin + "/"), at("https://Example.com"),
	} {
		_, err := operatorkey.Parse(text)
		if err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}
