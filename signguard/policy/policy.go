package policy

import (
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/simulate/profile"
)

// DefaultOverhead is the overhead allowance of a policy that sets none: 0.01 SOL.
const DefaultOverhead = solana.LAMPORTS_PER_SOL / 100

// DefaultMaxPriorityFee is the highest priority fee that the guard adds under a policy that sets none: 0.001 SOL.
const DefaultMaxPriorityFee = solana.LAMPORTS_PER_SOL / 1000

// A Policy is what the operator allows at all. The zero Policy lets nothing
// leave but the overhead, and has a person approve even that.
type Policy struct {
	// MaxSpend caps [Intent.Spend]. An asset that is not named may not leave.
	// With [USD], so may any that has a feed, and all those together up to that worth.
	MaxSpend Amounts
	// SellBought lets a mint that MaxSpend doesn't name leave, up to the amount
	// that the same identity bought through this ledger.
	SellBought bool
	// ItemsWithApproval lets an NFT or a position that MaxSpend doesn't name leave, if a person approves.
	ItemsWithApproval bool
	// Vaults count as part of the wallet: a multisig's vault that it can draw on, or a cold wallet that has made
	// it a delegate. Moving value between them is no spend, and what leaves any of them is.
	Vaults []solana.PublicKey
	// Overhead is the allowance, in lamports, for the network fee, protocols' fixed fees and the rent of
	// new accounts. What passes it counts as spend. Nil means [DefaultOverhead].
	Overhead *uint64
	// MaxPriorityFee is the most lamports that the guard adds to a transaction's fee, where a request asks for a
	// priority fee. It must also fit in Overhead. Nil means [DefaultMaxPriorityFee], and 0 that it adds none.
	MaxPriorityFee *uint64

	// Programs adds to the default list of top-level programs: System, Token,
	// Token-2022, Associated Token, Memo and Compute Budget. An entry for one of
	// those replaces its default. [ProgramsNamed] has the known ones by name.
	Programs []Program
	// OnlyListedPrograms drops the default list.
	OnlyListedPrograms bool
	// InnerCalls holds the calls that programs make to the same list.
	InnerCalls bool
	// Profiles explain more programs than the library's own do, or set limits on those. They list none.
	Profiles []*profile.Profile
	// Opaque says what becomes of an instruction that is given the wallet, and that no profile explains.
	Opaque OpaqueMode

	// Recipients, if not empty, lists the only owners that what leaves may reach.
	Recipients []solana.PublicKey
	// TipAccounts may get up to MaxTip lamports without being recipients. A tip is still spend.
	TipAccounts []solana.PublicKey
	MaxTip      uint64

	// Controls names the powers that an intent may hand over.
	Controls []Exception
	// DurableNonce allows transactions that never expire.
	DurableNonce bool
	// RefuseMintPowers refuses to receive tokens over which another party has
	// one of these powers, except the tokens in TrustedMints.
	RefuseMintPowers []MintPower
	TrustedMints     []solana.PublicKey

	Approval Approval
	// Budgets bound all that the wallet spends, overhead included.
	Budgets []Budget
	// Identities are the requesters that share the guard, by name. A request
	// with no identity is the host's own; any other name is refused.
	Identities map[string]Identity
	// Tools narrows the policy for the requests that come through a tool, by its name or as [Others].
	Tools map[string]Narrowing
	// X402Origins are the only sites that may be paid for a request, such as "https://api.example.com".
	// Origins narrows the policy for the payments to each, by its origin or as [Others].
	X402Origins []string
	Origins     map[string]Narrowing

	// Feeds has, by mint, the hex id of a Pyth feed in dollars. Those of SOL, USDC and USDT are built in.
	// MaxPriceAge is how old a price may be. Zero is 130 seconds.
	Feeds       map[solana.PublicKey]string
	MaxPriceAge time.Duration
	// MaxSlippage, in basis points, is how much less than what leaves a trade's proceeds may be worth, whatever its
	// intent says. A trade with a side that has no feed then needs a person, unless UnpricedTrades is set.
	MaxSlippage    *uint16
	UnpricedTrades bool

	Floors FloorMode
	// RelativeFloors makes floors bound the change in each balance, through the Lighthouse program, so that any number
	// can be in flight and a deposit hides no theft. Lighthouse gets the wallet's signature. It is used only if
	// nobody can upgrade it, or if it was last deployed in LighthouseSlot. Otherwise the floors are stock ones.
	RelativeFloors bool
	// LighthouseSlot trusts the deployment of that slot, and with it whoever can upgrade it. Zero trusts none.
	LighthouseSlot uint64
	// SecondNode requires the second node to agree on the wallet's starting balances.
	SecondNode bool
	// Gate says where package mcpguard demands a passing canary report.
	Gate GateMode
}

// A Program is an allowed program.
type Program struct {
	ID solana.PublicKey
	// Instructions, if not empty, lists the only data prefixes allowed. Of an
	// inner call to a stock program, nodes reveal only the leading tag.
	Instructions [][]byte
}

// An OpaqueMode is how a policy treats an instruction that no profile explains.
type OpaqueMode string

// The modes.
const (
	// OpaqueAllow signs it unless an account stops naming the wallet, or people gain more than the wallet pays.
	// A careful thief can avoid both.
	OpaqueAllow OpaqueMode = ""
	// OpaqueAsk also needs a person's approval.
	OpaqueAsk    OpaqueMode = "ask"
	OpaqueRefuse OpaqueMode = "refuse"
)

// A MintPower is a power that a token's issuer can keep over its holders.
type MintPower string

// The powers that a policy can refuse.
const (
	PowerPermanentDelegate MintPower = "permanent_delegate"
	PowerFreeze            MintPower = "freeze"
	PowerHook              MintPower = "hook"
	PowerPause             MintPower = "pause"
)

// Approval says who must agree before a signature.
type Approval struct {
	// Unattended is the largest intent that needs nobody's approval, provided that
	// it names no control effect and pays only To or the policy's Recipients.
	Unattended Amounts
	To         []solana.PublicKey
	// Anyone lifts the list of recipients, as a trader must. Whoever steers the
	// requester can then take Unattended again and again: only the budgets bound that.
	Anyone bool

	// By approves everything else. Zero is [ByHost].
	By ApprovalMethod
	// Operators may approve any proposal but one of their own name.
	Operators map[string]solana.PublicKey
	// OperatorsAbove reserves to operators an intent that spends more of a named asset.
	OperatorsAbove Amounts
	// Devices has more keys of operators, by the same names or others: passkeys and browsers' keys as the console writes
	// them, and further addresses. All the keys of one name count as one person.
	Devices map[string][]string
	// BrowserKeys allows keys that a browser keeps. The console's page can use those without asking anyone.
	BrowserKeys bool
	// Quorums demand several operators above an amount. The highest that applies holds.
	Quorums []Quorum

	// Lifetime is how long a proposal lasts. Zero is five minutes, and the most is a day.
	Lifetime time.Duration
	// MaxPending is how many of one identity's proposals may wait for an approval. Zero is 16.
	MaxPending int
}

// An ApprovalMethod is a way to approve.
type ApprovalMethod string

// The methods.
const (
	// ByNobody marks a proposal within [Approval.Unattended]. A policy can't name it.
	ByNobody ApprovalMethod = "nobody"
	// ByHost asks the host's approver.
	ByHost ApprovalMethod = "host"
	// ByOperators waits for an operator's signature on the proposal.
	ByOperators ApprovalMethod = "operators"
	// ByToken asks the requester to repeat the proposal's token. It is the weakest:
	// the model holds the token, so it stops accidents and no attack.
	ByToken ApprovalMethod = "token"
)

// A Budget bounds what leaves in any period of a given length.
type Budget struct {
	// Asset is what is counted, in base units. It may be [USD] or [USDLost].
	// Leave it zero and set Signatures to count signed transactions.
	Asset      solana.PublicKey
	Signatures bool
	Max        uint64
	Window     time.Duration
}

// An Identity is what one requester may do, within the rest of the policy. Empty lists allow nothing.
type Identity struct {
	// Tools, Resources and Prompts are MCP names and URIs, for package mcpguard.
	Tools, Resources, Prompts []string
	// Assets may be spent, and so may what [Policy.SellBought] allows. [USD] stands for every asset with a feed.
	Assets       []solana.PublicKey
	Recipients   []solana.PublicKey
	AnyRecipient bool
	Budgets      []Budget
	// Narrowing holds the identity to lower caps and thresholds, and to fewer programs and actions.
	Narrowing Narrowing
	// SignInDomains and Templates are the logins that it may have signed through the signing service: the domains of
	// Sign In With Solana, and texts with the slots of a login template.
	SignInDomains, Templates []string
	// Expires, if set, is when all that it may do ends.
	Expires time.Time
}

// HasExpired reports whether the identity's grant has ended.
func (i Identity) HasExpired(now time.Time) bool {
	return !i.Expires.IsZero() && !now.Before(i.Expires)
}

// A FloorMode says when the guard appends floors: instructions that fail the
// whole transaction unless the wallet ends within the intent. They hold where a
// program or a node lied to the simulation. They need every required key, and room
// in the transaction. Unless they are relative, the wallet has nothing else in flight meanwhile.
//
// A plain payment, whose bytes fix every amount and recipient, needs none. Its bounds are enforced in every mode.
type FloorMode string

// The modes.
const (
	FloorsOff           FloorMode = ""
	FloorsWherePossible FloorMode = "possible"
	// FloorsRequired refuses unless every spend, receive and control bound is enforced.
	FloorsRequired FloorMode = "required"
)

// A GateMode says on which clusters an MCP server needs a passing canary report to spend unattended.
type GateMode string

// The modes.
const (
	GateOnMainnet GateMode = ""
	GateAlways    GateMode = "always"
	GateOff       GateMode = "off"
)
