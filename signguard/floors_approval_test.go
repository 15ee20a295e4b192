package signguard_test

import (
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Floors need compute units, so under a priority fee they raise the fee. That is no change to what was approved.
func TestSignAsksAPersonAndThenAddsFloorsThatRaiseTheFee(t *testing.T) {
	d := newDesk(t, guardtest.New(t), func(c *signguard.Config) {
		c.Policy.Floors = signguard.FloorsRequired
		c.Approver = answer(true)
	})
	const setLimit, setPrice = 2, 3
	tx := d.tx(
		solana.NewInstruction(solana.ComputeBudget, nil, []byte{setLimit, 200, 1, 0, 0}),
		solana.NewInstruction(solana.ComputeBudget, nil, []byte{setPrice, 0, 0, 100, 0, 0, 0, 0, 0}),
		guardtest.Transfer(d.Wallet(), guardtest.NewAddress(), 2*sol),
	)
	signed, err := d.Sign(t.Context(), tx, signguard.Intent{Spend: lamports(2 * sol), Floors: true})
	noError(t, err)
	equal(t, "instructions", len(signed.Message.Instructions), 4)
	equal(t, "approver", d.records()[0].Approver, "host")
}
