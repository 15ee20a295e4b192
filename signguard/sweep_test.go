package signguard_test

import (
	"errors"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// Neither transaction of a pair spends anything in its simulation. Together they empty the wallet.
func TestAnAccountIsNotFilledAndSweptByTwoSignatures(t *testing.T) {
	t.Parallel()
	chain := guardtest.New(t)
	w := guardtest.WrappedSOL
	sweep := func(m guardtest.Mint, wallet, to solana.PublicKey, data ...byte) solana.Instruction {
		return solana.NewInstruction(m.Program, solana.AccountMetaSlice{solana.Meta(m.Account(wallet)).WRITE(), solana.Meta(to).WRITE(), solana.Meta(wallet).SIGNER()}, data)
	}
	pairs := map[string]func(d *desk, thief solana.PublicKey) (fill, drain *solana.Transaction){
		"close": func(d *desk, thief solana.PublicKey) (_, _ *solana.Transaction) {
			me := d.Wallet()
			return d.tx(w.CreateAccount(me, me), guardtest.Transfer(me, w.Account(me), 9*sol)), d.tx(w.CreateAccount(thief, me), sweep(w, me, thief, 9))
		},
		"close by a new close authority": func(d *desk, thief solana.PublicKey) (_, _ *solana.Transaction) {
			me, account := d.Wallet(), solana.Meta(w.Account(d.Wallet())).WRITE()
			handOver := solana.NewInstruction(w.Program, solana.AccountMetaSlice{account, solana.Meta(me).SIGNER()}, append([]byte{6, 3, 1}, thief[:]...))
			take := solana.NewInstruction(w.Program, solana.AccountMetaSlice{account, solana.Meta(thief).WRITE(), solana.Meta(thief).SIGNER()}, []byte{9})
			return d.tx(w.CreateAccount(me, me), guardtest.Transfer(me, w.Account(me), 9*sol)), d.tx(w.CreateAccount(thief, me), handOver, take)
		},
		"excess lamports": func(d *desk, thief solana.PublicKey) (_, _ *solana.Transaction) {
			m := chain.NewMint(guardtest.MintOptions{Token2022: true})
			return d.pay(chain.MintTo(m, d.Wallet(), 0), 9*sol), d.tx(sweep(m, d.Wallet(), thief, 38))
		},
		"unwrap, in a relay": func(d *desk, thief solana.PublicKey) (_, _ *solana.Transaction) {
			account := chain.MintTo(w, d.Wallet(), 0)
			sync := solana.NewInstruction(w.Program, solana.AccountMetaSlice{solana.Meta(account).WRITE()}, []byte{17})
			return d.pay(account, 9*sol), d.tx(sync, guardtest.Relay(sweep(w, d.Wallet(), thief, 45, 0)))
		},
	}
	for name, build := range pairs {
		t.Run(name, func(t *testing.T) {
			sign := func(d *desk, tx *solana.Transaction) (*solana.Transaction, error) {
				return d.Sign(t.Context(), tx, signguard.Intent{})
			}
			setUp := func() (d *desk, fill, drain *solana.Transaction) {
				d = newDesk(t, chain)
				fill, drain = build(d, chain.NewWallet(sol).PublicKey())
				return d, fill, drain
			}
			d, fill, drain := setUp()
			refused(t, second(d.Propose(t.Context(), signguard.Request{Transactions: []*solana.Transaction{fill, drain}, SignOnly: true})), signguard.CodeUnmeasurable)
			noError(t, second(sign(d, drain)))
			d.restart()
			refused(t, second(sign(d, fill)), signguard.CodeUnmeasurable)

			d, fill, drain = setUp()
			signed := must(sign(d, fill))
			refused(t, second(sign(d, drain)), signguard.CodeUnmeasurable)

			// Once the first has landed, the second shows what it takes, and that can be declared.
			noError(t, second(chain.Send(signed)))
			refused(t, second(sign(d, drain)), signguard.CodeSpendExceeded)
			d.config.Policy.MaxSpend, d.config.Policy.Budgets, d.config.Approver = lamports(10*sol), nil, answer(true)
			d.restart()
			noError(t, second(d.Sign(t.Context(), drain, signguard.Intent{Spend: lamports(10 * sol)})))
		})
	}
	t.Run("a close to the wallet itself", func(t *testing.T) {
		d := newDesk(t, chain)
		fill, unwrap := d.pay(chain.MintTo(w, d.Wallet(), 0), sol), d.tx(sweep(w, d.Wallet(), d.Wallet(), 9))
		noError(t, errors.Join(second(d.Sign(t.Context(), fill, signguard.Intent{})), second(d.Sign(t.Context(), unwrap, signguard.Intent{}))))
	})
}
