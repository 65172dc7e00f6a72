package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

// An eventSet drives an epoll descriptor. It is immutable.
type eventSet struct {
	inert
	members []member
}

type member struct {
	interest
	fd      int
	request unix.EpollEvent
	// What an edge-triggered member last reported.
	seenEvents   int16
	seenActivity int
}

func (m *member) news(k *Kernel) int16 {
	events := m.found(k)
	if m.request.Events&unix.EPOLLET != 0 && events&^m.seenEvents == 0 && m.activity(k) == m.seenActivity {
		return 0
	}
	return events
}

func (s *eventSet) ready(k *Kernel, _ *openFile) int16 {
	if slices.ContainsFunc(s.members, func(m member) bool { return m.news(k) != 0 }) {
		return unix.POLLIN
	}
	return 0
}

func (c *call) epollCreate() (uint64, error) {
	if c.int(0) <= 0 {
		return 0, syscall.EINVAL
	}
	return c.openEventFile(new(eventSet), 0)
}

func (c *call) epollCreate1() (uint64, error) { return c.openEventFile(new(eventSet), c.int(0)) }

func (c *call) epollCtl(f *openFile) (uint64, error) {
	target, err := c.file(2)
	if err != nil {
		return 0, err
	}
	operation, added := c.int(1), member{fd: c.int(2)}
	if operation != unix.EPOLL_CTL_DEL {
		if added.request, err = load[unix.EpollEvent](c, c.word(3)); err != nil {
			return 0, err
		}
	}
	added.interest = interestIn(target, int16(added.request.Events))
	set, ok := f.driver.(*eventSet)
	_, isDevice := target.driver.(device)
	switch _, isSet := target.driver.(*eventSet); {
	case target.node.IsRegular() || target.node.IsDir() || isDevice:
		return 0, syscall.EPERM
	case !ok || target == f || operation < unix.EPOLL_CTL_ADD || operation > unix.EPOLL_CTL_MOD:
		return 0, syscall.EINVAL
	case isSet:
		return 0, unsupported("one epoll descriptor in another")
	}
	open := without(set.members, func(m member) bool { return m.file(c.Kernel) == nil })
	others := without(open, func(m member) bool { return m.fd == added.fd && m.serial == added.serial })
	switch exists := len(others) < len(open); {
	case exists && operation == unix.EPOLL_CTL_ADD:
		return 0, syscall.EEXIST
	case !exists && operation != unix.EPOLL_CTL_ADD:
		return 0, syscall.ENOENT
	case operation != unix.EPOLL_CTL_DEL:
		others = append(others, added)
	}
	c.change(f).driver = &eventSet{members: others}
	return 0, nil
}

func (c *call) epollPwait(f *openFile) (uint64, error) { return c.epollUntil(f, c.deadlineIn(3)) }

func (c *call) epollPwait2(f *openFile) (uint64, error) {
	deadline, err := c.timeout(c.word(3))
	if err != nil {
		return 0, err
	}
	return c.epollUntil(f, deadline)
}

func (c *call) epollUntil(f *openFile, deadline int64) (uint64, error) {
	addr, room := c.word(1), c.int(2)
	set, ok := f.driver.(*eventSet)
	if !ok || room <= 0 {
		return 0, syscall.EINVAL
	}
	if err := c.maskDuringCall(c.word(4), c.word(5)); err != nil {
		return 0, err
	}
	var quiet, reported []member
	var records []byte
	var polled []interest
	for _, m := range set.members {
		c.settleReadiness(m.file(c.Kernel))
		events := m.news(c.Kernel)
		if events == 0 || len(reported) == room {
			quiet, polled = append(quiet, m), append(polled, m.interest)
			continue
		}
		event := m.request
		event.Events, m.seenEvents, m.seenActivity = uint32(events), events, m.activity(c.Kernel)
		if m.request.Events&unix.EPOLLONESHOT != 0 {
			m.events = 0
		}
		reported, records = append(reported, m), append(records, bytesOf(&event)...)
	}
	if len(reported) == 0 {
		return 0, c.awaitEvents(anyReady([]interest{interestIn(f, unix.POLLIN)}), polled, deadline)
	}
	if !c.mem.Write(addr, memory.Bytes{Data: records}) {
		return 0, syscall.EFAULT
	}
	c.change(f).driver = &eventSet{members: append(quiet, reported...)} // so that none starves
	return uint64(len(reported)), nil
}
