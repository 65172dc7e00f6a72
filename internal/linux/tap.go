package linux

import (
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/vfs"
)

// A Tap tells of the use of one input file, whose content can be replaced until then.
type Tap struct {
	// File is a path below the working directory, or empty for standard input, which must be a regular file.
	File string
	// BeforeCall runs at the start of each system call until the first that concerns the file.
	BeforeCall func(m *machine.Machine)
	// OnRead runs when size bytes of the file, from offset on, have been put at addr.
	OnRead func(m *machine.Machine, addr, offset, size uint64)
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
	if c.tap.node != nil && n != nil && size > 0 && n.Is(c.tap.node) {
		c.Tap.OnRead(c.m, addr, offset, uint64(size))
	}
}
