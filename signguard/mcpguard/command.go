package mcpguard

import (
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/cmdline"
)

// approveCommand returns the command with which an operator approves a proposal, for its requester to pass on.
// Nothing may follow it directly, not even a full stop, since a person will copy it.
//
// A requester that may be on another machine learns no path of this one: its command asks the operator for the env
// file. No requester learns where an operator's key is: the command asks for that too, unless the env file names it.
func (h *Host) approveCommand(p *signguard.Proposal) string {
	commands := cmdline.Writer{Config: h.options.Settings}
	if p.Identity != "" && h.servesHTTP.Load() {
		commands.Config = nil
	}
	return commands.Command("approve", p.ID)
}
