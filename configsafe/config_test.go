package configsafe_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mr-tron/base58"

	"github.com/signsafe/signsafe/configsafe"
)

const token = "tok9fQ2xLm7Zp4Rv8Kd1"

var (
	private  = ed25519.NewKeyFromSeed([]byte("\xfb\xff\x00\x91 seed for these tests alone\x07"))
	settings = []configsafe.Setting{{Name: "API_KEY"}, {Name: "NOTE", Kind: configsafe.KindPlain}, {Name: "API_URL", Kind: configsafe.KindURL}}
)

func write(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, content string, environ ...string) (*configsafe.Config, error) {
	return configsafe.Load(configsafe.Options{Settings: settings, Stderr: io.Discard, Environ: append(environ, "SIGNGUARD_ENV_FILE="+write(t, content))})
}

func wantError(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want an error with %q and no secret", err, mention)
		}
	}
}

func toUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "API_KEY=" + token + "\nNOTE=café 🔑\n"
	for name, content := range map[string]string{
		"clean":          clean,
		"BOM":            "\ufeff" + clean,
		"joined files":   strings.ReplaceAll(clean, "\n", "\n\ufeff"),
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":       toUTF16(binary.LittleEndian, "\ufeff"+clean),
		"UTF-16BE":       toUTF16(binary.BigEndian, "\ufeff"+clean),
		"by hand":        "# caf\xe9\n\n  export API_KEY = '" + token + "' # ours\n\tNOTE=\"café 🔑\"\u00a0",
		"comments":       "API_KEY=" + token + " # one # two\nNOTE=café 🔑 #note\nOTHER=$HOME\n",
		"twice the same": clean + clean,
	} {
		cfg, err := load(t, content)
		if err != nil || cfg.Secret("API_KEY").Reveal() != token || cfg.Get("NOTE") != "café 🔑" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestValuesAreLiteralOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		`'pa$SWORD9x'`: `pa$SWORD9x`, `pa$sword`: `pa$sword`, `a#b`: `a#b`, `#ab`: `#ab`, `"a #b"`: `a #b`, ` # note`: ``,
		`"C:\new\keys\id.json"`: `C:\new\keys\id.json`, `'C:\dir\'`: `C:\dir\`, `C:\$RECYCLE\x`: `C:\$RECYCLE\x`,
		`"\\server\share\new"`: `\\server\share\new`, `a\nb`: `a\nb`, `a=b==`: `a=b==`, `it's`: `it's`, `" a "`: ` a `,
	} {
		if cfg, err := load(t, "API_KEY="+text); err != nil || cfg.Secret("API_KEY").Reveal() != want {
			t.Errorf("%s: want %s, error %v", text, want, err)
		}
	}
	for text, mention := range map[string]string{
		`%s$SWORD`: "single quotes", `"%s${HOME}"`: "not expanded", `%s${home}`: "not expanded", `"%s\n"`: "backslash", `%s #2`: "comment",
		`"%s`: "not closed", `"%s"B=2`: "closing quote", `'%s'#x'`: "closing quote", `“%s”`: "typographic",
		"%s\u200b": "invisible", "'%s\u200b'": "invisible", "'%s\xe9'": "UTF-8", "%s\xe9": "UTF-8",
	} {
		_, err := load(t, "\nAPI_KEY="+fmt.Sprintf(text, token))
		wantError(t, err, "file:2: API_KEY", mention)
	}
}

func TestEveryProblemIsReported(t *testing.T) {
	_, err := load(t, strings.ReplaceAll(`SIGNGUARD_KEY_FILE=@
SIGNGUARD_RPC=@
SIGNGAURD_POLICY_FILE=@
@
SIGNGUARD_RPC_URL=http://rpc.example/@
SIGNGUARD_LEDGER=postgres://u:%@
NOTE=a
NOTE=@
SIGNGUARD_ENV_FILE=/@
@="x`, "@", token), "signguard_cluster="+token)
	wantError(t, err, "file:1: SIGNGUARD_KEY_FILE: the path is not absolute", "file:2: SIGNGUARD_RPC is not a setting; did you mean SIGNGUARD_RPC_URL?",
		"did you mean SIGNGUARD_POLICY_FILE?", "file:4: the line is not NAME=value", "file:5: SIGNGUARD_RPC_URL: the URL must use https",
		"file:6: SIGNGUARD_LEDGER: not a valid URL", "file:8: NOTE: line 7", "file:9", "file:10: the quote", "process environment: signguard_cluster")

	_, err = configsafe.Load(configsafe.Options{Environ: []string{}, Settings: []configsafe.Setting{{Name: "SIGNGUARD_KEY_FILE", Required: true}}})
	wantError(t, err, "SIGNGUARD_KEY_FILE is not set")
}

func TestEnvFileLimits(t *testing.T) {
	if _, err := load(t, strings.Repeat("#", 1<<20)); err != nil {
		t.Error(err)
	}
	_, err := load(t, strings.Repeat("#", 1<<20+1))
	wantError(t, err, "limit of 1 MiB")
	_, err = load(t, strings.Repeat("x\n", 1<<19))
	wantError(t, err, "file:50:", "more than 50 problems")
}

func TestProcessEnvironmentWins(t *testing.T) {
	cfg, err := load(t, "NOTE=file\nSIGNGUARD_CLUSTER=devnet", "NOTE=process", "SIGNGUARD_CLUSTER=")
	if err != nil {
		t.Fatal(err)
	}
	if cfg.Get("NOTE") != "process" || cfg.Source("NOTE") != "process environment" || cfg.Cluster != "devnet" || !strings.HasSuffix(cfg.Source("SIGNGUARD_CLUSTER"), "file:2") {
		t.Errorf("got %+v", cfg)
	}
}

func TestWorkingDirectoryIsIgnored(t *testing.T) {
	dir := t.TempDir()
	if err := os.Rename(write(t, "SIGNGUARD_CLUSTER=mainnet"), filepath.Join(dir, ".env")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	before := os.Environ()
	var stderr bytes.Buffer
	cfg, err := configsafe.Load(configsafe.Options{Stderr: &stderr})
	if err != nil || cfg.Cluster != "" || strings.Count(stderr.String(), "is ignored") != 1 {
		t.Errorf("got %+v, %v, notice %q", cfg, err, &stderr)
	}
	_, err = configsafe.Load(configsafe.Options{EnvFile: "./.env", Stderr: &stderr})
	wantError(t, err, "not absolute")

	stderr.Reset()
	cfg, err = configsafe.Load(configsafe.Options{EnvFile: "~/.env", Stderr: &stderr})
	if err != nil || cfg.Cluster != "mainnet" || stderr.Len() > 0 || !slices.Equal(before, os.Environ()) {
		t.Errorf("named by the operator: got %+v, %v, notice %q", cfg, err, &stderr)
	}
}

func TestScrubEnv(t *testing.T) {
	gone := map[string]string{"API_KEY": token, "SIGNGUARD_RPC_URL": "https://rpc.example/?api-key=abcdefgh", "COPY": token, "OLD_KEY": base58.Encode(private)}
	kept := map[string]string{"NOTE": "hello", "SIGNGUARD_KEY_FILE": write(t, base58.Encode(private))}
	for _, vars := range []map[string]string{gone, kept} {
		for name, value := range vars {
			t.Setenv(name, value)
		}
	}
	cfg, err := configsafe.Load(configsafe.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	if err := cfg.ScrubEnv(); err != nil {
		t.Fatal(err)
	}
	for name := range gone {
		if _, set := os.LookupEnv(name); set {
			t.Errorf("%s is still set", name)
		}
	}
	if os.Getenv("NOTE") != "hello" || cfg.Secret("API_KEY").Reveal() != token || cfg.Get("API_KEY") != "[redacted]" {
		t.Error("a setting was lost or shown")
	}
}

// A value is always a run of the file's own text, and no error quotes one.
func FuzzEnvFile(f *testing.F) {
	for _, seed := range []string{"a", `"a\n$B"`, "'a' # b", "a\nNOTE=\"", "\xff\xfe"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		cfg, err := load(t, "API_KEY="+value+"\nSIGNGUARD_CLUSTER='"+token+"'")
		if err != nil && strings.Contains(err.Error(), token) && !strings.Contains(value, token) {
			t.Errorf("leaked: %v", err)
		}
		if err == nil && (!strings.Contains(value, cfg.Secret("API_KEY").Reveal()) || cfg.Cluster != token) {
			t.Errorf("%q was altered", value)
		}
	})
}

func TestLoadedSecretsAreRedacted(t *testing.T) {
	const url = "SIGNGUARD_RPC_URL=https://rpc.example.com/?api-key=" + token + "\n"
	config, err := load(t, url)
	if err != nil || config.Redactor().String(token) != "[redacted]" {
		t.Errorf("a URL's key is not known: %v", err)
	}
	_, err = load(t, url+"SIGNGUARD_KEY_FILE="+filepath.Join(t.TempDir(), token))
	wantError(t, err, "[redacted]")
}
