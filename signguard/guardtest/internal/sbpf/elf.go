package sbpf

import (
	"debug/elf"
	"encoding/binary"
)

const (
	headerSize     = 64
	segmentSize    = 56
	sectionSize    = 64
	symbolSize     = 24
	relocationSize = 16
	dynamicSize    = 16
	relocateCall   = 10 // R_BPF_64_32
)

// ELF returns the program as the shared object that Solana's loader expects.
// Every section's address is its offset in the file.
func (p *Program) ELF() []byte {
	const segmentCount = 3
	file := make([]byte, headerSize+segmentCount*segmentSize)
	names := []byte{0}
	sections := []elf.Section64{{}}
	add := func(name string, kind elf.SectionType, flags elf.SectionFlag, link uint32, entrySize uint64, body []byte) elf.Section64 {
		s := elf.Section64{
			Name: uint32(len(names)), Type: uint32(kind), Flags: uint64(flags), Link: link, Entsize: entrySize,
			Addr: uint64(len(file)), Off: uint64(len(file)), Size: uint64(len(body)), Addralign: 8,
		}
		names = append(append(names, name...), 0)
		sections = append(sections, s)
		file = append(file, body...)
		file = append(file, make([]byte, -len(file)&7)...)
		return s
	}

	const stringsIndex, symbolsIndex = 2, 3
	text := add(".text", elf.SHT_PROGBITS, elf.SHF_ALLOC|elf.SHF_EXECINSTR, 0, 0, p.text())
	strings := add(".dynstr", elf.SHT_STRTAB, elf.SHF_ALLOC, 0, 0, []byte("\x00"+p.syscall+"\x00"))
	symbols := add(".dynsym", elf.SHT_DYNSYM, elf.SHF_ALLOC, stringsIndex, symbolSize,
		encode([]elf.Sym64{{}, {Name: 1, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_NOTYPE)}}))
	var calls []elf.Rel64
	for _, at := range p.calls {
		calls = append(calls, elf.Rel64{Off: text.Addr + uint64(at)*instructionSize, Info: elf.R_INFO(1, relocateCall)})
	}
	relocations := add(".rel.dyn", elf.SHT_REL, elf.SHF_ALLOC, symbolsIndex, relocationSize, encode(calls))
	dynamic := add(".dynamic", elf.SHT_DYNAMIC, elf.SHF_ALLOC, stringsIndex, dynamicSize, encode([]elf.Dyn64{
		{Tag: int64(elf.DT_REL), Val: relocations.Addr},
		{Tag: int64(elf.DT_RELSZ), Val: relocations.Size},
		{Tag: int64(elf.DT_RELENT), Val: relocationSize},
		{Tag: int64(elf.DT_SYMTAB), Val: symbols.Addr},
		{Tag: int64(elf.DT_SYMENT), Val: symbolSize},
		{Tag: int64(elf.DT_STRTAB), Val: strings.Addr},
		{Tag: int64(elf.DT_STRSZ), Val: strings.Size},
		{Tag: int64(elf.DT_NULL)},
	}))
	add(".shstrtab", elf.SHT_STRTAB, 0, 0, 0, []byte(string(names)+".shstrtab\x00"))

	segment := func(kind elf.ProgType, flags elf.ProgFlag, first, last elf.Section64) elf.Prog64 {
		size := last.Off + last.Size - first.Off
		return elf.Prog64{
			Type: uint32(kind), Flags: uint32(flags), Align: 8,
			Off: first.Off, Vaddr: first.Off, Paddr: first.Off, Filesz: size, Memsz: size,
		}
	}
	copy(file, encode(elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_DYN), Machine: uint16(elf.EM_BPF), Version: uint32(elf.EV_CURRENT),
		Entry: text.Addr, Ehsize: headerSize,
		Phoff: headerSize, Phentsize: segmentSize, Phnum: segmentCount,
		Shoff: uint64(len(file)), Shentsize: sectionSize, Shnum: uint16(len(sections)), Shstrndx: uint16(len(sections) - 1),
	}))
	copy(file[headerSize:], encode([segmentCount]elf.Prog64{
		segment(elf.PT_LOAD, elf.PF_R|elf.PF_X, text, text),
		segment(elf.PT_LOAD, elf.PF_R, strings, dynamic),
		segment(elf.PT_DYNAMIC, elf.PF_R, dynamic, dynamic),
	}))
	return append(file, encode(sections)...)
}

func encode(v any) []byte {
	out, err := binary.Append(nil, binary.LittleEndian, v)
	if err != nil {
		panic(err) // only fixed-size types are passed
	}
	return out
}
