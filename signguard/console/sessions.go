package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/signsafe/signsafe/internal/digest"
)

const (
	sessionLifetime = 12 * time.Hour
	nonceLifetime   = 5 * time.Minute
	// maxSessions is for each operator. One more ends their oldest.
	maxSessions = 16
)

// sessions are kept in memory, so that no writer of the ledger can make one. A restart signs everyone out.
type sessions struct {
	secret []byte

	mu   sync.Mutex
	open map[string]*session  // by the digest of the cookie
	used map[string]time.Time // the nonces that were signed, until they expire
}

// A session lasts only while the policy lists its key for its operator.
type session struct {
	operator, key string
	expires       time.Time
	pace          *rate.Limiter
}

func newSessions() *sessions {
	return &sessions{secret: []byte(rand.Text()), open: map[string]*session{}, used: map[string]time.Time{}}
}

// start returns a new session's cookie.
func (s *sessions) start(operator, key string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.open, func(_ string, old *session) bool { return now.After(old.expires) })
	var count int
	var oldest string
	for name, other := range s.open {
		if other.operator != operator {
			continue
		}
		count++
		if oldest == "" || other.expires.Before(s.open[oldest].expires) {
			oldest = name
		}
	}
	if count >= maxSessions {
		delete(s.open, oldest)
	}
	cookie := rand.Text()
	s.open[digest.Of([]byte(cookie))] = &session{operator, key, now.Add(sessionLifetime), rate.NewLimiter(50, 200)}
	return cookie
}

func (s *sessions) find(cookie string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.open[digest.Of([]byte(cookie))]
	if found == nil || time.Now().After(found.expires) {
		return nil
	}
	return found
}

func (s *sessions) end(cookie string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, digest.Of([]byte(cookie)))
}

// nonce returns a text that this process knows again for a few minutes. It stores nothing, since anyone may ask.
func (s *sessions) nonce() string {
	return s.seal(fmt.Sprintf("%d.%s", time.Now().Add(nonceLifetime).Unix(), rand.Text()))
}

func (s *sessions) seal(text string) string {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte(text))
	return text + "/" + hex.EncodeToString(mac.Sum(nil))
}

// useUp reports whether a nonce is ours, fresh and not used before. Call it only once its signature has been verified.
func (s *sessions) useUp(nonce string) bool {
	text, _, _ := strings.Cut(nonce, "/")
	seconds, _, _ := strings.Cut(text, ".")
	unix, _ := strconv.ParseInt(seconds, 10, 64) // a faulty one has long expired
	expires := time.Unix(unix, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.used, func(_ string, until time.Time) bool { return now.After(until) })
	_, wasUsed := s.used[nonce]
	if wasUsed || now.After(expires) || !hmac.Equal([]byte(s.seal(text)), []byte(nonce)) {
		return false
	}
	s.used[nonce] = expires
	return true
}
