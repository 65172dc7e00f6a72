// Package libc holds summaries of the C library's string and memory functions.
//
// The real routines are vector code, which on symbolic bytes forks on
// alignment and makes poor constraints. A summary states the same result
// directly. It is never needed for a right answer: whenever it meets memory
// that it cannot read or write it steps aside, and the real routine faults.
package libc

import (
	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memory"
)

// A summary computes a function's result. If it fails it has changed no memory.
type summary func(c call) (result memory.Value, ok bool)

// A routine is a summary with the names that it stands for.
type routine struct {
	names []string
	run   summary
}

var routines = [...]routine{
	{[]string{"strlen"}, strlen},
	{[]string{"strnlen"}, strnlen},
	{[]string{"strcmp"}, strcmp},
	{[]string{"strncmp"}, strncmp},
	{[]string{"memcmp", "bcmp", "__memcmpeq"}, memcmp},
	{[]string{"strchr"}, strchr},
	{[]string{"strchrnul"}, strchrnul},
	{[]string{"strrchr"}, strrchr},
	{[]string{"memchr"}, memchr},
	{[]string{"rawmemchr"}, rawmemchr},
	{[]string{"memrchr"}, memrchr},
	{[]string{"strspn"}, strspn},
	{[]string{"strcspn"}, strcspn},
	{[]string{"strpbrk"}, strpbrk},
	{[]string{"strstr"}, strstr},
	{[]string{"strcpy"}, strcpy},
	{[]string{"stpcpy"}, stpcpy},
	{[]string{"strncpy"}, strncpy},
	{[]string{"stpncpy"}, stpncpy},
	{[]string{"strcat"}, strcat},
	{[]string{"strncat"}, strncat},
	{[]string{"memmove", "memcpy"}, memmove},
	{[]string{"mempcpy"}, mempcpy},
	{[]string{"memset"}, memset},
}

// Names returns the functions that have a summary.
func Names() []string {
	var names []string
	for _, r := range routines {
		names = append(names, r.names...)
	}
	return names
}

// Summary returns the hook for the entry of a function that Names lists.
func Summary(name string) machine.Hook {
	for _, r := range routines {
		for _, candidate := range r.names {
			if candidate == name {
				return r.hook
			}
		}
	}
	return nil
}

func (r routine) hook(m *machine.Machine) {
	const typicalInstructions = 30
	if result, ok := r.run(call{m, m.Exprs()}); ok {
		m.Charge(typicalInstructions)
		m.Return(result)
	}
}

// A call is one use of a summary.
type call struct {
	*machine.Machine
	b *expr.Builder
}

// How many values of a symbolic argument get a path each.
const (
	maxPointers = 64
	maxSizes    = 64
)

const unlimited = ^uint64(0)

func (c call) argument(i int) memory.Value { return c.Reg(machine.ArgumentRegister(i)) }

func (c call) pointer(i int) uint64 {
	return c.Enumerate(c.AsPointer(c.argument(i)), maxPointers, "symbolic pointer passed to a string function")
}

func (c call) size(i int) uint64 {
	return c.Enumerate(c.argument(i), maxSizes, "symbolic size passed to a string function")
}

// character returns the low byte of an argument.
func (c call) character(i int) memory.Value {
	v := c.argument(i)
	if v.Sym == nil {
		return memory.Concrete(v.Bits & 0xff)
	}
	return c.Settle(memory.ValueOf(c.b.Extract(v.Sym, 0, 8)))
}

// byteAt reads one byte. It leaves watched memory to the real routine.
func (c call) byteAt(addr uint64) (memory.Value, bool) {
	if bits, ok := c.Memory().LoadPlain(addr, 1); ok {
		return memory.Concrete(bits), true
	}
	v, ok := c.Memory().Load(addr, 1)
	return c.Settle(v), ok && !c.Memory().IsWatched(addr, 1)
}

// same forks on whether two bytes are equal.
func (c call) same(x, y memory.Value) bool {
	if x.Sym == nil && y.Sym == nil {
		return x.Bits == y.Bits
	}
	return c.Branch(c.b.Eq(x.Expr(c.b, 8), y.Expr(c.b, 8)))
}

func (c call) isNUL(x memory.Value) bool { return c.same(x, memory.Concrete(0)) }

// scan returns the index of the first of limit bytes at addr that stops it, or limit.
func (c call) scan(addr, limit uint64, stops func(memory.Value) bool) (index uint64, ok bool) {
	for ; index < limit; index++ {
		v, ok := c.byteAt(addr + index)
		if !ok {
			return 0, false
		}
		if stops(v) {
			break
		}
	}
	c.Charge(index)
	return index, true
}

func (c call) length(addr, limit uint64) (uint64, bool) { return c.scan(addr, limit, c.isNUL) }

// text returns the string at addr without its NUL, if all of it is concrete.
func (c call) text(addr uint64) ([]byte, bool) {
	var text []byte
	concrete := true
	_, ok := c.scan(addr, unlimited, func(v memory.Value) bool {
		if concrete = v.Sym == nil; !concrete || v.Bits == 0 {
			return true
		}
		text = append(text, byte(v.Bits))
		return false
	})
	return text, ok && concrete
}
