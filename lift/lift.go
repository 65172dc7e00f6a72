package lift

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// Options adapt a block to where it will run.
type Options struct {
	// FlagOp is what the slot of that name holds on entry: it says which
	// operation last set the flags. It matters only to a block that reads them.
	// Zero says that the slot flags.a holds them, as RFLAGS lays them out.
	FlagOp uint64
	// FloatMode is the floating-point mode on entry. Zero is the one in which a program starts.
	FloatMode FloatMode
	// StopBefore, unless nil, names addresses that may only be the first of a block.
	StopBefore func(addr uint64) bool
	// KeepFlags makes the flags right at the end of the block even if the code that follows ignores them.
	KeepFlags bool
	// MayChange is for code that the program can rewrite. It is like KeepFlags, and also makes the flags right at each store.
	MayChange bool
}

const (
	maxInsts = 48
	maxStmts = 1000
)

// Lift translates the block at addr, in an executable segment that holds code
// and is mapped at base. The block ends at the first transfer of control, or
// before an instruction that cannot be translated. If that is the first one,
// the block's exit says why.
func Lift(code []byte, base, addr uint64, opts Options) *Block {
	l := lifters.Get().(*lifter)
	defer lifters.Put(l)
	l.segment, l.opts = segment{code, base, &l.decoded}, opts
	block := l.liftAt(addr)
	l.segment, l.opts = segment{}, Options{}
	return block
}

// Extent returns how many bytes at addr Lift would translate at most, at a fraction of its cost. It is zero if the first
// instruction cannot be translated. With KeepFlags or MayChange the block depends on no other bytes.
func Extent(code []byte, base, addr uint64, opts Options) (size uint64) {
	l := lifters.Get().(*lifter)
	defer lifters.Put(l)
	l.segment, l.opts = segment{code, base, &l.decoded}, opts
	if l.decodeBlock(addr); len(l.steps) > 0 {
		size = l.steps[len(l.steps)-1].next() - addr
	}
	l.segment, l.opts = segment{}, Options{}
	return size
}

// Disassemble returns the instruction at the start of code, which lies at addr,
// in Intel syntax, and its size. What is no instruction counts as one byte.
func Disassemble(code []byte, addr uint64) (text string, size int) {
	inst, err := x86.Decode(code)
	if err != nil {
		return "(bad)", 1
	}
	return inst.Text(addr), inst.Len
}

// lifters saves allocating a lifter's buffers for every block.
var lifters = sync.Pool{New: func() any { return new(lifter) }}

// A lifter holds the state of the translation of one block.
type lifter struct {
	ir.Builder
	segment segment
	opts    Options
	steps   []step
	decoded decodings

	flags      flagState
	readsFlags bool
	exit       ir.Exit
	floatState

	*step                 // the instruction being lifted
	effective    ir.Value // the address of its memory operand,
	hasEffective bool     // once that has been worked out
}

// A step is an instruction in its place.
type step struct {
	inst      x86.Inst
	addr      uint64
	meaning   *meaning // nil if there is none
	liveAfter flagSet  // the flags that later instructions may read
	rewrites  bool     // it may change those
}

func (s *step) next() uint64 { return s.addr + uint64(s.inst.Len) }

type segment struct {
	code    []byte
	base    uint64
	decoded *decodings
}

// decodings are recent instructions. Looking ahead for uses of the flags decodes most of them several times.
type decodings struct {
	slots [256]struct {
		bytes   [x86.MaxLen]byte
		inst    x86.Inst
		meaning *meaning // nil if the slot is empty
	}
	ahead step // the one that is being looked at
}

func (s segment) from(addr uint64) []byte {
	return s.code[min(addr-s.base, uint64(len(s.code))):]
}

func (s segment) decode(addr uint64, into *step) (err error) {
	code, slot := s.from(addr), &s.decoded.slots[addr%uint64(len(s.decoded.slots))]
	if slot.meaning == nil || !bytes.HasPrefix(code, slot.bytes[:slot.inst.Len]) {
		slot.meaning = nil
		if slot.inst, err = x86.Decode(code); err == nil {
			slot.meaning = meaningOf(&slot.inst)
			copy(slot.bytes[:], code)
		}
	}
	into.addr, into.inst, into.meaning = addr, slot.inst, slot.meaning
	return err
}

func (l *lifter) liftAt(addr uint64) *Block {
	l.decodeBlock(addr)
	if len(l.steps) == 0 {
		return l.segment.deadEnd(addr)
	}
	for {
		if block := l.liftSteps(); block != nil && (!l.opts.MayChange || !l.findRewrites(block)) {
			return block
		}
	}
}

func (l *lifter) decodeBlock(addr uint64) {
	for l.steps = l.steps[:0]; len(l.steps) < maxInsts; {
		var s step
		if l.segment.decode(addr, &s) != nil || s.meaning == nil || s.repeats() && len(l.steps) > 0 {
			return
		}
		l.steps = append(l.steps, s)
		addr = s.next()
		if s.meaning.flow != flowOn || s.repeats() || l.opts.StopBefore != nil && l.opts.StopBefore(addr) {
			return
		}
	}
}

// liftSteps translates l.steps. If they prove too many, or need a floating-point mode that
// one of them has changed, it drops some and returns nil: the flags that are live change with the end of the block.
func (l *lifter) liftSteps() *Block {
	live := l.findLiveFlags()
	l.Reset()
	l.flags, l.readsFlags = flagState{kind: flagsIncoming}, false
	l.floatState = floatState{}
	for i := range l.steps {
		if l.Len() > maxStmts {
			l.steps = l.steps[:i]
			return nil
		}
		l.step, l.hasEffective, l.readsMode = &l.steps[i], false, false
		modeIsStale := l.modeChanged
		l.Begin(l.addr, live != 0)
		l.varyUndefinedFlags()
		l.meaning.lift(l)
		if l.signalSSE(); modeIsStale && l.readsMode {
			l.steps = l.steps[:i]
			return nil
		}
		live = l.liveAfter
	}
	if l.meaning.flow == flowOn && !l.repeats() {
		l.exit = ir.Exit{Kind: ir.ExitJump, Target: l.Const(64, l.next())}
	}
	block := l.Finish(l.next(), l.exit, live != 0)
	if l.readsFlags {
		block.ReadsFlags, block.FlagOp = true, l.opts.FlagOp
	}
	block.FloatMode, block.FloatModeMask = l.opts.FloatMode&l.modeUsed, l.modeUsed
	return block
}

// deadEnd returns the block for an address at which nothing can be lifted.
func (s segment) deadEnd(addr uint64) *Block {
	code := s.from(addr)
	block := &Block{Insts: []uint64{addr}, End: addr + 1}
	switch inst, err := x86.Decode(code); {
	case err == nil:
		block.End, block.Exit = addr+uint64(inst.Len), ir.Exit{Kind: ir.ExitUnknown, Text: inst.Text(addr)}
	case errors.Is(err, x86.ErrTruncated):
		block.Exit = ir.Exit{Kind: ir.ExitFault, Fault: ir.FaultPage}
	case errors.Is(err, x86.ErrInvalid):
		block.Exit = ir.Exit{Kind: ir.ExitFault, Fault: ir.FaultOpcode}
	default:
		block.Exit = ir.Exit{Kind: ir.ExitUnknown, Text: fmt.Sprintf("bytes % x", code[:min(len(code), 6)])}
	}
	return block
}
