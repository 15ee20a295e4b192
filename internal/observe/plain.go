package observe

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/amount"
	"github.com/signsafe/signsafe/internal/layout"
)

// mostAssociatedRent is more lamports than the rent of any associated account.
const mostAssociatedRent = 5_000_000

// OnlyAnnotates reports whether the call is a memo or sets the compute budget, and so acts on no account.
func (c *Call) OnlyAnnotates() bool {
	return c.Kind == Inert && c.Program != solana.SystemProgramID && !layout.IsTokenProgram(c.Program)
}

// IsPlainPayment reports whether the call is the System program's Transfer.
func (c *Call) IsPlainPayment() bool {
	return c.Program == solana.SystemProgramID && c.Kind == Pay && c.tag32() == systemTransfer
}

// IsPlainTokenTransfer reports whether the call is a token program's Transfer or TransferChecked.
func (c *Call) IsPlainTokenTransfer() bool {
	return c.Kind == Send && len(c.Data) > 0 && (c.Data[0] == tokenTransfer || c.Data[0] == tokenTransferChecked)
}

// Authority returns whose word a plain token transfer is made on. It is zero if the node parsed the call.
func (c *Call) Authority() solana.PublicKey {
	if c.Data[0] == tokenTransferChecked {
		return c.account(3)
	}
	return c.account(2)
}

// OpensIdempotently reports whether the call opens an associated account unless that is there.
func (c *Call) OpensIdempotently() bool {
	return c.createsAssociated() && len(c.Data) > 0 && c.Data[0] == associatedCreateIdempotent
}

// MovesJustWhatIsStated reports whether every balance changes by exactly the top-level transfers, the fee and the rent
// of new associated accounts. Inner calls are only the node's word, so no other one may explain anything.
func (v *Observation) MovesJustWhatIsStated() bool {
	stated := slices.DeleteFunc(slices.Clone(v.Calls), func(c Call) bool { return c.Inner && !v.paysRent(&c) })
	for i, f := range v.flows(stated) {
		tokens := amount.Of(v.After[i].Tokens()).Sub(v.Before[i].Tokens())
		if tokens != f.tokens.net() || !v.lamportsMoveBy(i, f.lamports.net()) {
			return false
		}
	}
	return true
}

// lamportsMoveBy reports whether the i-th account's lamports change by an amount, apart from the fee.
func (v *Observation) lamportsMoveBy(i int, stated amount.Sum) bool {
	surplus := amount.Of(v.After[i].Lamports).Sub(v.Before[i].Lamports).Plus(stated.Neg())
	paysFee := i == 0
	if paysFee && v.Keys[i] != v.Wallet { // an older node doesn't say what another party pays
		return !surplus.Positive()
	}
	if paysFee {
		surplus = surplus.Add(v.Fee)
	}
	return surplus == amount.Sum{}
}

// paysRent reports whether an inner call funds the associated account that its instruction opens.
func (v *Observation) paysRent(c *Call) bool {
	opensIt := func(top Call) bool {
		return !top.Inner && top.Parent == c.Parent && top.createsAssociated() &&
			top.RentPayer == c.From && top.From == c.To
	}
	i := v.Index(c.To)
	if c.Kind != Pay || i < 0 || !slices.ContainsFunc(v.Calls, opensIt) {
		return false
	}
	return amount.Sub(v.After[i].Lamports, v.Before[i].Lamports) <= mostAssociatedRent
}
