package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/memory"
)

// socket makes a local socket, which is all that libc needs to find that no name service runs.
func (c *call) socket() (uint64, error) {
	if c.int(0) != unix.AF_UNIX {
		return 0, unsupported("a network socket")
	}
	flags := c.int(1) & (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK)
	fd, err := c.freeDescriptor(0)
	if err == nil {
		node := c.fs.Unnamed(unix.S_IFSOCK|0o777, memory.Bytes{})
		c.install(fd, openFile{node: node, driver: missing("a socket"), flags: flags | unix.O_RDWR})
	}
	return uint64(fd), err
}

func (c *call) connect(f *openFile) (uint64, error) {
	const nameOffset = 2
	if f.node.Type() != unix.S_IFSOCK {
		return 0, syscall.ENOTSOCK
	}
	c.args[0], c.args[1] = workDir(c), memory.Concrete(c.word(1)+nameOffset)
	n, err := c.find(unix.AT_EMPTY_PATH) // an abstract name looks empty
	if n != nil {
		err = syscall.ECONNREFUSED
	}
	return 0, err
}

func (*call) getpeername(f *openFile) (uint64, error) {
	if f.node.Type() != unix.S_IFSOCK {
		return 0, syscall.ENOTSOCK
	}
	return 0, syscall.ENOTCONN
}
