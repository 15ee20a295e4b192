package desk

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/journal/rows"
	"github.com/signsafe/signsafe/signguard/internal/live"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// Policy reads the policy file. It asks the node only for decimals that the file lacks.
func (d *Desk) Policy(ctx context.Context) (signguard.Policy, tokens.Units, error) {
	file, cluster, err := d.policy()
	units := tokens.Units{Cluster: cluster}
	if err != nil {
		return signguard.Policy{}, units, err
	}
	var simulator *simulate.Simulator
	if file.NeedsNode() && !d.config.RPCURL.IsZero() {
		_, simulator, err = settings.Connect(d.config.RPCURL, cluster, d.config.FallbackRPCURLs()...)
		if err != nil {
			return signguard.Policy{}, units, err
		}
	}
	return file.Resolve(ctx, simulator)
}

// Servers lists the running servers of the settings' wallet, or of every wallet if its key can't be read.
func (d *Desk) Servers(ctx context.Context) ([]live.Server, error) {
	wallet, _ := d.Wallet("") // an operator need not be able to read it
	return d.ServersOf(ctx, wallet)
}

// ServersOf lists the running servers of a wallet on the settings' cluster. The zero wallet stands for all.
func (d *Desk) ServersOf(ctx context.Context, wallet solana.PublicKey) ([]live.Server, error) {
	cluster, err := settings.Cluster(d.config)
	if d.store == nil || err != nil {
		return nil, err
	}
	servers, err := live.Servers(ctx, d.store)
	isOthers := func(s live.Server) bool { return !wallet.IsZero() && s.Wallet != rows.Scope(cluster, wallet) }
	return slices.DeleteFunc(servers, isOthers), err
}

// ListsIdentity reports whether the policy file has an identity. It says so too if the file can't tell.
func (d *Desk) ListsIdentity(name string) bool {
	file, _, err := d.policy()
	return err != nil || d.config.PolicyFile == "" || file.HasIdentity(name)
}
