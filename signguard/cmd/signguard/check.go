package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/txinput"
	"github.com/signsafe/signsafe/signguard/internal/review"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/simulate"
)

var checkCommand = command{
	name: "check", synopsis: "--rpc URL --wallet PUBKEY [FLAGS] FILE|-", operand: fileOperand,
	summary: "Simulate a transaction, and judge it against the flags",
	define: func(c *cli, flags *flag.FlagSet) action {
		f := defineCheck(c, flags)
		asJSON := c.defineJSON(flags, c.stdout, "print one JSON object, also for an error")
		return func(ctx context.Context, operands []string) error {
			terms, simulator, tx, err := f.prepare(c, operands[0])
			if err != nil {
				return err
			}
			v, err := terms.Check(ctx, simulator, tx)
			if err != nil {
				return err
			}
			return newOutcome(v.Preview, v.Violations).print(c.stdout, *asJSON, "as simulated, it stays within the flags")
		}
	},
}

// checkFlags are common to check and enforce.
type checkFlags struct {
	review.Flags
	rpc, cluster string
}

func defineCheck(c *cli, flags *flag.FlagSet) *checkFlags {
	f := new(checkFlags)
	c.defineEnvFile(flags)
	flags.StringVar(&f.rpc, "rpc", "", "the node's `URL`: https, or http on loopback (default: SIGNGUARD_RPC_URL)")
	flags.StringVar(&f.cluster, "cluster", "", "`NAME` (mainnet, devnet, testnet) or genesis hash (default: SIGNGUARD_CLUSTER, or devnet)")
	flags.StringVar(&f.Wallet, "wallet", "", "`PUBKEY` of the wallet that would sign")
	listVar(flags, &f.Spend, "spend",
		"the most that may leave: `ASSET=AMOUNT`, with SOL, a symbol like USDC, a mint or an item, in whole tokens")
	listVar(flags, &f.Receive, "receive", "the least that must arrive: `ASSET=AMOUNT`")
	listVar(flags, &f.To, "to", "only this `ADDRESS` may be paid")
	listVar(flags, &f.Programs, "allow-program", "`ID` or profile name of a program that may be called, beside the default ones")
	listVar(flags, &f.Actions, "action", "programs may do only this `KIND` of thing with the wallet, such as swap")
	listVar(flags, &f.Vaults, "vault", "`ADDRESS` of a vault or cold wallet that counts as part of the wallet")
	flags.StringVar(&f.Opaque, "opaque", "", "`allow|refuse` an instruction that no profile explains (default: allow)")
	listVar(flags, &f.Profiles, "profile", "absolute path of a `FILE` that explains another program, or limits one")
	listVar(flags, &f.Controls, "allow-control", "a `POWER` that may change hands: KIND:ACCOUNT[:HOLDER][:ASSET=AMOUNT]")
	flags.BoolVar(&f.DurableNonce, "allow-durable-nonce", false, "allow a transaction that never expires")
	listVar(flags, &f.TipAccounts, "tip-account", "`ADDRESS` that may get a tip though --to leaves it out")
	flags.StringVar(&f.MaxTip, "max-tip", "", "the most `SOL` for tips, which count as spend")
	flags.StringVar(&f.Overhead, "overhead", "", "`SOL` allowed for the fee and rent, apart from --spend (default: 0.01)")
	return f
}

// prepare reads the flags and the transaction. It makes no request.
func (f *checkFlags) prepare(c *cli, name string) (*review.Terms, *simulate.Simulator, *solana.Transaction, error) {
	config, cluster, err := f.node(c)
	if cluster == "" {
		return nil, nil, nil, err
	}
	terms, termsErr := f.Parse(cluster)
	if err := errors.Join(err, termsErr); err != nil {
		return nil, nil, nil, err
	}
	input, err := c.open(name)
	if err != nil {
		return nil, nil, nil, err
	}
	defer input.Close()
	tx, err := txinput.Read(input)
	if err != nil {
		return nil, nil, nil, err
	}
	_, simulator, err := settings.Connect(config.RPCURL, cluster, config.FallbackRPCURLs()...)
	return terms, simulator, tx.Copy(), err
}

// node takes from the settings what the flags leave out. The cluster is empty if it is not known.
func (f *checkFlags) node(c *cli) (config *configsafe.Config, cluster simulate.Cluster, err error) {
	config = new(configsafe.Config)
	if f.rpc == "" || f.cluster == "" {
		if config, err = c.settings(); err != nil {
			return nil, "", err
		}
	}
	if f.cluster == "" {
		cluster, err = settings.Cluster(config)
	} else if cluster, err = simulate.ParseCluster(f.cluster); err != nil {
		err = fmt.Errorf("--cluster: %w", err)
	}
	if f.rpc != "" {
		var urlErr error
		config, urlErr = configsafe.Load(configsafe.Options{Environ: []string{"SIGNGUARD_RPC_URL=" + f.rpc}, Stderr: io.Discard})
		if urlErr != nil {
			return nil, cluster, errors.Join(err, errors.New("--rpc: it must be an https URL, or an http one on loopback"))
		}
		c.redact = config.Redactor().String
	}
	if config.RPCURL.IsZero() {
		err = errors.Join(err, errors.New("--rpc: it is required, unless SIGNGUARD_RPC_URL is set"))
	}
	return config, cluster, err
}
