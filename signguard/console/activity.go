package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/console/internal/history"
	"github.com/signsafe/signsafe/signguard/internal/activity"
	"github.com/signsafe/signsafe/signguard/internal/memory"
	"github.com/signsafe/signsafe/signguard/internal/spell"
)

const pageSize = 25

// A row is one request in a list.
type row struct {
	history.Entry
	Base, Label, Tone       string
	Who, What, Why, Dollars string
	// IsWhyTheirs means that Why may quote a node, a program or a tool.
	IsWhyTheirs bool
}

var labels = map[history.Kind]struct{ text, tone string }{
	history.Proposed: {"Expired", ""}, history.Refused: {"Refused", "bad"}, history.Denied: {"Denied", "bad"},
	history.Unchecked: {"Not checked", "warn"}, history.Allowed: {"Allowed", "good"}, history.LoggedIn: {"Login", ""},
	history.Frozen: {"Stopped", "warn"}, history.Unfrozen: {"Resumed", ""}, history.Signed: {"Signed", "warn"},
	history.Unknown: {"Unknown", "warn"}, history.Landed: {"Paid", "good"}, history.Failed: {"Failed", "bad"},
}

var openKinds = []history.Kind{history.Signed, history.Unknown}

var kindFilters = map[string][]history.Kind{
	"paid": {history.Landed}, "failed": {history.Failed}, "unknown": openKinds,
	"refused": {history.Refused, history.Denied, history.Unchecked},
}

var periodFilters = map[string]time.Duration{
	"day": 24 * time.Hour, "week": 7 * 24 * time.Hour, "month": 30 * 24 * time.Hour,
}

// record returns an empty record for one that has gone.
func (v *visit) record(number int64) (*signguard.Record, error) {
	list, err := v.admin.Records(v.ctx, number, 1)
	if err != nil || len(list) == 0 || list[0].Seq != number {
		return new(signguard.Record), err
	}
	return &list[0], nil
}

func (v *visit) rows(entries []history.Entry) (list []row, err error) {
	waiting, err := v.waiting()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		previewed, unread := v.record(e.Previewed)
		decided, undecided := v.record(e.Decided)
		err = errors.Join(unread, undecided)
		if err != nil {
			return nil, err
		}
		r := row{Entry: e, Base: v.base, Label: labels[e.Kind].text, Tone: labels[e.Kind].tone, Who: requester(e.Identity)}
		r.What = whatWasAsked(previewed)
		switch {
		case e.Kind == history.Frozen, e.Kind == history.Unfrozen:
			r.Who = cmp.Or(decided.Approver, "The guard")
		case e.Kind == history.Proposed:
			if slices.ContainsFunc(waiting, func(p *signguard.Proposal) bool { return p.ID == e.Proposal }) {
				r.Label, r.Tone = "Waiting", "warn"
			}
		case len(decided.Violations) > 0:
			r.Why, r.Tone = decided.Violations[0].Message, "bad"
			r.IsWhyTheirs = mayQuote(decided.Violations[0])
		case decided.Detail != r.What:
			r.Why, r.IsWhyTheirs = decided.Detail, true
		}
		if dollars := e.SpentOf(signguard.USD); dollars > 0 {
			r.Dollars = spell.Dollars(dollars)
		}
		list = append(list, r)
	}
	return list, nil
}

// mayQuote reports a violation whose message is not all the guard's own.
func mayQuote(v signguard.Violation) bool { return v.Code == signguard.CodeHostRule }

func whatWasAsked(r *signguard.Record) string {
	var opening string
	if r.Preview != nil {
		opening, _ = linesOf(r.Preview.String())
	}
	switch {
	case opening != "":
		return opening
	case r.Event == signguard.EventLogin:
		return "Sign a login."
	case r.Event == signguard.EventHalted:
		return "Payments without approval were stopped, because more left than was reserved."
	case r.Event == signguard.EventFrozen && r.Identity != "":
		return "Signing was frozen for " + r.Identity + "."
	case r.Event == signguard.EventFrozen:
		return "All signing was frozen."
	case r.Event == signguard.EventUnfrozen:
		return "The freeze was lifted."
	case r.Event == signguard.EventProposed && r.Detail != "":
		return r.Detail
	}
	return "A request that was not simulated."
}

type activityList struct {
	Percent, Skipped           int
	Kinds, Identities, Periods []choice
	IsFiltered                 bool
	Rows                       []row
	// Older, Newest and Export are URLs. The first two are empty where there is no such page.
	Older, Newest, Export string
	Chain                 *chainVerdict
}

// filter reads the query, and notes in a what it has chosen.
func (v *visit) filter(a *activityList) (history.Filter, url.Values) {
	a.Kinds = []choice{
		{Label: "Everything"}, {Value: "paid", Label: "Paid"}, {Value: "refused", Label: "Refused or denied"},
		{Value: "failed", Label: "Failed"}, {Value: "unknown", Label: "Not confirmed"},
	}
	a.Periods = []choice{
		{Label: "Any time"}, {Value: "day", Label: "Last 24 hours"}, {Value: "week", Label: "Last 7 days"},
		{Value: "month", Label: "Last 30 days"},
	}
	known := v.history.Summary()
	a.Skipped = known.Skipped
	a.Identities = []choice{{Label: "Anyone"}}
	for _, name := range known.Identities {
		a.Identities = append(a.Identities, choice{Value: name, Label: name})
	}
	kind, period := v.choose("kind", a.Kinds).Value, v.choose("period", a.Periods).Value
	v.choose("identity", a.Identities)
	f := history.Filter{Identity: v.r.URL.Query().Get("identity"), Kinds: kindFilters[kind]}
	if period != "" {
		f.Since = time.Now().Add(-periodFilters[period])
	}
	a.IsFiltered = kind+period+f.Identity != ""
	return f, url.Values{"kind": {kind}, "identity": {f.Identity}, "period": {period}}
}

func (v *visit) activityPage() (err error) {
	a := activityList{Chain: v.chain.latest.Load()}
	a.Percent, err = v.history.Refresh(v.ctx)
	if err != nil {
		return err
	}
	f, query := v.filter(&a)
	a.Export = v.base + "/activity.csv?" + query.Encode()
	f.Before, _ = strconv.ParseInt(v.r.URL.Query().Get("before"), 10, 64) // anything else is the first page
	if f.Before > 0 {
		a.Newest = v.base + "/activity?" + query.Encode()
	}
	entries := v.history.Latest(f, pageSize+1)
	if len(entries) > pageSize {
		entries = entries[:pageSize]
		query.Set("before", strconv.FormatInt(entries[pageSize-1].First, 10))
		a.Older = v.base + "/activity?" + query.Encode()
	}
	a.Rows, err = v.rows(entries)
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "activity", "Activity", a)
}

// export gives what "signguard report --csv" does, for the chosen identity and period.
func (v *visit) export() error {
	f, _ := v.filter(new(activityList))
	movements, err := activity.Read(v.ctx, v.admin, activity.Filter{Since: f.Since, Identity: f.Identity})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="signguard-payments.csv"`)
	_ = activity.WriteCSV(v.w, movements) // only the connection can fail
	return nil
}

// A chainCheck verifies the audit chain in the background, since that reads all of it.
type chainCheck struct {
	latest atomic.Pointer[chainVerdict] // nil until the first check has ended
	again  chan struct{}
}

type chainVerdict struct {
	Time    time.Time
	Records int64
	// Problem is empty for a whole chain. If it is not IsBroken, the chain could not be read.
	Problem  string
	IsBroken bool
}

// checkChain holds each check to the head of the last sound one, which shows a chain that was rewritten whole.
func (c *Console) checkChain(ctx context.Context) {
	_, forgets := c.config.Ledger.(*memory.Ledger)
	var soundHead string
	for {
		records, head, err := c.admin.Head(ctx)
		if err == nil {
			err = c.admin.Verify(ctx, soundHead)
		}
		verdict := &chainVerdict{Time: time.Now(), Records: records, IsBroken: errors.Is(err, signguard.ErrAuditBroken)}
		if err != nil {
			verdict.Problem = c.config.Redactor.String(err.Error())
		} else if !forgets {
			soundHead = head
		}
		c.chain.latest.Store(verdict)
		select {
		case <-ctx.Done():
			return
		case <-c.chain.again:
		case <-time.After(10 * time.Minute):
		}
	}
}

// checkAgain waits a moment for the verdict, which is long enough for all but a large ledger.
func (v *visit) checkAgain() error {
	v.chain.latest.Store(nil)
	select {
	case v.chain.again <- struct{}{}:
	default:
	}
	for end := time.Now().Add(2 * time.Second); v.chain.latest.Load() == nil && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
	return v.goTo("/activity")
}
