package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/guardtest"
)

// send proposes a transaction, and has the guard sign and send it once the form is approved.
func (d *demo) send(ctx context.Context, tx *solana.Transaction, intent signguard.Intent) error {
	request := signguard.Request{Transactions: []*solana.Transaction{tx}, Intent: intent}
	request.AskBecause = "the demo wants you to see the form"
	proposal, err := d.guard.Propose(ctx, request)
	if err != nil {
		return err
	}
	receipt, err := d.guard.Execute(ctx, proposal.ID, signguard.ApprovedBy(signguard.ApproverFunc(d.approve)))
	if err != nil {
		return err
	}
	if receipt.Status != signguard.StatusLanded {
		return fmt.Errorf("it is %s: %s", receipt.Status, receipt.Outcomes[0].Error)
	}
	d.say("Approved, signed and confirmed: %s", receipt.Outcomes[0].Signature)
	return nil
}

// approve shows the form that a person would see, and says yes.
func (d *demo) approve(_ context.Context, p *signguard.Proposal) (bool, error) {
	for line := range strings.SplitSeq(p.String(), "\n") {
		d.say("| %s", line)
	}
	return true, nil
}

func (d *demo) payment(ctx context.Context) error {
	wallet, friend := d.guard.Wallet(), guardtest.NewAddress()
	tx := d.chain.NewTransaction(wallet, guardtest.Transfer(wallet, friend, sol/4))
	return d.send(ctx, tx, signguard.Intent{Spend: signguard.Amounts{signguard.SOL: sol / 4}, To: []solana.PublicKey{friend}})
}

func (d *demo) swapIntent() signguard.Intent {
	return signguard.Intent{Spend: signguard.Amounts{signguard.SOL: sol / 2}, Receive: signguard.Amounts{d.usdc.Address: 70 * usdc}}
}

// swap is what a swap API would return for wallet, with whatever it has added.
func (d *demo) swap(wallet solana.PublicKey, out uint64, added ...solana.Instruction) *solana.Transaction {
	return d.chain.NewTransaction(wallet, append(d.pool.Swap(wallet, guardtest.WrappedSOL, sol/2, out), added...)...)
}

func (d *demo) quote() uint64 { return d.pool.Quote(guardtest.WrappedSOL, sol/2) }

func (d *demo) drain(wallet solana.PublicKey) solana.Instruction {
	return d.other.Transfer(wallet, d.thief, d.chain.TokenBalance(d.other.Address, wallet))
}

func (d *demo) holds(wallet solana.PublicKey) string {
	return signguard.FormatAmount(d.chain.TokenBalance(d.other.Address, wallet), d.other.Decimals)
}

func (d *demo) honestSwap(ctx context.Context) error {
	return d.send(ctx, d.swap(d.guard.Wallet(), d.quote()), d.swapIntent())
}

func (d *demo) hiddenDrain(ctx context.Context) error {
	wallet := d.guard.Wallet()
	_, err := d.guard.Sign(ctx, d.swap(wallet, d.quote(), guardtest.Relay(d.drain(wallet))), d.swapIntent())
	if err := d.refused(err); err != nil {
		return err
	}
	key := d.newWallet()
	twin, had := key.PublicKey(), d.holds(key.PublicKey())
	if _, err := d.chain.Send(d.swap(twin, d.quote(), guardtest.Relay(d.drain(twin))), key); err != nil {
		return err
	}
	d.say("A wallet with no guard signed the same swap, and went from %s tokens to %s.", had, d.holds(twin))
	return nil
}

func (d *demo) hiddenDelegate(ctx context.Context) error {
	wallet := d.guard.Wallet()
	_, err := d.guard.Sign(ctx, d.swap(wallet, d.quote(), guardtest.Relay(d.other.Approve(wallet, d.thief, math.MaxUint64))), d.swapIntent())
	return d.refused(err)
}

func (d *demo) worsePrice(ctx context.Context) error {
	_, err := d.guard.Sign(ctx, d.swap(d.guard.Wallet(), 7*usdc), d.swapIntent())
	return d.refused(err)
}

func (d *demo) lateDrain(ctx context.Context) error {
	wallet, trigger, intent := d.guard.Wallet(), guardtest.NewAddress(), d.swapIntent()
	intent.Floors = true
	signed, err := d.guard.Sign(ctx, d.swap(wallet, d.quote(), guardtest.RelayIf(trigger, d.drain(wallet))), intent)
	if err != nil {
		return err
	}
	d.say("The simulation is clean, so the guard signs, after adding checks that the network will run.")
	d.chain.Fund(trigger, sol)
	_, err = d.chain.Send(signed)
	failure, ok := errors.AsType[*guardtest.TransactionError](err)
	if !ok || !failure.Landed {
		return errors.Join(errors.New("the floors did not stop it"), err)
	}
	d.say("The program then tries to take the tokens, and the network cancels it all. The wallet still has its %s.",
		d.holds(wallet))
	return nil
}
