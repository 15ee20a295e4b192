package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate/profile"
)

// relayIDL describes the relay as it passes on a transfer of SOL.
const relayIDL = `{"metadata": {"name": "relay"}, "instructions": [{
	"name": "pay", "discriminator": [0],
	"accounts": [{"name": "program"}, {"name": "trigger"}, {"name": "from", "signer": true}, {"name": "payee"}],
	"args": [{"name": "header", "type": {"array": ["u8", 14]}}, {"name": "lamports", "type": "u64"}]
}]}`

// relayProfile drafts the relay's profile, adds lines to its one instruction, and returns the file's path.
func relayProfile(t *testing.T, lines ...string) string {
	t.Helper()
	r := shell{}.run(relayIDL, "profile", "draft", "-", "--address", guardtest.RelayProgramID.String()).want(t, 0)
	return write(t, r.stdout+strings.Join(lines, "\n"))
}

// checker returns a function that checks a transaction of the wallet's, under the given flags and its own.
func checker(wallet solana.PublicKey, ix solana.Instruction, flags ...string) func(more ...string) result {
	tx := chain.NewTransaction(wallet, ix).MustToBase64()
	base := []string{"check", "-", "--rpc", chain.URL(), "--wallet", wallet.String()}
	return func(more ...string) result { return shell{}.run(tx, slices.Concat(base, flags, more)...) }
}

// relayedPayment is a checker of 1 SOL that goes to the payee through the relay, and is declared.
func relayedPayment(payee solana.PublicKey, flags ...string) func(more ...string) result {
	wallet := chain.NewWallet(5e9).PublicKey()
	ix := guardtest.Relay(guardtest.Transfer(wallet, payee, 1e9))
	return checker(wallet, ix, append(flags, "--spend", "SOL=1")...)
}

var allowRelay = []string{"--allow-program", guardtest.RelayProgramID.String()}

func TestProfileDraft(t *testing.T) {
	path := write(t, relayIDL)
	address := guardtest.RelayProgramID.String()
	r := shell{}.exec(t, "", "profile", "draft", path, "--address", address)
	r.want(t, 0, "address "+address, "accounts program trigger from payee")
	if p, err := profile.Parse([]byte(r.stdout)); err != nil || p.Name() != "relay" {
		t.Errorf("%v in %s", err, r)
	}
	for want, args := range map[string][]string{
		"give it with --address":          {"draft", path},
		"--address: it is not an address": {"draft", path, "--address", "hunter22"},
		"Solana's own programs":           {"draft", path, "--address", solana.TokenProgramID.String()},
		"line 1: this is not valid JSON":  {"draft", write(t, "hunter22")},
		"can't be opened":                 {"draft", path + "hunter22"},
		"the file is empty":               {"draft", "-"},
		"profile draft FILE":              {path},
		"with the IDL's path":             {"draft", path, path},
	} {
		r := shell{}.run("", append([]string{"profile"}, args...)...).want(t, 2, want).without(t, "hunter22")
		if r.stdout != "" {
			t.Errorf("an error wrote to stdout: %s", r)
		}
	}
}

func TestOpaqueFlag(t *testing.T) {
	check := relayedPayment(guardtest.NewAddress(), allowRelay...)
	check().want(t, 0)
	check("--opaque", "allow").want(t, 0)
	check("--opaque", "refuse").want(t, 1, "[opaque_instruction]", "see --opaque")
	check("--opaque", "refuse", "--profile", relayProfile(t)).want(t, 1, "[opaque_instruction]")
	check("--opaque", "refuse", "--profile", relayProfile(t, "action transfer")).want(t, 0)
	check("--opaque", "ask").want(t, 2, "--opaque: it must be allow or refuse")
}

func TestActionFlag(t *testing.T) {
	check := relayedPayment(guardtest.NewAddress(), allowRelay...)
	explained := relayProfile(t, "action deposit")
	check("--profile", explained, "--action", "deposit").want(t, 0)
	check("--profile", explained, "--action", "swap", "--action", "deposit").want(t, 0)
	check("--profile", explained, "--action", "swap").want(t, 1, "[action_not_allowed]")
	check("--action", "deposit").want(t, 1, "REFUSED")
	check("--action", "swop").want(t, 2, "--action", "did you mean swap?")
	check("--action", "none").want(t, 2, "--action")
}

func TestProfileFlag(t *testing.T) {
	payee := guardtest.NewAddress()
	check := relayedPayment(payee, allowRelay...)
	generous := relayProfile(t, "limit lamports <= 1_000_000_000")
	strict := relayProfile(t, "limit lamports <= 999_999_999")
	check("--profile", generous).want(t, 0)
	check("--profile", generous, "--profile", strict).want(t, 1, "its lamports must be at most 999999999")
	check("--profile", relayProfile(t, "pin payee "+payee.String())).want(t, 0)
	check("--profile", relayProfile(t, "pin payee wallet")).want(t, 1, "its payee must be one that the profile pins")

	check("--profile", write(t, "profile relay\naddrass x")).want(t, 2, "--profile", "line 2", "did you mean address?")
	check("--profile", write(t, strings.Repeat("#", 256<<10+1))).want(t, 2, "--profile", "256")
	check("--profile", "relay.profile").want(t, 2, "--profile", "absolute")
}

func TestAllowProgramByName(t *testing.T) {
	check := relayedPayment(guardtest.NewAddress())
	added := relayProfile(t, "action transfer")
	check("--profile", added).want(t, 1, "[program_not_allowed]")
	check("--allow-program", "relay", "--profile", added).want(t, 0)
	check("--allow-program", "jupiter").want(t, 1, "[program_not_allowed]")
	check("--allow-program", "relay").want(t, 2, "--allow-program", "no profile has that name")
	check("--allow-program", "jupitr").want(t, 2, "did you mean jupiter?")
	forTests := write(t, "profile relay\ntest-address "+guardtest.RelayProgramID.String())
	check("--allow-program", "relay", "--profile", forTests).want(t, 2, "no production address")
}

func TestAShippedNameStandsForItsAddress(t *testing.T) {
	jupiter := solana.MustPublicKeyFromBase58("JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4")
	const programDataHeader = 45
	programData, _, err := solana.FindProgramAddress(
		[][]byte{guardtest.RelayProgramID[:]}, solana.BPFLoaderUpgradeableProgramID)
	if err != nil {
		t.Fatal(err)
	}
	chain.Deploy(jupiter, chain.Account(programData).Data[programDataHeader:])
	wallet := chain.NewWallet(5e9).PublicKey()
	relayed := guardtest.Relay(guardtest.Transfer(wallet, guardtest.NewAddress(), 1e9))
	data, err := relayed.Data()
	if err != nil {
		t.Fatal(err)
	}
	check := checker(wallet, solana.NewInstruction(jupiter, relayed.Accounts(), data), "--spend", "SOL=1")
	check().want(t, 1, "[program_not_allowed]")
	check("--allow-program", "Jupiter").want(t, 0, "Jupiter")
}

func TestVaultFlag(t *testing.T) {
	wallet := chain.NewWallet(5e9).PublicKey()
	vault := chain.NewWallet(5e9).PublicKey()
	check := checker(wallet, guardtest.Transfer(wallet, vault, 1e9))
	check().want(t, 1, "[spend_exceeded]")
	check("--vault", vault.String()).want(t, 0)
	check("--vault", guardtest.NewAddress().String()).want(t, 1, "[spend_exceeded]")
	check("--vault", "hunter22").want(t, 2, "--vault", "not an address").without(t, "hunter22")
}

func TestWhatLeavesAVaultIsSpend(t *testing.T) {
	wallet := chain.NewWallet(5e9).PublicKey()
	vault := guardtest.NewVault()
	chain.Fund(vault.Address, 5e9)
	ix := vault.Relay(guardtest.Transfer(vault.Address, guardtest.NewAddress(), 1e9))
	check := checker(wallet, ix, allowRelay...)
	check().want(t, 0)
	check("--vault", vault.Address.String()).want(t, 1, "[spend_exceeded]")
	check("--vault", vault.Address.String(), "--spend", "SOL=1").want(t, 0)
}
