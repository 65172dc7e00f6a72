package linux

import (
	"errors"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// atomicWrite is PIPE_BUF: a write of at most this size is never split.
const atomicWrite = 4096

// mostPages are those of the largest pipe.
const mostPages = 256

// A pipe is a queue of bytes, and one direction of a socket pair. It is immutable.
type pipe struct {
	front     memory.Bytes // the oldest bytes
	back      *chunk       // the rest
	capacity  int
	messages  []int // the lengths, if it keeps boundaries
	isShut    bool  // by shutdown
	isUnnamed bool
	changes   int
	// Linux keeps a pipe's bytes in pages, and fills only the last. These are their sizes.
	pages        []int
	lastPageRoom int
	loans        []loan
	// readOpens and writeOpens count how often a named pipe has been opened.
	readOpens, writeOpens int
}

func (p *pipe) size() int { return p.front.Len() + p.back.length() }

func (p *pipe) freePages() int { return p.capacity/memory.PageSize - len(p.pages) }

func (p *pipe) push(data memory.Bytes) {
	p.back = &chunk{previous: p.back, start: p.back.length(), data: data}
}

// fit returns how much of a write the pages have room for, and how much of that joins the last.
func (p *pipe) fit(size int) (count, joined int) {
	if odd := size % memory.PageSize; odd <= p.lastPageRoom {
		joined = odd
	}
	return min(size, joined+p.freePages()*memory.PageSize), joined
}

func (p *pipe) fillPages(count, joined int) {
	if p.pages = slices.Concat(p.pages, pagesOf(0, count-joined)); joined > 0 {
		p.pages[len(p.pages)-1-(count-joined+memory.PageSize-1)/memory.PageSize] += joined
	}
	if p.lastPageRoom -= joined; count > joined {
		p.lastPageRoom = memory.PageSize - p.pages[len(p.pages)-1]
	}
}

func (p *pipe) drainPages(count int) {
	for len(p.pages) > 0 && count >= p.pages[0] {
		p.pages, count = p.pages[1:], count-p.pages[0]
	}
	if len(p.pages) == 0 {
		p.lastPageRoom, p.loans = 0, nil
	} else if count > 0 {
		p.pages = replaced(p.pages, 0, p.pages[0]-count)
	}
}

// A channel drives an end of a pipe or of a socket pair. It holds indexes in Kernel.pipes.
type channel struct {
	in, out    int
	socketType int // or zero for a pipe
}

const noPipe = -1

func (ch channel) keepsBoundaries() bool {
	return ch.socketType != 0 && ch.socketType != unix.SOCK_STREAM
}

func isPipe(d driver) bool {
	_, ok := d.(channel)
	return ok
}

// ends reports whether a pipe is open for reading and for writing.
func (k *Kernel) ends(index int) (hasReader, hasWriter bool) {
	for _, f := range k.open {
		if f == nil {
			continue
		}
		if ch, ok := f.driver.(channel); ok {
			hasReader, hasWriter = hasReader || ch.in == index, hasWriter || ch.out == index
		}
	}
	return hasReader, hasWriter
}

func (k *Kernel) isAtEnd(index int) bool {
	_, hasWriter := k.ends(index)
	return !hasWriter || k.pipes[index].isShut
}

func (k *Kernel) isBroken(index int) bool {
	hasReader, _ := k.ends(index)
	return !hasReader || k.pipes[index].isShut
}

// newPipe takes the first place from lowest on that no file refers to.
func (k *Kernel) newPipe(lowest, capacity int) int {
	isUsed := map[int]bool{}
	for _, f := range k.open {
		if f != nil && isPipe(f.driver) {
			ch := f.driver.(channel)
			isUsed[ch.in], isUsed[ch.out] = true, true
		}
	}
	index := lowest
	for isUsed[index] {
		index++
	}
	k.pipes = replaced(k.pipes, index, &pipe{capacity: capacity})
	k.noteNewPipe(index)
	return index
}

func (k *Kernel) editPipe(index int) *pipe {
	copied := *k.pipes[index]
	copied.changes++
	k.pipes = replaced(k.pipes, index, &copied)
	return &copied
}

func (ch channel) remaining(k *Kernel, _ *openFile, _ int64) (int64, bool) {
	if ch.in == noPipe {
		return 0, true
	}
	return int64(k.pipes[ch.in].size()), true
}

func (ch channel) read(c *call, f *openFile, _ position, size int64) (memory.Bytes, error) {
	p := c.pipes[ch.in]
	if p.size() == 0 && len(p.messages) == 0 {
		if ch.isReset(c.Kernel) {
			*c.editPipe(ch.out) = pipe{capacity: socketCapacity}
			return memory.Bytes{}, syscall.ECONNRESET
		} else if ch.socketType != unix.SOCK_DGRAM && c.isAtEnd(ch.in) {
			return memory.Bytes{}, nil
		}
		return memory.Bytes{}, c.awaitInput(f)
	}
	if slices.ContainsFunc(p.loans, c.mayHaveChanged) {
		c.approximate("spliced pages that may have changed since")
	}
	p = c.editPipe(ch.in)
	taken := min(int(size), p.size())
	if ch.keepsBoundaries() {
		taken = p.messages[0]
	}
	if p.front.Len() < taken {
		p.front, p.back = memory.Join(p.front, p.back.from(0)), nil
	}
	data := p.front.Slice(0, min(taken, int(size)))
	if f.flags&peeking == 0 {
		p.front, p.messages = p.front.Slice(taken, p.front.Len()), p.messages[min(1, len(p.messages)):]
		p.drainPages(taken)
	}
	return data, nil
}

// isReset reports whether a socket's peer was closed with data unread.
func (ch channel) isReset(k *Kernel) bool {
	if ch.socketType == 0 || ch.socketType == unix.SOCK_DGRAM || k.pipes[ch.out].size() == 0 {
		return false
	}
	hasReader, _ := k.ends(ch.out)
	return !hasReader
}

// write takes as much as there is room for, and waits only if that is nothing.
func (ch channel) write(c *call, f *openFile, _ position, data memory.Bytes) (int64, error) {
	p := c.pipes[ch.out]
	count, joined := p.fit(data.Len())
	if ch.socketType != 0 {
		// Linux counts each write's overhead against a socket's buffer, by its version.
		const surelyFits, surelyFewWrites = 64 << 10, 64
		if f.flags&unix.O_NONBLOCK != 0 && (p.size()+data.Len() > surelyFits || len(p.pages) >= surelyFewWrites) {
			c.approximate("the room in a socket's buffer")
		}
		count, joined = min(data.Len(), p.capacity-p.size()), 0
	}
	switch isWhole := ch.keepsBoundaries() || data.Len() <= atomicWrite; {
	case c.isBroken(ch.out) && ch.socketType == unix.SOCK_DGRAM:
		return 0, syscall.ECONNREFUSED
	case c.isBroken(ch.out):
		if f.flags&withoutSignal == 0 {
			c.raise(int(unix.SIGPIPE))
		}
		return 0, syscall.EPIPE
	case isWhole && data.Len() > p.capacity:
		return 0, syscall.EMSGSIZE
	case count < data.Len() && (isWhole || count <= 0):
		if f.flags&unix.O_NONBLOCK != 0 {
			return 0, syscall.EAGAIN
		}
		changes := p.changes
		return 0, c.await(wait{deadline: never, ready: func(k *Kernel) bool { return k.pipes[ch.out].changes != changes || k.isBroken(ch.out) }})
	}
	p = c.editPipe(ch.out)
	p.push(data.Slice(0, count))
	if ch.socketType == 0 || len(p.pages) < mostPages {
		p.fillPages(count, joined)
	}
	if ch.keepsBoundaries() {
		p.messages = appended(p.messages, count)
	}
	return int64(count), nil
}

func (channel) seek(*call, *openFile, int64, int) (int64, error) { return 0, syscall.ESPIPE }

func (ch channel) ready(k *Kernel, _ *openFile) (events int16) {
	when := func(holds bool, these int16) {
		if holds {
			events |= these
		}
	}
	if ch.in != noPipe {
		p := k.pipes[ch.in]
		when(p.size() > 0 || len(p.messages) > 0, unix.POLLIN)
		if isAtEnd := k.isAtEnd(ch.in); ch.socketType == 0 {
			when(isAtEnd && (p.isUnnamed || p.writeOpens > 0), unix.POLLHUP)
		} else if ch.socketType != unix.SOCK_DGRAM {
			when(isAtEnd, unix.POLLIN|unix.POLLRDHUP)
			when(isAtEnd && k.isBroken(ch.out), unix.POLLHUP)
			when(ch.isReset(k), unix.POLLERR)
		}
	}
	if ch.out != noPipe {
		p := k.pipes[ch.out]
		when(ch.socketType == 0 && p.freePages() > 0 || ch.socketType != 0 && p.capacity-p.size() >= atomicWrite, unix.POLLOUT)
		when(ch.socketType == 0 && k.isBroken(ch.out), unix.POLLERR)
	}
	return events
}

func (ch channel) activity(k *Kernel) (changes int) {
	for _, index := range [...]int{ch.in, ch.out} {
		if index != noPipe {
			changes += k.pipes[index].changes
		}
	}
	return changes
}

// send writes all of the buffers to a channel, over as many tries as that takes.
func (c *call) send(f *openFile, ch channel, buffers []buffer, total uint64) (uint64, error) {
	for done := c.progress(); ; {
		// More than fits, with the odd bytes that may join a pipe's last page.
		data := c.gather(buffers, done, min(total, done+uint64(c.pipes[ch.out].capacity)+memory.PageSize+(total-done)%memory.PageSize))
		count, err := ch.write(c, f, position{}, data)
		c.chargeCopy(int(count))
		c.m.Claim(uint64(count))
		done += uint64(count)
		if w, waits := errors.AsType[*wait](err); waits {
			w.progress = done
			return 0, w
		}
		switch {
		case err != nil && done == 0:
			return 0, err
		case err != nil || done == total:
			return done, nil
		}
	}
}

// installPair opens two files, and stores their descriptors at addr.
func (c *call) installPair(addr uint64, files ...openFile) error {
	first, err := c.freeDescriptor(0)
	if err != nil {
		return err
	}
	second, err := c.freeDescriptor(first + 1)
	if err != nil {
		return err
	}
	if err := store(c, addr, [2]int32{int32(first), int32(second)}); err != nil {
		return err
	}
	c.install(first, files[0])
	c.install(second, files[1])
	return nil
}

func (c *call) pipe() (uint64, error) {
	addr, flags := c.word(0), c.int(1)
	if flags&unix.O_DIRECT != 0 {
		return 0, unsupported("O_DIRECT")
	} else if flags&^(unix.O_CLOEXEC|unix.O_NONBLOCK) != 0 {
		return 0, syscall.EINVAL
	}
	index, node := c.newPipe(0, world.PipeSize), c.fs.Unnamed(unix.S_IFIFO|0o600, memory.Bytes{})
	c.editPipe(index).isUnnamed = true
	return 0, c.installPair(addr,
		openFile{node: node, driver: channel{in: index, out: noPipe}, flags: flags | unix.O_RDONLY},
		openFile{node: node, driver: channel{in: noPipe, out: index}, flags: flags | unix.O_WRONLY})
}

// openFIFO opens a named pipe, or a pipe by its name in /dev/fd, and returns the descriptor.
// While it waits for the other end, this one is open already.
func (c *call) openFIFO(n *vfs.Node, flags int) (uint64, error) {
	if earlier := c.thread.wait; earlier != nil {
		return c.awaitOtherEnd(*earlier)
	}
	fd, err := c.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	f := openFile{node: n, flags: flags&(unix.O_ACCMODE|unix.O_APPEND|unix.O_NONBLOCK|unix.O_CLOEXEC) | largeFile}
	index := c.pipeOf(n)
	hasReader, hasWriter := c.ends(index)
	isAlone := !f.canRead() && !hasReader || !f.canWrite() && !hasWriter
	if isAlone && flags&unix.O_NONBLOCK != 0 && f.canWrite() {
		return 0, syscall.ENXIO
	}
	ch, p := channel{in: noPipe, out: noPipe}, c.editPipe(index)
	if f.canRead() {
		ch.in, p.readOpens = index, p.readOpens+1
	}
	if f.canWrite() {
		ch.out, p.writeOpens = index, p.writeOpens+1
	}
	f.driver = ch
	c.install(fd, f)
	if !isAlone || flags&unix.O_NONBLOCK != 0 || p.isUnnamed {
		return uint64(fd), nil
	}
	return c.awaitOtherEnd(wait{deadline: never, progress: uint64(fd), ready: func(k *Kernel) bool {
		now := k.pipes[index]
		return ch.in == noPipe && now.readOpens != p.readOpens || ch.out == noPipe && now.writeOpens != p.writeOpens
	}})
}

func (c *call) awaitOtherEnd(w wait) (uint64, error) {
	if w.ready(c.Kernel) {
		return w.progress, nil
	}
	err := c.await(w)
	if _, waits := errors.AsType[*wait](err); !waits {
		c.release(int(w.progress))
	}
	return 0, err
}

// pipeOf returns the pipe of a file, which is new unless the file is open.
func (k *Kernel) pipeOf(n *vfs.Node) int {
	i := slices.IndexFunc(k.open, func(f *openFile) bool { return f != nil && n.Is(f.node) && isPipe(f.driver) })
	if i < 0 {
		return k.newPipe(0, world.PipeSize)
	}
	ch := k.open[i].driver.(channel)
	return max(ch.in, ch.out)
}

// controlPipe is F_GETPIPE_SZ and F_SETPIPE_SZ.
func (c *call) controlPipe(f *openFile, command int) (uint64, error) {
	const mostCapacity = mostPages * memory.PageSize
	ch, ok := f.driver.(channel)
	index, capacity := max(ch.in, ch.out), memory.PageSize
	switch {
	case f.node.Type() != unix.S_IFIFO:
		return 0, syscall.EBADF
	case command == unix.F_GETPIPE_SZ && ok:
		return uint64(c.pipes[index].capacity), nil
	case command == unix.F_GETPIPE_SZ:
		return world.PipeSize, nil
	case !c.below(c.narrow(c.args[2], 32), mostCapacity+1):
		return 0, syscall.EPERM
	}
	for wanted := c.int(2); capacity < wanted; {
		capacity *= 2
	}
	if ok && capacity < len(c.pipes[index].pages)*memory.PageSize {
		return 0, syscall.EBUSY
	} else if ok {
		c.editPipe(index).capacity = capacity
	}
	return uint64(capacity), nil
}
