// Package playground sets an example server up on the local chain, with a funded
// throwaway wallet. The servers don't import it: they run as they would anywhere.
package playground

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Funds is what the wallet starts with, in lamports.
const Funds = 10 * solana.LAMPORTS_PER_SOL

// A Ground is an operator's directory for one server.
type Ground struct {
	Dir    string
	Chain  *guardtest.Chain
	Wallet solana.PublicKey
	// Settings go into the env file; see [Ground.Environ].
	Settings map[string]string
}

// New makes a funded wallet, and settings that keep everything in dir.
func New(chain *guardtest.Chain, dir string) (*Ground, error) {
	key := chain.NewWallet(Funds)
	g := &Ground{Dir: dir, Chain: chain, Wallet: key.PublicKey(), Settings: map[string]string{
		"SIGNGUARD_RPC_URL": chain.URL(),
		"SIGNGUARD_LEDGER":  filepath.Join(dir, "ledger.db"),
	}}
	return g, g.SetFile("SIGNGUARD_KEY_FILE", "wallet.key", key.String())
}

// SetFile writes a private file, and points a setting at it.
func (g *Ground) SetFile(setting, name, content string) error {
	g.Settings[setting] = filepath.Join(g.Dir, name)
	return os.WriteFile(g.Settings[setting], []byte(content), 0o600)
}

// Issue returns a new credential for an identity.
func (g *Ground) Issue(identity string) (credential string, err error) {
	path := filepath.Join(g.Dir, "identities.json")
	g.Settings["SIGNGUARD_IDENTITIES_FILE"] = path
	err = credentials.Edit(path, func(f *credentials.File) (err error) {
		credential, _, err = f.Issue(identity, time.Now(), 0)
		return err
	})
	return credential, err
}

// Environ writes the env file, and returns an environment that has it as its only
// setting, so that the user's real wallet and ledger stay out of it.
func (g *Ground) Environ() ([]string, error) {
	var content strings.Builder
	for _, name := range slices.Sorted(maps.Keys(g.Settings)) {
		fmt.Fprintf(&content, "%s='%s'\n", name, g.Settings[name])
	}
	path := filepath.Join(g.Dir, "server.env")
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SIGNGUARD_") || strings.HasPrefix(entry, "LAUNCHPAD_")
	})
	return append(environ, "SIGNGUARD_ENV_FILE="+path), os.WriteFile(path, []byte(content.String()), 0o600)
}

// Build compiles a command of this module, such as "examples/launchpad", into dir.
func Build(ctx context.Context, dir, command string) (string, error) {
	path := filepath.Join(dir, filepath.Base(command))
	const noDebugData = "-ldflags=-s -w" // writing it is a large part of linking
	build := exec.CommandContext(ctx, "go", "build", noDebugData, "-o", path, "github.com/signsafe/signsafe/"+command)
	out, err := build.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build %s, which works only inside the repository: %w\n%s", command, err, out)
	}
	return path, nil
}

// Main runs an example with the given arguments until it ends, and removes all
// that it made. prepare must set a policy that has the identity "agent".
func Main(example string, arguments []string, prepare func(*Ground) error) {
	if err := run(example, arguments, prepare); err != nil {
		fmt.Fprintln(os.Stderr, "local:", err)
		os.Exit(2)
	}
}

func run(example string, arguments []string, prepare func(*Ground) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "signsafe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := Build(ctx, dir, "examples/"+example)
	if err != nil {
		return err
	}
	chain, err := guardtest.Start(ctx, guardtest.WithBlockTime(400*time.Millisecond))
	if err != nil {
		return err
	}
	defer chain.Close()
	g, err := New(chain, dir)
	if err != nil {
		return err
	}
	credential, err := g.Issue("agent")
	if err = errors.Join(err, g.SetFile("SIGNGUARD_CREDENTIAL_FILE", "agent.credential", credential+"\n"), prepare(g)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, server, arguments...)
	if cmd.Env, err = g.Environ(); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "This is a local chain. Nothing on it is real, and all of it goes when the server stops.\n"+
		"  wallet, with 10 SOL:   %s\n  someone to pay:        %s\n  settings:              %s\n  credential, for -http: %s\n",
		g.Wallet, guardtest.NewAddress(), filepath.Join(dir, "server.env"), g.Settings["SIGNGUARD_CREDENTIAL_FILE"])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	if err := cmd.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}
