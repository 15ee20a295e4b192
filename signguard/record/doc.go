// Package record holds what a guard shows and keeps, and its words for them: the [Preview] and [Proposal] that a
// person approves, the [Receipt] of what became of one, and the audit [Record].
//
// None of them holds a secret, except where a field says so. Most programs use these names through package signguard.
//
// # Warnings
//
//   - A recipient is a token account, a mint or a program, unless it is a program's own address in that program's
//     transaction, as some pools' are.
//   - A recipient has no private key, and no third party's program runs, unless policy lists it as a recipient, a vault
//     or a tip account.
//   - A program can act for the wallet, and no profile explains how.
//   - More can leave than was simulated, or others gain more than the wallet pays.
//   - Others can freeze, pause, block or take back a token that arrives, unless it is a well-known mint, such as USDC.
//   - A token that arrives has a transfer fee, or the transaction never expires.
//
// If tokens go to an owner that the transaction doesn't name, the first check takes one more request. Propose, "check"
// and "enforce" make it, and Sign only when it asks someone. After Simulate, call FindNonWallets.
//
// # Failures
//
// A refusal as simulation_failed, and the receipt of a transaction that failed on the chain, name the cause: too little
// SOL for the fee, a payment or a new account; too few tokens, or none; a frozen account; a required memo; a transfer
// hook; slippage; or one of the guard's floors. Any other error is given with the program's last log line, in quotes. A
// program can fake a cause, so nothing is decided by one.
package record
