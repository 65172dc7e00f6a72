package x86

import "golang.org/x/arch/x86/x86asm"

// decodeVector decodes a VEX or EVEX instruction. x86asm takes none that has a
// prefix, so it is shown the rest, and the prefixes are applied afterwards.
func (w *window) decodeVector(in *Inst) error {
	if w.lock || w.data16 || w.repeat != 0 || w.rex != 0 {
		return ErrInvalid
	}
	code, modrm := w.bytes[w.opcode:], w.opcodeLen()
	in.Encoding = VEX
	if code[0] == 0x62 {
		in.Encoding = EVEX
		if code[1]&4 != 0 { // x86asm would take maps 4 to 7 for maps 0 to 3
			return ErrUnknown
		}
	}
	if in.Encoding == VEX && code[modrm-1] == 0x77 {
		code[modrm] = 0xc0 // vzeroupper and vzeroall have no ModRM byte, but x86asm reads one
	}
	if !decodeFMA4(in, code) && !decodeInto(in, code) {
		return ErrUnknown
	}
	if in.Op == x86asm.VZEROUPPER || in.Op == x86asm.VZEROALL {
		in.Len = modrm
	}
	mergeVariants(in)
	in.Len += w.opcode
	in.Mode, in.AddrSize = 64, 64
	if w.addr32 {
		in.AddrSize = 32
	}
	for i, arg := range in.Args {
		if mem, ok := arg.(x86asm.Mem); ok {
			in.Args[i] = w.correctMemory(in, mem, modrm)
		}
	}
	return nil
}

// mergeVariants gives one Op to the encodings that x86asm names apart, as it does for the legacy ones.
func mergeVariants(in *Inst) {
	in.DataSize = 32
	switch in.Op {
	case x86asm.VPEXTRW_C5:
		in.Op = x86asm.VPEXTRW
	case x86asm.VPCMPESTRI64:
		in.Op, in.DataSize = x86asm.VPCMPESTRI, 64
	case x86asm.VPCMPESTRM64:
		in.Op, in.DataSize = x86asm.VPCMPESTRM, 64
	case x86asm.VPCMPISTRI64:
		in.Op = x86asm.VPCMPISTRI
	}
}

// decodeFMA4 decodes an instruction of that family as vblendvps, which has the same operands.
func decodeFMA4(in *Inst, code []byte) bool {
	if code[0] != 0xc4 || code[1]&0x1f != 3 {
		return false
	}
	var op x86asm.Op
	switch opcode := code[3]; {
	case opcode&^3 == 0x5c:
		op = firstFMA4 + x86asm.Op(opcode-0x5c)
	case opcode&^7 == 0x68:
		op = firstFMA4 + 4 + x86asm.Op(opcode-0x68)
	case opcode&^7 == 0x78:
		op = firstFMA4 + 12 + x86asm.Op(opcode-0x78)
	default:
		return false
	}
	const wBit, lBit, vblendvps = 0x80, 0x04, 0x4a
	standIn, scalar := [MaxLen]byte(code), code[3] >= 0x68 && code[3]&2 != 0
	standIn[2], standIn[3] = code[2]&^wBit, vblendvps
	if scalar {
		standIn[2] &^= lBit
	}
	if !decodeInto(in, standIn[:]) {
		return false
	}
	in.Op = op
	if code[2]&wBit != 0 {
		in.Args[2], in.Args[3] = in.Args[3], in.Args[2]
	}
	if scalar && in.MemBytes != 0 {
		in.MemBytes = 4 << (code[3] & 1)
	}
	return true
}

func (w *window) correctMemory(in *Inst, mem x86asm.Mem, modrm int) x86asm.Mem {
	code := w.bytes[w.opcode:]
	mem.Segment = w.segment
	if code[modrm]&0xc7 == 0x05 {
		mem.Base = x86asm.RIP
		in.PCRel, in.PCRelOff = 4, w.opcode+modrm+1
	}
	if w.addr32 {
		mem.Base, mem.Index = narrow(mem.Base), narrow(mem.Index)
	}
	if code[0] != 0xc5 && code[1]&3 == 2 && isGatherOrScatter(code[modrm-1]) {
		mem.Index, in.MemBytes = vectorIndex(code, modrm), 4<<(code[2]>>7)
	}
	return mem
}

func narrow(reg x86asm.Reg) x86asm.Reg {
	switch reg {
	case 0:
		return 0
	case x86asm.RIP:
		return x86asm.EIP
	}
	return reg - x86asm.RAX + x86asm.EAX
}

func isGatherOrScatter(opcode byte) bool { return opcode&^3 == 0x90 || opcode&^3 == 0xa0 }

// vectorIndex returns the index register of a gather or scatter, which x86asm takes for a general one.
func vectorIndex(code []byte, modrm int) x86asm.Reg {
	number, length := code[modrm+1]>>3&7|^code[1]>>3&8, code[2]>>2&1
	if code[0] == 0x62 {
		number, length = number|^code[3]&8<<1, code[3]>>5&3
	}
	if halfSize := code[modrm-1]&1 == 0 && code[2]&0x80 != 0; halfSize && length > 0 {
		length--
	}
	return x86asm.X0 + x86asm.Reg(32*length+number)
}
