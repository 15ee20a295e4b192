package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// A disk can be filled. run pastes a command while it is full.
type disk struct {
	dir        string
	fill, free func()
	run        func(env shell, line string) result
}

// limitedDisk stands in for a full one by a limit on the size of files, which needs no rights.
func limitedDisk(t *testing.T) disk {
	run := func(env shell, line string) result { return env.paste(t, "", "ulimit -f 0; "+line) }
	return disk{t.TempDir(), func() {}, func() {}, run}
}

// smallDisk is a real file system. It runs out of blocks, and if asked of inodes too.
func smallDisk(t *testing.T, ofInodes bool) disk {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m,nr_inodes=64,mode=700"); err != nil {
		t.Skipf("mounting a file system needs root: %v", err)
	}
	t.Cleanup(func() { noError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	junk := filepath.Join(dir, "junk")
	fill := func() {
		noError(t, os.Mkdir(junk, 0o700))
		err := os.WriteFile(filepath.Join(junk, "large"), make([]byte, 2<<20), 0o600)
		for i := 0; ofInodes && i < 64; i++ {
			err = os.WriteFile(filepath.Join(junk, fmt.Sprint(i)), nil, 0o600)
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk is not full: %v", err)
		}
	}
	free := func() { noError(t, os.RemoveAll(junk)) }
	return disk{dir, fill, free, func(env shell, line string) result { return env.paste(t, "", line) }}
}

func onEachDisk(t *testing.T, test func(*testing.T, disk)) {
	t.Run("a size limit", func(t *testing.T) { test(t, limitedDisk(t)) })
	t.Run("no blocks", func(t *testing.T) { test(t, smallDisk(t, false)) })
	t.Run("no inodes", func(t *testing.T) { test(t, smallDisk(t, true)) })
}

func wantFrozen(t *testing.T, client walletClient) {
	t.Helper()
	refused := client.pay("refused", guardtest.NewAddress())
	if refused.Violations[0].Code != signguard.CodeFrozen {
		t.Errorf("got %+v", refused)
	}
}

// The log of a running server has room of its own, so the freezes go on until that is used up too.
func TestARunningServerHonoursAFreezeOnAFullDisk(t *testing.T) {
	onEachDisk(t, func(t *testing.T, d disk) {
		h := newHome(t, d.dir)
		client := h.env().serve(t, installed(t, "wallet-server"), agreeing)
		client.pay("landed", guardtest.NewAddress())
		d.fill()
		d.run(h.env(), "signguard doctor").want(t, 1, "disk is full").without(t, "SOUND")
		for lifts := 0; d.run(h.env(), "signguard freeze --lift").status == 0; lifts++ {
			if lifts == 500 {
				t.Fatal("the ledger never ran out of room")
			}
		}
		d.run(h.env(), "signguard freeze --reason leak").want(t, 0, "FROZEN", "too full", "ledger.db.frozen")
		d.run(h.env(), "signguard freeze --status").want(t, 1, "FROZEN")
		d.run(h.env(), "signguard freeze --lift").want(t, 2, "free space")

		d.free()
		wantFrozen(t, client)
		h.env().run("", "freeze", "--lift").want(t, 0, "Not frozen")
		client.pay("landed", guardtest.NewAddress())
		h.env().run("", "audit", "--event", "frozen").want(t, 0, "too full")
		h.env().run("", "audit", "--verify").want(t, 0)
	})
}

func TestAFreezeOnAFullDiskWaitsForTheNextServer(t *testing.T) {
	onEachDisk(t, func(t *testing.T, d disk) {
		h := newHome(t, d.dir)
		h.env().run("", "freeze").want(t, 0)
		h.env().run("", "freeze", "--lift").want(t, 0)
		d.fill()
		d.run(h.env(), "signguard doctor").want(t, 1, "disk is full").without(t, "SOUND")
		d.run(h.env(), "signguard freeze --status").want(t, 2, "free space").without(t, "frozen")
		for range 2 {
			d.run(h.env(), "signguard freeze").want(t, 0, "FROZEN", "too full", "ledger.db.frozen", "move it too")
		}
		d.run(h.env(), "signguard freeze --status").want(t, 1, "FROZEN")

		d.free()
		h.env().run("", "doctor").want(t, 0, "signing is frozen")
		client := h.env().serve(t, installed(t, "wallet-server"), agreeing)
		wantFrozen(t, client)
		h.env().run("", "freeze", "--reason", "key leak").want(t, 0, "key leak").without(t, "too full")
		wantFrozen(t, client)
		h.env().run("", "freeze", "--lift").want(t, 0, "Not frozen")
		client.pay("landed", guardtest.NewAddress())
	})
}

func TestAFreezeOnAFullDiskMovesIntoTheLedger(t *testing.T) {
	h := newHome(t, t.TempDir())
	limitedDisk(t).run(h.env(), "signguard freeze").want(t, 0, "FROZEN")
	h.env().run("", "freeze", "--status").want(t, 1, h.path("ledger.db.frozen"), "free some space and run")
	wantFrozen(t, h.env().serve(t, installed(t, "wallet-server"), agreeing))
	_, err := os.Lstat(h.path("ledger.db.frozen"))
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the mark is still there: %v", err)
	}
	h.env().run("", "freeze", "--status").want(t, 1, "FROZEN", "too full").without(t, "ledger.db.frozen")
	h.env().run("", "audit", "--event", "frozen").want(t, 0, "too full")
}

func TestAFullDiskBeforeThereIsALedger(t *testing.T) {
	h, d := newHome(t, t.TempDir()), limitedDisk(t)
	d.run(h.env(), "signguard doctor").want(t, 1, "disk is full").without(t, "SOUND")
	d.run(h.env(), "signguard freeze").want(t, 0, "FROZEN")
	h.env().run("", "freeze", "--status").want(t, 1, "FROZEN")
	wantFrozen(t, h.env().serve(t, installed(t, "wallet-server"), agreeing))
}

func TestAFreezeThatCannotBeKeptSaysSo(t *testing.T) {
	d := smallDisk(t, true)
	h := newHome(t, d.dir)
	d.fill()
	d.run(h.env(), "signguard freeze").want(t, 2, "NOT frozen", "stop the servers").without(t, "FROZEN")
}
