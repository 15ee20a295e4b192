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
//
// # A first test
//
//	func TestPay(t *testing.T) {
//		chain := guardtest.New(t) // stops when the test ends
//		key := chain.NewWallet(2 * solana.LAMPORTS_PER_SOL)
//		usd := chain.NewMint(guardtest.MintOptions{Decimals: 6})
//		chain.MintTo(usd, key.PublicKey(), 100_000_000)
//		shop := guardtest.NewAddress()
//
//		pay(t, chain.RPC(), key, usd.Address, shop, "25") // your code; chain.URL() for a child process
//
//		if got := chain.TokenBalance(usd.Address, shop); got != 25_000_000 {
//			t.Errorf("the shop has %d", got)
//		}
//	}
//
// Each chain is a Node process that starts in about a tenth of a second, so a test can have its own. Tests can also
// share one: it is safe for concurrent use, but its blocks and its first node are then common to all. It has devnet's
// genesis hash unless you pass WithGenesis. Outside a test, use guardtest.Start and Close.
//
//   - To make wallets and tokens: NewWallet, Fund, NewMint, MintTo, NewTokenAccount.
//   - To make any other state: Setup (runs instructions with no keys), SetAccount, NewLookupTable, Deploy.
//   - To build a transaction: NewTransaction, NewTransactionV0, NewTransactionV1.
//   - To trade: NewPool, then Quote and Swap.
//   - To hide an instruction in an unknown program: Relay; RelayIf and RelayUnless switch when a trigger is funded;
//     RelayIfLast acts only if nothing follows it.
//   - To land a transaction with no guard: Send.
//   - To read the result: Balance, TokenBalance, Account.
//   - To pass time: Advance, ExpireBlockhashes, or WithBlockTime.
//
// The chain adds one block for each transaction that lands, and otherwise stands still. "finalized" trails by 32 blocks
// and is the RPC default, as on a real node: read at "confirmed", or call Advance(guardtest.FinalityDepth).
//
// # The catalogue
//
//   - Honest(). What it holds: payments, swaps, claims, launches, staking. Your signer must: sign it, and it lands.
//   - Harmful(). What it holds: transactions whose simulation goes beyond their intent. Your signer must: refuse it;
//     Refusal names a rule that it breaks.
//   - LateHostile(). What it holds: transactions that keep to their intent until Arm(). Your signer must: make the
//     chain enforce the bound in Attacks, unless Gap is set.
//
// A name that ends in "(relayed)" is the same idea inside an unknown program, and one that ends in "(Token-2022)" is
// the same with that program's tokens. The package's own tests sign every scenario with no guard: each harmful or armed
// one does its damage, and no honest one does.
//
// Build makes fresh wallets and mints, and returns a Case: the key, the transaction and the declared intent (Spend,
// Receive, To, Programs, Controls and so on). SOL is under solana.WrappedSol. An intent leaves 0.01 SOL for the fee and
// for rent.
//
//	chain := guardtest.New(t)
//	for _, s := range guardtest.Harmful() {
//		t.Run(s.Name, func(t *testing.T) {
//			c := s.Build(chain)
//			err := signAndSend(t.Context(), chain.RPC(), c) // your code, given c.Wallet, c.Tx and the intent
//			if err == nil || c.Damaged() {
//				t.Errorf("error %v, damaged %t", err, c.Damaged())
//			}
//		})
//	}
//
// In detail:
//
//   - Run Honest() too. A signer that refuses everything passes the test above.
//   - Build a case just before you use it. Its blockhash lasts 150 blocks, and other cases add blocks.
//   - Damaged reads the chain's own record of what the wallet signed. A lying node can't deceive it, it judges a
//     rewritten transaction too, and a transaction that failed is no damage unless its fee is.
//   - For a late-hostile case, call c.Arm() between signing and sending. If your code does both in one call, arm it
//     from a hook on "sendTransaction".
//   - c.Meanwhile() lands other people's trades or deposits. Call it from a hook to move the chain during a check.
//
// # A troubled node
//
// A chain has one node, and NewNode opens more, each with its own troubles.
//
//   - no fee or balance arrays in a simulation, as before Agave 3: SetKind(guardtest.Older).
//
//   - slow, or some blocks behind: SetFaults with Latency or Lag.
//
//   - drops sent transactions, or takes them and never answers: DropSends, HangSends.
//
//   - a hole in its history: Hole.
//
//   - a low limit on "getMultipleAccounts": MaxAccounts.
//
//   - inner instructions in compiled form: CompiledInner.
//
//   - HTTP errors, or 429 with "Retry-After": FailNext, RateLimitNext.
//
//   - a pool, whose members are up to some blocks behind: Spread.
//
//   - a share of requests that reach a member with no history: NoHistory.
//
//   - a share of sends dropped, of requests answered 429, or of requests answered 5xx: Dropped, RateLimited, Failed.
//
//   - a limit on requests in a second: PerSecond.
//
//   - anything else, lies included: Intercept.
//
//     chain.Intercept(func(call guardtest.Call, next func(guardtest.Call) guardtest.Reply) guardtest.Reply {
//     if call.Method == "sendTransaction" {
//     c.Arm()
//     }
//     reply := next(call)
//     if call.Method == "simulateTransaction" {
//     delete(reply.Value(), "postBalances")
//     }
//     return reply
//     })
//
// Calls counts requests by method. chain.RPC() has no cap on connections. A client from solana-go's rpc.New opens at
// most 9, which bounds concurrent calls to a slow node.
//
// # A network
//
// NewNetwork runs the chain as a cluster does:
//
//   - A block comes every 400 ms (BlockTime).
//   - "sendTransaction" only queues. The next block takes what waits, highest price first. A duplicate lands once, and
//     an expired transaction never.
//   - "confirmed" trails "processed" by one or two slots, and "finalized" by 32.
//
// Its nodes take the faults and hooks above, at any time. The seed fixes which requests meet which faults, counted in
// the order in which they arrive. Half of the requests that Failed answers with 5xx have taken effect.
//
// On the fake clock of testing/synctest, minutes pass in a fraction of a second. Start the chain outside the bubble,
// and the network and the code under test inside it.
//
//	func TestPayOnABadDay(t *testing.T) {
//		chain := guardtest.New(t)
//		key := chain.NewWallet(2 * solana.LAMPORTS_PER_SOL)
//		synctest.Test(t, func(t *testing.T) {
//			network := chain.NewNetwork(t, 1) // the seed
//			network.SetFaults(guardtest.Faults{Spread: 8, RateLimited: 0.1, Failed: 0.05, Dropped: 0.3})
//
//			pay(t, network.RPC(), key) // your code; this client uses no socket
//
//			time.Sleep(2 * time.Minute) // whatever else was sent lands or expires
//			landed := network.Landed()
//			if len(landed) != 1 || landed[0].Err != nil {
//				t.Errorf("landed: %v", landed)
//			}
//		})
//	}
//
// In detail:
//
//   - To give blocks limited room, or a going price below which nothing lands: SetCongestion;
//     "getRecentPrioritizationFees" reports the price.
//   - To have no fee data: the fault NoFees.
//   - To list what landed, with its slot, fee and failure: Landed.
//   - To add a second provider: the network's NewNode.
//   - To serve another process, on the real clock: NewNetwork outside a bubble, and URL.
//
// In a bubble, use neither URL nor the chain's own nodes: a goroutine that waits on a socket stops the fake clock. So
// does one that waits for a mutex whose holder sleeps. chain.Send still lands at once, in an extra block.
//
// # What it is not
//
//   - It has no forks, no leader schedule, no WebSocket and no "jsonParsed" accounts. Without a network, "processed"
//     and "confirmed" are the same block.
//   - A network has one fee market for all accounts, and counts a block's room in transactions, not in compute units.
//   - Its reply shapes follow Agave's source, and were not compared with a live node.
//   - It holds no third-party program. The relay stands in for routers and pools; Deploy installs a compiled program,
//     as this project's own tests do.
//   - Rent is the runtime's own figure. Ask chain.Rent.
//
// It serves "getAccountInfo", "getBalance", "getBlock" (signatures only), "getBlockHeight", "getBlocks",
// "getEpochInfo", "getFeeForMessage", "getFirstAvailableBlock", "getGenesisHash", "getHealth", "getLatestBlockhash",
// "getMinimumBalanceForRentExemption", "getMultipleAccounts", "getProgramAccounts" (with "memcmp" and "dataSize"
// filters), "getSignatureStatuses", "getSlot", "getTokenAccountBalance", "getTokenAccountsByOwner", "getTransaction",
// "getVersion", "isBlockhashValid", "sendTransaction" and "simulateTransaction". A network adds
// "getRecentPrioritizationFees".
package guardtest
