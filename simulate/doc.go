// Package simulate reports what a Solana transaction would do to a wallet.
// It states facts only: it holds no key and applies no policy.
//
// A [Simulator] runs the transaction on an RPC node and compares every writable
// account before and after, so it sees what happens inside programs that no
// decoder knows. It reads legacy, v0 and v1 transactions. A missing, short or
// inconsistent answer from the node is an error, never a zero.
//
// [Effects] can't see value that is kept inside a third-party program, such as
// a lending position, nor what a program would do at a later moment.
package simulate
