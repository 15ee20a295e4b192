//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	noError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestInitWithNoArgumentsLeadsToAPayment(t *testing.T) {
	terminal := shell{"HOME=" + awkwardDir(t), "SIGNGUARD_RPC_URL=" + chain.URL() + "?api-key=" + planted}
	output := terminal.paste(t, "", "signguard init").want(t, 0, "devnet", "Back up").without(t, planted)
	var settings struct {
		MCPServers map[string]struct {
			Command string
			Env     map[string]string
		}
	}
	noError(t, json.Unmarshal([]byte(output.stdout[strings.Index(output.stdout, "\n{"):]), &settings))
	server := settings.MCPServers["wallet"]
	envFile := server.Env["SIGNGUARD_ENV_FILE"]
	for _, name := range append(namesIn(t, filepath.Dir(envFile)), ".") {
		info, err := os.Stat(filepath.Join(filepath.Dir(envFile), name))
		if err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}
	key, err := solana.PrivateKeyFromSolanaKeygenFile(filepath.Join(filepath.Dir(envFile), "wallet.json"))
	noError(t, err)
	var secrets configsafe.Redactor
	noError(t, secrets.Add(configsafe.NewSecret(string(key))))
	if !strings.Contains(output.stdout, key.PublicKey().String()) || secrets.String(output.stdout) != output.stdout {
		t.Errorf("want the address and not the key: %s", output)
	}

	shell{}.paste(t, "", output.printed(t, "doctor")).want(t, 0, "SOUND", "has no SOL")
	chain.Fund(key.PublicKey(), oneSOL)
	client := shell{"SIGNGUARD_ENV_FILE=" + envFile}.serve(t, server.Command, agreeing)
	client.pay("landed", guardtest.NewAddress())
	client.call("refused", "transfer", map[string]any{"to": guardtest.NewAddress().String(), "amount": "0.11"})
	shell{}.paste(t, "", output.printed(t, "freeze")).want(t, 0, "FROZEN")
	client.pay("refused", guardtest.NewAddress())
}

func TestEachStarterPolicyIsStrictAndItsOptionsWork(t *testing.T) {
	for _, purpose := range []string{"paying", "trading"} {
		h, friend := newHome(t, t.TempDir(), "--for", purpose), solana.NewWallet().PublicKey()
		h.env().run("", "doctor").want(t, 0, "SOUND", "every payment is approved").without(t, "WARNING")
		h.env().serve(t, installed(t, "wallet-server"), nil).pay("pending", friend)

		enabled := regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(contentOf(t, h.path("policy.toml")), "$1")
		noError(t, os.WriteFile(h.path("policy.toml"), []byte(enabled), 0o600))
		h.edit("policy.toml", "ADDRESS", friend.String())
		h.env().run("", "policy", "--accept", "--yes").want(t, 0)
		h.env().run("", "doctor").want(t, 0, "SOUND", "50 USDC", "without approval").without(t, "WARNING")
		h.env().serve(t, installed(t, "wallet-server"), nil).pay("landed", friend)
	}
}

func TestInitOnEachCluster(t *testing.T) {
	for _, cluster := range []string{"mainnet", "testnet"} {
		dir := t.TempDir()
		shell{}.run("", "init", "--dir", dir, "--cluster", cluster, "--for", "trading").want(t, 0, "on "+cluster)
		if !strings.Contains(contentOf(t, filepath.Join(dir, "signguard.env")), "https://api."+cluster) {
			t.Errorf("the env file doesn't name the public node of %s", cluster)
		}
		// This reads the policy, and asks no node.
		shell{}.run("", "budget", "--env-file", filepath.Join(dir, "signguard.env")).want(t, 0, "0.5 SOL")
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	for _, name := range []string{"wallet.json", "policy.toml", "signguard.env"} {
		dir, linked := t.TempDir(), t.TempDir()
		noError(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		noError(t, os.Symlink(filepath.Join(dir, "nowhere"), filepath.Join(linked, name)))
		for _, dir := range []string{linked, dir} {
			shell{}.run("", "init", "--dir", dir).want(t, 2, name+" exists already", "--dir")
			if !slices.Equal(namesIn(t, dir), []string{name}) {
				t.Errorf("it left %v", namesIn(t, dir))
			}
		}
		if contentOf(t, filepath.Join(dir, name)) != "mine" {
			t.Errorf("it changed %s", name)
		}
	}
}

func TestOfSeveralInitsAtOnceOneWins(t *testing.T) {
	dir := t.TempDir()
	results := make([]result, 8)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i] = shell{}.run("", "init", "--dir", dir) })
	}
	all.Wait()
	key, err := configsafe.LoadKey(filepath.Join(dir, "wallet.json"))
	noError(t, err)
	winners := slices.DeleteFunc(results, func(r result) bool { return r.status != 0 })
	if len(winners) != 1 || !strings.Contains(winners[0].stdout, key.Address().String()) || len(namesIn(t, dir)) != 3 {
		t.Errorf("%v succeeded, and left %v", winners, namesIn(t, dir))
	}
}

func TestAFailedInitLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "new", "wallet")
	for want, flags := range map[string][]string{
		"paying or trading":   {"--dir", dir, "--for", "gambling"},
		"must use https":      {"--dir", dir, "--rpc", "http://rpc.example/" + planted},
		"the cluster is not":  {"--dir", dir, "--cluster", "main"},
		"has no public node":  {"--dir", dir, "--cluster", solana.Hash{7}.String()},
		"nobody can sign":     {"--dir", dir, "--operator", guardtest.NewVault().Address.String()},
		"there is no program": {"--dir", dir, "--server", parent},
		"not absolute":        {"--dir", "wallet"},
		"control character":   {"--dir", dir + "\nSIGNGUARD_CLUSTER=mainnet"},
		"can't hold a value":  {"--dir", dir + "'$HOME"},
	} {
		shell{}.run("", append([]string{"init"}, flags...)...).want(t, 2, want).without(t, planted)
	}
	// The key fits under this limit on a file's size, and the policy doesn't.
	shell{"DIR=" + dir}.paste(t, "", `ulimit -f 1; signguard init --dir "$DIR"`).want(t, 2, "nothing was written")
	noError(t, os.Chmod(parent, 0o777))
	shell{}.run("", "init", "--dir", parent).want(t, 2, "others can write its directory")
	if left := namesIn(t, parent); left != nil {
		t.Errorf("it left %v", left)
	}
}
