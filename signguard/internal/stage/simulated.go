package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/internal/deep"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/wire"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
	"github.com/signsafe/signsafe/simulate"
)

// A Simulation says where transactions are simulated.
type Simulation struct {
	Simulator *simulate.Simulator
	// Request has what the caller adds to each request. The order fills in the rest.
	Request simulate.Request
	Trail   *Trail
}

// cluster returns the simulator's, since an order with no key names none.
func (s Simulation) cluster(named simulate.Cluster) simulate.Cluster {
	if named != "" || s.Simulator == nil {
		return named
	}
	return s.Simulator.Cluster()
}

// A Trail follows the previews that are made along the way, so that a refusal can be recorded with the latest.
type Trail struct{ latest *record.Preview }

// LatestPreview returns a copy. It is nil if nothing was simulated.
func (t *Trail) LatestPreview() *record.Preview { return deep.Copy(t.latest) }

// Simulated is an order's next transactions, with what each would do.
type Simulated struct {
	order      Order
	simulation Simulation
	txs        []*wire.Tx
	// effects has nil for a later step of a sequence that fails until the earlier ones have landed.
	effects []*simulate.Effects
	// whyNotRelative is empty if the transactions may get relative floors.
	whyNotRelative string
}

// Simulate runs the transactions that are to be signed next: one of a sequence, or all of a batch.
func (o Order) Simulate(ctx context.Context, simulation Simulation) (Simulated, error) {
	txs, err := o.nextTxs()
	if err != nil {
		return Simulated{}, err
	}
	o.limits.Cluster = simulation.cluster(o.limits.Cluster)
	s := Simulated{order: o, simulation: simulation, txs: txs, effects: make([]*simulate.Effects, len(txs))}
	if len(txs) == 0 {
		return s, nil // an action
	}
	calls := make([]func(context.Context) error, len(txs))
	plain := slices.Clone(txs)
	for i, tx := range plain {
		calls[i] = func(ctx context.Context) (err error) {
			s.txs[i], s.effects[i], err = s.runWithBid(ctx, tx, o.next+i)
			if i > 0 && o.terms.Sequential && refuse.In(err).Has(policy.CodeSimulationFailed) {
				return nil
			}
			return err
		}
	}
	err = node.Together(ctx, calls...)
	if refusal := refuse.In(err); refusal != nil {
		// An intent above its cap is the likelier cause, so it is named first.
		return Simulated{}, refuse.All(append(o.limits.CheckIntent(), refusal.Violations...)...)
	}
	if err == nil && (o.ahead || o.keyless) {
		err = o.findNonWallets(ctx, simulation.Simulator, s.effects)
	}
	if err != nil {
		return Simulated{}, err
	}
	s.order.bidding = map[int]*wire.Tx{}
	for i, tx := range s.txs {
		if tx != plain[i] {
			s.order.bidding[o.next+i] = tx
		}
	}
	if o.undeclared {
		s.order = s.order.withIntent(o.limits.Derive(s.effects, o.MayGetFloors()).Intent)
	}
	simulation.Trail.latest = &record.Preview{Intent: s.order.limits.Intent, Effects: s.effects}
	return s.checkLighthouse(ctx)
}

// nextTxs returns the transactions to simulate, already on the blockhash that they will be signed with.
func (o Order) nextTxs() (txs []*wire.Tx, err error) {
	txs = slices.Clone(o.txs[o.next:])
	if o.terms.Sequential && !o.ahead {
		txs = txs[:min(1, len(txs))]
	}
	for i, tx := range txs {
		if o.blockhash.Hash.IsZero() || tx.Message.RecentBlockhash == o.blockhash.Hash {
			continue
		}
		txs[i], err = tx.WithBlockhash(o.blockhash.Hash)
		if err != nil {
			return nil, err
		}
	}
	return txs, nil
}

// blockhashLag waits three seconds for a node that is behind the one where the caller got its blockhash.
var blockhashLag = retry.Schedule{Tries: 5, Pause: 200 * time.Millisecond, MaxPause: 2 * time.Second}

// run simulates one transaction. One that fails on the chain is a refusal.
func (s Simulated) run(ctx context.Context, tx *wire.Tx) (*simulate.Effects, error) {
	o := s.order
	named := append(assets.Sorted(o.limits.Intent.Spend), assets.Sorted(o.limits.Intent.Receive)...)
	r := s.simulation.Request
	r.Transaction = &tx.Transaction
	r.Wallet = o.wallet
	r.Mints = append(assets.WithoutSOL(named), r.Mints...)
	r.Vaults = o.limits.Policy.Vaults
	r.Feeds = o.limits.Feeds()
	r.MaxPriceAge = o.limits.Policy.MaxPriceAge
	r.Profiles = slices.Concat(o.limits.Policy.Profiles, r.Profiles)
	r.MinSlot = max(r.MinSlot, o.minSlot)
	if o.Approver() != "" { // older state could differ from the approved preview, and so void the approval
		r.MinSlot = max(r.MinSlot, o.previewSlot())
	}
	r.StaleBlockhash = r.StaleBlockhash || o.ahead && o.Refreshes() // it will get a new one
	for range blockhashLag.Each(ctx) {
		effects, err := s.simulateAbreast(ctx, r)
		failure, failed := errors.AsType[*simulate.Failure](err)
		switch {
		case !failed:
			return effects, err
		case failure.Cause == "AlreadyProcessed":
			return nil, refuse.Duplicate()
		case failure.Cause != "BlockhashNotFound":
			return nil, refuse.All(append(o.limits.CheckWorth(failure.Prices()), refuse.Failing(failure))...)
		case !o.blockhash.Hash.IsZero():
			return nil, ErrBlockhashLost
		}
	}
	return nil, cmp.Or(ctx.Err(), refuse.Because(policy.CodeBlockhashExpired, "The transaction is too old to land, "+
		"or was built for another cluster: the node doesn't know its blockhash. Build it again."))
}

// simulateAbreast takes no failure from a member of a pool that is behind the one that gave the blockhash or the
// preview. It asks for that slot only after a failure, since most members that are behind answer just as well.
func (s Simulated) simulateAbreast(ctx context.Context, r simulate.Request) (*simulate.Effects, error) {
	known := max(s.order.blockhash.Slot, s.order.previewSlot())
	effects, err := s.simulation.Simulator.Simulate(ctx, r)
	_, failed := errors.AsType[*simulate.Failure](err)
	if !failed || known <= r.MinSlot {
		return effects, err
	}
	r.MinSlot = known
	return s.simulation.Simulator.Simulate(ctx, r)
}

// previewSlot returns the latest slot that the order's preview shows, or 0 if it has none.
func (o Order) previewSlot() (slot uint64) {
	for _, e := range o.terms.Preview.Effects {
		if e != nil {
			slot = max(slot, e.Slot)
		}
	}
	return slot
}
