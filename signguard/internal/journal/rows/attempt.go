package rows

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// An Attempt is one message, from before it is signed until its cost is known.
type Attempt struct {
	ID       string    `json:"id"`     // the message's digest
	Wallet   string    `json:"wallet"` // a scope
	Identity string    `json:"identity,omitempty"`
	Proposal string    `json:"proposal,omitempty"`
	Time     time.Time `json:"time"`
	Until    time.Time `json:"until"` // when the row goes

	// Charged is what the budgets count: the reservation, until the attempt is settled.
	Charged policy.Amounts `json:"charged"`
	// Unseen is spend that a landed transaction's balances won't show: what it draws or shares.
	Unseen policy.Amounts     `json:"unseen,omitempty"`
	Sells  []solana.PublicKey `json:"sells,omitempty"` // the mints in Charged that draw on what was bought
	Buys   []solana.PublicKey `json:"buys,omitempty"`
	// Apart is what counts for the wallet, and those balances won't show: see [simulate.Change].
	Apart policy.Amounts `json:"apart,omitempty"`
	// Granted is the part of Charged that its control effects put in others' reach.
	Granted policy.Amounts `json:"granted,omitempty"`
	// Price is the most that it pays for Buys. It is empty if that is not known.
	Price policy.Amounts `json:"price,omitempty"`
	// Holders are the tool and the origin whose budgets it is charged to, beside the wallet's and its identity's.
	Holders []string `json:"holders,omitempty"`
	// Prices are those of its simulation. Dollars is what the budgets in dollars, and those of losses, count of it.
	Prices  map[solana.PublicKey]simulate.Price `json:"prices,omitempty"`
	Dollars policy.Amounts                      `json:"dollars,omitempty"`
	// Assured is the least that its floors let arrive, and Arrived is what the chain says did.
	Assured policy.Amounts `json:"assured,omitempty"`
	Arrived policy.Amounts `json:"arrived,omitzero"`
	// Marks are the keys of its rows that say which accounts it fills or sweeps.
	Marks []string `json:"marks,omitempty"`

	// WalletIndex and TokenAccounts are where the wallet and its token accounts stand among the message's accounts.
	WalletIndex   int   `json:"wallet_index"`
	TokenAccounts []int `json:"token_accounts,omitempty"`
	// Vaults count as part of the wallet, and VaultIndexes are where those stand that the message can write.
	Vaults       []solana.PublicKey `json:"vaults,omitempty"`
	VaultIndexes []int              `json:"vault_indexes,omitempty"`
	// WalletPaysFee means that it can land under no other id than Signature. Another fee payer can sign twice.
	WalletPaysFee bool `json:"one_id,omitempty"`
	// LocalKey means that the signer hands signatures only to this process, and sends nothing itself.
	LocalKey  bool   `json:"local_key,omitempty"`
	Nonce     bool   `json:"nonce,omitempty"`      // it never expires
	Simulated uint64 `json:"simulated"`            // the slot
	LastValid uint64 `json:"last_valid,omitempty"` // a block height that it can't land after
	Turn      string `json:"turn,omitempty"`       // set while it has stock floors and holds the wallet's turn
	Shares    bool   `json:"shares,omitempty"`     // set while it has none, and could break another's

	// Fee is the network fee that the wallet pays. Exact is all that it costs if it succeeds, where its bytes fix that.
	Fee   *uint64        `json:"fee,omitempty,string"`
	Exact policy.Amounts `json:"exact,omitempty"`

	// ComputeLimit and PriorityFee are what the guard added.
	ComputeLimit uint32         `json:"compute_limit,omitempty"`
	PriorityFee  uint64         `json:"priority_fee,omitzero,string"`
	Floors       bool           `json:"floors,omitempty"`
	NewBlockhash bool           `json:"new_blockhash,omitempty"`
	Bounds       []record.Bound `json:"bounds,omitempty"`
	SignOnly     bool           `json:"sign_only,omitempty"`
	// OwnFrom and OwnTo are where the transaction's own instructions start and end among its floors, if it has any.
	OwnFrom int `json:"own_from,omitempty"`
	OwnTo   int `json:"own_to,omitempty"`

	Signed      bool             `json:"signed,omitempty"`
	Signature   solana.Signature `json:"signature,omitzero"`    // its id, which is zero until the fee payer signs
	Transaction []byte           `json:"transaction,omitempty"` // of a sign-only proposal, for a retry to get
	Sending     []byte           `json:"sending,omitempty"`     // of any other, while it is to be sent again
	// Message is kept while it may land under an id that only Payer, who pays its fee, can know.
	Message []byte           `json:"message,omitempty"`
	Payer   solana.PublicKey `json:"payer,omitzero"`

	Status record.Status `json:"status"`
	Slot   uint64        `json:"slot,omitempty"` // where it landed or failed
	Error  string        `json:"error,omitempty"`
	// Expired is set while it can't land any more, and nothing proves that it didn't.
	// Searched is the slot up to which no block holds it.
	Expired  bool   `json:"expired,omitempty"`
	Searched uint64 `json:"searched,omitempty"`

	// Promise is nil in the rows of the first release. Once the attempt has landed, Left is what left the wallet's
	// own accounts, Violations say how that broke the promise, and Overran that it was more than was reserved.
	Promise    *Promise           `json:"promise,omitempty"`
	Left       policy.Amounts     `json:"left,omitempty"`
	Violations []policy.Violation `json:"violations,omitempty"`
	Overran    bool               `json:"overran,omitempty"`

	// Settled is set once the chain has no more to say.
	Settled bool `json:"settled,omitempty"`
}

// A Promise is what an attempt was signed under, kept to compare with what the chain says that it did.
// A floor is an absolute balance that a deposit widens, so even an enforced bound can be broken.
type Promise struct {
	// Reserved is the most that was thought able to leave, overhead included.
	// Beyond is the part of it that the intent doesn't allow.
	Reserved policy.Amounts `json:"reserved"`
	Beyond   policy.Amounts `json:"beyond,omitempty"`
	// Slack is what the intent leaves unused for the whole batch. Its last transaction reserves that.
	Slack policy.Amounts `json:"slack,omitempty"`
	// Due is the least that must arrive.
	Due policy.Amounts `json:"due,omitempty"`
	// Overhead is the simulated fee and rent. SpareOverhead is what remains of their allowance.
	Overhead      uint64 `json:"overhead,omitzero,string"`
	SpareOverhead uint64 `json:"spare_overhead,omitzero,string"`

	// To is the intent's, and Payees are the indexes of the accounts whose lamports count for it. Of Out, which
	// left in the simulation, Fees reached none of them and was allowed: it is tips and transfer fees.
	To     []solana.PublicKey `json:"to,omitempty"`
	Payees []int              `json:"payees,omitempty"`
	Out    policy.Amounts     `json:"out,omitempty"`
	Fees   policy.Amounts     `json:"fees,omitempty"`

	// Decimals serve to spell amounts.
	Decimals map[solana.PublicKey]uint8 `json:"decimals,omitempty"`
}

// OpenKey lists the attempt among those to settle.
func (a *Attempt) OpenKey() string { return OpenOf(a.Wallet) + Ordinal(a.Time.Unix()) + "/" + a.ID }

// IsFloor reports whether the top-level instruction at an index is one that the guard added as a floor.
func (a *Attempt) IsFloor(index int) bool {
	return a.OwnTo > 0 && (index < a.OwnFrom || index >= a.OwnTo)
}

// CanLand reports whether the chain may yet take the attempt.
func (a *Attempt) CanLand() bool { return a.Slot == 0 && !a.Settled && !a.Expired }

// HoldsWallet reports whether other transactions may have to wait for the attempt.
func (a *Attempt) HoldsWallet() bool { return a.CanLand() && (a.Turn != "" || a.Shares) }

// LetGo notes that the attempt has landed or expired, so nothing waits for it and nobody sends it again.
func (a *Attempt) LetGo() {
	a.Turn = ""
	a.Shares = false
	a.Sending = nil
}

// IsUnproven reports an attempt that counts as spent only because nothing proves what became of it. That leaves
// out what can still land. One on a durable nonce always can, so the operator must know better.
func (a *Attempt) IsUnproven() bool {
	return a.Slot == 0 && len(a.Charged) > 0 && (a.Expired || a.Settled || a.Nonce)
}

// Fail settles an attempt that provably never ran.
func (a *Attempt) Fail(why string) {
	a.Status = record.StatusFailed
	a.Settled = true
	a.Charged = policy.Amounts{}
	a.Error = why
}

// Overspent notes that more left than the intent allowed.
func (a *Attempt) Overspent(asset solana.PublicKey, left, allowed uint64) {
	violation := policy.Violation{Code: policy.CodeSpendExceeded, Asset: asset, Limit: allowed, Actual: left}
	violation.Message = fmt.Sprintf("It took %s, fees included, and the request allowed %s.",
		a.Spell(asset, left), a.Spell(asset, allowed))
	a.Breach(record.BoundSpend, violation)
}

// Breach adds a violation, and takes back the claim that its bound was enforced.
func (a *Attempt) Breach(kind record.BoundKind, v policy.Violation) {
	a.Violations = append(a.Violations, v)
	a.Bounds = slices.Clone(a.Bounds)
	for i, b := range a.Bounds {
		if b.Enforced && b.Kind == kind && b.Asset == v.Asset {
			a.Bounds[i].Enforced = false
			a.Bounds[i].Why = "the balance changed before the transaction landed, and that loosened the check"
		}
	}
}

// Spell writes an amount with the decimals that the attempt's promise kept.
func (a *Attempt) Spell(asset solana.PublicKey, n uint64) string {
	cluster, _, _ := strings.Cut(a.Wallet, ":")
	e := &simulate.Effects{Cluster: simulate.Cluster(cluster)}
	if decimals, known := a.Promise.Decimals[asset]; known {
		e.Mints = map[solana.PublicKey]simulate.Mint{asset: {Decimals: decimals}}
	}
	return spell.Amount(e, asset, n)
}

// Record returns an audit record of the attempt as it stands.
func (a *Attempt) Record(event record.Event) *record.Record {
	r := &record.Record{
		Event: event, Wallet: a.Wallet, Identity: a.Identity, Proposal: a.Proposal, Messages: []string{a.ID},
		Status: a.Status, Detail: a.Error, Amounts: a.Charged, Violations: a.Violations,
		Prices: a.Prices, Dollars: a.Dollars[policy.USD],
		Arrived: a.Arrived, Provisional: event == record.EventOutcome && !a.Settled,
	}
	if !a.Signature.IsZero() {
		r.Signatures = []solana.Signature{a.Signature}
	}
	return r
}

// Outcome returns the attempt's part of a receipt, which shares no memory with it.
func (a *Attempt) Outcome() record.Outcome {
	o := record.Outcome{
		Status: a.Status, Signature: a.Signature, Slot: a.Slot, Error: a.Error, Spent: maps.Clone(a.Charged),
		NewBlockhash: a.NewBlockhash, Floors: a.Floors, ComputeLimit: a.ComputeLimit, PriorityFee: a.PriorityFee,
		Bounds: slices.Clone(a.Bounds), Violations: slices.Clone(a.Violations),
	}
	if tx, err := wire.Decode(a.Transaction); err == nil {
		o.Transaction = tx.Copy()
	}
	return o
}
