package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/signsafe/signsafe/signguard"
	"github.com/signsafe/signsafe/signguard/operator"
)

const (
	memberMint   = "LAUNCHPAD_MEMBER_MINT"
	memberAmount = "LAUNCHPAD_MEMBER_AMOUNT"
)

// membership is this host's own rule: it signs transactions only while the wallet holds enough of a token.
type membership struct {
	rpc          *rpc.Client
	wallet, mint solana.PublicKey
	least        uint64 // zero if the operator has set no rule
	text         string
}

func (m *membership) load(ctx context.Context, setup *operator.Setup) (err error) {
	mint, amount := setup.Config.Get(memberMint), setup.Config.Get(memberAmount)
	if mint+amount == "" {
		return nil
	}
	amounts, err := setup.Guard.ParseAmounts(ctx, map[string]string{mint: amount})
	if err != nil {
		return fmt.Errorf("%s and %s: %w", memberMint, memberAmount, err)
	}
	m.rpc, m.wallet, m.text = setup.RPC, setup.Guard.Wallet(), amount+" of "+mint
	for mint, least := range amounts {
		m.mint, m.least = mint, least
	}
	if m.least == 0 || m.mint == signguard.SOL {
		return fmt.Errorf("%s and %s must name a token, and more than none of it", memberMint, memberAmount)
	}
	return nil
}

// check runs when a transaction is proposed, and again just before it is signed.
func (m *membership) check(ctx context.Context, _ signguard.Review) error {
	if m.least == 0 {
		return nil
	}
	reply, err := m.rpc.GetTokenAccountsByOwner(ctx, m.wallet, &rpc.GetTokenAccountsConfig{Mint: &m.mint},
		&rpc.GetTokenAccountsOpts{Commitment: rpc.CommitmentConfirmed, Encoding: solana.EncodingBase64})
	if err != nil {
		return errors.New("the wallet's membership can't be checked; try again later")
	}
	var held uint64
	for _, account := range reply.Value {
		if data := account.Account.Data.GetBinary(); len(data) >= 72 { // the mint, the owner, the amount
			held += binary.LittleEndian.Uint64(data[64:])
		}
	}
	if held < m.least {
		return fmt.Errorf("this server trades only while the wallet holds %s", m.text)
	}
	return nil
}
