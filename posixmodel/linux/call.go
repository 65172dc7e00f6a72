package linux

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// How many values of a symbolic operand get a path each. Beyond that there is a gap.
const (
	maxValues  = 16
	maxLengths = 128
)

// A call is a system call in progress. It is used again, so nothing may hold on to it.
//
// Reading an argument can fork, and the other side starts the call again. So a
// handler reads all the arguments that it needs before it changes anything.
type call struct {
	*Kernel
	m    *machine.Machine
	mem  *memory.MMU
	name string
	args [6]memory.Value

	next   uint64 // where the thread goes on
	yields bool
	log    *callLog   // nil unless races are being detected
	varied *expr.Expr // the result, if it is ambient or depends on the length of a tapped file
	sought pathName   // the last path that it read
}

// A handler returns the result of a call, or a syscall.Errno, an unsupported or a wait.
type handler func(c *call) (uint64, error)

// An unsupported ends the path at a gap. It names what the model lacks.
type unsupported string

func (u unsupported) Error() string { return string(u) }

// Syscall implements machine.OS.
func (k *Kernel) Syscall(m *machine.Machine) {
	if k.Tap != nil && !k.tap.isUsed && k.Tap.BeforeCall != nil {
		defer k.awaitTap(m)()
	}
	c := k.newCall(m)
	defer c.recycle()
	number := uint32(m.Enumerate(c.narrow(m.Reg(ir.RAX), 32), maxValues, "symbolic system call number"))
	if int(number) >= len(dispatch) || dispatch[number] == nil {
		if isUnassigned(number) {
			c.finish(0, syscall.ENOSYS)
		} else {
			m.Abandon("unknown system call " + callName(number))
		}
		return
	}
	c.name = dispatch[number].name
	if l := c.listener(); l != nil {
		l.Called(m, c.name)
	}
	for i, r := range [...]ir.Reg{ir.RDI, ir.RSI, ir.RDX, ir.R10, ir.R8, ir.R9} {
		if i < dispatch[number].arity {
			c.args[i] = c.recogniseID(m.Need(m.Reg(r)))
		}
	}
	k.fs.Now, k.fs.Decider = k.epoch+k.elapsed, m
	k.glimpse = nil
	c.chargeTables()
	k.syncShared(c.mem, atEachCall)
	if k.thread.caught != nil {
		c.followCaughtFault()
	}
	result, err := c.perform(dispatch[number].run)
	k.inputs.failures.countUse()
	if k.isServing() {
		c.notePoll(uint64(number), result, err)
	}
	c.finish(result, err)
}

func (k *Kernel) newCall(m *machine.Machine) *call {
	c, ok := k.host.calls.Get().(*call)
	if !ok {
		c = new(call)
	}
	c.Kernel, c.m, c.mem, c.next = k, m, m.Memory(), m.Reg(ir.RCX).Bits
	return c
}

func (c *call) recycle() {
	pool := &c.host.calls
	*c = call{}
	pool.Put(c)
}

// perform runs a handler, unless the input makes the call fail.
func (c *call) perform(run handler) (uint64, error) {
	if c.thread.wait == nil {
		if errno, injected := c.injectedFailure(); injected {
			return 0, errno
		}
	}
	if c.detects() {
		run = watched(run)
	}
	result, err := run(c)
	c.review(result, err)
	return result, err
}

// chargeTables counts the work of searching and copying the kernel's tables, once they are long.
func (c *call) chargeTables() {
	const many, workPerEntry = 128, 16
	if entries := len(c.open) + len(c.threads) + len(c.process.timers) + len(c.locks) + len(c.mem.Regions()); entries > many {
		c.m.Spend(workPerEntry * uint64(entries))
	}
}

// finish hands the thread what its handler returned, and leaves the kernel.
func (c *call) finish(result uint64, err error) {
	c.thread.wait = nil
	switch outcome := err.(type) { //nolint:errorlint // handlers wrap none of these
	case nil:
		c.restoreMask()
		c.m.SetReg(ir.RAX, memory.Value{Bits: result, Sym: c.varied})
	case *wait:
		c.classifyWait(outcome)
		c.thread.wait, c.next = outcome, c.m.PC()
	default:
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			c.m.SetReg(ir.RAX, memory.Concrete(-uint64(errno)))
		} else if errors.Is(err, errRestart) {
			c.next = c.m.PC()
			c.m.Jump(c.next)
		} else if !errors.Is(err, errResumed) {
			c.m.Abandon(fmt.Sprintf("unsupported use of %s: %v", c.name, err))
		}
	}
	c.syncShared(c.mem, atEachCall)
	if c.yields {
		c.next, _ = c.rotate(c.m, c.next)
	}
	c.proceed(c.m, c.next)
}

// with makes a handler of an older call from that of its successor. Each operand
// of the successor is an argument of the older call, or a constant.
func with(run handler, operands ...operand) handler {
	return func(c *call) (uint64, error) {
		var args [6]memory.Value
		for i, pick := range operands {
			args[i] = pick(c)
		}
		c.args = args
		return run(c)
	}
}

type operand func(c *call) memory.Value

func arg(i int) operand { return func(c *call) memory.Value { return c.args[i] } }

func fixed(value int64) operand {
	return func(*call) memory.Value { return memory.Concrete(uint64(value)) }
}

func returns(result uint64) handler { return func(*call) (uint64, error) { return result, nil } }

// needsPrivilege is the handler of a call that an ordinary user may not make.
func needsPrivilege(*call) (uint64, error) { return 0, syscall.EPERM }

// narrow returns the low bits of v.
func (c *call) narrow(v memory.Value, width uint8) memory.Value {
	if v.Sym == nil {
		return memory.Concrete(v.Bits & (1<<width - 1))
	}
	return memory.ValueOf(c.m.Exprs().Extract(v.Sym, 0, width))
}

// enumerate gives each value of v a path.
func (c *call) enumerate(v memory.Value, limit int, what string) uint64 {
	if v.Sym == nil {
		return v.Bits
	}
	return c.m.Enumerate(v, limit, "symbolic "+what+" in "+c.name)
}

// below branches on whether v is less than an unsigned limit that fits its width.
func (c *call) below(v memory.Value, limit uint64) bool {
	if v.Sym == nil {
		return v.Bits < limit
	}
	b := c.m.Exprs()
	return c.m.Branch(b.Ult(v.Sym, b.Const(limit, v.Sym.Width())))
}

// equals branches on whether v has a value that fits its width.
func (c *call) equals(v memory.Value, value uint64) bool {
	if v.Sym == nil {
		return v.Bits == value
	}
	return c.m.Branch(c.m.Exprs().EqConst(v.Sym, value))
}

func (c *call) isNegative(v memory.Value) bool { return !c.below(v, 1<<63) }

// word returns an argument of 64 bits.
func (c *call) word(i int) uint64 { return c.enumerate(c.args[i], maxValues, "argument") }

// int returns an argument of C's type int.
func (c *call) int(i int) int {
	return int(int32(c.enumerate(c.narrow(c.args[i], 32), maxValues, "argument")))
}

// length returns v, or limit if that is less. All values from limit on share a path.
func (c *call) length(v memory.Value, limit uint64) uint64 {
	if !c.below(v, limit) {
		return limit
	}
	return c.enumerate(v, maxLengths, "length")
}

// pinBytes fixes bytes to the witness's, with one gap if that may lose paths.
// It stops after a NUL if asked to.
func (c *call) pinBytes(data memory.Bytes, toNUL bool, what string) []byte {
	if data.Sym == nil && !toNUL {
		return slices.Clone(data.Data)
	}
	pinned, lost := make([]byte, 0, data.Len()), false
	for i := range data.Len() {
		v := c.m.Use(data.At(i))
		value := c.m.Sample(v)
		if v.Sym != nil {
			c.m.Assume(c.m.Exprs().EqConst(v.Sym, value))
			lost = true
		}
		if value == 0 && toNUL {
			break
		}
		pinned = append(pinned, byte(value))
	}
	if lost {
		c.m.Gap("symbolic " + what + " in " + c.name)
	}
	return pinned
}

// bytesOf returns the memory of a structure that is laid out as the guest's.
func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// load reads a structure from the guest, and pins what is symbolic in it.
func load[T any](c *call, addr uint64) (value T, err error) {
	data, ok := c.mem.Read(addr, uint64(unsafe.Sizeof(value)))
	if !ok {
		return value, syscall.EFAULT
	}
	if !data.IsConcrete() {
		data.Data = c.pinBytes(data, false, "structure")
	}
	copy(bytesOf(&value), data.Data)
	return value, nil
}

// loadWords reads the 64-bit fields of a structure, which stay symbolic.
func (c *call) loadWords(addr uint64, count int) ([]memory.Value, error) {
	words := make([]memory.Value, count)
	for i := range words {
		var ok bool
		if words[i], ok = c.mem.Load(addr+8*uint64(i), 8); !ok {
			return nil, syscall.EFAULT
		}
	}
	return words, nil
}

func store[T any](c *call, addr uint64, value T) error { return c.storeBytes(addr, bytesOf(&value)) }

// storeOptional is like store for a pointer that may be null.
func storeOptional[T any](c *call, addr uint64, value T) error {
	if addr == 0 {
		return nil
	}
	return store(c, addr, value)
}

func (c *call) storeBytes(addr uint64, data []byte) error {
	return c.storeData(addr, memory.Bytes{Data: data})
}

// storeData is like storeBytes for bytes that may be symbolic.
func (c *call) storeData(addr uint64, data memory.Bytes) error {
	if !c.mem.Write(addr, data) {
		return syscall.EFAULT
	}
	return nil
}

// exhaust ends a path that would go on, or wait, beyond the guest's limits.
func exhaust(m *machine.Machine, reason string) {
	m.Finish(machine.End{Kind: machine.Exhausted, Reason: reason})
}

// isByte returns the condition that a byte has a value.
func isByte(b *expr.Builder, v memory.Value, value byte) *expr.Expr {
	return b.EqConst(v.Expr(b, 8), uint64(value))
}
