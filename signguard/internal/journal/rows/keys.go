package rows

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/simulate"
)

// The keys that stand alone, and the prefixes of the others.
const (
	FreezeKey     = "freeze"
	HeadKey       = "audit-head"
	StampKey      = "_sealed"
	EndedCountKey = "ended-count"

	AttemptPrefix = "attempt/"
	PendingPrefix = "pending/"
	HaltPrefix    = "halt/"
	FrozenPrefix  = "frozen/"
	LinkPrefix    = "audit/"
	QuotaPrefix   = "quota/"
	MeterPrefix   = "meter/"
	SpentPrefix   = "spent/"
	ExpiryPrefix  = "expiry/"
	SealPrefix    = "_seal/" // it sorts before every other key

	boughtPrefix = "bought/"
	costPrefix   = "cost/"
)

// End sorts after every key's next character, so prefix+End ends a scan of that prefix.
const End = "\x7e\x7e"

// After returns where a scan goes on, once it has read key.
func After(key string) string { return key + " " }

// Ordinal spells a number so that keys sort by it.
func Ordinal(n int64) string { return fmt.Sprintf("%012d", max(n, 0)) }

// LastPart returns the id that ends a key.
func LastPart(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

// Scope names a wallet on a cluster.
func Scope(cluster simulate.Cluster, wallet solana.PublicKey) string {
	return string(cluster) + ":" + wallet.String()
}

// ProposalKey is the key of a [Proposal].
func ProposalKey(id string) string { return "proposal/" + id }

// PendingOf is the prefix under which one identity's proposals are listed.
func PendingOf(scope, identity string) string { return PendingPrefix + scope + "/" + identity + "/" }

// RetryKey is the key of a [Retry]. Each identity has idempotency keys of its own.
func RetryKey(scope, identity, idempotencyKey string) string {
	return "key/" + scope + "/" + digest.Of(fmt.Appendf(nil, "%q %q", identity, idempotencyKey))
}

// UndeliveredOf is the prefix under which one identity's proposals with the same delivery key are listed.
func UndeliveredOf(scope, identity, deliveryKey string) string {
	return "undelivered/" + scope + "/" + digest.Of(fmt.Appendf(nil, "%q %q", identity, deliveryKey)) + "/"
}

// What follows [UndeliveredOf], by whether the proposal has an idempotency key.
const (
	WithoutKey = "plain/"
	withKey    = "keyed/"
)

// EndedKey is one of the places where a ledger in memory notes an ended proposal.
func EndedKey(place int64) string { return "ended/" + Ordinal(place) }

// AttemptKey is the key of an [Attempt].
func AttemptKey(id string) string { return AttemptPrefix + id }

// OpenOf is the prefix under which a wallet's unsettled attempts are listed.
func OpenOf(scope string) string { return "open/" + scope + "/" }

// FillsOf is the prefix under which the attempts that fill an account are listed.
func FillsOf(scope string, account solana.PublicKey) string {
	return "fill/" + scope + "/" + account.String() + "/"
}

// SweepsOf is the prefix under which the attempts that empty an account are listed.
func SweepsOf(scope string, account solana.PublicKey) string {
	return "sweep/" + scope + "/" + account.String() + "/"
}

// TurnKey is the key of a wallet's [Turn].
func TurnKey(scope string) string { return "turn/" + scope }

// Meter names what an identity spends of an asset. The empty identity stands for the whole wallet,
// and the zero asset for signatures. A tool or an origin stands in an identity's place, escaped.
func Meter(scope, identity string, asset solana.PublicKey) string {
	if strings.Contains(identity, ":") {
		identity = url.QueryEscape(identity)
	}
	if asset.IsZero() {
		return scope + "/" + identity + "/signatures"
	}
	return scope + "/" + identity + "/" + asset.String()
}

// SpentKey is the key of what a meter was charged in one second.
func SpentKey(meter string, second int64) string { return SpentPrefix + meter + "/" + Ordinal(second) }

// BoughtKey is the key of how much of a token an identity has bought and not sold.
func BoughtKey(scope, identity string, mint solana.PublicKey) string {
	return boughtPrefix + scope + "/" + identity + "/" + mint.String()
}

// CostKey is the key of a [Cost].
func CostKey(scope, identity string, mint solana.PublicKey) string {
	return costPrefix + scope + "/" + identity + "/" + mint.String()
}

// LinkKey is the key of a [Link].
func LinkKey(seq int64) string { return LinkPrefix + Ordinal(seq) }

// ExpiryKey says that the row at key may be removed from until on.
func ExpiryKey(key string, until time.Time) string {
	return ExpiryPrefix + Ordinal(until.Unix()) + "/" + key
}

// The names of the quotas. An identity's is followed by its name.
const (
	IdentityQuota  = "identity:"
	AnonymousQuota = "anonymous"
	PolicyQuota    = "policy"
	LoginQuota     = "login"
)

// A Family is a kind of row that has seals.
type Family struct {
	Prefix string
	// Digits is how many of a key's last characters are left out of the name of its group.
	Digits int
	// Flag marks rows that count by being there, so their seals cover the key alone.
	Flag bool
	// Shared marks rows that a program from before seals writes too.
	Shared bool
}

// Sealed lists the rows whose damage or loss could let more be signed. An attempt needs no seal, since its loss
// gives nothing back. It holds its own checksum, in a last member named "check".
var Sealed = []Family{
	{Prefix: boughtPrefix, Shared: true},
	{Prefix: costPrefix},
	{Prefix: FreezeKey, Flag: true, Shared: true},
	{Prefix: FrozenPrefix, Flag: true},
	{Prefix: HaltPrefix, Flag: true},
	{Prefix: MeterPrefix, Shared: true},
	{Prefix: SpentPrefix, Digits: 2, Shared: true},
}
