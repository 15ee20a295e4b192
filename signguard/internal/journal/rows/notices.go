package rows

import "time"

// NoticesKey is the key of [Notices].
const NoticesKey = "notices"

// Notices says how far the audit chain has been told to the operator's webhook. No signature depends on it.
type Notices struct {
	// Sent is the last record that needs no more tries, and Tries counts the failed ones of the next notice.
	Sent  int64 `json:"sent"`
	Tries int   `json:"tries,omitempty"`
	// Nobody sends before NotBefore. Until then Holder is sending, or has failed to.
	Holder    string    `json:"holder,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Topics counts the recent notices of the kinds that have a limit.
	Topics map[string]Topic `json:"topics,omitempty"`
}

// A Topic is how many alike notices have been sent in a period.
type Topic struct {
	Count int       `json:"count"`
	Until time.Time `json:"until"`
}
