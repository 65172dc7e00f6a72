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

func (c *call) openat() (uint64, error) {
	const kept = unix.O_ACCMODE | unix.O_APPEND | unix.O_NONBLOCK | unix.O_SYNC | unix.O_ASYNC | unix.O_DIRECT |
		unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_NOATIME | unix.O_CLOEXEC | unix.O_PATH
	flags := c.int(2) | largeFile
	if flags&unix.O_PATH != 0 {
		flags &= unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	}
	why, isNameless := toFind, flags&unix.O_TMPFILE&^unix.O_DIRECTORY != 0
	switch {
	case flags&unix.O_CREAT != 0 && flags&unix.O_DIRECTORY != 0 && c.host.isOlderThan(release{6, 4}):
		return 0, unsupported("O_CREAT with O_DIRECTORY on a kernel that allows it")
	case flags&unix.O_CREAT != 0 && flags&unix.O_DIRECTORY != 0:
		return 0, syscall.EINVAL
	case isNameless && (flags&unix.O_DIRECTORY == 0 || flags&unix.O_ACCMODE == unix.O_RDONLY):
		return 0, syscall.EINVAL
	case flags&unix.O_CREAT != 0:
		why = toCreate
	}
	p, err := c.path(0, why)
	if err != nil {
		return 0, err
	}
	fd, err := c.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	f, isNew := openFile{flags: flags & (kept | largeFile), driver: stored{}}, isNameless
	switch {
	case isNameless:
		f.node, err = c.createNameless(p, flags)
	case why == toCreate:
		f.node, isNew, err = c.findOrCreate(p, flags)
	default:
		f.node, err = c.fs.Find(p.from, p.text, flags&unix.O_NOFOLLOW == 0)
	}
	if err == nil && !isNew {
		f.driver, err = c.openExisting(f.node, flags)
	}
	switch {
	case err != nil:
		return 0, err
	case f.driver == nil:
		return c.openFIFO(f.node, f.flags)
	case f.node.InProc() && f.driver == (stored{}):
		c.openProcFile(&f)
	}
	c.install(fd, f)
	return uint64(fd), nil
}

func (c *call) openat2() (uint64, error) {
	const knownFlags = 0o37777703
	if c.word(3) != unix.SizeofOpenHow {
		return 0, c.refuse(syscall.ENOSYS, "a struct open_how of another size")
	}
	how, err := load[unix.OpenHow](c, c.word(2))
	creates := how.Flags&(unix.O_CREAT|unix.O_TMPFILE&^unix.O_DIRECTORY) != 0
	switch {
	case err != nil:
		return 0, err
	case how.Resolve != 0 || how.Flags&^knownFlags != 0:
		return 0, c.refuse(syscall.ENOSYS, "these flags")
	case how.Mode > 0o7777 || how.Mode != 0 && !creates,
		how.Flags&unix.O_PATH != 0 && how.Flags&^(unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC) != 0:
		return 0, syscall.EINVAL
	}
	c.args[2], c.args[3] = memory.Concrete(how.Flags), memory.Concrete(how.Mode)
	return c.openat()
}

func (c *call) createNameless(p pathName, flags int) (*vfs.Node, error) {
	dir, err := c.fs.Find(p.from, p.text, flags&unix.O_NOFOLLOW == 0)
	switch {
	case err != nil:
		return nil, err
	case !dir.IsDir():
		return nil, syscall.ENOTDIR
	}
	return c.createWith(c.permissions(3, 0), func(bits uint32) (*vfs.Node, error) {
		return c.fs.CreateNameless(dir, bits, flags&unix.O_EXCL == 0)
	})
}

func (c *call) findOrCreate(p pathName, flags int) (n *vfs.Node, isNew bool, err error) {
	at, err := c.fs.Locate(p.from, p.text, flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0)
	switch {
	case err != nil:
		return nil, false, err
	case at.Slash && at.IsProper():
		return nil, false, syscall.EISDIR
	case at.Node == nil:
		n, err = c.createAt(at, unix.S_IFREG, c.permissions(3, 0), "")
		return n, true, err
	case flags&unix.O_EXCL != 0:
		return nil, false, syscall.EEXIST
	case at.Node.IsDir():
		return nil, false, syscall.EISDIR
	}
	return at.Node, false, nil
}

// openExisting returns the driver of a file, or none for a FIFO.
func (c *call) openExisting(n *vfs.Node, flags int) (driver, error) {
	want := [...]vfs.Access{vfs.Read, vfs.Write, vfs.Read | vfs.Write, vfs.Read | vfs.Write}[flags&unix.O_ACCMODE]
	truncates := flags&unix.O_TRUNC != 0
	if truncates {
		want |= vfs.Write
	}
	switch {
	case flags&unix.O_DIRECTORY != 0 && !n.IsDir():
		return nil, syscall.ENOTDIR
	case flags&unix.O_PATH != 0:
		return inert{}, nil
	case n.Type() == unix.S_IFLNK:
		return nil, syscall.ELOOP
	case n.IsDir() && want&vfs.Write != 0:
		return nil, syscall.EISDIR
	case truncates && n.IsRegular() && n.ReadOnly():
		return nil, syscall.EROFS
	}
	if err := c.fs.Check(n, want); err != nil {
		return nil, err
	}
	switch {
	case flags&unix.O_NOATIME != 0 && c.fs.Stat(n).UID != world.UID:
		return nil, syscall.EPERM
	case flags&unix.O_DIRECT != 0 && (n.HostPath() != "" || !n.IsRegular()):
		c.approximate("O_DIRECT")
	case flags&unix.O_DIRECT != 0 && c.host.isOlderThan(release{6, 6}):
		return nil, syscall.EINVAL
	}
	d, err := c.driverFor(n)
	if truncates && d == (stored{}) {
		err = c.fs.Resize(n, 0)
	}
	return d, err
}

func (c *call) faccessat() (uint64, error) {
	want := vfs.Access(c.int(2))
	if want&^(vfs.Read|vfs.Write|vfs.Execute) != 0 {
		return 0, syscall.EINVAL
	}
	n, err := c.findUnder(c.int(3), unix.AT_EACCESS|unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	if err != nil {
		return 0, err
	}
	return 0, c.fs.Check(n, want)
}

func (c *call) readlinkat() (uint64, error) {
	room := c.narrow(c.args[3], 32)
	if c.equals(room, 0) || !c.below(room, 1<<31) {
		return 0, syscall.EINVAL
	}
	n, err := c.find(unix.AT_SYMLINK_NOFOLLOW)
	switch {
	case err != nil:
		return 0, err
	case n.Link() == "":
		return 0, syscall.EINVAL
	}
	c.reviewLink(n)
	text := c.fs.LinkText(n)
	size := c.length(room, uint64(text.Len()))
	return size, c.storeData(c.word(2), text.Slice(0, int(size)))
}

func (c *call) getcwd() (uint64, error) {
	name, err := c.fs.Path(c.process.workDir)
	if err != nil {
		return 0, err
	}
	text := memory.Join(c.fs.SpellOut(name), memory.Bytes{Data: []byte{0}})
	if c.below(c.args[1], uint64(text.Len())) {
		return 0, syscall.ERANGE
	}
	return uint64(text.Len()), c.storeData(c.word(0), text)
}

// chdir takes a descriptor, a path and AT_ flags.
func (c *call) chdir() (uint64, error) {
	n, err := c.find(c.int(2))
	switch {
	case err != nil:
		return 0, err
	case !n.IsDir():
		return 0, syscall.ENOTDIR
	case c.fs.Check(n, vfs.Execute) != nil:
		return 0, syscall.EACCES
	}
	c.process.workDir = n
	return 0, nil
}

func (c *call) getdents(f *openFile) (uint64, error) {
	addr, room := c.word(1), int(uint32(c.int(2)))
	switch {
	case !f.node.IsDir():
		return 0, syscall.ENOTDIR
	case c.fs.Stat(f.node).Links == 0:
		return 0, syscall.ENOENT
	}
	entries, err := c.fs.Entries(f.node)
	if f.node.InProc() {
		entries = c.procEntries(f.node)
	} else if f.node.ReadOnly() && f.node.HostPath() == "" { // it only leads to mounts
		c.dependOn(hiddenFiles)
	}
	if err != nil {
		return 0, err
	}
	entries = append(slices.Clip(entries),
		vfs.Entry{Name: "..", Node: c.fs.Child(f.node, ".."), Position: 1}, vfs.Entry{Name: ".", Node: f.node})
	var records []memory.Bytes
	size, offset := 0, f.offset
	for _, e := range slices.Backward(entries) {
		if e.Position < f.offset {
			continue
		}
		record := c.entryRecord(e)
		if c.name == "getdents" {
			record = withTypeLast(record)
		}
		if size+record.Len() > room && size == 0 {
			return 0, syscall.EINVAL
		} else if size+record.Len() > room {
			break
		}
		records, size, offset = append(records, record), size+record.Len(), e.Position+1
	}
	const workPerRecord = 1000 // most entries are the host's, and must be looked at there
	c.m.Spend(workPerRecord * uint64(len(records)))
	if err := c.storeData(addr, memory.Join(records...)); err != nil {
		return 0, err
	}
	c.noteAccess(f.node)
	c.change(f).offset = offset
	return uint64(size), nil
}

// withTypeLast turns a struct linux_dirent64 into the older linux_dirent, which has the same size.
func withTypeLast(record memory.Bytes) memory.Bytes {
	const typeAt = 18
	return memory.Join(record.Slice(0, typeAt), record.Slice(typeAt+1, record.Len()), record.Slice(typeAt, typeAt+1))
}

// entryRecord returns a struct linux_dirent64.
func (c *call) entryRecord(e vfs.Entry) memory.Bytes {
	const headerSize = 19
	name, kind := c.fs.SpellOut(e.Name), c.fs.TypeOf(e.Node)
	size := (headerSize + name.Len() + 1 + 7) &^ 7
	header, number := newRecord(c.m, headerSize), cmp.Or(e.Number, e.Node.Number())
	header.set(0, 8, number)
	header.put(0, 4, c.shownNumber(e.Node, number))
	header.set(8, 8, uint64(e.Position+1))
	header.set(16, 2, uint64(size))
	header.put(18, 1, kind)
	return memory.Join(header.Bytes, name, memory.Bytes{Data: make([]byte, size-headerSize-name.Len())})
}
