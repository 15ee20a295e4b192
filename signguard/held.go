package signguard

import (
	"fmt"
	"sync"
	"time"

	"github.com/signsafe/signsafe/configsafe"
)

// held is the secrets of pending proposals. They never reach the ledger.
type held struct {
	mu      sync.Mutex
	entries map[string]heldSecrets
}

type heldSecrets struct {
	coSigners []*signer
	bound     map[string]configsafe.Secret
	expires   time.Time
}

const maxHeld = 4096

func (h *held) put(j *job, now time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, s := range h.entries {
		if now.After(s.expires) {
			delete(h.entries, id)
		}
	}
	if len(h.entries) >= maxHeld {
		return fmt.Errorf("%d pending proposals hold secrets already", maxHeld)
	}
	if h.entries == nil {
		h.entries = map[string]heldSecrets{}
	}
	h.entries[j.id] = heldSecrets{j.coSigners, j.bound, j.Expires}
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
