package keys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/agefile"
	"github.com/signsafe/signsafe/internal/safefile"
)

const (
	maxEncrypted = 64 << 10
	// maxWork is the base 2 logarithm of the most that a file may make scrypt do: four times age's own, and 1 GiB.
	maxWork       = 20
	minPassphrase = 12
)

// IsEncrypted reports whether a file can be read, and is one of age's.
func IsEncrypted(path string) bool {
	data, err := safefile.Read(path, maxEncrypted, safefile.Trusted)
	defer clear(data)
	return err == nil && agefile.Is(data)
}

// Decrypt opens a key file with its passphrase, or with the text of an age identity file. Others may read the file.
func Decrypt(path string, secret configsafe.Secret) (*configsafe.Key, error) {
	data, err := safefile.Read(path, maxEncrypted, safefile.Trusted)
	if err != nil {
		return nil, fmt.Errorf("key file %w", err)
	}
	key, err := decrypt(data, secret)
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", safefile.Name(path), err)
	}
	return key, nil
}

// LoadAsking reads a key file, and asks at the terminal for its passphrase if it is encrypted.
func LoadAsking(ctx context.Context, path string) (*configsafe.Key, error) {
	if !IsEncrypted(path) {
		return configsafe.LoadKey(path)
	}
	secret, err := Prompt.Read(ctx, nil, "Passphrase of "+safefile.Name(path)+":")
	if err != nil {
		return nil, err
	}
	return Decrypt(path, secret)
}

// decrypt words its own errors, since age's can quote the file.
func decrypt(data []byte, secret configsafe.Secret) (*configsafe.Key, error) {
	identities, err := identitiesOf(secret)
	if err != nil {
		return nil, err
	}
	var source io.Reader = bytes.NewReader(data)
	if agefile.IsArmored(data) {
		source = armor.NewReader(bytes.NewReader(agefile.Trim(data)))
	}
	var plain []byte
	reader, err := age.Decrypt(source, identities...)
	if err == nil {
		plain, err = io.ReadAll(reader)
	}
	defer clear(plain)
	if _, isWrong := errors.AsType[*age.NoIdentityMatchError](err); isWrong {
		return nil, errors.New("that passphrase or identity doesn't unlock it")
	}
	if err != nil {
		return nil, errors.New("it is damaged, or asks for more work than is allowed; restore your backup")
	}
	return configsafe.ParseKey(configsafe.NewSecret(string(plain)))
}

func isIdentity(secret configsafe.Secret) bool {
	return strings.Contains(secret.Reveal(), "AGE-SECRET-KEY-")
}

func identitiesOf(secret configsafe.Secret) ([]age.Identity, error) {
	if isIdentity(secret) {
		identities, err := age.ParseIdentities(strings.NewReader(secret.Reveal()))
		if err != nil {
			return nil, errors.New("the identity is not as age-keygen writes one")
		}
		return identities, nil
	}
	identity, err := age.NewScryptIdentity(secret.Reveal())
	if err != nil {
		return nil, errors.New("the passphrase is empty")
	}
	identity.SetMaxWorkFactor(maxWork)
	return []age.Identity{identity}, nil
}

func recipientsOf(secret configsafe.Secret) (recipients []age.Recipient, _ error) {
	if !isIdentity(secret) {
		if len([]rune(secret.Reveal())) < minPassphrase {
			return nil, fmt.Errorf("the passphrase has fewer than %d characters, and whoever gets the file can try "+
				"guesses without limit; use several random words", minPassphrase)
		}
		recipient, err := age.NewScryptRecipient(secret.Reveal())
		return []age.Recipient{recipient}, err
	}
	identities, err := identitiesOf(secret)
	for _, identity := range identities {
		switch known := identity.(type) {
		case *age.X25519Identity:
			recipients = append(recipients, known.Recipient())
		case *age.HybridIdentity:
			recipients = append(recipients, known.Recipient())
		}
	}
	return recipients, err
}

// Encrypt returns a key file's text, encrypted for a passphrase or an identity, once that has been seen to open it.
func Encrypt(text []byte, secret configsafe.Secret) ([]byte, *configsafe.Key, error) {
	recipients, err := recipientsOf(secret)
	if err != nil {
		return nil, nil, err
	}
	var file bytes.Buffer
	armored := armor.NewWriter(&file)
	writer, err := age.Encrypt(armored, recipients...)
	if err != nil {
		return nil, nil, err
	}
	_, err = writer.Write(text)
	if err := errors.Join(err, writer.Close(), armored.Close()); err != nil {
		return nil, nil, err
	}
	key, err := decrypt(file.Bytes(), secret)
	return file.Bytes(), key, err
}
