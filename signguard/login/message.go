package login

import (
	"bytes"
	"errors"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/internal/refuse"
	"github.com/signsafe/signsafe/signguard/policy"
)

// MaxMessageSize is the length, in bytes, of the longest text that is signed as a message.
const MaxMessageSize = 8 << 10

// A Form declares what text a host is willing to sign. It is a [Template] or a
// [SignIn]. There are no others, and none accepts everything.
type Form interface{ isForm() }

// A MessageCheck judges a message as a guard does before it signs one, with no key.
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
// It returns a [*policy.Refusal] if not, and another error if the form itself is faulty.
func (c MessageCheck) Check(text []byte) error {
	if IsTransaction(text) {
		return refuse.Because(policy.CodeMessageIsTransaction, "Blocked: this message is a Solana transaction, "+
			"and a signature on it could move funds. Don't trust whoever sent it; tell the user.")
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

// A Text has passed every check, against a form. Only [Pass] makes one that is not empty.
type Text struct{ text string }

// Bytes returns a copy of the text.
func (t Text) Bytes() []byte { return []byte(t.text) }

// Pass is [MessageCheck.Check] for a text that is to be signed, so c must have a form.
func Pass(c MessageCheck, text []byte) (Text, error) {
	kept := Text{string(text)} // the caller can't change it between the check and the signature
	if plainForm(c.Form) == nil {
		return Text{}, errNoForm
	}
	if err := c.Check(kept.Bytes()); err != nil {
		return Text{}, err
	}
	return kept, nil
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

// checkPrintable requires text that a person would read as a machine does.
func checkPrintable(text []byte) error {
	switch {
	case len(text) == 0:
		return refuse.Because(policy.CodeMessageNotText, "Blocked: the message is empty.")
	case len(text) > MaxMessageSize:
		return refuse.Because(policy.CodeMessageNotText,
			"Blocked: the message has %d bytes, and the limit is %d.", len(text), MaxMessageSize)
	}
	at := firstUnprintable(text)
	if at < 0 {
		return nil
	}
	r, size := utf8.DecodeRune(text[at:])
	if r == utf8.RuneError && size == 1 {
		return refuse.Because(policy.CodeMessageNotText,
			"Blocked: the message is not UTF-8 at byte %d. Only text is signed as a message.", at)
	}
	return refuse.Because(policy.CodeMessageNotText,
		"Blocked: the message has the invisible character %U at byte %d. Only printable text is signed.", r, at)
}

// firstUnprintable returns the offset of the first byte that is not text, or -1.
func firstUnprintable(text []byte) int {
	for i := 0; i < len(text); {
		c := text[i]
		if ' ' <= c && c <= '~' || c == '\n' || c == '\t' || bytes.HasPrefix(text[i:], []byte("\r\n")) {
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
