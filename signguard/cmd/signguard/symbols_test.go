package main

import (
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest"
)

func TestFlagsTakeSymbols(t *testing.T) {
	own := guardtest.New(t)
	address := solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")
	usdc := own.NewMint(guardtest.MintOptions{Address: address, Decimals: 6})
	wallet, payee := own.NewWallet(1e9).PublicKey(), guardtest.NewAddress()
	own.MintTo(usdc, wallet, 5e6)
	own.MintTo(usdc, payee, 0)
	tx := own.NewTransaction(wallet, usdc.Transfer(wallet, payee, 2e6)).MustToBase64()
	for _, command := range []string{"check", "enforce"} {
		run := func(flags ...string) result {
			args := []string{command, "-", "--rpc", own.URL(), "--wallet", wallet.String()}
			return shell{}.run(tx, append(args, flags...)...)
		}
		run("--spend", "usdc=2").want(t, 0)
		run("--spend", "USDC=1.9").want(t, 1, "spend_exceeded")
		run("--receive", "Usdc=1").want(t, 1, "receive_short")
		run("--spend", "USDC=2", "--spend", address.String()+"=2").want(t, 2, "named twice")
		run("--spend", "USDT=2").want(t, 2, "another network's token")
	}
}
