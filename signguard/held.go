package signguard

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard/internal/door"
)

// held is the secrets of pending proposals. They never reach the ledger.
type held struct {
	mu      sync.Mutex
	entries map[string]heldSecrets
}

// heldSecrets are one proposal's. A restart loses them, which voids its approval.
type heldSecrets struct {
	coSigners []*door.Key
	bound     map[string]configsafe.Secret
	expires   time.Time
}

// maxHeld bounds the memory that requesters can tie up, however many identities there are.
const maxHeld = 4096

// put also forgets the secrets of proposals that have expired.
func (h *held) put(id string, secrets heldSecrets, now time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.entries, func(_ string, s heldSecrets) bool { return now.After(s.expires) })
	if len(h.entries) >= maxHeld {
		return fmt.Errorf("%d pending proposals hold secrets already", maxHeld)
	}
	if h.entries == nil {
		h.entries = map[string]heldSecrets{}
	}
	h.entries[id] = secrets
	return nil
}

func (h *held) get(id string) (heldSecrets, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, ok := h.entries[id]
	return s, ok
}

func (h *held) drop(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.entries, id)
}
