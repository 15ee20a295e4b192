// Package profile holds what known programs' instructions mean.
//
// A program that is given the wallet's signature can reach whatever the wallet holds there, such as a position, an NFT
// or a role, and no balance shows that. A profile is a text file that says what each instruction does with it. Those
// in this package's programs folder are always in force. An operator can add others, in the format below.
//
// # What a profile makes visible
//
//   - An item leaves or is burnt: an NFT of any kind, or a position: A spend of 1 of the asset that its address names.
//     Whoever gets it is a recipient. Closing one's own position, with the proceeds to the wallet, is no spend.
//   - Value comes out of the wallet's position or fees: It was the wallet's already. What reaches anyone else is spend,
//     even if it passes through the wallet. What stays never offsets a spend, and meets Receive only if nothing leaves.
//   - A vault that policy lists: It is part of the wallet. Moving value between the two is nothing, and what leaves
//     either is spend.
//   - Any other vault: Drawing on it is as from a position. Paying into it is spend, since anyone can give the wallet a
//     role in a vault of theirs.
//   - The wallet pays, and someone else is credited or made the owner: They must be in To, even if the intent lists
//     nobody else. So must the other creators of an NFT that the wallet issues.
//   - An exchange pays the wallet, which passes the proceeds on: Past 5% of them, they must be in Spend or reach To,
//     unless Receive says how much must stay. For SOL, what is left of the overhead allowance may go too.
//   - A stake pool pays into a stake account that ends as the wallet's: It arrives, and meets Receive.
//   - A role or a delegate passes on, or a position is locked: A control effect of kind "role" or "lock". A change of a
//     multisig's rules is one of kind "settings".
//   - A protocol's fixed fee, or the rent of its new accounts: Overhead. Past the allowance it is spend, and the
//     refusal says how much to declare.
//
// To let an item leave, name it in max_spend with the amount "1", or set items_with_approval.
//
// Where To is given, all that leaves must reach it. A deposit or a swap for a friend must therefore list the pool as
// well. Otherwise a stranger's pool could keep the payment and give the friend dust. The rent and fixed fees of
// explained instructions need no recipient, if the intent names Actions or someone whom they credit.
//
// # The shipped profiles
//
// Each file in simulate/profile/programs names the IDL or source that its facts come from, and the instructions that it
// leaves out. Those are nearly all for the makers' own keys. A name stands for the production address only.
//
//   - "jupiter". Program: Jupiter v6. Instructions explained: 19. Tested against: Two builds, one with the v2 routes.
//   - "meteora-dbc". Program: Meteora Dynamic Bonding Curve. Instructions explained: 27. Tested against: A build.
//   - "meteora-damm-v2". Program: Meteora DAMM v2. Instructions explained: 25. Tested against: A build.
//   - "meteora-dlmm". Program: Meteora DLMM. Instructions explained: 58. Tested against: A build.
//   - "orca-whirlpool". Program: Orca Whirlpools. Instructions explained: 63. Tested against: The build of the
//     immutable deployment.
//   - "raydium-cpmm". Program: Raydium CPMM. Instructions explained: 7. Tested against: A build.
//   - "raydium-clmm". Program: Raydium CLMM. Instructions explained: 22. Tested against: A build.
//   - "raydium-amm-v4". Program: Raydium AMM v4. Instructions explained: 7. Tested against: A 2024 build, on a pool
//     that the test writes; not "initialize2" or the v2 swaps.
//   - "pump-fun". Program: pump.fun. Instructions explained: 24. Tested against: A 2024 build; today's layouts only
//     against the IDL and sampled mainnet calls.
//   - "pump-swap". Program: PumpSwap. Instructions explained: 19. Tested against: No build: the IDL and sampled mainnet
//     calls.
//   - "pump-fees". Program: pump.fun's fee sharing. Instructions explained: 7. Tested against: No build: the IDL.
//   - "metaplex-core". Program: Metaplex Core. Instructions explained: 39. Tested against: A build; not groups.
//   - "metaplex-token-metadata". Program: Metaplex Token Metadata. Instructions explained: 42. Tested against: A build.
//   - "metaplex-bubblegum". Program: Metaplex Bubblegum. Instructions explained: 34. Tested against: A build with the
//     V1 instructions only.
//   - "spl-stake-pool". Program: The SPL stake pool. Instructions explained: 26. Tested against: A build.
//   - "marinade". Program: Marinade. Instructions explained: 28. Tested against: A build; not its stake account deposit
//     or withdrawal.
//   - "squads-v4". Program: Squads v4. Instructions explained: 36. Tested against: The 2024 staging build; not batches
//     or buffers.
//   - "light". Program: Light's system program. Instructions explained: 5. Tested against: Its makers' npm package.
//   - "light-token". Program: Light's compressed tokens. Instructions explained: 11. Tested against: The same;
//     Transfer2 and the other one-byte instructions are opaque.
//
// The cases run the instructions that move value or power in everyday use. The rest were checked against the IDL or the
// source only.
//
// # Gaps
//
// The profiles don't see these.
//
//   - A price. Only Receive binds one. Without it a swap may pay a large platform fee, or the wallet may burn new LP
//     tokens.
//   - A later moment. Floors can't hold what is inside a program. A withdrawal takes what the position holds when it
//     lands.
//   - Metaplex. A stranger's permanent delegate on a Core asset that the wallet buys, or on a collection that it mints
//     into; what a Core asset's own address holds when the asset is given away; and royalties shifted among the
//     creators that an NFT has already. Vouching for an NFT as its creator is the action "mint", and no control effect.
//   - pump.fun. The wallet's share in a distribution of creator fees counts as an inflow, and not as the wallet's own.
//   - Raydium CLMM. Of a swap_router_base_in, only the first hop's destination is checked. Use Receive.
//
// Some honest work needs more than the obvious intent.
//
//   - A DBC launch fee, or the rent of a migration: That amount in Spend.
//   - A DLMM position with an operator, or one that was once locked: The operator in To, or an exception of kind
//     "lock".
//   - A Squads approval that the same transaction doesn't execute: A control exception, since the proposal can run
//     later.
//   - A stake account deposited in Marinade: Exceptions of kind stake_authority.
//   - A claim with a tip beside it: No Receive, or the tip in a transaction of its own.
//   - An item that leaves, under floors = "required": Another setting: no floor can hold an item that is no token.
//
// signguard.Judge judges the effects that it is given. Simulate them with the policy's Vaults and Profiles.
//
// # The format
//
// Each profile is of one program.
//
// An instruction that no profile explains is opaque. Start from a draft, in which all of them are, and fill in only
// what you have checked against the program's source. A wrong explanation is worse than none.
//
//	profile lender
//	title Example Lender
//	address 4uQeVj5tqViQh7yWWGStvkEG1Zmhx6uasJtWCJziofM
//
//	account Deposit
//	  role owner 8
//
//	instruction deposit
//	  accounts payer deposit source reserve
//	  args amount:u64
//	  action deposit
//	  credits deposit.owner
//	  limit amount <= 5000000
//
//	instruction withdraw
//	  accounts owner deposit reserve destination
//	  args amount:u64
//	  action withdraw
//	  by owner
//	  draws
//
// Each line is a keyword and its words. "#" starts a comment, and indentation means nothing. A name must be declared
// above the line that uses it. The file is UTF-8, or UTF-16 with a byte order mark. An error names its line.
//
// Give the file's absolute path to "signguard check --profile", or list it in the policy. Your profiles are read before
// the shipped ones, and the first that explains a call counts. The "limit" and "pin" lines of all of them apply, so a
// profile with no "action" lines can restrict a shipped program and leave its explanation in force.
//
// # The head
//
//   - "profile NAME": The name that a policy's "programs" can use: up to 31 lower-case letters, digits and -. It comes
//     first. A shipped profile's name always stands for the shipped addresses.
//   - "title TEXT": What a preview calls the program, in up to 40 characters. The default is its name.
//   - "address ADDRESS": Where the program runs in production. There may be several.
//   - "test-address ADDRESS": Another deployment. It is explained too, but the name doesn't stand for it.
//
// A profile needs at least one address. Solana's own programs, such as System and Token, can't have a profile.
//
// # Types
//
// Arguments are read as Borsh. The types are "bool", "u8" to "u128", "i8" to "i128", "f32", "f64", "pubkey", "string",
// "bytes", "option<T>", "vec<T>", "array<T,N>", and your own:
//
//	struct Creator
//	  fields address:pubkey verified:bool share:u8
//	enum Authority
//	  variants None Owner Address:pubkey
//
// "fields", "variants", "accounts" and "args" lines may repeat, and each adds to its list. A name is up to 64 ASCII
// letters, digits and "_". The name "_" may repeat, and no line can refer to it. Lines can't compare signed numbers or
// floats. A "bool" above 1 counts as 1.
//
// # Accounts
//
// "account NAME" starts a type of account that the program owns.
//
//   - "prefix HEX": What its data starts with. The default is Anchor's discriminator for the name.
//   - "field NAME TYPE OFFSET": A "pubkey" or a number, within the first 10 KiB. Past 1,024 bytes it can be read only
//     from a writable account that is new, under 2 KiB or names the wallet.
//   - "role NAME OFFSET": A "pubkey" field, within the first 1,024 bytes, that holds a power. If it was the wallet and
//     ends as anyone else, that is a control effect, whichever instruction did it.
//
// # Instructions
//
// "instruction NAME" starts an instruction.
//
//   - "prefix HEX": What its data starts with. The default is Anchor's discriminator for the name.
//   - "accounts NAME...": Its accounts in order, as far as it must have them. "_" is one that needs no name. More may
//     follow, and a last name such as trees... stands for those.
//   - "count N": It has exactly N accounts.
//   - "args NAME:TYPE...": Its arguments. A last word "..." says that more data may follow. With no "args" line any
//     data may, and with a bare "args" none.
//   - "action KIND": What it is: "swap", "launch", "mint", "deposit", "withdraw", "claim", "transfer", "burn", "manage"
//     for any other use of a power, or "none" for upkeep that may go with every action.
//   - "by KEY...": Whose authority it uses.
//
// An instruction is explained if it fits and has an action. It fits if it has its accounts, its arguments use up its
// data, and every field that its lines need can be read. Several instructions may have one prefix, for a program with
// several layouts: the first whose accounts and arguments are all there is taken, so put the longest first. One that an
// earlier instruction plainly hides is an error.
//
// An instruction that starts with a known prefix and doesn't fit is opaque. The lines that can refuse it still apply as
// far as they can be read, so a byte added to a theft doesn't hide it. The lines that excuse something don't apply:
// "closes", "fee", "rent", "freezes", "settles", and an "item" that comes to the wallet.
//
// # Which calls count
//
// A call's lines, other than "limit" and "pin", count only if it is a use of the wallet. It is one if it is given:
//
//   - the wallet, a vault that policy lists, or an address that an earlier "vault" line stands for;
//   - a co-signer that the wallet pays or makes a delegate in the same transaction, or a stake account that starts as
//     the wallet's, if the call has a prefix that the profile knows;
//   - a proposal that the wallet "backs" earlier in the transaction;
//   - a token account for an NFT that the wallet sends, delegates or signs over in an earlier top-level instruction.
//     Whoever borrows a position's NFT can empty the position and give the NFT back.
//
// In the last two cases the call is taken to use the wallet's authority, whatever its "by" line says.
//
// # What it does
//
// These lines apply if one of the "by" keys is the wallet, or if there is no "by" line.
//
//   - "draws": What it pays out was the wallet's already: a position, fees, a vault, the rent of a closed account. That
//     covers every transfer beneath it from an account that isn't the wallet's, and the lamports that the program takes
//     out of its own accounts. Don't use it where the wallet gives up a token in exchange, as in a swap or when it
//     redeems LP tokens.
//   - "sends AMOUNT [of MINT] to KEY": It moves SOL or tokens of the wallet's that only the program keeps count of. Two
//     lists pair up in order.
//   - "closes ACCOUNT...": It closes the wallet's own emptied position or record. The account may stop naming the
//     wallet and, if it is a mint, burning its one token is no spend.
//   - "grants NAME on KEY to KEY": A power over the first key passes to the second, which may be "nobody". It is a
//     control effect of kind "role", unless the second is the wallet or absent.
//   - "locks KEY": A control effect of kind "lock".
//   - "alters NAME on KEY": A control effect of kind "settings", for a change that can cost the wallet what it holds.
//   - "vault KEY": It runs other instructions under that address's signature. Those are judged as if the wallet had
//     signed them, and what leaves the address is drawn. That replaces "draws", which then serves only if the address
//     can't be worked out.
//   - "backs ACCOUNT...": The wallet votes for a proposal. Any call of the program that names it in the same
//     transaction is then judged as the wallet's, whoever makes it.
//
// These apply to every use, whatever its "by" line says.
//
//   - "item KEY [from KEY...] to KEY": The item that the first key names goes to the last, or is burnt if that is
//     "nobody". "from" lists whose authority moves it. With no "from", the item is new. Don't use it for an NFT that is
//     a token, which balances show.
//   - "credits KEY...": Who is made the owner, or credited, for what the wallet pays.
//   - "pays ACCOUNT...": The token account, stake account or plain address that gets the proceeds of an exchange.
//     Whoever holds it is credited.
//   - "fee ACCOUNT LAMPORTS": Up to so many lamports that the wallet pays into the account, beyond its rent, are the
//     protocol's fixed fee.
//   - "rent ACCOUNT...": These token accounts or mints are the protocol's own, so their rent is no gift to anyone.
//   - "freezes ACCOUNT...": It freezes these token accounts only so that their tokens move through the program, as for
//     a programmable NFT. That freeze is no control effect.
//   - "settles": It hands out only what the program's own records say that others are owed, as when anyone migrates a
//     finished pool. The "credits" lines of the calls beneath it don't apply.
//
// # Limits and pins
//
// These apply to every call with the prefix, explained or not, and whether or not it is given the wallet. A call that
// breaks one, or can't be read far enough to tell, is refused. Where a prefix has several layouts, only the lines of
// the one that is taken apply, so repeat them in each.
//
//   - "limit ARGUMENT <= N", "limit ARGUMENT >= N": A bound on an unsigned number, in base units.
//   - "pin KEY ADDRESS...": The key must be one of the addresses. "wallet" stands for the wallet and its listed vaults.
//
// Every value in a list must keep the rule. A call that leaves the value out breaks it, since the program then picks
// one: an empty option or list, another variant of an enum, or an absent account. To allow that, add a condition, as in
// "pin referrer ADDRESS when referrer".
//
// A pin on a field, such as destination.owner, sees the account as the transaction leaves it, and its owner may have
// been another during the call. Pin the account itself where you can.
//
// # Keys and conditions
//
//   - "owner": The account or argument of that name. An account that is the program's own address is absent, as Anchor
//     and Metaplex leave one out.
//   - creators.address, authority.Address: A part of an argument. Options and lists are looked through, so it may stand
//     for no value or for many.
//   - position.owner: A field of an account, as the transaction leaves it or, if it is gone by then, as it found it. A
//     token account has "owner" and "mint".
//   - "authority|payer": The first that is present.
//   - pda("asset",tree,nonce): The program's address for those seeds, with no spaces between them. Each of up to 15 is
//     a quoted ASCII text of up to 32 characters, or has exactly one value.
//   - "new(creators.address,metadata)": Written "new(KEY,ACCOUNT)": those of the keys that the account's data didn't
//     hold when the transaction found it. It is for an edit that writes a whole list again.
//
// "action", "limit", "pin" and each line under "What it does" may end in conditions, all of which must hold: "when X"
// or "unless X" for whether X is present, and "when X = N" or "unless X = N" for whether one of its values is a number,
// or "wallet". An enum's value is its variant's place, from 0. A condition that can't be read holds, and makes the call
// opaque. Of several "action" lines, the first that holds is taken.
//
// # Limits of size
//
//   - The file: 256 KiB.
//   - Instructions: 1,024, of which 16 may share a prefix.
//   - An instruction's accounts and arguments together, or a type's fields or variants: 256.
//   - Keys and numbers that one instruction's lines name: 512.
//   - Nesting of an argument's type: 15 levels.
//   - An array's length: 10,240.
//
// # Drafting from an IDL
//
//	signguard profile draft idl.json > /etc/signguard/lender.profile
//	signguard profile draft --address ADDRESS - < idl.json    # if the IDL has no address, or another one
//
// It reads the IDLs of Anchor, before and since 0.30, and of Shank. The draft is a valid profile that explains nothing.
// It has:
//
//   - Each instruction's prefix, accounts and arguments, with comments that list its signers and optional accounts.
//     Names are in snake case. An account in a group has the group's name before its own, and a name that repeats gets
//     a number.
//   - The structs and enums that the arguments need.
//   - For each Anchor account type, the keys that have a fixed place in its first 1,024 bytes, as "field" lines.
//
// Then, for each instruction that the wallet signs, add "action", "by" and the lines under What it does. Change "field
// NAME pubkey OFFSET" to "role NAME OFFSET" where the key holds a power. Try the result with "signguard check --profile
// FILE --opaque refuse" on a real transaction.
//
// Check these against the source, since an IDL doesn't show them:
//
//   - An IDL from before Anchor 0.30 states no prefixes, so they are worked out from the names. For a program that
//     doesn't use Anchor they match no call, and its "limit" and "pin" lines never apply.
//   - Some programs drop an optional account from the list, which moves those after it. Write an instruction for each
//     layout, with a "count".
//   - A program may take more accounts than its IDL lists.
//
// A comment marks what the draft leaves out. Arguments end in "..." at the first whose type is generic, recursive,
// undefined or not Borsh. An instruction is left out if it has no valid discriminator, shares one with an earlier
// instruction, or has more than 256 accounts and arguments.
//
// Only names are copied from the IDL, reduced to ASCII letters, digits and "_". The IDL may have 8 MiB, 500,000 values,
// 64 levels of nesting and 1,024 instructions, and its draft must fit in 256 KiB. Past those limits, or for a file that
// is no such IDL, the command prints no draft and exits with status 2.
package profile
