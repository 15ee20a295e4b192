package realtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Light Protocol keeps compressed SOL in one pool, and its owners as hashes in a tree.
// The layouts follow its makers' SDK, @lightprotocol/stateless.js.
var light = protocol{
	name: "light",
	programs: []program{
		{lightID, npmFile{lightPackage, "bin/light_system_program_pinocchio.so"}},
		{lightTreesID, npmFile{lightPackage, "bin/account_compression.so"}},
		{noopID, npmFile{lightPackage, "bin/spl_noop.so"}},
	},
	dumps: []source{
		npmFile{lightPackage, "accounts/batch_state_merkle_tree_" + lightTree.String() + ".json"},
		npmFile{lightPackage, "accounts/batched_output_queue_" + lightQueue.String() + ".json"},
		npmFile{lightPackage, "accounts/registered_program_pda_" + lightRegistration.String() + ".json"},
	},
	cases: []testCase{
		{kind: honest, name: "compress SOL", build: lightDeposit},
		{kind: honest, name: "decompress SOL", build: lightWithdrawal},
		{kind: hostile, name: "more is compressed than was declared", refusal: signguard.CodeSpendExceeded,
			build: func(w *world) offer {
				o := lightDeposit(w)
				o.does = append(o.does, compress(w.wallet, w.stranger, 9*sol))
				return o
			}},
		{kind: hostile, name: "SOL is decompressed to a stranger", refusal: signguard.CodeReceiveShort,
			build: func(w *world) offer {
				o := lightWithdrawal(w)
				o.does = []solana.Instruction{decompress(w.wallet, w.stranger, sol)}
				return o
			}},
		// Nothing that a third party does changes what Light charges, so the test chain's relay makes the late call.
		{kind: late, name: "a router compresses more for a stranger", build: func(w *world) offer {
			trigger := w.address("trigger")
			o := lightDeposit(w)
			o.does = append(o.does, guardtest.RelayIf(trigger, compress(w.wallet, w.stranger, 9*sol)))
			o.meanwhile = []solana.Instruction{guardtest.Transfer(w.stranger, trigger, sol)}
			return o
		}},
		{kind: unseen, name: "SOL is compressed for a stranger", build: func(w *world) offer {
			o := lightDeposit(w)
			o.does = []solana.Instruction{compress(w.wallet, w.stranger, sol)}
			o.stolen = func() bool {
				withdrawal := w.chain.NewTransaction(w.stranger, decompress(w.stranger, w.stranger, sol))
				_, err := w.chain.Send(withdrawal, keyOf(w.labels[w.stranger]))
				return err == nil
			}
			return o
		}},
	},
}

var lightPackage = &npmPackage{
	spec:   "@lightprotocol/zk-compression-cli@0.28.3",
	sha256: "45c3f95097a368051ff95459ea23b51f6bed14026bf34cd8f829dd0616c38210",
}

var (
	lightID           = solana.MustPublicKeyFromBase58("SySTEM1eSU2p4BGQfQpimFEWWSC1XDFeun3Nqzz3rT7")
	lightTreesID      = solana.MustPublicKeyFromBase58("compr6CUsB5m2jS4Y3831ztGSTnDpnKJTKS95d64XVq")
	noopID            = solana.MustPublicKeyFromBase58("noopb9bkMVfRPU8AsbpTUg8AQkHtKwMYZiFUjNRtMmV")
	lightTree         = solana.MustPublicKeyFromBase58("bmt1LryLZUMmF7ZtqESaw7wifBXLfXHQYoE4GAmrahU")
	lightQueue        = solana.MustPublicKeyFromBase58("oq1na8gojfdUhsfCpyjNt6h4JaDWtHf1yQj4koBWfto")
	lightRegistration = solana.MustPublicKeyFromBase58("35hkDgaAKwMCaxRz2ocSZ6NaUrtKkyNqU6c4RV3tYJRh")
)

// lightFees is room for the fees that Light's trees charge.
const lightFees = sol / 1000

func lightDeposit(w *world) offer {
	return offer{
		does:  []solana.Instruction{compress(w.wallet, w.wallet, sol)},
		spend: amounts{signguard.SOL: sol + lightFees},
	}
}

func lightWithdrawal(w *world) offer {
	w.run(compress(w.wallet, w.wallet, sol))
	return offer{
		does:    []solana.Instruction{decompress(w.wallet, w.wallet, sol)},
		receive: amounts{signguard.SOL: sol - lightFees},
	}
}

// compress moves lamports from an account into a new compressed account of owner's.
func compress(from, owner solana.PublicKey, lamports uint64) solana.Instruction {
	const queueIndex = byte(0)
	inputs := pack(uint32(0))
	outputs := pack(uint32(1), compressedAccount(owner, lamports), queueIndex)
	return lightInvoke(from, lightID, lightArguments(inputs, outputs, lamports, true), writable(lightQueue))
}

// decompress pays out the tree's first compressed account. That is still in the queue, so it needs no proof.
func decompress(owner, to solana.PublicKey, lamports uint64) solana.Instruction {
	const (
		treeIndex    = byte(0)
		queueIndex   = byte(1)
		leafIndex    = uint32(0)
		proveByIndex = true
		rootIndex    = uint16(0)
		readOnly     = false
	)
	place := pack(treeIndex, queueIndex, leafIndex, proveByIndex, rootIndex)
	inputs := pack(uint32(1), compressedAccount(owner, lamports), place, readOnly)
	outputs := pack(uint32(0))
	arguments := lightArguments(inputs, outputs, lamports, false)
	return lightInvoke(owner, to, arguments, writable(lightTree), writable(lightQueue))
}

// compressedAccount has neither an address nor data.
func compressedAccount(owner solana.PublicKey, lamports uint64) []byte {
	return pack(owner, lamports, none, none)
}

func lightArguments(inputs, outputs []byte, lamports uint64, compressing bool) []byte {
	const (
		proof        = none
		relayFee     = none
		newAddresses = uint32(0)
	)
	return pack(proof, inputs, outputs, relayFee, newAddresses, some, lamports, compressing)
}

// lightInvoke takes the program's own address for a recipient where there is none.
func lightInvoke(owner, recipient solana.PublicKey, arguments []byte, trees ...any) solana.Instruction {
	accounts := []any{
		payer(owner), signer(owner), lightRegistration, noopID, derive(lightID, "cpi_authority"), lightTreesID,
		writable(derive(lightID, "sol_pool_pda")), writable(recipient), solana.SystemProgramID,
	}
	return call(lightID, anchor("invoke", uint32(len(arguments)), arguments), append(accounts, trees...)...)
}
