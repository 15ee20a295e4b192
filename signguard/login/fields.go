package login

import (
	"cmp"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
)

const (
	defaultMaxAge = 10 * time.Minute
	clockSkew     = 5 * time.Minute
	maxNonce      = 128
	alphanumeric  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// isNonce reports whether s is one token of the kind that services use.
func isNonce(s string) bool {
	return s != "" && len(s) <= maxNonce && strings.Trim(s, alphanumeric+"-_+/=") == ""
}

// checkNonce holds got to its type, and to want if that is known.
func checkNonce(got, want string) error {
	switch {
	case !isNonce(got):
		return mismatch("the nonce %s is not 1 to %d letters, digits or -_+/=", quote(got), maxNonce)
	case want != "" && got != want:
		return mismatch("the nonce %s is not the one issued for this login; ask for a new challenge", quote(got))
	}
	return nil
}

// checkWallet compares the texts, so no other spelling of the address passes.
func checkWallet(got string, wallet solana.PublicKey) error {
	if want := wallet.String(); got != want {
		return mismatch("the message names the address %s, but the wallet is %s", quote(got), want)
	}
	return nil
}

// checkIssued refuses a challenge that is old, or dated ahead for later use.
func checkIssued(issued, now time.Time, maxAge time.Duration) error {
	maxAge = cmp.Or(maxAge, defaultMaxAge)
	switch {
	case issued.Before(now.Add(-maxAge)):
		return mismatch("the message was issued at %s, more than %s ago; ask for a new challenge",
			issued.Format(time.RFC3339), maxAge)
	case issued.After(now.Add(clockSkew)):
		return mismatch("the message was issued at %s, in the future; check this machine's clock",
			issued.Format(time.RFC3339))
	}
	return nil
}

// parseTime also bounds the length, since endless digits of a second would be free text.
func parseTime(name, value string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, value)
	if err != nil || len(value) > len(time.RFC3339Nano) {
		return t, mismatch("%s is %s, not an RFC 3339 time", name, quote(value))
	}
	return t, nil
}

func mismatch(format string, args ...any) error {
	return refuse.Because(policy.CodeMessageMismatch, "Blocked: "+format+".", args...)
}

// quote keeps a service's words from posing as ours in a refusal.
func quote(s string) string { return safetext.Quote(s, 64) }
