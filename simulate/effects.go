package simulate

import "github.com/gagliardetto/solana-go"

// SOL is the asset that stands for lamports and wrapped SOL alike. Every other
// asset is the address of its mint, or of an item that is no token.
var SOL = solana.WrappedSol

// Effects is what a transaction does to one wallet. Amounts are in base units.
type Effects struct {
	Wallet  solana.PublicKey `json:"wallet"`
	Cluster Cluster          `json:"cluster"`
	Slot    uint64           `json:"slot"`

	// Changes has an entry for each asset that moves, SOL first. Fee and Rent are not in it.
	Changes []Change `json:"changes"`
	// Recipients are the other parties that end with more of an asset.
	Recipients []Recipient `json:"recipients"`
	// NonWallets are those of them that are no wallets. Only [Simulator.FindNonWallets] finds them all.
	NonWallets []NonWallet `json:"non_wallets,omitempty"`
	// Controls are the powers that change hands, or are used.
	Controls []Control `json:"controls"`
	// Inflows has an entry for each asset whose change leans on an amount that the transaction's bytes don't fix.
	Inflows []Inflow `json:"inflows,omitempty"`
	// Uses are the third-party instructions that are given the wallet, in the order in which they run.
	Uses []Use `json:"uses,omitempty"`
	// Unchecked are the programs of the opaque Uses. The wallet's signature reaches whatever
	// they hold for it, such as a position or a role, and nothing here shows what becomes of that.
	Unchecked []solana.PublicKey `json:"unchecked,omitempty"`
	// Credited are the other parties that a program credits, or makes an owner, for what the wallet pays.
	Credited []solana.PublicKey `json:"credited,omitempty"`
	// Windfalls are the gains of others that no spend of the wallet's accounts for.
	Windfalls []Windfall `json:"windfalls,omitempty"`
	// Breaches are the calls that break a profile's limit or pin.
	Breaches []Breach `json:"breaches,omitempty"`
	// Items are the assets named here of which only one exists: NFTs of any kind, and positions.
	Items []solana.PublicKey `json:"items,omitempty"`
	// Vaults are those of [Request.Vaults] that the transaction can touch. What they hold counts as the wallet's.
	Vaults []solana.PublicKey `json:"vaults,omitempty"`
	// Unmeasured are accounts under the wallet's control whose hidden balances change.
	Unmeasured []solana.PublicKey `json:"unmeasured,omitempty"`

	// Signers are the keys that must sign. The first pays the fee.
	Signers []solana.PublicKey `json:"signers"`
	// Fee is the network fee, priority fee included, if the wallet pays it.
	Fee uint64 `json:"fee,string"`
	// Rent is what the wallet pays to create data accounts, and in protocols' fixed fees. Its own token
	// accounts are not listed, since their lamports remain its own.
	Rent []Rent `json:"rent"`
	// RentAtRisk is rent that falls on the wallet only if an account is closed or opened before the transaction lands.
	RentAtRisk []Rent `json:"rent_at_risk,omitempty"`

	// DurableNonce reports that the transaction never expires.
	DurableNonce bool `json:"durable_nonce"`
	// Programs are the top-level programs, each once.
	Programs []solana.PublicKey `json:"programs"`
	// Mints describes the tokens and items named here and in [Request.Mints], if they exist.
	Mints        map[solana.PublicKey]Mint `json:"mints"`
	ComputeUnits uint64                    `json:"compute_units"`
	// Prices has the sound ones among [Request.Feeds], and Unpriced says what is wrong with each of the others.
	Prices   map[solana.PublicKey]Price  `json:"prices,omitempty"`
	Unpriced map[solana.PublicKey]string `json:"-"`

	// Calls are the top-level instructions, then the inner ones.
	Calls []Call `json:"-"`
	// Accounts are all the transaction's accounts, with its lookup tables resolved.
	Accounts []solana.PublicKey `json:"-"`
	// Holdings are the wallet's own accounts that the transaction can write.
	Holdings []Holding `json:"-"`
	// VaultHoldings are the same for its Vaults. No floor can be put on those.
	VaultHoldings []Holding `json:"-"`
	// Reach lists, by asset, the writable accounts that the wallet has a power over without owning them.
	Reach map[solana.PublicKey][]solana.PublicKey `json:"-"`
	// Closes are the token accounts that the wallet acts on, and whose lamports go elsewhere than to the wallet,
	// however many they hold by then. So are those that it closes, if another party could open the address again.
	Closes []solana.PublicKey `json:"-"`
	// Fixed reports that the transaction's bytes fix every amount and recipient. It does what is shown here or
	// fails, apart from RentAtRisk and Reassignable.
	Fixed bool `json:"-"`
	// Reassignable are the accounts that a Fixed transaction pays, and whose owners could give them away first.
	Reassignable []solana.PublicKey `json:"-"`
	// Openings are the wallet's associated accounts that the transaction opens unless they are there.
	Openings []Opening `json:"-"`
	// Vacant are the writable addresses that hold nothing of the wallet's at either end, and that could be one of its
	// associated accounts by the time the transaction lands.
	Vacant []solana.PublicKey `json:"-"`
	// Places are where the accounts of programs with a profile end up naming the wallet.
	Places []Place `json:"-"`
	// Residue is a digest of the data that the transaction leaves in accounts other than the wallet's own.
	Residue [32]byte `json:"-"`
}

// Change returns the entry for an asset, which is all zeros if that doesn't move.
func (e *Effects) Change(asset solana.PublicKey) Change {
	for _, c := range e.Changes {
		if c.Asset == asset {
			return c
		}
	}
	return Change{Asset: asset}
}

// A Change is the net movement of one asset, over all of the wallet's accounts.
type Change struct {
	Asset solana.PublicKey `json:"asset"`
	// Out is what the wallet loses. That includes what it burns, what it puts
	// where someone else can take it, and what it draws for others.
	Out uint64 `json:"out,string"`
	// In is what it gains from others.
	In uint64 `json:"in,string"`
	// Drawn is what leaves accounts that it controls without owning, such as a stake or a position.
	Drawn uint64 `json:"drawn,omitzero,string"`
	// Withdrawn is the part of Drawn that ends in the wallet.
	Withdrawn uint64 `json:"withdrawn,omitzero,string"`
	// Shared is what moves into accounts of its own that someone else can close or spend from.
	Shared uint64 `json:"shared,omitzero,string"`
	// Inside is the part of Drawn that third-party programs held for the wallet.
	Inside uint64 `json:"inside,omitzero,string"`
	// Apart is what is counted for the wallet though none of its balances shows it: an item or a stake
	// that arrives, or the token of a position that it closes.
	Apart uint64 `json:"apart,omitzero,string"`
}

// An Inflow says how much of what arrives may be missing when the transaction lands, and how much would leave then.
// A [Change] counts all of it as arrived.
type Inflow struct {
	Asset solana.PublicKey `json:"asset"`
	// Revocable comes through stock programs, and another party can take it away first.
	// An account of theirs that is closed to the wallet is the usual way.
	Revocable uint64 `json:"revocable,omitzero,string"`
	// Swept reports that the same is true of the change's Withdrawn.
	Swept bool `json:"swept,omitempty"`
	// Payout comes from a third-party program.
	Payout uint64 `json:"payout,omitzero,string"`

	// Outflow is what leaves if neither arrives, apart from the fee and rent.
	// Inner is the part that third-party programs take, and Payments are the rest.
	Outflow  uint64      `json:"outflow,omitzero,string"`
	Inner    uint64      `json:"inner,omitzero,string"`
	Payments []Recipient `json:"payments,omitempty"`
	// Held is what the wallet starts with, in the accounts that the transaction can write.
	Held uint64 `json:"held,omitzero,string"`
}

// A Recipient gains Amount of Asset in Account, beyond any [Rent].
type Recipient struct {
	Asset solana.PublicKey `json:"asset"`
	// Owner is who can take it: a token account's owner, a stake's withdrawer, or else
	// Account itself. So it is for what either of two parties can take.
	Owner   solana.PublicKey `json:"owner"`
	Account solana.PublicKey `json:"account"`
	Amount  uint64           `json:"amount,string"`
	// Fee is what the mint's transfer fee took on the way.
	Fee uint64 `json:"fee,omitzero,string"`
	// Revocable is the part of Amount that another party can take away before the transaction lands.
	Revocable uint64 `json:"revocable,omitzero,string"`
}

// Rent is the part of a new account's rent-exempt minimum that the wallet pays.
type Rent struct {
	Account  solana.PublicKey `json:"account"`
	Lamports uint64           `json:"lamports,string"`
	// Reclaimer is the other party who can close the account and keep the rent, if any.
	Reclaimer solana.PublicKey `json:"reclaimer,omitzero"`
	// Launch marks an account that gets tokens of a mint that the transaction creates.
	Launch bool `json:"launch,omitempty"`
	// FeeOf is set if this is no rent, but the fixed fee of the protocol with that title.
	FeeOf string `json:"fee_of,omitempty"`
	// Explained marks what an explained instruction charges for its own action.
	Explained bool `json:"explained,omitempty"`
}

// A ControlKind is a kind of power over an account.
type ControlKind string

// The kinds of [Control].
const (
	ControlDelegate           ControlKind = "delegate"            // an allowance is granted, even an unchanged one
	ControlOwner              ControlKind = "owner"               // of a token account
	ControlCloseAuthority     ControlKind = "close_authority"     // of a token account
	ControlAssign             ControlKind = "assign"              // the wallet is assigned to a program, or allocated
	ControlMintAuthority      ControlKind = "mint_authority"      // of an existing mint
	ControlFreezeAuthority    ControlKind = "freeze_authority"    // of an existing mint
	ControlExtensionAuthority ControlKind = "extension_authority" // of an existing Token-2022 mint
	ControlStakeAuthority     ControlKind = "stake_authority"     // a staker, a withdrawer or a lockup
	ControlNonceAuthority     ControlKind = "nonce_authority"     // of a nonce account
	ControlUpgradeAuthority   ControlKind = "upgrade_authority"   // of a program, a buffer or a lookup table
	ControlMint               ControlKind = "mint"                // more of an existing token is minted
	ControlFreeze             ControlKind = "freeze"              // a token account is frozen, or thawed by the wallet
	ControlSettings           ControlKind = "settings"            // of a mint or a multisig, or an account's protections
	ControlProgramCode        ControlKind = "program_code"        // a program or buffer is written or closed
	ControlRole               ControlKind = "role"                // a role or delegate inside a third-party program
	ControlLock               ControlKind = "lock"                // a position or an item is locked
)

// A Control is a power that the transaction hands over or uses.
type Control struct {
	Kind    ControlKind      `json:"kind"`
	Account solana.PublicKey `json:"account"`
	// Holder is who gets the power. It is zero for nobody, and where a power is only used.
	Holder solana.PublicKey `json:"holder,omitzero"`
	// Detail names the power, where Kind covers several.
	Detail string `json:"detail,omitempty"`
	// Amount of Asset is the allowance, or what is minted.
	Asset  solana.PublicKey `json:"asset,omitzero"`
	Amount uint64           `json:"amount,omitzero,string"`
	// Lamports are what the account holds, if the power reaches them.
	Lamports uint64 `json:"lamports,omitzero,string"`
}

// A Mint describes a token. A zero key is nobody.
type Mint struct {
	Program  solana.PublicKey `json:"program"`
	Decimals uint8            `json:"decimals"`
	// Multiplier, if not zero, is what wallets multiply amounts by for display.
	Multiplier float64 `json:"multiplier,omitzero"`
	// TransferFee is in basis points: the higher of the current and the next one.
	TransferFee       uint16           `json:"transfer_fee,omitzero"`
	FreezeAuthority   solana.PublicKey `json:"freeze_authority,omitzero"`
	PermanentDelegate solana.PublicKey `json:"permanent_delegate,omitzero"`
	PauseAuthority    solana.PublicKey `json:"pause_authority,omitzero"`
	// Hook is the program that runs on every transfer, and can stop it.
	Hook solana.PublicKey `json:"hook,omitzero"`
}

// A Call is an instruction. Those in a token Batch count one by one.
type Call struct {
	Program solana.PublicKey
	// Data is only the leading tag, or nil, for an inner instruction that the node parsed.
	Data  []byte
	Inner bool
	// Event marks the call that an Anchor program makes to itself to log something.
	Event bool
	// Parent is the place of the top-level instruction that it is, or that made it.
	Parent int
}

// An Action is a kind of thing that an instruction does.
type Action string

// The actions.
const (
	ActionSwap     Action = "swap"
	ActionLaunch   Action = "launch" // of a coin, a pool or a collection
	ActionMint     Action = "mint"
	ActionDeposit  Action = "deposit"
	ActionWithdraw Action = "withdraw"
	ActionClaim    Action = "claim"
	ActionTransfer Action = "transfer"
	ActionBurn     Action = "burn"
	ActionManage   Action = "manage" // any other use of a power
	// ActionNone is upkeep that may go with every action, or a step that a program takes within its own action.
	ActionNone Action = "none"
)

// A Use is a third-party instruction that is given the wallet. Its names come from a profile, never from the chain.
type Use struct {
	Program solana.PublicKey `json:"program"`
	// Title is empty if the program has no profile, and Instruction if the profile doesn't have it.
	Title       string `json:"title,omitempty"`
	Instruction string `json:"instruction,omitempty"`
	// Action is empty if the instruction is opaque: no profile explains it.
	Action Action `json:"action,omitempty"`
}

// A Windfall is what people gain of an asset that the wallet's payments don't account for.
// It may come out of something that a program held for the wallet.
type Windfall struct {
	Asset solana.PublicKey `json:"asset"`
	// Gains are the recipients whose owner has a private key.
	Gains []Recipient `json:"gains"`
	// Covered is what the wallet and the other signers pay out, and a fee-sized share of all that moves.
	Covered uint64 `json:"covered,string"`
	// Proceeds marks what the wallet gets from an exchange and passes on, which no net amount shows.
	// Then Gains are all who get it, and Covered leaves out what the wallet pays.
	Proceeds bool `json:"proceeds,omitempty"`
}

// A Breach is a call that a profile forbids.
type Breach struct {
	Use
	Rule string `json:"rule"`
}

// A Holding is the wallet itself, or a token account that it owns before or after. A vault has its own.
type Holding struct {
	Account, Asset solana.PublicKey
	// Mint and Program are zero for the wallet itself.
	Mint, Program solana.PublicKey
	// Before and After are the token amount, or the wallet's lamports.
	Before, After uint64
	// Spare is the lamports that a token account ends with besides its amount,
	// or started with if it is Gone. Excess is the part of them that it need not keep as rent.
	Spare, Excess uint64
	// Withdrawable is the part of Spare that its owner can take out without closing it.
	Withdrawable uint64
	// Started is the lamports that a token account starts with, if it was the same owner's, for the same mint.
	Started uint64
	// Fresh reports a new token account, which a top-level instruction opens and can't open twice.
	Fresh bool
	// Filled reports that a token account gains lamports that it need not keep as rent,
	// or tokens while it is not the associated one.
	Filled bool
	// Associated reports that the address can only ever hold this mint.
	Associated bool
	// Confidential reports a hidden balance beside the amount.
	Confidential bool
	// Gone reports that the account ends closed, or with another owner. Closed
	// adds that a top-level instruction closes it, which no program can undo.
	Gone, Closed bool
	// Delegate and CloseAuthority are as the account ends. A zero key is nobody.
	Delegate, CloseAuthority solana.PublicKey
	// Locked says why the owner can't transfer from the account to itself, if so.
	Locked string
}
