package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/configsafe"
	"github.com/signsafe/signsafe/internal/node"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/settings"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// patience bounds the wait for each node.
const patience = 10 * time.Second

const (
	firstURL     = "SIGNGUARD_RPC_URL"
	secondURL    = "SIGNGUARD_SECOND_RPC_URL"
	fallbackURLs = "SIGNGUARD_FALLBACK_RPC_URLS"
)

// node checks every node. It returns a simulator and a client on the first one, if that is sound.
func (e *exam) node(ctx context.Context) (*simulate.Simulator, *node.Client) {
	if e.Cluster == "" {
		return nil, nil
	}
	if e.Config.Cluster == "" {
		e.fact("Cluster", "%s, since SIGNGUARD_CLUSTER is not set", e.Cluster)
	} else {
		e.fact("Cluster", "%s", e.Cluster)
	}
	if second := e.Config.SecondRPCURL; !second.IsZero() && second.Equal(e.Config.RPCURL) {
		e.warn("both RPC URLs are the same, so the second can't catch a wrong answer of the first; " +
			"use another provider for " + secondURL)
	}
	simulator, client := e.reach(ctx, firstURL, firstURL, e.Config.RPCURL)
	for i, url := range e.Config.FallbackRPCURLs() {
		e.fallback(ctx, fmt.Sprintf("URL %d of %s", i+1, fallbackURLs), url)
	}
	e.reach(ctx, secondURL, secondURL, e.Config.SecondRPCURL)
	if client != nil && e.signer != nil {
		e.balance(ctx, client)
	}
	return simulator, client
}

func (e *exam) balance(ctx context.Context, client *node.Client) {
	wallet := []solana.PublicKey{e.wallet}
	accounts, _, err := client.Accounts(ctx, wallet, node.At{Commitment: node.Confirmed}, 0)
	if !e.problem(err) {
		return
	}
	e.fact("Balance", "%s", tokens.Units{}.Spell(signguard.SOL, accounts[0].Lamports))
	if accounts[0].Lamports == 0 {
		e.warn("the wallet has no SOL on %s, so it can pay no fee; send some to %s", e.Cluster, wallet[0])
	}
}

// fallback only warns of a fallback that is down, which may pass. One on another cluster is a problem.
func (e *exam) fallback(ctx context.Context, name string, url configsafe.Secret) {
	if url.Equal(e.Config.SecondRPCURL) {
		e.warn("%s is the second node too, which proves nothing while it stands in for the first; "+
			"use another provider", name)
	}
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := node.New(simulate.NewClient(url.Reveal())).Genesis(brief); err != nil {
		e.warn("%s doesn't answer (%s); a server starts without it, and checks its cluster before it uses it",
			name, e.Config.Redactor().Error(err))
		return
	}
	e.reach(ctx, fallbackURLs, name, url)
}

// reach checks a URL that a setting gives, and calls it by name.
func (e *exam) reach(
	ctx context.Context, setting, name string, url configsafe.Secret,
) (*simulate.Simulator, *node.Client) {
	if url.IsZero() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, simulator, err := settings.Connect(url, e.Cluster)
	if err == nil {
		err = simulator.CheckCluster(ctx)
	}
	if err != nil {
		const advice = "check the URL, its API key and SIGNGUARD_CLUSTER"
		e.problem(fmt.Errorf("%s: %s: %w; %s", e.Config.Source(setting), name, err, advice))
		return nil, nil
	}
	e.fact("Node", "%s answers, and is on %s", name, e.Cluster)
	e.history(ctx, name, node.New(client))
	return simulator, node.New(client)
}

func (e *exam) history(ctx context.Context, name string, client *node.Client) {
	keepsHistory, err := client.KeepsHistory(ctx)
	switch {
	case err != nil:
		e.warn("could not find out whether %s keeps transaction history: %s", name, e.Config.Redactor().Error(err))
	case !keepsHistory:
		e.warn("%s keeps no transaction history. Payments work, but it can't say what one really moved, and it "+
			"forgets each after about two minutes. One that is still open by then, as after a stop of the server, "+
			"stays unknown and counts against the budgets. List those with: %s", name, e.commands.Command("release"))
	}
}
