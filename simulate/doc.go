// Package simulate reports what a Solana transaction would do to a wallet.
// It states facts only: it holds no key and applies no policy.
//
// A [Simulator] runs the transaction on an RPC node and compares every writable
// account before and after, so it sees what happens inside programs that no
// decoder knows. It reads legacy, v0 and v1 transactions. A missing, short or
// inconsistent answer from the node is an error, never a zero.
//
// What a third-party program holds for the wallet, such as a position, is in
// [Effects] only as far as package profile explains that program. Nothing shows
// what a program would do at a later moment.
//
// # One moment
//
// If "before" and "after" came from different moments, a deposit between them could hide a drain.
//
//   - Newer (Agave 3 on). Method: The simulation reports the balances that it started from. Authorities are read beside
//     it, at most 16 slots apart. Round trips: 1.
//   - Older. Method: Accounts are read before and after the simulation. If a block came between them, and one of them
//     is of the simulation's block, that one counts. Otherwise, if what the wallet controls moved, it tries again, 8
//     times in all. The change of anyone else's busy account is taken from the simulated transfers. Round trips: 3.
//
// A small race remains on newer nodes. If an authority changes between the read and the simulation, the guard compares
// with the wrong start: a transaction that restores a stake's authority which was replaced a moment before looks like
// no change.
//
// Lookup tables cost one more round trip until they are known, and on an older node every time. So does a token that
// moves while neither the intent nor the transaction names its mint.
//
// # What is checked of the node
//
// Its cluster, by genesis hash. That no field is missing and no list is short. That balances and the fee add up, and
// agree with the returned accounts and lookup tables. That the transfers, approvals and changes of authority which the
// top-level instructions plainly state do show. Anything else is an error, never a zero. HTTP 429 and 5xx are retried
// within the caller's deadline, honouring "Retry-After".
package simulate
