package watch

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/caller"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// metricsTool is what an identity needs in its tools to see the budgets of others.
const metricsTool = "metrics"

// ServeMetrics answers a request that a screen has admitted. Its identity sees the wallet's budgets and its own.
func (w *Watcher) ServeMetrics(out http.ResponseWriter, r *http.Request) {
	identity := caller.Of(r.Context()).Identity
	seesAll := slices.Contains(w.guard.Policy().Identities[identity].Tools, metricsTool)
	m := metrics{prometheus.NewRegistry()}
	m.MustRegister(collectors.NewGoCollector())
	m.addHealth(w.health.get(r.Context(), w.guard.Health))
	m.addCounts(w.guard.Counts())
	vitals := w.vitals.get(r.Context(), func(ctx context.Context) *signguard.Vitals {
		vitals, _ := w.guard.Vitals(ctx) // signguard_ledger_up tells
		return vitals
	})
	if vitals != nil {
		m.addPayments(vitals)
		isHidden := func(b signguard.BudgetUse) bool { return !seesAll && b.Identity != "" && b.Identity != identity }
		shown := slices.DeleteFunc(slices.Clone(vitals.Budgets), isHidden)
		m.addBudgets(tokens.Units{Cluster: w.guard.Cluster()}, shown)
	}
	text := r.Clone(r.Context())
	text.Header = http.Header{} // so the answer is plain lines, which a way in can mask
	promhttp.HandlerFor(m, promhttp.HandlerOpts{}).ServeHTTP(out, text)
}

// metrics are those of one answer.
type metrics struct{ *prometheus.Registry }

func (m metrics) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "signguard", Name: name, Help: help}, labels)
	m.MustRegister(vector)
	return vector
}

func (m metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "signguard", Name: name, Help: help}, labels)
	m.MustRegister(vector)
	return vector
}

func (m metrics) flag(name, help string, isSet bool) {
	gauge := m.gauge(name, help).WithLabelValues()
	if isSet {
		gauge.Set(1)
	}
}

func (m metrics) addHealth(h signguard.Health) {
	m.flag("ledger_up", "Whether the ledger can be read.", h.Ledger == nil)
	m.flag("node_up", "Whether the RPC node, or a fallback, answers.", h.Node == nil)
	if h.Ledger == nil {
		m.flag("frozen", "Whether signing is frozen.", h.Frozen)
		m.flag("halted", "Whether every payment needs approval, after one took more than it should have.", h.Halted)
	}
	if h.Node == nil {
		m.gauge("node_slot", "The latest slot that the node has confirmed.").WithLabelValues().Set(float64(h.Slot))
	}
}

func (m metrics) addCounts(c signguard.Counts) {
	decisions := m.counter("decisions_total",
		"Requests that this process signed, left pending, refused (by the first code) or could not check.",
		"decision", "code")
	for _, always := range []string{"signed", "pending", "error"} {
		decisions.WithLabelValues(always, "")
	}
	for d, n := range c.Decisions {
		decisions.WithLabelValues(d.Verdict, string(d.Code)).Add(float64(n))
	}
	m.counter("node_requests_total", "Requests to the node and its fallbacks, retries included.").
		WithLabelValues().Add(float64(c.NodeRequests))
	m.counter("node_failures_total", "Those of the requests that got no usable answer.").
		WithLabelValues().Add(float64(c.NodeFailures))
	m.counter("node_request_seconds_total", "The time that the requests took.").
		WithLabelValues().Add(c.NodeTime.Seconds())
}

func (m metrics) addPayments(v *signguard.Vitals) {
	set := func(name, help string, n int) { m.gauge(name, help).WithLabelValues().Set(float64(n)) }
	set("pending_proposals", "Proposals that wait for an approval.", v.Pending)
	set("unknown_payments", "Payments that were sent, and of which the chain has said nothing yet.", v.Unknown)
	set("signed_payments", "Payments that were signed for someone else to send, and have not been seen.", v.Signed)
}

func (m metrics) addBudgets(units tokens.Units, budgets []signguard.BudgetUse) {
	labels := []string{"holder", "asset", "window"}
	const unit = ", in base units. Those of USD are millionths."
	used := m.gauge("budget_used", "What a budget counts now"+unit, labels...)
	most := m.gauge("budget_max", "What a budget allows"+unit, labels...)
	slices.SortStableFunc(budgets, func(a, b signguard.BudgetUse) int { return cmp.Compare(b.Max, a.Max) })
	for _, b := range budgets { // of two with the same labels, the tighter is set last
		asset := units.Name(b.Asset)
		switch {
		case b.Signatures:
			asset = "signatures"
		case b.Asset == signguard.USDLost:
			asset = "USD_lost"
		case assets.IsDollars(b.Asset):
			asset = "USD"
		}
		values := []string{cmp.Or(b.Identity, "(wallet)"), asset, tokens.FormatPeriod(b.Window)}
		used.WithLabelValues(values...).Set(float64(b.Used))
		most.WithLabelValues(values...).Set(float64(b.Max))
	}
}
