package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

// A countdown falls due at a time on the virtual clock, and perhaps at intervals after.
type countdown struct {
	due, interval int64
	isArmed       bool
}

// expire returns how often the countdown has fallen due by now, and moves it on.
func (d *countdown) expire(now int64) int64 {
	switch {
	case !d.isArmed || d.due > now:
		return 0
	case d.interval == 0:
		d.isArmed = false
		return 1
	}
	count := 1 + (now-d.due)/d.interval
	d.due += count * d.interval
	return count
}

// setting returns the interval and the time left, as getitimer and its kin order them.
func (d countdown) setting(now int64) [2]int64 {
	if d.expire(now); !d.isArmed {
		return [2]int64{}
	}
	return [2]int64{d.interval, d.due - now}
}

// storeSetting stores a struct itimerspec, or with a unit of a microsecond a struct itimerval.
func (c *call) storeSetting(addr uint64, setting [2]int64, unit int64) error {
	interval, left := setting[0], (setting[1]+unit-1)/unit*unit
	err := store(c, addr, [4]int64{interval / second, interval % second / unit, left / second, left % second / unit})
	if err == nil {
		c.markTimeLeft(addr+16, left, unit)
	}
	return err
}

// storeOldSetting is storeSetting for a pointer that may be null.
func (c *call) storeOldSetting(addr uint64, setting [2]int64, unit int64) error {
	if addr == 0 {
		return nil
	}
	return c.storeSetting(addr, setting, unit)
}

// loadCountdown reads a struct itimerspec, or with a unit of a microsecond a struct itimerval.
func (c *call) loadCountdown(addr uint64, unit int64, clock int, isAbsolute bool) (d countdown, err error) {
	if d.interval, err = c.duration(addr, unit, true); err != nil {
		return d, err
	}
	d.due, err = c.duration(addr+16, unit, true)
	d.isArmed = d.due != 0
	if start, _ := c.clockStart(clock); isAbsolute { // the clock was checked when the timer was made
		c.reviewDeadline(addr+16, clock)
		d.due -= start
	} else {
		d.due += c.runTime(clock)
	}
	return d, err
}

// A timer sends a signal. Those of setitimer have negative numbers.
type timer struct {
	countdown
	id, clock int
	thread    int // or zero for the whole process
	info      signalInfo
	overruns  int64
}

func (k *Kernel) expireTimers() {
	for p := range k.allProcesses {
		for i, t := range p.timers {
			k.noteTimer(p, t)
			if count := t.expire(k.runTime(t.clock)); count > 0 {
				t.overruns = count - 1
				edited := k.editProcess(p.id)
				edited.timers = replaced(edited.timers, i, t)
				k.fire(edited, t)
			}
		}
	}
}

func (k *Kernel) fire(p *process, t timer) {
	if k.isUnheard(p, t) {
		return
	}
	if t.id >= 0 {
		t.info.sender = uint64(t.id) | uint64(t.overruns)<<32
	}
	if t.thread != 0 {
		k.signalThread(t.thread, t.info)
	} else {
		k.signalProcess(p.id, t.info)
	}
}

// isUnheard reports whether it makes no difference now that a timer falls due.
func (k *Kernel) isUnheard(p *process, t timer) bool {
	pending := p.pending
	if t.thread != 0 {
		target := k.findThread(t.thread)
		if target == nil {
			return true
		}
		pending = target.pending
	}
	return t.info.signal == 0 || p.actions.of(t.info.signal).handler == ignoreHandler || slices.ContainsFunc(pending, func(info signalInfo) bool {
		return info.signal == t.info.signal && (info.signal < firstRealTime || info.code == sentByTimer && int(uint32(info.sender)) == t.id)
	})
}

// nextTimer returns when a timer next does something while no thread runs.
func (k *Kernel) nextTimer() int64 {
	next := int64(never)
	for p := range k.allProcesses {
		for _, t := range p.timers {
			if t.isArmed && !isProcessorClock(t.clock) && !k.isUnheard(p, t) && (t.interval == 0 || !p.actions.ignores(t.info.signal)) {
				next = min(next, t.due)
			}
		}
	}
	for _, f := range k.open {
		if f == nil {
			continue
		}
		if t, ok := f.driver.(timerFile); ok && t.isArmed && t.due > k.elapsed {
			next = min(next, t.due)
		}
	}
	return next
}

// findTimer returns a timer of the running process.
func (k *Kernel) findTimer(id int) (timer, bool) {
	for _, t := range k.process.timers {
		if t.id == id {
			return t, true
		}
	}
	return timer{}, false
}

func (k *Kernel) dropTimer(id int) {
	k.process.timers = without(k.process.timers, func(t timer) bool { return t.id == id })
}

func (k *Kernel) setTimer(t timer) {
	if k.dropTimer(t.id); t.isArmed || t.id >= 0 {
		k.process.timers = append(k.process.timers, t)
	}
}

// intervalTimer returns one of the three timers of setitimer.
func (k *Kernel) intervalTimer(which int) timer {
	t, _ := k.findTimer(-1 - which)
	t.id, t.clock = -1-which, unix.CLOCK_PROCESS_CPUTIME_ID
	t.info = signalInfo{signal: int([...]syscall.Signal{unix.SIGALRM, unix.SIGVTALRM, unix.SIGPROF}[which]), code: sentByKernel}
	if which == unix.ITIMER_REAL {
		t.clock = unix.CLOCK_MONOTONIC
	}
	return t
}

func (c *call) alarm() (uint64, error) {
	duration := min(int64(uint32(c.int(0))), forever/second) * second
	t := c.intervalTimer(unix.ITIMER_REAL)
	left := t.setting(c.elapsed)[1]
	t.countdown = countdown{due: c.elapsed + duration, isArmed: duration != 0}
	c.setTimer(t)
	if left == 0 {
		return 0, nil
	}
	return uint64(max(1, (left+second/2)/second)), nil
}

func (c *call) getitimer() (uint64, error) { return c.exchangeInterval(c.int(0), nil, c.word(1)) }

func (c *call) setitimer() (uint64, error) {
	addr := c.word(1)
	return c.exchangeInterval(c.int(0), &addr, c.word(2))
}

func (c *call) exchangeInterval(which int, newAddr *uint64, oldAddr uint64) (_ uint64, err error) {
	if which < unix.ITIMER_REAL || which > unix.ITIMER_PROF {
		return 0, syscall.EINVAL
	}
	t := c.intervalTimer(which)
	old := t.setting(c.runTime(t.clock))
	if newAddr != nil {
		if t.isArmed = false; *newAddr != 0 {
			if t.countdown, err = c.loadCountdown(*newAddr, microsecond, t.clock, false); err != nil {
				return 0, err
			}
		}
		c.setTimer(t)
	}
	return 0, c.storeOldSetting(oldAddr, old, microsecond)
}

// A signalEvent is laid out as the start of struct sigevent.
type signalEvent struct {
	value                  uint64
	signal, notify, thread int32
}

func (c *call) timerCreate() (_ uint64, err error) {
	const notifyNobody, notifyThread = 1, 4
	clock, eventAddr, idAddr, id := c.int(0), c.word(1), c.word(2), c.process.timerCount
	if _, err := c.clockStart(clock); err != nil {
		return 0, err
	}
	event := signalEvent{value: uint64(id), signal: int32(unix.SIGALRM)}
	if eventAddr != 0 {
		if event, err = load[signalEvent](c, eventAddr); err != nil {
			return 0, err
		}
	}
	t := timer{id: id, clock: clock, info: signalInfo{signal: int(event.signal), code: sentByTimer, value: memory.Concrete(event.value)}}
	switch target := c.findThread(int(event.thread)); {
	case len(c.process.timers) >= maxQueued:
		c.dependOn(resourceLimits)
		return 0, syscall.EAGAIN
	case event.notify == notifyNobody:
		t.info.signal = 0
	case event.signal < 1 || setOf(t.info.signal) == 0, event.notify == notifyThread && (target == nil || target.process != c.process.id):
		return 0, syscall.EINVAL
	case event.notify == notifyThread:
		t.thread = target.id
	}
	if err := store(c, idAddr, int32(id)); err != nil {
		return 0, err
	}
	c.process.timerCount++
	c.setTimer(t)
	return 0, nil
}

// onTimer makes a handler of a function of the timer in the first argument.
func onTimer(run func(c *call, t timer) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		t, ok := c.findTimer(c.int(0))
		if !ok || t.id < 0 {
			return 0, syscall.EINVAL
		}
		return run(c, t)
	}
}

func (c *call) timerSettime(t timer) (_ uint64, err error) {
	old, oldAddr := t.setting(c.runTime(t.clock)), c.word(3)
	if t.countdown, err = c.loadCountdown(c.word(2), 1, t.clock, c.int(1)&unix.TIMER_ABSTIME != 0); err != nil {
		return 0, err
	}
	c.setTimer(t)
	return 0, c.storeOldSetting(oldAddr, old, 1)
}

func (c *call) timerGettime(t timer) (uint64, error) {
	return 0, c.storeSetting(c.word(1), t.setting(c.runTime(t.clock)), 1)
}

func (*call) timerGetoverrun(t timer) (uint64, error) { return uint64(t.overruns), nil }

func (c *call) timerDelete(t timer) (uint64, error) {
	c.dropTimer(t.id)
	return 0, nil
}
