package observe

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
)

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
