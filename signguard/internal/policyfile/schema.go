package policyfile

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/simulate"
	"github.com/signsafe/signsafe/simulate/profile"
)

// ControlKinds are the kinds of control effect, by name.
var ControlKinds = named(
	simulate.ControlDelegate, simulate.ControlOwner, simulate.ControlCloseAuthority, simulate.ControlAssign,
	simulate.ControlMintAuthority, simulate.ControlFreezeAuthority, simulate.ControlExtensionAuthority,
	simulate.ControlStakeAuthority, simulate.ControlNonceAuthority, simulate.ControlUpgradeAuthority,
	simulate.ControlMint, simulate.ControlFreeze, simulate.ControlSettings, simulate.ControlProgramCode,
	simulate.ControlRole, simulate.ControlLock,
)

// policy is the file's schema. Ranges and names are left to Policy.Validate,
// which is asked about one part at a time so that its answer has a line.
func (d *decoder) policy(root *node) signguard.Policy {
	p := signguard.Policy{Floors: signguard.FloorsWherePossible}
	top := fields{
		"decimals":            func(*node) {}, // read first, below
		"max_spend":           into(&p.MaxSpend, d.amounts),
		"sell_bought":         into(&p.SellBought, d.flag),
		"items_with_approval": into(&p.ItemsWithApproval, d.flag),
		"overhead":            func(n *node) { p.Overhead = new(d.lamports(n)) },
		"max_priority_fee":    func(n *node) { p.MaxPriorityFee = new(d.lamports(n)) },
		"programs":            func(n *node) { p.Programs = slices.Concat(listOf(d.program)(n)...) },
		"profiles":            func(*node) {}, // read first too
		"opaque": into(&p.Opaque, oneOf(d, map[string]signguard.OpaqueMode{
			"allow": signguard.OpaqueAllow, "ask": signguard.OpaqueAsk, "refuse": signguard.OpaqueRefuse})),
		"vaults": func(n *node) {
			p.Vaults = listOf(d.address)(n)
			d.check(n, signguard.Policy{Vaults: p.Vaults}.Validate())
		},
		"only_listed_programs": into(&p.OnlyListedPrograms, d.flag),
		"inner_calls":          into(&p.InnerCalls, d.flag),
		"recipients":           into(&p.Recipients, narrowing(d, d.address)),
		"tip_accounts":         into(&p.TipAccounts, listOf(d.address)),
		"max_tip":              into(&p.MaxTip, d.lamports),
		"controls":             into(&p.Controls, listOf(d.control)),
		"durable_nonce":        into(&p.DurableNonce, d.flag),
		"refuse_mint_powers": into(&p.RefuseMintPowers, listOf(oneOf(d,
			named(signguard.PowerPermanentDelegate, signguard.PowerFreeze, signguard.PowerHook, signguard.PowerPause)))),
		"trusted_mints":   into(&p.TrustedMints, listOf(d.asset)),
		"approval":        into(&p.Approval, d.approval),
		"budgets":         into(&p.Budgets, listOf(d.budget)),
		"identities":      into(&p.Identities, d.identities),
		"tools":           into(&p.Tools, d.narrowings(d.toolName)),
		"x402_origins":    into(&p.X402Origins, listOf(d.origin)),
		"origins":         into(&p.Origins, d.narrowings(d.originName)),
		"feeds":           into(&p.Feeds, d.feeds),
		"max_price_age":   into(&p.MaxPriceAge, d.priceAge),
		"max_slippage":    into(&p.MaxSlippage, d.percentage),
		"unpriced_trades": into(&p.UnpricedTrades, oneOf(d, map[string]bool{"ask": false, "allow": true})),
		"floors": into(&p.Floors, oneOf(d, map[string]signguard.FloorMode{
			"possible": signguard.FloorsWherePossible, "required": signguard.FloorsRequired, "off": signguard.FloorsOff})),
		"relative_floors": into(&p.RelativeFloors, d.flag),
		"lighthouse_slot": into(&p.LighthouseSlot, d.count(1, math.MaxInt64)),
		"second_node":     into(&p.SecondNode, d.flag),
		"gate": into(&p.Gate, oneOf(d, map[string]signguard.GateMode{
			"mainnet": signguard.GateOnMainnet, "always": signguard.GateAlways, "off": signguard.GateOff})),
	}
	d.topKeys = slices.Collect(maps.Keys(top))
	if n := root.byKey["decimals"]; n != nil {
		d.eachAsset(n, "MINT = 6", d.declare)
	}
	if n := root.byKey["profiles"]; n != nil && d.profiles == nil {
		d.profiles = slices.DeleteFunc(listOf(d.profile)(n), func(p *profile.Profile) bool { return p == nil })
	}
	p.Profiles = d.profiles
	d.table(root, top)

	if a, n := p.Approval, root.byKey["approval"]; len(a.Unattended) > 0 && !a.Anyone && len(a.To)+len(p.Recipients) == 0 {
		d.check(n, errors.New(`unattended lets payments go without approval, and needs to know to whom; `+
			`list them with to = ["ADDRESS"], or allow any address with anyone = true`))
	}
	if n := root.byKey["tip_accounts"]; len(p.TipAccounts) > 0 && root.byKey["max_tip"] == nil {
		d.check(n, errors.New(`these can get nothing without max_tip; add that, in SOL, as in max_tip = "0.001"`))
	}
	if n := root.byKey["relative_floors"]; p.RelativeFloors && p.Floors == signguard.FloorsOff {
		d.check(n, errors.New(`it has no effect with floors = "off"; remove one of the two`))
	}
	if n := root.byKey["lighthouse_slot"]; p.LighthouseSlot != 0 && !p.RelativeFloors {
		d.check(n, errors.New("it has no effect without relative_floors = true; add that, or remove this"))
	}
	if n := root.byKey["unpriced_trades"]; n != nil && p.MaxSlippage == nil {
		d.check(n, errors.New("it has no effect without max_slippage; add that, or remove this"))
	}
	d.check(root, p.Validate())
	return p
}

func (d *decoder) declare(mint solana.PublicKey, n *node) {
	decimals := uint8(d.count(0, math.MaxUint8)(n))
	switch actual, known := d.units.Decimals(mint); {
	case d.faulty[n]:
	case known && actual != decimals:
		d.fail(n, "the token has %d decimals, not %d; check that in a block explorer, "+
			"and correct this line or use another RPC node", actual, decimals)
	case !known:
		d.units.Mints[mint], d.declared[mint] = simulate.Mint{Decimals: decimals}, n
	}
}

func (d *decoder) control(n *node) (x signguard.Exception) {
	var asset solana.PublicKey
	var limit *node
	d.table(n, fields{
		"kind":           into(&x.Kind, oneOf(d, ControlKinds)),
		"account":        into(&x.Account, d.address),
		"any_account":    into(&x.AnyAccount, d.flag),
		"holder":         into(&x.Holder, d.address),
		"asset":          into(&asset, d.asset),
		"max":            func(n *node) { limit = n },
		"max_base_units": into(&x.Max, d.count(1, math.MaxUint64)),
	}, "kind")
	if limit != nil {
		x.Max = d.amount(limit, asset)
	}
	inUnits, counted := n.byKey["max_base_units"] != nil, x.Kind == simulate.ControlDelegate || x.Kind == simulate.ControlMint
	switch {
	case d.faulty[n]:
	case x.AnyAccount != x.Account.IsZero():
		d.fail(n, `say which account it is for: set either account = "ADDRESS", or any_account = true`)
	case counted && (limit != nil) == inUnits:
		d.fail(n, "kind %s needs one limit: max with asset, or max_base_units", x.Kind)
	case !counted && (limit != nil || inUnits):
		d.fail(n, "kind %s has no amount; remove the limit", x.Kind)
	case (limit == nil) != asset.IsZero():
		d.fail(n, "max is an amount of asset, so set both or neither")
	case limit != nil && x.AnyAccount:
		d.fail(n, "with any_account the limit holds for every token, whatever its decimals; "+
			"name the account, or give max_base_units in place of max and asset")
	case limit != nil && x.Kind == simulate.ControlMint && asset != x.Account:
		d.fail(n, "for kind mint, account and asset are both the mint; set both to the token's address")
	}
	return x
}

func (d *decoder) approval(n *node) (a signguard.Approval) {
	d.table(n, fields{
		"unattended":      into(&a.Unattended, d.amounts),
		"to":              into(&a.To, listOf(d.address)),
		"anyone":          into(&a.Anyone, d.flag),
		"by":              into(&a.By, oneOf(d, named(signguard.ByHost, signguard.ByOperators, signguard.ByToken))),
		"browser_keys":    into(&a.BrowserKeys, d.flag),
		"operators":       func(*node) {}, // read below, as are the quorums, since each needs what comes before it
		"quorums":         func(*node) {},
		"operators_above": into(&a.OperatorsAbove, d.amounts),
		"lifetime": func(n *node) {
			a.Lifetime = d.period(n)
			if (signguard.Policy{Approval: signguard.Approval{Lifetime: a.Lifetime}}).Validate() != nil {
				d.check(n, errors.New(`a payment can wait for approval for at most 24 hours; write "24h" or less`))
			}
		},
		"max_pending": func(n *node) {
			const most = 1024
			a.MaxPending = int(d.count(1, most)(n))
		},
	})
	if operators := n.byKey["operators"]; operators != nil {
		d.operators(operators, &a)
	}
	if quorums := n.byKey["quorums"]; quorums != nil {
		a.Quorums = listOf(func(n *node) signguard.Quorum { return d.quorum(n, &a) })(quorums)
	}
	if a.Anyone && len(a.To) > 0 {
		d.fail(n.byKey["anyone"], "it allows any address, so the list in to would limit nothing; keep one of the two")
	}
	if n.byKey["operators"] == nil && (a.By == signguard.ByOperators || len(a.OperatorsAbove) > 0) {
		d.fail(cmp.Or(n.byKey["operators_above"], n.byKey["by"]),
			`operators are to approve, but none is listed; add [approval.operators], `+
				`with a line NAME = "ADDRESS" for each`)
	}
	return a
}

func (d *decoder) budget(n *node) (b signguard.Budget) {
	var limit *node
	var countsLosses bool
	d.table(n, fields{
		"asset":      into(&b.Asset, d.assetOrDollars),
		"counts":     into(&countsLosses, oneOf(d, map[string]bool{"spending": false, "losses": true})),
		"max":        func(n *node) { limit = n },
		"signatures": func(n *node) { b.Signatures, b.Max = true, d.count(0, math.MaxInt64)(n) },
		"window": func(n *node) {
			b.Window = d.period(n)
			d.check(n, signguard.Policy{Budgets: []signguard.Budget{{Signatures: true, Window: b.Window}}}.Validate())
		},
	}, "window")
	if limit != nil {
		b.Max = d.amount(limit, b.Asset)
	}
	if b.Signatures != (limit == nil) || b.Signatures != b.Asset.IsZero() {
		d.check(n, errors.New("a budget has either asset and max, or signatures"))
	}
	if countsLosses && b.Asset != signguard.USD {
		d.check(n, errors.New(`losses are counted in dollars; write asset = "USD"`))
	}
	if countsLosses {
		b.Asset = signguard.USDLost
	}
	return b
}
