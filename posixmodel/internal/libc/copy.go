package libc

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// canTouch reports whether a summary may access a range itself.
func (c call) canTouch(addr, size uint64, access memory.Perm) bool {
	mem := c.Memory()
	return size <= largestCopy && mem.Accessible(addr, size, access) == size && (mem.Filler != nil || !mem.IsWatched(addr, size))
}

// copy moves size bytes and writes zeros after them, up to total.
func (c call) copy(to, from, size, total uint64) bool {
	if c.dry {
		c.touch(from, size, memory.Read)
		c.touch(to, total, memory.Write)
		return true
	}
	if !c.canTouch(from, size, memory.Read) || !c.canTouch(to, total, memory.Write) {
		return false
	}
	content, _ := c.Memory().Read(from, size)
	if total > size {
		content = memory.Join(content, memory.Bytes{Data: make([]byte, total-size)})
	}
	c.Memory().Write(to, content)
	c.Charge(total / 8)
	return true
}

// copyText is copy for a string. What comes of an overlap differs from routine to routine, so the real one runs.
func (c call) copyText(to, from, size, total uint64) bool {
	overlaps := to <= from+size && from < to+total
	return (c.dry || !overlaps) && c.copy(to, from, size, total)
}

// isPlain reports whether the first three arguments are concrete. The real routine
// then only moves bytes about, and keeps stored expressions whole.
func (c call) isPlain() bool {
	return !c.dry && !c.insists && c.argument(0).Sym == nil && c.argument(1).Sym == nil && c.argument(2).Sym == nil
}

func memmove(c call) (memory.Value, bool) {
	if c.isPlain() {
		return memory.Value{}, false
	}
	to, from := c.pointer(0), c.pointer(1)
	size := c.size(2, to, from)
	return memory.Concrete(to), c.copy(to, from, size, size)
}

func mempcpy(c call) (memory.Value, bool) {
	if c.isPlain() {
		return memory.Value{}, false
	}
	to, from := c.pointer(0), c.pointer(1)
	size := c.size(2, to, from)
	return memory.Concrete(to + size), c.copy(to, from, size, size)
}

// fortified makes the summary of a function that takes the room at its target as a fourth argument.
func fortified(plain summary) summary {
	return func(c call) (memory.Value, bool) {
		size, room := c.argument(2), c.argument(3)
		if size.Sym == nil && room.Sym == nil && size.Bits <= room.Bits || !c.Branch(c.b.Ult(room.Expr(c.b, 64), size.Expr(c.b, 64))) {
			return plain(c)
		}
		return memory.Value{}, false
	}
}

func memset(c call) (memory.Value, bool) {
	if c.isPlain() {
		return memory.Value{}, false
	}
	to, filler := c.pointer(0), c.character()
	size := c.size(2, to)
	c.touch(to, size, memory.Write)
	if c.dry || !c.canTouch(to, size, memory.Write) {
		return memory.Value{}, false
	}
	content := memory.Bytes{Data: bytes.Repeat([]byte{byte(filler.Bits)}, int(size))}
	if filler.Sym != nil {
		content.Sym = slices.Repeat([]*expr.Expr{filler.Sym}, int(size))
	}
	c.Charge(size / 8)
	return memory.Concrete(to), c.Memory().Write(to, content)
}

// copyString copies at most limit bytes of a string and a NUL, and returns where that went.
func (c call) copyString(to, limit uint64) (end uint64, ok bool) {
	from := c.pointer(1)
	n, ok := c.length(from, limit)
	return to + n, ok && c.copyText(to, from, n, n+1)
}

func strcpy(c call) (memory.Value, bool) {
	to := c.pointer(0)
	_, ok := c.copyString(to, unlimited)
	return memory.Concrete(to), ok
}

func stpcpy(c call) (memory.Value, bool) {
	end, ok := c.copyString(c.pointer(0), unlimited)
	return memory.Concrete(end), ok
}

func (c call) copyPadded() (to, end uint64, ok bool) {
	to, from := c.pointer(0), c.pointer(1)
	size := c.size(2, to)
	n, ok := c.length(from, size)
	return to, to + n, ok && c.copyText(to, from, n, size)
}

func strncpy(c call) (memory.Value, bool) {
	to, _, ok := c.copyPadded()
	return memory.Concrete(to), ok
}

func stpncpy(c call) (memory.Value, bool) {
	_, end, ok := c.copyPadded()
	return memory.Concrete(end), ok
}

func (c call) appendString(limit uint64) (memory.Value, bool) {
	to := c.pointer(0)
	n, ok := c.length(to, unlimited)
	if ok {
		_, ok = c.copyString(to+n, limit)
	}
	return memory.Concrete(to), ok
}

func strcat(c call) (memory.Value, bool) { return c.appendString(unlimited) }

func strncat(c call) (memory.Value, bool) { return c.appendString(c.size(2)) }
