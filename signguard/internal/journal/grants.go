package journal

import (
	"context"
	"strings"
	"time"

	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/signguard/record"
)

// checkMaySign refuses while all signing is frozen, or an identity's is, or its grant has expired.
func (tx *journalTx) checkMaySign(p *policy.Policy, identity string) error {
	if err := tx.checkFreeze(); err != nil || identity == "" {
		return err
	}
	var f record.Freeze
	if tx.Get(rows.FrozenPrefix+identity, &f) {
		return refuse.Because(policy.CodeFrozen, "An operator froze your use of this wallet at %s, so nothing is "+
			"signed for you until they lift that. Tell the user.", f.Since.Format(time.RFC3339))
	}
	if own := p.Identities[identity]; own.HasExpired(tx.Now) {
		return refuse.Because(policy.CodeIdentityNotAllowed,
			"Your use of this wallet ended at %s. Its owner can extend it.", own.Expires.Format(time.RFC3339))
	}
	return nil
}

// FreezeIdentity stops all signing for one identity, by every guard that shares the ledger.
func (j *Journal) FreezeIdentity(ctx context.Context, identity, by, reason string) error {
	return j.update(ctx, func(tx *journalTx) error {
		f := record.Freeze{Since: tx.Now, By: j.Clean(by, 64), Reason: j.Clean(reason, 512)}
		tx.Put(rows.FrozenPrefix+identity, f)
		tx.record(&record.Record{Event: record.EventFrozen, Identity: identity, Approver: f.By, Detail: f.Reason})
		return nil
	})
}

// UnfreezeIdentity lifts the freeze of one identity.
func (j *Journal) UnfreezeIdentity(ctx context.Context, identity, by string) error {
	return j.update(ctx, func(tx *journalTx) error {
		tx.Delete(rows.FrozenPrefix + identity)
		tx.record(&record.Record{Event: record.EventUnfrozen, Identity: identity, Approver: j.Clean(by, 64)})
		return nil
	})
}

// FrozenIdentities returns the freeze of each identity that has one.
func (j *Journal) FrozenIdentities(ctx context.Context) (map[string]record.Freeze, error) {
	return read(ctx, j, func(tx *journalTx) map[string]record.Freeze {
		frozen := map[string]record.Freeze{}
		tx.Each(rows.FrozenPrefix, rows.FrozenPrefix+rows.End, func(key string, value []byte) {
			var f record.Freeze
			tx.Decode(key, value, &f)
			frozen[strings.TrimPrefix(key, rows.FrozenPrefix)] = f
		})
		return frozen
	})
}
