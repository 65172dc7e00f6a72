package cfg

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/x86"
)

// An index is the place of an instruction in recovery.insts. Zero means none.
type index int32

// A flow is what an instruction does to the program counter.
type flow uint8

const (
	flowOn flow = iota
	flowJump
	flowBranch
	flowCall
	flowIndirectJump
	flowIndirectCall
	flowReturn
	flowHalt
	flowInvalid
)

// An evidence is a reason to take an instruction for the start of a function.
type evidence uint8

const (
	noEntry      evidence = iota
	guessedEntry          // it starts unclaimed code, or its address is taken
	framedEntry           // it starts an unwind record
	certainEntry          // it is called or named
)

// An instruction is a node of the graph that discovery builds. A large program has millions, so it is kept small.
type instruction struct {
	addr      uint64
	operand   uint64 // the address that it names, or zero
	amount    int32  // for target if it is a direct transfer, and else for grows
	firstPred int32  // in recovery.edges
	firstSucc int32
	visit     int32 // the last search that saw it
	effects   uint16
	traits    trait
	size      uint8
	flow      flow
	entry     evidence
	reached   bool
}

type trait uint16

const (
	takesAddress trait = 1 << iota // operand is used as a value, not read or written
	relativeOperand
	viaSlot // it transfers to what operand holds
	padding
	landmark    // endbr64
	unlikely    // compilers do not emit it
	resetsStack // it sets rsp from a register
	usesRedZone // it writes below rsp
	setsStatus  // it puts a small positive constant in edi

	canReturn // a return can be reached from it
	knownEffects
	fallsOn
	fallenInto
	leader // it starts a block
)

func (in *instruction) has(t trait) bool { return in.traits&t != 0 }

func (in *instruction) set(t trait, holds bool) {
	if in.traits &^= t; holds {
		in.traits |= t
	}
}

func (in *instruction) isDirect() bool {
	return in.flow == flowJump || in.flow == flowBranch || in.flow == flowCall
}

// target returns where a direct transfer leads, or zero.
func (in *instruction) target() uint64 {
	if !in.isDirect() {
		return 0
	}
	return in.next() + uint64(in.amount)
}

// grows returns the bytes that it adds to the stack.
func (in *instruction) grows() int32 {
	if in.isDirect() {
		return 0
	}
	return in.amount
}

func (in *instruction) next() uint64 { return in.addr + uint64(in.size) }

func (in *instruction) isCall() bool { return in.flow == flowCall || in.flow == flowIndirectCall }

// lookup returns the instruction that has been decoded at addr, if any.
func (r *recovery) lookup(addr uint64) index {
	if region := r.regionAt(addr); region != nil {
		return region.index[addr-region.addr]
	}
	return 0
}

// decode returns the instruction at addr, or zero if there is no code there.
func (r *recovery) decode(addr uint64) index {
	region := r.regionAt(addr)
	if region == nil {
		return 0
	}
	slot := &region.index[addr-region.addr]
	if *slot != 0 {
		return *slot
	}
	if *slot = index(r.insts.add()); *slot%chunkSize == 0 {
		heed(r.ctx)
	}
	in, code := r.at(*slot), region.code[addr-region.addr:]
	if !r.forms.recall(in, addr, code) {
		r.summarise(in, addr, code)
	}
	if in.has(viaSlot) && r.imports[in.operand] == "" {
		if target, ok := r.constant(in.operand, 64); ok && r.regionAt(target) != nil {
			in.makeDirect(target)
		}
	}
	return *slot
}

func (r *recovery) at(i index) *instruction { return r.insts.at(int32(i)) }

func (r *recovery) summarise(in *instruction, addr uint64, code []byte) {
	decoded, err := x86.Decode(code)
	if err != nil {
		*in = instruction{addr: addr, size: 1, flow: flowInvalid, traits: unlikely}
		in.set(padding, code[0] == 0)
		return
	}
	*in = instruction{addr: addr, size: uint8(decoded.Len)}
	r.noteOperand(in, &decoded)
	noteFlow(in, &decoded)
	noteStack(in, &decoded)
	switch decoded.Op {
	case x86asm.NOP, x86asm.INT:
		in.set(padding, decoded.Op == x86asm.NOP || code[0] == 0xcc)
	case x86.ENDBR64:
		in.traits |= landmark
	case x86asm.MOV:
		value, _ := decoded.Args[1].(x86asm.Imm)
		in.set(setsStatus, decoded.Args[0] == x86asm.EDI && value > 0 && value < 256)
	case x86asm.IN, x86asm.OUT, x86asm.INSB, x86asm.INSD, x86asm.OUTSB, x86asm.OUTSD, x86asm.CLI, x86asm.STI,
		x86asm.LRET, x86asm.LCALL, x86asm.LJMP, x86asm.IRETD, x86asm.ICEBP:
		in.traits |= unlikely
	case x86asm.ADD:
		in.set(unlikely, code[0] == 0 && code[1] == 0)
	}
	isRelative := in.isDirect() || in.has(relativeOperand)
	r.forms.remember(in, code, isRelative && decoded.PCRel == relativeSize && decoded.PCRelOff+relativeSize == decoded.Len)
}

func (r *recovery) noteOperand(in *instruction, decoded *x86.Inst) {
	for _, arg := range decoded.Args {
		switch arg := arg.(type) {
		case nil:
			return
		case x86asm.Mem:
			switch {
			case arg.Base == x86asm.RIP:
				in.operand = in.next() + uint64(int32(arg.Disp))
				in.traits |= relativeOperand
			case !r.file.PIE && decoded.Segment == 0 && r.isMapped(uint64(arg.Disp)):
				in.operand = uint64(arg.Disp)
			default:
				continue
			}
			whole := arg.Index == 0 && (arg.Base == 0 || arg.Base == x86asm.RIP)
			in.set(takesAddress, whole && decoded.Op == x86asm.LEA)
			in.set(viaSlot, whole && (decoded.Op == x86asm.CALL || decoded.Op == x86asm.JMP))
		case x86asm.Imm:
			if !r.file.PIE && r.isMapped(uint64(arg)) {
				in.operand = uint64(arg)
				in.set(takesAddress, decoded.Op == x86asm.MOV || decoded.Op == x86asm.PUSH)
			}
		}
	}
}

func noteFlow(in *instruction, decoded *x86.Inst) {
	target, direct := decoded.Target(in.addr)
	if direct {
		in.amount, in.flow = int32(target-in.next()), flowBranch
	}
	switch decoded.Op {
	case x86asm.JMP:
		if in.flow = flowIndirectJump; direct {
			in.flow = flowJump
		}
	case x86asm.CALL:
		if in.flow = flowIndirectCall; direct {
			in.flow = flowCall
		}
	case x86asm.RET:
		in.flow = flowReturn
	case x86asm.HLT, x86asm.UD0, x86asm.UD1, x86asm.UD2, x86asm.LRET, x86asm.LJMP, x86asm.IRETQ, x86asm.IRETD:
		in.flow = flowHalt
	case x86asm.INT:
		if decoded.Args[0] == x86asm.Imm(3) {
			in.flow = flowHalt
		}
	}
}

func noteStack(in *instruction, decoded *x86.Inst) {
	amount, constant := decoded.Args[1].(x86asm.Imm)
	destination, _ := decoded.Args[0].(x86asm.Mem)
	in.set(usesRedZone, destination.Base == x86asm.RSP && int32(destination.Disp) < 0)
	switch op := decoded.Op; {
	case op == x86asm.PUSH || op == x86asm.PUSHFQ:
		in.amount = 8
	case op == x86asm.POP || op == x86asm.POPFQ:
		in.amount = -8
	case op == x86asm.LEAVE:
		in.traits |= resetsStack
	case decoded.Args[0] != x86asm.RSP || op == x86asm.CMP || op == x86asm.TEST:
	case op == x86asm.SUB && constant:
		in.amount = int32(amount)
	case op == x86asm.ADD && constant:
		in.amount = -int32(amount)
	default:
		in.traits |= resetsStack
	}
}

// skipPadding returns the first address from addr on that holds something other than filler.
func (r *recovery) skipPadding(addr, limit uint64) uint64 {
	for addr < limit {
		i := r.decode(addr)
		if i == 0 || !r.at(i).has(padding) || r.at(i).entry != noEntry {
			break
		}
		addr = r.at(i).next()
	}
	return addr
}

// makeDirect turns an indirect call or jump into one to target, if that is within the reach of a direct one.
func (in *instruction) makeDirect(target uint64) {
	offset := int32(target - in.next())
	switch {
	case in.next()+uint64(offset) != target:
	case in.isCall():
		in.amount, in.flow = offset, flowCall
	default:
		in.amount, in.flow = offset, flowJump
	}
}
