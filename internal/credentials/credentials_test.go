package credentials

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signsafe/signsafe/internal/digest"
)

func TestEditorsAtOnceLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "identities.json")
	issued := make([]string, 6)
	var all sync.WaitGroup
	for i := range issued {
		all.Go(func() {
			if err := Edit(path, func(f *File) (err error) { issued[i], _, err = f.Issue("ann", time.Now(), 0); return err }); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	f, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(path)
	for _, credential := range issued {
		e, found := f.Find(credential)
		_, byHash := f.Find(e.SHA256)
		_, byPart := f.Find(credential[:len(credential)-1])
		if !found || byHash || byPart || strings.Contains(string(stored), credential[len(prefix):]) || Mask(credential) != "[redacted]" {
			t.Errorf("found %v, by its hash %v, by a part %v", found, byHash, byPart)
		}
	}
	if revoked := f.Revoke("ann", time.Now()); len(revoked) != len(issued) {
		t.Errorf("revoked %d", len(revoked))
	}
}

func TestFullFile(t *testing.T) {
	var f File
	now := time.Now()
	for range maxEntries {
		if _, _, err := f.Issue(strings.Repeat("n", 64), now, time.Hour); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := f.Issue("ann", now, 0); err == nil {
		t.Error("it issued one too many")
	}
	if _, _, err := f.Issue("ann", now.Add(time.Hour), 0); err != nil || len(f.Credentials) != maxEntries {
		t.Errorf("an expired entry made no room: %v", err)
	}
}

func TestARejectionNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                         "it is empty",
		"{\n\"credentials\": [],\n}": "line 3 is not valid JSON",
		"// sgc_secret\n{}":          "line 1 is not valid JSON",
		`{"sgc_secret": 1}`:          "only a list of credentials",

		`{"credentials": [{"issued": "sgc_secret"}]}`: "write each like",
	} {
		_, err := parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sgc_") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	entry := `{"identity":"ann","sha256":"` + digest.Of(nil) + `","issued":"2026-01-01T00:00:00Z"}`
	good := `{"credentials":[` + entry + `]}`
	if _, err := parse([]byte(good)); err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(good))
	for _, bad := range []string{
		"", "{}", good + good, strings.Replace(good, "ann", "", 1), strings.Replace(good, "issued", "revokd", 1),
		strings.Replace(good, digest.Of(nil), "00", 1), strings.Replace(good, entry, entry+","+entry, 1),
	} {
		if _, err := parse([]byte(bad)); err == nil {
			f.Errorf("accepted %s", bad)
		}
		f.Add([]byte(bad))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse(data)
		if err != nil {
			return
		}
		for _, e := range file.Credentials {
			if e.Identity == "" || len(e.ID()) != 12 || !json.Valid(data) {
				t.Errorf("accepted %+v", e)
			}
		}
	})
}
