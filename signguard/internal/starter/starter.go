// Package starter makes a first set-up: a new wallet, a strict policy and an env file that names them.
// It contacts no node.
package starter

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"text/template"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// A Plan says what to set up.
type Plan struct {
	// Dir is absolute. It need not exist.
	Dir     string
	Trading bool
	Cluster simulate.Cluster
	// RPCURL is the cluster's public node if it is zero.
	RPCURL configsafe.Secret
	// Operator, unless it is zero, may approve at a terminal.
	Operator solana.PublicKey
	// Unlock, if set, says where a server finds Passphrase, with which the key is then encrypted.
	Unlock     string
	Passphrase configsafe.Secret
}

// A Result says what was written.
type Result struct {
	Wallet                       solana.PublicKey
	EnvFile, KeyFile, PolicyFile string
}

const (
	envName    = "signguard.env"
	keyName    = "wallet.json"
	policyName = "policy.toml"
	ledgerName = "ledger.db"
	reportName = "canary.json"
)

var publicNodes = map[simulate.Cluster]string{
	simulate.Mainnet: "https://api.mainnet-beta.solana.com",
	simulate.Devnet:  "https://api.devnet.solana.com",
	simulate.Testnet: "https://api.testnet.solana.com",
}

// Write writes all three files or none. It fails if any of them exists.
func (p Plan) Write() (Result, error) {
	if !p.Operator.IsZero() && !keypass.IsStrong(p.Operator) {
		return Result{}, errors.New("nobody can sign for the operator's address; give the address of a key")
	}
	policy, err := p.policy()
	if err != nil {
		return Result{}, err
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return Result{}, err
	}
	defer clear(private)
	key := bytes.ReplaceAll(fmt.Appendf(nil, "%d\n", []byte(private)), []byte(" "), []byte(","))
	defer clear(key)
	if p.Unlock != "" {
		key, _, err = keys.Encrypt(key, p.Passphrase)
		if err != nil {
			return Result{}, err
		}
	}
	wallet := solana.PublicKeyFromBytes(public)
	env, err := p.envFile(wallet)
	if err != nil {
		return Result{}, err
	}
	// The env file comes last, so that no server finds a set-up that is not whole.
	if err := publish(p.Dir, file{p.keyName(), key}, file{policyName, policy}, file{envName, env}); err != nil {
		return Result{}, err
	}
	return Result{wallet, p.path(envName), p.path(p.keyName()), p.path(policyName)}, nil
}

func (p Plan) keyName() string {
	if p.Unlock != "" {
		return keyName + ".age"
	}
	return keyName
}

func (p Plan) path(name string) string { return filepath.Join(p.Dir, name) }

//go:embed policy.toml.tmpl
var policyTemplate string

func (p Plan) policy() ([]byte, error) {
	_, noUSDC := tokens.ParseAsset(p.Cluster, "USDC")
	data := struct {
		Plan
		HasUSDC  bool
		TokenOff string // what starts each line about USDC
	}{p, noUSDC == nil, "#"}
	if p.Trading {
		data.TokenOff = ""
	}
	var text bytes.Buffer
	err := template.Must(template.New(policyName).Parse(policyTemplate)).Execute(&text, data)
	return text.Bytes(), err
}

func (p Plan) envFile(wallet solana.PublicKey) ([]byte, error) {
	node := cmp.Or(strings.TrimSpace(p.RPCURL.Reveal()), publicNodes[p.Cluster])
	if node == "" {
		return nil, errors.New("that cluster has no public node; name one with --rpc")
	}
	text := []byte("# The settings of a signguard server. Keep this file private: a node's URL may hold an API key.\n")
	type setting struct{ comment, name, value string }
	settings := []setting{
		{"The network. A node that is on another is refused.", "SIGNGUARD_CLUSTER", string(p.Cluster)},
		{"The node that simulates and sends transactions. The public ones are slow; for daily use, name a provider's.",
			"SIGNGUARD_RPC_URL", node},
		{"The wallet's key.", "SIGNGUARD_KEY_FILE", p.path(p.keyName())},
		{"What the wallet may sign.", "SIGNGUARD_POLICY_FILE", p.path(policyName)},
		{"Where budgets and the audit record are kept. The server creates it.", "SIGNGUARD_LEDGER", p.path(ledgerName)},
		{"Where the result of the canary test will be. Payments without approval need it on mainnet.",
			"SIGNGUARD_CANARY_REPORT", p.path(reportName)},
	}
	if p.Unlock != "" {
		settings = append(settings, setting{"Where the key's passphrase comes from.", keys.UnlockSetting, p.Unlock},
			setting{"The wallet's address, for commands that lack the key.", keys.WalletSetting, wallet.String()})
	}
	for _, setting := range settings {
		line, err := assignment(setting.name, setting.value)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "\n# %s\n%s\n", setting.comment, line)
	}
	return text, nil
}

// assignment returns a line that a server reads back as exactly this value, and accepts.
func assignment(name, value string) (string, error) {
	alone := configsafe.Options{Environ: []string{name + "=" + value}, WithoutKey: true, Stderr: io.Discard}
	if _, err := configsafe.Load(alone); err != nil {
		return "", errors.New(strings.TrimPrefix(err.Error(), "process environment: "))
	}
	hasEscape := runtime.GOOS != "windows" && strings.Contains(value, `\`)
	switch {
	case !strings.Contains(value, "'"):
		return name + "='" + value + "'", nil
	case !strings.ContainsAny(value, `"$`) && !hasEscape:
		return name + `="` + value + `"`, nil
	}
	return "", fmt.Errorf(`%s: an env file can't hold a value with both ' and one of " $ \; choose another`, name)
}
