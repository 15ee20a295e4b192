package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/squads"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// vaultPatience bounds the wait for one vault. It is long, as a node searches a large program's accounts slowly.
const vaultPatience = 2 * time.Minute

// A vaultExam finds out what the chain lets the wallet's key take from one vault, with no guard in the way.
// All that it can't find out is a warning, since a server starts regardless.
type vaultExam struct {
	*exam
	client        *node.Client
	wallet, vault solana.PublicKey
	units         tokens.Units
	// deployments are the addresses at which Squads v4 is looked for.
	deployments []solana.PublicKey
	finder      *squads.Finder
}

// vaults states the chain's own limits for each vault of the policy's. client is nil if the node is not sound.
func (e *exam) vaults(ctx context.Context, client *node.Client, p signguard.Policy, multisigs []solana.PublicKey) {
	v := vaultExam{exam: e, client: client, deployments: squadsDeployments(p)}
	v.units = tokens.Units{Cluster: e.Cluster, Mints: map[solana.PublicKey]simulate.Mint{}}
	if client != nil && e.signer != nil {
		v.wallet = e.wallet
		v.finder = squads.NewFinder(client, v.wallet, v.deployments, multisigs)
	}
	for i, vault := range p.Vaults {
		if slices.Index(p.Vaults, vault) == i {
			v.vault = vault
			v.examine(ctx)
		}
	}
}

func (v *vaultExam) examine(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, vaultPatience)
	defer cancel()
	v.fact("Vault", "%s counts as part of the wallet", v.vault)
	if v.finder == nil {
		v.unknown("what the chain lets the wallet's key take",
			errors.New("that needs the key file and an RPC node that answers"))
		return
	}
	if v.vault == v.wallet {
		v.unlimited("it is the wallet's own address", "list the cold wallet's address in its place")
		return
	}
	accounts, err := v.read(ctx, v.vault)
	if err != nil {
		v.unknown("what the chain lets the wallet's key take", err)
		return
	}
	if !v.controller(ctx, accounts[v.vault]) {
		return
	}
	held, err := v.client.TokenAccounts(ctx, v.vault)
	if err == nil {
		err = v.allowances(ctx, held)
	}
	switch {
	case err != nil:
		v.unknown("which tokens the wallet's key can take as a delegate", err)
	case len(held) == 0 && !accounts[v.vault].Exists():
		v.warn("vault %s holds nothing on %s; check its address, since whatever is sent there counts as no spend",
			v.vault, v.Cluster)
	}
}

// controller states who can sign for the vault. It returns false for an address that can't serve as one.
func (v *vaultExam) controller(ctx context.Context, a *layout.Account) bool {
	switch {
	case a.Token != nil:
		v.warn("vault %s is a token account; list its owner, %s, in its place", v.vault, a.Token.Owner)
		return false
	case slices.Contains(v.deployments, a.Program) && squads.IsMultisig(a.Data):
		v.warn("vault %s is a Squads multisig's own account, and what is sent there may be lost for good; "+
			"list the multisig's vault in its place", v.vault)
		return false
	case a.Members != nil:
		v.tokenMultisig(a)
	case !a.Bare():
		v.unknown("who can sign for it", fmt.Errorf("it holds data of program %s", a.Program))
	case v.vault.IsOnCurve():
		v.detail("it has a key of its own, which must sign for its SOL")
	default:
		v.multisig(ctx)
	}
	return true
}

// tokenMultisig counts the wallet once for each place that it has among the signers, as the token programs do.
func (v *vaultExam) tokenMultisig(a *layout.Account) {
	required := int(a.Data[0])
	var places int
	for _, member := range a.Members {
		if member == v.wallet {
			places++
		}
	}
	v.detail("it is a token multisig that needs %d of %d signatures, and the wallet's key gives %d",
		required, len(a.Members), places)
	if places >= required {
		v.unlimited("it can sign for the token multisig alone", "move the tokens to one that needs more signatures")
	}
}

// allowances states the wallet's powers over the vault's token accounts.
func (v *vaultExam) allowances(ctx context.Context, held []node.Found) error {
	var wanted []solana.PublicKey
	for _, a := range held {
		// Only a Token-2022 mint can have a permanent delegate.
		if a.Token.Delegate == v.wallet || a.Program == solana.Token2022ProgramID {
			wanted = append(wanted, a.Token.Mint)
		}
	}
	mints, err := v.read(ctx, wanted...)
	if err != nil {
		return err
	}
	slices.SortFunc(held, func(a, b node.Found) int { return slices.Compare(a.Address[:], b.Address[:]) })
	reachesNone := true
	for _, a := range held {
		t, mint := a.Token, mints[a.Token.Mint]
		switch {
		case mint != nil && mint.Holder(layout.PermanentDelegate) == v.wallet:
			v.unlimited(fmt.Sprintf("it is the permanent delegate of %s, and can empty account %s",
				v.units.Name(t.Mint), a.Address), "give that role to a cold key")
		case t.Native && t.CloseAuthority == v.wallet:
			v.unlimited(fmt.Sprintf("it can close account %s, and take all its wrapped SOL", a.Address),
				"give the close authority back to the vault")
		case t.Delegate == v.wallet && t.Allowance > 0:
			v.allowance(a)
		default:
			continue
		}
		reachesNone = false
	}
	if reachesNone {
		v.detail("the wallet is the delegate of none of its token accounts")
	}
	return nil
}

func (v *vaultExam) allowance(a node.Found) {
	t := a.Token
	v.detail("as a delegate, the wallet's key can take %s in all from account %s, which holds %s",
		v.units.Spell(t.Mint, t.Allowance), a.Address, v.units.Spell(t.Mint, t.Amount))
	if t.Allowance >= t.Amount {
		v.warn("vault %s: the wallet's allowance covers all that account %s holds, so a thief with its key could "+
			"empty it; approve less", v.vault, a.Address)
	}
}

// read returns accounts by their address, and learns the decimals of those that are mints.
func (v *vaultExam) read(ctx context.Context, keys ...solana.PublicKey) (map[solana.PublicKey]*layout.Account, error) {
	accounts := map[solana.PublicKey]*layout.Account{}
	for _, key := range keys {
		accounts[key] = nil
	}
	distinct := slices.Collect(maps.Keys(accounts))
	list, _, err := v.client.Accounts(ctx, distinct, node.At{Commitment: node.Confirmed}, 0)
	if err != nil {
		return nil, err
	}
	for i, key := range distinct {
		accounts[key] = &list[i]
		if mint := list[i].Mint; mint != nil {
			v.units.Mints[key] = simulate.Mint{Decimals: mint.Decimals}
		}
	}
	return accounts, nil
}

// detail adds a line under the vault's own.
func (v *vaultExam) detail(format string, args ...any) { v.fact("Vault", "  "+format, args...) }

func (v *vaultExam) unlimited(why, remedy string) {
	v.warn("vault %s: the chain holds the wallet's key to no limit, since %s; %s", v.vault, why, remedy)
}

func (v *vaultExam) unknown(what string, err error) {
	v.warn("vault %s: could not find out %s, so assume that the wallet's key can empty it: %s",
		v.vault, what, v.Config.Redactor().Error(err))
}
