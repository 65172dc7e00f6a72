package linux

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// The sources of the kernel's ambient values, beside the machine's.
const (
	processIDs     machine.Source = "a process ID"
	hostMemory     machine.Source = "the host's memory and load"
	fileSystems    machine.Source = "the host's file systems"
	inodeNumbers   machine.Source = "an inode number"
	resourceLimits machine.Source = "a resource limit"
)

const (
	highestID      = 1<<22 - 1
	mostProcessors = 8192
	latestSecond   = 1<<33 - 1
)

// answer returns a result that is the model's choice among those from low to high. It may fork.
func (c *call) answer(source machine.Source, value, low, high uint64) uint64 {
	c.varied = c.m.Ambient(source, value, low, high).Sym
	return value
}

// markTime marks the seconds and their fraction, in the given unit, that have been stored at addr.
func (c *call) markTime(addr uint64, unit int64) {
	if addr != 0 {
		c.m.MarkAmbient(addr, 8, machine.Clock, 0, latestSecond)
		c.m.MarkAmbient(addr+8, 4, machine.Clock, 0, uint64(second/unit-1))
	}
}

// storeTime stores a reading of a clock as seconds, and their fraction in the given unit.
func (c *call) storeTime(addr uint64, nanoseconds, unit int64) error {
	err := store(c, addr, [2]int64{nanoseconds / second, nanoseconds % second / unit})
	if err == nil {
		c.markTime(addr, unit)
	}
	return err
}

// markTimeLeft marks what has been stored of a time that is running out, as seconds and a fraction in the given unit.
func (c *call) markTimeLeft(addr uint64, left, unit int64) {
	if left >= second {
		c.m.MarkAmbient(addr, 8, machine.Clock, 0, uint64(left/second))
	}
	if left >= unit {
		c.m.MarkAmbient(addr+8, 4, machine.Clock, 0, uint64(min(left, second-1)/unit))
	}
}

// reviewDeadline is shown an absolute time. If it does not come from a reading of the clock, it may or may not have passed.
func (c *call) reviewDeadline(addr uint64, clock int) {
	if !c.m.State().MayVary() || isProcessorClock(clock) {
		return
	}
	if seconds, ok := c.mem.Load(addr, 8); ok && seconds.Sym == nil && seconds.Bits != 0 && seconds.Bits < uint64(forever/second) {
		c.dependOn(machine.Clock)
	}
}

// markCounts marks fields of 64 bits that have been stored from addr on.
func (c *call) markCounts(addr uint64, count int, source machine.Source) {
	const highestCount = 1<<48 - 1
	for i := 0; i < count && addr != 0; i++ {
		c.m.MarkAmbient(addr+8*uint64(i), 8, source, 0, highestCount)
	}
}

// storeUsage stores a struct rusage, unless addr is null.
func (c *call) storeUsage(addr uint64, used int64) error {
	usage := unix.Rusage{Utime: unix.NsecToTimeval(used)}
	if err := storeOptional(c, addr, usage); err != nil || addr == 0 {
		return err
	}
	counts := unsafe.Offsetof(usage.Maxrss)
	c.markTime(addr, microsecond)
	c.markTime(addr+uint64(unsafe.Offsetof(usage.Stime)), microsecond)
	c.markCounts(addr+uint64(counts), int(unsafe.Sizeof(usage)-counts)/8, hostMemory)
	return nil
}

// A variedID is what the guest has been told for a process or thread.
type variedID struct {
	id    uint64
	value *expr.Expr
}

// givesID makes ambient the result of a call that returns the ID of a process, thread, group or session.
func givesID(run handler) handler {
	return func(c *call) (uint64, error) {
		varies := c.m.VariesAmbient()
		id, err := run(c)
		if !varies || err != nil || id == 0 {
			return id, err
		}
		c.varied = c.shownID(c.m, id).Sym
		return id, nil
	}
}

// shownID returns the ID of a process or thread for a field in memory. It is the same however the guest learns it.
func (k *Kernel) shownID(m *machine.Machine, id uint64) memory.Value {
	if id == 0 || !m.State().MayVary() {
		return memory.Concrete(id)
	}
	if i := slices.IndexFunc(k.inputs.ids, func(v variedID) bool { return v.id == id }); i >= 0 {
		return memory.ValueOf(k.inputs.ids[i].value)
	}
	shown := m.AmbientField(processIDs, id, min(id, 2), highestID)
	if shown.Sym != nil {
		k.inputs.ids = appended(k.inputs.ids, variedID{id, shown.Sym})
	}
	return shown
}

// putSender fills the two fields that tell where a signal came from.
func (k *Kernel) putSender(m *machine.Machine, r *record, offset int, info signalInfo) {
	r.set(offset, 8, info.sender)
	if info.code == sentByUser || info.code == sentToThread || info.signal == int(unix.SIGCHLD) && info.code > 0 {
		r.put(offset, 4, k.shownID(m, uint64(uint32(info.sender))))
	}
}

// AskThreadID is a hook for gettid, which musl answers from memory.
func AskThreadID(m *machine.Machine) {
	if m.VariesAmbient() {
		k := m.State().OS().(*Kernel)
		m.Return(k.shownID(m, uint64(k.thread.id)))
	}
}

// reviewLink is shown a link whose text the guest reads. Some in /proc spell out a number. realpath only passes through them.
func (c *call) reviewLink(n *vfs.Node) {
	if !n.InProc() || c.isCalledByLibc() {
		return
	}
	if text := n.Link(); text[0] >= '0' && text[0] <= '9' {
		c.dependOn(processIDs)
	} else if strings.HasPrefix(text, "pipe:") || strings.HasPrefix(text, "socket:") {
		c.dependOn(inodeNumbers)
	}
}

// recogniseID turns an argument that is an ID of givesID, or its negative, back into the model's.
func (c *call) recogniseID(v memory.Value) memory.Value {
	if v.Sym == nil || len(c.inputs.ids) == 0 || c.name == "exit" || c.name == "exit_group" {
		return v
	}
	b := c.m.Exprs()
	given := b.Extract(v.Sym, 0, 32)
	for _, known := range c.inputs.ids {
		switch id := b.Extract(known.value, 0, 32); {
		case given.Same(id):
			return memory.Concrete(known.id)
		case given.Same(b.Unary(bv.Neg, id)), given.Same(b.Sub(b.Const(0, 32), id)):
			return memory.Concrete(-known.id)
		}
	}
	return v
}

// MarkStartupRandom makes ambient the bytes of AT_RANDOM. It is for when libc has taken its guards from them.
func MarkStartupRandom(m *machine.Machine) {
	addr := m.State().OS().(*Kernel).process.randomAddr
	m.MarkAmbient(addr, 8, machine.Randomness, 0, math.MaxUint64)
	m.MarkAmbient(addr+8, 8, machine.Randomness, 0, math.MaxUint64)
}

// CountProcessors is a hook for get_nprocs, which would otherwise parse files that stand for one machine only.
func CountProcessors(m *machine.Machine) {
	if count := m.Ambient(machine.Processors, 1, 1, mostProcessors); count.Sym != nil {
		m.Return(count)
	}
}

// dependOn records that the guest has been told something that the model cannot vary. A path that
// has taken a shortcut leaves that to its twin.
func (c *call) dependOn(source machine.Source) {
	if !c.m.State().IsApproximate() {
		c.m.Gap(source.Gap())
	}
}

// AskCurrentCPU is a hook for sched_getcpu, which would otherwise read the area of rseq.
func AskCurrentCPU(m *machine.Machine) {
	if number := m.Ambient(machine.CurrentCPU, 0, 0, mostProcessors-1); number.Sym != nil {
		m.Return(number)
	}
}

// statusFields are the addresses of fields in a struct stat or statx. Zero is none.
type statusFields struct{ device, minor, number, accessed, modified, changed, born uint64 }

// markStatus makes ambient a file's device, the times that it has from the clock, and its number. The host's files are
// otherwise as they are, and stdio's look at its descriptors is its own.
func (c *call) markStatus(n *vfs.Node, a vfs.Attributes, flags int, at statusFields) {
	if !c.m.State().MayVary() || flags&unix.AT_EMPTY_PATH != 0 && c.isCalledByLibc() {
		return
	}
	if c.markDevice(a.Device, at); n.HostPath() != "" {
		return
	}
	c.markTime(at.changed, 1)
	c.markTime(at.born, 1)
	if c.isOfThisRun(n, a.Modified) {
		c.markTime(at.modified, 1)
	}
	if c.isOfThisRun(n, a.Accessed) || c.inputs.accessed&accessBit(n) != 0 {
		c.markTime(at.accessed, 1)
	}
	c.mem.Store(at.number, 4, c.shownNumber(n, a.Number))
}

// markDevice makes one change to the minor numbers of all devices, which keeps those of two file systems apart.
func (c *call) markDevice(device uint64, at statusFields) {
	const minorBits = 20
	if c.inputs.deviceChange == nil {
		c.inputs.deviceChange = c.m.AmbientChange(fileSystems, minorBits)
	}
	b, change := c.m.Exprs(), c.inputs.deviceChange
	if at.minor != 0 {
		c.mem.Store(at.minor, 4, memory.ValueOf(b.Xor(b.Const(uint64(unix.Minor(device)), 32), b.ZExt(change, 32))))
		return
	}
	aroundMajor := b.Concat(b.Extract(change, 8, minorBits-8), b.ZExt(b.Extract(change, 0, 8), 32-(minorBits-8)))
	c.mem.Store(at.device, 4, memory.ValueOf(b.Xor(b.Const(uint64(uint32(device)), 32), aroundMajor)))
}

// shownNumber returns the low half of a file's inode number, for a field in memory. One change to all
// numbers keeps those of two files apart. None becomes zero, which readdir skips.
func (c *call) shownNumber(n *vfs.Node, number uint64) memory.Value {
	if number = uint64(uint32(number)); n.HostPath() != "" || !c.m.State().MayVary() {
		return memory.Concrete(number)
	}
	if c.inputs.numberChange == nil {
		c.inputs.numberChange = c.m.AmbientChange(inodeNumbers, 32)
	}
	b, change := c.m.Exprs(), c.inputs.numberChange
	own := b.Const(number, 32)
	return memory.ValueOf(b.Select(b.Eq(own, change), own, b.Xor(own, change)))
}
