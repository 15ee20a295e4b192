package keys

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	vaultTime     = 10 * time.Second
	maxVaultReply = 1 << 20
)

// vaultTries outlast a change of leader. Vault only signs, so asking twice costs nothing.
var vaultTries = retry.Schedule{Tries: 3, Pause: 200 * time.Millisecond}

// keyName matches MOUNT/NAME@VERSION. A namespace is a part of the mount.
var keyName = regexp.MustCompile(`^((?:\w[\w.-]*/)*)(\w[\w.-]*)(?:@([1-9]\d{0,5}))?$`)

// A vault signs with one version of a key in Vault's transit engine. Each version is another wallet, so rotating
// the key changes nothing here.
type vault struct {
	address     configsafe.Secret
	mount, name string
	version     int
	// tokenFile is read for each request, so that Vault Agent can replace the token.
	tokenFile string
	redactor  *configsafe.Redactor
	client    *http.Client
	public    ed25519.PublicKey
}

// newVault makes no request.
func newVault(config *configsafe.Config) (*vault, error) {
	parts := keyName.FindStringSubmatch(config.Get(VaultKeySetting))
	switch {
	case parts == nil:
		return nil, fmt.Errorf("%s must name a transit key, as in wallet or transit/wallet@1", VaultKeySetting)
	case config.Get(VaultTokenSetting) == "":
		return nil, fmt.Errorf("%s is not set; name the file that holds a token for Vault", VaultTokenSetting)
	}
	version, _ := strconv.Atoi(parts[3]) // 0 if there is none
	return &vault{
		address: config.Secret(VaultSetting), mount: cmp.Or(parts[1], "transit/"), name: parts[2],
		version: max(version, 1), tokenFile: config.Get(VaultTokenSetting), redactor: config.Redactor(),
		client: &http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// openVault asks for the key's public half.
func openVault(ctx context.Context, config *configsafe.Config) (crypto.Signer, error) {
	v, err := newVault(config)
	if err != nil {
		return nil, err
	}
	var key struct {
		Type    string
		Derived bool
		Keys    map[int]json.RawMessage
	}
	if err := v.call(ctx, http.MethodGet, "keys", nil, &key); err != nil {
		return nil, err
	}
	var version struct {
		PublicKey []byte `json:"public_key"`
	}
	switch {
	case key.Type != "ed25519" || key.Derived:
		return nil, fmt.Errorf("the key %s in Vault must be of the type ed25519, and not derived", v.name)
	case json.Unmarshal(key.Keys[v.version], &version) != nil || len(version.PublicKey) != ed25519.PublicKeySize:
		return nil, fmt.Errorf("the key %s in Vault has no version %d", v.name, v.version)
	}
	v.public = version.PublicKey
	return v, nil
}

func (v *vault) Public() crypto.PublicKey { return v.public }

// Sign leaves it to the guard to verify the signature.
func (v *vault) Sign(_ io.Reader, message []byte, _ crypto.SignerOpts) ([]byte, error) {
	body, _ := json.Marshal(map[string]any{"input": message, "key_version": v.version}) // bytes and a number
	var signed struct{ Signature string }
	if err := v.call(context.Background(), http.MethodPost, "sign", body, &signed); err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(strings.TrimPrefix(signed.Signature, fmt.Sprintf("vault:v%d:", v.version)))
}

// call reads the data of an operation on the key into result.
func (v *vault) call(ctx context.Context, method, operation string, body []byte, result any) error {
	token, err := ReadToken(v.tokenFile)
	if err != nil {
		return err
	}
	_ = v.redactor.Learn(token) // if it is full, the token is still masked below
	ctx, cancel := context.WithTimeout(ctx, vaultTime)
	defer cancel()
	path := v.mount + operation + "/" + v.name
	var status int
	var reply []byte
	err = ctx.Err()
	for range vaultTries.Each(ctx) {
		status, reply, err = v.exchange(ctx, method, path, token, body)
		if err == nil && status < http.StatusInternalServerError {
			break
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("the request to Vault failed: %w", err)
	}
	decoded := struct {
		Data   any
		Errors []string
	}{Data: result}
	err = json.Unmarshal(reply, &decoded)
	said := strings.ReplaceAll(strings.Join(decoded.Errors, "; "), token.Reveal(), "")
	switch {
	case status == http.StatusForbidden:
		return fmt.Errorf("the token for Vault has expired, or its policy doesn't allow %s", path)
	case status == http.StatusNotFound:
		return fmt.Errorf("there is no %s in Vault; check %s", path, VaultKeySetting)
	case status != http.StatusOK:
		return fmt.Errorf("the request to Vault was answered %d: %s", status, safetext.Quote(said, 200))
	case err != nil:
		return errors.New("the answer from Vault is not that of a transit engine")
	}
	return nil
}

// exchange follows no redirect, which would take the token elsewhere.
func (v *vault) exchange(
	ctx context.Context, method, path string, token configsafe.Secret, body []byte,
) (status int, reply []byte, _ error) {
	address := strings.TrimSuffix(v.address.Reveal(), "/") + "/v1/" + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("X-Vault-Token", token.Reveal())
	request.Header.Set("X-Vault-Request", "true")
	response, err := v.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxVaultReply))
	return response.StatusCode, reply, err
}

// ReadToken reads the file of a token for Vault.
func ReadToken(path string) (configsafe.Secret, error) {
	token, err := Source{kind: "file", name: path}.Read(context.Background(), nil, "")
	if err != nil {
		return token, fmt.Errorf("%s: %w", VaultTokenSetting, err)
	}
	words := strings.Fields(token.Reveal())
	if len(words) != 1 {
		return configsafe.Secret{}, fmt.Errorf("%s: %s must hold one token and nothing else",
			VaultTokenSetting, safefile.Name(path))
	}
	return configsafe.NewSecret(words[0]), nil
}
