package signguard_test

import (
	"crypto/ed25519"
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/pgtest"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

func seeded(b byte) solana.PrivateKey {
	return solana.PrivateKey(ed25519.NewKeyFromSeed(append(make([]byte, 31), b)))
}

var storedAt = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

// storedDesk is the guard that wrote the committed ledgers. Its keys are seeds of zeros and one digit.
func storedDesk(t *testing.T, chain *guardtest.Chain, location string) *desk {
	chain.Fund(seeded(1).PublicKey(), 10*sol)
	d := newDesk(t, chain, onLedger(t, location), withOperator(seeded(2)), withFloors, func(c *signguard.Config) { c.Signer = seeded(1) })
	d.SetClock(func() time.Time { return storedAt })
	return d
}

func storedRequest(d *desk, key string, n uint64) signguard.Request {
	r := d.payment(seeded(3).PublicKey(), n)
	r.IdempotencyKey, r.Tool = key, "pay"
	return r
}

// Each ledger holds a payment that landed, a refusal, one that is signed and
// unsettled, one that an operator has approved, and a freeze.
func TestLedgersOfEverySchemaVersionOpenWhole(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v1"} {
		stored := func(suffix string) []byte {
			return must(os.ReadFile(filepath.Join("testdata", "ledger", version+suffix)))
		}
		t.Run(version+"/sqlite", func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "ledger.db")
			noError(t, os.WriteFile(path, stored(".db"), 0o600))
			opensWhole(t, path)
		})
		t.Run(version+"/postgres", func(t *testing.T) {
			newDatabase := pgtest.Shared(t)
			url := newDatabase()
			db := must(sql.Open("pgx", url))
			must(db.Exec(string(stored(".sql"))))
			noError(t, db.Close())
			opensWhole(t, url)
		})
	}
}

func opensWhole(t *testing.T, location string) {
	d, ctx := storedDesk(t, guardtest.New(t), location), t.Context()
	d.chain.Advance(10) // past the slots of the chain that it was written on
	noError(t, d.admin.Verify(ctx, ""))
	records := d.records()
	equal(t, "records", len(records), 13)
	equal(t, "the first preview", records[0].Preview.Effects[0].Change(signguard.SOL).Out, sol)
	equal(t, "the refusal", records[5].Violations[0].Code, signguard.CodeCapExceeded)
	equal(t, "used", d.used(), 3*sol+2*fee)
	equal(t, "freeze", must(d.admin.Frozen(ctx)).Reason, "a drill")

	landed := must(d.Recall(ctx, storedRequest(d, "landed", sol)))
	equal(t, "status", landed.Status, signguard.StatusLanded)
	equal(t, "signature", landed.Receipt.Outcomes[0].Signature, records[3].Signatures[0])
	signed := must(d.Recall(ctx, storedRequest(d, "signed", 2*sol))).Receipt.Outcomes[0]
	noError(t, signed.Transaction.VerifySignatures())

	noError(t, d.admin.Unfreeze(ctx, "ops"))
	approved := must(d.Recall(ctx, storedRequest(d, "approved", 3*sol)))
	equal(t, "status", must(d.Execute(ctx, approved.ID)).Status, signguard.StatusLanded)
	d.chain.Advance(1000)
	noError(t, d.Settle(ctx))
	equal(t, "used, once the unsent one has expired", d.used(), 4*sol+2*fee)
	noError(t, d.admin.Verify(ctx, records[12].Hash))
}
