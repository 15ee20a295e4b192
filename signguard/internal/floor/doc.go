// Package floor plans floors: instructions that the guard adds to a transaction, and that fail it on the chain
// unless the wallet ends within the intent. They hold where a program or a node lied to the simulation.
//
// There are two kinds. Stock floors bound the balance that an account ends with (stock.go), and relative ones bound
// its change (relative.go). Which accounts get one, how they share the slack and what that enforces is the same for
// both. Planning does no I/O.
//
// # Fixed transactions
//
// A plain payment does what its simulation shows, or fails. It gets no floors, and its bounds are enforced in every
// mode, whoever else signs or sends it, and in a batch. "enforce" and Intent.Floors still add floors if they can. The
// simulation must move every balance by exactly what the bytes state, so a node can't hide a transfer. The amount of
// rent is its word.
//
// It has no lookup table, and only these instructions:
//
//   - System Transfer, provided that the destination is no token account, mint, stake or nonce.
//   - Token or Token-2022 Transfer or TransferChecked, provided that both accounts are associated ones, and the
//     source's owner signs. If the destination is the wallet's, nobody else can spend from it or close it.
//   - The creation of an associated account, provided that no other party pays for one of the wallet's, and no lamports
//     lie at its address.
//   - Memo, Compute Budget.
//
// Wrapped SOL doesn't qualify. Nor does a mint with a transfer fee, a hook or a close authority, even a fee or a hook
// that is off, since its authority can switch that on. A payment in such a token needs floors, so "required" refuses it
// if another party pays the fee.
//
// Two things can still change before it lands:
//
//   - A recipient can close an account that the transaction opens idempotently, and so make the wallet pay its rent.
//     That rent is reserved. If the allowance and the intent have no room for it, the transaction doesn't count as
//     fixed.
//   - On the Token program, a recipient can give their associated account to someone else. The bound on recipients is
//     then not called enforced, unless the transaction also opens the account, which checks its owner.
//
// # Relative floors
//
// With "relative_floors = true", or "enforce --relative", Lighthouse notes each balance before the transaction's own
// instructions and checks its change after them. A deposit hides no theft, and the wallet's transactions don't break
// each other's floors. The transactions of a batch get them too, and share its slack.
//
//   - The wallet: The change in its lamports, and that it is not assigned or allocated.
//   - Each of its writable token accounts: The change in its amount, or in its lamports for wrapped SOL. Its owner,
//     mint and close authority. That it has no new delegate, and is not frozen.
//   - One that is opened idempotently: It is opened before the notes, so the same bounds hold whether or not another
//     transaction opened it first. One that ends closed, as for a swap of SOL, is also closed before them.
//   - One that is opened in any other way, or closed: It doesn't start with more tokens than it was simulated with.
//   - A writable address with no account, that could be an associated one of the wallet's: It still has none at the
//     start.
//   - A writable account that a profile knows: Each key of the wallet's in it stays, such as a Core NFT's or a
//     position's owner, or a pool's creator. The bounds list the accounts for which there was room. That stops no new
//     delegate, and no withdrawal from a position.
//
// The notes are an account of Lighthouse's. The wallet lends it about 0.001 SOL of rent for the length of the
// transaction. A transaction that names that account, or that writes or closes any of Lighthouse's memory, is refused.
//
// Moving funds between the wallet's own accounts is no spend, and relative floors that are already signed don't see two
// such moves: lamports into a token account that is not wrapped SOL, and anything into one that is not associated. A
// transaction that makes one is therefore alone in flight, and is refused in a batch or on a durable nonce. With
// "enforce", keeping it alone is up to you. Such a deposit by another party can still be taken. A single transaction
// that grants a power over one of the wallet's accounts is alone too, since it would fail the floors of the others.
//
// A transaction gets stock floors instead, and one of a batch gets none, if:
//
//   - Lighthouse is absent or not trusted, or the floors of all its accounts don't fit, or the wallet has less than
//     about 0.003 SOL to spare.
//   - It has the runtime verify a signature, since that names instructions by their place.
//   - It unwraps SOL that it needs from before, or is within its intent only with lamports that lie at the address of
//     an account that it opens.
//   - It opens an account of the wallet's inside a program, or idempotently for a mint that it creates.
//   - It fails, or does something else, with instructions before its own. A batch is then refused, and so is a
//     transaction that would lose an enforced bound, such as a pinned owner.
//
// Whoever builds a transaction can arrange most of these. "required" accepts stock floors, which pin no owner.
//
// # Stock floors
//
// These use only the System and token programs, so they work on every cluster.
//
//   - The wallet. Appended: A transfer to itself of the least that it may end with. Stops: A drain, Assign, Allocate.
//   - Each of its writable token accounts. Appended: Revoke, a transfer to itself of the least, "SetAuthority(close,
//     none)". Stops: A drain, a burn, a short delivery, a close, a new owner or close authority. A new delegate is
//     undone.
//   - One with a delegate, which is kept. Appended: The transfer, then "SetAuthority(close, none)" twice. Stops: The
//     same, but not a replaced delegate.
//
// The order matters: a thief who takes an account can make the wallet its delegate, and a delegate can transfer. The
// floor of an account that is not the associated one names its mint, since that address could be opened again for
// another.
//
// A token account from before rent was lowered holds more lamports than it needs, and a program could withdraw them. If
// the allowance doesn't cover that, the floors move them to the wallet, whose floor counts on them. That takes a token
// program with WithdrawExcessLamports, and doesn't work for wrapped SOL. Relative floors check such lamports in place.
//
// A stock floor is an absolute balance. A deposit that arrives before the transaction lands widens it by that amount.
// The guard can't prevent that, but it notices, and halts. If one arrives while the floors are being simulated, they
// are worked out again, unless it is SOL that fits in the unused overhead allowance. So tokens that arrive in every
// slot get a transaction refused, unless it is fixed or has relative floors.
//
// # When room is short
//
// The guard keeps the stock floors that fit, in this order:
//
//  1. The wallet's, if SOL must arrive or a third-party program is given both the wallet and the System program.
//  2. Those of accounts that must receive. If only the 15-byte transfer fits, it is added alone. That stops a sandwich
//     but no takeover, so the bound is not called enforced.
//  3. Those of other accounts that move, then the wallet's, then the rest.
//
// # What both kinds do
//
// The slack of an asset is how much worse than simulated it may end, within the intent. Its accounts share that in
// proportion to how far they move, so several accounts allow no more than one. In a sequence or a batch with a Receive,
// only the last transaction gets slack on what it spends.
//
// The original instructions keep their order, data, accounts and privileges. A compute limit is raised only as far as
// the floors need, and a higher fee must fit the allowance. The fee is taken from a simulation with the floors. The
// final bytes are simulated and judged before they are signed. If they fail that simulation the guard refuses. It
// doesn't go without, since a hostile program could arrange that.
//
// It also refuses if they do something else than the original did. A program can see what follows it: Candy Guard's bot
// tax takes its payment and mints nothing unless it comes last. The two simulations must make the same calls, and end
// the same if they are of one slot. If they are of two, amounts may differ by 1%, or by more once the original's own
// result is seen to move. Such a transaction can only be signed with no floors.
//
// # What is only simulated
//
// A bound is one limit of a transaction, such as on the SOL that leaves. Preview.Bounds, the receipt and the audit
// record list each, and say why if the chain doesn't enforce it. The preview's text names those that a person would
// count on. What an approved preview called enforced must still be so at execution. For a transaction that is not
// fixed:
//
//   - Everything: Another party signs; a batch that is not sequential, without relative floors; a durable nonce.
//   - An asset, and control: One of its accounts has no floor and holds more than the slack: no room (bytes, 64
//     accounts or 64 calls), a fee that would pass the allowance, and for stock floors frozen, paused,
//     non-transferable, memo required, or another party's close authority. Control is not enforced whatever it holds.
//   - An asset, and control: The transaction can write an account that the wallet controls without owning, such as a
//     stake, a mint or a vault's.
//   - A token: One of its accounts has a confidential balance.
//   - SOL: Its token accounts hold, or are sent, more lamports that no floor covers than the unused allowance and
//     slack. Below that, such lamports can be lost within the bound.
//   - Control: An account has a delegate, or is closed by a program rather than by a top-level instruction.
//   - Recipients: Always. Floors bound how much leaves, not where it goes.
//   - What comes later: Always: accounts created after the simulation, addresses derived by seed, lamports that others
//     put in a token account, and for stock floors all deposits.
//   - What is inside programs: Always, and so is an asset that is drawn from there. The control bound covers only
//     accounts of the stock programs, and the keys that relative floors pin.
//
// A node that hides a theft gains nothing against floors. One that also understates the starting balance lowers stock
// ones, and one that misreports a lookup table hides an account from them. With second_node, an independent node must
// agree on both.
//
// Package settle says how a transaction with stock floors waits for its turn.
package floor
