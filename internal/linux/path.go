package linux

import (
	"bytes"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/vfs"
)

// maxCandidates is how many entries of a directory a symbolic name is forked over.
const maxCandidates = 32

// A pathName is a path operand, made concrete.
type pathName struct {
	from vfs.Origin
	text string
}

// A purpose says what a call does if a name is free.
type purpose bool

const (
	toFind   purpose = false
	toCreate purpose = true
)

// readString returns the bytes at addr, through the first that is sure to be NUL. Where
// none is, it branches on whether a symbolic byte ends the string in time.
func (c *call) readString(addr uint64) (memory.Bytes, error) {
	if run := c.mem.PlainRun(addr); bytes.IndexByte(run, 0) >= 0 {
		return memory.Bytes{Data: bytes.Clone(run[:bytes.IndexByte(run, 0)+1])}, nil
	}
	b := c.m.Exprs()
	var symbolic []*expr.Expr
	size, err := uint64(0), syscall.ENAMETOOLONG
	for ; size <= vfs.MaxPath; size++ {
		v, ok := c.mem.Load(addr+size, 1)
		if !ok {
			err = syscall.EFAULT
			break
		}
		if v.Sym != nil {
			symbolic = append(symbolic, v.Sym)
		} else if v.Bits == 0 {
			text, _ := c.mem.Read(addr, size+1)
			return text, nil
		}
	}
	ends := b.Bool(false)
	for _, e := range symbolic {
		ends = b.Or(ends, b.EqConst(e, 0))
	}
	if !c.m.Branch(ends) {
		return memory.Bytes{}, err
	}
	text, _ := c.mem.Read(addr, size)
	return memory.Join(text, memory.Bytes{Data: []byte{0}}), nil
}

// text returns a string argument that is not looked up, and so is pinned.
func (c *call) text(i int) (string, error) {
	data, err := c.readString(c.word(i))
	return string(c.pinBytes(data, true, "string")), err
}

// path reads a directory's descriptor in argument i and a path after it.
//
// A symbolic path forks over the files that it can name. Where it names none, its
// bytes stay symbolic, and the text is only one of those that fail alike.
func (c *call) path(i int, why purpose) (pathName, error) {
	data, err := c.readString(c.word(i + 1))
	if err != nil {
		return pathName{}, err
	}
	p := pathName{from: vfs.Origin{Dir: c.process.workDir, Open: c.nodeOf}}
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
	if strings.HasPrefix(p.text, "/") {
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

// A nameChooser splits the values of a symbolic path into classes that a call treats alike.
type nameChooser struct {
	*call
	from vfs.Origin
	why  purpose
	done string
	rest memory.Bytes // ends in a NUL
}

func (n *nameChooser) take(text string) {
	n.done, n.rest = n.done+text, n.rest.Slice(len(text), n.rest.Len())
}

func (n *nameChooser) nextIs(value byte) bool { return n.equals(n.rest.At(0), uint64(value)) }

func (n *nameChooser) choose() string {
	for !n.nextIs(0) {
		if n.nextIs('/') {
			isSymbolic := n.rest.At(0).Sym != nil
			if n.take("/"); isSymbolic {
				return n.afterSymbolicSlash()
			}
			continue
		}
		if name, ok := n.concreteName(); ok {
			n.take(name)
			continue
		}
		dir := n.directory()
		if dir == nil {
			return n.example()
		}
		name, decided := n.chooseEntry(dir)
		switch {
		case !decided:
			return n.pin()
		case name == "":
			return n.freeName()
		}
		n.take(name)
	}
	return n.done
}

// afterSymbolicSlash ends the forking, since the paths through the host's directories are countless.
func (n *nameChooser) afterSymbolicSlash() string {
	switch {
	case n.why == toFind && n.directory() == nil:
		return n.example()
	case n.nextIs(0):
		return n.done
	}
	return n.pin()
}

// directory returns the one in which the next name is looked up, or nil if the path has failed already.
func (n *nameChooser) directory() *vfs.Node {
	dir, _ := n.fs.Find(n.from, n.done+".", true)
	return dir
}

func (n *nameChooser) concreteName() (string, bool) {
	for i := 0; n.rest.At(i).Sym == nil; i++ {
		if n.rest.Data[i] == 0 || n.rest.Data[i] == '/' {
			return string(n.rest.Data[:i]), true
		}
	}
	return "", false
}

// endsAt returns the condition that byte i of the rest ends a name.
func (n *nameChooser) endsAt(i int) *expr.Expr {
	b := n.m.Exprs()
	return b.Or(isByte(b, n.rest.At(i), 0), isByte(b, n.rest.At(i), '/'))
}

// spells returns the condition that the next name is the given one, or nil if it cannot be.
func (n *nameChooser) spells(name string) *expr.Expr {
	if len(name) >= n.rest.Len() {
		return nil
	}
	b, cond := n.m.Exprs(), n.endsAt(len(name))
	for i := range len(name) {
		cond = b.And(cond, isByte(b, n.m.Settle(n.rest.At(i)), name[i]))
	}
	if bit, ok := cond.Const(); ok && bit == 0 {
		return nil
	}
	return cond
}

// chooseEntry forks over the entries that the next name can be, and returns "" for none of them.
func (n *nameChooser) chooseEntry(dir *vfs.Node) (name string, decided bool) {
	entries, err := n.fs.Entries(dir)
	if err != nil || dir.ListsDescriptors() {
		return "", false
	}
	var names []string
	var conds []*expr.Expr
	for _, e := range append([]vfs.Entry{{Name: "."}, {Name: ".."}}, entries...) {
		if cond := n.spells(e.Name); cond != nil {
			names, conds = append(names, e.Name), append(conds, cond)
		}
		if len(names) > maxCandidates {
			return "", false
		}
	}
	for i, cond := range conds {
		if n.m.Branch(cond) {
			return names[i], true
		}
	}
	return "", true
}

// freeName deals with a next name that its directory does not hold.
func (n *nameChooser) freeName() string {
	b := n.m.Exprs()
	if n.rest.Len() > vfs.MaxName+1 {
		fits := b.Bool(false)
		for i := range vfs.MaxName + 1 {
			fits = b.Or(fits, n.endsAt(i))
		}
		if !n.m.Branch(fits) {
			return n.example()
		}
	}
	if n.why == toFind {
		return n.example()
	}
	// A name with a slash mostly fails, so it must not be the only one that is tried.
	hasSlash := b.Bool(false)
	for i := n.rest.Len() - 1; i >= 0; i-- {
		v := n.rest.At(i)
		hasSlash = b.Or(isByte(b, v, '/'), b.And(b.Not(isByte(b, v, 0)), hasSlash))
	}
	n.m.Branch(hasSlash)
	return n.pin()
}

// example completes the path from the witness, and constrains nothing.
func (n *nameChooser) example() string {
	text := []byte(n.done)
	for i := 0; ; i++ {
		value := byte(n.m.Sample(n.rest.At(i)))
		if value == 0 {
			return string(text)
		}
		text = append(text, value)
	}
}

func (n *nameChooser) pin() string { return n.done + string(n.pinBytes(n.rest, true, "path name")) }
