package linux

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A Tap tells of the use of one input file, whose content can be replaced until then.
type Tap struct {
	// File is a path below the working directory, or empty for standard input, which must be a regular file.
	File string
	// BeforeCall runs at the start of each system call until the first that concerns the file.
	BeforeCall func(m *machine.Machine)
	// OnRead runs when size bytes of the file, from offset on, have been put at addr.
	OnRead func(m *machine.Machine, addr, offset, size uint64)
	// OnCopy returns what stands for bytes of the file, from offset on, that go to another file or a pipe without passing through memory.
	OnCopy func(m *machine.Machine, offset uint64, data memory.Bytes) memory.Bytes
}

// tapState is what a path knows of the tapped file.
type tapState struct {
	node   *vfs.Node
	isUsed bool
}

// HasUsedTap reports whether a system call has concerned the tapped file.
func (k *Kernel) HasUsedTap() bool { return k.tap.isUsed }

// Refill replaces the content of the tapped file, which has not been used.
func (k *Kernel) Refill(data []byte) {
	k.fs.Replace(k.tap.node, memory.Bytes{Data: data})
	k.tap.isUsed = true
}

// awaitTap is called at the start of a system call, and what it returns at the end.
func (k *Kernel) awaitTap(m *machine.Machine) (done func()) {
	if k.Tap.File == "" {
		k.tap.node = k.inputs.streams[0]
	}
	k.Tap.BeforeCall(m)
	k.fs.OnUse = func(n *vfs.Node) { k.tap.isUsed = k.tap.isUsed || n.Is(k.tap.node) }
	return func() { k.fs.OnUse = nil }
}

func (c *call) noteTapped(n *vfs.Node, addr, offset uint64, size int) {
	if size > 0 && c.isTapped(n) {
		c.Tap.OnRead(c.m, addr, offset, uint64(size))
	}
}

func (k *Kernel) isTapped(n *vfs.Node) bool { return k.tap.node != nil && n != nil && n.Is(k.tap.node) }

// readToCopy returns bytes of a file for a call that passes them on inside the kernel.
func (c *call) readToCopy(n *vfs.Node, offset, size int64) (memory.Bytes, error) {
	c.noteAccess(n)
	data, err := c.fs.ReadAt(n, offset, size)
	if err == nil && c.isTapped(n) {
		data = c.Tap.OnCopy(c.m, uint64(offset), data)
	}
	if !data.IsConcrete() {
		c.m.NoteSymbolicRead()
	}
	return data, err
}

// AddressSpace tells the running process's memory from that of others.
func (k *Kernel) AddressSpace() int { return k.process.spaceID }
