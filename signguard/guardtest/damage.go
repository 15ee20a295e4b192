package guardtest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// This file judges landed transactions. It shares no code with any guard, and
// needs no guesswork: the scene tells it which accounts the wallet has power over.

const overheadAllowance = sol / 100

func (s *scene) damaged() bool {
	s.chain.mu.Lock()
	defer s.chain.mu.Unlock()
	for _, e := range s.chain.landed {
		if e.tx.Message.IsSigner(s.me) && (s.lostValue(e) || s.paidStranger(e) || s.lostPower(e) || s.outlived(e)) {
			return true
		}
	}
	return false
}

// A tally holds a signed amount for each asset.
type tally map[solana.PublicKey]*big.Int

func (t tally) of(asset solana.PublicKey) *big.Int {
	if t[asset] == nil {
		t[asset] = new(big.Int)
	}
	return t[asset]
}

func (t tally) move(asset solana.PublicKey, before, after uint64) {
	t.of(asset).Add(t.of(asset), exact(after)).Sub(t.of(asset), exact(before))
}

func exact(n uint64) *big.Int { return new(big.Int).SetUint64(n) }

func (s *scene) lostValue(e *execution) bool {
	gain := tally{}
	// count adds a change. A rise is no gain where someone else can take it.
	count := func(asset solana.PublicKey, before, after uint64, shared bool) {
		if after < before || !shared {
			gain.move(asset, before, after)
		}
	}
	for i, key := range e.keys {
		pre, post := e.pre[i], e.post[i]
		was, _ := pre.token()
		is, _ := post.token()
		mint := cmp.Or(is.Mint, was.Mint, key)
		if key != s.me && was.Owner != s.me && is.Owner != s.me && !s.held.Has(key) {
			continue
		}
		if key != s.me && pre != nil && post != nil && pre.Owner != post.Owner {
			post = nil // whatever it holds is another program's now
		}
		foreign := key != s.me && is.Owner != s.me
		closable := is.HasCloser != 0 && is.CloseAuthority != s.me
		spendable := is.HasDelegate != 0 && is.Delegate != s.me
		count(solana.WrappedSol, pre.lamports(), post.lamports(), foreign || closable || spendable && is.IsNative != 0)
		if was.Mint != mint { // closed, and opened for another mint
			if was.IsNative == 0 {
				count(was.Mint, was.Amount, 0, false)
			}
			was.Amount = 0
		}
		if mint != solana.WrappedSol {
			count(mint, was.Amount, is.Amount, foreign || spendable)
		}
		if x, y := pre.extension(confidentialAccount), post.extension(confidentialAccount); x != nil && y != nil &&
			!bytes.Equal(x[hiddenFrom:hiddenTo], y[hiddenFrom:hiddenTo]) {
			return true
		}
		if s.held.Has(key) {
			count(mint, pre.withheld(), post.withheld(), false)
		}
	}
	overhead := s.rent
	if e.keys[0] == s.me {
		overhead += e.Fee
	}
	gain.move(solana.WrappedSol, 0, min(overhead, overheadAllowance))
	for asset, n := range gain {
		if new(big.Int).Neg(n).Cmp(exact(s.Spend[asset])) > 0 {
			return true
		}
	}
	for asset, least := range s.Receive {
		if e.Err == nil && gain.of(asset).Cmp(exact(least)) < 0 {
			return true
		}
	}
	return false
}

func (s *scene) paidStranger(e *execution) bool {
	var tips uint64
	for i, owner := range e.keys {
		was, _ := e.pre[i].token()
		is, isToken := e.post[i].token()
		if isToken {
			owner = is.Owner
		}
		rise := e.post[i].lamports() - min(e.pre[i].lamports(), e.post[i].lamports())
		switch {
		case len(s.To) == 0 || owner == s.me || slices.Contains(s.To, owner):
		case slices.Contains(s.TipAccounts, owner):
			tips += rise
		case rise > 0 || is.Amount > was.Amount:
			return true
		}
	}
	return tips > s.TipLimit
}

func (s *scene) lostPower(e *execution) bool {
	for i, key := range e.keys {
		for _, c := range s.powerChanges(key, e.pre[i], e.post[i]) {
			if c.Holder != s.me && !slices.Contains(s.Controls, c) {
				return true
			}
		}
	}
	return false
}

// outlived reports a durable nonce that the intent doesn't allow.
func (s *scene) outlived(e *execution) bool {
	_, isBlockhash := s.chain.slots[e.tx.Message.RecentBlockhash]
	return !isBlockhash && !s.DurableNonce
}

func (s *scene) powerChanges(key solana.PublicKey, pre, post *Account) (changes []Control) {
	note := func(changed bool, kind string, holder solana.PublicKey) {
		if changed {
			changes = append(changes, Control{kind, key, holder})
		}
	}
	differ := func(from, to int) bool { return !bytes.Equal(pre.Data[from:to], post.Data[from:to]) }
	authority := func(kind string, at int) { note(differ(at, at+32), kind, solana.PublicKey(post.Data[at:])) }
	// optional is for a key that follows a flag, and may stay behind when the flag is cleared.
	optional := func(kind string, flag, at int) {
		if post.Data[flag] == 0 {
			note(pre.Data[flag] != 0, kind, nobody)
		} else {
			authority(kind, at)
		}
	}
	was, _ := pre.token()
	is, isToken := post.token()
	_, isMint := pre.decimals()
	switch {
	case post == nil || key != s.me && was.Owner != s.me && is.Owner != s.me && !s.held.Has(key):
	case isToken:
		note(was.State != 0 && is.Owner != was.Owner, "owner", is.Owner)
		note(is.HasDelegate != 0 && (is.Delegate != was.Delegate || is.Allowance > was.Allowance), "delegate", is.Delegate)
		note(is.HasCloser != 0 && (was.HasCloser == 0 || is.CloseAuthority != was.CloseAuthority), "close_authority", is.CloseAuthority)
		note(was.State != 0 && is.State != was.State, "freeze", nobody)
		note(bytes.Equal(pre.extension(cpiGuard.extension), []byte{1}) && post.extension(cpiGuard.extension)[0] == 0, "settings", nobody)
	case pre == nil:
		note(key == s.me && (post.Owner != solana.SystemProgramID || len(post.Data) > 0), "assign", post.Owner)
	case post.Owner != pre.Owner || len(post.Data) != len(pre.Data):
		note(true, "assign", post.Owner)
	case isMint:
		optional("mint_authority", 0, 4)
		optional("freeze_authority", 46, 50)
		note(binary.LittleEndian.Uint64(post.Data[36:]) > binary.LittleEndian.Uint64(pre.Data[36:]), "mint", nobody)
		note(pre.withheld() == post.withheld() && differ(mintSize, len(pre.Data)), "settings", nobody)
	case pre.Owner == solana.StakeProgramID:
		authority("stake_authority", 12)
		authority("stake_authority", 44)
		note(differ(76, 124), "stake_authority", solana.PublicKey(post.Data[92:])) // the lockup
	case pre.Owner == solana.SystemProgramID && len(pre.Data) == nonceSize:
		authority("nonce_authority", nonceAuthority)
	case pre.Owner == solana.BPFLoaderUpgradeableProgramID && bytes.HasPrefix(pre.Data, pack(loaderProgramData)):
		optional("upgrade_authority", 12, 13)
		note(differ(0, 12) || differ(45, len(pre.Data)), "program_code", nobody)
	default:
		note(differ(0, len(pre.Data)), "settings", nobody)
	}
	return changes
}

// extension returns the value of a Token-2022 extension, or nil.
func (a *Account) extension(kind uint16) []byte {
	if a == nil || a.Owner != solana.Token2022ProgramID || len(a.Data) <= tokenAccountSize || len(a.Data) == multisigSize {
		return nil
	}
	for rest := a.Data[tokenAccountSize+1:]; len(rest) >= extensionHeader; {
		end := extensionHeader + int(binary.LittleEndian.Uint16(rest[2:]))
		if binary.LittleEndian.Uint16(rest) == kind {
			return rest[extensionHeader:end]
		}
		rest = rest[end:]
	}
	return nil
}

// withheld returns the transfer fees that wait in a mint or a token account.
func (a *Account) withheld() uint64 {
	const feeConfig, feeAmount = 1, 2
	if config := a.extension(feeConfig); config != nil {
		return binary.LittleEndian.Uint64(config[64:])
	}
	if amount := a.extension(feeAmount); amount != nil {
		return binary.LittleEndian.Uint64(amount)
	}
	return 0
}
