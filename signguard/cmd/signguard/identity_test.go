package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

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
