package linux

import (
	"errors"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A pollable driver says which events hold for a file. The others never make anyone wait.
type pollable interface {
	ready(k *Kernel, f *openFile) int16
}

// An active driver has a number that changes with each event, for edge-triggered epoll.
type active interface {
	activity(k *Kernel) int
}

// An interest is a set of events on an open file description, which may have been closed since.
type interest struct {
	slot, serial int
	events       int16
}

func interestIn(f *openFile, events int16) interest {
	return interest{f.slot, f.serial, events | unix.POLLERR | unix.POLLHUP}
}

func (i interest) file(k *Kernel) *openFile {
	if f := k.open[i.slot]; f != nil && f.serial == i.serial {
		return f
	}
	return nil
}

// found returns those of the events that hold.
func (i interest) found(k *Kernel) int16 {
	const normalData, normalRoom = unix.EPOLLRDNORM, unix.EPOLLWRNORM
	f := i.file(k)
	if f == nil {
		return 0
	}
	events := k.readiness(f)
	if events&unix.POLLIN != 0 {
		events |= normalData
	}
	if events&unix.POLLOUT != 0 {
		events |= normalRoom
	}
	return events & i.events
}

func (i interest) activity(k *Kernel) int {
	if f := i.file(k); f != nil {
		if d, ok := f.driver.(active); ok {
			return d.activity(k)
		}
	}
	return 0
}

func anyReady(interests []interest) func(*Kernel) bool {
	return func(k *Kernel) bool {
		return slices.ContainsFunc(interests, func(i interest) bool { return i.found(k) != 0 })
	}
}

func (k *Kernel) readiness(f *openFile) int16 {
	switch d, ok := f.driver.(pollable); {
	case ok:
		return d.ready(k, f)
	case f.node.Type() != unix.S_IFIFO:
		return unix.POLLIN | unix.POLLOUT
	case f.canWrite():
		return unix.POLLOUT
	}
	switch left, known := f.driver.remaining(k, f, f.offset); {
	case !known:
		return unix.POLLIN
	case left > 0:
		return unix.POLLIN | unix.POLLHUP
	}
	return unix.POLLHUP
}

// awaitEvents returns nil once the time is up.
func (c *call) awaitEvents(ready func(*Kernel) bool, polled []interest, deadline int64) error {
	err := c.await(wait{ready: ready, polled: polled, deadline: deadline, onSignal: interruptible})
	if errors.Is(err, syscall.ETIMEDOUT) {
		c.elapsed += microsecond // a loop of polls must see time pass
		return nil
	}
	return err
}

// deadlineIn reads an argument that is a time-out in milliseconds, or negative for none.
func (c *call) deadlineIn(i int) int64 {
	timeout := c.narrow(c.args[i], 32)
	if !c.below(timeout, 1<<31) {
		return never
	}
	return c.deadline(c.timeValue(timeout, millisecond, false))
}

// reportingTimeLeft runs a call that has a time-out at addr, in seconds and a unit, and leaves the rest there.
func (c *call) reportingTimeLeft(addr uint64, unit int64, run func(deadline int64) (uint64, error)) (uint64, error) {
	if addr == 0 {
		return run(never)
	}
	duration, err := c.duration(addr, unit, false)
	if err != nil {
		return 0, err
	}
	deadline := c.deadline(duration)
	count, err := run(deadline)
	if left := c.timeLeft(deadline); err == nil || errors.Is(err, syscall.EINTR) {
		if store(c, addr, [2]int64{left / second, left % second / unit}) == nil { // it may be read-only
			c.markTimeLeft(addr, left, unit)
		}
	}
	return count, err
}

func (c *call) poll() (uint64, error) { return c.pollUntil(c.deadlineIn(2)) }

func (c *call) ppoll() (uint64, error) {
	if err := c.maskDuringCall(c.word(3), c.word(4)); err != nil {
		return 0, err
	}
	return c.reportingTimeLeft(c.word(2), 1, c.pollUntil)
}

func (c *call) pollUntil(deadline int64) (ready uint64, _ error) {
	addr, count := c.word(0), c.length(c.narrow(c.args[1], 32), c.maxDescriptors()+1)
	if count > c.maxDescriptors() {
		return 0, syscall.EINVAL
	}
	var interests []interest
	for i := range count {
		request, err := load[unix.PollFd](c, addr+8*i)
		if err != nil {
			return 0, err
		}
		switch f := c.fileOf(int(request.Fd)); {
		case request.Fd < 0:
			request.Revents = 0
		case f == nil || f.flags&unix.O_PATH != 0:
			request.Revents = unix.POLLNVAL
		default:
			c.settleReadiness(f)
			interests = append(interests, interestIn(f, request.Events))
			request.Revents = interests[len(interests)-1].found(c.Kernel)
		}
		if request.Revents != 0 {
			ready++
		}
		if err := store(c, addr+8*i, request); err != nil {
			return 0, err
		}
	}
	if ready > 0 {
		return ready, nil
	}
	return 0, c.awaitEvents(anyReady(interests), interests, deadline)
}

func (c *call) selectFiles() (uint64, error) {
	return c.reportingTimeLeft(c.word(4), microsecond, c.selectUntil)
}

func (c *call) pselect() (uint64, error) {
	if addr := c.word(5); addr != 0 {
		mask, err := load[[2]uint64](c, addr)
		if err == nil {
			err = c.maskDuringCall(mask[0], mask[1])
		}
		if err != nil {
			return 0, err
		}
	}
	return c.reportingTimeLeft(c.word(4), 1, c.selectUntil)
}

func (c *call) selectUntil(deadline int64) (ready uint64, _ error) {
	count, addrs := min(c.int(0), int(c.maxDescriptors())), [...]uint64{c.word(1), c.word(2), c.word(3)}
	if count < 0 {
		return 0, syscall.EINVAL
	}
	var interests []interest
	var results [3][]byte
	for i, events := range [...]int16{unix.POLLIN | unix.POLLHUP | unix.POLLERR, unix.POLLOUT | unix.POLLERR, unix.POLLPRI} {
		if addrs[i] == 0 {
			continue
		}
		data, ok := c.mem.Read(addrs[i], uint64(count+63)/64*8)
		if !ok {
			return 0, syscall.EFAULT
		}
		set := c.pinBytes(data, false, "set of descriptors")
		results[i] = make([]byte, len(set))
		for fd := range count {
			f, bit := c.fileOf(fd), byte(1)<<(fd%8)
			if set[fd/8]&bit == 0 {
				continue
			} else if f == nil {
				return 0, syscall.EBADF
			}
			c.settleReadiness(f)
			interests = append(interests, interest{f.slot, f.serial, events})
			if interests[len(interests)-1].found(c.Kernel) != 0 {
				results[i][fd/8] |= bit
				ready++
			}
		}
	}
	if ready == 0 {
		if err := c.awaitEvents(anyReady(interests), interests, deadline); err != nil {
			return 0, err
		}
	}
	for i, result := range results {
		if err := c.storeBytes(addrs[i], result); err != nil {
			return 0, err
		}
	}
	return ready, nil
}
