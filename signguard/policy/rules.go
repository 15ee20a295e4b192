package policy

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// rules are all that a transaction's effects are held to. Every rule runs, so a refusal names every violation.
// A rule can only add violations: none can allow what another refuses.
var rules = []struct {
	name  string
	check func(*Verdict)
}{
	{"signer", (*Verdict).checkSigner},         // the wallet is one of the signers
	{"caps", (*Verdict).checkCaps},             // the intent is within the policy and the identity
	{"dollars", (*Verdict).checkDollars},       // what can leave is within the caps in dollars
	{"spend", (*Verdict).checkSpend},           // no more leaves than the intent declares
	{"risk", (*Verdict).checkRisk},             // what leaves if an inflow fails is within the caps
	{"receive", (*Verdict).checkReceive},       // what the intent demands is sure to arrive
	{"slippage", (*Verdict).checkSlippage},     // what arrives in a trade is worth what leaves
	{"recipients", (*Verdict).checkRecipients}, // what leaves reaches only those who are listed
	{"controls", (*Verdict).checkControls},     // a power changes hands only if intent and policy name it
	{"measurable", (*Verdict).checkMeasurable}, // no value moves where balances don't show it
	{"programs", (*Verdict).checkPrograms},     // only listed programs and instructions run
	{"actions", (*Verdict).checkActions},       // programs do only what the intent names
	{"opaque", (*Verdict).checkOpaque},         // what no profile explains runs only where that is allowed
	{"credits", (*Verdict).checkCredits},       // nobody else gains inside a program, unless they are listed
	{"mint powers", (*Verdict).checkPowers},    // no token arrives over which others have a refused power
	{"lifetime", (*Verdict).checkLifetime},     // the signature expires
	{"drift", (*Verdict).checkDrift},           // it does no more than the approved preview showed
	{"preview", (*Verdict).checkPreview},       // the approved preview is of this transaction
	{"sweeps", (*Verdict).checkSweeps},         // it empties no account that another of its batch fills
}

// Judge returns every way in which the effects exceed the intent, or the intent the policy. It judges the
// transaction as it is, with no floors. It does no I/O, so it leaves out what needs a ledger: approvals,
// budgets and SellBought. The error is for a faulty intent or policy.
func Judge(effects *simulate.Effects, intent Intent, policy Policy) ([]Violation, error) {
	snapshot, err := Snapshot(policy)
	if err != nil {
		return nil, err
	}
	snapshot.SellBought = false
	snapshot.Floors = FloorsOff // whether the transaction could have them is not known here
	limits, err := NewLimits(snapshot, intent, "")
	if err != nil {
		return nil, err
	}
	limits.Cluster = effects.Cluster
	if intent.FromSimulation {
		if err := intent.CheckUndeclared(); err != nil {
			return nil, err
		}
		limits = limits.Derive([]*simulate.Effects{effects}, false)
	}
	return limits.Judge(Case{Effects: effects, Remaining: limits.Whole(), Last: true}).Violations, nil
}

// Judge applies every rule to one transaction.
func (l Limits) Judge(c Case) *Verdict {
	v := count(l, c)
	for _, rule := range rules {
		rule.check(v)
	}
	return v
}

// CheckIntent returns the ways in which the intent exceeds the policy, which are known without a simulation.
func (l Limits) CheckIntent() []Violation {
	v := Verdict{Limits: l, Case: Case{Effects: &simulate.Effects{Cluster: l.Cluster}}}
	v.checkCaps()
	return v.Violations
}

// checkSigner refuses a transaction that was built for another wallet. Its effects on ours would look harmless.
func (v *Verdict) checkSigner() {
	wallet := v.Effects.Wallet
	if !slices.Contains(v.Effects.Signers, wallet) {
		v.add(Violation{Code: CodeSigners, Account: wallet},
			"This transaction was built for another wallet. Build it for %s.", wallet)
	}
}

// checkCaps looks at what is declared, not at what the simulation spends. The declared amount is what gets reserved,
// and what floors let leave.
func (v *Verdict) checkCaps() {
	for _, asset := range assets.Sorted(v.Intent.Spend) {
		n := v.Intent.Spend[asset]
		if n > 0 {
			v.checkCap(asset, n, v.declaredOverCap)
		}
	}
}

// declaredOverCap doesn't suggest smaller payments, which would get round the cap.
func (v *Verdict) declaredOverCap(asset solana.PublicKey, n, limit uint64) string {
	const advice = "Don't split it up; tell the user."
	_, isRead := v.Effects.Mints[asset]
	_, isWellKnown := assets.Lookup(string(v.Effects.Cluster), asset)
	switch {
	case limit == 0:
		return "This wallet may not send " + v.name(asset) + ". Its owner can add it under max_spend."
	case !isRead && !isWellKnown:
		return "This asks to spend more of " + v.name(asset) + " than the wallet's owner allows at a time. " + advice
	}
	return fmt.Sprintf("This asks to spend %s, and the wallet's owner allows %s at a time. %s",
		v.spell(asset, n), v.spell(asset, limit), advice)
}

// checkCap holds an amount to the policy's cap and to the identity. overCap words a violation of the cap.
// A bought token has no cap: the ledger holds it to what was bought. Nor has an item that a person must approve.
func (v *Verdict) checkCap(asset solana.PublicKey, n uint64, overCap func(solana.PublicKey, uint64, uint64) string) {
	v.checkNarrowCaps(asset, n)
	_, isMint := v.Effects.Mints[asset]
	isItem := slices.Contains(v.Effects.Items, asset)
	if v.OnlyIfBought(asset) || v.OnlyIfApproved(asset) && n == 1 && (isItem || !isMint) {
		return
	}
	limit := v.Policy.MaxSpend[asset]
	violation := Violation{Code: CodeCapExceeded, Asset: asset, Limit: limit, Actual: n}
	switch {
	case n <= limit, v.isUnderDollars(v.Policy.MaxSpend, asset):
	case isItem:
		v.add(violation, "This wallet may not give up %s. Its owner can let NFTs and positions leave, "+
			"each with a person's approval.", v.spell(asset, n))
	default:
		v.add(violation, "%s", overCap(asset, n, limit))
	}
	v.checkIdentityHas(asset, n)
}

// checkIdentityHas keeps an identity to its own assets. The host itself may spend whatever policy allows.
func (v *Verdict) checkIdentityHas(asset solana.PublicKey, n uint64) {
	if v.identity == nil || slices.Contains(v.identity.Assets, USD) && v.hasFeed(asset) {
		return
	}
	if !slices.Contains(v.identity.Assets, asset) {
		v.add(Violation{Code: CodeIdentityNotAllowed, Asset: asset, Actual: n},
			"The wallet's owner doesn't let you spend %s, or give anyone a power over it.", v.name(asset))
	}
}

// checkSpend is exact to the base unit. An asset that the intent doesn't name has a limit of zero.
func (v *Verdict) checkSpend() {
	for _, asset := range assets.Sorted(v.Spent) {
		n := v.Spent[asset]
		limit := v.Remaining.Spend[asset]
		if n <= limit {
			continue
		}
		violation := Violation{Code: CodeSpendExceeded, Asset: asset, Limit: limit, Actual: n}
		out := v.sureChange(asset).Out
		switch change := v.Effects.Change(asset); {
		case out > change.Out:
			v.add(violation, "Blocked: this can take %s, %s, since another party can take back what seems to make up "+
				"for it. %s", v.spell(asset, n), v.insteadOf(asset, limit), dontLoosen)
		case out <= limit:
			v.add(violation, "Blocked: fees and new accounts cost %s more than is set aside for them, so this takes "+
				"%s, %s. %s", v.spell(asset, n-out), v.spell(asset, n), v.insteadOf(asset, limit), v.feesAndRent())
		default:
			v.add(violation, "Blocked: this takes %s, %s.%s %s",
				v.spell(asset, n), v.insteadOf(asset, limit), v.partsOf(change, n), dontLoosen)
		}
	}
}

// What to do about a transaction that may be a theft. Neither names the limit that would let it through.
const (
	dontLoosen = "Don't retry with a higher limit; tell the user."
	dontTrust  = "Don't trust whoever built it; tell the user."
)

// insteadOf sets a spend against the intent's limit.
func (v *Verdict) insteadOf(asset solana.PublicKey, limit uint64) string {
	if limit == 0 {
		return "which the request didn't allow"
	}
	return "not " + v.spell(asset, limit)
}

// partsOf has a sentence for each part of a spend that the wallet's balance doesn't suggest.
func (v *Verdict) partsOf(change simulate.Change, spent uint64) (text string) {
	if drawn := min(change.Inside, change.Out); drawn > 0 && !slices.Contains(v.Effects.Items, change.Asset) {
		text += " Of that, " + v.spell(change.Asset, drawn) +
			" comes from a position, fees or a vault inside a program."
	}
	if spent > change.Out {
		text += " Of that, " + v.spell(change.Asset, spent-change.Out) + " is for fees and new accounts."
	}
	return text
}

// feesAndRent says what the transaction costs besides what it moves, and what to do. An honest launch can have
// high rent, but a gift or a high fee is a way to steal.
func (v *Verdict) feesAndRent() string {
	costs := spell.Costs(v.Effects)
	switch {
	case v.gift > 0:
		return costs + " " + v.spell(sol, v.gift) + " of it is a gift to others. " + dontLoosen
	case v.Effects.Fee > v.Remaining.Overhead:
		return costs + " " + dontLoosen
	}
	return costs + " Show these costs to the user, who alone can decide to count them as part of the spend."
}

// checkReceive is what binds a price. It alone catches a claim whose proceeds are passed on to a stranger.
func (v *Verdict) checkReceive() {
	for _, asset := range assets.Sorted(v.Due) {
		v.demand(asset, v.Due[asset], "the request demands")
	}
}

// demand requires an amount to arrive. who says whose demand that is.
func (v *Verdict) demand(asset solana.PublicKey, least uint64, who string) {
	arrived := v.Arrived[asset]
	violation := Violation{Code: CodeReceiveShort, Asset: asset, Limit: least, Actual: arrived}
	change := v.Effects.Change(asset)
	if arrived >= least {
		return
	}
	demanded := who + " at least " + v.spell(asset, least)
	_, stranger := payeeList{owners: v.Intent.To}.outside(v.recipientsOf(asset))
	switch {
	case v.sureChange(asset) != change:
		v.add(violation, "Blocked: only %s is sure to arrive, and %s. Another party can take back the rest before "+
			"the transaction lands. %s", v.spell(asset, arrived), demanded, dontTrust)
	case amount.Add(change.In, change.Withdrawn) >= least && change.Inside > 0:
		v.add(violation, "Blocked: %s would arrive from others, and %s. What comes out of the wallet's own position "+
			"counts only if nothing leaves, so withdraw it in a transaction of its own.",
			v.spell(asset, arrived), demanded)
	case stranger.Amount > (least-arrived)/2 && stranger.Amount > change.Out:
		v.add(violation, "Blocked: %s goes to %s, not to this wallet. Only %s would arrive, and %s. %s",
			v.spell(asset, stranger.Amount), stranger.Owner, v.spell(asset, arrived), demanded, dontTrust)
	default:
		v.add(violation, "Blocked: only %s would arrive, and %s. Get a new quote, and don't accept less without "+
			"asking the user.", v.spell(asset, arrived), demanded)
	}
}

func (v *Verdict) recipientsOf(asset solana.PublicKey) []simulate.Recipient {
	isOther := func(r simulate.Recipient) bool { return r.Asset != asset || r.Owner == v.Effects.Wallet }
	return slices.DeleteFunc(slices.Clone(v.Effects.Recipients), isOther)
}

// checkMeasurable has no exception, since no limit can be applied to an amount that is hidden.
func (v *Verdict) checkMeasurable() {
	for _, account := range v.Effects.Unmeasured {
		v.add(Violation{Code: CodeUnmeasurable, Account: account}, "Blocked: a hidden or unknown part of account %s "+
			"changes, so nobody can see how much moves. Only plain transfers can be signed.", account)
	}
}

// checkPowers looks only at tokens that arrive. It never stops the wallet from parting with one.
func (v *Verdict) checkPowers() {
	for _, c := range v.Effects.Changes {
		if c.In == 0 || slices.Contains(v.Policy.TrustedMints, c.Asset) {
			continue
		}
		for _, power := range spell.Powers(v.Effects, c.Asset) {
			if slices.Contains(v.Policy.RefuseMintPowers, MintPower(power.Name)) {
				v.add(Violation{Code: CodeMintPower, Asset: c.Asset, Account: power.Holder},
					"Blocked: %s, and the wallet's owner refuses such tokens.", power.Text)
			}
		}
	}
}

// checkLifetime refuses a durable nonce, with which a signature can land long after the state that it was judged in.
func (v *Verdict) checkLifetime() {
	if v.Effects.DurableNonce && !v.Policy.DurableNonce {
		v.add(Violation{Code: CodeDurableNonce},
			"Blocked: this transaction would never expire, since it uses a durable nonce. "+
				"Build it on a recent blockhash.")
	}
}

// checkSweeps refuses one half of a theft. Moving lamports into the wallet's own token account spends nothing, and
// neither does closing an empty account to a stranger. Landed in that order, the two empty the wallet.
func (v *Verdict) checkSweeps() {
	for _, other := range v.Beside {
		for _, h := range slices.Concat(other.Holdings, other.VaultHoldings) {
			if h.Filled && slices.Contains(v.Effects.Closes, h.Account) {
				v.add(Violation{Code: CodeUnmeasurable, Account: h.Account},
					"Blocked: one of these transactions fills account %s and another empties it, so they can't be "+
						"checked apart. Send them one after the other, as a sequence.", h.Account)
			}
		}
	}
}
