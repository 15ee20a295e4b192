package guardtest

import (
	"fmt"
	"math/big"

	"github.com/gagliardetto/solana-go"
)

// A Pool trades two mints through the relay, and needs no co-signer. Like a swap
// API, it pays what the transaction's author tells it to: [Pool.Quote] is only
// the fair price.
type Pool struct {
	// Vault owns the reserves, in its associated token accounts.
	Vault Vault
	chain *Chain
	a, b  Mint
}

// NewPool creates a pool with reserves in base units. Use [WrappedSOL] for SOL.
func (c *Chain) NewPool(a Mint, reserveA uint64, b Mint, reserveB uint64) *Pool {
	p := &Pool{Vault: NewVault(), chain: c, a: a, b: b}
	c.MintTo(a, p.Vault.Address, reserveA)
	c.MintTo(b, p.Vault.Address, reserveB)
	return p
}

// Quote returns what amount of sell buys now, at a constant product and no fee.
func (p *Pool) Quote(sell Mint, amount uint64) uint64 {
	reserve := func(m Mint) *big.Int {
		state, _ := p.chain.Account(m.Account(p.Vault.Address)).token()
		return new(big.Int).SetUint64(state.Amount)
	}
	if amount == 0 {
		return 0
	}
	out, in, paid := reserve(p.other(sell)), reserve(sell), new(big.Int).SetUint64(amount)
	return out.Div(out.Mul(out, paid), in.Add(in, paid)).Uint64()
}

// Swap returns the instructions by which trader pays amountIn of sell and gets
// amountOut of the other mint. They create the trader's token account if need
// be, wrap SOL before the trade, and close the wrapped SOL account after it.
func (p *Pool) Swap(trader solana.PublicKey, sell Mint, amountIn, amountOut uint64) []solana.Instruction {
	buy := p.other(sell)
	var instructions []solana.Instruction
	if sell == WrappedSOL {
		instructions = wrap(trader, amountIn)
	}
	instructions = append(instructions, buy.CreateAccount(trader, trader), p.take(trader, sell, amountIn), p.pay(trader, buy, amountOut))
	if sell == WrappedSOL || buy == WrappedSOL {
		instructions = append(instructions, unwrap(trader))
	}
	return instructions
}

func (p *Pool) take(trader solana.PublicKey, m Mint, amount uint64) solana.Instruction {
	return Relay(m.Transfer(trader, p.Vault.Address, amount))
}

func (p *Pool) pay(trader solana.PublicKey, m Mint, amount uint64) solana.Instruction {
	return p.Vault.Relay(m.Transfer(p.Vault.Address, trader, amount))
}

func (p *Pool) other(m Mint) Mint {
	if m.Address == p.a.Address {
		return p.b
	}
	if m.Address != p.b.Address {
		check(fmt.Errorf("the pool does not trade %s", m.Address))
	}
	return p.a
}

func wrap(owner solana.PublicKey, lamports uint64) []solana.Instruction {
	account := WrappedSOL.Account(owner)
	return []solana.Instruction{WrappedSOL.CreateAccount(owner, owner), Transfer(owner, account, lamports), WrappedSOL.syncNative(account)}
}

func unwrap(owner solana.PublicKey) solana.Instruction {
	return WrappedSOL.close(WrappedSOL.Account(owner), owner, owner)
}
