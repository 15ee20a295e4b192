package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/examples/internal/playground"
	"github.com/signsafe/signsafe/internal/retry"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
	"github.com/signsafe/signsafe/signguard/operator"
)

// trialPolicy takes the listed recipients, and is followed by the operators' lines.
const trialPolicy = `max_spend = { USD = "500" }
budgets = [{ asset = "USD", max = "5000", window = "24h" }, { signatures = 300, window = "1h" }]

[identities.payroll]
tools = ["transfer", "proposal_status"]
assets = ["USDC"]
any_recipient = true
budgets = [{ asset = "USDC", max = "600", window = "1h" }]

[identities.shopper]
tools = ["transfer", "proposal_status"]
assets = ["SOL"]
any_recipient = true
budgets = [{ asset = "USD", max = "250", window = "1h" }]

[identities.treasury]
tools = ["transfer", "proposal_status"]
assets = ["SOL", "USDC"]
any_recipient = true

[approval]
unattended = { USD = "25" }
to = ["%s", "%s"]
by = "operators"
quorums = [{ above = { USD = "200" }, operators = 2 }]
browser_keys = true

[approval.operators]
`

// An office is the trial's wallet, with its policy and the operators that come with it.
type office struct {
	*playground.Ground
	admin          *signguard.Admin
	credentials    map[string]string // by identity
	supplier, shop solana.PublicKey
	// terminal is the key of the commands. colleague approves by itself whatever needs two.
	terminal, colleague solana.PrivateKey

	approved map[string]bool // the proposals that the colleague has signed

	policy  atomic.Pointer[signguard.Policy]
	editing sync.Mutex
	keys    map[string][]string // by operator
}

func newOffice(ctx context.Context, chain *guardtest.Chain, dir, consoleURL string) (*office, error) {
	ground, err := playground.New(chain, dir)
	if err != nil {
		return nil, err
	}
	o := &office{
		Ground: ground, approved: map[string]bool{},
		credentials: map[string]string{}, supplier: guardtest.NewAddress(), shop: guardtest.NewAddress(),
		terminal: solana.NewWallet().PrivateKey, colleague: solana.NewWallet().PrivateKey,
	}
	o.keys = map[string][]string{
		"terminal": {o.terminal.PublicKey().String()}, "colleague": {o.colleague.PublicKey().String()},
	}
	chain.Fund(o.Wallet, 90*solana.LAMPORTS_PER_SOL)
	chain.MintTo(chain.NewMint(guardtest.MintOptions{Address: usdc, Decimals: 6}), o.Wallet, 20_000e6)
	o.setPrices()
	o.Settings["SIGNGUARD_CONSOLE_URL"] = consoleURL
	for _, identity := range []string{"payroll", "shopper", "treasury"} {
		o.credentials[identity], err = o.Issue(identity)
		if err != nil {
			return nil, err
		}
	}
	err = errors.Join(
		o.SetFile("SIGNGUARD_APPROVER_KEY_FILE", "terminal.key", o.terminal.String()),
		o.SetFile("SIGNGUARD_POLICY_FILE", "policy.toml", o.policyText(o.keys)))
	if err != nil {
		return nil, err
	}
	p, err := operator.LoadPolicy(ctx, o.Settings["SIGNGUARD_POLICY_FILE"], "", nil)
	o.policy.Store(&p)
	return o, err
}

func (o *office) inForce() signguard.Policy { return *o.policy.Load() }

func (o *office) policyText(keys map[string][]string) string {
	text := fmt.Sprintf(trialPolicy, o.supplier, o.shop)
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		list, _ := json.Marshal(keys[name]) // a list of plain strings is the same in TOML
		text += fmt.Sprintf("%q = %s\n", name, list)
	}
	return text
}

// addKey does what an operator would: it edits the policy file, accepts the change, and waits for the server.
func (o *office) addKey(ctx context.Context, name, key string) error {
	o.editing.Lock()
	defer o.editing.Unlock()
	if slices.Contains(o.keys[name], key) {
		return nil
	}
	keys := maps.Clone(o.keys)
	keys[name] = append(slices.Clone(keys[name]), key)
	path := o.Settings["SIGNGUARD_POLICY_FILE"]
	err := os.WriteFile(path+".new", []byte(o.policyText(keys)), 0o600)
	if err != nil {
		return err
	}
	p, err := operator.LoadPolicy(ctx, path+".new", "", nil)
	if err != nil {
		return err
	}
	head, _, err := o.admin.Head(ctx)
	err = errors.Join(err, os.Rename(path+".new", path), o.admin.AcceptPolicy(ctx, p, "the trial", o.terminal))
	if err != nil {
		return err
	}
	digest := p.Digest()
	isTakenUp := func(r signguard.Record) bool { return r.Event == signguard.EventPolicy && r.Policy == digest }
	for range (retry.Schedule{Tries: 200, Pause: 100 * time.Millisecond}).Each(ctx) {
		records, _ := o.admin.Records(ctx, head, 1000) // the next try reads them again
		if slices.ContainsFunc(records, isTakenUp) {
			o.keys = keys
			o.policy.Store(&p)
			return nil
		}
	}
	return errors.New("the server has not taken the new policy up")
}

func (o *office) approveAsColleague(ctx context.Context) {
	pending, _ := o.admin.Pending(ctx) // it looks again soon
	for _, p := range pending {
		if p.Quorum > 1 && !o.approved[p.ID] {
			o.approved[p.ID] = true
			_ = o.admin.Approve(ctx, p.ID, o.colleague)
		}
	}
}
