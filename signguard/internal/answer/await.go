package answer

import (
	"context"
	"strings"
	"time"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/signguard"
)

// How often a wait looks. A look at what is signed asks the node too.
const (
	pendingPause = 200 * time.Millisecond
	signedPause  = 800 * time.Millisecond
)

// Await returns a proposal once there is something to do or to know about it: it has its outcome, has ended, or has
// its approval and needs a call to go on. Otherwise it returns it as it was last seen, after wait or when mayGoOn says no.
func Await(
	ctx context.Context, guard *signguard.Guard, p *signguard.Proposal, wait time.Duration, mayGoOn func() bool,
) *signguard.Proposal {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for pause := pauseFor(p); pause > 0 && mayGoOn(); pause = pauseFor(p) {
		select {
		case <-ctx.Done():
			return p
		case <-time.After(pause):
		}
		now, err := guard.Status(ctx, p.ID, signguard.As(p.Identity))
		if err == nil {
			p = now
		}
	}
	return p
}

// pauseFor returns zero if waiting would change nothing.
func pauseFor(p *signguard.Proposal) time.Duration {
	switch {
	case p.Status == signguard.StatusUnknown, p.Status == signguard.StatusSigned:
		return signedPause
	case p.Status != signguard.StatusPending, p.Approval == signguard.ByNobody, p.Approved && !p.ExecuteOnApproval:
		return 0
	}
	return pendingPause
}

// ConsolePage returns where an operator approves a proposal, or "" if the settings name no console. They may be nil.
// The link holds no credential.
func ConsolePage(settings *configsafe.Config, p *signguard.Proposal) string {
	if settings == nil {
		return ""
	}
	console := settings.Secret("SIGNGUARD_CONSOLE_URL").Reveal()
	if console == "" {
		return ""
	}
	return strings.TrimRight(console, "/") + "/proposals/" + p.ID
}

// HowToApprove names the ways that a policy's operators have. page may be empty. A link or a command comes last,
// so that nothing sticks to it when it is copied.
func HowToApprove(approval signguard.Approval, page, command string) string {
	switch {
	case page != "" && len(approval.Operators) > 0:
		return "They approve it at " + page + " or at a terminal with: " + command
	case page != "":
		return "They approve it at " + page
	case len(approval.Operators) == 0:
		return "They approve it in the wallet's console."
	}
	return "They approve it at a terminal with: " + command
}
