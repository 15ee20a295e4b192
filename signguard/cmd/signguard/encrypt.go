package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/signguard/internal/keys"
)

const unlockUsage = "`SOURCE` of the passphrase or age identity: prompt, fd:NUMBER, file:PATH or credential:NAME"

var encryptKeyCommand = command{
	name: "encrypt-key", synopsis: "[--key /absolute/path] [--out /absolute/path] [--unlock SOURCE]",
	summary: "Write a copy of a key file that is encrypted with age",
	define: func(c *cli, flags *flag.FlagSet) action {
		c.defineEnvFile(flags)
		from := flags.String("key", "", "absolute `PATH` of the plain key (default: SIGNGUARD_KEY_FILE)")
		to := flags.String("out", "", "absolute `PATH` of the new file (default: the key's, with .age added)")
		unlock := flags.String("unlock", "prompt", unlockUsage+" (default: prompt)")
		return func(ctx context.Context, _ []string) error {
			source, err := keys.ParseSource(*unlock)
			if err != nil {
				return fmt.Errorf("--unlock: %w", err)
			}
			if *from == "" {
				config, err := c.settings()
				if err != nil {
					return err
				}
				*from = config.KeyFile
			}
			if *from == "" {
				return errors.New("give the key's file with --key, or in SIGNGUARD_KEY_FILE")
			}
			return c.encryptKey(ctx, *from, cmp.Or(*to, *from+".age"), source)
		}
	},
}

func (c *cli) encryptKey(ctx context.Context, from, to string, source keys.Source) error {
	if keys.IsEncrypted(from) {
		return errors.New("that key file is encrypted already")
	}
	if _, err := configsafe.LoadKey(from); err != nil {
		return err
	}
	to, err := safefile.Abs(to)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists, and was left as it is; name another file with --out", safefile.Name(to))
	}
	secret, err := source.ReadNew(ctx, c.environ)
	if err != nil {
		return fmt.Errorf("--unlock: %w", err)
	}
	plain, err := safefile.Read(from, 4<<10, safefile.Private)
	if err != nil {
		return err
	}
	defer clear(plain)
	encrypted, key, err := keys.Encrypt(plain, secret)
	if err != nil {
		return err
	}
	if err := writeNew(to, encrypted); err != nil {
		return err
	}
	printLines(c.stdout, fmt.Sprintf("Encrypted the key of %s, and checked that it opens. Use these settings:\n\n"+
		"  %s=%s\n  %s=%s\n  %s=%[1]s\n",
		key.Address(), keys.FileSetting, safefile.Name(to), keys.UnlockSetting, source, keys.WalletSetting))
	printLines(c.stdout, "Back up the new file and, apart from it, what unlocks it. Check the set-up with "+
		"signguard doctor.\nThen delete the plain key, which is still at "+safefile.Name(from))
	return nil
}

// writeNew replaces nothing, and leaves no part of a file behind.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
