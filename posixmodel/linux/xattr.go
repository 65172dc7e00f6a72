package linux

import (
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

const maxAttributeSize = 64 << 10

// attributeRows returns the rows of a call on extended attributes: by path, by link and by
// descriptor. The handler gets its file as the first two arguments, and then the call's others.
func attributeRows(name string, arity int, run func(c *call, n *vfs.Node) (uint64, error)) []row {
	const caveat = "An access control list that says more than a mode, and the attributes of the host's files, are gaps."
	finding := func(flags int, dir, path operand) handler {
		return with(func(c *call) (uint64, error) {
			n, err := c.find(flags)
			if err != nil {
				return 0, err
			}
			return run(c, n)
		}, dir, path, arg(1), arg(2), arg(3), arg(4))
	}
	return []row{
		{name, arity, finding(0, workDir, arg(0)), partial, caveat},
		{"l" + name, arity, finding(unix.AT_SYMLINK_NOFOLLOW, workDir, arg(0)), partial, caveat},
		{"f" + name, arity, ifOpen(finding(unix.AT_EMPTY_PATH, arg(0), none)), partial, caveat},
		{name + "at", min(arity+2, 6), ifPresent(attributeAt(arity > 3, run)), partial, caveat},
	}
}

// attributeAt makes the handler of getxattrat or one of its kin. Those that have a value take it in a struct xattr_args.
func attributeAt(hasValue bool, run func(c *call, n *vfs.Node) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		type valueArgs struct {
			addr        uint64
			size, flags uint32
		}
		flags := c.int(2)
		c.args[2], c.args[3] = c.args[3], c.args[4]
		if hasValue {
			const firstSize = 16
			switch size := c.word(5); {
			case size < firstSize:
				return 0, syscall.EINVAL
			case size > firstSize:
				return 0, unsupported("a larger struct xattr_args")
			}
			a, err := load[valueArgs](c, c.word(3))
			if err != nil {
				return 0, err
			} else if a.flags != 0 && c.name == "getxattrat" {
				return 0, syscall.EINVAL
			}
			c.args[3], c.args[4], c.args[5] = memory.Concrete(a.addr), memory.Concrete(uint64(a.size)), memory.Concrete(uint64(a.flags))
		}
		n, err := c.findUnder(flags, linkFlags)
		if err != nil {
			return 0, err
		}
		return run(c, n)
	}
}

func (c *call) attributeName() (string, error) {
	name, err := c.text(2)
	if err == nil && (name == "" || len(name) > world.MaxName) {
		err = syscall.ERANGE
	}
	return name, err
}

// offer stores data in the buffer of arguments i and the next, unless that only asks for the size.
func (c *call) offer(i int, data memory.Bytes) (uint64, error) {
	switch size := uint64(data.Len()); {
	case c.equals(c.args[i+1], 0):
		return size, nil
	case c.below(c.args[i+1], size):
		return 0, syscall.ERANGE
	default:
		return size, c.storeData(c.word(i), data)
	}
}

func (c *call) getxattr(n *vfs.Node) (uint64, error) {
	name, err := c.attributeName()
	if err != nil {
		return 0, err
	}
	if slices.Contains(n.HiddenExtended(), name) {
		c.approximate("an attribute of the host's file")
	}
	value, err := c.fs.GetExtended(n, name)
	if err != nil {
		return 0, err
	}
	return c.offer(3, value)
}

func (c *call) listxattr(n *vfs.Node) (uint64, error) {
	if len(n.HiddenExtended()) > 0 {
		c.approximate("the attributes of the host's file")
	}
	var names []byte
	for _, attribute := range c.fs.ListExtended(n) {
		names = append(append(names, attribute.Name...), 0)
	}
	return c.offer(2, memory.Bytes{Data: names})
}

func (c *call) setxattr(n *vfs.Node) (uint64, error) {
	flags, size := c.int(5), c.length(c.args[4], maxAttributeSize+1)
	name, err := c.attributeName()
	switch {
	case flags&^(unix.XATTR_CREATE|unix.XATTR_REPLACE) != 0:
		return 0, syscall.EINVAL
	case err != nil:
		return 0, err
	case size > maxAttributeSize:
		return 0, syscall.E2BIG
	}
	c.m.Claim(size)
	value, ok := c.mem.Read(c.word(3), size)
	if !ok {
		return 0, syscall.EFAULT
	}
	if strings.HasPrefix(name, "system.posix_acl_") && !n.ReadOnly() {
		return 0, c.setAccessList(n, name, value)
	}
	return 0, c.fs.SetExtended(n, vfs.Extended{Name: name, Value: value}, flags)
}

func (c *call) removexattr(n *vfs.Node) (uint64, error) {
	name, err := c.attributeName()
	if err != nil {
		return 0, err
	}
	if strings.HasPrefix(name, "system.posix_acl_") && n.IsScratch() && n.Link() == "" && c.host.lacks(accessLists) == nil {
		return 0, nil // there is none, which is no error
	}
	return 0, c.fs.RemoveExtended(n, name)
}
