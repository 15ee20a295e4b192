package record

import (
	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/signguard/internal/spell"
)

// Dollars returns what leaves and what arrives, in millionths of a dollar, at the unfavourable end of the prices that
// were read. Fees are left out. isWhole is false if an asset that moves has no price, and so counts as nothing.
func (p Preview) Dollars() (leaves, arrives uint64, isWhole bool) {
	isWhole = true
	for _, e := range p.simulated() {
		for _, c := range e.Changes {
			price, isPriced := e.Prices[c.Asset]
			leaves = amount.Add(leaves, price.Most(c.Out))
			arrives = amount.Add(arrives, price.Least(c.In))
			isWhole = isWhole && (isPriced || c.Out == 0 && c.In == 0)
		}
	}
	return leaves, arrives, isWhole
}

// worth has a sentence in dollars, if anything that moves has a price.
func (p Preview) worth() []string {
	leaves, arrives, isWhole := p.Dollars()
	var text string
	switch {
	case leaves > 0 && arrives > 0:
		text = "That is about " + spell.Dollars(leaves) + " out and " + spell.Dollars(arrives) + " in"
	case leaves > 0:
		text = "What leaves is worth about " + spell.Dollars(leaves)
	case arrives > 0:
		text = "What arrives is worth about " + spell.Dollars(arrives)
	default:
		return nil
	}
	if !isWhole {
		text += "; the rest has no known price"
	}
	return []string{text + "."}
}
