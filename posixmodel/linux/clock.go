package linux

import (
	"errors"
	"math"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

const (
	microsecond = int64(time.Microsecond)
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
	// virtualEpoch is the time of day at which every run starts, well after its files were made.
	virtualEpoch = 1_800_000_000 * second
	bootedFor    = 1000 * second
	// A microsecond passes with each of the first quickLooks at the clock, and slowClockStep
	// with each later one, so that a loop that waits for it ends.
	quickLooks    = 1000
	slowClockStep = 100 * microsecond
	// forever is a wait that outlasts any run. Twice as much still fits beside the time of day.
	forever = 100 * 365 * 24 * 3600 * second
)

// isProcessorClock also holds for the negative numbers that name a process's or thread's clock.
func isProcessorClock(clock int) bool {
	return clock == unix.CLOCK_PROCESS_CPUTIME_ID || clock == unix.CLOCK_THREAD_CPUTIME_ID || clock < 0
}

// clockStart returns what a clock read when the run began.
func (k *Kernel) clockStart(clock int) (int64, error) {
	const descriptorClock = 3
	switch clock {
	case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_TAI:
		return k.epoch, nil
	case unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME:
		return bootedFor, nil
	}
	if owner := ^(clock >> 3); !isProcessorClock(clock) || clock < 0 && (clock&3 == descriptorClock || owner != 0 && k.findThread(owner) == nil) {
		return 0, syscall.EINVAL
	}
	return 0, nil
}

// runTime returns how far a clock has moved since the run began.
func (k *Kernel) runTime(clock int) int64 {
	if isProcessorClock(clock) {
		return k.elapsed - k.idled
	}
	return k.elapsed
}

// look is runTime for the guest's eyes.
func (c *call) look(clock int) int64 {
	c.consult(world.Clock)
	if c.looks++; c.looks <= quickLooks {
		c.elapsed += microsecond
	} else {
		c.elapsed += slowClockStep
	}
	return c.runTime(clock)
}

func (c *call) clockGettime() (uint64, error) {
	clock, addr := c.int(0), c.word(1)
	start, err := c.clockStart(clock)
	if err != nil {
		return 0, err
	}
	return 0, c.storeTime(addr, start+c.look(clock), 1)
}

func (c *call) clockGetres() (uint64, error) {
	if _, err := c.clockStart(c.int(0)); err != nil {
		return 0, err
	}
	addr := c.word(1)
	if err := storeOptional(c, addr, unix.Timespec{Nsec: 1}); err != nil || addr == 0 {
		return 0, err
	}
	c.m.MarkAmbient(addr+8, 4, machine.Clock, 1, uint64(10*millisecond))
	return 0, nil
}

func (c *call) gettimeofday() (uint64, error) {
	addr, zoneAddr := c.word(0), c.word(1)
	if now := c.epoch + c.look(unix.CLOCK_REALTIME); addr != 0 {
		if err := c.storeTime(addr, now, microsecond); err != nil {
			return 0, err
		}
	}
	return 0, storeOptional(c, zoneAddr, [2]int32{})
}

func (c *call) time() (uint64, error) {
	addr := c.word(0)
	c.m.VariesAmbient() // before the clock moves
	now := c.answer(machine.Clock, uint64((c.epoch+c.look(unix.CLOCK_REALTIME))/second), 0, latestSecond)
	if addr != 0 && !c.mem.Store(addr, 8, memory.Value{Bits: now, Sym: c.varied}) {
		return 0, syscall.EFAULT
	}
	return now, nil
}

func (c *call) times() (uint64, error) {
	const tick = second / clockTicks
	addr := c.word(0)
	ticks := c.answer(machine.Clock, uint64((bootedFor+c.elapsed)/tick), 0, latestSecond*clockTicks)
	if err := storeOptional(c, addr, unix.Tms{Utime: c.look(unix.CLOCK_PROCESS_CPUTIME_ID) / tick}); err != nil {
		return 0, err
	}
	c.markCounts(addr, 4, machine.Clock)
	return ticks, nil
}

func (c *call) getrusage() (uint64, error) {
	who, addr := c.int(0), c.word(1)
	switch {
	case addr == 0:
		return 0, syscall.EFAULT
	case who == unix.RUSAGE_CHILDREN:
		c.consult(world.Clock)
		return 0, c.storeUsage(addr, 0)
	case who == unix.RUSAGE_SELF || who == unix.RUSAGE_THREAD:
		return 0, c.storeUsage(addr, c.look(unix.CLOCK_PROCESS_CPUTIME_ID))
	}
	return 0, syscall.EINVAL
}

// duration reads seconds and then a number of units. See timeValue for symbolic ones.
func (c *call) duration(addr uint64, unit int64, setsTimer bool) (int64, error) {
	fields, err := c.loadWords(addr, 2)
	switch {
	case err != nil:
		return 0, err
	case c.isNegative(fields[0]) || !c.below(fields[1], uint64(second/unit)):
		return 0, syscall.EINVAL
	case !c.below(fields[0], uint64(forever/second)):
		return forever, nil
	}
	return c.timeValue(fields[0], second, setsTimer) + c.timeValue(fields[1], unit, setsTimer), nil
}

// timeValue returns a number of units as a time. All its values share a path, unless they may
// change the order of events. Then those on either side of the next event are sure of one.
func (c *call) timeValue(v memory.Value, unit int64, setsTimer bool) int64 {
	if v.Sym == nil || c.isAlone() && !setsTimer {
		return int64(c.m.Sample(v)) * unit
	}
	c.below(v, uint64(min(c.timeLeft(c.nextEvent())/unit+1, math.MaxInt32)))
	return int64(c.enumerate(v, maxValues, "time")) * unit
}

// deadlineAt reads a struct timespec, which is a reading of the clock if isAbsolute is set.
func (c *call) deadlineAt(addr uint64, clock int, isAbsolute bool) (int64, error) {
	start, err := c.clockStart(clock)
	if err != nil {
		return 0, err
	}
	duration, err := c.duration(addr, 1, false)
	if isAbsolute && duration < forever {
		c.reviewDeadline(addr, clock)
		duration = max(0, duration-start-c.runTime(clock))
	}
	return c.deadline(duration), err
}

// timeout reads a relative struct timespec through a pointer that may be null.
func (c *call) timeout(addr uint64) (deadline int64, err error) {
	if addr == 0 {
		return never, nil
	}
	return c.deadlineAt(addr, unix.CLOCK_MONOTONIC, false)
}

func (k *Kernel) timeLeft(deadline int64) int64 { return min(max(0, deadline-k.elapsed), forever) }

func (c *call) clockNanosleep() (uint64, error) {
	isAbsolute, leftAddr := c.int(1)&unix.TIMER_ABSTIME != 0, c.word(3)
	deadline, err := c.deadlineAt(c.word(2), c.int(0), isAbsolute)
	if err != nil {
		return 0, err
	}
	switch err = c.await(wait{deadline: deadline, onSignal: interruptible}); {
	case errors.Is(err, syscall.ETIMEDOUT):
		return 0, nil
	case errors.Is(err, syscall.EINTR) && !isAbsolute && leftAddr != 0 && c.storeTime(leftAddr, c.timeLeft(deadline), 1) != nil:
		return 0, syscall.EFAULT
	}
	return 0, err
}
