package printing

import (
	"encoding/binary"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/variadic"
)

// Concrete copies lie in a mapping of their own, far from where Linux puts any.
const (
	scratchStart = 0x6000_0000_0000
	scratchSize  = 1 << 16
	scratchName  = "[printed]"
)

// An operand is eight bytes of what a call prints.
type operand struct {
	slot    variadic.Slot
	value   memory.Value
	content memory.Bytes // what the value points to, if any of that is symbolic
	aligned bool         // to 16 bytes, on the stack
}

// A call is a function at its entry, with what it is about to print.
type call struct {
	*machine.Machine
	seeksNewlines bool // the stream is buffered by line

	operands  []operand
	list      *variadic.Slot // of the va_list, if the operands come from one
	room      int            // that the operands need in the scratch mapping
	wouldFork bool
}

// gather reads the operands. It fails unless they are safe to read on every input of
// the path, so that the real function gets to make its memory errors.
func (c *call) gather(f function) bool {
	switch f.style {
	case text:
		return c.addString(variadic.Argument(f.first), unlimited)
	case items:
		return c.addItems()
	}
	format, ok := c.format(c.Reg(machine.ArgumentRegister(f.first)))
	conversions, isKnown := parse(format)
	if !ok || !isKnown {
		return false
	}
	arguments, ok := variadic.From(c.Machine, f.first+1)
	if f.style == listed {
		list := variadic.Argument(f.first + 1)
		c.list = &list
		arguments, ok = variadic.ListAt(c.Machine, c.Reg(machine.ArgumentRegister(f.first+1)))
	}
	for _, conversion := range conversions {
		ok = ok && c.convert(conversion, &arguments)
	}
	return ok
}

// format returns a string of which the path fixes every byte.
func (c *call) format(addr memory.Value) (string, bool) {
	var format []byte
	for addr.Sym == nil && len(format) < scratchSize {
		v, ok := c.byteAt(addr.Bits + uint64(len(format)))
		if !ok || v.Sym != nil || v.Bits == 0 {
			return string(format), ok && v.Sym == nil
		}
		format = append(format, byte(v.Bits))
	}
	return "", false
}

func (c *call) byteAt(addr uint64) (memory.Value, bool) {
	if bits, ok := c.Memory().LoadPlain(addr, 1); ok {
		return memory.Concrete(bits), true
	}
	v, ok := c.Memory().Load(addr, 1)
	return c.Settle(v), ok && !c.Memory().IsWatched(addr, 1) && !c.Memory().IsForbidden(addr, 1)
}

func (c *call) convert(conversion conversion, arguments *variadic.Cursor) bool {
	switch conversion.kind {
	case str:
		limit := conversion.limit
		if limit == byOperand {
			limit = unlimited
			if v := c.last().value; v.Sym == nil {
				limit = max(int(int32(v.Bits)), unlimited)
			}
		}
		return c.addString(arguments.Integer(), limit)
	case character:
		return c.add(arguments.Integer(), c.seeksNewlines)
	case double:
		return c.add(arguments.Double(), true)
	case longDouble:
		low, high := arguments.LongDouble()
		ok := c.add(low, true)
		c.last().aligned = true
		return ok && c.add(high, true)
	}
	return c.add(arguments.Integer(), true)
}

func (c *call) last() *operand { return &c.operands[len(c.operands)-1] }

func (c *call) add(s variadic.Slot, forksIfSymbolic bool) bool {
	const mostWithPadding = 16
	v, ok := s.Load(c.Machine)
	v = c.Settle(v)
	c.operands, c.room = append(c.operands, operand{slot: s, value: v}), c.room+mostWithPadding
	c.wouldFork = c.wouldFork || forksIfSymbolic && v.Sym != nil
	return ok
}

func (c *call) addString(s variadic.Slot, limit int) bool {
	if !c.add(s, false) || c.last().value.Sym != nil {
		return false
	}
	addr, size := c.last().value.Bits, 0
	for ; size != limit; size++ {
		v, ok := c.byteAt(addr + uint64(size))
		if !ok || size == scratchSize {
			return false
		}
		if v.Sym == nil && v.Bits == 0 {
			break
		}
		if v.Sym != nil && !c.wouldFork {
			_, known := c.Solver().Decide(c.State().Path(), c.Exprs().EqConst(v.Sym, 0))
			c.wouldFork = !known
		}
	}
	c.addContent(addr, uint64(size))
	return true
}

// addItems reads the operands of fwrite.
func (c *call) addItems() bool {
	most := uint64(1)
	for _, i := range [...]int{1, 2} {
		c.add(variadic.Argument(i), true)
		v := c.last().value
		if v.Sym != nil {
			_, v.Bits = c.Solver().Bounds(c.State().Path(), v.Sym)
		}
		most *= min(v.Bits, scratchSize)
	}
	c.add(variadic.Argument(0), false)
	addr, mem := c.last().value, c.Memory()
	if !c.wouldFork && !c.seeksNewlines || addr.Sym != nil || most >= scratchSize ||
		mem.Accessible(addr.Bits, most, memory.Read) < most || mem.IsWatched(addr.Bits, most) || mem.IsForbidden(addr.Bits, most) {
		return false
	}
	c.addContent(addr.Bits, most)
	return true
}

func (c *call) addContent(addr, size uint64) {
	if content, _ := c.Memory().Read(addr, size); !content.IsConcrete() {
		c.last().content, c.room = content, c.room+content.Len()+1
		c.wouldFork = c.wouldFork || c.seeksNewlines
	}
}

func (c *call) hasScratch() bool {
	const listSize = 64 // with padding
	r := c.Memory().RegionAt(scratchStart)
	return c.room+listSize <= scratchSize &&
		(r != nil && r.Name == scratchName || c.Memory().IsFree(scratchStart, scratchStart+scratchSize))
}

// substitute gives the function concrete operands. What the caller may read again stays as it is:
// strings are copied, and so is a va_list.
func (c *call) substitute() {
	var copies, stack []byte
	for _, o := range c.operands {
		bits := c.Sample(o.value)
		if o.content.Len() > 0 {
			bits = scratchStart + uint64(len(copies))
			for i := range o.content.Len() {
				copies = append(copies, byte(c.Sample(o.content.At(i))))
			}
			copies = append(copies, 0)
		}
		if c.list == nil {
			o.slot.Store(c.Machine, bits)
			continue
		}
		if o.aligned {
			stack = padded(stack)
		}
		stack = binary.LittleEndian.AppendUint64(stack, bits)
	}
	if c.list != nil {
		copies = padded(copies)
		stackAt := scratchStart + uint64(len(copies))
		copies = append(copies, stack...)
		c.list.Store(c.Machine, scratchStart+uint64(len(copies)))
		copies = variadic.AppendList(copies, stackAt)
	}
	if len(copies) > 0 && c.Memory().RegionAt(scratchStart) == nil {
		c.Memory().Map(memory.Region{Start: scratchStart, End: scratchStart + scratchSize, Perm: memory.Read | memory.Write, Name: scratchName})
	}
	c.Memory().Write(scratchStart, memory.Bytes{Data: copies})
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&15)...) }
