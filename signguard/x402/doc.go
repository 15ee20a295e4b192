// Package x402 pays for HTTP requests through a guard, by versions 1 and 2 of x402's "exact" scheme.
//
// What a seller asks is a claim. The payment is built here, on a blockhash from the wallet's own node, and the guard
// holds its origin, token, amount and payee to the policy like any other. One request makes at most one payment.
// A signed payment can be spent until it expires, whatever the seller answers, so it counts against the budgets until
// the chain shows that it landed or never will: see [signguard.Guard.Settle].
//
// There are three ways in. [Payer.Transport] serves an [net/http.Client], [Payer.Signer] the official Go client, and
// [Payer.Get] a tool whose URL comes from a model.
package x402
