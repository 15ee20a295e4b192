// Package realtest holds only tests. They run the guard on deployed third-party
// programs: live where the makers publish the program on npm, and otherwise
// against recorded node replies. What follows says how to add a case
// and how to remake the recordings.
//
// # Kinds of case
//
// "go test ./signguard/internal/realtest" runs the guard on deployed third-party programs: it checks a transaction,
// adds floors and signs, on both kinds of node. The cases are model-written and model-labelled. They aim at weak spots,
// so they are a sample and no forecast.
//
//   - "honest". With no guard: lands and does no harm. With the guard: is signed with floors, and lands.
//   - "hostile". With no guard: does harm. With the guard: is refused.
//   - "late". With no guard: does harm, since someone acts between signing and landing. With the guard: is signed, and
//     its floors stop the harm.
//   - "barred". With no guard: is rejected by the chain, as a thief with a vault's hot key is. With the guard: is not
//     signed.
//   - "stale". With no guard: fails, since its price is no longer to be had. With the guard: is refused, with slippage
//     as the cause.
//
// Harm is read from the chain, not from the guard: more left or less arrived than the intent allows, or an item, a role
// or a deposit went to a stranger. The wallet's stakes and listed vaults count as its own. An honest case marked
// "inside" moves what no floor can hold.
//
// # What is run
//
//   - Light's system and compressed token programs, live: npm package "@lightprotocol/zk-compression-cli" 0.28.3.
//   - Jupiter v6, Meteora DLMM: MeteoraAg/zap-program.
//   - Jupiter v6 with its v2 routes: MeteoraAg/damm-v2.
//   - Meteora DAMM v2 and Dynamic Bonding Curve: MeteoraAg/dynamic-bonding-curve-sdk.
//   - Orca Whirlpools: "orca-so/whirlpools".
//   - Raydium CPMM: metaDAOproject/governance.
//   - Raydium CLMM: ACNoonan/solana-clmm-raydium.
//   - Raydium AMM v4: "uncx-network/raydium-amm-lp-locker".
//   - pump.fun: mtfuji25/pf-router.
//   - Metaplex Core: "dephy-io/dephy-id-v2".
//   - Metaplex Token Metadata: MeteoraAg/meteora-invent.
//   - Metaplex Bubblegum: URvesh109/bubblegum-cpi.
//   - The SPL stake pool, also at an address with no profile, and Marinade: "igneous-labs/sanctum-router-sdk".
//   - Lighthouse, for relative floors around DAMM v2 and Core: "solana-foundation/kora".
//   - Squads v4: cavemanloverboy/multigrind.
//
// All but Light are replayed, and their builds are test fixtures in those GitHub repositories. Each protocol's Go file
// lists its cases, and pins its builds by SHA-256 and by version or commit. The table of profiles says what a build
// doesn't cover.
//
// Live cases run on a local chain in every test run. The first run downloads the package (7 MB) with "npm pack" into
// "signsafe" in your user cache directory. It installs no dependency and runs no script.
//
// Replayed cases are for programs that can't be shipped here. A recording in "testdata" holds each case's transaction
// and intent, the node's replies, the bytes that the guard signed, and what those and the unguarded transaction did on
// the real program. The test runs today's guard against the replies. It fails if the guard makes a request that was not
// recorded, or signs other bytes than the ones that landed.
//
// A recording holds no program's bytes, and no data of an account that its case didn't create, apart from the local
// chain's sysvars, its wrapped SOL mint and the loader's header for Lighthouse. A test checks both. In the files, a
// string such as "#1a2b3c4d" stands for the value of that name under "shared".
//
// # Remaking the recordings
//
// Remake them when you change a case, or what the guard asks or signs. Clone each of the repositories above to
// "FOLDER/OWNER+NAME/repo", such as "FOLDER/MeteoraAg+zap-program/repo", and give FOLDER as an absolute path:
//
//	PROGRAM_REPOS=FOLDER go test ./signguard/internal/realtest -record
//
// Add -run TestRecordedPrograms/pump to remake one protocol. A case that misses its expectation is still recorded, and
// then fails in every replay. Keys are fixed, but blockhashes and timestamps differ in each remake. The programs belong
// to others: commit none of them.
//
// # Relative floors
//
// With PROGRAM_REPOS set, more tests run on Lighthouse itself, and without it they skip. They land 20 swaps that were
// signed together, and a batch, and they run the catalogue's honest and late transactions with relative floors. A
// benchmark has 64 callers swap with floors off and then with relative ones.
//
// # Adding a case
//
// Add an entry to a protocol's "cases", and remake its recording. "build" gets a fresh chain with the programs
// deployed, and returns the instructions and the intent.
//
//	{kind: late, name: "a sale with no price limit is front-run", build: func(w *world) offer {
//		curve := launchedCurve(w)
//		o := curve.sale(w)
//		o.does = curve.sell(w.wallet, pumpLot, 0)
//		o.meanwhile = curve.sell(w.maker, 10*pumpLot, 0)
//		return o
//	}},
//
// Make state with w.run, w.mint and w.table, which note the accounts as the case's own. A new protocol is one file and
// an entry in "recordedProtocols" or "liveProtocols".
//
// # Limits
//
//   - No build was compared with mainnet. pump.fun's takes fewer accounts than today's, and those of Squads and
//     Whirlpools run at other addresses than users meet.
//   - Instructions are laid out by the tests. None comes from a protocol's API.
//   - A replay runs no program and no "build" function. Its landings are those of the last remake, and an edit to
//     "build" has no effect until the next.
//   - The chain stands still while the guard checks a case. Only the benchmark has a busy pool.
//   - Light's late case needs the local chain's relay to make the hostile call.
//   - Only the live cases let the guard send. The others are signed for the test to send.
package realtest
