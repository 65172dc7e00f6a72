package linux

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// positionFrom returns the offset that argument i points to, or the file's own if that is null.
func (c *call) positionFrom(i int, f *openFile) (position, error) {
	addr := c.word(i)
	if addr == 0 {
		return position{offset: f.offset}, nil
	}
	offset, err := load[int64](c, addr)
	if err == nil && offset < 0 {
		err = syscall.EINVAL
	}
	return position{offset: offset, isExplicit: true}, err
}

// copyBetween writes to out what a regular file holds from the offset of argument fromArg on.
func (c *call) copyBetween(in, out *openFile, fromArg int, to position, sizeArg int) (int64, error) {
	from, err := c.positionFrom(fromArg, in)
	if err != nil {
		return 0, err
	}
	size := int64(c.length(c.args[sizeArg], uint64(min(max(0, c.fs.Length(in.node)-from.offset), maxTransfer))))
	if in.node.Is(out.node) && from.offset < to.offset+size && to.offset < from.offset+size {
		return 0, syscall.EINVAL
	}
	if !c.m.Claim(uint64(size)) {
		return 0, syscall.ENOMEM
	}
	data, err := c.readToCopy(in.node, from.offset, size)
	if err != nil || size == 0 {
		return 0, err
	}
	c.chargeCopy(data.Len())
	count, err := out.driver.write(c, out, to, data)
	if err != nil {
		return 0, err
	}
	c.advance(in, from, count)
	return count, storeOptional(c, c.word(fromArg), from.offset+count)
}

func (c *call) copyFileRange(in *openFile) (uint64, error) {
	out, err := c.file(2)
	switch {
	case err != nil:
		return 0, err
	case c.int(5) != 0:
		return 0, syscall.EINVAL
	case in.node.IsDir() || out.node.IsDir():
		return 0, syscall.EISDIR
	case !in.node.IsRegular() || !out.node.IsRegular():
		return 0, syscall.EINVAL
	case !in.canRead() || !out.canWrite() || out.flags&unix.O_APPEND != 0:
		return 0, syscall.EBADF
	case in.driver != (stored{}) || out.driver != (stored{}) || c.fs.Stat(in.node).Device != c.fs.Stat(out.node).Device:
		return 0, syscall.EXDEV
	}
	to, err := c.positionFrom(3, out)
	if err != nil {
		return 0, err
	}
	count, err := c.copyBetween(in, out, 1, to, 4)
	if err != nil {
		return 0, err
	}
	return uint64(count), storeOptional(c, c.word(3), to.offset+count)
}

func (c *call) sendfile(out *openFile) (uint64, error) {
	in, err := c.file(1)
	switch {
	case err != nil:
		return 0, err
	case !in.canRead() || !out.canWrite():
		return 0, syscall.EBADF
	case isFIFO(in), !isFIFO(out) && (out.flags&unix.O_APPEND != 0 || !hasOffsets(in)):
		return 0, syscall.EINVAL
	case in.driver != (stored{}) || in.node.InProc() || isFIFO(out) && isPipe(out.driver):
		return c.sendAsSplice(in, out)
	}
	count, err := c.copyBetween(in, out, 2, position{offset: out.offset}, 3)
	return uint64(count), err
}

func (c *call) sendAsSplice(in, out *openFile) (uint64, error) {
	from, err := c.positionFrom(2, in)
	if err != nil || c.equals(c.args[3], 0) {
		return 0, err
	}
	count, err := c.move(splice{in: in, out: out, from: from, to: position{offset: out.offset}, size: c.args[3], noWaiting: out.flags&unix.O_NONBLOCK != 0})
	if err != nil {
		return 0, err
	}
	return uint64(count), storeOptional(c, c.word(2), from.offset+count)
}

func (c *call) fallocate(f *openFile) (uint64, error) {
	const punch = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	mode := c.int(1)
	switch {
	case c.isNegative(c.args[2]) || c.isNegative(c.args[3]) || c.equals(c.args[3], 0):
		return 0, syscall.EINVAL
	case !f.canWrite():
		return 0, syscall.EBADF
	case f.node.Type() == unix.S_IFIFO:
		return 0, syscall.ESPIPE
	case !f.node.IsRegular():
		return 0, syscall.ENODEV
	case mode&^unix.FALLOC_FL_KEEP_SIZE != 0 && mode != punch || f.driver != (stored{}):
		return 0, syscall.EOPNOTSUPP // as on tmpfs
	}
	limit := uint64(max(c.maxFileSize(), c.fs.Length(f.node)))
	start := c.length(c.args[2], limit+1)
	end := start + c.length(c.args[3], limit+1)
	switch {
	case mode == punch:
		return 0, c.fs.Punch(f.node, int64(start), int64(min(end, pageCeil(limit))))
	case end > limit:
		return 0, c.fileTooLarge()
	case mode == 0:
		return 0, c.fs.Reserve(f.node, int64(start), int64(end), int64(end))
	}
	return 0, c.fs.Reserve(f.node, int64(start), int64(end), 0)
}
