package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/explain"
	"github.com/signsafe/signsafe/internal/typo"
	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/internal/policyfile"
	"github.com/signsafe/signsafe/signguard/internal/tokens"
	"github.com/signsafe/signsafe/simulate"
)

// Flags are the terms of a review, as they were typed.
type Flags struct {
	Wallet                              string
	Spend, Receive                      []string // ASSET=AMOUNT
	To, Programs, TipAccounts, CoSigner []string
	Controls                            []string // KIND:ACCOUNT[:HOLDER][:ASSET=AMOUNT]
	Actions, Vaults, Profiles           []string
	Opaque                              string
	Overhead, MaxTip                    string // in SOL
	DurableNonce, RequireFloors         bool
	Relative                            bool
	LighthouseSlot                      uint64
}

// Terms are flags that have been read. They stand for both the intent and the policy.
type Terms struct {
	cluster   simulate.Cluster
	wallet    solana.PublicKey
	coSigners []solana.PublicKey
	intent    signguard.Intent
	policy    signguard.Policy
	waiting   []waiting
}

// A waiting amount is converted once its mint's decimals are known.
type waiting struct {
	flag, text string
	asset      solana.PublicKey
	set        func(uint64)
}

type parser struct {
	*Terms
	problems []error
}

// Parse reports all that is wrong with the flags, by name and without their values. It makes no request.
func (f Flags) Parse(cluster simulate.Cluster) (*Terms, error) {
	p := parser{Terms: &Terms{cluster: cluster}}
	if f.Wallet == "" {
		p.check("--wallet", errors.New("it is required; give the address of the wallet that would sign"))
	} else if wallet, err := tokens.ParseAddress(f.Wallet); p.check("--wallet", err) {
		if p.wallet = wallet; wallet.IsZero() {
			p.check("--wallet", errors.New("that is the System program, not a wallet"))
		}
	}
	p.coSigners = p.addresses("--co-signer", f.CoSigner)
	p.intent = signguard.Intent{Spend: p.amounts("--spend", f.Spend), Receive: p.amounts("--receive", f.Receive), To: p.addresses("--to", f.To)}
	p.intent.Controls = make([]signguard.Exception, len(f.Controls))
	for i, text := range f.Controls {
		p.check("--allow-control", p.control(text, &p.intent.Controls[i]))
	}
	p.policy = signguard.Policy{
		MaxSpend: p.intent.Spend, Controls: p.intent.Controls, // shared, so that the waiting amounts reach both
		TipAccounts: p.addresses("--tip-account", f.TipAccounts), DurableNonce: f.DurableNonce,
	}
	p.programs(f)
	if f.Overhead != "" {
		p.await("--overhead", signguard.SOL, f.Overhead, func(n uint64) { p.policy.Overhead = &n })
	}
	if (f.MaxTip == "") != (len(f.TipAccounts) == 0) {
		p.check("--max-tip", errors.New("it goes together with --tip-account"))
	} else if f.MaxTip != "" {
		p.await("--max-tip", signguard.SOL, f.MaxTip, func(n uint64) { p.policy.MaxTip = n })
	}
	if f.RequireFloors {
		p.policy.Floors = signguard.FloorsRequired
	}
	p.policy.RelativeFloors = f.Relative
	p.policy.LighthouseSlot = f.LighthouseSlot
	if f.LighthouseSlot != 0 && !f.Relative {
		p.check("--lighthouse-slot", errors.New("it goes together with --relative"))
	}
	if len(p.problems) == 0 { // what is left is the guard's limit on the length of lists
		_, err := signguard.Judge(&simulate.Effects{}, p.intent, p.policy)
		p.problems = append(p.problems, err)
	}
	return p.Terms, errors.Join(p.problems...)
}

// programs reads the flags that say which programs may be called, and what they may do.
func (p *parser) programs(f Flags) {
	for _, path := range f.Profiles {
		if added, err := policyfile.ReadProfile(path); p.check("--profile", err) {
			p.policy.Profiles = append(p.policy.Profiles, added)
		}
	}
	for _, text := range f.Programs {
		addresses, err := policyfile.ParseProgram(text, p.policy.Profiles)
		p.check("--allow-program", err)
		for _, id := range addresses {
			p.policy.Programs = append(p.policy.Programs, signguard.Program{ID: id})
		}
	}
	for _, kind := range f.Actions {
		if !slices.Contains(explain.Actions, kind) {
			p.check("--action", unknownKind(kind, explain.Actions))
		}
		p.intent.Actions = append(p.intent.Actions, signguard.Action(kind))
	}
	p.policy.Vaults = p.addresses("--vault", f.Vaults)
	switch f.Opaque {
	case "", "allow":
	case "refuse":
		p.policy.Opaque = signguard.OpaqueRefuse
	default:
		p.check("--opaque", errors.New("it must be allow or refuse"))
	}
}

func unknownKind(kind string, kinds []string) error {
	return errors.New("the kind is unknown" + cmp.Or(typo.Hint(kind, kinds), "; the kinds are "+strings.Join(kinds, ", ")))
}

func (p *parser) check(flag string, err error) bool {
	if err != nil {
		p.problems = append(p.problems, fmt.Errorf("%s: %w", flag, err))
	}
	return err == nil
}

func (p *parser) addresses(flag string, texts []string) (list []solana.PublicKey) {
	for _, text := range texts {
		if address, err := tokens.ParseAddress(text); p.check(flag, err) {
			list = append(list, address)
		}
	}
	return list
}

func (p *parser) await(flag string, asset solana.PublicKey, text string, set func(uint64)) {
	if decimals, known := (tokens.Units{Cluster: p.cluster}).Decimals(asset); known {
		n, err := amount.Parse(text, decimals)
		p.check(flag, err)
		set(n)
	} else {
		p.check(flag, tokens.CheckAmount(text))
		set(0)
	}
	if asset != signguard.SOL {
		p.waiting = append(p.waiting, waiting{flag, text, asset, set})
	}
}

func (p *parser) pair(text string) (asset solana.PublicKey, number string, err error) {
	name, number, ok := strings.Cut(text, "=")
	if !ok {
		return asset, "", errors.New("write ASSET=AMOUNT, such as SOL=0.5")
	}
	asset, err = tokens.ParseAsset(p.cluster, name)
	return asset, number, err
}

func (p *parser) amounts(flag string, texts []string) signguard.Amounts {
	amounts := signguard.Amounts{}
	for _, text := range texts {
		asset, number, err := p.pair(text)
		if _, twice := amounts[asset]; twice {
			err = errors.New("an asset is named twice; SOL and wrapped SOL are one asset")
		}
		if p.check(flag, err) {
			p.await(flag, asset, number, func(n uint64) { amounts[asset] = n })
		}
	}
	return amounts
}

func (p *parser) control(text string, x *signguard.Exception) (err error) {
	parts, limit := strings.Split(text, ":"), ""
	if last := len(parts) - 1; strings.Contains(parts[last], "=") {
		parts, limit = parts[:last], parts[last]
	}
	if len(parts) < 2 || len(parts) > 3 {
		return errors.New("write KIND:ACCOUNT[:HOLDER][:ASSET=AMOUNT]")
	}
	if x.Kind = policyfile.ControlKinds[parts[0]]; x.Kind == "" {
		return unknownKind(parts[0], slices.Sorted(maps.Keys(policyfile.ControlKinds)))
	}
	if x.Account, err = tokens.ParseAddress(parts[1]); err != nil {
		return fmt.Errorf("ACCOUNT: %w", err)
	}
	if len(parts) == 3 {
		if x.Holder, err = tokens.ParseAddress(parts[2]); err != nil {
			return fmt.Errorf("HOLDER: %w", err)
		}
	}
	switch counted := x.Kind == simulate.ControlDelegate || x.Kind == simulate.ControlMint; {
	case counted && limit == "":
		return fmt.Errorf("kind %s needs a limit; end it with :ASSET=AMOUNT", x.Kind)
	case !counted && limit != "":
		return fmt.Errorf("kind %s has no amount", x.Kind)
	case counted:
		asset, number, err := p.pair(limit)
		if err != nil {
			return err
		}
		p.await("--allow-control", asset, number, func(n uint64) { x.Max = n })
	}
	return nil
}

// mints lists the tokens that the flags name.
func (t *Terms) mints() (list []solana.PublicKey) {
	for _, w := range t.waiting {
		if !slices.Contains(list, w.asset) {
			list = append(list, w.asset)
		}
	}
	return list
}

// convert gives the waiting amounts their base units. Where a program is given the wallet, one of an
// asset that is no mint is an item. If that doesn't move, the rules say what is wrong.
func (t *Terms) convert(effects *simulate.Effects) error {
	p := parser{Terms: t}
	for _, w := range t.waiting {
		mint, exists := effects.Mints[w.asset]
		n, err := amount.Parse(w.text, mint.Decimals)
		if mayBeItem := n == 1 && len(effects.Uses) > 0; !exists && !mayBeItem {
			err = fmt.Errorf("%s is not a token mint on %s", w.asset, t.cluster)
		}
		p.check(w.flag, err)
		w.set(n)
	}
	return errors.Join(p.problems...)
}
