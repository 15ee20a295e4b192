package cause

import (
	"cmp"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// The codes of Token and Token-2022 that need an account's state to be told well.
const (
	tooFewTokens  = 1
	accountFrozen = 17
)

const cpiGuard = "the token account's CPI guard stops programs from doing that; its owner can switch the guard off"

// tokenErrors words the other codes that an honest transaction meets.
var tokenErrors = map[int64]string{
	0:  "a new token account is given too little SOL to stay open",
	3:  "the two accounts of a transfer hold different tokens",
	4:  "it uses a token account that its signer doesn't own",
	11: "it closes a token account that still holds tokens",
	18: "it states other decimals than the token has; build it again",
	31: "this token needs a transfer that names its mint; build it with TransferChecked",
	36: "the recipient's account requires a memo with each transfer; add one",
	37: "this token can't be transferred at all",
	42: cpiGuard,
	43: cpiGuard,
	44: cpiGuard,
	45: cpiGuard,
	46: cpiGuard,
	67: "the token's issuer has paused all transfers",
}

func (ix instruction) ofToken(program solana.PublicKey) string {
	if known := tokenErrors[ix.code]; known != "" {
		return known
	}
	call, _ := ix.call(program)
	source := ix.account(call.From)
	switch {
	case ix.code == tooFewTokens:
		return ix.shortOfTokens(call, source)
	case ix.code == accountFrozen:
		return ix.frozen(call)
	case call.Kind != observe.Send && call.Kind != observe.Burn, source == nil:
		return ""
	case ix.isMissing(call.From):
		return "the wallet holds none of that token, or not in the account that this pays from"
	case ix.isMissing(call.To) && ix.isSponsored(): // its fee payer, such as an x402 seller's, decides its form
		return "the recipient has no account for that token, and can't be paid in it until they open one; tell the user"
	case ix.isMissing(call.To):
		return "the recipient has no account for that token yet; open one in the same transaction"
	case source.Token != nil && ix.hasHook(source.Token.Mint):
		return "the token has a transfer hook, and the transfer lacks the accounts that the hook needs"
	}
	return ""
}

// shortOfTokens gives amounts only if the account started with too few, since earlier instructions may have moved some.
func (ix instruction) shortOfTokens(call observe.Call, source *layout.Account) string {
	if source == nil || source.Token == nil || source.Token.Amount >= call.Amount {
		return "the paying account has less of the token than this needs"
	}
	t := source.Token
	owner := ix.name(t.Owner)
	known, isKnown := assets.Lookup(ix.Cluster, t.Mint)
	token := cmp.Or(known.Symbol, "token "+t.Mint.String())
	mint := ix.account(t.Mint)
	switch {
	case t.Amount == 0:
		return fmt.Sprintf("%s holds none of %s in the account that this pays from", owner, token)
	case isKnown:
	case mint != nil && mint.Mint != nil:
		known.Decimals = mint.Mint.Decimals
		token = "of " + token
	default:
		return fmt.Sprintf("%s has less of %s than this needs", owner, token)
	}
	return fmt.Sprintf("%s has %s %s in the account that this pays from, and this needs %s",
		owner, amount.Format(t.Amount, known.Decimals), token, amount.Format(call.Amount, known.Decimals))
}

func (ix instruction) frozen(call observe.Call) string {
	const wayOut = " is frozen; only the token's issuer can thaw it"
	for _, address := range []solana.PublicKey{call.From, call.To} {
		a := ix.account(address)
		if a != nil && a.Token != nil && a.Token.Frozen {
			return "the token account of " + ix.name(a.Token.Owner) + wayOut
		}
	}
	return "a token account that it uses" + wayOut
}

func (ix instruction) hasHook(address solana.PublicKey) bool {
	mint := ix.account(address)
	return mint != nil && mint.Mint != nil && !mint.Mint.Hook().IsZero()
}

// isMissing reports an account that didn't exist, and that no earlier instruction opens.
func (ix instruction) isMissing(address solana.PublicKey) bool {
	for _, c := range ix.Simulated.Attempted() {
		if c.Kind == observe.Open && c.From == address && c.Parent <= ix.index {
			return false
		}
	}
	a := ix.account(address)
	return a != nil && a.Bare()
}

// account returns an account as the simulation found it, or nil if that is not known.
func (ix instruction) account(address solana.PublicKey) *layout.Account {
	if ix.Simulated == nil || address.IsZero() {
		return nil
	}
	i := ix.Simulated.Index(address)
	if i < 0 || i >= len(ix.Simulated.Before) {
		return nil
	}
	return &ix.Simulated.Before[i]
}

// call returns the instruction's last call of a program, which is the one that failed.
func (ix instruction) call(program solana.PublicKey) (last observe.Call, found bool) {
	if ix.Simulated == nil {
		return last, false
	}
	for _, c := range ix.Simulated.Attempted() {
		if c.Parent == ix.index && c.Program == program {
			last = c
			found = true
		}
	}
	return last, found
}
