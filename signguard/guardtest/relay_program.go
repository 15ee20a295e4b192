package guardtest

import "github.com/signsafe/signsafe/signguard/guardtest/internal/sbpf"

// The relay's accounts are the program to call, the trigger, and then the
// call's own. Its data is this header and then the call's own.
const (
	relayMode       = 0 // when to act
	relaySigner     = 1 // the position of the account to sign for, or 0
	relayBump       = 2 // that account's bump
	relaySeed       = 3 // and its seed
	relaySeedSize   = 8
	relayHeaderSize = relaySeed + relaySeedSize
	relayOwnKeys    = 2
)

// The relay's modes.
const (
	actAlways = iota
	actWhenArmed
	actUntilArmed
	actWhenLast // the trigger is the instructions sysvar
)

// relayProgram assembles the relay. It turns the loader's input into the C
// structures that sol_invoke_signed_c takes, on the heap, and makes the call.
func relayProgram() []byte {
	const (
		heap = 0x3_0000_0000

		// An account in the loader's input.
		notDuplicate                                   = 0xff
		inFlags, inKey, inOwner, inLamports            = 1, 8, 40, 72
		inDataSize, inData, inRoomToGrow               = 80, 88, 10240
		infoKey, infoLamports, infoDataSize, infoData  = 0, 8, 16, 24 // SolAccountInfo
		infoOwner, infoRentEpoch, infoSigner, infoSize = 32, 40, 48, 56
		infoWritable                                   = infoSigner + 1
		metas, metaWritable, metaSigner, metaSize      = 16384, 8, 9, 16 // SolAccountMeta

		// On the stack: a SolInstruction, two SolSignerSeed, one SolSignerSeeds.
		call, seeds, signers = -40, -72, -88

		count, cursor, index, infos = sbpf.R6, sbpf.R7, sbpf.R8, sbpf.R9
		info, a, b                  = sbpf.R2, sbpf.R3, sbpf.R4
	)
	var p sbpf.Program
	// element sets r to infos + start + r*size.
	element := func(r sbpf.Reg, start, size int32) {
		p.Mul(r, size)
		p.Add(r, infos)
		p.Offset(r, r, start)
	}
	// point stores the address from+n at base+offset.
	point := func(base sbpf.Reg, offset int16, from sbpf.Reg, n int32) {
		p.Offset(b, from, n)
		p.Store(base, offset, b)
	}
	constant := func(offset int16, n uint64) {
		p.Set(b, n)
		p.Store(sbpf.Stack, offset, b)
	}

	p.Load(count, sbpf.R1, 0)
	p.Offset(cursor, sbpf.R1, 8)
	p.Set(infos, heap)
	p.Set(index, 0)

	p.Label("next account")
	p.JumpIfSame(index, count, "decide")
	p.Offset(info, index, 0)
	element(info, 0, infoSize)
	p.LoadByte(a, cursor, 0)
	p.JumpIf(a, notDuplicate, "new account")
	element(a, 0, infoSize)
	for at := int16(0); at < infoSize; at += 8 {
		p.Load(b, a, at)
		p.Store(info, at, b)
	}
	p.Jump("meta")

	p.Label("new account")
	point(info, infoKey, cursor, inKey)
	point(info, infoLamports, cursor, inLamports)
	point(info, infoData, cursor, inData)
	point(info, infoOwner, cursor, inOwner)
	for flag := range int16(3) { // signer, writable, executable
		p.LoadByte(b, cursor, inFlags+flag)
		p.StoreByte(info, infoSigner+flag, b)
	}
	p.Load(b, cursor, inDataSize)
	p.Store(info, infoDataSize, b)
	p.Add(cursor, b)
	p.Offset(cursor, cursor, inData+inRoomToGrow+7)
	p.And(cursor, -8)
	p.Load(b, cursor, 0)
	p.Store(info, infoRentEpoch, b)

	p.Label("meta")
	p.Offset(cursor, cursor, 8)
	p.Offset(a, index, 0)
	element(a, metas, metaSize)
	p.Load(b, info, infoKey)
	p.Store(a, 0, b)
	p.LoadByte(b, info, infoWritable)
	p.StoreByte(a, metaWritable, b)
	p.LoadByte(b, info, infoSigner)
	p.StoreByte(a, metaSigner, b)
	p.Offset(index, index, 1)
	p.Jump("next account")

	const dataSize, data = index, cursor
	p.Label("decide")
	p.Load(dataSize, cursor, 0)
	p.Offset(data, cursor, 8)
	p.LoadByte(a, data, relayMode)
	p.JumpIf(a, actWhenLast, "count instructions")
	p.Load(b, infos, infoSize+infoLamports)
	p.Load(b, b, 0) // the trigger's balance
	p.JumpIf(b, 0, "not armed")
	p.JumpIf(a, actUntilArmed, "done")
	p.Jump("act")
	p.Label("not armed")
	p.JumpIf(a, actWhenArmed, "done")
	p.Jump("act")

	// The sysvar starts with the number of instructions, and ends with the index of the running one.
	p.Label("count instructions")
	p.Load(a, infos, infoSize+infoData)
	p.Load(b, infos, infoSize+infoDataSize)
	p.Add(b, a)
	p.LoadByte(b, b, -2)
	p.Offset(b, b, 1)
	p.LoadByte(a, a, 0)
	p.JumpIfSame(a, b, "act")
	p.Jump("done")

	p.Label("act")
	p.Load(b, infos, infoKey)
	p.Store(sbpf.Stack, call, b)
	point(sbpf.Stack, call+8, infos, metas+relayOwnKeys*metaSize)
	point(sbpf.Stack, call+16, count, -relayOwnKeys)
	point(sbpf.Stack, call+24, data, relayHeaderSize)
	point(sbpf.Stack, call+32, dataSize, -relayHeaderSize)

	const signerCount = sbpf.R5
	p.Set(signerCount, 0)
	p.LoadByte(a, data, relaySigner)
	p.JumpIf(a, 0, "invoke")
	p.Set(signerCount, 1)
	element(a, metas, metaSize)
	p.StoreByte(a, metaSigner, signerCount)
	point(sbpf.Stack, seeds, data, relaySeed)
	constant(seeds+8, relaySeedSize)
	point(sbpf.Stack, seeds+16, data, relayBump)
	constant(seeds+24, 1)
	point(sbpf.Stack, signers, sbpf.Stack, seeds)
	constant(signers+8, 2)

	p.Label("invoke")
	p.Offset(sbpf.R1, sbpf.Stack, call)
	p.Offset(sbpf.R2, infos, 0)
	p.Offset(sbpf.R3, count, 0)
	p.Offset(sbpf.R4, sbpf.Stack, signers)
	p.Syscall("sol_invoke_signed_c") // a failure ends the transaction

	p.Label("done")
	p.Set(sbpf.R0, 0)
	p.Exit()
	return p.ELF()
}
