// Package sbpf assembles small Solana programs (sBPF version 0), so that the
// tests need neither a compiler toolchain nor a committed binary.
package sbpf

import (
	"encoding/binary"
	"fmt"
)

// A Reg is a register. R0 holds results, R1 to R5 arguments; calls keep R6 to
// R9; Stack points just past the current frame.
type Reg byte

// The registers.
const (
	R0 Reg = iota
	R1
	R2
	R3
	R4
	R5
	R6
	R7
	R8
	R9
	Stack
)

const instructionSize = 8

type instruction struct {
	op       byte
	dst, src Reg
	offset   int16
	value    int32
	target   string // the label of a jump
}

// A Program collects instructions. It may call one system call, any number of times.
type Program struct {
	code    []instruction
	labels  map[string]int
	syscall string
	calls   []int
}

func (p *Program) emit(i instruction) { p.code = append(p.code, i) }

// Label names the next instruction.
func (p *Program) Label(name string) {
	if p.labels == nil {
		p.labels = map[string]int{}
	}
	p.labels[name] = len(p.code)
}

// Set is dst = value.
func (p *Program) Set(dst Reg, value uint64) {
	p.emit(instruction{op: 0x18, dst: dst, value: int32(value)})
	p.emit(instruction{value: int32(value >> 32)})
}

// Offset is dst = src + n.
func (p *Program) Offset(dst, src Reg, n int32) {
	if dst != src {
		p.emit(instruction{op: 0xbf, dst: dst, src: src})
	}
	if n != 0 {
		p.emit(instruction{op: 0x07, dst: dst, value: n})
	}
}

// Add is dst += src.
func (p *Program) Add(dst, src Reg) { p.emit(instruction{op: 0x0f, dst: dst, src: src}) }

// Mul is dst *= n.
func (p *Program) Mul(dst Reg, n int32) { p.emit(instruction{op: 0x27, dst: dst, value: n}) }

// And is dst &= mask, with mask sign-extended.
func (p *Program) And(dst Reg, mask int32) { p.emit(instruction{op: 0x57, dst: dst, value: mask}) }

// Load reads the 8 bytes at base+offset into dst.
func (p *Program) Load(dst, base Reg, offset int16) {
	p.emit(instruction{op: 0x79, dst: dst, src: base, offset: offset})
}

// LoadByte reads the byte at base+offset into dst.
func (p *Program) LoadByte(dst, base Reg, offset int16) {
	p.emit(instruction{op: 0x71, dst: dst, src: base, offset: offset})
}

// Store writes src to the 8 bytes at base+offset.
func (p *Program) Store(base Reg, offset int16, src Reg) {
	p.emit(instruction{op: 0x7b, dst: base, src: src, offset: offset})
}

// StoreByte writes the low byte of src to base+offset.
func (p *Program) StoreByte(base Reg, offset int16, src Reg) {
	p.emit(instruction{op: 0x73, dst: base, src: src, offset: offset})
}

// Jump continues at label.
func (p *Program) Jump(label string) { p.emit(instruction{op: 0x05, target: label}) }

// JumpIf continues at label if r == n.
func (p *Program) JumpIf(r Reg, n int32, label string) {
	p.emit(instruction{op: 0x15, dst: r, value: n, target: label})
}

// JumpIfSame continues at label if a == b.
func (p *Program) JumpIfSame(a, b Reg, label string) {
	p.emit(instruction{op: 0x1d, dst: a, src: b, target: label})
}

// Syscall calls the runtime. The loader fills in the target by name.
func (p *Program) Syscall(name string) {
	if p.syscall != "" && p.syscall != name {
		panic("sbpf: a program may use only one system call")
	}
	p.syscall = name
	p.calls = append(p.calls, len(p.code))
	p.emit(instruction{op: 0x85, src: 1, value: -1})
}

// Exit ends the program with the status in R0.
func (p *Program) Exit() { p.emit(instruction{op: 0x95}) }

func (p *Program) text() []byte {
	var out []byte
	for at, i := range p.code {
		if i.target != "" {
			to, ok := p.labels[i.target]
			if !ok {
				panic(fmt.Sprintf("sbpf: no label %q", i.target))
			}
			i.offset = int16(to - at - 1)
		}
		out = append(out, i.op, byte(i.src<<4|i.dst))
		out = binary.LittleEndian.AppendUint16(out, uint16(i.offset))
		out = binary.LittleEndian.AppendUint32(out, uint32(i.value))
	}
	return out
}
