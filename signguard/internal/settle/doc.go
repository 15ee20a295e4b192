// Package settle sends signed transactions, and brings the ledger in line with what the chain says of them.
// A reservation is lowered only on the chain's word or on proof of expiry. An error from a node says nothing.
//
// # Who waits
//
// Floors are instructions that make the chain enforce a transaction's limits. A stock floor is an absolute balance, so
// any other transaction of the wallet's can break it. The guard never widens one to make room.
//
//   - A plain payment, whose bytes fix every amount and recipient: Beside any number of others.
//   - With relative floors, or with none: The same.
//   - With stock floors: Alone. It waits until all that was signed before has landed or expired. Later ones wait for
//     it, and so for those too.
//
// So a wallet makes about one transaction with stock floors a second. If yours makes many swaps, set "relative_floors =
// true".
//
// The queue is kept in the ledger, and holds across all guards that share it. Replicas take turns, and so do the
// identities of each. Between two transactions with stock floors, all the others that wait can go in together. A waiter
// asks the node nothing, and waits for as long as its context allows.
//
// A transaction that you sign with Sign and never send holds up the next one with stock floors for about a minute,
// until its blockhash has expired. Payments that the guard sends go on meanwhile, unless that transaction has stock
// floors itself. One that you sign on a durable nonce holds up nothing, since it never expires: send it when no stock
// floors are in flight.
//
// A second node must see the balances that the simulation saw, and the wallet's own payments keep changing those. After
// three disagreements a payment takes the wallet alone, so a busy wallet is slower with a second node.
//
// A process that dies keeps its place for 5 seconds, or its unused turn for 20. A clock that is set back holds neither
// for more than twice that. If it dies between a reservation and the record of its signature, that payment is "unknown"
// and counts as in flight until its blockhash has expired. With a local key it is then "failed", and its idempotency
// key can pay again.
//
// # When the wallet runs low
//
// Two payments can each pass a simulation and together need more than the wallet holds. The second would fail on the
// chain and cost its fee. So the guard counts what it has sent against the balance. A payment that may not fit waits
// for the others, and is then simulated again. What you send yourself, after Sign, is not counted until it has landed.
//
// Balances are all that the guard counts. Transactions that share the wallet can still clash over other state: of two
// that create the same account, the second fails. Create an associated account with CreateIdempotent, as "transfer"
// does.
//
// # Sending
//
// What is signed is sent every two seconds until it lands or expires, whether or not the caller still listens. The
// ledger keeps the signed bytes for that long, and Settle takes them up after a restart. operator.Open calls it at
// start. A freeze stops the sending, but can't recall a copy that a node already has.
//
// A transaction on a durable nonce never expires. The guard sends it for 90 seconds, and stock floors wait that long.
// After that it stays "unknown" and reserved until it is seen to land.
//
// If you build a guard with signguard.New, call guard.Close() before you close its ledger.
//
// All callers share one blockhash, for up to six seconds after the node gave it, and one request for up to 256
// statuses. A plain payment that opens no account is settled from its status alone. Any other takes one request for
// what it cost.
//
// Equal payments on one blockhash would be one transaction to the chain. The guard tells them apart by a few units of
// compute limit. Where it can't, the later ones wait for a newer blockhash. That is so if there is no room, if the
// policy narrows the Compute Budget program, or if the transaction has a price of its own and no limit. With a price
// and a limit, more units cost more, so they are added only as a priority fee would be: if it is asked for, and within
// its ceiling.
//
// # Priority fees
//
//	signguard.Request{Transactions: txs, Intent: intent, PriorityFee: true}
//
// wallet-server's "transfer" sets this. It applies where the guard holds every key, pays the fee and sends the
// transaction.
//
//   - The compute limit: The transaction's own, if it has one. Otherwise its simulation and a quarter more, and 40,000
//     units for each associated account that it may have to open.
//   - The price: What would have got into three quarters of the last 32 blocks, by "getRecentPrioritizationFees". For a
//     third party's program the node is asked about the writable accounts that the transaction lists itself.
//   - The most that is added: The policy's max_priority_fee, 0.001 SOL by default, and what the transaction leaves of
//     "overhead". Whoever approves is told the first.
//
// The fee is simulated, judged and counted against the budgets like any other. The outcome has PriorityFee and
// ComputeLimit. None is added in these cases:
//
//   - The node has no fee data, or doesn't answer in two seconds.
//   - The transaction names a price of its own. Units that floors add, or that tell it from an equal one, cost that
//     price.
//   - The transaction would be refused with it, and not without: the budget or the balance is nearly used up.
//   - A program does something else when instructions follow its own.
//
// The price is chosen once. A transaction that is outbid later is not signed again at a higher one, since both could
// land. It expires, is reported as "failed", and costs nothing.
//
// # Unknown outcomes
//
// A node that doesn't find a transaction has proved nothing: its history can have holes, and a provider's URL is often
// a pool of nodes. So an expired transaction's budget is freed only on one of two proofs.
//
//   - One reply from past the expiry doesn't have it, and the node's status cache still covers its whole life.: Up to
//     300 slots after it was checked: one to two minutes.
//   - None of the finalized blocks of its life has it, and each names the one before.: Later, from a node with history.
//     It takes about 150 "getBlock" requests.
//
// A second node is asked too. Both must be past the expiry and not have it, and either may give the proof. Without a
// proof the status stays "unknown" and the budget spent, and the nodes are asked again for a day. The budget also stays
// spent if the transaction uses a durable nonce, or if a custody service failed.
//
// A node that keeps no history still gives statuses and the first proof. It can't say what a landed transaction cost. A
// plain payment's bytes say that, and a failure costs its fee. Any other stays charged with all that was reserved, and
// is not compared with its intent.
//
//	signguard release                                          # lists them, with their signatures
//	signguard release --reason "not in the archive" 4f1c09ab   # frees one, on the record
//
// Look for the signature on a node with full history first. A release frees only the budget: the status stays
// "unknown", and paying again takes a new idempotency key.
package settle
