// Package policy says what may be signed: the caller's [Intent], the operator's [Policy], and the table of rules
// that holds a transaction's effects to both.
//
// It does no I/O, and reads no clock. Whatever a verdict needs from outside is fetched first and passed in, so equal
// input always gives an equal verdict. Most programs use its names through package signguard.
//
// # What counts as an effect
//
// Package "simulate" compares every writable account before and after a simulation, so it makes no difference which
// program changes a balance. signguard.Judge then applies these rules.
//
//   - SOL: The wallet's lamports, its wrapped SOL and the lamports in its token accounts are one asset, so wrapping is
//     no spend. Net outflow is at most Spend, to the lamport. Staking is spend.
//   - Tokens: Token and Token-2022, summed by mint over all of the wallet's accounts. A mint that is not named may not
//     leave. Burning is spend.
//   - Shared accounts: Value that moves into an account of the wallet's that someone else can close or spend from is
//     spend. So are tokens, where that party could close the empty account and open the address again. It counts as
//     received only in the associated account, where only the wallet can have set a delegate.
//   - Overhead: Apart from Spend, up to 0.01 SOL for the network fee, the rent-exempt minimum that the wallet pays for
//     new data accounts, and the fixed fees that profiles name. What passes that draws on Spend. Tips, and lamports to
//     a bare address, are spend.
//   - Rent that another party can reclaim: It is overhead only if they receive approved value in the same transaction,
//     or it is the one account that takes a new mint's supply, or a profile calls it the protocol's own.
//   - Least received: Net inflow is at least Receive; for SOL, before overhead. Not every inflow counts.
//   - Recipients: The listed owners must gain all that leaves, less a mint's transfer fee and the tips that policy
//     lists. For SOL a listed account will do too. The account must be listed wherever either of two parties could take
//     what it gets.
//   - Control: An approval that leaves someone an allowance, even the one that they had, since it restores what they
//     spend meanwhile. A new owner or close authority, an assigned or allocated wallet, and a mint, freeze, extension,
//     stake, nonce or upgrade authority that passes on. Also minting from an existing mint, freezing, changing a mint's
//     settings and writing a program. Each needs an exception in both intent and policy. An allowance that is granted,
//     and used up in stated amounts, is none.
//   - The wallet's other powers: What its signature moves out of accounts that it controls without owning is spend: as
//     delegate, permanent delegate, multisig member, seed base, stake, nonce or fee authority. What it moves to itself
//     nets to zero. That meets Receive only if nothing leaves, no third-party program runs, and nobody else can empty
//     the account first.
//   - New mints: A mint that the transaction creates is free to set up.
//   - Hidden balances: Withheld fees and excess lamports are measured. A change to a confidential balance, or to an
//     unknown extension, is refused.
//   - Time: A durable nonce is refused unless policy allows it.
//   - Programs: Top-level programs must be listed. Policy can narrow one to instructions by prefix, and hold inner
//     calls to the list. A token Batch counts as its parts.
//   - Inside programs: A profile turns what a program does with the wallet's positions, NFTs, roles and vaults into the
//     effects above. An instruction with none is not checked, apart from two tripwires. The preview says so, and
//     Effects.Unchecked lists those programs.
//
// Two transactions that each spend nothing can empty a wallet: one moves SOL into its own token account, and the other
// closes or sweeps that account to a stranger. Closing it to the wallet does too, unless it is the associated account:
// a stranger may have the key of its address. So the guard refuses the second of such a pair, as "unmeasurable", while
// the first can still land.
//
// Amounts follow the mint's decimals. A display multiplier shows only in the preview.
//
// # Inflows that may not come
//
// A transaction lands later than it is simulated, in a state that others chose. So the guard replays its calls, and
// sorts what arrives by who decides the amount. Where a floor enforces an asset's bound, all of it counts. Otherwise:
//
//   - An amount that a top-level instruction states. Example: A market maker's transfer. The intent: Counts it. Caps,
//     budgets, thresholds and the operator's recipients: Count it.
//   - Any other amount, through stock programs. Example: Another party's account is closed, swept or handed to the
//     wallet. The intent: Leaves it out. Caps, budgets, thresholds and the operator's recipients: Leave it out.
//   - A listed program's payout. Example: A swap's output, a claim, a loan. The intent: Counts it, as a forecast. Caps,
//     budgets, thresholds and the operator's recipients: Count what would leave without it.
//
// The same goes for a recipient: what another party can take back doesn't count as reaching them, with or without
// floors.
//
// Say that a program lends 9 SOL, and a top-level transfer pays 9 SOL back. That meets an intent to spend nothing. It
// needs a cap of 9 SOL, reserves 9 SOL, and its preview warns that up to 9 SOL can leave. If the program takes the
// repayment itself, it is set against the payout. The exception is a policy that wants floors, with a transaction that
// has none for that asset: then what programs take counts too, up to the starting balance. A route through a token that
// the wallet holds then needs a cap for that token.
//
// Rent can fall on the wallet late, as when a recipient closes the token account that the transaction would otherwise
// find open. Without a SOL floor, and always for a fixed transaction, that rent is reserved too. For parties who are
// not being paid, what passes the allowance must fit the cap.
//
// signguard.Judge judges a transaction as it is, with no floors. Effects that were read from JSON have no calls, so it
// refuses them under a policy that narrows one of their programs or lists inner calls.
//
// # Actions
//
// An intent can say what a tool is for. A swap tool then can't be made to withdraw, even to the wallet.
//
//	signguard.Intent{Spend: halfASol, Receive: atLeast70USDC, Actions: []signguard.Action{signguard.ActionSwap}}
//
// The actions are "swap", "launch", "mint", "deposit", "withdraw", "claim", "transfer", "burn", and "manage" for any
// other use of a power. With Actions, no other explained action may occur, and nothing opaque.
//
//   - Upkeep, such as opening a tick array, goes with every action. So do the steps that a program takes within its own
//     action, such as the metadata of a launch.
//   - "withdraw" includes "claim", since a position can't be closed with its fees in it.
//   - Actions don't cover the stock programs. Spend and To hold those.
//   - Jupiter's "route" hands the wallet to each market, so a market with no profile is opaque. Its routes with shared
//     accounts don't.
//
// # Opaque instructions
//
// An instruction is opaque if its program has no profile, or if it doesn't fit the profile, as after an upgrade. The
// preview says that it was not checked.
//
//   - "allow", the default: It is signed if the rest passes.
//   - "ask": A person must approve, whatever the amount.
//   - "refuse": It is refused as opaque_instruction.
//
// Two tripwires apply in every mode, and to explained instructions too.
//
//  1. An account that named the wallet, in its first 1,024 bytes, names it no longer. That is a control effect of kind
//     "role", unless the account is closed and its lamports come to the wallet.
//  2. In some asset, owners with private keys whom the intent doesn't list gain more than the wallet and the other
//     signers pay out, plus 5% of all that moves.
//
// A careful thief can avoid both, by paying a program's address, by passing a payout through the wallet, by staying
// under the 5%, or by moving what a program only keeps count of. Where that matters, use "refuse" or Actions.
package policy
