package rows

import (
	"encoding/json"
	"math/big"
	"time"

	"github.com/signsafe/signsafe/signguard/policy"
)

// A Cost is an average price: Units of a token cost Paid. A sale leaves it as it is.
// Tokens that were bought at a cost that is not on record have no row.
type Cost struct {
	Units uint64         `json:"units,string"`
	Paid  policy.Amounts `json:"paid"`
}

// A Window is a running total of a meter. Each window that was asked about has one, which moves along as time passes.
type Window struct {
	Seconds int64    `json:"seconds"`
	From    int64    `json:"from"` // the first second in Total
	Total   *big.Int `json:"total"`
}

// A Link is a record of the audit chain. Hash is the SHA-256 of Record's bytes, which are those of a
// [record.Record] and start with {"seq":N,"prev":"the hash before". The row has no white space.
type Link struct {
	Hash   string          `json:"hash"`
	Record json.RawMessage `json:"record"`
}

// A Quota is how many bytes of records some traffic has written lately, and how many records were turned away since.
type Quota struct {
	Used    int64     `json:"used"`
	At      time.Time `json:"at"`
	Dropped uint64    `json:"dropped"`
}

// A Stamp says where the audit chain stood when the seals were last in step. A program from before seals leaves
// them and the stamp alone, but whenever it changes a sealed row it adds a record, or counts one that a quota turned
// away. So a stamp that is behind tells that program's work from damage.
type Stamp struct {
	Seq     int64  `json:"seq"`
	Hash    string `json:"hash"`
	Dropped uint64 `json:"dropped"`
}
