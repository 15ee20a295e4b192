package mcpguard

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
)

// A question is a form that we have sent.
type question struct {
	identity string
	call     string // its digest
	proposal *signguard.Proposal
	isLink   bool // to the console, so that its answer is no approval
}

// questions holds the open forms by their request state, which is random and
// good once. The SDK passes on whatever state a client makes up.
type questions struct {
	mu   sync.Mutex
	open map[string]question
}

// put returns the state for a new question, which replaces any other on the same proposal.
func (qs *questions) put(q question) (string, error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	own := 0
	now := time.Now()
	for state, old := range qs.open {
		if old.proposal.ID == q.proposal.ID || now.After(old.proposal.Expires) {
			delete(qs.open, state)
		} else if old.identity == q.identity {
			own++
		}
	}
	if own >= maxQuestions {
		return "", refuse.Because(signguard.CodeTooManyPending,
			"%d approval forms are unanswered. Have them answered, or let them expire.", maxQuestions)
	}
	if qs.open == nil {
		qs.open = map[string]question{}
	}
	state := rand.Text()
	qs.open[state] = q
	return state, nil
}

// take returns a question once, and only to the identity that was asked.
func (qs *questions) take(identity, state string) (question, bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q, ok := qs.open[state]
	if !ok || q.identity != identity {
		return question{}, false
	}
	delete(qs.open, state)
	return q, true
}
