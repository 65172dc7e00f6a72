package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// A vector is the 64-bit quarters of a register or memory operand, lowest first.
type vector []ir.Value

func isVector(reg x86asm.Reg) bool {
	return reg >= x86asm.X0 && reg <= x86asm.X15 || reg >= x86asm.Y0 && reg <= x86asm.Y15
}

// vectorRegister returns the number and size of a vector register, if arg is one.
func vectorRegister(arg x86asm.Arg) (number, quarters int, ok bool) {
	reg, _ := arg.(x86asm.Reg)
	if reg >= x86asm.Y0 {
		return int(reg - x86asm.Y0), 4, isVector(reg)
	}
	return int(reg - x86asm.X0), 2, isVector(reg)
}

// resultQuarters returns the size of the first operand. Memory counts as an xmm register.
func (l *lifter) resultQuarters() int {
	_, quarters, _ := vectorRegister(l.inst.Args[0])
	return quarters
}

func (l *lifter) getVector(reg x86asm.Reg) vector {
	number, quarters, _ := vectorRegister(reg)
	v := make(vector, quarters)
	for i := range v {
		v[i] = l.Get(ir.Vector(number, i))
	}
	return v
}

// putVector clears the rest of the register, except for the upper half under a legacy encoding.
func (l *lifter) putVector(number int, v vector) {
	padded := l.zeros(4)
	if l.inst.Encoding == x86.Legacy {
		padded = padded[:2]
	}
	copy(padded, v)
	for i, quarter := range padded {
		l.Put(ir.Vector(number, i), quarter)
	}
}

// readVector returns any operand as a vector. One of under 64 bits is zero-extended to a quarter.
func (l *lifter) readVector(operand int) vector {
	if reg, _ := l.inst.Args[operand].(x86asm.Reg); isVector(reg) {
		return l.getVector(reg)
	}
	if l.inst.MemBytes < 16 || !l.inMemory(operand) {
		return vector{l.ZExt(l.read(operand), 64)}
	}
	return l.loadVector(l.vectorAddress(operand), l.inst.MemBytes/8)
}

// writeVector writes v to the first operand.
func (l *lifter) writeVector(v vector) {
	const operand = 0
	switch number, _, ok := vectorRegister(l.inst.Args[operand]); {
	case ok:
		l.putVector(number, v)
	case l.inst.MemBytes < 16 || !l.inMemory(operand):
		l.write(operand, l.Resize(v[0], l.width(operand)))
	default:
		l.storeVector(l.vectorAddress(operand), v)
	}
}

// sources returns the two inputs of an operation. A legacy encoding has the first in the destination.
func (l *lifter) sources() (x, y vector) {
	first := l.firstSource()
	return l.readVector(first), l.readVector(first + 1)
}

func (l *lifter) firstSource() int {
	if l.inst.Encoding == x86.Legacy {
		return 0
	}
	return 1
}

func (l *lifter) vectorAddress(operand int) ir.Value {
	addr := l.address(operand)
	if a := l.meaning.alignment; a == aligned || a == alignedIfLegacy && l.inst.Encoding == x86.Legacy {
		l.requireAligned(addr, l.inst.MemBytes)
	}
	return addr
}

func (l *lifter) loadVector(addr ir.Value, quarters int) vector {
	v := make(vector, quarters)
	for i := range v {
		v[i] = l.Load(64, l.Offset(addr, int64(8*i)))
	}
	return v
}

func (l *lifter) storeVector(addr ir.Value, v vector) {
	for i, quarter := range v {
		l.Store(l.Offset(addr, int64(8*i)), quarter)
	}
}

func (l *lifter) zeros(quarters int) vector {
	v := make(vector, quarters)
	for i := range v {
		v[i] = l.Const(64, 0)
	}
	return v
}

// lane returns one lane of v.
func (l *lifter) lane(v vector, width uint8, index int) ir.Value {
	position := index * int(width)
	return l.Extract(v[position/64], uint8(position%64), width)
}

// lanes splits v, lowest lane first.
func (l *lifter) lanes(v vector, width uint8) []ir.Value {
	lanes := make([]ir.Value, len(v)*64/int(width))
	for i := range lanes {
		lanes[i] = l.lane(v, width, i)
	}
	return lanes
}

// join undoes lanes.
func (l *lifter) join(lanes []ir.Value) vector {
	perQuarter := int(64 / l.Width(lanes[0]))
	v := make(vector, len(lanes)/perQuarter)
	for i := range v {
		v[i] = l.concatAll(lanes[i*perQuarter:][:perQuarter])
	}
	return v
}

// concatAll puts values side by side, the first lowest.
func (l *lifter) concatAll(parts []ir.Value) ir.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	half := len(parts) / 2
	return l.Concat(l.concatAll(parts[half:]), l.concatAll(parts[:half]))
}

// setLane replaces one lane of v, and returns v.
func (l *lifter) setLane(v vector, index int, lane ir.Value) vector {
	position := index * int(l.Width(lane))
	v[position/64] = l.Insert(v[position/64], uint8(position%64), lane)
	return v
}

// broadcast returns a quarter with x, which is 64 bits wide but fits a lane, in every lane.
func (l *lifter) broadcast(lane uint8, x ir.Value) ir.Value {
	return l.Mul(x, l.Const(64, ^uint64(0)/(^uint64(0)>>(64-lane))))
}

// splat returns a quarter with a constant in every lane.
func (l *lifter) splat(lane uint8, value uint64) ir.Value {
	return l.broadcast(lane, l.Const(64, value))
}

// A combiner makes one value of two.
type combiner func(l *lifter, x, y ir.Value) ir.Value

// eachLane lifts an operation that combines the corresponding lanes of its sources.
func eachLane(width uint8, combine combiner) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		result := l.lanes(x, width)
		for i := range result {
			result[i] = combine(l, result[i], l.lane(y, width, i))
		}
		l.writeVector(l.join(result))
	}
}

func eachQuarter(combine combiner) func(*lifter) { return eachLane(64, combine) }

// eachHalf lifts an operation that combines the corresponding 128 bits of its sources.
func eachHalf(combine func(l *lifter, x, y vector, half int) vector) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		for i := 0; i < len(x); i += 2 {
			copy(x[i:], combine(l, x[i:i+2:i+2], y[i:i+2:i+2], i/2))
		}
		l.writeVector(x)
	}
}

// rearrange lifts an operation that transforms each 128 bits of its one source.
func rearrange(transform func(l *lifter, x vector) vector) func(*lifter) {
	return func(l *lifter) {
		source := 1
		if _, inPlace := l.inst.Args[1].(x86asm.Imm); inPlace {
			source = 0
		}
		x := l.readVector(source)
		for i := 0; i < len(x); i += 2 {
			copy(x[i:], transform(l, x[i:i+2:i+2]))
		}
		l.writeVector(x)
	}
}
