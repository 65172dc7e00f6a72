package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
)

const (
	argumentRegisters = 6
	mostBytes         = 1 << 20 // that are read or written at once
)

// A Path is the path on which a hook runs. It and its values are good only until the hook returns.
type Path struct {
	set      *Set
	m        *machine.Machine
	hook     *Hook
	returned *call // for OnReturn
	journal  Journal
	changes
}

// registerNamed also returns how many of its bits the name stands for.
func registerNamed(name string) (ir.Reg, int) {
	const whole = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15"
	const halves = "eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d"
	for i, names := range [...]string{whole, halves} {
		if r := slices.Index(strings.Fields(names), strings.ToLower(name)); r >= 0 {
			return ir.Reg(r), 64 >> i
		}
	}
	panic(misuse("%+q is no register; write one of rax to r15, or eax to r15d", name))
}

// Reg returns a general register, such as "rax" or "edi", or "rip".
func (p *Path) Reg(name string) Value {
	if strings.EqualFold(name, "rip") {
		return p.Int(int64(p.m.PC()))
	}
	r, bits := registerNamed(name)
	return p.register(r).Unsigned(bits)
}

// SetReg sets a general register. A name of 32 bits clears the upper half.
func (p *Path) SetReg(name string, v Value) {
	r, bits := registerNamed(name)
	p.setRegister(r, v.Unsigned(bits))
}

func (p *Path) register(r ir.Reg) Value {
	v, isSet := p.registers[r]
	if !isSet {
		v = p.m.Reg(r)
	}
	return p.value(v, 64)
}

func (p *Path) setRegister(r ir.Reg, v Value) {
	if p.registers == nil {
		p.registers = map[ir.Reg]memory.Value{}
	}
	p.registers[r] = memory.ValueOf(v.e)
	p.journal.noteChange(p.hook)
}

// Arg returns an integer or pointer argument of the function or system call, from 0. After a return, it is what the call was given.
func (p *Path) Arg(i int) Value {
	switch c := p.returned; {
	case i >= argumentRegisters && p.hook.event != onSyscall:
		return p.ReadInt(p.stackArgument(i), 8)
	case c != nil && i >= 0:
		return p.value(p.m.Settle(c.arguments[i]), 64)
	}
	return p.register(p.argumentRegister(i))
}

// SetArg changes an argument of the function or system call.
func (p *Path) SetArg(i int, v Value) {
	switch {
	case p.returned != nil:
		panic(misuse("the function has returned, so its arguments cannot change"))
	case i >= argumentRegisters && p.hook.event != onSyscall:
		p.WriteInt(p.stackArgument(i), 8, v)
	default:
		p.setRegister(p.argumentRegister(i), v)
	}
}

func (p *Path) argumentRegister(i int) ir.Reg {
	if i < 0 || i >= argumentRegisters {
		panic(misuse("there is no argument %d; they count from 0, and a system call has six", i))
	}
	r := machine.ArgumentRegister(i)
	if r == ir.RCX && p.hook.event == onSyscall {
		return ir.R10
	}
	return r
}

func (p *Path) stackArgument(i int) Value {
	sp := p.register(ir.RSP)
	if p.returned != nil {
		sp = p.Int(int64(p.returned.sp))
	}
	return sp.Add(p.Int(8 * int64(1+i-argumentRegisters)))
}

// Address returns where the run has a variable, a place that a target could name, or an address of the program's file.
func (p *Path) Address(name string) Value {
	addr, err := p.set.addressOf(name)
	if err != nil {
		panic(misuse("%v", err))
	}
	return p.Int(int64(addr))
}

func checkSize(size, most int) {
	if size < 0 || size > most {
		panic(misuse("a size of %d; it must be from 0 to %d", size, most))
	}
}

func (p *Path) byteAt(addr uint64) Value {
	v, ok := p.bytes[addr]
	if !ok {
		if v, ok = p.m.Memory().Load(addr, 1); !ok {
			panic(gap("reads memory that is not mapped"))
		}
		v = p.m.Use(v)
	}
	p.m.Spend(8)
	return p.value(v, 8)
}

// Read returns bytes of memory. If they are not mapped, the path ends at a gap.
func (p *Path) Read(addr Value, size int) Bytes {
	checkSize(size, mostBytes)
	start, data := addr.Concrete(), make(Bytes, size)
	for i := range data {
		data[i] = p.byteAt(start + uint64(i))
	}
	return data
}

// ReadInt returns an unsigned integer of up to eight bytes.
func (p *Path) ReadInt(addr Value, size int) Value {
	checkSize(size, 8)
	return p.Read(addr, size).Int()
}

// ReadString returns the bytes before the first NUL. The path forks for each length that they can have.
func (p *Path) ReadString(addr Value) (text Bytes) {
	for start := addr.Concrete(); len(text) < mostBytes; {
		next := p.byteAt(start + uint64(len(text)))
		if !next.IsTrue() {
			return text
		}
		text = append(text, next)
	}
	panic(gap("reads a string of more than a megabyte"))
}

// Write changes bytes of memory. If they are not writable, the path ends at a gap.
func (p *Path) Write(addr Value, data Bytes) {
	checkSize(len(data), mostBytes)
	start := addr.Concrete()
	if size := uint64(len(data)); p.m.Memory().Accessible(start, size, memory.Write) < size {
		panic(gap("writes memory that is not writable"))
	}
	if len(data) == 0 {
		return
	}
	if p.bytes == nil {
		p.bytes = map[uint64]memory.Value{}
	}
	for i, v := range data {
		p.bytes[start+uint64(i)] = memory.ValueOf(p.m.Exprs().Extract(v.e, 0, 8))
	}
	p.journal.noteChange(p.hook)
}

// WriteInt writes the low bytes of a value, up to eight.
func (p *Path) WriteInt(addr Value, size int, v Value) {
	checkSize(size, 8)
	data := make(Bytes, size)
	for i := range data {
		data[i] = v.Shr(p.Int(8 * int64(i)))
	}
	p.Write(addr, data)
}

// Symbolic returns new symbolic bytes, which a case shows under the label. A path that wants more than Hook.Symbolic allows ends at a gap.
func (p *Path) Symbolic(label string, size int) Bytes {
	checkSize(size, mostBytes)
	k := guest.Kernel(p.m.State())
	first := k.SpareTaken() + p.taken
	if size > p.set.spare {
		panic(misuse("the hooks have %d symbolic bytes, so give this one symbolic=%d or more", p.set.spare, size))
	} else if first+size > p.set.spare {
		panic(gap(fmt.Sprintf("needs more than the %d symbolic bytes that the hooks have", p.set.spare)))
	}
	data := make(Bytes, size)
	for i := range data {
		data[i] = p.value(p.m.Settle(k.Spare(p.m.Exprs(), first+i)), 8)
	}
	p.taken += size
	p.Show(label, data)
	return data
}

// Assume ends the path unless a condition holds. An input that takes such a path is no case for coverage.
func (p *Path) Assume(holds bool) {
	if p.journal.HasAssumed = true; !holds {
		panic(excluded{})
	}
}

// Assert makes a finding of the path unless a condition holds. The path goes on.
func (p *Path) Assert(holds bool, message string) {
	if message = cmp.Or(message, p.hook.String()); !holds && !slices.Contains(p.assertions, message) {
		p.assertions = append(p.assertions, message)
	}
}

// Skip has the function or system call return a result at once, when the hook has returned.
func (p *Path) Skip(result Value) {
	switch p.hook.event {
	case onEntry:
		p.leave = func() { p.m.Return(memory.ValueOf(result.e)) }
	case onSyscall:
		next := p.m.Reg(ir.RCX).Bits
		p.leave = func() { p.m.Jump(next) }
	default:
		panic(misuse("only a function's entry or a system call can be skipped; elsewhere, jump or set rax"))
	}
	p.setRegister(ir.RAX, result)
}

// Jump has the path go on at an address, when the hook has returned.
func (p *Path) Jump(addr Value) {
	to := addr.Concrete()
	p.leave = func() { p.m.Jump(to) }
	p.journal.noteChange(p.hook)
}

// Show has each case print what a Value or Bytes are on its input. Anything else is printed as by fmt.Sprint.
func (p *Path) Show(label string, value any) { p.journal.show(label, fmt.Sprint(value)) }
