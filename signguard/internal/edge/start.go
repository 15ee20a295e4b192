package edge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/signsafe/signsafe/signguard"
)

// A Start is what a server notes of itself in the audit record, where the gate matters.
// The settings don't say which program the server is, and doctor needs that to know whether a report is about it.
type Start struct {
	Executable string
	// Profiles counts the policy's, to which a host may have added its own.
	Profiles int
	// IsService means that it is the signing service, and no MCP server.
	IsService bool
}

const (
	startDetail   = "a server started; profiles in its policy: %d"
	serviceDetail = "; it is the signing service"
)

func (s Start) note() signguard.Note {
	detail := fmt.Sprintf(startDetail, s.Profiles)
	if s.IsService {
		detail += serviceDetail
	}
	// A backslash would be stored escaped.
	return signguard.Note{Arguments: filepath.ToSlash(s.Executable), Detail: detail}
}

// StartIn returns the start that a record notes, if it notes one. A client's request always has another detail.
func StartIn(r *signguard.Record) (Start, bool) {
	start := Start{Executable: filepath.FromSlash(r.Arguments), IsService: strings.HasSuffix(r.Detail, serviceDetail)}
	_, err := fmt.Sscanf(r.Detail, startDetail, &start.Profiles)
	return start, err == nil && r.Event == signguard.EventNote && r.Identity+r.Tool+r.Probe == ""
}

func executable() string {
	path, _ := os.Executable() // empty if it is not known
	return path
}
