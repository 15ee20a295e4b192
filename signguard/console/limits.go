package console

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/credentials"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/doctor"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

type limits struct {
	Percent    int
	Wallets    []wallet
	Identities []identity
	// CredentialsProblem says why credentials can't be listed, if they can't.
	CredentialsProblem string
	Changes            []change
}

// A topic is some sentences of the policy, under one heading.
type topic struct {
	Name      string
	Sentences []string
	IsWarning bool
}

type identity struct {
	Name, Rights string
	Expires      time.Time
	HasExpired   bool
	Credentials  []credential
}

type credential struct {
	credentials.Entry
	State string
}

// A change is a record of a policy or a credential.
type change struct {
	Time  time.Time
	Title string
	Lines []string
}

func (v *visit) limitsPage() error {
	percent, unread := v.history.Refresh(v.ctx)
	servers, unlisted := live.Servers(v.ctx, v.config.Ledger)
	err := errors.Join(unread, unlisted)
	if err != nil {
		return err
	}
	known := v.history.Summary()
	units := v.unitsOf(known.Mints)
	l := limits{Percent: percent, Wallets: v.wallets(servers, known.Wallet)}
	for i, w := range l.Wallets {
		l.Wallets[i].Rules = topicsOf(*w.policy, units)
	}
	l.Identities, err = v.identities(l.Wallets[0].policy, units)
	if err != nil {
		l.CredentialsProblem = v.config.Redactor.String(err.Error())
	}
	for _, r := range slices.Backward(known.Changes) {
		l.Changes = append(l.Changes, changeOf(r))
	}
	return v.render(http.StatusOK, "limits", "Limits", l)
}

// topicsOf has the sentences that "signguard doctor" prints.
func topicsOf(p signguard.Policy, units tokens.Units) (list []topic) {
	report := doctor.Describe(p, units)
	for _, fact := range report.Facts {
		i := slices.IndexFunc(list, func(t topic) bool { return t.Name == fact.Topic })
		if i < 0 {
			i = len(list)
			list = append(list, topic{Name: fact.Topic})
		}
		startsWithName := slices.Contains([]string{"Identity", "Operator", "Tool", "x402", "Pays only"}, fact.Topic)
		if !startsWithName && !address.MatchString(strings.Fields(fact.Text + " .")[0]) {
			fact.Text = spell.Capital(fact.Text)
		}
		list[i].Sentences = append(list[i].Sentences, fact.Text+".")
	}
	for i, warning := range report.Warnings {
		report.Warnings[i] = spell.Capital(warning) + "."
	}
	if len(report.Warnings) > 0 {
		list = append(list, topic{"Take care", report.Warnings, true})
	}
	return list
}

// identities also lists a name that only a credential has, so that it can be revoked.
func (v *visit) identities(p *signguard.Policy, units tokens.Units) (list []identity, err error) {
	file := new(credentials.File)
	if v.config.IdentitiesFile != "" {
		read, unread := credentials.Read(v.config.IdentitiesFile)
		if unread == nil {
			file = read
		} else if !errors.Is(unread, fs.ErrNotExist) {
			err = unread
		}
	}
	byName := map[string][]credential{}
	for name := range p.Identities {
		byName[name] = nil
	}
	now := time.Now()
	for _, e := range slices.Backward(file.Credentials) {
		byName[e.Identity] = append(byName[e.Identity], credential{e, e.State(now)})
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rights, isListed := p.Identities[name]
		id := identity{Name: name, Expires: rights.Expires, HasExpired: rights.HasExpired(now), Credentials: byName[name]}
		id.Rights = "The policy doesn't list it, so it may do nothing."
		if isListed {
			id.Rights = rightsOf(rights, units)
		}
		list = append(list, id)
	}
	return list, err
}

func rightsOf(id signguard.Identity, units tokens.Units) string {
	orElse := func(list []string, none string) string {
		if len(list) == 0 {
			return none
		}
		return spell.List(list)
	}
	var assets, recipients []string
	for _, asset := range id.Assets {
		assets = append(assets, units.Name(asset))
	}
	for _, recipient := range id.Recipients {
		recipients = append(recipients, recipient.String())
	}
	if id.AnyRecipient {
		recipients = []string{"anyone that the policy allows"}
	}
	text := "It may use " + orElse(id.Tools, "no tool") + ". It may spend " + orElse(assets, "nothing") +
		", and pay " + orElse(recipients, "nobody") + "."
	for _, b := range id.Budgets {
		text += " Its budget is " + spellBudget(units, b, b.Max) + " in any " + spell.Period(b.Window) + "."
	}
	if len(id.SignInDomains) > 0 {
		text += " It may sign in to " + spell.List(id.SignInDomains) + "."
	}
	return text
}

func changeOf(r signguard.Record) change {
	c := change{Time: r.Time, Lines: strings.Split(r.Detail, "; ")}
	switch {
	case r.Event == signguard.EventCredential:
		c.Title = "A credential of " + r.Identity + " changed"
	case r.Status == signguard.StatusPending:
		c.Title = "A changed file waited to be accepted"
	case r.Status == signguard.StatusRefused:
		c.Title = "The file could not be used"
	case r.Approver != "":
		c.Title = "Version " + shortVersion(r.Policy) + " came into force, accepted by " + r.Approver
	default:
		c.Title = "Version " + shortVersion(r.Policy) + " came into force"
	}
	return c
}
