package libc

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// Streams holds the addresses of glibc's stdin, __underflow and __libc_single_threaded, or zeros.
type Streams struct{ Stdin, Underflow, SingleThreaded uint64 }

// The fields of glibc's FILE, and the flags under which its buffer is not simply the text to come.
const (
	fileFlags, fileNext, fileEnd, fileOrientation = 0, 8, 16, 192

	noReads, endSeen, errorSeen, inBackup, isPutting = 0x4, 0x10, 0x20, 0x100, 0x800
)

// Scanners returns the hooks that stand in for scanf and its kin, by name.
func (s Streams) Scanners() map[string]machine.Hook {
	return map[string]machine.Hook{
		"sscanf": summary(sscanf).hook,
		"scanf":  func(m *machine.Machine) { s.scan(call{Machine: m, b: m.Exprs()}, 0) },
		"fscanf": func(m *machine.Machine) { s.scan(call{Machine: m, b: m.Exprs()}, 1) },
	}
}

// scan matches the format, which is the given argument, with what a stream has in its buffer.
func (s Streams) scan(c call, formatAt int) {
	const longestLikely = 32
	sp := c.Reg(ir.RSP)
	if sp.Sym != nil || c.resumeScan(sp.Bits) {
		return
	}
	isPlain := true
	field := func(addr, size uint64) uint64 {
		bits, ok := c.Memory().LoadPlain(addr, size)
		isPlain = isPlain && ok
		return bits
	}
	file := c.argument(0)
	if formatAt == 0 {
		file = memory.Concrete(field(s.Stdin, 8))
	}
	if file.Sym != nil || field(s.SingleThreaded, 1) == 0 { // the stream is not locked
		return
	}
	flags, orientation := field(file.Bits+fileFlags, 4), int32(field(file.Bits+fileOrientation, 4))
	next, end := field(file.Bits+fileNext, 8), field(file.Bits+fileEnd, 8)
	if !isPlain || flags&(noReads|endSeen|errorSeen|inBackup|isPutting) != 0 || orientation > 0 {
		return
	}
	directives, ok := c.scanFormat(formatAt)
	switch {
	case !ok:
	case next >= end:
		if first := slices.IndexFunc(directives, func(d directive) bool { return d.verb != ' ' }); first >= 0 && directives[first].verb != 'n' {
			c.refill(file.Bits, s.Underflow, sp.Bits)
		}
	case orientation < 0 && uint64(len(c.Memory().PlainRun(next))) < min(end-next, longestLikely):
		summary(func(c call) (memory.Value, bool) {
			text := scanner{numeral: numeral{call: c, at: next}, start: next, end: end}
			count, ok := text.run(directives, formatAt)
			return count, ok && c.Memory().Store(file.Bits+fileNext, 8, memory.Concrete(text.at))
		}).hook(c.Machine)
	}
}

// refillMark is no address, so it tells a return from refill's call apart from a call by the program.
const refillMark = 0x5ca9f5ca9f5ca9f0

// refill calls the function that fills an empty buffer, with the arguments kept on the stack. That returns to the running hook.
func (c call) refill(file, underflow, sp uint64) {
	frame := []memory.Value{memory.Concrete(c.PC()), memory.Concrete(refillMark)}
	for _, r := range ir.ArgumentRegisters() {
		frame = append(frame, c.Reg(r))
	}
	size := 8 * uint64(len(frame))
	if sp -= size; !c.canTouch(sp, size, memory.Write) {
		return
	}
	for i, v := range frame {
		c.Memory().Store(sp+8*uint64(i), 8, v)
	}
	c.SetReg(ir.RSP, memory.Concrete(sp))
	c.SetReg(ir.RDI, memory.Concrete(file))
	c.NoteCall(c.PC(), underflow, sp)
	c.Jump(underflow)
}

// resumeScan reports whether refill's call has returned. It then starts the routine again, or ends it if there is no text.
func (c call) resumeScan(sp uint64) bool {
	const endOfFile = 0xffffffff
	if mark, _ := c.Memory().LoadPlain(sp, 8); mark != refillMark {
		return false
	}
	for _, r := range ir.ArgumentRegisters() {
		sp += 8
		v, _ := c.Memory().Load(sp, 8)
		c.SetReg(r, v)
	}
	c.SetReg(ir.RSP, memory.Concrete(sp+8))
	if result := c.Reg(ir.RAX); result.Sym == nil && uint32(result.Bits) == endOfFile {
		c.Return(memory.Concrete(endOfFile))
	} else {
		c.Jump(c.PC())
	}
	return true
}
