package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/safetext"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/simulate"
)

// maxInSentence is how many recipients, or powers, the opening sentence names. The details list any more.
const maxInSentence = 2

// sentence says what the transaction does, without a last mark. Whoever reads no further must not be misled,
// so it covers all that leaves, each power that changes hands and each other party that is credited.
func (s step) sentence() string {
	var parts []string
	if movement := s.movement(); movement != "" {
		parts = append(parts, movement)
	}
	if len(s.Controls) > maxInSentence {
		parts = append(parts, fmt.Sprintf("use or hand over the %d powers below", len(s.Controls)))
	} else {
		parts = append(parts, s.powers()...)
	}
	if len(s.Windfalls) > 0 {
		parts = append(parts, "pay others as the warning says")
	}
	sentence := strings.Join(parts, ", and ")
	isExplained := len(s.deeds()) > 0
	switch {
	case len(s.Unchecked) > 0 && sentence == "":
		sentence = "let " + s.uncheckedPrograms() + " act for the wallet"
	case len(s.Unchecked) > 0:
		sentence += ", through " + s.uncheckedPrograms()
	case isExplained && sentence == "":
		sentence = strings.Join(s.deeds(), ", then ")
	case isExplained && s.isPayment():
		sentence += ", through " + spell.List(s.titles())
	case isExplained && !s.isSwap():
		sentence = strings.Join(s.deeds(), ", then ") + ": " + sentence
	case sentence == "" && len(s.unsureWarnings()) > 0:
		sentence = "sign a transaction that moves nothing in its simulation, but could when it lands"
	case sentence == "":
		sentence = "sign a transaction that takes no SOL or tokens from the wallet"
	}
	if len(s.Credited) > 0 {
		sentence += ", for " + someOf(s.Credited, "other addresses") + " and not for this wallet"
	}
	return spell.Capital(sentence)
}

// movement says what leaves and what arrives, or is empty.
func (s step) movement() string {
	var gives, gets []string
	for _, c := range s.Changes {
		if c.Out > 0 {
			gives = append(gives, s.display(c.Asset, c.Out))
		}
		if arrives := amount.Add(c.In, c.Withdrawn); arrives > 0 {
			gets = append(gets, s.arrival(c.Asset, arrives))
		}
	}
	given := spell.List(gives)
	got := spell.List(gets)
	switch {
	case s.isSwap():
		return "swap " + given + " for " + got + " on " + spell.List(s.titles())
	case s.isPayment() && got != "":
		return s.payments() + ", and get " + got
	case s.isPayment():
		return s.payments()
	case given != "" && got != "":
		return "pay " + given + ", and get " + got
	case given != "":
		return "pay " + given
	case got != "":
		return "get " + got
	}
	return ""
}

// arrival promises a least amount only if the network enforces it.
func (s step) arrival(asset solana.PublicKey, n uint64) string {
	switch {
	case slices.Contains(s.Items, asset):
		return s.display(asset, n)
	case s.promises(asset, n):
		return "at least " + s.display(asset, s.intent.Receive[asset])
	}
	return "about " + s.display(asset, n)
}

func (s step) promises(asset solana.PublicKey, arrives uint64) bool {
	least := s.intent.Receive[asset]
	return s.isAlone && least > 0 && least <= arrives && IsEnforced(s.bounds, BoundReceive, asset)
}

func (s step) pays() bool {
	return slices.ContainsFunc(s.Changes, func(c simulate.Change) bool { return c.Out > 0 })
}

func (s step) gains() bool {
	return slices.ContainsFunc(s.Changes, func(c simulate.Change) bool { return c.In > 0 || c.Withdrawn > 0 })
}

// isPayment reports that something leaves and is not exchanged, so who gets it is the point.
// Sending or burning an item can return the rent of its accounts.
func (s step) isPayment() bool {
	isOther := func(u simulate.Use) bool {
		plain := []simulate.Action{"", simulate.ActionNone, simulate.ActionTransfer, simulate.ActionBurn}
		return !slices.Contains(plain, u.Action)
	}
	isItemLeaving := func(c simulate.Change) bool { return c.Out > 0 && slices.Contains(s.Items, c.Asset) }
	mayGain := len(s.deeds()) > 0 && slices.ContainsFunc(s.Changes, isItemLeaving)
	return s.pays() && (!s.gains() || mayGain) && !slices.ContainsFunc(s.Uses, isOther)
}

// isSwap reports an exchange in which programs do nothing but swap.
func (s step) isSwap() bool {
	isOther := func(u simulate.Use) bool { return u.Action != simulate.ActionSwap && u.Action != simulate.ActionNone }
	return len(s.deeds()) > 0 && s.pays() && s.gains() && !slices.ContainsFunc(s.Uses, isOther)
}

// payments says where each asset goes.
func (s step) payments() string {
	var parts []string
	for _, c := range s.Changes {
		switch {
		case c.Out == 0:
		case s.hasOnePayee(c):
			parts = append(parts, "send "+s.display(c.Asset, c.Out)+" to "+s.payee(s.recipientsOf(c.Asset)[0]))
		case len(s.recipientsOf(c.Asset)) == 0 && c.Asset != simulate.SOL:
			parts = append(parts, "burn "+s.display(c.Asset, c.Out))
		default:
			parts = append(parts, "pay out "+s.display(c.Asset, c.Out)+" as listed below")
		}
	}
	return strings.Join(parts, ", and ")
}

// hasOnePayee reports that all of an asset that leaves is sent to one party.
func (s step) hasOnePayee(c simulate.Change) bool {
	list := s.recipientsOf(c.Asset)
	return len(list) == 1 && amount.Add(list[0].Amount, list[0].Fee) == c.Out
}

func (s step) powers() (list []string) {
	for _, c := range s.Controls {
		list = append(list, spell.Control(s.Effects, c))
	}
	return list
}

// deeds says what the programs do, such as "deposit on Marinade". It is empty if any of them was not checked,
// since a part must not pass for the whole.
func (s step) deeds() (list []string) {
	if len(s.Unchecked) > 0 {
		return nil
	}
	for _, u := range s.Uses {
		deed := safetext.Escape(string(u.Action), 16) + " on " + spell.Program(u)
		if u.Action != simulate.ActionNone && !slices.Contains(list, deed) {
			list = append(list, deed)
		}
	}
	return list
}

func (s step) titles() (list []string) {
	for _, u := range s.Uses {
		if u.Action != simulate.ActionNone && !slices.Contains(list, spell.Program(u)) {
			list = append(list, spell.Program(u))
		}
	}
	return list
}

func (s step) uncheckedPrograms() string {
	if len(s.Unchecked) > 1 {
		return fmt.Sprintf("%d programs", len(s.Unchecked))
	}
	return spell.Program(s.uncheckedUse(s.Unchecked[0]))
}

// uncheckedUse has only the address for effects that an earlier release stored.
func (s step) uncheckedUse(program solana.PublicKey) simulate.Use {
	for _, u := range s.Uses {
		if u.Program == program && u.Action == "" {
			return u
		}
	}
	return simulate.Use{Program: program}
}

// someOf names a few addresses, or counts many.
func someOf(addresses []solana.PublicKey, many string) string {
	if len(addresses) > maxInSentence {
		return fmt.Sprintf("%d %s", len(addresses), many)
	}
	return spell.List(solana.PublicKeySlice(addresses).ToBase58())
}

// display spells an amount, with what wallets show for a mint that scales its amounts.
func (s step) display(asset solana.PublicKey, n uint64) string {
	text := spell.Amount(s.Effects, asset, n)
	if multiplier := fmt.Sprintf("%.6g", s.Mints[asset].Multiplier); multiplier != "0" && multiplier != "1" {
		text += " (wallets show " + multiplier + " times that)"
	}
	return text
}

// recipientsOf lists who gets an asset, the largest amount first.
func (s step) recipientsOf(asset solana.PublicKey) []simulate.Recipient {
	return largestFirst(s.Recipients, asset)
}

func largestFirst(all []simulate.Recipient, asset solana.PublicKey) []simulate.Recipient {
	list := slices.DeleteFunc(slices.Clone(all), func(r simulate.Recipient) bool { return r.Asset != asset })
	slices.SortStableFunc(list, func(a, b simulate.Recipient) int { return cmp.Compare(b.Amount, a.Amount) })
	return list
}

func (s step) payee(r simulate.Recipient) string {
	if r.Owner == s.Wallet {
		return "the wallet's own account " + r.Account.String()
	}
	if slices.Contains(s.NonWallets, simulate.NonWallet{Address: r.Account, Kind: simulate.NonWalletTokenAccount}) &&
		r.Account != r.Owner {
		return r.Account.String() + ", a token account of " + r.Owner.String()
	}
	return r.Owner.String()
}
