package linux

import (
	"errors"
	"math/bits"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// Offsets in struct rt_sigframe, which holds a return address, a ucontext_t and a siginfo_t.
const (
	frameContext   = 8
	frameStack     = 24
	frameRegisters = 48
	framePC        = frameRegisters + 8*16
	frameFlags     = framePC + 8
	frameSegments  = frameFlags + 8
	frameErrorCode = frameSegments + 8
	frameVector    = frameErrorCode + 8
	frameOldMask   = frameVector + 8
	frameFaultAddr = frameOldMask + 8
	frameFloats    = frameFaultAddr + 8
	frameMask      = frameRegisters + 256
	frameInfo      = frameMask + 8
	frameSize      = frameInfo + signalInfoSize
)

// Offsets in the area of FXSAVE.
const (
	floatsStatus    = 2
	floatsTags      = 4
	floatsMXCSR     = 24
	floatsMXCSRMask = 28
	floatsX87       = 32
	floatsVectors   = 160
	floatsSize      = 512
)

// A signalFrame keeps what the frame in memory has no room for: the lazy flags, the
// upper halves of the vectors and the call stack. It is immutable.
type signalFrame struct {
	addr    uint64
	context machine.Context
	flags   memory.Value // as the frame has them
}

// maxFrames bounds those of a thread, since a handler that jumps away leaves one behind.
const maxFrames = 64

// errResumed says that the call has set all the registers itself.
var errResumed = errors.New("the thread goes on elsewhere")

// eachSavedRegister visits the places of the registers in a frame and its FXSAVE area.
func eachSavedRegister(frame, floats uint64, visit func(r ir.Reg, addr, size uint64)) {
	for i, r := range [...]ir.Reg{
		ir.R8, ir.R9, ir.R10, ir.R11, ir.R12, ir.R13, ir.R14, ir.R15, ir.RDI, ir.RSI, ir.RBP, ir.RBX, ir.RDX, ir.RAX, ir.RCX, ir.RSP,
	} {
		visit(r, frame+frameRegisters+8*uint64(i), 8)
	}
	if floats == 0 {
		return
	}
	visit(ir.X87Control, floats, 2)
	visit(ir.X87Status, floats+floatsStatus, 2)
	visit(ir.MXCSR, floats+floatsMXCSR, 4)
	for i := range 8 {
		visit(ir.X87Significand(i), floats+floatsX87+16*uint64(i), 8)
		visit(ir.X87Exponent(i), floats+floatsX87+16*uint64(i)+8, 2)
	}
	for i := range 32 {
		visit(ir.Vector(i/2, i%2), floats+floatsVectors+8*uint64(i), 8)
	}
}

// x87Top returns the physical register that is st(0). FXSAVE numbers its tags physically.
func x87Top(m *machine.Machine) int { return int(m.Sample(m.Reg(ir.X87Status)) >> 11 & 7) }

// placeFrame returns where a handler's frame and FXSAVE area go.
func (t *thread) placeFrame(sp uint64, action signalAction) (frame, floats uint64, fits bool) {
	const redZone = 128
	top, isAlternate := sp-redZone, t.signalStack.holds(sp)
	if action.flags&useSignalStack != 0 && t.signalStack != nil && !isAlternate {
		top, isAlternate = t.signalStack.base+t.signalStack.size, true
	}
	floats = (top - floatsSize) &^ 63
	frame = (floats-frameSize)&^15 - 8
	return frame, floats, !isAlternate || frame > t.signalStack.base
}

// enterHandler saves the running thread, which is at pc, and starts a handler. It fails if there is no room.
func (k *Kernel) enterHandler(m *machine.Machine, pc uint64, info signalInfo, cause trap) bool {
	t, action := &k.thread, k.process.actions.of(info.signal)
	sp := m.Pin(m.Reg(ir.RSP), "symbolic stack pointer")
	frame, floats, fits := t.placeFrame(sp, action)
	size := floats + floatsSize - frame
	if !fits || action.flags&hasRestorer == 0 || !m.Memory().Write(frame, memory.Bytes{Data: make([]byte, size)}) {
		return false
	}
	saved := &signalFrame{addr: frame, context: m.SaveContext(pc), flags: m.Flags()}
	k.writeFrame(m, saved, floats, info, cause)
	t.frames = append(without(t.frames[max(0, len(t.frames)-maxFrames):], func(f *signalFrame) bool { return f.addr == frame }), saved)

	t.savedMask, t.blocked = nil, t.blocked|action.mask
	if action.flags&noDefer == 0 {
		t.blocked |= setOf(info.signal)
	}
	if action.flags&resetHandler != 0 {
		reset := action
		reset.handler = defaultHandler
		k.process.actions = k.process.actions.with(info.signal, reset)
	}
	if t.signalStack != nil && t.signalStack.flags&stackAutoDisarms != 0 {
		t.signalStack = nil
	}
	for r, value := range map[ir.Reg]uint64{
		ir.RDI: uint64(info.signal), ir.RSI: frame + frameInfo, ir.RDX: frame + frameContext, ir.RAX: 0, ir.RSP: frame, ir.Direction: 0,
	} {
		m.SetReg(r, memory.Concrete(value))
	}
	m.ResetFloatingPoint()
	m.NoteCall(action.restorer, action.handler, frame)
	m.Jump(action.handler)
	return true
}

func (k *Kernel) writeFrame(m *machine.Machine, saved *signalFrame, floats uint64, info signalInfo, cause trap) {
	const savesStackSegment, userSegments, validMXCSR = 6, 0x2b<<48 | 0x33, 0xffff
	mem, t, frame := m.Memory(), &k.thread, saved.addr
	set := func(addr, size, value uint64) { mem.Store(addr, size, memory.Concrete(value)) }
	eachSavedRegister(frame, floats, func(r ir.Reg, addr, size uint64) { mem.Store(addr, size, m.SavedReg(r)) })
	set(floats+floatsTags, 1, uint64(bits.RotateLeft8(uint8(m.Sample(m.Reg(ir.X87Tags))), x87Top(m))))
	set(floats+floatsMXCSRMask, 4, validMXCSR)

	mask, stack := t.blocked, t.signalStack.orDisabled()
	if t.savedMask != nil {
		mask = *t.savedMask
	}
	set(frame, 8, k.process.actions.of(info.signal).restorer)
	set(frame+frameContext, 8, savesStackSegment)
	mem.Write(frame+frameStack, memory.Bytes{Data: bytesOf(&stack)})
	set(frame+framePC, 8, saved.context.PC())
	mem.Store(frame+frameFlags, 8, saved.flags)
	set(frame+frameSegments, 8, userSegments)
	set(frame+frameErrorCode, 8, cause.errorCode)
	set(frame+frameVector, 8, cause.vector)
	set(frame+frameOldMask, 8, uint64(mask))
	set(frame+frameFaultAddr, 8, cause.addr)
	set(frame+frameFloats, 8, floats)
	set(frame+frameMask, 8, uint64(mask))
	mem.Write(frame+frameInfo, k.encodeSignal(m, info))
}

func (c *call) sigreturn() (uint64, error) {
	m, t := c.m, &c.thread
	frame := m.Pin(m.Reg(ir.RSP), "symbolic stack pointer") - 8
	field := func(addr, size uint64) memory.Value {
		v, _ := c.mem.Load(addr, size) // the ranges are checked below
		return v
	}
	floats := c.enumerate(field(frame+frameFloats, 8), maxValues, "address")
	if c.mem.Accessible(frame, frameInfo, memory.Read) < frameInfo || floats != 0 && c.mem.Accessible(floats, floatsSize, memory.Read) < floatsSize {
		c.next = c.force(m, c.next, signalInfo{signal: int(unix.SIGSEGV), code: sentByKernel}, trap{})
		return 0, errResumed
	}
	c.next = c.enumerate(field(frame+framePC, 8), maxValues, "address")

	if flags := field(frame+frameFlags, 8); !c.restoreContext(frame).Same(flags) {
		m.SetFlags(m.Pin(flags, "symbolic flags in a signal's frame"))
	}
	eachSavedRegister(frame, floats, func(r ir.Reg, addr, size uint64) { m.RestoreReg(r, c.widen(field(addr, size))) })
	if floats == 0 {
		m.ResetFloatingPoint()
	} else {
		m.SetReg(ir.X87Tags, memory.Concrete(uint64(bits.RotateLeft8(uint8(m.Sample(field(floats+floatsTags, 1))), -x87Top(m)))))
	}
	t.blocked = signalSet(m.Pin(field(frame+frameMask, 8), "symbolic signal mask")) &^ unstoppable
	if stack, err := load[signalStack](c, frame+frameStack); err == nil {
		_ = c.setSignalStack(stack) // Linux ignores a refusal here
	}
	m.Jump(c.next)
	return 0, errResumed
}

// restoreContext loads what was kept beside a frame, if anything, and returns the flags that were written to it.
func (c *call) restoreContext(frame uint64) memory.Value {
	for i, saved := range c.thread.frames {
		if saved.addr == frame {
			fs, gs := c.m.Reg(ir.FSBase), c.m.Reg(ir.GSBase)
			c.m.LoadContext(&saved.context)
			c.m.SetReg(ir.FSBase, fs)
			c.m.SetReg(ir.GSBase, gs)
			c.thread.frames = c.thread.frames[:i]
			return saved.flags
		}
	}
	return c.m.Flags()
}

func (c *call) widen(v memory.Value) memory.Value {
	if v.Sym == nil {
		return v
	}
	return memory.ValueOf(c.m.Exprs().ZExt(v.Sym, 64))
}
