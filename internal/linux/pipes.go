package linux

import "github.com/binexec/binexec/internal/vfs"

// openFIFO opens a named pipe, and returns the descriptor.
func (c *call) openFIFO(*vfs.Node, int) (uint64, error) { return 0, unsupported("a named pipe") }

// InFirstProcess reports whether the running thread belongs to the first process.
func (*Kernel) InFirstProcess() bool { return true }

func (*Kernel) inFirstThread() bool { return true }
