package configsafe_test

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
)

const password = `p@ss "w/rd" <&> é+1`

func redactor(t testing.TB) *configsafe.Redactor {
	r := new(configsafe.Redactor)
	if err := errors.Join(r.AddKey(private), r.Add(configsafe.NewSecret(token)), r.Add(configsafe.NewSecret(password))); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRedactorKnowsEveryForm(t *testing.T) {
	r := redactor(t)
	for _, secret := range [][]byte{private, private.Seed(), []byte(token), []byte(password)} {
		forms := []string{
			string(secret), base58.Encode(secret), hex.EncodeToString(secret), fmt.Sprintf("%X", secret),
			base64.StdEncoding.EncodeToString(secret), base64.RawURLEncoding.EncodeToString(secret),
			url.QueryEscape(string(secret)), url.PathEscape(string(secret)), strings.Trim(strconv.Quote(string(secret)), `"`),
		}
		for _, separator := range []string{",", ", ", " ", ",\n  ", `,\n  `} {
			forms = append(forms, strings.Trim(array(secret, separator), "[]"))
		}
		forms = append(forms, strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%#v", secret), "[]byte{"), "}"))
		for _, form := range forms {
			if got := r.String("(" + form + ")"); got != "([redacted])" {
				t.Errorf("%q became %q", form, got)
			}
		}
		for _, before := range []string{"", "a", "ab"} {
			if got := r.String(base64.StdEncoding.EncodeToString([]byte(before + string(secret) + "end"))); len(got) > len("[redacted]")+12 {
				t.Errorf("inside base64: %q", got)
			}
		}
	}
	if got := r.String(base58.Encode(private)[:40] + "…"); got != "[redacted]…" {
		t.Errorf("cut short: %q", got)
	}
	public := fmt.Sprintln(base58.Encode(ed25519.Sign(private, nil)), base58.Encode(private[32:]), fmt.Sprintf("%d", private[32:]), hex.EncodeToString(private[32:]))
	if got := r.String(public); got != public {
		t.Errorf("a signature or address was masked: %s", got)
	}
}

func TestRedactorURLs(t *testing.T) {
	for pattern, want := range map[string]string{
		"https://rpc.example/?api-key=%s&cluster=devnet": "",
		"https://rpc.example/?x=%s":                      "",
		"https://rpc.example/solana-mainnet/v2/%s/":      "",
		"https://%s@rpc.example":                         "",
		"https://me:%s@rpc.example":                      "https://[redacted]@rpc.example",
		"postgres://app:%s@db/app?sslmode=require":       "postgres://[redacted]@db/app?sslmode=require",
		"postgres://db/app?password=%s":                  "",
	} {
		var r configsafe.Redactor
		raw := fmt.Sprintf(pattern, token)
		if err := r.AddURL(raw); err != nil {
			t.Fatal(err)
		}
		want = cmp.Or(want, fmt.Sprintf(pattern, "[redacted]"))
		if got := r.String(raw + " app " + token); got != want+" app [redacted]" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	var none *configsafe.Redactor
	text, _ := json.Marshal("https://u:p@a.example/?a=1&api_key=k&b=2")
	if got := none.String(string(text)); strings.Count(got, "[redacted]") != 2 || !json.Valid([]byte(got)) || none.Add(configsafe.NewSecret(token)) == nil {
		t.Errorf("nil redactor: %s", got)
	}
}

func TestRedactorError(t *testing.T) {
	r := redactor(t)
	cause := &os.SyscallError{Syscall: "connect", Err: io.EOF}
	err := r.Error(&url.Error{Op: "Post", URL: token, Err: cause})
	wantError(t, err, "[redacted]")
	_, leaky := errors.AsType[*url.Error](err)
	found, _ := errors.AsType[*os.SyscallError](err)
	if !errors.Is(err, io.EOF) || errors.Unwrap(err) != nil || leaky || found != cause || r.Error(nil) != nil || strings.Contains(fmt.Sprintf("%#v", err), token) {
		t.Errorf("got %#v", err)
	}
}

func TestRedactorWriter(t *testing.T) {
	r := redactor(t)
	text := "a " + token + "\n" + array(private, ",\n") + "\nend " + token
	for _, c := range []struct {
		text string
		step int
	}{{text, 1}, {text, 7}, {strings.Repeat(token+".", 60_000), 4099}} {
		var out bytes.Buffer
		w := r.Writer(&out)
		for chunk := range slices.Chunk([]byte(c.text), c.step) {
			if _, err := w.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if out.Len() == 0 {
			t.Error("nothing was passed on before Close")
		}
		if err := w.Close(); err != nil || out.String() != r.String(c.text) {
			t.Errorf("in writes of %d: %.200q, %v", c.step, &out, err)
		}
	}
}

func TestRedactorHandler(t *testing.T) {
	var out bytes.Buffer
	type nested struct{ P *string }
	for _, next := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
		out.Reset()
		slog.New(redactor(t).Handler(next)).With("a", token).WithGroup(token).Info(token,
			token, 1, "err", errors.New(token), "key", private, "deep", nested{new(token)}, slog.Group("g", "b", []byte(token)), "n", 42)
		if text := out.String(); redactor(t).String(text) != text || strings.Count(text, "[redacted]") < 8 || !strings.Contains(text, "42") {
			t.Errorf("got %s", text)
		}
	}
}

func TestRedactorLimits(t *testing.T) {
	r := redactor(t)
	session := func(i int) string { return fmt.Sprintf("session-%04d", i) }
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 300 {
			if r.String(token) == token {
				t.Error("an added secret was displaced")
			}
		}
	})
	for i := range 257 {
		if err := r.Learn(configsafe.NewSecret(session(i))); err != nil {
			t.Error(err)
		}
	}
	wg.Wait()
	if got := r.String(session(0) + " " + session(1)); got != session(0)+" [redacted]" {
		t.Errorf("got %s", got)
	}
	wantError(t, r.Learn(configsafe.NewSecret(strings.Repeat("x", 16<<10+1))), "16 KiB")
	r = new(configsafe.Redactor)
	for i := range 1024 {
		if err := r.Add(configsafe.NewSecret(session(i))); err != nil {
			t.Fatal(err)
		}
	}
	wantError(t, r.Add(configsafe.NewSecret(token)), "1024")
}

func FuzzRedactor(f *testing.F) {
	f.Add("https://u:p@h/?api-key=", "1, 2, 0x3 ://")
	f.Add(token[:10], token[5:])
	r := redactor(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := r.String(before + token + after); strings.Contains(got, token) {
			t.Errorf("got %q", got)
		}
	})
}
