// Package guardtest is a local Solana chain, and a catalogue of honest and
// hostile transactions to run on it.
//
// A [Chain] executes transactions with Agave's runtime and the real System,
// Token, Token-2022, Associated Token, Memo, Stake and lookup-table programs,
// and answers JSON-RPC on loopback. Its [Node] can be old, slow, rate-limited,
// behind or dishonest on request.
//
//	chain := guardtest.New(t)
//	key := chain.NewWallet(2 * solana.LAMPORTS_PER_SOL)
//	client := chain.RPC() // hand this, or chain.URL(), to the code under test
//
// A [Network] runs the chain as a real cluster does, with timed blocks, a mempool
// and trailing commitment. It can run on the fake clock of testing/synctest.
//
// [Honest], [Harmful] and [LateHostile] list the catalogue. [Scenario.Build] sets
// one up on a chain, and [Case.Damaged] says what signing it did.
//
// The runtime is the npm package litesvm, so Node.js 20 or newer must be on
// PATH, on Linux or macOS. The first use installs a pinned version into the
// user's cache directory.
//
// Helpers that set up or read state return no error. They panic if the runtime
// rejects what they were asked for, which is a mistake in the test. What they
// set up takes no block, and shows at once at every commitment level.
//
// The package imports nothing of the guard, so it can judge any signer.
package guardtest
