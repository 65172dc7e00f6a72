package ir

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// A Builder makes a block, one instruction after another. It simplifies and
// shares values as they are asked for, and holds each instruction's Puts back
// until its end. It can be used again after Reset.
type Builder struct {
	stmts     []Stmt
	insts     []uint64
	flagsLive []bool // at the start of each instruction

	current [NumRegs]Value
	known   regSet // the slots for which current counts
	pending regSet // the slots that this instruction has written

	// Statements that can be shared are chained by hash. A link is a Value plus one.
	buckets [256]Value
	links   []Value

	conditions []Condition
	renumbered []Value // scratch space of the optimiser
}

type regSet [2]uint64

func (s *regSet) add(r Reg)      { s[r>>6&1] |= 1 << (r & 63) }
func (s *regSet) has(r Reg) bool { return s[r>>6&1]>>(r&63)&1 != 0 }

// Reset starts a new block.
func (b *Builder) Reset() {
	b.stmts, b.insts, b.flagsLive, b.links = b.stmts[:0], b.insts[:0], b.flagsLive[:0], b.links[:0]
	b.known, b.pending, b.conditions = regSet{}, regSet{}, b.conditions[:0]
	clear(b.buckets[:])
}

// Begin starts the instruction at addr. flagsLive says whether it or a later
// instruction may read the flags as they now are.
func (b *Builder) Begin(addr uint64, flagsLive bool) {
	b.flushPuts()
	b.insts, b.flagsLive = append(b.insts, addr), append(b.flagsLive, flagsLive)
}

func (b *Builder) flushPuts() {
	for word, set := range b.pending {
		for ; set != 0; set &= set - 1 {
			reg := Reg(64*word + bits.TrailingZeros64(set))
			b.emit(Stmt{Kind: Put, Width: 64, Reg: reg, Args: [4]Value{b.current[reg]}})
		}
	}
	b.pending = regSet{}
}

// Len returns the number of statements so far, dead ones included.
func (b *Builder) Len() int { return len(b.stmts) }

func (b *Builder) emit(s Stmt) Value {
	s.Inst = uint8(len(b.insts) - 1)
	b.stmts, b.links = append(b.stmts, s), append(b.links, 0)
	return Value(len(b.stmts) - 1)
}

// share returns an earlier statement that equals s, or else emits s.
func (b *Builder) share(s Stmt) Value {
	key := s.Literal + uint64(s.Args[0])<<8 + uint64(s.Args[1])<<24 + uint64(s.Op)<<40 + uint64(s.Width)<<48
	bucket := &b.buckets[key*0x9e3779b97f4a7c15>>56]
	for link := *bucket; link != 0; link = b.links[link-1] {
		earlier := &b.stmts[link-1]
		if s.Inst = earlier.Inst; s == *earlier {
			return link - 1
		}
	}
	v := b.emit(s)
	b.links[v], *bucket = *bucket, v+1
	return v
}

// pure emits a statement without effects, or its value if all its operands are constant.
func (b *Builder) pure(s Stmt) Value {
	var args [4]uint64
	for i, operand := range s.Operands() {
		var constant bool
		if args[i], constant = b.Constant(operand); !constant {
			return b.share(s)
		}
	}
	block := Block{Stmts: b.stmts}
	return b.Const(s.Width, block.Eval(&s, &args))
}

// Width returns the number of bits in v.
func (b *Builder) Width(v Value) uint8 { return b.stmts[v].Width }

// Constant returns the value of v, if it is known.
func (b *Builder) Constant(v Value) (value uint64, ok bool) {
	return b.stmts[v].Literal, b.stmts[v].Kind == Const
}

// Const returns the low width bits of value.
func (b *Builder) Const(width uint8, value uint64) Value {
	return b.share(Stmt{Kind: Const, Width: width, Literal: value & bv.Mask(width)})
}

// Like returns a constant as wide as v.
func (b *Builder) Like(v Value, value uint64) Value { return b.Const(b.Width(v), value) }

// Get returns what reg holds, counting the Puts of this instruction too.
func (b *Builder) Get(reg Reg) Value {
	if !b.known.has(reg) {
		b.known.add(reg)
		b.current[reg] = b.emit(Stmt{Kind: Get, Width: 64, Reg: reg})
	}
	return b.current[reg]
}

// Put sets reg to v, zero-extended. An instruction that puts any flag slot must put FlagOp.
func (b *Builder) Put(reg Reg, v Value) {
	b.current[reg] = b.ZExt(v, 64)
	b.known.add(reg)
	b.pending.add(reg)
}

// Load reads width bits of memory.
func (b *Builder) Load(width uint8, addr Value) Value {
	return b.emit(Stmt{Kind: Load, Width: width, Args: [4]Value{addr}})
}

// Store writes v to memory.
func (b *Builder) Store(addr, v Value) {
	b.emit(Stmt{Kind: Store, Width: b.Width(v), Args: [4]Value{addr, v}})
}

// Trap raises fault if the bit cond is set.
func (b *Builder) Trap(cond Value, fault Fault) {
	if value, constant := b.Constant(cond); !constant || value != 0 {
		b.share(Stmt{Kind: Trap, Fault: fault, Args: [4]Value{cond}}) // a repeat could never fire
	}
}

// TrapSIMD sets the flags of some exceptions and raises FaultSIMD, if the bit cond is set.
func (b *Builder) TrapSIMD(cond, exceptions Value) {
	if value, constant := b.Constant(cond); !constant || value != 0 {
		b.share(Stmt{Kind: Trap, Fault: FaultSIMD, Args: [4]Value{cond, exceptions}})
	}
}

// Call applies a floating-point function.
func (b *Builder) Call(f fp.Func, args ...Value) Value {
	s := Stmt{Kind: Call, Func: f, Width: f.Width()}
	copy(s.Args[:], args)
	return b.pure(s)
}

// Packed applies a binary operator to each pair of lanes of two 64-bit values.
func (b *Builder) Packed(op bv.Op, lane uint8, x, y Value) Value {
	if lane == 64 {
		return b.SExt(b.Binary(op, x, y), 64)
	}
	if x == y {
		if result, ok := b.withItself(op, x); ok {
			return b.SExt(result, 64)
		}
	}
	x, y = b.ordered(op, x, y)
	return b.pure(Stmt{Kind: Packed, Op: op, Lane: lane, Width: 64, Args: [4]Value{x, y}})
}

// SignBits gathers the top bit of each lane of a 64-bit value.
func (b *Builder) SignBits(lane uint8, x Value) Value {
	if lane == 64 {
		return b.Bit(x, 63)
	}
	return b.pure(Stmt{Kind: SignBits, Lane: lane, Width: 64 / lane, Args: [4]Value{x}})
}

// Interleave alternates the lanes of two 32-bit values, x's lowest lane first.
func (b *Builder) Interleave(lane uint8, x, y Value) Value {
	if lane == 32 {
		return b.Concat(y, x)
	}
	return b.pure(Stmt{Kind: Interleave, Lane: lane, Width: 64, Args: [4]Value{x, y}})
}

// DivideWide applies bv.UDivWide or bv.URemWide.
func (b *Builder) DivideWide(op bv.Op, high, low, divisor Value) Value {
	return b.pure(Stmt{Kind: Compute, Op: op, Width: 64, Args: [4]Value{high, low, divisor}})
}

// Add returns x + y.
func (b *Builder) Add(x, y Value) Value { return b.Binary(bv.Add, x, y) }

// Offset returns x + delta.
func (b *Builder) Offset(x Value, delta int64) Value { return b.Add(x, b.Like(x, uint64(delta))) }

// Sub returns x - y.
func (b *Builder) Sub(x, y Value) Value { return b.Binary(bv.Sub, x, y) }

// Mul returns the low half of x * y.
func (b *Builder) Mul(x, y Value) Value { return b.Binary(bv.Mul, x, y) }

// And returns x & y.
func (b *Builder) And(x, y Value) Value { return b.Binary(bv.And, x, y) }

// Or returns x | y.
func (b *Builder) Or(x, y Value) Value { return b.Binary(bv.Or, x, y) }

// Xor returns x ^ y.
func (b *Builder) Xor(x, y Value) Value { return b.Binary(bv.Xor, x, y) }

// Shl returns x << count.
func (b *Builder) Shl(x, count Value) Value { return b.Binary(bv.Shl, x, count) }

// LShr returns x >> count, filled with zeros.
func (b *Builder) LShr(x, count Value) Value { return b.Binary(bv.LShr, x, count) }

// AShr returns x >> count, filled with x's sign.
func (b *Builder) AShr(x, count Value) Value { return b.Binary(bv.AShr, x, count) }

// Eq returns the bit x == y.
func (b *Builder) Eq(x, y Value) Value { return b.Binary(bv.Eq, x, y) }

// Ult returns the bit x < y, unsigned.
func (b *Builder) Ult(x, y Value) Value { return b.Binary(bv.Ult, x, y) }

// Slt returns the bit x < y, signed.
func (b *Builder) Slt(x, y Value) Value { return b.Binary(bv.Slt, x, y) }

// IsZero returns the bit x == 0.
func (b *Builder) IsZero(x Value) Value { return b.Eq(x, b.Like(x, 0)) }

// IsNegative returns the top bit of x, as a comparison.
func (b *Builder) IsNegative(x Value) Value { return b.Slt(x, b.Like(x, 0)) }

// Not returns ^x.
func (b *Builder) Not(x Value) Value { return b.Unary(bv.Not, x) }

// Neg returns -x.
func (b *Builder) Neg(x Value) Value { return b.Unary(bv.Neg, x) }

// Bit returns one bit of x.
func (b *Builder) Bit(x Value, index uint8) Value { return b.Extract(x, index, 1) }

// Low returns the low width bits of x.
func (b *Builder) Low(x Value, width uint8) Value { return b.Extract(x, 0, width) }

// Resize truncates or zero-extends x.
func (b *Builder) Resize(x Value, width uint8) Value {
	return b.ZExt(b.Low(x, min(width, b.Width(x))), width)
}

// Insert returns x with its bits from low upwards replaced by part.
func (b *Builder) Insert(x Value, low uint8, part Value) Value {
	if low > 0 {
		part = b.Concat(part, b.Low(x, low))
	}
	if rest := b.Width(x) - b.Width(part); rest > 0 {
		part = b.Concat(b.Extract(x, b.Width(part), rest), part)
	}
	return part
}
