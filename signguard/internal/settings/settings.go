// Package settings loads what a server is built from, for the server itself
// and for the commands that look at it.
package settings

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/edge"
	"github.com/signsafe/signsafe/signguard/internal/keys"
	"github.com/signsafe/signsafe/signguard/internal/notify"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// A Server is a server's settings, checked as far as can be without a node.
type Server struct {
	Config  *configsafe.Config
	Cluster simulate.Cluster
	Policy  *policyfile.File
	// Hook is nil if nobody is to be told.
	Hook *notify.Hook
}

// Load reports every problem that it can find. Beside an error, the result
// holds the parts that did load, and is never nil. Of the keys it reads only one in a plain file: see [keys.Open].
// With opts.WithoutKey, the settings need name none.
func Load(opts configsafe.Options) (*Server, error) {
	opts.WithoutKey = opts.WithoutKey || keyPlace(opts) != keys.InFile
	opts.Settings = append([]configsafe.Setting{
		{Name: "SIGNGUARD_RPC_URL", Required: true}, {Name: keys.FileSetting, Required: !opts.WithoutKey},
	}, opts.Settings...)
	config, loadErr := configsafe.Load(opts)
	s := &Server{Config: config}
	if loadErr != nil {
		if s.Config = salvage(opts); s.Config == nil {
			return s, loadErr
		}
	}
	var err error
	if s.Cluster, err = Cluster(s.Config); err == nil {
		s.Policy, err = policyfile.Read(s.Config.PolicyFile, s.Cluster)
	}
	if err == nil && s.Policy.SecondNode() == s.Config.SecondRPCURL.IsZero() {
		err = errors.New("checking balances on a second RPC node needs both second_node = true in the policy " +
			"and SIGNGUARD_SECOND_RPC_URL; set both, or neither")
	}
	var hookErr error
	s.Hook, hookErr = notify.NewHook(s.Config)
	err = errors.Join(keys.Check(s.Config), err, hookErr)
	return s, errors.Join(loadErr, s.Config.Redactor().Error(err))
}

// keyPlace takes a quiet look at the settings. Their problems are left to [Load].
func keyPlace(opts configsafe.Options) keys.Place {
	opts.WithoutKey = true
	opts.Settings = slices.Clone(opts.Settings)
	config := salvage(opts)
	if config == nil {
		return keys.InFile
	}
	return keys.PlaceOf(config)
}

// salvage loads the settings with none required, and then without the key too.
func salvage(opts configsafe.Options) *configsafe.Config {
	opts.Stderr = io.Discard
	for i := range opts.Settings {
		opts.Settings[i].Required = false
	}
	config, err := configsafe.Load(opts)
	if err != nil {
		opts.WithoutKey = true
		config, _ = configsafe.Load(opts) // the caller has these problems already
	}
	return config
}

// Cluster returns the cluster that the settings name.
func Cluster(config *configsafe.Config) (simulate.Cluster, error) {
	const name = "SIGNGUARD_CLUSTER"
	cluster, err := simulate.ParseCluster(config.Cluster)
	if err != nil {
		err = fmt.Errorf("%s: %s: %w", config.Source(name), name, err)
	}
	return cluster, err
}

// Connect returns a client of the node at url and of its fallbacks, and a simulator on that. It makes no request.
func Connect(
	url configsafe.Secret, cluster simulate.Cluster, fallbackURLs ...configsafe.Secret,
) (*rpc.Client, *simulate.Simulator, error) {
	var fallbacks []*rpc.Client
	for _, fallback := range fallbackURLs {
		fallbacks = append(fallbacks, simulate.NewClient(fallback.Reveal()))
	}
	client := node.Dependable(cluster.Genesis(), simulate.NewClient(url.Reveal()), fallbacks...)
	simulator, err := simulate.New(client, cluster)
	return client, simulator, err
}

// Guard returns a guard's configuration, less its ledger and the host's own parts.
// The policy's mints are checked on the node.
func (s *Server) Guard(ctx context.Context, signer any) (c signguard.Config, units tokens.Units, err error) {
	c = signguard.Config{Signer: signer, Cluster: s.Cluster, Redactor: s.Config.Redactor()}
	var simulator *simulate.Simulator
	c.RPC, simulator, err = Connect(s.Config.RPCURL, s.Cluster, s.Config.FallbackRPCURLs()...)
	if err == nil {
		c.Policy, units, err = s.Policy.Resolve(ctx, simulator)
	}
	if err == nil {
		err = edge.CheckPolicyNames(c.Redactor, c.Policy)
	}
	if !s.Config.SecondRPCURL.IsZero() {
		c.SecondRPC = simulate.NewClient(s.Config.SecondRPCURL.Reveal())
	}
	return c, units, c.Redactor.Error(err)
}
