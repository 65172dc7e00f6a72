package lift

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/x86"
)

// A meaning is all that the lifter knows of an operation.
type meaning struct {
	lift   func(*lifter)
	reads  flagSet
	writes flagSet // those left undefined too
	flow   flow

	isString  bool // a repeat prefix repeats it
	alignment alignment

	// mayKeepFlags, unless nil, reports whether the instruction writes its flags only for some operands.
	mayKeepFlags func(*x86.Inst) bool
	// accepts, unless nil, reports whether lift handles this form.
	accepts func(*x86.Inst) bool
}

// A flow says where control goes after an instruction. All but flowOn end the
// block, and the instruction sets the exit.
type flow uint8

const (
	flowOn      flow = iota // to the next instruction
	flowResume              // to the next instruction, once the machine has acted
	flowJump                // to its operand
	flowBranch              // to its operand or the next instruction
	flowUnknown             // anywhere
)

// An alignment says whether a whole vector in memory must lie at a multiple of its size.
type alignment uint8

const (
	alignedIfLegacy alignment = iota
	aligned
	unaligned
)

// A table holds the meaning of each operation. Every family of instructions adds its own.
type table [x86.NumOps]*meaning

var meanings = newTable()

func newTable() *table {
	t := new(table)
	t.addMoves()
	t.addArithmetic()
	t.addShifts()
	t.addBits()
	t.addControl()
	t.addStrings()
	t.addSystem()
	t.addVectorMoves()
	t.addVectorIntegers()
	t.addShuffles()
	t.addBitManipulation()
	t.addPermutations()
	t.addHorizontals()
	t.addMaskedAccesses()
	t.addStringComparisons()
	t.addCarryless()
	t.addAES()
	t.addSHA()
	t.addFloats()
	t.addLaterFloats()
	t.addVEXForms()
	t.addX87()
	t.addX87Exceptions()
	return t
}

// opsByName returns the operations by mnemonic. Of a string instruction and an
// SSE one that share a name, it has the latter, which x86asm numbers later.
func opsByName() map[string]x86asm.Op {
	ops := make(map[string]x86asm.Op, x86.NumOps)
	for op := range x86.NumOps {
		ops[x86.Mnemonic(op)] = op
	}
	return ops
}

// addVEXForms gives vaddps the meaning of addps, and so on. The functions that
// read and write vectors know what the encodings differ in.
func (t *table) addVEXForms() {
	ops := opsByName()
	for name, op := range ops {
		if legacy, ok := strings.CutPrefix(name, "v"); ok && t[op] == nil {
			t[op] = t[ops[legacy]]
		}
	}
}

func (t *table) add(m meaning, ops ...x86asm.Op) {
	for _, op := range ops {
		t[op] = &m
	}
}

// plain adds operations that have no bearing on flags or control.
func (t *table) plain(lift func(*lifter), ops ...x86asm.Op) { t.add(meaning{lift: lift}, ops...) }

// flagged adds operations that write all the flags and read none.
func (t *table) flagged(lift func(*lifter), ops ...x86asm.Op) {
	t.add(meaning{lift: lift, writes: allFlags}, ops...)
}

// meaningOf returns nil for an instruction that cannot be lifted.
func meaningOf(inst *x86.Inst) *meaning {
	m := meanings[inst.Op]
	if m == nil || inst.Encoding == x86.EVEX || m.accepts != nil && !m.accepts(inst) {
		return nil
	}
	for i, arg := range inst.Args {
		if reg, ok := arg.(x86asm.Reg); ok && !isModelled(reg) && (!isSegment(reg) || i == 0) {
			return nil
		}
	}
	return m
}

func isModelled(reg x86asm.Reg) bool {
	return isGeneral(reg) || isVector(reg) || reg >= x86asm.F0 && reg <= x86asm.F7
}
