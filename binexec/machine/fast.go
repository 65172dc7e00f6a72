package machine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

type haltKind uint8

const (
	haltBefore haltKind = iota // the block needs the dispatcher, or the budget is spent
	haltWithin                 // instruction inst needs the slow path
	haltAtExit                 // the block does not end in a jump
	haltHot                    // the block has been paid for, and is to run as generated code
	haltAfter                  // the edge to the address to is not linked
)

type halt struct {
	kind haltKind
	inst uint8
	to   uint64
}

type slots = [uop.NumSlots]uint64

func address(r *slots, op *uop.Op) uint64 { return r[op.A] + r[op.B]<<(op.Shift&63) + op.Imm }

func equal(r *slots, op *uop.Op) bool { return (r[op.A]^(r[op.B]+op.Imm))&op.Mask == 0 }

func below(r *slots, op *uop.Op) bool { return r[op.A]&op.Mask < (r[op.B]+op.Imm)&op.Mask }

func less(r *slots, op *uop.Op) bool {
	return int64(r[op.A]<<(op.Shift&63)) < int64((r[op.B]+op.Imm)<<(op.Shift&63))
}

func isModerate(bits uint64, op *uop.Op) bool {
	bits <<= op.Shift & 63
	return bits-op.Imm <= op.Mask || bits == 0
}

// lastSkipped returns the Eval that an operation has made unnecessary.
func lastSkipped(op *uop.Op) *uop.Op {
	return (*uop.Op)(unsafe.Add(unsafe.Pointer(op), uintptr(op.Flip)*unsafe.Sizeof(*op)))
}

func following(op *uop.Op) *uop.Op {
	return (*uop.Op)(unsafe.Add(unsafe.Pointer(op), unsafe.Sizeof(*op)))
}

// interpret is the fast path: it runs linked blocks that touch no symbolic
// register, with no allocation and no search. It returns the block at which it
// halted, and what is left of the budget.
func (m *Machine) interpret(b *block, budget int64) (*block, halt, int64) {
	f := &m.fast
	f.block, f.budget, f.avoid, f.codeHash = b, budget-b.count, m.symbolic, m.mem.CodeHash()
	if m.isDeferring() {
		f.avoid.Add(offer)
	}
	f.avoidsMore = f.avoid != uop.RegSet{}
	f.avoid.Add(attention)
	op := b.ops
	if b.code != 0 || m.config.Compiling == CompileAlways {
		op = m.runNatively(b)
	}
	for op != nil {
		switch op = m.runSimple(op); {
		case op == nil:
			if f.halt.kind == haltHot {
				op = m.runNatively(f.block)
			}
		case !m.runComplex(op):
			op, f.halt = nil, halt{kind: haltWithin, inst: op.Inst}
		case op.Code < uop.Jump:
			op = following(op)
		}
	}
	return f.block, f.halt, f.budget
}

// fastPath is what the two halves of the fast path share.
type fastPath struct {
	block      *block
	budget     int64
	avoid      uop.RegSet
	avoidsMore bool // than attention
	codeHash   uint64
	halt       halt
	arguments  [4]uint64
	floats     fp.Memo
}

// runSimple runs operations until one needs runComplex, which it returns, or until it halts.
// It calls nothing, which is what lets the compiler keep its variables in registers.
//
//nolint:gocognit // One flat switch: any case moved out of it would cost a call.
func (m *Machine) runSimple(op *uop.Op) *uop.Op {
	r, mem, f := &m.slots, m.mem, &m.fast
	b := f.block
	var next *block
	var to uint64
	var taken bool
	for {
		switch op.Code {
		case uop.AddImm:
			r[op.D] = (r[op.A] + op.Imm) & op.Mask
		case uop.Add:
			r[op.D] = (r[op.A] + r[op.B] + op.Imm) & op.Mask
		case uop.Scale:
			r[op.D] = address(r, op) & op.Mask
		case uop.Sub:
			r[op.D] = (r[op.A] - r[op.B] + op.Imm) & op.Mask
		case uop.And:
			r[op.D] = r[op.A] & r[op.B] & op.Mask
		case uop.Or:
			r[op.D] = (r[op.A] | r[op.B] | op.Imm) & op.Mask
		case uop.Xor:
			r[op.D] = (r[op.A] ^ r[op.B] ^ op.Imm) & op.Mask
		case uop.Mul:
			r[op.D] = r[op.A] * (r[op.B] + op.Imm) & op.Mask
		case uop.ShrImm:
			r[op.D] = r[op.A] >> (op.Shift & 63) & op.Mask
		case uop.SarImm:
			r[op.D] = uint64(int64(r[op.A]<<(op.Shift&63))>>(op.Imm&63)) & op.Mask
		case uop.Shl:
			r[op.D] = r[op.A] << (r[op.B] & op.Mask) & op.Mask
		case uop.Shr:
			r[op.D] = r[op.A] & op.Mask >> (r[op.B] & op.Mask)
		case uop.Rot32:
			r[op.D] = uint64(bits.RotateLeft32(uint32(r[op.A]), int(op.Shift)))
		case uop.Rot64:
			r[op.D] = bits.RotateLeft64(r[op.A], int(op.Shift))
		case uop.Concat:
			r[op.D] = (r[op.A]<<(op.Shift&63) | r[op.B]&op.Imm) & op.Mask
		case uop.Merge:
			r[op.D] = r[op.A]&^op.Mask | r[op.B]&op.Mask
		case uop.Eq:
			r[op.D] = bv.Bool(equal(r, op)) ^ uint64(op.Flip)
		case uop.Ult:
			r[op.D] = bv.Bool(below(r, op)) ^ uint64(op.Flip)
		case uop.Slt:
			r[op.D] = bv.Bool(less(r, op)) ^ uint64(op.Flip)
		case uop.Select:
			chosen := -(r[op.C] & 1)
			r[op.D] = (r[op.A]&chosen | (r[op.B]+op.Imm)&^chosen) & op.Mask
		case uop.Argument:
			f.arguments[op.Shift%4] = r[op.A] & op.Mask
		case uop.SetFlags:
			r[ir.FlagOp], r[ir.FlagA] = op.Mask, r[op.A]
			r[ir.FlagB] = r[op.B] + op.Imm

		case uop.TryDouble:
			result := fp.Op(op.Shift).Nearest(math.Float64frombits(r[op.A]), math.Float64frombits(r[op.B]))
			if r[op.C]&3 == uint64(fp.ToNearest) && !math.IsNaN(result) {
				r[op.D], op = math.Float64bits(result), lastSkipped(op)
			}
		case uop.TrySingle:
			x, y := math.Float32frombits(uint32(r[op.A])), math.Float32frombits(uint32(r[op.B]))
			if result := fp.Op(op.Shift).Nearest(float64(x), float64(y)); r[op.C]&3 == uint64(fp.ToNearest) && !math.IsNaN(result) {
				r[op.D], op = uint64(math.Float32bits(float32(result))), lastSkipped(op)
			}
		case uop.TryExceptions:
			if (r[ir.SSERaised]&fp.Inexact != 0 || op.Inst == uop.IsExact) && (op.Inst != uop.Divides || r[op.B]<<(op.Shift&63) != 0) &&
				isModerate(r[op.A], op) && isModerate(r[op.B], op) && isModerate(r[op.C], op) {
				r[op.D], op = 0, lastSkipped(op)
			}

		case uop.Load8:
			addr := address(r, op)
			e := mem.ReadEntry(addr)
			if !e.Holds(addr, 1) {
				goto complex
			}
			r[op.D] = uint64(*(*uint8)(e.At(addr)))
		case uop.Load16:
			addr := address(r, op)
			e := mem.ReadEntry(addr)
			if !e.Holds(addr, 2) {
				goto complex
			}
			r[op.D] = uint64(*(*uint16)(e.At(addr)))
		case uop.Load32:
			addr := address(r, op)
			e := mem.ReadEntry(addr)
			if !e.Holds(addr, 4) {
				goto complex
			}
			r[op.D] = uint64(*(*uint32)(e.At(addr)))
		case uop.Load64:
			addr := address(r, op)
			e := mem.ReadEntry(addr)
			if !e.Holds(addr, 8) {
				goto complex
			}
			r[op.D] = *(*uint64)(e.At(addr))
		case uop.Store8:
			addr := address(r, op)
			e := mem.WriteEntry(addr)
			if !e.Holds(addr, 1) {
				goto complex
			}
			*(*uint8)(e.At(addr)) = uint8(r[op.C] + op.Mask)
		case uop.Store16:
			addr := address(r, op)
			e := mem.WriteEntry(addr)
			if !e.Holds(addr, 2) {
				goto complex
			}
			*(*uint16)(e.At(addr)) = uint16(r[op.C] + op.Mask)
		case uop.Store32:
			addr := address(r, op)
			e := mem.WriteEntry(addr)
			if !e.Holds(addr, 4) {
				goto complex
			}
			*(*uint32)(e.At(addr)) = uint32(r[op.C] + op.Mask)
		case uop.Store64:
			addr := address(r, op)
			e := mem.WriteEntry(addr)
			if !e.Holds(addr, 8) {
				goto complex
			}
			*(*uint64)(e.At(addr)) = r[op.C] + op.Mask
		case uop.Trap:
			if r[op.A]&op.Mask != 0 {
				goto complex
			}
		case uop.Guard:
			if r[op.A]&op.Mask != op.Imm {
				f.budget += b.count
				if next = b.variant; next == nil {
					goto haltBefore
				}
				goto enter
			}

		case uop.BranchEq:
			taken = equal(r, op)
			goto branch
		case uop.BranchUlt:
			taken = below(r, op)
			goto branch
		case uop.BranchSlt:
			taken = less(r, op)
			goto branch
		case uop.BranchTest:
			taken = r[op.A]&r[op.B]&op.Mask == 0
			goto branch
		case uop.Jump:
			goto jump
		case uop.Call, uop.CallTo:
			if to = b.unit.target; op.Code == uop.CallTo {
				to = r[op.A]
			}
			m.calls.unwindRecent(r[ir.RSP] + 8) // unwind itself is too large to be inlined
			m.calls.unwindOlder(r[ir.RSP] + 8)
			if !m.calls.push(b.end, to, r[ir.RSP]) {
				goto complex
			}
			if op.Code == uop.Call {
				goto jump
			}
			goto indirect
		case uop.Return:
			m.calls.unwindRecent(r[ir.RSP])
			m.calls.unwindOlder(r[ir.RSP])
			goto indirect
		case uop.JumpTo:
			goto indirect
		case uop.Leave:
			f.block, f.halt = b, halt{kind: haltAtExit}
			return nil
		default:
			goto complex
		}
		op = following(op)
		continue

	branch:
		// A real branch, not an index: the host then predicts it and runs ahead.
		if b.bias++; taken == (op.Flip != 0) {
			b.bias -= 2
			if next = b.next[0]; next != nil {
				goto enter
			}
			to = b.end
			goto haltAfter
		}
	jump:
		if next = b.next[1]; next != nil {
			goto enter
		}
		to = b.unit.target
		goto haltAfter
	indirect:
		to = r[op.A]
		if next = m.cachedJump(to, f.codeHash^b.salt); next == nil {
			goto haltAfter
		}
	enter:
		b = next.follow()
		if f.budget <= 0 || f.avoid.Meets(&b.touched) {
			goto haltBefore
		}
		f.budget -= b.count
		if b.heat--; b.heat < 0 {
			f.block, f.halt.kind = b, haltHot
			return nil
		}
		op = b.ops
	}

complex:
	f.block = b
	return op
haltBefore:
	f.block, f.halt = b, halt{kind: haltBefore}
	return nil
haltAfter:
	f.block, f.halt = b, halt{kind: haltAfter, to: to}
	return nil
}

// runComplex runs an operation that needs a call. It fails if only the slow path can.
func (m *Machine) runComplex(op *uop.Op) bool {
	r := &m.slots
	switch op.Code {
	case uop.Load8, uop.Load16, uop.Load32, uop.Load64:
		addr, size := address(r, op), uint64(1)<<(op.Code-uop.Load8)
		bits, ok := m.mem.LoadPlain(addr, size)
		if !ok && m.state.isConcrete {
			bits, ok = m.loadWitnessed(addr, size)
		}
		if ok {
			r[op.D] = bits
		}
		return ok
	case uop.Store8, uop.Store16, uop.Store32, uop.Store64:
		return m.mem.StorePlain(address(r, op), 1<<(op.Code-uop.Store8), r[op.C]+op.Mask)
	case uop.Binary:
		r[op.D] = bv.Binary(op.Operator(), op.Shift, r[op.A]&op.Mask, (r[op.B]+op.Imm)&op.Mask)
	case uop.Unary:
		r[op.D] = bv.Unary(op.Operator(), op.Shift, r[op.A]&op.Mask)
	case uop.Packed:
		r[op.D] = bv.Packed(op.Operator(), op.Shift, r[op.A], r[op.B]+op.Imm)
	case uop.SignBits:
		r[op.D] = bv.SignBits(op.Shift, r[op.A])
	case uop.Interleave:
		r[op.D] = bv.Interleave(op.Shift, r[op.A], r[op.B])
	case uop.Eval:
		code := m.fast.block.unit.IR
		if s := &code.Stmts[op.Imm]; s.Kind == ir.Call {
			r[op.D] = m.fast.floats.Eval(s.Func, &m.fast.arguments)
		} else {
			r[op.D] = code.Eval(s, &m.fast.arguments)
		}
	case uop.Unspecified:
		if r[op.A]&op.Mask != 0 && m.state.MayVary() {
			return false
		}
		r[op.D] = 0
	case uop.Call, uop.CallTo:
		m.calls.reserve()
	default:
		return false
	}
	return true
}
