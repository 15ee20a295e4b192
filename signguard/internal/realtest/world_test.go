package realtest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/simulate"
)

const walletLabel = "wallet"

// keyOf returns the same key for a label in every run, so that a replay signs the same bytes.
func keyOf(label string) solana.PrivateKey {
	seed := sha256.Sum256([]byte("signsafe realtest: " + label))
	return solana.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
}

// A world is a fresh chain with one protocol's programs and three funded parties.
type world struct {
	t     testing.TB
	chain *guardtest.Chain

	wallet   solana.PublicKey // The guard holds its key.
	maker    solana.PublicKey // It makes the markets.
	stranger solana.PublicKey // It gains from the attacks.

	labels map[solana.PublicKey]string
	// made lists the accounts that the case has created. A recording may hold the data of no other.
	made solana.PublicKeySlice
}

func newWorld(t testing.TB, p protocol) *world {
	w := &world{t: t, chain: guardtest.New(t), labels: map[solana.PublicKey]string{}}
	for _, program := range p.programs {
		w.chain.Deploy(program.id, w.read(program.binary))
	}
	for _, dump := range p.dumps {
		w.load(dump)
	}
	w.wallet = w.funded(walletLabel, 20*sol)
	w.maker = w.funded("maker", 5000*sol)
	w.stranger = w.funded("stranger", 500*sol)
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) read(file source) []byte {
	data, err := file.read()
	w.check(err)
	return data
}

// load installs an account from a file in the format of `solana account --output json`.
func (w *world) load(file source) {
	var dump rpc.KeyedAccount
	w.check(json.Unmarshal(w.read(file), &dump))
	w.chain.SetAccount(dump.Pubkey, guardtest.Account{
		Lamports: dump.Account.Lamports,
		Owner:    dump.Account.Owner,
		Data:     dump.Account.Data.GetBinary(),
	})
}

// address returns the address of a label's key. If an offer needs that key's signature, it is a co-signer.
func (w *world) address(label string) solana.PublicKey {
	address := keyOf(label).PublicKey()
	w.labels[address] = label
	return address
}

func (w *world) funded(label string, lamports uint64) solana.PublicKey {
	address := w.address(label)
	w.chain.Fund(address, lamports)
	return address
}

// noteNew adds to w.made the accounts that the instructions are able to create.
func (w *world) noteNew(does []solana.Instruction) {
	for _, instruction := range does {
		for _, meta := range instruction.Accounts() {
			if meta.IsWritable && w.chain.Account(meta.PublicKey) == nil {
				w.made.UniqueAppend(meta.PublicKey)
			}
		}
	}
}

// run executes instructions as if their signers had signed, and at no fee.
func (w *world) run(does ...solana.Instruction) {
	const mostUnits = 1_400_000
	w.noteNew(does)
	w.chain.Setup(slices.Concat([]solana.Instruction{computeLimit(mostUnits)}, does)...)
}

// mint creates a token, and gives the maker plenty of it.
func (w *world) mint(label string, options guardtest.MintOptions) guardtest.Mint {
	options.Address = w.address(label)
	options.Authority = w.maker
	options.Decimals = 6
	mint := w.chain.NewMint(options)
	w.made.UniqueAppend(mint.Address)
	w.give(mint, w.maker, 10_000_000*token)
	return mint
}

// give mints tokens to owner's associated account, which it opens and returns.
func (w *world) give(mint guardtest.Mint, owner solana.PublicKey, amount uint64) solana.PublicKey {
	w.run(mint.CreateAccount(w.maker, owner))
	return w.chain.MintTo(mint, owner, amount)
}

// coin describes the mint that a launch is about to create.
func (w *world) coin(label string) guardtest.Mint {
	return guardtest.Mint{Address: w.address(label), Program: solana.TokenProgramID, Decimals: 6}
}

// table returns a lookup table of every account in the instructions that doesn't sign.
func (w *world) table(label string, does ...solana.Instruction) solana.PublicKey {
	var entries solana.PublicKeySlice
	for _, instruction := range does {
		for _, meta := range instruction.Accounts() {
			if !meta.IsSigner {
				entries.UniqueAppend(meta.PublicKey)
			}
		}
	}
	// The chain chooses a random address, so the table is copied to a fixed one.
	table := w.address(label)
	w.chain.SetAccount(table, *w.chain.Account(w.chain.NewLookupTable(entries...)))
	w.made.UniqueAppend(table)
	return table
}

// compile returns the offer's unsigned transaction, which is a legacy one unless it has tables.
func (w *world) compile(o offer) *solana.Transaction {
	if len(o.tables) == 0 {
		return w.chain.NewTransaction(w.wallet, o.does...)
	}
	return w.chain.NewTransactionV0(w.wallet, o.tables, o.does...)
}

// quote returns how the wallet's balance of an asset would change if it sent the instructions now.
func (w *world) quote(asset solana.PublicKey, does []solana.Instruction, tables ...solana.PublicKey) simulate.Change {
	w.t.Helper()
	simulator, err := simulate.New(w.chain.RPC(), simulate.Devnet)
	w.check(err)
	tx := w.compile(offer{does: does, tables: tables})
	effects, err := simulator.Simulate(w.t.Context(), simulate.Request{Wallet: w.wallet, Transaction: tx})
	w.check(err)
	index := slices.IndexFunc(effects.Changes, func(c simulate.Change) bool { return c.Asset == asset })
	if index < 0 {
		w.t.Fatalf("the instructions don't move %s", asset)
	}
	return effects.Changes[index]
}

// lands reports whether an instruction succeeds when one of the case's parties signs and sends it.
func (w *world) lands(party solana.PublicKey, instruction solana.Instruction) bool {
	_, err := w.chain.Send(w.chain.NewTransaction(party, instruction), keyOf(w.labels[party]))
	return err == nil
}

// keyAt reads an address out of an account's data.
func (w *world) keyAt(account solana.PublicKey, offset int) solana.PublicKey {
	return solana.PublicKey(w.chain.Account(account).Data[offset:])
}

// namesStranger returns a report of whether an account's data holds the stranger's address.
func namesStranger(w *world, account solana.PublicKey) func() bool {
	return func() bool { return bytes.Contains(w.chain.Account(account).Data, w.stranger[:]) }
}

// requireWritableSystem fails the test unless the offer loads the System program from a table, as writable.
func (w *world) requireWritableSystem(o offer) {
	const tableHeaderSize = 56
	for _, lookup := range w.compile(o).Message.AddressTableLookups {
		entries := w.chain.Account(lookup.AccountKey).Data[tableHeaderSize:]
		for _, index := range lookup.WritableIndexes {
			if solana.PublicKey(entries[int(index)*solana.PublicKeyLength:]) == solana.SystemProgramID {
				return
			}
		}
	}
	w.t.Fatal("no table loads the System program as writable")
}
