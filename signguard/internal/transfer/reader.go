package transfer

import (
	"context"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/layout"
	"github.com/signsafe/signsafe/internal/node"
)

// prefix is how much is read of an account that is not a token program's. A hook's seeds lie in the first 510 bytes,
// and a list of more accounts than a transaction can take is shorter than this too.
const prefix = 4 << 10

// A reader reads each account once.
type reader struct {
	node     *node.Client
	accounts map[solana.PublicKey]*layout.Account
}

func newReader(client *node.Client) *reader {
	return &reader{node: client, accounts: map[solana.PublicKey]*layout.Account{}}
}

// load reads those of the accounts that it lacks, in one request.
func (r *reader) load(ctx context.Context, addresses ...solana.PublicKey) error {
	var missing []solana.PublicKey
	for _, address := range addresses {
		if r.accounts[address] == nil && !slices.Contains(missing, address) {
			missing = append(missing, address)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	accounts, _, err := r.node.Accounts(ctx, missing, node.At{Commitment: node.Confirmed}, prefix)
	if err != nil {
		return err
	}
	for i, address := range missing {
		r.accounts[address] = &accounts[i]
	}
	return nil
}

// associated returns the address of an owner's associated account for a mint of a token program.
func associated(owner, program, mint solana.PublicKey) solana.PublicKey {
	address, _, _ := solana.FindAssociatedTokenAddressWithProgram(owner, mint, program) // three keys always have one
	return address
}
