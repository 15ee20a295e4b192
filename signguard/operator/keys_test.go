//go:build unix

package operator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/settings"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// keyless returns options whose settings name no key file.
func keyless(t *testing.T, chain *guardtest.Chain, more ...string) Options {
	opts := options(t, chain)
	opts.Environ = slices.Concat(slices.Delete(opts.Environ, 1, 2), more)
	return opts
}

func wantProblem(t *testing.T, opts Options, want string, secrets ...string) {
	t.Helper()
	s, err := Open(t.Context(), opts)
	if err == nil {
		_ = s.Close()
	}
	isShown := func(secret string) bool { return strings.Contains(err.Error(), secret) }
	if err == nil || !strings.Contains(err.Error(), want) || slices.ContainsFunc(secrets, isShown) {
		t.Errorf("want %q and no secret, got %v", want, err)
	}
}

// encrypted returns a file as age's own command writes one, with a low cost.
func encrypted(t *testing.T, text string, recipient age.Recipient) string {
	if byPassphrase, ok := recipient.(*age.ScryptRecipient); ok {
		byPassphrase.SetWorkFactor(4)
	}
	var file bytes.Buffer
	w := must(age.Encrypt(&file, recipient))
	must(w.Write([]byte(text)))
	_ = w.Close()
	return write(t, file.String())
}

// inherited returns the source for a pipe that holds text, as a parent would pass it on.
func inherited(text string) string {
	r, w, _ := os.Pipe()
	defer r.Close()
	must(w.WriteString(text))
	_ = w.Close()
	return fmt.Sprint("fd:", must(syscall.Dup(int(r.Fd()))))
}

func TestAnEncryptedKey(t *testing.T) {
	const passphrase = "four rather random words"
	chain := guardtest.New(t)
	key, identity := chain.NewWallet(5e9), must(age.GenerateX25519Identity())
	byPassphrase := encrypted(t, key.String(), must(age.NewScryptRecipient(passphrase)))
	credential := write(t, passphrase+"\r\n")
	with := func(file, unlock string, more ...string) Options {
		return keyless(t, chain, append(more, "SIGNGUARD_KEY_FILE="+file, "SIGNGUARD_KEY_UNLOCK="+unlock)...)
	}
	for _, opts := range []Options{
		with(byPassphrase, "credential:file", "CREDENTIALS_DIRECTORY="+filepath.Dir(credential)),
		with(byPassphrase, inherited(passphrase+"\n"), "SIGNGUARD_WALLET="+key.PublicKey().String()),
		with(encrypted(t, key.String(), identity.Recipient()), "file:"+write(t, "# a comment\n"+identity.String()+"\n")),
	} {
		s := mustOpen(t, opts)
		if err := pay(t, chain, s, 1e7); err != nil || s.Guard.Wallet() != key.PublicKey() {
			t.Errorf("%v from %s", err, s.Guard)
		}
		if s.Guard.Redactor().String(key.String()) == key.String() {
			t.Error("the redactor doesn't know the key")
		}
	}

	own := must(os.Open(credential))
	defer own.Close()
	whole := string(must(os.ReadFile(byPassphrase)))
	for want, opts := range map[string]Options{
		"set SIGNGUARD_KEY_UNLOCK": with(byPassphrase, ""),
		"it must be credential:":   with(byPassphrase, passphrase),
		"doesn't unlock it":        with(byPassphrase, inherited(passphrase+"!")),
		"it is empty":              with(byPassphrase, inherited("\n")),
		"more than 16 KiB":         with(byPassphrase, inherited(strings.Repeat("x", 17<<10))),
		"start the program with":   with(byPassphrase, fmt.Sprint("fd:", own.Fd())),
		"LoadCredentialEncrypted":  with(byPassphrase, "credential:file"),
		"it is damaged":            with(write(t, whole[:len(whole)-1]), "file:"+credential),
		"asks for more work":       with(write(t, strings.Replace(whole, " 4\n", " 30\n", 1)), "file:"+credential),
		"that age has encrypted":   with(write(t, key.String()), "prompt"),
		"but the key is that of":   with(byPassphrase, "file:"+credential, "SIGNGUARD_WALLET="+guardtest.NewAddress().String()),
		"are both set":             with(byPassphrase, "prompt", "SIGNGUARD_VAULT_URL=http://127.0.0.1:1"),
		"says where its key is":    keyless(t, chain, "SIGNGUARD_WALLET="+key.PublicKey().String()),
	} {
		wantProblem(t, opts, want, passphrase, key.String())
	}
}

// A guard learns its key too, but doctor and the canary open one without a guard.
func TestAnUnlockedKeyIsMasked(t *testing.T) {
	key, identity := solana.NewWallet().PrivateKey, must(age.GenerateX25519Identity())
	environ := []string{
		"SIGNGUARD_RPC_URL=http://127.0.0.1:1", // it is never asked
		"SIGNGUARD_KEY_FILE=" + encrypted(t, key.String(), identity.Recipient()),
		"SIGNGUARD_KEY_UNLOCK=file:" + write(t, identity.String()),
	}
	config := must(settings.Load(configsafe.Options{Environ: environ})).Config
	must(keys.Open(t.Context(), config, environ))
	if config.Redactor().String(key.String()) == key.String() {
		t.Error("the redactor doesn't know the key")
	}
}

func TestTheHostsOwnSigner(t *testing.T) {
	chain := guardtest.New(t)
	key := chain.NewWallet(5e9)
	opts := keyless(t, chain)
	opts.Signer = key
	if err := pay(t, chain, mustOpen(t, opts), 1e7); err != nil {
		t.Error(err)
	}
	opts.Environ = append(opts.Environ, "SIGNGUARD_WALLET="+guardtest.NewAddress().String())
	wantProblem(t, opts, "but the key is that of")
	opts = options(t, chain)
	opts.Signer = key
	wantProblem(t, opts, "brings its own signer")
}

// startVault runs the real Vault on loopback, and returns its URL and a function that writes to it as root.
func startVault(t *testing.T) (string, func(path string, body any) map[string]any) {
	program := os.Getenv("SIGNSAFE_VAULT")
	if program == "" {
		t.Skip("set SIGNSAFE_VAULT to the path of the vault program")
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	_ = free.Close()
	vault := exec.Command(program, "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root",
		"-dev-listen-address="+address)
	vault.Env = []string{"HOME=" + t.TempDir()}
	if err := vault.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = vault.Process.Kill()
		_ = vault.Wait()
	})
	return "http://" + address, func(path string, body any) (reply map[string]any) {
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			request := must(http.NewRequest(http.MethodPost, "http://"+address+"/v1/"+path, bytes.NewReader(must(json.Marshal(body)))))
			request.Header.Set("X-Vault-Token", "root")
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				continue // it is starting
			}
			_ = json.NewDecoder(response.Body).Decode(&reply)
			_ = response.Body.Close()
			if response.StatusCode < http.StatusBadRequest {
				return reply
			}
		}
		t.Fatalf("Vault never took %s: %v", path, reply)
		return nil
	}
}

func TestAKeyInTheRealVault(t *testing.T) {
	type object = map[string]any
	url, root := startVault(t)
	chain := guardtest.New(t)
	root("sys/mounts/transit", object{"type": "transit"})
	root("transit/keys/wallet", object{"type": "ed25519"})
	root("transit/keys/other", object{"type": "aes256-gcm96"})
	root("sys/policies/acl/signguard", object{"policy": `
		path "transit/keys/*" { capabilities = ["read"] }
		path "transit/sign/wallet" { capabilities = ["update"] }`})
	newToken := func() string {
		return root("auth/token/create", object{"policies": []string{"signguard"}})["auth"].(object)["client_token"].(string)
	}
	token := newToken()
	tokenFile := write(t, token+"\n")
	with := func(name string) Options {
		return keyless(t, chain, "SIGNGUARD_VAULT_URL="+url+"/", "SIGNGUARD_VAULT_KEY_NAME="+name, "SIGNGUARD_VAULT_TOKEN_FILE="+tokenFile)
	}
	s := mustOpen(t, with("wallet"))
	if s.Guard.Redactor().String(token) == token {
		t.Error("the redactor doesn't know the token")
	}
	chain.Fund(s.Guard.Wallet(), solana.LAMPORTS_PER_SOL)
	root("transit/keys/wallet/rotate", nil)
	if err := pay(t, chain, s, 1e7); err != nil {
		t.Error("after a rotation:", err)
	}
	if mustOpen(t, with("wallet")).Guard.Wallet() != s.Guard.Wallet() || mustOpen(t, with("transit/wallet@2")).Guard.Wallet() == s.Guard.Wallet() {
		t.Error("the version doesn't decide the wallet")
	}
	wantProblem(t, with("wallet@3"), "no version 3", token)
	wantProblem(t, with("other"), "ed25519", token)
	wantProblem(t, with("absent"), "there is no transit/keys/absent", token)
	wantProblem(t, with("../sys/seal"), "must name a transit key", token)

	used := func() uint64 { return must(s.Guard.Budgets(t.Context(), ""))[0].Used }
	before := used()
	root("auth/token/revoke", object{"token": token})
	if err := pay(t, chain, s, 1e7); err == nil || !strings.Contains(err.Error(), "has expired") || used() != before {
		t.Errorf("with a revoked token: %v, and %d more used", err, used()-before)
	}
	if err := os.WriteFile(tokenFile, []byte(newToken()), 0o600); err != nil || pay(t, chain, s, 1e7) != nil {
		t.Error("a new token is not picked up")
	}
}
