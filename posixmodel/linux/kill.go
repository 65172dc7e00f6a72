package linux

import (
	"math"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

// taskID returns an argument that names a process, a thread or, if negative, a group.
// The numbers that have never been given out share a path.
func (c *call) taskID(i int) int {
	id, unused := c.narrow(c.args[i], 32), c.lastID+1
	switch {
	case c.below(id, uint64(unused)) || !c.below(id, math.MaxUint32+1-uint64(c.lastID)):
		return c.int(i)
	case c.below(id, math.MaxInt32+1):
		return unused
	}
	return -unused
}

func (c *call) kill() (uint64, error) {
	pid := c.taskID(0)
	if t := c.findThread(pid); t != nil {
		pid = t.process
	}
	var targets []int
	for p := range c.allProcesses {
		if c.selects(pid)(p) && (pid != -1 || p.id != c.process.id) {
			targets = append(targets, p.id)
		}
	}
	if len(targets) == 0 && pid != world.ParentPID { // init has no handlers, and so gets no signals
		return 0, syscall.ESRCH
	}
	signal, err := c.signal(1)
	for _, id := range targets {
		c.signalProcess(id, c.sentSignal(signal, sentByUser))
	}
	return 0, err
}

// targetThread reads a process and one of its threads from the first two arguments.
func (c *call) targetThread() (int, error) {
	pid, id := c.taskID(0), c.taskID(1)
	if pid <= 0 || id <= 0 {
		return 0, syscall.EINVAL
	}
	if t := c.findThread(id); t == nil || t.process != pid {
		return 0, syscall.ESRCH
	}
	return id, nil
}

func (c *call) tgkill() (uint64, error) {
	id, err := c.targetThread()
	if err != nil {
		return 0, err
	}
	return c.killThread(id, 2)
}

func (c *call) tkill() (uint64, error) {
	switch id := c.taskID(0); {
	case id <= 0:
		return 0, syscall.EINVAL
	case c.findThread(id) == nil:
		return 0, syscall.ESRCH
	default:
		return c.killThread(id, 1)
	}
}

func (c *call) killThread(id, signalArg int) (uint64, error) {
	signal, err := c.signal(signalArg)
	c.signalThread(id, c.sentSignal(signal, sentToThread))
	return 0, err
}

// queue sends the signal in argument i, with the siginfo_t that the next one points to.
func (c *call) queue(id, i int, send func(id int, info signalInfo)) (uint64, error) {
	signal, err := c.signal(i)
	if err != nil {
		return 0, err
	}
	words, err := c.loadWords(c.word(i+1), 4)
	if err != nil {
		return 0, err
	}
	code := int32(c.enumerate(c.narrow(words[1], 32), maxValues, "argument"))
	if (code >= 0 || code == sentToThread) && id != c.thread.id {
		return 0, syscall.EPERM
	}
	if len(c.process.pending)+len(c.thread.pending) >= maxQueued {
		c.approximate("a full queue of signals")
	}
	send(id, signalInfo{signal: signal, code: code, sender: c.enumerate(words[2], maxValues, "argument"), value: words[3]})
	return 0, nil
}

func (c *call) sigqueueinfo() (uint64, error) {
	id := c.taskID(0)
	if c.findProcess(id) == nil {
		return 0, syscall.ESRCH
	}
	return c.queue(id, 1, c.signalProcess)
}

func (c *call) tgsigqueueinfo() (uint64, error) {
	id, err := c.targetThread()
	if err != nil {
		return 0, err
	}
	return c.queue(id, 2, c.signalThread)
}
