package linux

import (
	"math"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
)

const anyWaiter = math.MaxUint32

// A futexKey names a word in an address space or in a shared mapping.
type futexKey struct {
	spaceID      int
	file, offset uint64
}

// A futexWait has no bits unless its thread is queued on a futex.
type futexWait struct {
	key     futexKey
	bits    uint32
	isWoken bool
}

func (k *Kernel) futexAt(addr uint64) futexKey {
	for _, s := range k.process.shared {
		if s.start <= addr && addr < s.end {
			return futexKey{file: s.node.Number(), offset: s.offset + addr - s.start}
		}
	}
	return futexKey{spaceID: k.process.spaceID, offset: addr}
}

func (c *call) futex() (uint64, error) {
	const sleep, wake, requeue, compareAndRequeue, sleepForBits, wakeByBits, private, realTime = 0, 1, 3, 4, 9, 10, 128, 256
	addr, operation, bits := c.word(0), c.int(1), uint32(anyWaiter)
	command, clock := operation&^(private|realTime), unix.CLOCK_MONOTONIC
	if operation&realTime != 0 {
		clock = unix.CLOCK_REALTIME
	}
	if command == sleepForBits || command == wakeByBits {
		bits = uint32(c.int(5))
	}
	if addr%4 != 0 || bits == 0 {
		return 0, syscall.EINVAL
	}
	switch command {
	case sleep, sleepForBits:
		return 0, c.futexSleep(addr, bits, clock, command == sleepForBits)
	case wake, wakeByBits:
		return c.wakeFutex(addr, bits, max(1, c.int(2))), nil
	case compareAndRequeue:
		if err := c.futexHolds(addr, c.args[5]); err != nil {
			return 0, err
		}
		fallthrough
	case requeue:
		toWake, toMove, target := c.int(2), c.int(3), c.futexAt(c.word(4))
		if toWake < 0 || toMove < 0 {
			return 0, syscall.EINVAL
		}
		woken := c.wakeFutex(addr, bits, toWake)
		return woken + c.changeWaiters(addr, bits, toMove, func(w *futexWait) { w.key = target }), nil
	}
	return 0, unsupported("operation " + strconv.Itoa(command))
}

func (c *call) futexHolds(addr uint64, expected memory.Value) error {
	value, ok := c.mem.Load(addr, 4)
	b := c.m.Exprs()
	switch {
	case !ok:
		return syscall.EFAULT
	case !c.m.Branch(b.Eq(value.Expr(b, 32), c.narrow(expected, 32).Expr(b, 32))):
		return syscall.EAGAIN
	}
	return nil
}

func (c *call) futexSleep(addr uint64, bits uint32, clock int, isAbsolute bool) (err error) {
	w := wait{deadline: never, futex: futexWait{key: c.futexAt(addr), bits: bits}}
	if earlier := c.thread.wait; earlier != nil {
		if earlier.futex.isWoken {
			return nil
		}
		return c.await(*earlier)
	}
	if timeout := c.word(3); timeout != 0 {
		w.onSignal = interruptible
		if w.deadline, err = c.deadlineAt(timeout, clock, isAbsolute); err != nil {
			return err
		}
	}
	if err := c.futexHolds(addr, c.args[2]); err != nil {
		return err
	}
	return c.await(w)
}

func (k *Kernel) wakeFutex(addr uint64, bits uint32, most int) uint64 {
	return k.changeWaiters(addr, bits, most, func(w *futexWait) { *w = futexWait{isWoken: true} })
}

// changeWaiters applies change to the threads that have waited longest, and counts them.
func (k *Kernel) changeWaiters(addr uint64, bits uint32, most int, change func(*futexWait)) (count uint64) {
	key := k.futexAt(addr)
	for _, t := range k.threads {
		if count < uint64(most) && t.wait != nil && t.wait.futex.bits&bits != 0 && t.wait.futex.key == key {
			w := *t.wait
			change(&w.futex)
			k.editThread(t.id).wait = &w
			count++
		}
	}
	return count
}

// releaseThread tells those who wait for a thread of the running process, or for its locks, that it has gone.
func (k *Kernel) releaseThread(m *machine.Machine, t *thread) {
	if t.robustList != 0 {
		k.releaseRobustList(m, t)
	}
	if t.clearTID != 0 && m.Memory().Store(t.clearTID, 4, memory.Concrete(0)) {
		k.wakeFutex(t.clearTID, anyWaiter, 1)
	}
}

func (k *Kernel) releaseRobustList(m *machine.Machine, t *thread) {
	const mostLocks, hasWaiters, ownerDied = 2048, 1 << 31, 1 << 30
	read := func(addr, size uint64) uint64 {
		v, _ := m.Memory().Load(addr, size) // a bad address reads as the end of the list
		return m.Pin(v, "symbolic list of robust futexes")
	}
	head := t.robustList
	offset := read(head+8, 8)
	release := func(entry uint64) {
		if word := read(entry+offset, 4); entry != 0 && word&(ownerDied-1) == uint64(t.id) {
			m.Memory().Store(entry+offset, 4, memory.Concrete(word&hasWaiters|ownerDied))
			k.wakeFutex(entry+offset, anyWaiter, 1)
		}
	}
	for entry, count := read(head, 8)&^1, 0; entry != head && entry != 0 && count < mostLocks; count++ {
		release(entry)
		entry = read(entry, 8) &^ 1
	}
	release(read(head+16, 8) &^ 1)
}
