package linux

import (
	"math"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

const counterSize = 8

// openEventFile opens a file that has no name and no type, with the flags that all of them take.
func (c *call) openEventFile(d driver, flags int) (uint64, error) {
	if flags&^(unix.O_CLOEXEC|unix.O_NONBLOCK) != 0 {
		return 0, syscall.EINVAL
	}
	return c.openNew(openFile{node: c.fs.Unnamed(0o600, memory.Bytes{}), driver: d, flags: flags | unix.O_RDWR})
}

func counterBytes(count uint64) memory.Bytes { return memory.Bytes{Data: le.AppendUint64(nil, count)} }

// An eventCounter drives an eventfd.
type eventCounter struct {
	inert
	count       uint64
	isSemaphore bool
	changes     int
}

func (c *call) eventfd() (uint64, error) {
	flags := c.int(1)
	return c.openEventFile(eventCounter{count: uint64(uint32(c.int(0))), isSemaphore: flags&unix.EFD_SEMAPHORE != 0}, flags&^unix.EFD_SEMAPHORE)
}

func (e eventCounter) set(c *call, f *openFile, count uint64) {
	e.count, e.changes = count, e.changes+1
	c.change(f).driver = e
}

func (e eventCounter) read(c *call, f *openFile, _ position, size int64) (memory.Bytes, error) {
	taken := e.count
	switch {
	case size < counterSize:
		return memory.Bytes{}, syscall.EINVAL
	case taken == 0:
		return memory.Bytes{}, c.awaitInput(f)
	case e.isSemaphore:
		taken = 1
	}
	e.set(c, f, e.count-taken)
	return counterBytes(taken), nil
}

func (e eventCounter) write(c *call, f *openFile, _ position, data memory.Bytes) (int64, error) {
	if data.Len() != counterSize {
		return 0, syscall.EINVAL
	}
	switch added := le.Uint64(c.pinBytes(data, false, "count")); {
	case added == math.MaxUint64:
		return 0, syscall.EINVAL
	case added < math.MaxUint64-e.count:
		e.set(c, f, e.count+added)
		return counterSize, nil
	case f.flags&unix.O_NONBLOCK != 0:
		return 0, syscall.EAGAIN
	}
	watched := interestIn(f, 0)
	return 0, c.await(wait{deadline: never, ready: func(k *Kernel) bool { return watched.activity(k) != e.changes }})
}

func (e eventCounter) ready(*Kernel, *openFile) (events int16) {
	if e.count > 0 {
		events |= unix.POLLIN
	}
	if e.count < math.MaxUint64-1 {
		events |= unix.POLLOUT
	}
	return events
}

func (e eventCounter) activity(*Kernel) int { return e.changes }

// A timerFile drives a timerfd.
type timerFile struct {
	inert
	countdown
	clock int
}

func (c *call) timerfdCreate() (uint64, error) {
	clock := c.int(0)
	if _, err := c.clockStart(clock); err != nil || isProcessorClock(clock) {
		return 0, syscall.EINVAL
	}
	return c.openEventFile(timerFile{clock: clock}, c.int(1))
}

func (c *call) timerfdSettime(f *openFile) (_ uint64, err error) {
	t, ok := f.driver.(timerFile)
	if !ok {
		return 0, syscall.EINVAL
	}
	old, oldAddr := t.setting(c.elapsed), c.word(3)
	if t.countdown, err = c.loadCountdown(c.word(2), 1, t.clock, c.int(1)&unix.TFD_TIMER_ABSTIME != 0); err != nil {
		return 0, err
	}
	if c.change(f).driver = t; t.isArmed {
		c.noteHazard(racyTimer)
	}
	return 0, c.storeOldSetting(oldAddr, old, 1)
}

func (c *call) timerfdGettime(f *openFile) (uint64, error) {
	t, ok := f.driver.(timerFile)
	if !ok {
		return 0, syscall.EINVAL
	}
	return 0, c.storeSetting(c.word(1), t.setting(c.elapsed), 1)
}

func (t timerFile) read(c *call, f *openFile, _ position, size int64) (memory.Bytes, error) {
	count := t.expire(c.elapsed)
	switch {
	case size < counterSize:
		return memory.Bytes{}, syscall.EINVAL
	case count == 0:
		return memory.Bytes{}, c.awaitInput(f)
	}
	c.change(f).driver = t
	return counterBytes(uint64(count)), nil
}

func (t timerFile) ready(k *Kernel, _ *openFile) int16 {
	if t.expire(k.elapsed) == 0 {
		return 0
	}
	return unix.POLLIN
}

func (t timerFile) activity(*Kernel) int { return int(t.due) }

// A signalFile drives a signalfd.
type signalFile struct {
	inert
	signals   signalSet
	isPending func(*Kernel) bool
	thread    int // whose signals poll sees
}

func (c *call) signalfd() (uint64, error) {
	flags := c.int(3)
	signals, err := c.loadSignals(c.word(1), c.word(2))
	if err != nil {
		return 0, err
	}
	d := &signalFile{signals: signals, isPending: c.anyPending(signals), thread: c.thread.id}
	if c.int(0) == -1 {
		return c.openEventFile(d, flags)
	}
	f, err := c.file(0)
	if err != nil {
		return 0, err
	}
	if _, ok := f.driver.(*signalFile); !ok {
		return 0, syscall.EINVAL
	}
	c.change(f).driver = d
	return uint64(c.int(0)), nil
}

func (s *signalFile) read(c *call, f *openFile, _ position, size int64) (memory.Bytes, error) {
	pending := c.pendingSignals() & s.signals
	switch {
	case size < signalInfoSize:
		return memory.Bytes{}, syscall.EINVAL
	case pending == 0 && f.flags&unix.O_NONBLOCK != 0:
		return memory.Bytes{}, syscall.EAGAIN
	case pending == 0:
		return memory.Bytes{}, c.await(wait{ready: c.anyPending(s.signals), deadline: never})
	}
	var records []memory.Bytes
	for ; pending != 0 && size >= signalInfoSize; pending, size = c.pendingSignals()&s.signals, size-signalInfoSize {
		records = append(records, c.signalRecord(c.take(c.firstOf(pending))))
	}
	return memory.Join(records...), nil
}

// signalRecord returns a struct signalfd_siginfo.
func (c *call) signalRecord(info signalInfo) memory.Bytes {
	const sender, status, value = 12, 40, 44
	r := newRecord(c.m, signalInfoSize)
	r.set(0, 4, uint64(info.signal))
	r.set(8, 4, uint64(info.code))
	c.putSender(c.m, r, sender, info)
	if info.code > 0 {
		r.put(status, 4, info.value)
	} else {
		r.put(value, 4, info.value)
		r.put(value+4, 8, info.value)
	}
	return r.Bytes
}

func (s *signalFile) ready(k *Kernel, _ *openFile) int16 {
	if s.isPending(k) {
		return unix.POLLIN
	}
	return 0
}
