package signguard

import (
	"errors"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/safetext"
)

// MaxMessageSize is the length, in bytes, of the longest text that is signed as a message.
const MaxMessageSize = 8 << 10

const (
	defaultMessageAge = 10 * time.Minute
	messageClockSkew  = 5 * time.Minute
	maxNonce          = 128
)

// A Form declares what text a host is willing to sign. It is a [Template] or a
// [SignIn]. There are no others, and none accepts everything.
type Form interface{ isForm() }

// A MessageCheck judges a message as [Guard.SignMessage] does, with no key.
type MessageCheck struct {
	// Form is what the text must be. If it is nil, Check applies only the first
	// two rules, which is not enough to sign on.
	Form Form
	// Wallet is the address that would sign. A Form needs it.
	Wallet solana.PublicKey
	// Genesis is the genesis hash of the cluster that a Chain ID must name. If it
	// is zero, any Solana cluster will do.
	Genesis solana.Hash
	// Now is the time to judge by. If it is zero, the clock is read.
	Now time.Time
}

// Check returns nil if text is no transaction (see [IsTransaction]), is printable
// UTF-8 of at most [MaxMessageSize] bytes, and is what the form describes.
// It returns a [*Refusal] if not, and another error if the form itself is faulty.
func (c MessageCheck) Check(text []byte) error {
	if IsTransaction(text) {
		return refuse(CodeMessageIsTransaction, "the message is a Solana transaction, and a signature on it could move funds; distrust whoever offered it as a message")
	}
	if err := checkPrintable(text); err != nil {
		return err
	}
	if c.Form == nil {
		return nil
	}
	if c.Wallet.IsZero() {
		return errors.New("check message: a form needs the wallet's address")
	}
	if c.Now.IsZero() {
		c.Now = time.Now()
	}
	switch form := plainForm(c.Form).(type) {
	case Template:
		return form.check(string(text), c)
	case SignIn:
		return form.check(string(text), c)
	}
	return errNoForm
}

var errNoForm = errors.New("a message needs a form: pass a signguard.Template or a signguard.SignIn")

// plainForm returns the Template or SignIn that form is or points to, or nil.
// A host's type that embeds a form is not one.
func plainForm(form Form) Form {
	switch f := form.(type) {
	case Template, SignIn:
		return form
	case *Template:
		if f != nil {
			return *f
		}
	case *SignIn:
		if f != nil {
			return *f
		}
	}
	return nil
}

func checkPrintable(text []byte) error {
	switch {
	case len(text) == 0:
		return refuse(CodeMessageNotText, "the message is empty")
	case len(text) > MaxMessageSize:
		return refuse(CodeMessageNotText, "the message has %d bytes, and the limit is %d", len(text), MaxMessageSize)
	}
	at := firstUnprintable(text)
	if at < 0 {
		return nil
	}
	r, size := utf8.DecodeRune(text[at:])
	if r == utf8.RuneError && size == 1 {
		return refuse(CodeMessageNotText, "the message is not UTF-8 at byte %d; only text is signed as a message", at)
	}
	return refuse(CodeMessageNotText, "the message has the control or invisible character %U at byte %d; only printable text is signed", r, at)
}

// firstUnprintable returns the offset of the first byte that is not text, or -1.
func firstUnprintable(text []byte) int {
	for i := 0; i < len(text); {
		c := text[i]
		if ' ' <= c && c <= '~' || c == '\n' || c == '\t' || c == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 || hidesText(r) {
			return i
		}
		i += size
	}
	return -1
}

// hidesText reports whether r can reorder or conceal what a reader sees. The
// joiners and direction marks that Arabic, Hebrew, Indic scripts and emoji need
// do neither, and characters newer than Go's tables are let through.
func hidesText(r rune) bool {
	switch {
	case r <= 0x9f, // C1 controls
		0x2028 <= r && r <= 0x202e,   // line and paragraph separators, bidi embeddings and overrides
		0x2061 <= r && r <= 0x206f,   // invisible operators, bidi isolates
		0xfff9 <= r && r <= 0xfffb,   // annotations
		0xe0000 <= r && r <= 0xe007f, // tags
		r == 0xfeff:
		return true
	}
	return r >= 0xe000 && unicode.In(r, unicode.Co, unicode.Noncharacter_Code_Point)
}

// isNonce reports whether s is one token of the kind that services use.
func isNonce(s string) bool {
	for i := range len(s) {
		switch c := s[i]; {
		case '0' <= c && c <= '9', 'a' <= c|0x20 && c|0x20 <= 'z', c == '-', c == '_', c == '+', c == '/', c == '=':
		default:
			return false
		}
	}
	return s != "" && len(s) <= maxNonce
}

// checkNonce holds got to its type, and to want if that is known.
func checkNonce(got, want string) error {
	switch {
	case !isNonce(got):
		return messageMismatch("the nonce %s is not 1 to %d letters, digits or -_+/=", quoteMessage(got), maxNonce)
	case want != "" && got != want:
		return messageMismatch("the nonce %s is not the one issued for this login; ask for a new challenge", quoteMessage(got))
	}
	return nil
}

func checkWallet(got string, wallet solana.PublicKey) error {
	if want := wallet.String(); got != want {
		return messageMismatch("the message names the address %s, but the wallet is %s", quoteMessage(got), want)
	}
	return nil
}

func checkIssued(issued, now time.Time, maxAge time.Duration) error {
	if maxAge == 0 {
		maxAge = defaultMessageAge
	}
	switch {
	case issued.Before(now.Add(-maxAge)):
		return messageMismatch("the message was issued at %s, more than %s ago; ask for a new challenge", issued.Format(time.RFC3339), maxAge)
	case issued.After(now.Add(messageClockSkew)):
		return messageMismatch("the message was issued at %s, in the future; check this machine's clock", issued.Format(time.RFC3339))
	}
	return nil
}

func parseMessageTime(name, value string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, value)
	if err != nil || len(value) > len(time.RFC3339Nano) {
		return t, messageMismatch("%s is %s, not an RFC 3339 time", name, quoteMessage(value))
	}
	return t, nil
}

func messageMismatch(format string, args ...any) error {
	return refuse(CodeMessageMismatch, format, args...)
}

func quoteMessage(s string) string { return safetext.Quote(s, 64) }
