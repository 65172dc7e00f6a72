package linux

import (
	"bytes"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// A pathName is a path operand, made concrete.
type pathName struct {
	from vfs.Origin
	text string
	why  purpose
}

// A purpose says what a call does if a name is free.
type purpose uint8

const (
	toFind purpose = iota
	toRemove
	toCreate
)

// origin returns where the process starts to walk a path.
func (c *call) origin() vfs.Origin {
	return vfs.Origin{Dir: c.process.workDir, Proc: c.procChild, Follow: c.chooseLink}
}

// chooseLink makes the symbolic text of a link in dir concrete. Another such link on the way, or this one again, is pinned.
func (c *call) chooseLink(dir *vfs.Node, text memory.Bytes) string {
	pin := func(_ *vfs.Node, text memory.Bytes) string { return string(c.pinBytes(text, true, "path name")) }
	from := vfs.Origin{Dir: dir, Proc: c.procChild, Follow: pin}
	return (&nameChooser{call: c, from: from, why: toCreate, rest: text}).choose()
}

// readString returns the bytes at addr, through the first that is sure to be NUL. Where
// none is, it branches on whether a symbolic byte ends the string in time.
func (c *call) readString(addr uint64) (memory.Bytes, error) {
	if run := c.mem.PlainRun(addr); bytes.IndexByte(run, 0) >= 0 {
		return memory.Bytes{Data: bytes.Clone(run[:bytes.IndexByte(run, 0)+1])}, nil
	}
	b := c.m.Exprs()
	ends := b.Bool(false)
	size, err := uint64(0), syscall.ENAMETOOLONG
	for ; size <= world.MaxPath; size++ {
		if c.mem.IsForbidden(addr+size, 1) && c.m.Branch(ends) {
			return c.readTerminated(addr, size), nil // only a longer string would be a memory error
		}
		v, ok := c.mem.Load(addr+size, 1)
		if !ok {
			err = syscall.EFAULT
			break
		}
		if v.Sym != nil {
			ends = b.Or(ends, b.EqConst(v.Sym, 0))
		} else if v.Bits == 0 {
			text, _ := c.mem.Read(addr, size+1)
			return text, nil
		}
	}
	if !c.m.Branch(ends) {
		return memory.Bytes{}, err
	}
	return c.readTerminated(addr, size), nil
}

func (c *call) readTerminated(addr, size uint64) memory.Bytes {
	text, _ := c.mem.Read(addr, size)
	return memory.Join(text, memory.Bytes{Data: []byte{0}})
}

// text returns a string argument that is not looked up, and so is pinned.
func (c *call) text(i int) (string, error) {
	data, err := c.readString(c.word(i))
	return string(c.pinBytes(data, true, "string")), err
}

// path reads a directory's descriptor in argument i and a path after it.
//
// A symbolic path forks over the files that it can name. Where it names none, its
// bytes stay symbolic, and the text holds a placeholder.
func (c *call) path(i int, why purpose) (pathName, error) {
	data, err := c.readString(c.word(i + 1))
	if err != nil {
		return pathName{}, err
	}
	p := pathName{from: c.origin(), why: why}
	var badDir error
	if fd := c.narrow(c.args[i], 32); !c.equals(fd, unix.AT_FDCWD&(1<<32-1)) {
		var f *openFile
		if f, badDir = c.anyFile(i); badDir == nil {
			p.from.Dir = f.node
		}
	}
	if data.IsConcrete() {
		p.text = string(data.Data[:data.Len()-1])
	} else {
		p.text = (&nameChooser{call: c, from: p.from, why: why, rest: data}).choose()
	}
	if c.sought = p; strings.HasPrefix(p.text, "/") {
		return p, nil
	}
	return p, badDir
}

// find returns the file that the first two arguments name, as a descriptor and a path under AT_ flags.
func (c *call) find(flags int) (*vfs.Node, error) {
	if flags&unix.AT_EMPTY_PATH != 0 && c.word(1) == 0 {
		f, err := c.anyFile(0)
		if err != nil {
			return nil, err
		}
		return f.node, nil
	}
	p, err := c.path(0, toFind)
	switch {
	case err != nil:
		return nil, err
	case p.text == "" && flags&unix.AT_EMPTY_PATH != 0:
		return p.from.Dir, nil
	}
	return c.fs.Find(p.from, p.text, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
}

// locate returns the place that a descriptor and a path name. It follows no link at the end.
func (c *call) locate(i int, why purpose) (vfs.Place, error) {
	p, err := c.path(i, why)
	if err != nil {
		return vfs.Place{}, err
	}
	return c.fs.Locate(p.from, p.text, false)
}
