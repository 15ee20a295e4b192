package policy

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/origin"
	"github.com/signsafe/signsafe/internal/pyth"
	"github.com/signsafe/signsafe/internal/safetext"
)

const (
	maxFeeds    = 32
	maxPriceAge = time.Hour
)

var validToolName = regexp.MustCompile(`^(\*|[A-Za-z0-9_./-]{1,128})$`)

// inParts checks the narrowings, and gives each origin its one spelling.
func (found *problems) inParts(p *Policy) {
	for name, identity := range p.Identities {
		found.inNarrowing(p, &identity.Narrowing)
		found.inLosses(p, p.BudgetsOf(name))
		identity.Expires = identity.Expires.UTC()
		p.Identities[name] = identity
	}
	for name, n := range p.Tools {
		found.require(validToolName.MatchString(name),
			"tool name %s is not * or 1 to 128 letters, digits or _./-", safetext.Quote(name, 64))
		found.inNarrowing(p, &n)
		found.inLosses(p, n.Budgets)
		p.Tools[name] = n
	}
	for i, text := range p.X402Origins {
		canonical, err := origin.Parse(text)
		found.require(err == nil, "an x402 origin: %w", err)
		p.X402Origins[i] = canonical
	}
	if p.Origins == nil {
		return
	}
	renamed := map[string]Narrowing{}
	for text, n := range p.Origins {
		name := Others
		if text != Others {
			name, _ = origin.Parse(text)
			found.require(name != "" && slices.Contains(p.X402Origins, name),
				"an origin has rules, and is not among the x402 origins")
		}
		_, isTwice := renamed[name]
		found.require(!isTwice, "an origin has rules twice")
		found.inNarrowing(p, &n)
		found.inLosses(p, n.Budgets)
		renamed[name] = n
	}
	p.Origins = renamed
}

func (found *problems) inNarrowing(p *Policy, n *Narrowing) {
	for _, amounts := range []*Amounts{&n.MaxSpend, &n.Unattended, &n.OperatorsAbove} {
		if *amounts != nil {
			found.inAmounts(amounts)
		}
	}
	found.inPrograms(n.Programs)
	found.inBudgets(n.Budgets)
	for _, action := range n.Actions {
		found.require(explain.IsAction(string(action)), "an action is none of %s", strings.Join(explain.Actions, ", "))
	}
	found.require(isOneOf(n.Floors, FloorsOff, FloorsWherePossible, FloorsRequired), "the floor mode is unknown")
	found.require(len(n.OperatorsAbove) == 0 || p.Approval.HasOperators(), "operators are to approve, but none is listed")
}

// inLosses requires a limit on turnover beside a budget of losses. A loss is measured by prices, and if one of those
// is wrong, only the turnover bounds what it costs.
func (found *problems) inLosses(p *Policy, budgets []Budget) {
	counts := func(asset solana.PublicKey) func(Budget) bool {
		return func(b Budget) bool { return b.Asset == asset }
	}
	hasTurnover := slices.ContainsFunc(slices.Concat(budgets, p.Budgets), counts(USD))
	found.require(hasTurnover || !slices.ContainsFunc(budgets, counts(USDLost)),
		"a budget of losses needs an ordinary budget in USD beside it, which limits the turnover")
}

func (found *problems) inPrices(p *Policy) {
	found.inLosses(p, p.Budgets)
	found.require(len(p.Feeds) <= maxFeeds, "there may be %d feeds at most", maxFeeds)
	for mint, id := range p.Feeds {
		feed, err := pyth.ParseFeed(id)
		found.require(err == nil, "%w", err)
		found.require(!mint.IsZero() && assets.Canonical(mint) != sol && !assets.IsDollars(mint),
			"a feed is for a token's mint; SOL's is built in")
		p.Feeds[mint] = hex.EncodeToString(feed[:])
	}
	found.require(p.MaxPriceAge == 0 || p.MaxPriceAge >= time.Second && p.MaxPriceAge <= maxPriceAge,
		"a price's greatest age must be from a second to an hour")
	found.require(p.MaxSlippage == nil || *p.MaxSlippage < whole, "the slippage must be below 100%%")
}
