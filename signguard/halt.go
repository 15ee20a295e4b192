package signguard

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/internal/books"
)

// A Halt stops a wallet's unattended signing, because more left it than was reserved. A person can still approve.
// [Admin.Unfreeze] lifts it.
type Halt struct {
	// Wallet is the cluster and the address, joined by a colon.
	Wallet string    `json:"wallet"`
	Since  time.Time `json:"since"`
	// Signature is the transaction that caused it.
	Signature solana.Signature `json:"signature"`
}

const haltPrefix = "halt/"

// halt returns the wallet's halt, or nil.
func (p *page) halt(scope string) (h *Halt) {
	p.Get(haltPrefix+scope, &h)
	return h
}

// haltAfter halts the attempt's wallet. An earlier halt stays as it is.
func (p *page) haltAfter(a *attempt) {
	if p.halt(a.Wallet) == nil {
		p.Put(haltPrefix+a.Wallet, Halt{Wallet: a.Wallet, Since: p.Now, Signature: a.Signature})
	}
	p.record(&Record{
		Event: EventHalted, Wallet: a.Wallet, Proposal: a.Proposal, Signatures: []solana.Signature{a.Signature},
		Detail: "more left than was reserved, so nothing is signed unattended until an operator lifts this",
	})
}

func (p *page) halts() (list []Halt) {
	p.Each(haltPrefix, haltPrefix+books.End, func(key string, value []byte) {
		var h Halt
		if p.Decode(key, value, &h) {
			list = append(list, h)
		}
	})
	return list
}

// Halts lists the wallets whose unattended signing has stopped.
func (a *Admin) Halts(ctx context.Context) (list []Halt, err error) {
	err = a.view(ctx, func(p *page) error {
		list = p.halts()
		return nil
	})
	return list, err
}
