package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// A wallet is one that the ledger serves, with the policy that is in force for it.
type wallet struct {
	scope  string
	policy *signguard.Policy
	// IsRunning means that the policy is a running server's, and not only the console's.
	IsRunning bool
	Address   string
	Budgets   []bar
	Rules     []topic
}

// wallets returns those of the running servers, or else the last to have been used, whose scope may be empty.
func (v *visit) wallets(servers []live.Server, lastUsed string) (list []wallet) {
	digest := v.policy.Digest()
	for _, s := range servers {
		if slices.ContainsFunc(list, func(w wallet) bool { return w.scope == s.Wallet }) {
			continue
		}
		w := wallet{scope: s.Wallet, policy: &v.policy, IsRunning: true}
		if s.File != digest && s.Policy != digest && s.Enforces != nil {
			w.policy = s.Enforces
		}
		list = append(list, w)
	}
	if list == nil {
		list = []wallet{{scope: lastUsed, policy: &v.policy}}
	}
	for i, w := range list {
		_, list[i].Address, _ = strings.Cut(w.scope, ":")
	}
	return list
}

// A bar is one budget.
type bar struct {
	Whose, Period   string
	Used, Left, Max string
	Percent         int
	// Returns is when the oldest spending leaves the period. It is zero if there is none.
	Returns time.Time
}

func (v *visit) bars(w wallet, units tokens.Units) (list []bar, err error) {
	rooms, err := v.journal.Rooms(v.ctx, w.scope, w.policy)
	for _, room := range rooms {
		b := bar{
			Whose: "The whole wallet", Period: spell.Period(room.Window), Returns: room.Returns, Percent: 100,
			Used: spellBudget(units, room.Budget, room.Used), Left: spellBudget(units, room.Budget, room.Left),
			Max: spellBudget(units, room.Budget, room.Max),
		}
		if room.Identity != "" {
			b.Whose = strings.NewReplacer("tool:", "The tool ", "origin:", "").Replace(room.Identity)
		}
		if room.Used < room.Max {
			b.Percent = int(100 * float64(room.Used) / float64(room.Max))
		}
		list = append(list, b)
	}
	return list, err
}

func spellBudget(units tokens.Units, b signguard.Budget, n uint64) string {
	switch b.Asset {
	case signguard.USD:
		return spell.Dollars(n)
	case signguard.USDLost:
		return spell.Dollars(n) + " of losses"
	}
	return units.SpellBudget(b, n)
}

// A server is a running one, by its own account.
type server struct {
	live.Server
	Version string
	// Differences are how the console's policy differs from what it enforces.
	Differences []string
}

const maxOpen = 8

type overview struct {
	Percent int
	Wallets []wallet
	Chart   chart
	Open    []row
	// HasMoreOpen means that Activity lists more of them.
	HasMoreOpen bool
	Servers     []server
}

func (v *visit) overviewPage() error {
	percent, unread := v.history.Refresh(v.ctx)
	servers, unlisted := live.Servers(v.ctx, v.config.Ledger)
	err := errors.Join(unread, unlisted)
	if err != nil {
		return err
	}
	known := v.history.Summary()
	units := v.unitsOf(known.Mints)
	o := overview{Percent: percent, Wallets: v.wallets(servers, known.Wallet), Chart: v.chart(units)}
	for i, w := range o.Wallets {
		o.Wallets[i].Budgets, err = v.bars(w, units)
		if err != nil {
			return err
		}
	}
	open := v.history.Latest(history.Filter{Kinds: openKinds}, maxOpen+1)
	o.HasMoreOpen = len(open) > maxOpen
	o.Open, err = v.rows(open[:min(len(open), maxOpen)])
	if err != nil {
		return err
	}
	digest := v.policy.Digest()
	for _, s := range servers {
		listed := server{Server: s, Version: shortVersion(cmp.Or(s.File, s.Policy))}
		if s.Policy != digest {
			listed.Differences = s.Differences(v.policy).Lines()
		}
		o.Servers = append(o.Servers, listed)
	}
	return v.render(http.StatusOK, "overview", "Overview", o)
}

// shortVersion is as much of a policy's digest as the commands show.
func shortVersion(digest string) string { return digest[:min(len(digest), 12)] }
