// Package rows spells every key and row of a ledger. It is the specification of version 1 of the format, which
// every later release must open: a key or a JSON name never changes, and a new member must be optional.
//
// # Keys
//
// Keys are printable ASCII and values are JSON. SCOPE is a cluster and a wallet, joined by a colon. ID is a SHA-256
// in hex. N is a number of 12 digits, and T is a time in seconds since 1970, spelled the same way.
//
//	proposal/ID                  [Proposal]; ID is the digest of its [Terms]
//	pending/SCOPE/IDENTITY/ID    when the proposal expires; it lists those that can be executed
//	key/SCOPE/DIGEST             [Retry]; DIGEST is of an identity and its idempotency key
//	ended/N, ended-count         in memory only: the ids of the latest proposals that ended unsigned
//	attempt/ID                   [Attempt]; ID is the digest of the message
//	open/SCOPE/T/ID              0; it lists the attempts that are not settled, oldest first
//	fill/SCOPE/ACCOUNT/ID        0; the attempt moves value into that token account
//	sweep/SCOPE/ACCOUNT/ID       0; the attempt closes it to someone else
//	turn/SCOPE                   [Turn]
//	spent/METER/T                what was charged in that second; METER is SCOPE/IDENTITY/UNIT
//	meter/METER                  a list of [Window]
//	bought/SCOPE/IDENTITY/MINT   the base units that were bought and not sold
//	cost/SCOPE/IDENTITY/MINT     [Cost]
//	freeze                       [record.Freeze]
//	frozen/IDENTITY              [record.Freeze] of one identity
//	halt/SCOPE                   [record.Halt]
//	policy/DIGEST                a policy that has been in force; see [PolicyKey]
//	source/SCOPE/DIGEST          see [SourceKey]
//	accepted/DIGEST              [Acceptance]
//	server/NAME                  [Server]
//	credentials/DIGEST           see [CredentialsKey]
//	audit/N                      [Link]
//	audit-head                   ["N","H"]: the number and hash of the last link
//	notices                      [Notices]
//	quota/NAME                   [Quota]
//	expiry/T/KEY                 0; the row KEY may be removed from T on
//	_seal/GROUP                  the checksum of a group of rows; see [Sealed]
//	_sealed                      [Stamp]
//
// # The states of an attempt
//
// An attempt is stored with its budget before its message is signed. Each arrow is one update of the ledger.
//
//	reserved ──► signed ──► landed or failed ──► settled at its real cost
//	   │            ├─────► settled as failed, at no cost: a node proved that it can't land
//	   │            ├─────► settled as reserved: it has expired, and its id can't be recognized
//	   │            └─────► expired: it can't land any more, and nothing proves that it didn't
//	   └──► removed: a local key failed, so no signature exists
//
// A reserved attempt whose process died, or whose custody service failed, stays until it has expired. With a local
// key it is then settled as failed, since no signature leaves before it is recorded. Otherwise it is settled as
// reserved. So is a landed or expired attempt of which the nodes have said no more for a day, and one that landed
// where no node keeps history. An operator can release the budget of one that is [Attempt.IsUnproven]. Nothing else
// lowers what an attempt is charged.
package rows
