// Package doctor loads the settings as a server would, and says what it finds.
// It signs nothing, and neither creates nor writes a ledger.
//
// # What is checked
//
// It shows the wallet, its balance, the cluster, the limits in force, those that the chain enforces on vaults, the
// ledger and any freeze or halt. Each problem says how to mend it. A warning, such as for a freeze or for unattended
// spending with no budget, leaves the status 0.
//
// It builds a guard with the calls that a server makes, and runs an HTTP server's checks if SIGNGUARD_IDENTITIES_FILE
// is set. It is also a problem if the ledger can't be written, if a SQLite ledger's disk has less than 256 KiB free, or
// if the gate holds back unattended spending. For the gate it needs the server's program: --server PATH, or else the
// last one that started with this ledger. Without that, or if the server adds profiles to the policy, it ends with
// INCOMPLETE in place of SOUND, and status 0. It can't check a server's own settings and flags.
//
// It checks every row that holds a budget or a freeze, and leaves the audit chain to "audit --verify". It neither
// creates nor changes a ledger. --json prints "facts", "warnings", "problems" and, if true, "incomplete". With
// relative_floors, it says whether Lighthouse is immutable, matches the policy's pin, or is not used. --multisig
// ADDRESS… names the multisig of a Squads vault that it can't find.
//
// For PostgreSQL it sets default_transaction_read_only when it connects. Behind a pooler that refuses that parameter,
// point "doctor" at the database itself.
//
// # Vaults
//
// Addresses are shortened here.
//
//	Vault     AzPa…nzmg counts as part of the wallet
//	            it has a key of its own, which must sign for its SOL
//	            as a delegate, the wallet's key can take 200 USDC in all from account 4uNF…6zBi, which holds 5000 USDC
//	          DSYZ…ETCc counts as part of the wallet
//	            it is vault 0 of Squads multisig BQhY…RoGn, whose threshold is 2
//	            the wallet may not propose, vote or execute
//	            the wallet's key can send 2 SOL every 24 hours to anyone, with 1.5 SOL left (spending limit G6Hy…AffG)
//	            the wallet is the delegate of none of its token accounts
//
// The amounts of several lines add up. A warning leaves the exit status 0, so read each one.
//
//   - the chain holds the wallet's key to no limit: The hot key is the config authority, or its vote alone reaches the
//     threshold. Or it signs a token multisig alone, is a held token's permanent delegate, can close the vault's
//     wrapped SOL account, or is the listed address itself.
//   - the wallet's allowance covers all that account … holds: The allowance is no smaller than the balance.
//   - is a token account; is a Squads multisig's own account; holds nothing: The address is probably the wrong one.
//   - could not find out: The node refused or failed, or the vault belongs to a program other than Squads v4, or its
//     multisig was not found.
//
// No account links a Squads vault to its multisig. "doctor" searches for multisigs in which the hot wallet is the
// config authority, one of the first eight members, or one of a spending limit's first eight. For any other, pass
// --multisig ADDRESS. The search and the list of limits need a node that serves "getProgramAccounts". Signing doesn't.
package doctor
