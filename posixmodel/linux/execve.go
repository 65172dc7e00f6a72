package linux

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

const (
	maxArgument     = 32 * memory.PageSize
	maxArguments    = world.MaxStack / 4 // bytes, with the environment and the pointers
	maxInterpreters = 4                  // how deep scripts may nest
)

func text(s string) memory.Bytes { return memory.Bytes{Data: []byte(s)} }

// loadArgument reads a string up to the first byte that is sure to be NUL. A symbolic one may end it sooner.
func (c *call) loadArgument(addr uint64) (memory.Bytes, error) {
	for size := uint64(0); size < maxArgument; size++ {
		v, ok := c.mem.Load(addr+size, 1)
		if !ok {
			return memory.Bytes{}, syscall.EFAULT
		}
		if v == memory.Concrete(0) {
			argument, _ := c.mem.Read(addr, size)
			return argument, nil
		}
	}
	return memory.Bytes{}, syscall.E2BIG
}

// loadVector reads argv or envp, and takes its size off room.
func (c *call) loadVector(addr uint64, room *int) (vector []memory.Bytes, _ error) {
	for ; addr != 0; addr += 8 {
		pointer, ok := c.mem.Load(addr, 8)
		if !ok {
			return nil, syscall.EFAULT
		}
		at := c.enumerate(pointer, maxValues, "address")
		if at == 0 {
			break
		}
		argument, err := c.loadArgument(at)
		if *room -= argument.Len() + 1 + 8; err != nil || *room < 0 {
			return nil, cmp.Or(err, error(syscall.E2BIG))
		}
		vector = append(vector, argument)
	}
	return vector, nil
}

func (c *call) execveat() (uint64, error) {
	flags, room, l := c.int(4), maxArguments, launch{}
	p, err := c.path(0, toFind)
	if err != nil {
		return 0, err
	}
	n := p.from.Dir
	if p.text != "" || flags&unix.AT_EMPTY_PATH == 0 {
		if n, err = c.fs.Find(p.from, p.text, flags&unix.AT_SYMLINK_NOFOLLOW == 0); err != nil {
			return 0, err
		}
	}
	if l.argv, err = c.loadVector(c.word(2), &room); err != nil {
		return 0, err
	}
	if l.env, err = c.loadVector(c.word(3), &room); err != nil {
		return 0, err
	}
	if l.fileName = p.text; len(l.argv) == 0 {
		l.argv = []memory.Bytes{{}}
	}
	if err := c.prepare(&l, n, p.text, 0); err != nil {
		return 0, err
	}
	l.mostArguments, l.argumentRoom = len(l.argv), roomFor(l.argv)
	c.replaceProgram(&l)
	return 0, errResumed
}

// executableFile returns the content of a file that the guest may execute.
func (c *call) executableFile(n *vfs.Node, name string) (*memory.File, error) {
	if !n.IsRegular() {
		return nil, syscall.EACCES
	}
	if err := c.fs.Check(n, vfs.Execute); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.open, func(f *openFile) bool { return f != nil && f.canWrite() && n.Is(f.node) && !n.IsUnnamed() }) {
		return nil, syscall.ETXTBSY
	}
	if file, err := c.fs.HostFile(n); file != nil || err != nil {
		return file, err
	}
	data, err := c.fs.ReadAt(n, 0, c.fs.Length(n))
	if err != nil {
		return nil, err
	}
	return c.host.guestFile(name, c.pinBytes(data, false, "program")), nil
}

func (c *call) findInterpreter(name string) (*vfs.Node, error) {
	return c.fs.Find(c.origin(), name, true)
}

// prepare finds the images that running a file takes.
func (c *call) prepare(l *launch, n *vfs.Node, name string, depth int) error {
	file, err := c.executableFile(n, name)
	if err != nil {
		return err
	}
	if words := scriptCommand(file.Data); words != nil {
		if n, err = c.findInterpreter(words[0]); err != nil {
			return err
		} else if depth == maxInterpreters {
			return syscall.ELOOP
		}
		var argv []memory.Bytes
		for _, word := range append(words, name) {
			argv = append(argv, text(word))
		}
		l.argv = slices.Concat(argv, l.argv[1:])
		return c.prepare(l, n, words[0], depth+1)
	}
	if l.program, err = c.loadableImage(file); err != nil || l.program.Interpreter == "" {
		return err
	}
	if n, err = c.findInterpreter(l.program.Interpreter); err != nil {
		return err
	}
	if file, err = c.executableFile(n, l.program.Interpreter); err != nil {
		return err
	}
	if l.interpreter, err = c.loadableImage(file); errors.Is(err, syscall.ENOEXEC) {
		return syscall.ELIBBAD
	}
	return err
}

func (c *call) loadableImage(file *memory.File) (*image, error) {
	img, err := c.host.parse(file)
	switch {
	case bytes.HasPrefix(file.Data, []byte("\x7fELF\x01")):
		return nil, unsupported("a 32-bit program")
	case err != nil || img.checkLoadable(file.Path) != nil:
		return nil, syscall.ENOEXEC
	}
	return img, nil
}

// scriptCommand returns the interpreter that a script names and its one argument, if any.
func scriptCommand(data []byte) []string {
	const longestLine, blanks = 255, " \t"
	line, isScript := strings.CutPrefix(string(data[:min(len(data), longestLine)]), "#!")
	if end := strings.IndexAny(line, "\n\x00"); end >= 0 {
		line = line[:end]
	}
	line = strings.Trim(line, blanks)
	switch end := strings.IndexAny(line, blanks); {
	case !isScript || line == "":
		return nil
	case end < 0:
		return []string{line}
	default:
		return []string{line[:end], strings.TrimLeft(line[end:], blanks)}
	}
}

// replaceProgram is execve past the point where it can fail.
func (c *call) replaceProgram(l *launch) {
	c.noteTracedStop(c.m)
	c.leaveSpace(c.m)
	p := &c.process
	for fd, d := range p.descriptors {
		if d.closeOnExec {
			c.release(fd)
		}
	}
	p.actions, p.hasExecuted = p.actions.withoutHandlers(), true
	p.timers = without(p.timers, func(t timer) bool { return t.id >= 0 })
	c.thread = thread{id: p.id, process: p.id, blocked: c.thread.blocked, pending: c.thread.pending}

	initial := machine.InitialContext(0, 0)
	c.m.LoadContext(&initial)
	c.mem.Resume(memory.Space{})
	c.next = c.exec(c.m, l)
}
