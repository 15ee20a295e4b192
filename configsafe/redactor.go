package configsafe

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"sync"

	"github.com/signsafe/signsafe/internal/redact"
)

// A Redactor masks the secrets it knows wherever they appear in text: raw,
// quoted, base58, base64, hex, URL-escaped or as an array of bytes. It also
// masks the user part and API key of any URL. It does not guess by shape, so
// transaction signatures and addresses stay readable.
//
// Secrets of 4 to 7 bytes are masked only as whole words, and shorter ones not
// at all. A Redactor is safe for concurrent use and its zero value is ready.
// A nil *Redactor masks URL credentials only, and can't be added to.
type Redactor struct {
	once sync.Once
	set  func() *redact.Set // a closure, out of reach of struct dumps
}

var errNilRedactor = errors.New("a nil Redactor can't hold secrets; use new(Redactor)")

func (r *Redactor) secrets() *redact.Set {
	if r == nil {
		return nil
	}
	r.once.Do(func() {
		set := new(redact.Set)
		r.set = func() *redact.Set { return set }
	})
	return r.set()
}

func (r *Redactor) keep(secrets ...string) error {
	if r == nil {
		return errNilRedactor
	}
	return r.secrets().Keep(secrets...)
}

// Add remembers secret for good. It fails past 1024 secrets, or 16 KiB in one.
func (r *Redactor) Add(secret Secret) error { return r.keep(secret.Reveal()) }

// Learn remembers a short-lived secret, such as a session token, until 256
// newer ones have been learned. It never displaces what was added.
func (r *Redactor) Learn(secret Secret) error {
	if r == nil {
		return errNilRedactor
	}
	return r.secrets().Learn(secret.Reveal())
}

// AddKey remembers the private half of a [*Key] or an [ed25519.PrivateKey].
// Other signers keep their key to themselves, so it does nothing for them.
func (r *Redactor) AddKey(signer crypto.Signer) error {
	var private ed25519.PrivateKey
	switch key := signer.(type) {
	case *Key:
		if key.Public() != nil {
			private = key.private()
		}
	case ed25519.PrivateKey:
		private = key
	case *ed25519.PrivateKey:
		if key != nil {
			private = *key
		}
	}
	if len(private) != ed25519.PrivateKeySize {
		return nil
	}
	return r.keep(string(private), string(private.Seed()))
}

// AddURL remembers the credentials in the user part, path and query of an RPC
// or database URL. The host stays readable. A part of the path or query that
// could be a name, such as "portfolio", is masked only after its "/" or "name=".
func (r *Redactor) AddURL(url string) error {
	if r == nil {
		return errNilRedactor
	}
	return r.secrets().KeepURL(url)
}

// String returns text with its secrets masked.
func (r *Redactor) String(text string) string { return r.secrets().String(text) }

// Error returns err itself if its text holds no secret. Otherwise the result
// has the masked text and can't be unwrapped; [errors.Is] still works on it, and
// [errors.As] finds the causes whose own text holds no secret.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if masked := r.String(text); masked != text {
		return &maskedError{masked, r, func() error { return err }}
	}
	return err
}

type maskedError struct {
	text     string
	redactor *Redactor
	cause    func() error
}

func (e *maskedError) Error() string        { return e.text }
func (e *maskedError) Is(target error) bool { return errors.Is(e.cause(), target) }

func (e *maskedError) As(target any) bool {
	found := reflect.New(reflect.TypeOf(target).Elem())
	if !errors.As(e.cause(), found.Interface()) {
		return false
	}
	if text := fmt.Sprint(found.Elem().Interface()); e.redactor.String(text) != text {
		return false
	}
	reflect.ValueOf(target).Elem().Set(found.Elem())
	return true
}

// Writer returns a writer that masks what it passes on to w. It holds back an
// unfinished line, so a secret split between writes is still found. Close
// passes on the rest, and leaves w open.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return r.secrets().Writer(w) }

// Handler returns a handler that masks messages, keys and values before next
// sees them. Attributes given to With are masked when they are given.
func (r *Redactor) Handler(next slog.Handler) slog.Handler { return handler{r, next} }

type handler struct {
	redactor *Redactor
	next     slog.Handler
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.redactor.String(record.Message), record.PC)
	record.Attrs(func(a slog.Attr) bool {
		masked.AddAttrs(h.attr(a))
		return true
	})
	return h.next.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.redactor, h.next.WithAttrs(h.attrs(attrs))}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.redactor, h.next.WithGroup(h.redactor.String(name))}
}

func (h handler) attrs(attrs []slog.Attr) []slog.Attr {
	masked := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		masked[i] = h.attr(a)
	}
	return masked
}

func (h handler) attr(a slog.Attr) slog.Attr {
	value := a.Value.Resolve()
	switch value.Kind() {
	case slog.KindString:
		value = slog.StringValue(h.redactor.String(value.String()))
	case slog.KindGroup:
		value = slog.GroupValue(h.attrs(value.Group())...)
	case slog.KindAny:
		for _, text := range renderings(value.Any()) {
			if masked := h.redactor.String(text); masked != text {
				value = slog.StringValue(masked)
				break
			}
		}
	}
	return slog.Attr{Key: h.redactor.String(a.Key), Value: value}
}

// renderings returns each way in which a handler might write v.
func renderings(v any) []string {
	texts := []string{fmt.Sprintf("%+v", v)}
	if data, err := json.Marshal(v); err == nil {
		texts = append(texts, string(data))
	}
	rv := reflect.ValueOf(v)
	if m, ok := v.(encoding.TextMarshaler); ok && (rv.Kind() != reflect.Pointer || !rv.IsNil()) {
		if data, err := m.MarshalText(); err == nil {
			texts = append(texts, string(data))
		}
	}
	return texts
}
