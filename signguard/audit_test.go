package signguard_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestTheRecordOfAPayment(t *testing.T) {
	t.Parallel()
	d := newDesk(t, guardtest.New(t))
	r := d.payment(guardtest.NewAddress(), 2*sol)
	r.Tool = "pay"
	receipt := d.run(r, yes)
	var events []signguard.Event
	records := d.records()
	for _, record := range records {
		events = append(events, record.Event)
		equal(t, "proposal", record.Proposal, receipt.Proposal)
	}
	if !slices.Equal(events, []signguard.Event{signguard.EventProposed, signguard.EventReserved, signguard.EventSigned, signguard.EventOutcome}) {
		t.Fatal(events)
	}
	reserved, outcome := records[1], records[3]
	if reserved.Tool != "pay" || reserved.Approver != "host" || reserved.Preview.Effects[0].Change(signguard.SOL).Out != 2*sol || reserved.Preview.Bounds == nil ||
		outcome.Status != signguard.StatusLanded || outcome.Signatures[0] != receipt.Outcomes[0].Signature || outcome.Prev != records[2].Hash {
		t.Errorf("%+v\n%+v", reserved, outcome)
	}
}

func TestTamperingIsDetected(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	key := func(n int) string { return fmt.Sprintf("audit/%012d", n) }
	for want, tamper := range map[string]func(d *desk){
		"record 2 was edited": func(d *desk) { d.setRow(key(2), bytes.Replace(d.row(key(2)), []byte("note 1"), []byte("note 9"), 1)) },
		"record 3 was edited": func(d *desk) { d.setRow(key(3), append([]byte(`{"record":{},`), d.row(key(3))[1:]...)) },
		"record 1 is missing": func(d *desk) { d.setRow(key(1), nil) },
		"record 3 is missing": func(d *desk) { d.setRow(key(3), nil) },
		"ends at record 3":    func(d *desk) { d.setRow(key(4), nil) },
		"record 2 doesn't follow": func(d *desk) {
			a, b := d.row(key(2)), d.row(key(3))
			d.setRow(key(2), b)
			d.setRow(key(3), a)
		},
		"cut short or rewritten": func(d *desk) {
			d.setRow(key(4), nil)
			d.setRow("audit-head", fmt.Appendf(nil, `["3",%q]`, d.records()[2].Hash))
			noError(t, d.Note(ctx, signguard.Note{Detail: "all is well"}))
			noError(t, d.admin.Verify(ctx, ""))
		},
	} {
		d := newDesk(t, chain)
		for i := range 4 {
			noError(t, d.Note(ctx, signguard.Note{Detail: fmt.Sprint("note ", i)}))
		}
		_, head, err := d.admin.Head(ctx)
		noError(t, errors.Join(err, d.admin.Verify(ctx, head)))
		tamper(d)
		if err := d.admin.Verify(ctx, head); !errors.Is(err, signguard.ErrAuditBroken) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A faultyLedger fails its updates from a given one on. The guard takes it for a durable ledger.
type faultyLedger struct {
	signguard.Ledger
	updates, failFrom int
}

var errDiskFull = errors.New("no space left on device")

func (l *faultyLedger) Update(ctx context.Context, fn func(signguard.LedgerTx) error) error {
	l.updates++
	return l.Ledger.Update(ctx, func(tx signguard.LedgerTx) error {
		if err := fn(tx); err != nil || l.failFrom == 0 || l.updates < l.failFrom {
			return err
		}
		return errDiskFull
	})
}

func TestALedgerThatFailsAtEachStep(t *testing.T) {
	t.Parallel()
	chain, ctx := guardtest.New(t), t.Context()
	for step, want := range []struct{ signatures, paid, used uint64 }{{0, 0, 0}, {1, 0, sol + fee}, {1, sol / 2, sol + fee}} {
		ledger, key, to := &faultyLedger{Ledger: signguard.NewMemoryLedger()}, new(countingKey), guardtest.NewAddress()
		d := newDesk(t, chain, func(c *signguard.Config) {
			key.key = ed25519.PrivateKey(c.Signer.(solana.PrivateKey))
			c.Ledger, c.Signer = ledger, key
		})
		r := d.payment(to, sol/2)
		r.Intent = spend(sol)
		p := d.propose(r)
		ledger.failFrom = ledger.updates + 1 + step
		receipt, err := d.Execute(ctx, p.ID)
		if want.paid == 0 && !errors.Is(err, errDiskFull) || want.paid > 0 && (err != nil || receipt.Status != signguard.StatusLanded) {
			t.Fatalf("step %d: %+v, %v", step, receipt, err)
		}
		if _, err := d.SignMessage(ctx, []byte(loginText+loginNonce), loginTemplate); !errors.Is(err, errDiskFull) {
			t.Fatal(err)
		}
		equal(t, "signatures", uint64(key.calls.Load()), want.signatures)
		equal(t, "paid", chain.Balance(to), want.paid)
		equal(t, "used", d.used(), want.used)

		ledger.failFrom = 0
		if noError(t, errors.Join(d.Settle(ctx), d.admin.Verify(ctx, ""))); want.paid > 0 {
			equal(t, "settled", d.used(), want.paid+fee)
		}
	}
}

func TestHostileTrafficCannotFillTheDisk(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) { c.Ledger = &faultyLedger{Ledger: c.Ledger} })
	const sent = 3000
	hostile := signguard.Note{Anonymous: true, Arguments: strings.Repeat("x", 2000), Detail: strings.Repeat("y", 600)}
	for range sent {
		noError(t, d.Note(ctx, hostile))
	}
	kept, _, err := d.admin.Head(ctx)
	if noError(t, err); kept < 1000 || kept*1536 > 4<<20 {
		t.Fatalf("%d records were kept", kept)
	}
	d.run(d.payment(guardtest.NewAddress(), sol)) // others are still recorded
	d.clock.skip(time.Hour)
	noError(t, d.Note(ctx, hostile))
	last := must(d.admin.Records(ctx, kept+5, 10))
	if len(last) != 1 || last[0].Dropped == 0 || last[0].Dropped > uint64(sent-kept) {
		t.Fatalf("%+v", last)
	}
}
