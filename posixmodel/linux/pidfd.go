package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A processFile drives a pidfd.
type processFile struct {
	inert
	id int
}

func (d processFile) ready(k *Kernel, _ *openFile) int16 {
	if p := k.findProcess(d.id); d.id != world.ParentPID && (p == nil || p.state == zombie) {
		return unix.POLLIN
	}
	return 0
}

func (c *call) openProcessFile(id, flags int) (uint64, error) {
	return c.openEventFile(processFile{id: id}, flags|unix.O_CLOEXEC)
}

func (c *call) pidfdOpen() (uint64, error) {
	switch id, flags := c.taskID(0), c.int(1); {
	case flags&unix.O_EXCL != 0, id > 0 && c.findProcess(id) == nil && c.findThread(id) != nil:
		return 0, unsupported("a thread")
	case id <= 0 || flags&^unix.O_NONBLOCK != 0:
		return 0, syscall.EINVAL
	case id != world.ParentPID && c.findProcess(id) == nil:
		return 0, syscall.ESRCH
	default:
		return c.openProcessFile(id, flags)
	}
}

// processOf returns the process that a descriptor argument stands for, and its file.
func (c *call) processOf(i int) (int, *openFile, error) {
	f, err := c.file(i)
	if err != nil {
		return 0, nil, err
	}
	if d, ok := f.driver.(processFile); ok {
		return d.id, f, nil
	} else if f.node.InProc() {
		return 0, nil, unsupported("a directory of /proc")
	}
	return 0, nil, syscall.EBADF
}

func (c *call) pidfdSendSignal() (uint64, error) {
	id, _, err := c.processOf(0)
	switch {
	case c.int(3) != 0:
		return 0, unsupported("flags")
	case err != nil:
		return 0, err
	case id != world.ParentPID && c.findProcess(id) == nil:
		return 0, syscall.ESRCH
	case c.word(2) != 0:
		return c.queue(id, 1, c.signalProcess)
	}
	signal, err := c.signal(1)
	c.signalProcess(id, c.sentSignal(signal, sentByUser))
	return 0, err
}
