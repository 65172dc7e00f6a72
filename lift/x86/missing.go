package x86

import "golang.org/x/arch/x86/x86asm"

// The operations that x86asm lacks, numbered after its own.
const (
	ENDBR64 = x86asm.VZEROUPPER + 1 + iota
	ENDBR32
	RDSSP
	INCSSP
	RSTORSSP
	SAVEPREVSSP
	ADCX
	ADOX
	RDSEED
	RDPID
	RDPKRU
	WRPKRU
	SERIALIZE
	CLFLUSHOPT
	CLWB
	PREFETCH

	// AMD's four-operand multiply-adds follow, in the order of their opcodes. libm has routines that use them.
	firstFMA4

	// NumOps is more than any Op.
	NumOps = firstFMA4 + 20
)

var missingNames = [NumOps - ENDBR64]string{
	"endbr64", "endbr32", "rdssp", "incssp", "rstorssp", "saveprevssp", "adcx", "adox", "rdseed", "rdpid",
	"rdpkru", "wrpkru", "serialize", "clflushopt", "clwb", "prefetch",
	"vfmaddsubps", "vfmaddsubpd", "vfmsubaddps", "vfmsubaddpd",
	"vfmaddps", "vfmaddpd", "vfmaddss", "vfmaddsd", "vfmsubps", "vfmsubpd", "vfmsubss", "vfmsubsd",
	"vfnmaddps", "vfnmaddpd", "vfnmaddss", "vfnmaddsd", "vfnmsubps", "vfnmsubpd", "vfnmsubss", "vfnmsubsd",
}

// A shape lists the operands that a ModRM byte stands for.
type shape uint8

const (
	noOperands shape = iota
	rmOnly
	quadword // whatever the operand size
	byteInMemory
	regAndRM
)

// decodeMissing decodes the instructions of the 0F maps that x86asm gets wrong or lacks.
func (w *window) decodeMissing(in *Inst) bool {
	op, operands := w.missingOp()
	if op == 0 {
		return false
	}
	// Every one of them is an opcode and a ModRM operand, so it decodes as an imul would.
	standIn, skipped := *w, 0
	if op == ADCX || op == ADOX {
		skipped = 1
		copy(standIn.bytes[w.opcode+1:], w.bytes[w.opcode+2:])
	}
	standIn.bytes[w.opcode+1] = 0xaf
	for i, prefix := range w.bytes[:w.opcode] {
		if prefix == 0xf2 || prefix == 0xf3 || op == ADCX && prefix == 0x66 {
			standIn.bytes[i] = byte(x86asm.PrefixES)
		}
	}
	if !decodeInto(in, standIn.bytes[:]) {
		return false
	}
	in.Op, in.Len, in.Prefix = op, in.Len+skipped, x86asm.Prefixes{}
	if in.PCRel != 0 {
		in.PCRelOff += skipped
	}
	switch operands {
	case quadword:
		if reg, ok := in.Args[1].(x86asm.Reg); ok {
			in.Args = x86asm.Args{x86asm.RAX + (reg-x86asm.AX)%16}
		} else {
			in.Args, in.MemBytes = x86asm.Args{in.Args[1]}, 8
		}
	case noOperands:
		in.Args = x86asm.Args{}
	case rmOnly:
		in.Args = x86asm.Args{in.Args[1]}
	case byteInMemory:
		in.Args, in.MemBytes = x86asm.Args{in.Args[1]}, 1
	}
	return true
}

func (w *window) missingOp() (x86asm.Op, shape) {
	opcode, modrm := w.bytes[w.opcode+1], w.bytes[w.opcode+2]
	digit, inMemory, f3 := modrm>>3&7, modrm < 0xc0, w.repeat == RepeatWhileEqual
	switch opcode {
	case 0x01:
		return systemOp(modrm, f3)
	case 0x0d:
		if inMemory && digit != 1 {
			return PREFETCH, byteInMemory
		}
	case 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e, 0x1f:
		return hintOp(opcode, modrm, f3)
	case 0x38:
		if modrm == 0xf6 && f3 {
			return ADOX, regAndRM
		} else if modrm == 0xf6 && w.data16 {
			return ADCX, regAndRM
		}
	case 0xae:
		switch {
		case f3 && !inMemory && digit == 5:
			return INCSSP, rmOnly
		case w.data16 && inMemory && digit == 6:
			return CLWB, byteInMemory
		case w.data16 && inMemory && digit == 7:
			return CLFLUSHOPT, byteInMemory
		}
	case 0xb9:
		return x86asm.UD1, regAndRM
	case 0xc7:
		if !inMemory && digit == 7 && f3 {
			return RDPID, quadword
		} else if !inMemory && digit == 7 {
			return RDSEED, rmOnly
		} else if !inMemory && digit == 6 && !f3 { // x86asm drops a 64-bit operand
			return x86asm.RDRAND, rmOnly
		}
	case 0xff:
		return x86asm.UD0, regAndRM
	}
	return 0, noOperands
}

func systemOp(modrm byte, f3 bool) (x86asm.Op, shape) {
	switch {
	case f3 && modrm == 0xea:
		return SAVEPREVSSP, noOperands
	case f3 && modrm < 0xc0 && modrm>>3&7 == 5:
		return RSTORSSP, quadword
	case !f3 && modrm == 0xe8:
		return SERIALIZE, noOperands
	case !f3 && modrm == 0xee:
		return RDPKRU, noOperands
	case !f3 && modrm == 0xef:
		return WRPKRU, noOperands
	}
	return 0, noOperands
}

// hintOp names the opcodes that do nothing on a processor without the feature that took them over.
func hintOp(opcode, modrm byte, f3 bool) (x86asm.Op, shape) {
	switch {
	case opcode == 0x1e && f3 && modrm == 0xfa:
		return ENDBR64, noOperands
	case opcode == 0x1e && f3 && modrm == 0xfb:
		return ENDBR32, noOperands
	case opcode == 0x1e && f3 && modrm>>3 == 0x19:
		return RDSSP, rmOnly
	case opcode == 0x18 && modrm < 0xc0 && modrm>>3&7 < 4: // the prefetches, which x86asm knows
		return 0, noOperands
	}
	return x86asm.NOP, rmOnly
}
