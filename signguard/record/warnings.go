package record

import (
	"fmt"
	"slices"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/assets"
	"github.com/signsafe/signsafe/signguard/internal/spell"
	"github.com/signsafe/signsafe/signguard/policy"
	"github.com/signsafe/signsafe/simulate"
)

func warning(format string, args ...any) string { return "Warning: " + fmt.Sprintf(format, args...) }

// warnings has only what is unusual, since a warning that always shows is never read.
func (s step) warnings() []string {
	lines := slices.Concat(s.recipientWarnings(), s.unsureWarnings(), s.tokenWarnings())
	for _, account := range s.Unmeasured {
		lines = append(lines,
			warning("a hidden balance changes in account %s, by an amount that can't be seen.", account))
	}
	if s.DurableNonce {
		lines = append(lines, warning("this transaction never expires, so it could be sent long after you sign it."))
	}
	return lines
}

var nonWallets = map[simulate.NonWalletKind]string{
	simulate.NonWalletTokenAccount: "is a token account, not a wallet. What is sent to it may be lost for good.",
	simulate.NonWalletMint:         "is a token's mint, not a wallet. What is sent to it may be lost for good.",
	simulate.NonWalletProgram:      "is a program, not a wallet. What is sent to it may be lost for good.",
	simulate.NonWalletOffCurve: "has no private key, so it can't sign. It may be a program's vault, or a token " +
		"account that is not open yet. Check it with the recipient: if it is wrong, what is sent may be lost for good.",
}

func (s step) recipientWarnings() (lines []string) {
	for _, n := range s.NonWallets {
		if words := nonWallets[n.Kind]; words != "" {
			lines = append(lines, warning("%s %s", n.Address, words))
		}
	}
	return lines
}

// tokenWarnings says what others can do to the tokens that arrive. Whoever asks for a well-known one accepts that.
func (s step) tokenWarnings() (lines []string) {
	for _, c := range s.Changes {
		if c.In == 0 {
			continue
		}
		if _, isWellKnown := assets.Lookup(string(s.Cluster), c.Asset); !isWellKnown {
			for _, power := range spell.Powers(s.Effects, c.Asset) {
				lines = append(lines, warning("%s.", power.Text))
			}
		}
		if fee := s.Mints[c.Asset].TransferFee; fee > 0 {
			lines = append(lines, warning("each transfer of %s costs up to %s%%.",
				spell.Asset(s.Cluster, c.Asset), amount.Format(uint64(fee), 2)))
		}
	}
	return lines
}

// unsureWarnings says what the simulation's figures leave out: what can leave behind an inflow that may not come,
// and what programs hold for the wallet.
func (s step) unsureWarnings() (lines []string) {
	for _, in := range s.Inflows {
		lines = append(lines, s.inflowWarnings(in)...)
	}
	for _, r := range s.Recipients {
		if r.Revocable > 0 && s.Change(r.Asset).Out > 0 {
			lines = append(lines, warning("another party can take back %s of what seems to reach %s.",
				spell.Amount(s.Effects, r.Asset, r.Revocable), r.Owner))
		}
	}
	for _, w := range s.Windfalls {
		format := "others gain more %s than the wallet pays, perhaps out of what a program holds for it."
		if w.Proceeds {
			format = "the wallet passes on %s that it gets in this transaction."
		}
		lines = append(lines, warning(format, spell.Asset(s.Cluster, w.Asset)))
		lines = append(lines, indented(s.shares(w.Asset, w.Gains))...)
	}
	var programs []string
	for _, program := range s.Unchecked {
		programs = append(programs, spell.Program(s.uncheckedUse(program)))
	}
	if len(programs) > 0 {
		lines = append(lines, warning("%s can act for the wallet here, in a way that was not checked. "+
			"A position, an NFT, a role or a vault that the wallet has there could be given away.",
			spell.List(programs)))
	}
	return lines
}

func (s step) inflowWarnings(in simulate.Inflow) (lines []string) {
	isEnforced := IsEnforced(s.bounds, BoundSpend, in.Asset)
	if in.Revocable > 0 && !isEnforced {
		lines = append(lines, warning("another party can take back %s of what seems to arrive.",
			spell.Amount(s.Effects, in.Asset, in.Revocable)))
	}
	most := policy.MostOut(s.Effects, in)
	if isEnforced {
		most = min(most, s.intent.Spend[in.Asset])
	}
	if most <= s.Change(in.Asset).Out {
		return lines
	}
	lines = append(lines, warning("up to %s leaves if less arrives than was simulated.",
		spell.Amount(s.Effects, in.Asset, most)))
	return append(lines, indented(s.shares(in.Asset, in.Payments))...)
}

func indented(lines []string) []string {
	for i, line := range lines {
		lines[i] = "   " + line
	}
	return lines
}
