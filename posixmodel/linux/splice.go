package linux

import (
	"cmp"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// A loan is data that a pipe refers to on Linux, so that its reader sees later changes. The model's pipe has a copy.
type loan struct {
	node    *vfs.Node // or else memory
	version int
	spaceID int
	addr    uint64
	data    memory.Bytes
}

func (c *call) mayHaveChanged(l loan) bool {
	if l.node != nil {
		return c.fs.Version(l.node) != l.version
	}
	if l.spaceID != c.process.spaceID {
		return true
	}
	now, ok := c.mem.Read(l.addr, uint64(l.data.Len()))
	return ok && !equalBytes(now, l.data)
}

// A splice moves bytes between two files, without the guest's memory.
type splice struct {
	in, out   *openFile
	from, to  position
	size      memory.Value
	noWaiting bool
	keeps     bool // the bytes stay in the source too
}

func isFIFO(f *openFile) bool { return f.node.Type() == unix.S_IFIFO }

// spliceOperands reads what splice and tee share. Its files are nil if there is nothing to do.
func (c *call) spliceOperands(outArg, sizeArg int) (s splice, err error) {
	const allFlags = unix.SPLICE_F_MOVE | unix.SPLICE_F_NONBLOCK | unix.SPLICE_F_MORE | unix.SPLICE_F_GIFT
	flags := c.int(sizeArg + 1)
	if s.size = c.args[sizeArg]; c.equals(s.size, 0) {
		return s, nil
	} else if flags&^allFlags != 0 {
		return s, syscall.EINVAL
	}
	in, inErr := c.file(0)
	out, outErr := c.file(outArg)
	if cmp.Or(inErr, outErr) != nil || !in.canRead() || !out.canWrite() {
		return s, syscall.EBADF
	}
	s.in, s.out = in, out
	s.noWaiting = flags&unix.SPLICE_F_NONBLOCK != 0 || isFIFO(in) && in.flags&unix.O_NONBLOCK != 0 || isFIFO(out) && out.flags&unix.O_NONBLOCK != 0
	return s, nil
}

func (c *call) splice() (uint64, error) {
	s, err := c.spliceOperands(2, 4)
	if s.in == nil {
		return 0, err
	}
	fromAddr, toAddr := c.word(1), c.word(3)
	switch {
	case isFIFO(s.in) && fromAddr != 0, isFIFO(s.out) && toAddr != 0:
		return 0, syscall.ESPIPE
	case !isFIFO(s.in) && !isFIFO(s.out), s.in.node.Is(s.out.node), !isFIFO(s.out) && s.out.flags&unix.O_APPEND != 0,
		fromAddr != 0 && !hasOffsets(s.in), toAddr != 0 && !hasOffsets(s.out):
		return 0, syscall.EINVAL
	}
	var fromErr, toErr error
	s.from, fromErr = c.positionFrom(1, s.in)
	s.to, toErr = c.positionFrom(3, s.out)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return 0, err
	}
	count, err := c.move(s)
	if err != nil {
		return 0, err
	}
	return uint64(count), cmp.Or(storeOptional(c, fromAddr, s.from.offset+count), storeOptional(c, toAddr, s.to.offset+count))
}

func hasOffsets(f *openFile) bool { return f.node.Type() != unix.S_IFSOCK && !f.node.IsTerminal() }

func (c *call) tee() (uint64, error) {
	s, err := c.spliceOperands(1, 2)
	switch {
	case s.in == nil:
		return 0, err
	case !isFIFO(s.in) || !isFIFO(s.out) || s.in.node.Is(s.out.node):
		return 0, syscall.EINVAL
	}
	if _, isLive := s.in.driver.(*live); isLive {
		return 0, c.refuse(syscall.EINVAL, "the caller's stream")
	}
	s.keeps = true
	count, err := c.move(s)
	return uint64(count), err
}

// checkSplice fails for the files that Linux does not splice.
func (c *call) checkSplice(s splice) error {
	switch in, out := s.in, s.out; {
	case in.node.InProc():
		return c.refuse(syscall.EINVAL, "a file of /proc")
	case in.node.IsDir(), in.driver == nullDevice, in.node.Type() == 0, out.driver == fullDevice, out.node.Type() == 0:
		return syscall.EINVAL
	}
	return nil
}

// spliceRoom returns the most that one splice can give to a file. It waits if that is a full pipe.
func (c *call) spliceRoom(out *openFile, noWaiting bool) (int, error) {
	ch, ok := out.driver.(channel)
	switch {
	case !isFIFO(out):
		return maxTransfer, nil
	case !ok:
		return world.PipeSize, nil
	case c.isBroken(ch.out):
		c.raise(int(unix.SIGPIPE))
		return 0, syscall.EPIPE
	case c.pipes[ch.out].freePages() > 0:
		return c.pipes[ch.out].freePages() * memory.PageSize, nil
	case noWaiting:
		return 0, syscall.EAGAIN
	}
	return 0, c.await(wait{ready: anyReady([]interest{interestIn(out, unix.POLLOUT)}), deadline: never})
}

// move looks at the source's bytes, writes them, and only then takes those that were written: a write may wait or fork.
func (c *call) move(s splice) (int64, error) {
	if err := c.checkSplice(s); err != nil {
		return 0, err
	}
	room, err := c.spliceRoom(s.out, s.noWaiting)
	if err != nil {
		return 0, err
	}
	data, pages, loans, err := c.peek(s, room)
	if err != nil || data.Len() == 0 {
		return 0, err
	}
	var count int64
	if ch, ok := s.out.driver.(channel); ok && isFIFO(s.out) {
		count = c.lend(ch.out, data, pages, loans)
	} else if count, err = s.out.driver.write(c, s.out, s.to, data); err != nil {
		return 0, err
	}
	c.chargeCopy(int(count))
	c.m.Claim(uint64(count))
	switch s.in.driver.(type) {
	case stored:
		c.advance(s.in, s.from, count)
	case channel, piped:
		if !s.keeps {
			_, err = s.in.driver.read(c, s.in, s.from, count)
		}
	}
	return count, err
}

// peek returns the next bytes of a splice's source, and the sizes of the pages that hold them. Only devices and the caller's streams lose them.
func (c *call) peek(s splice, room int) (data memory.Bytes, pages []int, loans []loan, err error) {
	in, limit := *s.in, int64(room)
	if left, known := in.driver.remaining(c.Kernel, s.in, s.from.offset); known {
		limit = min(limit, max(left, 1))
	}
	size := int64(c.length(s.size, uint64(limit)))
	if s.noWaiting && isFIFO(s.in) {
		in.flags |= unix.O_NONBLOCK
	}
	switch d := in.driver.(type) {
	case stored:
		data, err = c.readToCopy(in.node, s.from.offset, size)
		return data, pagesOf(uint64(s.from.offset), data.Len()), []loan{{node: in.node, version: c.fs.Version(in.node)}}, err
	case piped:
		data = c.peekInput(size)
	case channel:
		in.flags |= peeking
		if data, err = d.read(c, &in, s.from, size); isFIFO(s.in) {
			return data, c.pipes[d.in].pages, c.pipes[d.in].loans, err
		}
	case *live:
		if s.noWaiting && d.ready(c.Kernel, s.in)&(unix.POLLIN|unix.POLLHUP) == 0 {
			err = syscall.EAGAIN
		} else if err = c.awaitCaller(d); err == nil {
			data, err = d.read(c, s.in, s.from, size)
		}
	default:
		data, err = d.read(c, s.in, s.from, size)
	}
	return data, pagesOf(0, data.Len()), nil, err
}

// pagesOf returns how many of size bytes from an address or offset on lie in each page.
func pagesOf(start uint64, size int) (pages []int) {
	for room := memory.PageSize - int(start%memory.PageSize); size > 0; size, room = size-room, memory.PageSize {
		pages = append(pages, min(size, room))
	}
	return pages
}

// lend gives a pipe as many pages of data as it has room for, and returns their size.
func (k *Kernel) lend(index int, data memory.Bytes, pages []int, loans []loan) int64 {
	p, count := k.editPipe(index), 0
	for _, size := range pages[:min(len(pages), p.freePages())] {
		if size = min(size, data.Len()-count); size > 0 {
			p.pages, count = appended(p.pages, size), count+size
		}
	}
	p.lastPageRoom, p.loans = 0, slices.Concat(p.loans, loans)
	p.loans = p.loans[max(0, len(p.loans)-2*mostPages):] // the pages of older ones have been read
	p.push(data.Slice(0, count))
	return int64(count)
}

func (c *call) vmsplice(f *openFile) (uint64, error) {
	flagged := *f
	if c.int(3)&unix.SPLICE_F_NONBLOCK != 0 {
		flagged.flags |= unix.O_NONBLOCK
	}
	operands, err := c.vector(1)
	switch {
	case err != nil:
		return 0, err
	case !isFIFO(f):
		return 0, syscall.EBADF
	case !f.canWrite():
		return c.read(&flagged, position{}, operands)
	}
	room, err := c.spliceRoom(f, flagged.flags&unix.O_NONBLOCK != 0)
	if err != nil {
		return 0, err
	}
	buffers, total, whole := c.buffers(operands, uint64(room), memory.Read)
	if total == 0 && !whole {
		return 0, syscall.EFAULT
	}
	data := c.gather(buffers, 0, total)
	c.chargeCopy(data.Len())
	c.m.Claim(total)
	ch, ok := f.driver.(channel)
	if !ok {
		count, err := f.driver.write(c, f, position{}, data)
		return uint64(count), err
	}
	var pages []int
	var loans []loan
	start := 0
	for _, b := range buffers {
		pages = append(pages, pagesOf(b.addr, int(b.size))...)
		loans = append(loans, loan{spaceID: c.process.spaceID, addr: b.addr, data: data.Slice(start, start+int(b.size))})
		start += int(b.size)
	}
	return uint64(c.lend(ch.out, data, pages, loans)), nil
}
