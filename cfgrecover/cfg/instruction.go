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

// An instruction is a node of the graph that discovery builds.
type instruction struct {
	addr    uint64
	target  uint64 // of a direct transfer
	operand uint64 // the address that it names, or zero
	grows   int32  // the bytes that it adds to the stack
	size    uint8
	flow    flow

	takesAddress bool // operand is used as a value, not read or written
	viaSlot      bool // it transfers to what operand holds
	padding      bool
	landmark     bool // endbr64
	unlikely     bool // compilers do not emit it
	resetsStack  bool // it sets rsp from a register
	usesRedZone  bool // it writes below rsp
	setsStatus   bool // it puts a small positive constant in edi

	entry     evidence
	reached   bool
	returns   bool // a return can be reached from it
	effects   uint32
	firstPred int32 // in recovery.edges
	firstSucc int32
	owner     index // the entry of its function
	visit     int32 // the last search that saw it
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
	if *slot == 0 {
		heed(r.ctx)
		if r.count%chunkSize == 0 {
			r.insts = append(r.insts, new([chunkSize]instruction))
		}
		*slot = r.count
		r.count++
		r.summarise(r.at(*slot), addr, region.code[addr-region.addr:])
	}
	return *slot
}

// Instructions are kept in chunks so that pointers to them stay valid.
const chunkSize = 1 << 10

func (r *recovery) at(i index) *instruction { return &r.insts[i/chunkSize][i%chunkSize] }

func (r *recovery) summarise(in *instruction, addr uint64, code []byte) {
	decoded, err := x86.Decode(code)
	if err != nil {
		*in = instruction{addr: addr, size: 1, flow: flowInvalid, unlikely: true, padding: code[0] == 0}
		return
	}
	*in = instruction{addr: addr, size: uint8(decoded.Len)}
	r.noteOperand(in, &decoded)
	noteFlow(in, &decoded)
	noteStack(in, &decoded)
	switch decoded.Op {
	case x86asm.NOP, x86asm.INT:
		in.padding = decoded.Op == x86asm.NOP || code[0] == 0xcc
	case x86.ENDBR64:
		in.landmark = true
	case x86asm.MOV:
		value, _ := decoded.Args[1].(x86asm.Imm)
		in.setsStatus = decoded.Args[0] == x86asm.EDI && value > 0 && value < 256
	case x86asm.IN, x86asm.OUT, x86asm.INSB, x86asm.INSD, x86asm.OUTSB, x86asm.OUTSD, x86asm.CLI, x86asm.STI,
		x86asm.LRET, x86asm.LCALL, x86asm.LJMP, x86asm.IRETD, x86asm.ICEBP:
		in.unlikely = true
	case x86asm.ADD:
		in.unlikely = code[0] == 0 && code[1] == 0
	}
	if in.viaSlot && r.imports[in.operand] == "" {
		if target, ok := r.constant(in.operand, 64); ok && r.regionAt(target) != nil {
			in.makeDirect(target)
		}
	}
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
			case !r.file.PIE && decoded.Segment == 0 && r.isMapped(uint64(arg.Disp)):
				in.operand = uint64(arg.Disp)
			default:
				continue
			}
			whole := arg.Index == 0 && (arg.Base == 0 || arg.Base == x86asm.RIP)
			in.takesAddress = whole && decoded.Op == x86asm.LEA
			in.viaSlot = whole && (decoded.Op == x86asm.CALL || decoded.Op == x86asm.JMP)
		case x86asm.Imm:
			if !r.file.PIE && r.isMapped(uint64(arg)) {
				in.operand, in.takesAddress = uint64(arg), decoded.Op == x86asm.MOV || decoded.Op == x86asm.PUSH
			}
		}
	}
}

func noteFlow(in *instruction, decoded *x86.Inst) {
	target, direct := decoded.Target(in.addr)
	if direct {
		in.target, in.flow = target, flowBranch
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
	in.usesRedZone = destination.Base == x86asm.RSP && int32(destination.Disp) < 0
	switch op := decoded.Op; {
	case op == x86asm.PUSH || op == x86asm.PUSHFQ:
		in.grows = 8
	case op == x86asm.POP || op == x86asm.POPFQ:
		in.grows = -8
	case op == x86asm.LEAVE:
		in.resetsStack = true
	case decoded.Args[0] != x86asm.RSP || op == x86asm.CMP || op == x86asm.TEST:
	case op == x86asm.SUB && constant:
		in.grows = int32(amount)
	case op == x86asm.ADD && constant:
		in.grows = -int32(amount)
	default:
		in.resetsStack = true
	}
}

// skipPadding returns the first address from addr on that holds something other than filler.
func (r *recovery) skipPadding(addr, limit uint64) uint64 {
	for addr < limit {
		i := r.decode(addr)
		if i == 0 || !r.at(i).padding || r.at(i).entry != noEntry {
			break
		}
		addr = r.at(i).next()
	}
	return addr
}

// makeDirect turns an indirect call or jump into one to target.
func (in *instruction) makeDirect(target uint64) {
	if in.target = target; in.isCall() {
		in.flow = flowCall
	} else {
		in.flow = flowJump
	}
}
