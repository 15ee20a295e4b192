package main

import (
	"bytes"
	"crypto/sha256"
	bin "encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A clinic runs doctor for a wallet of its own, on a node of its own.
type clinic struct {
	t      *testing.T
	node   *guardtest.Node
	wallet solana.PublicKey
	env    shell
}

func newClinic(t *testing.T) *clinic {
	key := chain.NewWallet(1e9)
	c := &clinic{t: t, node: chain.NewNode(), wallet: key.PublicKey()}
	c.env = shell{
		"SIGNGUARD_LEDGER=" + filepath.Join(t.TempDir(), "ledger.db"),
		"SIGNGUARD_RPC_URL=" + c.node.URL() + "?api-key=hunter22",
		"SIGNGUARD_KEY_FILE=" + write(t, key.String()),
	}
	return c
}

func (c *clinic) under(policy string, args ...string) result {
	env := slices.Concat(c.env, shell{"SIGNGUARD_POLICY_FILE=" + write(c.t, policy)})
	return env.run("", append([]string{"doctor"}, args...)...)
}

func (c *clinic) listing(vault solana.PublicKey, args ...string) result {
	return c.under(fmt.Sprintf("vaults = [%q]", vault), args...)
}

// answers has the node give one reply to every call of a method.
func (c *clinic) answers(method string, reply guardtest.Reply) {
	c.node.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
		if call.Method == method {
			return reply
		}
		return next(call)
	})
}

const (
	noLimit    = "the chain holds the wallet's key to no limit"
	notFound   = "could not find out"
	oneWhole   = 1_000_000 // of a token with six decimals
	oneSOL     = solana.LAMPORTS_PER_SOL
	squadsText = "SQDS4ep65T869zMMBKyuUq6aD6EgTu8psMjkvj52pCf"
)

func TestDoctorStatesWhatPolicySaysOfPrograms(t *testing.T) {
	const staging = "STAG3xkFMyVK3sRtQhipsKuLpRGbgospDpVdNyJqDpS"
	c, lender, unknown := newClinic(t), guardtest.NewAddress(), guardtest.NewAddress()
	c.under("").want(t, 0, "the call is allowed", "no other asset may leave").
		without(t, "Vault", "Profiles", "NFT")
	c.under(`opaque = "refuse"`).want(t, 0, "the call is refused")

	file := write(t, fmt.Sprintf("profile lender\ntitle Lender\naddress %s\n", lender))
	policy := fmt.Sprintf("opaque = 'ask'\nitems_with_approval = true\nprofiles = [%q]\n"+
		"programs = ['squads-v4', %q, { id = 'lender', instructions = ['0a'] }, %q]", file, staging, unknown)
	c.under(policy).want(t, 0,
		"squads-v4 ("+squadsText+")",
		"squads-v4 at a test address ("+staging+")",
		fmt.Sprintf("lender (%s), only instructions that start [0a]", lender),
		fmt.Sprintf("%s (signguard can't read its calls", unknown),
		"lender, from the operator's file",
		"the call needs approval",
		"any other NFT or position may leave if a person approves",
	).without(t, "no other asset may leave")
}

func TestDoctorShowsADelegatesAllowances(t *testing.T) {
	c, cold := newClinic(t), chain.NewWallet(1e9).PublicKey()
	c.listing(cold).want(t, 0, "key of its own", "delegate of none").without(t, "WARNING")

	var lines []string
	for _, is2022 := range []bool{false, true} {
		m := chain.NewMint(guardtest.MintOptions{Decimals: 6, Token2022: is2022})
		account := chain.MintTo(m, cold, 1000*oneWhole)
		chain.Setup(m.Approve(cold, c.wallet, 25*oneWhole))
		lines = append(lines,
			fmt.Sprintf("can take 25 %s in all from account %s, which holds 1000 %[1]s", m.Address, account))
	}
	anothers := chain.NewMint(guardtest.MintOptions{})
	account := chain.MintTo(anothers, cold, 9)
	chain.Setup(anothers.Approve(cold, guardtest.NewAddress(), 5))
	c.listing(cold).want(t, 0, lines...).without(t, "WARNING", "delegate of none", account.String())

	chain.Setup(anothers.Approve(cold, c.wallet, math.MaxUint64))
	c.listing(cold).want(t, 0, fmt.Sprintf("allowance covers all that account %s holds", account))
}

func TestDoctorWarnsOfTokenPowersWithNoLimit(t *testing.T) {
	c := newClinic(t)
	c.listing(c.wallet).want(t, 0, noLimit, "own address")

	cold := chain.NewWallet(1e9).PublicKey()
	chain.MintTo(chain.NewMint(guardtest.MintOptions{PermanentDelegate: c.wallet}), cold, 5)
	c.listing(cold).want(t, 0, noLimit, "permanent delegate")

	const setAuthority, closeAuthority, some = 6, 3, 1
	cold = chain.NewWallet(1e9).PublicKey()
	wrapped := chain.MintTo(guardtest.WrappedSOL, cold, oneSOL)
	metas := solana.AccountMetaSlice{solana.Meta(wrapped).WRITE(), solana.Meta(cold).SIGNER()}
	handOver := pack([]byte{setAuthority, closeAuthority, some}, c.wallet)
	chain.Setup(solana.NewInstruction(solana.TokenProgramID, metas, handOver))
	c.listing(cold).want(t, 0, noLimit, "can close account "+wrapped.String())

	twoOfThree := func(members ...solana.PublicKey) solana.PublicKey {
		const size, required, count, initialized = 355, 2, 3, 1
		data := make([]byte, size)
		copy(data, pack([]byte{required, count, initialized}, members))
		return store(guardtest.NewAddress(), solana.TokenProgramID, data)
	}
	c.listing(twoOfThree(cold, c.wallet, guardtest.NewAddress())).want(t, 0, "2 of 3 signatures").without(t, "WARNING")
	c.listing(twoOfThree(c.wallet, cold, c.wallet)).want(t, 0, noLimit, "token multisig alone")
}

func TestDoctorWarnsOfTheWrongAddress(t *testing.T) {
	c, cold := newClinic(t), solana.NewWallet().PublicKey()
	c.listing(cold).want(t, 0, "holds nothing on devnet; check its address")
	account := chain.MintTo(chain.NewMint(guardtest.MintOptions{}), cold, 1)
	c.listing(account).want(t, 0, "is a token account; list its owner, "+cold.String())
	c.listing(squad{threshold: 1}.create().address).want(t, 0, "is a Squads multisig's own account")
	c.listing(store(guardtest.NewAddress(), guardtest.RelayProgramID, []byte{1})).want(t, 0, notFound, "holds data of")
}

func pack(values ...any) []byte {
	var data bytes.Buffer
	for _, value := range values {
		if err := bin.Write(&data, bin.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return data.Bytes()
}

func store(address, program solana.PublicKey, data []byte) solana.PublicKey {
	chain.SetAccount(address, guardtest.Account{Lamports: chain.Rent(len(data)), Owner: program, Data: data})
	return address
}

var squadsID = solana.MustPublicKeyFromBase58(squadsText)

// A squad is a Squads multisig whose accounts are written by hand. Package realtest has those of the real program.
type squad struct {
	address, authority, collector solana.PublicKey
	threshold                     uint16
	timeLock                      uint32
	members                       []member
}

type member struct {
	Key solana.PublicKey
	May byte
}

const mayPropose, mayVote, mayExecute, mayDoAll = 1, 2, 4, 7

func accountTag(name string) []byte {
	sum := sha256.Sum256([]byte("account:" + name))
	return sum[:8]
}

// strangers are members who may do everything.
func strangers(n int) (list []member) {
	for range n {
		list = append(list, member{guardtest.NewAddress(), mayDoAll})
	}
	return list
}

func (s squad) create() squad {
	const latest, stale, bump = uint64(9), uint64(3), byte(255)
	collector := pack(false)
	if !s.collector.IsZero() {
		collector = pack(true, s.collector)
	}
	s.address = store(guardtest.NewAddress(), squadsID, pack(accountTag("Multisig"), guardtest.NewAddress(),
		s.authority, s.threshold, s.timeLock, latest, stale, collector, bump, uint32(len(s.members)), s.members))
	return s
}

// vault funds the vault, and returns its address.
func (s squad) vault(index byte) solana.PublicKey {
	seeds := [][]byte{[]byte("multisig"), s.address[:], []byte("vault"), {index}}
	address, _, _ := solana.FindProgramAddress(seeds, squadsID)
	chain.Fund(address, oneSOL)
	return address
}

type spendingLimit struct {
	vault, period          byte
	mint                   solana.PublicKey
	amount, remaining      uint64
	age                    time.Duration
	spenders, destinations []solana.PublicKey
}

const once, daily, weekly, monthly = 0, 1, 2, 3

func (s squad) allow(l spendingLimit) solana.PublicKey {
	const bump = byte(255)
	return store(guardtest.NewAddress(), squadsID, pack(accountTag("SpendingLimit"), s.address, guardtest.NewAddress(),
		l.vault, l.mint, l.amount, l.period, l.remaining, time.Now().Add(-l.age).Unix(), bump,
		uint32(len(l.spenders)), l.spenders, uint32(len(l.destinations)), l.destinations))
}

func TestDoctorShowsSpendingLimits(t *testing.T) {
	const index, day = 200, 24 * time.Hour
	c, friend := newClinic(t), guardtest.NewAddress()
	mint := chain.NewMint(guardtest.MintOptions{Decimals: 6}).Address
	s := squad{threshold: 2, timeLock: 3600, members: strangers(3)}.create()
	spenders := []solana.PublicKey{friend, c.wallet}
	lines := []string{
		fmt.Sprintf("vault %d of Squads multisig %s, whose threshold is 2", index, s.address),
		"may not propose, vote or execute", "waits 1 hour",
	}
	for want, l := range map[string]spendingLimit{
		"10 SOL every 24 hours to anyone, with 4 SOL left":  {period: daily, age: day - time.Minute},
		"10 SOL every 24 hours to anyone, with 10 SOL left": {period: daily, age: day + time.Minute},
		"10 SOL every 7 days to anyone, with 4 SOL left":    {period: weekly, age: 6 * day},
		"10 SOL in all to anyone, with 4 SOL left":          {period: once, age: 999 * day},

		"10 SOL (wrapped) in all to anyone, with 4 SOL (wrapped) left": {mint: solana.WrappedSol},
		fmt.Sprintf("10000 %s every 30 days to %s or %s, with 4000 %[1]s left", mint, friend, c.wallet): {
			period: monthly, mint: mint, destinations: spenders,
		},
	} {
		l.vault = index
		l.amount = 10 * oneSOL
		l.remaining = 4 * oneSOL
		l.spenders = spenders
		lines = append(lines, fmt.Sprintf("can send %s (spending limit %s)", want, s.allow(l)))
	}
	anothers := s.allow(spendingLimit{vault: index, amount: 1, spenders: spenders[:1]})
	elsewhere := s.allow(spendingLimit{vault: 1, amount: 1, spenders: spenders})
	c.listing(s.vault(index)).want(t, 0, lines...).without(t, "WARNING", anothers.String(), elsewhere.String())
	c.listing(s.vault(0)).want(t, 0, "no spending limit names the wallet").without(t, "WARNING")
}

func TestDoctorWarnsOfAKeyThatRulesTheMultisig(t *testing.T) {
	c := newClinic(t)
	with := func(may byte) []member { return append(strangers(7), member{c.wallet, may}) }
	for want, s := range map[string]squad{
		"config authority":        {threshold: 2, members: strangers(2), authority: c.wallet},
		"execute any payment":     {threshold: 1, members: with(mayDoAll)},
		"its vote alone approves": {threshold: 1, members: with(mayVote), collector: guardtest.NewAddress()},
	} {
		c.listing(s.create().vault(0)).want(t, 0, noLimit, want)
	}
	for want, s := range map[string]squad{
		"may propose, vote, execute": {threshold: 2, members: with(mayDoAll)},
		"may propose, execute":       {threshold: 1, members: with(mayPropose | mayExecute)},
	} {
		c.listing(s.create().vault(0)).want(t, 0, want).without(t, "WARNING")
	}
}

func TestDoctorSaysWhatItCouldNotFindOut(t *testing.T) {
	c := newClinic(t)
	s := squad{threshold: 1, members: append(strangers(8), member{c.wallet, mayDoAll})}.create()
	vault, named := s.vault(0), "--multisig="+s.address.String()
	c.listing(vault).want(t, 0, notFound+" who can sign for it", "--multisig").without(t, noLimit)
	c.listing(vault, named).want(t, 0, noLimit).without(t, notFound)
	c.listing(vault, "--multisig=hunter22").want(t, 2, "--multisig: it is not an address").without(t, "hunter22")

	refusal := guardtest.Reply{Error: &jsonrpc.RPCError{Code: -32010, Message: "no searches for hunter22\x1b[2J\nSOUND"}}
	c.answers("getProgramAccounts", refusal)
	c.listing(vault).want(t, 0, notFound, "no searches").without(t, "hunter22", "\x1b", "\nSOUND;")
	c.listing(vault, named).want(t, 0, noLimit, notFound+" the wallet's spending limits").without(t, "no spending limit")

	absent := map[string]any{"context": map[string]any{"slot": 1}, "value": []any{map[string]any{"pubkey": vault}}}
	for _, reply := range []guardtest.Reply{refusal, {Result: nil}, {Result: absent}} {
		c.answers("getTokenAccountsByOwner", reply)
		c.listing(vault, named).want(t, 0, notFound+" which tokens").without(t, "delegate of none")
	}

	c.node.FailNext("", 100, 401)
	c.listing(vault).want(t, 1, notFound, "an RPC node that answers")
}

func TestDoctorTrustsNoSquadsAccountThatIsCutShort(t *testing.T) {
	c := newClinic(t)
	s := squad{threshold: 2, members: strangers(2)}.create()
	limit := s.allow(spendingLimit{amount: oneSOL, spenders: []solana.PublicKey{c.wallet}})
	vault, named := s.vault(0), "--multisig="+s.address.String()
	c.listing(vault, named).want(t, 0, "can send 1 SOL").without(t, notFound)
	for _, address := range []solana.PublicKey{s.address, limit} {
		whole := chain.Account(address).Data
		for _, size := range []int{40, 73, 99, len(whole) - 1} {
			store(address, squadsID, whole[:size])
			c.listing(vault, named).want(t, 0, notFound, "not laid out").without(t, "can send")
		}
		store(address, squadsID, whole)
	}
}

func TestAVaultsWarningHoldsNoSecretOfAnotherSetting(t *testing.T) {
	c := newClinic(t)
	c.env = append(c.env, "SIGNGUARD_SECOND_RPC_URL="+chain.URL()+"?api-key="+planted)
	c.answers("getTokenAccountsByOwner", guardtest.Reply{Error: &jsonrpc.RPCError{Code: -32010, Message: planted}})
	policy := fmt.Sprintf("second_node = true\nvaults = [%q]", chain.NewWallet(oneSOL).PublicKey())
	c.under(policy).want(t, 0, notFound, "[redacted]").without(t, planted)
}
