// Package signguard decides whether a Solana transaction or message may be
// signed, and signs it.
//
// A [Guard] holds the key. It simulates each transaction, and signs only if the
// effects are within the caller's [Intent], and the intent is within the
// operator's [Policy]. Its budget is reserved, and its audit record written,
// before the signature exists. What can't be decoded, simulated or recorded is
// not signed, and no option skips a check.
//
// [Guard.Sign] replaces a wallet's call to tx.Sign. [Guard.Propose] and
// [Guard.Execute] put an approval between the request and the signature, then
// send the transaction and follow it. [Guard.SignMessage] and [Guard.Login]
// sign login challenges, and never a transaction that poses as one.
//
// An intent that a model or a quoting API supplied is only a claim. The policy,
// or a person who reads the [Preview], is what makes it safe.
//
// To verify that nothing is signed unchecked, start at pipeline.go. The rules
// themselves are a table in package policy.
package signguard
