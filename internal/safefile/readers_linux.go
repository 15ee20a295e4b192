package safefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/signsafe/signsafe/internal/safetext"
)

// otherReader describes someone besides root and this user who can read a file of mode 0440, or returns "".
func otherReader(f *os.File, gid int) (string, error) {
	uids, gids, err := readers(f, gid)
	if err != nil {
		return "", err
	}
	self, err := thisUser()
	if err != nil {
		return "", err
	}
	for _, uid := range uids {
		if uid != 0 && uid != self.uid {
			return fmt.Sprintf("the user with uid %d, through its access list", uid), nil
		}
	}
	for _, gid := range gids {
		other := self.otherIn(gid)
		if other != "" {
			return other, nil
		}
	}
	return "", nil
}

// An aclEntry is one entry of a POSIX access list, as the kernel gives it after a version of four bytes.
type aclEntry struct {
	Tag, Permissions uint16
	ID               uint32
}

const (
	aclAttribute = "system.posix_acl_access"
	aclHeader    = 4

	aclUser        = 0x02
	aclOwningGroup = 0x04
	aclGroup       = 0x08

	aclRead = 4
)

// readers returns the users and groups that may read the file. With an access list, the mode's group bits
// only limit its entries, so the file's own group need not be among them.
func readers(f *os.File, gid int) (uids, gids []int, err error) {
	list := make([]byte, 4<<10)
	size, err := unix.Fgetxattr(int(f.Fd()), aclAttribute, list)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return nil, []int{gid}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	for raw := range slices.Chunk(list[min(aclHeader, size):size], binary.Size(aclEntry{})) {
		var entry aclEntry
		if _, err := binary.Decode(raw, binary.LittleEndian, &entry); err != nil {
			return nil, nil, err
		}
		switch {
		case entry.Permissions&aclRead == 0:
		case entry.Tag == aclUser:
			uids = append(uids, int(entry.ID))
		case entry.Tag == aclGroup:
			gids = append(gids, int(entry.ID))
		case entry.Tag == aclOwningGroup:
			gids = append(gids, gid)
		}
	}
	return uids, gids, nil
}

// A user is this process's, with the machine's lists of accounts. Package os/user can't list a group's members.
type user struct {
	uid           int
	gids          []int
	passwd, group string
}

func thisUser() (user, error) {
	gids, err := os.Getgroups()
	passwd, passwdErr := readIfThere("/etc/passwd")
	group, groupErr := readIfThere("/etc/group")
	return user{os.Geteuid(), append(gids, os.Getegid()), passwd, group}, errors.Join(err, passwdErr, groupErr)
}

// readIfThere reads a missing file as empty, since a container's image need have no accounts.
func readIfThere(path string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// firstOrdinary is the first id that is not one of the system's own accounts.
const firstOrdinary = 1000

// noGroup is where Debian puts the accounts that need no group, such as sync. Many containers run in it too.
const noGroup = 65534

// isPartOfSystem is true of the system's accounts in root's group or in none, such as halt and sync.
// Any other account, such as www-data or nobody, may run a service that strangers can reach.
func isPartOfSystem(uid, gid int) bool { return (gid == 0 || gid == noGroup) && uid < firstOrdinary }

// otherIn describes another user who has, or may have, the rights of a group. It returns "" if there is none.
func (u user) otherIn(gid int) string {
	if gid != 0 && !slices.Contains(u.gids, gid) {
		return fmt.Sprintf("group %d, which this user is not in", gid)
	}
	inGroup := func(name string) string { return fmt.Sprintf("%s, of group %d", safetext.Quote(name, 64), gid) }
	harmless := []string{"", "root"}
	for _, account := range records(u.passwd) {
		switch {
		case account.id == 0 || account.id == u.uid:
			harmless = append(harmless, account.name)
		case account.next == strconv.Itoa(gid) && !isPartOfSystem(account.id, gid):
			return inGroup(account.name)
		}
	}
	for _, group := range records(u.group) {
		for member := range strings.SplitSeq(group.next, ",") {
			if group.id == gid && !slices.Contains(harmless, member) {
				return inGroup(member)
			}
		}
	}
	return ""
}

// A record is a line of /etc/passwd or /etc/group. next is a user's primary group, or a group's members.
type record struct {
	name string
	id   int
	next string
}

func records(text string) (list []record) {
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) < 4 {
			continue
		}
		id, err := strconv.Atoi(fields[2])
		if err == nil {
			list = append(list, record{fields[0], id, fields[3]})
		}
	}
	return list
}
