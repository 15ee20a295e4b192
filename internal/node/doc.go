// Package node calls a Solana JSON-RPC node through a solana-go client, and
// doubts what comes back: a missing, short or oversized answer is an error.
// No error holds the node's URL, which often carries an API key.
//
// # Retries
//
// A call has 30 seconds, or the caller's deadline if that is sooner. It waits at least as long as "Retry-After" asks,
// and fails at once if that is past the deadline.
//
//   - answers 429 or 5xx, says that it is unhealthy, or breaks the connection: tries up to 8 times in a row, over about
//     5 seconds.
//   - is behind the slot that was asked for: -32016, -32000 with words to that effect, or an answer for an older slot:
//     asks again until the deadline, with pauses of up to 0.6 seconds.
//   - can't be reached, answers another HTTP status, or sends a reply that is malformed or over 32 MiB: fails, unless
//     there is a fallback.
//   - refuses the request itself, as for bad parameters: fails with the node's message.
//
// No error holds the URL or its API key.
//
// # Fallback URLs
//
//	SIGNGUARD_RPC_URL=https://first.example/KEY
//	SIGNGUARD_FALLBACK_RPC_URLS=https://second.example/KEY,https://third.example/KEY
//
// In Go, set Config.FallbackRPCs.
//
//   - A call moves to the next URL after 3 tries or 5 seconds, or at once if retrying can't help. If no URL answers,
//     those that were only busy, slow or behind get the full retries above.
//   - A URL that failed goes to the end of the line for 30 seconds, and then has its place back.
//   - No URL is used until it has shown the cluster's genesis hash, and each shows it again every five minutes. A
//     server starts if any URL answers.
//   - A fallback on another cluster is never used, and "doctor" reports it as a problem. The first URL on another
//     cluster is an error, whatever the fallbacks say.
//   - A simulation and the account reads that it is compared with come from one URL. If that fails midway, the next one
//     is asked for all of them. So does each proof that a transaction never landed.
//
// A fallback is trusted as far as the first URL, so list only providers that you would use alone. It is no check on the
// first: that is the policy's second_node. A node that has stalled but still answers is noticed only by a call that
// asks for a recent slot.
//
// # Differences between providers
//
//   - A cap on the accounts in "getMultipleAccounts": After a refusal, in any wording and with any HTTP status, the
//     guard reads in pages of the size that the refusal states, or else of 5. If that works, it keeps the size for a
//     minute. A cap below 5 must be stated.
//   - Pages that come from different slots: All pages and the simulation must lie within 16 slots, or the check starts
//     again. On a node older than Agave 3, the simulation must be no older than the newest page.
//   - A cap on the accounts that "simulateTransaction" returns, below the transaction's own: The check fails with the
//     node's message. Two simulations would not describe one moment.
//   - Inner instructions in compiled form ("programIdIndex"): They are judged as parsed ones are.
//   - No transaction history (-32011): Payments work, and "doctor" warns. The node can't say what a payment really
//     moved, and forgets it after about two minutes. One that is still open by then stays unknown, unless a fallback
//     has history.
//
// # The client for a host's tools
//
// operator.Open returns Setup.RPC, a solana-go client with the guard's retries, fallbacks, timeout and size limit for
// every method. Its errors are one line long and hold no URL.
//
//   - A null or missing result is an error, except where a method may answer null. rpc.ErrNotFound and
//     rpc.ErrNotConfirmed come as usual.
//   - The node's refusal is wrapped. Find a "*jsonrpc.RPCError" or a "*jsonrpc.HTTPError" with errors.As: a type
//     assertion doesn't see it.
//   - RPCCallBatch sends its requests one by one, and their parameters must be lists.
//   - A reply may have about a million values.
//   - Two calls can reach two providers, and a request that failed may have taken effect before it is tried again.
package node
