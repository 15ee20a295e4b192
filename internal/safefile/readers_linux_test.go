package safefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhoElseIsInAGroup(t *testing.T) {
	u := user{
		uid: 1001, gids: []int{33, 100, 1001, 2000, 3000, 3001, 65534},
		passwd: "root:x:0:0::/:\nsync:x:4:65534::/:\nhalt:x:7:0::/:\nnobody:x:65534:65534::/:\n# a comment\n" +
			"www-data:x:33:33::/:\nann:x:1000:100::/:\nwallet:x:1001:1001::/:\n",
		group: "root:x:0:\nusers:x:100:\nwallet:x:1001:\nkeys:x:3000:root,wallet\ndev:x:3001:wallet,ci\n",
	}
	for gid, want := range map[int]string{
		0: "", 1001: "", 2000: "", 3000: "",
		33: `"www-data", of group 33`, 65534: `"nobody", of group 65534`,
		100: `"ann", of group 100`, 3001: `"ci", of group 3001`, 4000: "group 4000, which this user is not in",
	} {
		got := u.otherIn(gid)
		if got != want {
			t.Errorf("group %d: got %q, want %q", gid, got, want)
		}
	}
}

func TestASystemAccountMayHaveAGroupOfItsOwn(t *testing.T) {
	u := user{uid: 33, gids: []int{33}, passwd: "www-data:x:33:33::/:\nnobody:x:65534:0::/:\n"}
	for gid, want := range map[int]string{33: "", 0: `"nobody", of group 0`} {
		got := u.otherIn(gid)
		if got != want {
			t.Errorf("group %d: got %q, want %q", gid, got, want)
		}
	}
}

const (
	service, fsGroup, stranger = 54321, 54322, 54323

	fileToRead = "SAFEFILE_TEST_READ"
)

// TestMain lets the test's program stand in for a service that reads its key.
func TestMain(m *testing.M) {
	path := os.Getenv(fileToRead)
	if path == "" {
		m.Run()
		return
	}
	data, err := Read(path, 64, Private)
	fmt.Print(string(data), err)
}

func readAsService(t *testing.T, path string) string {
	cmd := exec.Command("/proc/self/exe") // its own directory is closed to other users
	cmd.Env = []string{fileToRead + "=" + path}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: service, Gid: service, Groups: []uint32{fsGroup}},
	}
	out, err := cmd.Output()
	if err != nil {
		t.Skipf("the test can't run as another user here: %v", err)
	}
	return string(out)
}

// mount lays a secret out as Kubernetes does, and returns its path.
func mount(t *testing.T, uid, gid int, mode fs.FileMode) string {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file to root")
	}
	dir := t.TempDir()
	const version = "..2026_01_31_10_00_00.123"
	file := filepath.Join(dir, version, "key")
	err := errors.Join(
		os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("the key"), 0o600),
		os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777|fs.ModeSticky), os.Chmod(filepath.Dir(file), 0o755),
		os.Chown(file, uid, gid), os.Chmod(file, mode),
		os.Symlink(version, filepath.Join(dir, "..data")), os.Symlink("..data/key", filepath.Join(dir, "key")),
	)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "key")
}

func TestASecretAsKubernetesMountsIt(t *testing.T) {
	for _, c := range []struct {
		uid  int
		mode fs.FileMode
		want string
	}{
		{0, 0o440, "the key"},
		{0, 0o444, "defaultMode: 0440"},
		{0, 0o640, "defaultMode: 0440"},
		{0, 0o460, "defaultMode: 0440"},
		{stranger, 0o440, "belongs to another user"},
		{service, 0o440, "others can read it"},
	} {
		got := readAsService(t, mount(t, c.uid, fsGroup, c.mode))
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, err := Read(mount(t, 0, 0, 0o440), 64, Private); err != nil {
		t.Errorf("as root: %v", err)
	}
	_, err := Read(mount(t, 0, stranger, 0o440), 64, Private)
	if !strings.Contains(fmt.Sprint(err), "others can read it") {
		t.Errorf("as root, with another's group: %v", err)
	}
}

func TestACredentialAsSystemdGivesIt(t *testing.T) {
	const version, owner, mask, others = 2, 0x01, 0x10, 0x20
	own, closedGroup := aclEntry{aclUser, aclRead, service}, aclEntry{Tag: aclOwningGroup}
	for want, entries := range map[string][]aclEntry{
		"the key":             {own, closedGroup},
		"user with uid 54323": {own, {aclUser, aclRead, stranger}, closedGroup},
		"group 54324, which":  {own, closedGroup, {aclGroup, aclRead, stranger + 1}},
		"group 54323, which":  {own, {Tag: aclOwningGroup, Permissions: aclRead}},
	} {
		path := mount(t, 0, stranger, 0o400)
		all := append([]aclEntry{{Tag: owner, Permissions: aclRead}}, entries...)
		all = append(all, aclEntry{Tag: mask, Permissions: aclRead}, aclEntry{Tag: others})
		list, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, all)
		if err := unix.Setxattr(path, aclAttribute, list, 0); err != nil {
			t.Skipf("this file system keeps no access lists: %v", err)
		}
		got := readAsService(t, path)
		if !strings.Contains(got, want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}

func TestAContainerThatRunsAsNobodyReadsItsGroupsSecret(t *testing.T) {
	u := user{uid: noGroup, gids: []int{noGroup}, passwd: "sync:x:4:65534::/:\nnobody:x:65534:65534::/:\n"}
	if other := u.otherIn(noGroup); other != "" {
		t.Errorf("it is refused because of %s", other)
	}
}
