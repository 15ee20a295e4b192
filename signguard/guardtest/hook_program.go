package guardtest

import (
	"github.com/gagliardetto/solana-go"

	"github.com/signsafe/signsafe/signguard/guardtest/internal/sbpf"
)

// NewTransferHook deploys a program for [MintOptions.TransferHook]. It lets a transfer pass if it is given just that
// many accounts, and nobody's signature. Token-2022 gives a hook 4, or else 5 and those that the hook's list names.
func (c *Chain) NewTransferHook(accounts uint8) solana.PublicKey {
	address := NewAddress()
	c.Deploy(address, hookProgram(accounts))
	return address
}

func hookProgram(accounts uint8) []byte {
	const (
		word = 8

		// An account in the loader's input.
		notDuplicate, isSigner, dataSize = 0xff, 1, 80
		sizeBesideData                   = 88 + 10240 + word

		cursor, left, value = sbpf.R1, sbpf.R2, sbpf.R3
	)
	var p sbpf.Program
	p.Set(sbpf.R0, 1)
	p.Load(left, cursor, 0)
	p.Offset(cursor, cursor, word)
	p.JumpIf(left, int32(accounts), "next")
	p.Exit()

	p.Label("next")
	p.JumpIf(left, 0, "pass")
	p.Offset(left, left, -1)
	p.LoadByte(value, cursor, 0)
	p.JumpIf(value, notDuplicate, "account")
	p.Offset(cursor, cursor, word)
	p.Jump("next")

	p.Label("account")
	p.LoadByte(value, cursor, isSigner)
	p.JumpIf(value, 1, "end")
	p.Load(value, cursor, dataSize)
	p.Add(cursor, value)
	p.Offset(cursor, cursor, sizeBesideData+word-1)
	p.And(cursor, -word)
	p.Jump("next")

	p.Label("pass")
	p.Set(sbpf.R0, 0)
	p.Label("end")
	p.Exit()
	p.Syscall("sol_invoke_signed_c") // It is never reached, but the ELF writer needs a symbol.
	p.Exit()
	return p.ELF()
}
