package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/internal/squads"
	"github.com/signsafe/signsafe/simulate/profile"
)

const squadsProfile = "squads-v4"

// squadsDeployments returns the production address of Squads v4, and any other of its addresses that policy lists.
func squadsDeployments(p signguard.Policy) []solana.PublicKey {
	deployments, _ := profile.Lookup(squadsProfile) // it is shipped
	for _, program := range p.Programs {
		known := profileOf(program.ID, nil)
		if known != nil && known.Name() == squadsProfile && !slices.Contains(deployments, program.ID) {
			deployments = append(deployments, program.ID)
		}
	}
	return deployments
}

// multisig states what the wallet's key can do with a vault that only a program can sign for.
func (v *vaultExam) multisig(ctx context.Context) {
	found, err := v.finder.Find(ctx, v.vault)
	if err == nil && found == nil {
		err = errors.New("it is a program's address, and a search found no Squads v4 multisig for it")
	}
	if err != nil {
		err = fmt.Errorf("%w; if it is a Squads vault, name its multisig with --multisig", err)
		v.unknown("who can sign for it", err)
		return
	}
	v.detail("it is vault %d of Squads multisig %s, whose threshold is %d", found.Index, found.Address, found.Threshold)
	v.powers(found.Multisig)
	if err := v.spendingLimits(ctx, found); err != nil {
		v.unknown("the wallet's spending limits", err)
	}
}

// powers states the wallet's part in the multisig, and warns of one that gets around every spending limit.
func (v *vaultExam) powers(m *squads.Multisig) {
	const all = squads.Initiate | squads.Vote | squads.Execute
	may := m.Members[v.wallet]
	v.detail("the wallet %s", describePermissions(may))
	if m.TimeLock > 0 {
		v.detail("an approved proposal waits %s before it can run", spell.Period(m.TimeLock))
	}
	const remedy = "raise the threshold, or take the wallet's vote away"
	switch {
	case m.ConfigAuthority == v.wallet:
		v.unlimited("it is the multisig's config authority, which sets the limits", "give that role to a cold key")
	case m.Threshold > 1 || may&squads.Vote == 0:
	case may&all == all:
		v.unlimited("it can propose, approve and execute any payment alone", remedy)
	default:
		v.unlimited("its vote alone approves any payment, though another member must propose or execute that", remedy)
	}
}

func describePermissions(may squads.Permissions) string {
	var verbs []string
	if may&squads.Initiate != 0 {
		verbs = append(verbs, "propose")
	}
	if may&squads.Vote != 0 {
		verbs = append(verbs, "vote")
	}
	if may&squads.Execute != 0 {
		verbs = append(verbs, "execute")
	}
	if verbs == nil {
		return "may not propose, vote or execute"
	}
	return "may " + strings.Join(verbs, ", ")
}

func (v *vaultExam) spendingLimits(ctx context.Context, vault *squads.Vault) error {
	limits, err := v.finder.Limits(ctx, vault)
	if err != nil {
		return err
	}
	var mints []solana.PublicKey
	for _, l := range limits {
		if !l.Mint.IsZero() {
			mints = append(mints, l.Mint)
		}
	}
	if _, err := v.read(ctx, mints...); err != nil {
		return err
	}
	for _, l := range limits {
		v.spendingLimit(l)
	}
	if len(limits) == 0 {
		v.detail("no spending limit names the wallet")
	}
	return nil
}

func (v *vaultExam) spendingLimit(l *squads.Limit) {
	quantity := func(n uint64) string {
		switch l.Mint {
		case solana.PublicKey{}:
			return v.units.Spell(signguard.SOL, n)
		case solana.WrappedSol:
			return v.units.Spell(signguard.SOL, n) + " (wrapped)"
		}
		return v.units.Spell(l.Mint, n)
	}
	period := "in all"
	if l.Period > 0 {
		period = "every " + spell.Period(l.Period)
	}
	to := "anyone"
	if len(l.Destinations) > 0 {
		to = strings.Join(solana.PublicKeySlice(l.Destinations).ToBase58(), " or ")
	}
	v.detail("the wallet's key can send %s %s to %s, with %s left (spending limit %s)",
		quantity(l.Amount), period, to, quantity(l.Remaining(time.Now())), l.Address)
}
