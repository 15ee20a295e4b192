package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/signsafe/signsafe/internal/credentials"
)

func TestIdentity(t *testing.T) {
	dir := t.TempDir()
	list, out := filepath.Join(dir, "identities.json"), filepath.Join(dir, "ann.credential")
	env := shell{"SIGNGUARD_IDENTITIES_FILE=" + list}
	shell{}.run("", "identity", "list").want(t, 2, "SIGNGUARD_IDENTITIES_FILE")
	env.run("", "identity").want(t, 2, "issue NAME")
	env.run("", "identity", "issue", "ann").want(t, 2, "--out")
	env.run("", "identity", "issue", "ann", "--out", "relative").want(t, 2, "absolute")
	env.run("", "identity", "issue", "ann", "--out", out, "--expires", "soon").want(t, 2, "--expires")
	env.run("", "identity", "issue", "a b", "--out", out).want(t, 2, "name")
	env.run("", "identity", "issue", "ann", "--out", list).want(t, 2)

	issued := env.run("", "identity", "issue", "ann", "--out", out, "--expires", "30d").want(t, 0, "Issued")
	env.run("", "identity", "issue", "ann", "--out", out).want(t, 2, "exists")
	content, _ := os.ReadFile(out)
	credential := strings.TrimSpace(string(content))
	if info, err := os.Stat(out); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the credential's file: %v, %v", info, err)
	}
	find := func() credentials.Entry {
		file, err := credentials.Read(list)
		if err != nil {
			t.Fatal(err)
		}
		entry, ok := file.Find(credential)
		if !ok {
			t.Fatal("the identities file doesn't know the credential")
		}
		return entry
	}
	if e := find(); !e.Active(time.Now().AddDate(0, 0, 29)) || e.Active(time.Now().AddDate(0, 0, 31)) {
		t.Errorf("it expires at %v", e.Expires)
	}
	issued.without(t, credential)
	env.run("", "identity", "list").want(t, 0, find().ID(), "ann", "active").without(t, credential)
	env.run("", "identity", "revoke", "bob").want(t, 1, "no active credential")
	env.run("", "identity", "revoke", find().ID()).want(t, 0, "Revoked")
	env.run("", "identity", "list", "--json").want(t, 0, `"state":"revoked"`)
}

func TestAnIdentitiesFileAsEditorsSaveIt(t *testing.T) {
	for name, form := range map[string]encoding.Encoding{
		"a BOM":    unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		dir := t.TempDir()
		list := filepath.Join(dir, "identities.json")
		env := shell{"SIGNGUARD_IDENTITIES_FILE=" + list}
		resave := func() {
			text, readErr := os.ReadFile(list)
			saved, err := form.NewEncoder().String(strings.ReplaceAll(string(text), "\n", "\r\n"))
			if err := errors.Join(readErr, err, os.WriteFile(list, []byte(saved), 0o600)); err != nil {
				t.Fatal(name, err)
			}
		}
		env.run("", "identity", "issue", "ann", "--out", filepath.Join(dir, "ann")).want(t, 0)
		resave()
		env.run("", "identity", "list").want(t, 0, "ann")
		env.run("", "identity", "issue", "bob", "--out", filepath.Join(dir, "bob")).want(t, 0)
		resave()
		env.run("", "identity", "revoke", "ann").want(t, 0)
		env.run("", "identity", "list", "--json").want(t, 0, `"ann"`, `"revoked"`, `"bob"`, `"active"`)
	}
}
