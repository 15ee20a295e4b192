package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/signsafe/signsafe/internal/shell"
)

const openFlags = 0

const (
	readRights  = windows.FILE_READ_DATA | windows.GENERIC_READ | windows.GENERIC_ALL
	writeRights = windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA | windows.WRITE_DAC |
		windows.WRITE_OWNER | windows.GENERIC_WRITE | windows.GENERIC_ALL
)

// broadGroups take in other users of the machine.
var broadGroups = map[windows.WELL_KNOWN_SID_TYPE]string{
	windows.WinWorldSid:              "Everyone",
	windows.WinAuthenticatedUserSid:  "Authenticated Users",
	windows.WinBuiltinUsersSid:       "Users",
	windows.WinBuiltinGuestsSid:      "Guests",
	windows.WinInteractiveSid:        "Interactive",
	windows.WinAnonymousSid:          "Anonymous",
	windows.WinAccountDomainUsersSid: "Domain Users",
}

// checkAccess reads the file's access list, as mode bits mean nothing here.
// A grant to a single named account is taken to be the operator's choice.
func checkAccess(f *os.File, _ fs.FileInfo, access Access) error {
	sd, err := windows.GetSecurityInfo(windows.Handle(f.Fd()), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return fmt.Errorf("can't read its access list: %w; keep it on an NTFS volume", err)
	}
	dacl, _, err := sd.DACL()
	if err != nil || dacl == nil {
		return errors.New("has no access list, so others can write it; keep it in your profile on an NTFS volume")
	}
	for i := range uint32(dacl.AceCount) {
		var ace *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(dacl, i, &ace); err != nil {
			return fmt.Errorf("can't read its access list: %w", err)
		}
		if ace.Header.AceType != windows.ACCESS_ALLOWED_ACE_TYPE || ace.Header.AceFlags&windows.INHERIT_ONLY_ACE != 0 {
			continue
		}
		var verb string
		switch {
		case access == Private && ace.Mask&readRights != 0:
			verb = "read"
		case ace.Mask&writeRights != 0:
			verb = "write"
		default:
			continue
		}
		sid := (*windows.SID)(unsafe.Pointer(&ace.SidStart))
		for group, name := range broadGroups {
			if sid.IsWellKnown(group) {
				return fmt.Errorf(`others (%s) can %s it; in PowerShell, run: icacls %[3]s /reset; `+
					`icacls %[3]s /inheritance:r /grant:r "${env:USERNAME}:F"`, name, verb, shell.Word(f.Name()))
			}
		}
	}
	return nil
}

func checkStoreFile(path string, info fs.FileInfo) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return checkAccess(f, info, Private)
}

// checkDirectory has nothing to add: new files inherit the directory's access list.
func checkDirectory(string) error { return nil }
