package linux

import (
	"cmp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/machine"
)

const (
	second = int64(time.Second)
	// virtualEpoch is the time of day at which every run starts, well after its files were made.
	virtualEpoch = 1_800_000_000 * second
	bootedFor    = 1000 * second
	// clockStep passes with each look at the clock, so that a loop that waits for it ends.
	clockStep = int64(100 * time.Microsecond)
	// forever is a wait that outlasts any run. Twice as much still fits beside the time of day.
	forever = 100 * 365 * 24 * 3600 * second
)

// sleep lets time pass. An alarm that falls due ends the sleep, and the process with it.
func (k *Kernel) sleep(m *machine.Machine, duration int64) {
	p := &k.process
	k.elapsed = min(k.elapsed+duration, forever)
	if p.alarm != 0 && p.alarm <= k.elapsed {
		p.alarm = 0
		k.raise(int(unix.SIGALRM))
		k.deliverSignals(m)
	}
	if k.elapsed == forever {
		exhaust(m, "waits for ever")
	}
}

// clockStart returns what a clock read when the run began.
func (k *Kernel) clockStart(clock int) (int64, error) {
	switch clock {
	case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_TAI:
		return k.epoch, nil
	case unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME:
		return bootedFor, nil
	case unix.CLOCK_PROCESS_CPUTIME_ID, unix.CLOCK_THREAD_CPUTIME_ID:
		return 0, nil
	}
	return 0, syscall.EINVAL
}

// tick returns the time since the run began.
func (c *call) tick() int64 {
	c.sleep(c.m, clockStep)
	return c.elapsed
}

func (c *call) clockGettime() (uint64, error) {
	addr := c.word(1)
	start, err := c.clockStart(c.int(0))
	if err != nil {
		return 0, err
	}
	return 0, store(c, addr, unix.NsecToTimespec(start+c.tick()))
}

func (c *call) clockGetres() (uint64, error) {
	if _, err := c.clockStart(c.int(0)); err != nil {
		return 0, err
	}
	return 0, storeOptional(c, c.word(1), unix.Timespec{Nsec: 1})
}

func (c *call) gettimeofday() (uint64, error) {
	addr, zoneAddr := c.word(0), c.word(1)
	if err := storeOptional(c, addr, unix.NsecToTimeval(c.epoch+c.tick())); err != nil {
		return 0, err
	}
	return 0, storeOptional(c, zoneAddr, [2]int32{})
}

func (c *call) time() (uint64, error) {
	addr := c.word(0)
	now := (c.epoch + c.tick()) / second
	return uint64(now), storeOptional(c, addr, now)
}

func (c *call) times() (uint64, error) {
	addr := c.word(0)
	const tick = second / clockTicks
	elapsed := c.tick()
	return uint64((bootedFor + elapsed) / tick), storeOptional(c, addr, unix.Tms{Utime: elapsed / tick})
}

func (c *call) getrusage() (uint64, error) {
	who, addr := c.int(0), c.word(1)
	switch who {
	case unix.RUSAGE_CHILDREN:
		return 0, store(c, addr, unix.Rusage{})
	case unix.RUSAGE_SELF, unix.RUSAGE_THREAD:
		return 0, store(c, addr, unix.Rusage{Utime: unix.NsecToTimeval(c.tick())})
	}
	return 0, syscall.EINVAL
}

// duration reads a struct timespec. All valid values of a symbolic one share a path.
func (c *call) duration(addr uint64) (int64, error) {
	fields, err := c.loadWords(addr, 2)
	switch {
	case err != nil:
		return 0, err
	case c.isNegative(fields[0]) || !c.below(fields[1], uint64(second)):
		return 0, syscall.EINVAL
	case !c.below(fields[0], uint64(forever/second)):
		return forever, nil
	}
	return int64(c.m.Sample(fields[0]))*second + int64(c.m.Sample(fields[1])), nil
}

// sleepOn waits for the time at addr, which is a reading of the clock if isAbsolute is set.
func (c *call) sleepOn(clock int, isAbsolute bool, addr uint64) error {
	start, err := c.clockStart(clock)
	if err != nil {
		return err
	}
	duration, err := c.duration(addr)
	if err != nil {
		return err
	}
	if isAbsolute && duration < forever {
		duration = max(0, duration-start-c.elapsed)
	}
	c.sleep(c.m, duration)
	return nil
}

func (c *call) clockNanosleep() (uint64, error) {
	return 0, c.sleepOn(c.int(0), c.int(1)&unix.TIMER_ABSTIME != 0, c.word(2))
}

func (c *call) pause() (uint64, error) {
	c.sleep(c.m, forever)
	return 0, syscall.EINTR
}

func (c *call) alarm() (uint64, error) {
	seconds := min(int64(uint32(c.int(0))), forever/second)
	p := &c.process
	var left int64
	if p.alarm != 0 {
		left = max(1, (p.alarm-c.elapsed+second/2)/second)
	}
	if p.alarm = 0; seconds != 0 {
		p.alarm = c.elapsed + seconds*second
	}
	return uint64(left), nil
}

// futex serves a lone thread: there is nobody to wake, and nobody who would wake it.
func (c *call) futex() (uint64, error) {
	const wait, wake, waitBitset, wakeBitset, private, realTime = 0, 1, 9, 10, 128, 256
	addr, operation := c.word(0), c.int(1)
	command := operation &^ (private | realTime)
	switch {
	case addr%4 != 0:
		return 0, syscall.EINVAL
	case command == wake || command == wakeBitset:
		return 0, nil
	case command != wait && command != waitBitset:
		return 0, unsupported("an operation other than wait and wake")
	}
	value, ok := c.mem.Load(addr, 4)
	if !ok {
		return 0, syscall.EFAULT
	}
	if !c.equals(value, uint64(uint32(c.int(2)))) {
		return 0, syscall.EAGAIN
	}
	clock, timeout := unix.CLOCK_MONOTONIC, c.word(3)
	if operation&realTime != 0 {
		clock = unix.CLOCK_REALTIME
	}
	if timeout == 0 {
		return c.pause()
	}
	return 0, cmp.Or(c.sleepOn(clock, command == waitBitset, timeout), error(syscall.ETIMEDOUT))
}
