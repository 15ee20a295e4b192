package simulate

import (
	"bytes"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/observe"
)

// control lists the powers over the i-th account that change hands or are used.
// It compares the end state with the start, whatever happened in between.
func (m *meter) control(i int) {
	key, b, a := m.Keys[i], &m.Before[i], &m.After[i]
	if key == m.Wallet && a.Exists() && (a.Program != b.Program || a.Space != b.Space) {
		m.note(Control{Kind: ControlAssign, Account: key, Holder: a.Program})
	}
	switch {
	case a.Token != nil:
		m.tokenControl(i)
	case b.Mint != nil:
		m.mintControl(i)
	case a.Program == solana.StakeProgramID || a.Program == solana.VoteProgramID:
		m.stakeControl(i)
	case b.Program == solana.SystemProgramID && a.Powers != nil:
		m.authorities(i)
	case b.Powers != nil:
		m.authorities(i)
		m.codeControl(i)
	}
}

func (m *meter) note(c Control) {
	switch c.Kind {
	case ControlAssign, ControlCloseAuthority, ControlNonceAuthority, ControlUpgradeAuthority, ControlStakeAuthority:
		if c.Detail != string(layout.Staker) {
			i := m.Index(c.Account)
			c.Lamports = min(m.Before[i].Lamports, m.After[i].Lamports) // the difference is value that moves
		}
	}
	m.e.Controls = append(m.e.Controls, c)
}

func (m *meter) tokenControl(i int) {
	key, was, now := m.Keys[i], m.Before[i].Token, m.After[i].Token
	if was == nil {
		// Payments to the wallet go to its associated account, whoever owns that.
		if was = (&layout.Token{}); now.Owner != m.Wallet && associated(key, m.Wallet, &m.After[i]) {
			was.Owner = m.Wallet
		}
	}
	note := func(kind ControlKind, holder solana.PublicKey, detail string, n uint64) {
		m.note(Control{Kind: kind, Account: key, Holder: holder, Detail: detail, Asset: assetOf(now), Amount: n})
	}
	owner := m.Signs(was.Owner) || m.Signs(now.Owner)
	if m.Signs(was.Owner) && now.Owner != was.Owner && now.Owner != m.Wallet {
		note(ControlOwner, now.Owner, "", 0)
	}
	if approval := m.sweptApproval(key); owner && approval != nil {
		note(ControlDelegate, approval.To, "", approval.Amount)
	}
	if owner && m.other(now.Delegate) && now.Allowance > 0 && m.granted(key, was, now) {
		note(ControlDelegate, now.Delegate, "", now.Allowance)
	}
	if now.CloseAuthority != was.CloseAuthority && now.Closer() != m.Wallet && (owner && m.other(now.CloseAuthority) || m.Signs(was.CloseAuthority)) {
		note(ControlCloseAuthority, now.Closer(), "", 0)
	}
	byWallet := m.Before[i].Token != nil && m.Index(now.Mint) >= 0 && m.Signs(m.Before[m.Index(now.Mint)].Holder(layout.FreezeAuthority))
	if now.Frozen != was.Frozen && (byWallet || owner && now.Frozen && m.freezeTakes(now.Mint, now.Amount)) {
		note(ControlFreeze, solana.PublicKey{}, map[bool]string{true: "frozen", false: "thawed"}[now.Frozen], 0)
	}
	if owner && was.Extensions.On(layout.CPIGuard) && !now.Extensions.On(layout.CPIGuard) {
		note(ControlSettings, solana.PublicKey{}, "CPI guard off", 0)
	}
	if (m.Concerns(i, &m.Before[i]) || m.Concerns(i, &m.After[i]) || m.MintRole(now.Mint, layout.FeeCollector)) && hiddenChange(was.Extensions, now.Extensions) {
		m.e.Unmeasured = append(m.e.Unmeasured, key)
	}
}

// granted reports whether the transaction gives the allowance that a token account ends with. An approval does
// even if it changes nothing now, since it restores whatever the delegate spends before it lands.
func (m *meter) granted(account solana.PublicKey, was, now *layout.Token) bool {
	return now.Delegate != was.Delegate || now.Allowance > was.Allowance ||
		m.Used(account, func(c *observe.Call) bool { return c.MayApprove(account) })
}

// sweptApproval returns the last approval on an account that is also swept, or nil. A sweep states no amount, so an
// allowance that it uses up in the simulation stays whole if the account is empty by the time that it lands.
func (m *meter) sweptApproval(account solana.PublicKey) *observe.Call {
	var approval *observe.Call
	swept := false
	for i := range m.Calls {
		c := &m.Calls[i]
		swept = swept || c.Kind == observe.Sweep && c.From == account
		if c.Amount > 0 && m.other(c.To) && c.MayApprove(account) && (approval == nil || c.Parent >= approval.Parent) {
			approval = c
		}
	}
	if !swept {
		return nil
	}
	return approval
}

// freezeTakes tells a freeze that takes something from one that is part of setting up: a new
// mint, or an empty account of a mint that starts every account frozen.
func (m *meter) freezeTakes(mint solana.PublicKey, held uint64) bool {
	i := m.Index(mint)
	return i < 0 || m.Before[i].Mint != nil && (held > 0 || m.Before[i].Mint.Extensions[layout.DefaultState] == nil)
}

// hiddenChange reports whether an extension changed whose value can't be read.
func hiddenChange(before, after layout.Extensions) bool {
	for _, list := range []layout.Extensions{before, after} {
		for kind := range list {
			hidden := kind == layout.ConfidentialAccount || kind == layout.ConfidentialWithheld || kind == layout.ConfidentialFees ||
				kind == layout.ConfidentialSupply || kind > layout.LastKnown
			if hidden && !bytes.Equal(before[kind], after[kind]) {
				return true
			}
		}
	}
	return false
}

func (m *meter) mintControl(i int) {
	key, b, a := m.Keys[i], &m.Before[i], &m.After[i]
	if a.Mint == nil || !m.Concerns(i, b) {
		return
	}
	m.authorities(i)
	if minted := max(m.minted(key), amount.Sub(a.Mint.Supply, b.Mint.Supply)); minted > 0 && m.Signs(b.Holder(layout.MintAuthority)) {
		m.note(Control{Kind: ControlMint, Account: key, Asset: key, Amount: minted})
	}
	for _, kind := range slices.Sorted(maps.Keys(a.Mint.Extensions)) {
		was, _ := b.Mint.Setting(kind)
		now, role := a.Mint.Setting(kind)
		if was == nil {
			role = layout.MintAuthority // who can add metadata or a group
		}
		if !bytes.Equal(was, now) && m.Signs(b.Holder(role)) {
			m.note(Control{Kind: ControlSettings, Account: key, Detail: "set by its " + string(role)})
		}
	}
	if hiddenChange(b.Mint.Extensions, a.Mint.Extensions) {
		m.e.Unmeasured = append(m.e.Unmeasured, key)
	}
}

// authorities lists the roles that pass from the wallet to anyone else, or to nobody.
func (m *meter) authorities(i int) {
	a := &m.After[i]
	for _, p := range m.Before[i].Powers {
		if now := a.Holder(p.Role); a.Powers != nil && m.Signs(p.Holder) && now != p.Holder && now != m.Wallet {
			m.note(Control{Kind: kindOf(p.Role), Account: m.Keys[i], Holder: now, Detail: string(p.Role)})
		}
	}
}

func kindOf(role layout.Role) ControlKind {
	switch role {
	case layout.MintAuthority:
		return ControlMintAuthority
	case layout.FreezeAuthority:
		return ControlFreezeAuthority
	case layout.NonceAuthority:
		return ControlNonceAuthority
	case layout.Upgrader, layout.TableAuthority:
		return ControlUpgradeAuthority
	}
	return ControlExtensionAuthority
}

// stakeControl covers every role, since a withdrawer can replace the others.
// A new stake that the wallet funds or is named in must be wholly its own, or
// have the terms of one that it is split from.
func (m *meter) stakeControl(i int) {
	key, b, a := m.Keys[i], &m.Before[i], &m.After[i]
	was, now := termsOf(b), termsOf(a)
	switch {
	case a.Powers == nil:
		return
	case b.Powers != nil && !m.Concerns(i, b):
		return
	case b.Powers == nil:
		split := false
		for n := range m.Count {
			split = split || m.Writable(n) && termsOf(&m.Before[n]) == now && m.Concerns(n, &m.Before[n])
		}
		if split || m.funded(key) == 0 && !m.Concerns(i, a) && !m.Used(key, func(c *observe.Call) bool { return c.Program == a.Program }) {
			return
		}
		was = terms{}
	}
	note := func(role layout.Role, holder solana.PublicKey) {
		m.note(Control{Kind: ControlStakeAuthority, Account: key, Holder: holder, Detail: string(role)})
	}
	for _, p := range a.Powers {
		changed := b.Powers == nil && p.Role != layout.Custodian || b.Powers != nil && p.Holder != b.Holder(p.Role)
		if changed && p.Holder != m.Wallet {
			note(p.Role, p.Holder)
		}
	}
	if now.lockup != was.lockup {
		note("lockup", now.custodian)
	}
}

// codeControl lists a write to a program or buffer. Only a prefix of those is read, so it goes by the calls.
func (m *meter) codeControl(i int) {
	const setAuthority, setAuthorityChecked = 4, 7
	b := &m.Before[i]
	if m.Signs(b.Holder(layout.Upgrader)) && m.Used(m.Keys[i], func(c *observe.Call) bool {
		return c.Program == b.Program && (len(c.Data) == 0 || c.Data[0] != setAuthority && c.Data[0] != setAuthorityChecked)
	}) {
		m.note(Control{Kind: ControlProgramCode, Account: m.Keys[i]})
	}
}
