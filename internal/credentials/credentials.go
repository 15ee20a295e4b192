// Package credentials keeps the identities file: the hashes of the bearer
// credentials that admit a caller as one of a policy's identities.
package credentials

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/signsafe/signsafe/internal/digest"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/internal/safefile"
	"github.com/signsafe/signsafe/internal/textfile"
)

const (
	prefix     = "sgc_"
	maxEntries = 1024
	maxFile    = 1 << 20
)

var (
	shape     = regexp.MustCompile(prefix + `[0-9a-f]{64}`)
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)
)

// Mask hides whatever has the shape of a credential, known or not.
func Mask(text string) string { return shape.ReplaceAllLiteralString(text, "[redacted]") }

// An Entry stands for one credential, and can't be used as one.
type Entry struct {
	Identity string    `json:"identity"`
	SHA256   string    `json:"sha256"`
	Issued   time.Time `json:"issued"`
	Expires  time.Time `json:"expires,omitzero"`
	Revoked  time.Time `json:"revoked,omitzero"`
}

// ID names the entry to people.
func (e Entry) ID() string { return e.SHA256[:12] }

// State is "active", "expired" or "revoked".
func (e Entry) State(now time.Time) string {
	switch {
	case !e.Revoked.IsZero():
		return "revoked"
	case !e.Expires.IsZero() && !now.Before(e.Expires):
		return "expired"
	}
	return "active"
}

// Active reports whether the credential admits its holder.
func (e Entry) Active(now time.Time) bool { return e.State(now) == "active" }

// A File is the content of an identities file.
type File struct {
	Credentials []Entry `json:"credentials"`
}

// Read reads an identities file that no other user can write.
func Read(path string) (*File, error) {
	data, err := safefile.Read(path, maxFile, safefile.Trusted)
	if err != nil {
		return nil, err
	}
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", safefile.Name(path), err)
	}
	return f, nil
}

func parse(data []byte) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	f, err := decode(text)
	if err != nil {
		return nil, err
	}
	if len(f.Credentials) > maxEntries {
		return nil, fmt.Errorf("it has more than %d credentials", maxEntries)
	}
	seen := map[string]bool{}
	for i, e := range f.Credentials {
		if !validName.MatchString(e.Identity) || !digest.Is(e.SHA256) || seen[e.SHA256] {
			return nil, fmt.Errorf("credential %d needs an identity's name and a hash of its own; remove it, and issue another", i+1)
		}
		seen[e.SHA256] = true
	}
	return f, nil
}

// decode words its own errors: the decoder's quote the text, which may be a credential in the wrong place.
func decode(text string) (*File, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty; restore it, or remove it and issue each credential again")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(any))); ok {
		line := 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		return nil, fmt.Errorf("it is not an identities file: line %d is not valid JSON; "+
			"look for a comment, a stray comma or other text there", line)
	}
	var f File
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f)
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return nil, errors.New("a time in it can't be read; write each like 2026-01-31T12:00:00Z")
	}
	if err != nil || f.Credentials == nil {
		return nil, errors.New("it is not an identities file, which has only a list of credentials, " +
			"each with identity, sha256, issued, and perhaps expires and revoked")
	}
	return &f, nil
}

// Find returns a credential's entry, active or not. Its time doesn't depend on how near a guess is.
func (f *File) Find(credential string) (found Entry, ok bool) {
	presented := []byte(digest.Of([]byte(credential)))
	for _, e := range f.Credentials {
		if subtle.ConstantTimeCompare(presented, []byte(e.SHA256)) == 1 {
			found, ok = e, true
		}
	}
	return found, ok
}

// Issue adds an entry, and returns its credential, which is kept nowhere. A zero lifetime has no end.
// A full file forgets its oldest entry that is no longer active.
func (f *File) Issue(identity string, now time.Time, lifetime time.Duration) (string, Entry, error) {
	if !validName.MatchString(identity) {
		return "", Entry{}, errors.New("an identity's name is 1 to 64 letters, digits or ._@-")
	}
	for i := 0; len(f.Credentials) >= maxEntries; i++ {
		if i == len(f.Credentials) {
			return "", Entry{}, fmt.Errorf("%d credentials are active already; revoke some", maxEntries)
		}
		if !f.Credentials[i].Active(now) {
			f.Credentials = append(f.Credentials[:i], f.Credentials[i+1:]...)
		}
	}
	random := make([]byte, 32)
	rand.Read(random)
	credential := prefix + hex.EncodeToString(random)
	e := Entry{Identity: identity, SHA256: digest.Of([]byte(credential)), Issued: now.UTC().Truncate(time.Second)}
	if lifetime != 0 {
		e.Expires = now.UTC().Add(lifetime)
	}
	f.Credentials = append(f.Credentials, e)
	return credential, e, nil
}

// Revoke ends the active credentials that have this id or identity, and returns them.
func (f *File) Revoke(idOrIdentity string, now time.Time) (revoked []Entry) {
	for i, e := range f.Credentials {
		if e.Active(now) && (e.ID() == idOrIdentity || e.Identity == idOrIdentity) {
			f.Credentials[i].Revoked = now.UTC().Truncate(time.Second)
			revoked = append(revoked, f.Credentials[i])
		}
	}
	return revoked
}

// Edit changes the file at path, which it creates if need be. Readers see the
// old content or the new, and of two editors at once neither loses its change.
func Edit(path string, change func(*File) error) (err error) {
	if path, err = safefile.Abs(path); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	next, err := lock(path + ".lock")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = next.Close()
			_ = os.Remove(next.Name())
		}
	}()
	f, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		f, err = &File{Credentials: []Entry{}}, nil
	}
	if err != nil {
		return err
	}
	if err := change(f); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		_ = next.Chmod(old.Mode().Perm()) // failing that, it stays private
	}
	encoder := json.NewEncoder(next)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(f), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}

// lock creates the file that will replace the identities file. Whoever has it is the only editor.
func lock(path string) (*os.File, error) {
	for range (retry.Schedule{Tries: 100, Pause: 30 * time.Millisecond}).Each(context.Background()) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("another command is editing the identities file; if none is, remove %s", safefile.Name(path))
}
