package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
)

// findServers notes the wallet's running servers.
func (e *exam) findServers(ctx context.Context, store signguard.Ledger) {
	servers, err := live.Servers(ctx, store)
	e.problem(err)
	e.servers = slices.DeleteFunc(servers, func(s live.Server) bool {
		return e.signer != nil && s.Wallet != rows.Scope(e.Cluster, e.wallet)
	})
}

// inForce states what the oldest running server enforces, or the file if none runs. It is a problem if the file and
// a server differ, since the operator then believes in limits that don't hold. file is nil if that can't be used.
func (e *exam) inForce(file *signguard.Policy, units tokens.Units) {
	shown := file
	source := e.policySource()
	if len(e.servers) > 0 && e.servers[0].Enforces != nil && (file == nil || file.Digest() != e.servers[0].File) {
		shown = e.servers[0].Enforces
		source = fmt.Sprintf("as %s enforces it, which is not as the file has it (version %.12s)",
			e.servers[0], safetext.Escape(e.servers[0].File, 64))
	} else if file != nil {
		source += fmt.Sprintf(" (version %.12s)", file.Digest())
	}
	if shown != nil {
		e.fact("Policy", "%s", source)
		e.limits(*shown, units)
	}
	for _, s := range e.servers {
		e.fact("Running", "%s, under version %.12s", s, safetext.Escape(s.File, 64))
		if file == nil {
			continue
		}
		if changes := s.Differences(*file); len(changes) > 0 {
			e.problem(fmt.Errorf("the policy file differs from what %s enforces: %s; a stricter file is taken up within "+
				"seconds, and for any other, run: %s", s, changes, e.commands.Command("policy", "--accept")))
		}
	}
}
