// Package keys finds the wallet's key where the settings say that it is: in a file, in a file that is encrypted with
// age, or in Vault's transit engine. No error holds a secret.
package keys

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/keypass"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// The settings that say where the key is.
const (
	FileSetting       = "SIGNGUARD_KEY_FILE"
	UnlockSetting     = "SIGNGUARD_KEY_UNLOCK"
	WalletSetting     = "SIGNGUARD_WALLET"
	VaultSetting      = "SIGNGUARD_VAULT_URL"
	VaultKeySetting   = "SIGNGUARD_VAULT_KEY_NAME"
	VaultTokenSetting = "SIGNGUARD_VAULT_TOKEN_FILE"
)

// A Place is where a key is kept.
type Place int

// The places.
const (
	InFile      Place = iota // or nowhere, if no setting says
	InEncrypted              // a file that age has encrypted
	InVault
	WithHost // the settings give only the address, so the program brings its own signer
)

// PlaceOf reads no secret, and asks nobody.
func PlaceOf(config *configsafe.Config) Place {
	switch {
	case !config.Secret(VaultSetting).IsZero():
		return InVault
	case config.KeyFile != "" && IsEncrypted(config.KeyFile):
		return InEncrypted
	case config.KeyFile == "" && config.Get(WalletSetting) != "":
		return WithHost
	}
	return InFile
}

// Check refuses settings that contradict each other, or that lack a part.
func Check(config *configsafe.Config) error {
	_, err := StatedWallet(config)
	problems := []error{err}
	place := PlaceOf(config)
	hasUnlock := config.Get(UnlockSetting) != ""
	hasVaultParts := config.Get(VaultKeySetting)+config.Get(VaultTokenSetting) != ""
	switch {
	case place == InVault && config.KeyFile != "":
		problems = append(problems, fmt.Errorf("%s and %s are both set; keep one", FileSetting, VaultSetting))
	case place == InVault:
		_, err := newVault(config)
		problems = append(problems, err)
	case hasVaultParts:
		problems = append(problems, fmt.Errorf("a key in Vault needs %s too", VaultSetting))
	}
	switch {
	case place == InEncrypted && !hasUnlock:
		problems = append(problems, fmt.Errorf("the key file is encrypted; set %s to %s", UnlockSetting, sourceForms))
	case place == InEncrypted:
		_, err := ParseSource(config.Get(UnlockSetting))
		problems = append(problems, named(config, UnlockSetting, err))
	case hasUnlock:
		problems = append(problems, fmt.Errorf("%s is set, but %s names no readable file that age has encrypted; "+
			"to make one, run: signguard encrypt-key --help", UnlockSetting, FileSetting))
	}
	return errors.Join(problems...)
}

func named(config *configsafe.Config, setting string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s: %w", config.Source(setting), setting, err)
}

// StatedWallet returns the address that the settings expect, which is zero if they state none.
func StatedWallet(config *configsafe.Config) (solana.PublicKey, error) {
	text := config.Get(WalletSetting)
	if text == "" {
		return solana.PublicKey{}, nil
	}
	address, err := tokens.ParseAddress(text)
	if err == nil && !keypass.IsStrong(address) {
		err = errors.New("it is not the address of a key")
	}
	return address, named(config, WalletSetting, err)
}

// CheckWallet refuses a key that is not the one that the settings expect.
func CheckWallet(config *configsafe.Config, actual solana.PublicKey) error {
	stated, err := StatedWallet(config)
	if err == nil && !stated.IsZero() && stated != actual {
		return named(config, WalletSetting, fmt.Errorf("it is %s, but the key is that of %s", stated, actual))
	}
	return err
}

// Open returns the signer of settings that have passed [Check]. It unlocks an encrypted key, which becomes config's.
// environ is the process's.
func Open(ctx context.Context, config *configsafe.Config, environ []string) (crypto.Signer, error) {
	switch PlaceOf(config) {
	case InVault:
		return openVault(ctx, config)
	case WithHost:
		return nil, fmt.Errorf("%s names a wallet, but no setting says where its key is; set %s or %s",
			WalletSetting, FileSetting, VaultSetting)
	case InEncrypted:
		if err := unlock(ctx, config, environ); err != nil {
			return nil, err
		}
	}
	if config.Key == nil {
		return nil, errors.New("no key was loaded")
	}
	return config.Key, nil
}

func unlock(ctx context.Context, config *configsafe.Config, environ []string) error {
	source, err := ParseSource(config.Get(UnlockSetting))
	if err != nil {
		return named(config, UnlockSetting, err)
	}
	secret, err := source.Read(ctx, environ, "Passphrase of the wallet's key:")
	if err != nil {
		return named(config, UnlockSetting, err)
	}
	key, err := Decrypt(config.KeyFile, secret)
	if err != nil {
		return named(config, FileSetting, err)
	}
	config.Key = key
	return config.Redactor().AddKey(key)
}

// AddressOf returns the address of a signer that [Open] returned.
func AddressOf(signer crypto.Signer) solana.PublicKey {
	return solana.PublicKeyFromBytes(signer.Public().(ed25519.PublicKey))
}

// An Absent stands in for a key that is out of reach, in a guard that is only examined.
type Absent solana.PublicKey

// Public returns the wallet's key.
func (a Absent) Public() crypto.PublicKey { return ed25519.PublicKey(a[:]) }

// Sign fails.
func (Absent) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) {
	return nil, errors.New("the key is not here")
}
