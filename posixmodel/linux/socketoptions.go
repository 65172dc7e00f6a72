package linux

import (
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A socketOption has been set on an endpoint.
type socketOption struct {
	level, name int
	value       int64
}

func (e *endpoint) option(level, name int) int64 {
	for _, o := range e.options {
		if o.level == level && o.name == name {
			return o.value
		}
	}
	return 0
}

func (e *endpoint) isOn(level, name int) bool {
	return e.option(level, name) != 0
}

func (e *endpoint) receiveTimeout() int64 {
	return e.option(unix.SOL_SOCKET, unix.SO_RCVTIMEO)
}

// hasSwitch reports whether an option is one that is on or off, and off at first.
func (e *endpoint) hasSwitch(level, name int) bool {
	switch level {
	case unix.SOL_SOCKET:
		return name == unix.SO_REUSEADDR || name == unix.SO_KEEPALIVE || name == unix.SO_BROADCAST || name == unix.SO_REUSEPORT && e.family != unix.AF_UNIX
	case unix.IPPROTO_TCP:
		return e.isTCP() && (name == unix.TCP_NODELAY || name == unix.TCP_CORK)
	}
	return level == unix.IPPROTO_IPV6 && name == unix.IPV6_V6ONLY && e.family == unix.AF_INET6
}

// isTuning reports whether an option changes only how fast bytes travel, or how long a dead peer goes unnoticed.
func (e *endpoint) isTuning(level, name int) bool {
	return level == unix.SOL_SOCKET && slices.Contains([]int{unix.SO_SNDBUF, unix.SO_RCVBUF, unix.SO_LINGER, unix.SO_SNDTIMEO}, name) ||
		level == unix.IPPROTO_TCP && e.isTCP() && slices.Contains([]int{unix.TCP_KEEPIDLE, unix.TCP_KEEPINTVL, unix.TCP_KEEPCNT, unix.TCP_QUICKACK}, name)
}

func (c *call) setOption(f *openFile, e endpoint) (uint64, error) {
	o, addr, size := socketOption{level: c.int(1), name: c.int(2)}, c.word(3), c.int(4)
	switch {
	case o.level != unix.SOL_SOCKET && e.family == unix.AF_UNIX:
		return 0, syscall.EOPNOTSUPP
	case o.level == unix.SOL_SOCKET && o.name == unix.SO_RCVTIMEO && size >= 16:
		var err error
		if o.value, err = c.duration(addr, microsecond, false); err != nil {
			return 0, unsupported("such a time-out")
		}
	case e.hasSwitch(o.level, o.name) || e.isTuning(o.level, o.name):
		value, err := load[int32](c, addr)
		if size < 4 || o.level == unix.IPPROTO_IPV6 && e.isBound {
			return 0, syscall.EINVAL
		} else if err != nil {
			return 0, err
		}
		o.value = int64(min(uint32(value), 1))
	default:
		c.approximate("option " + strconv.Itoa(o.name))
		return 0, nil
	}
	e.options = append(without(e.options, func(old socketOption) bool { return old.level == o.level && old.name == o.name }), o)
	c.change(f).driver = &e
	return 0, nil
}

func (c *call) getOption(_ *openFile, e endpoint) (uint64, error) {
	level, name := c.int(1), c.int(2)
	value := e.option(level, name)
	switch isGeneral := level == unix.SOL_SOCKET; {
	case e.hasSwitch(level, name), isGeneral && name == unix.SO_ERROR:
	case isGeneral && name == unix.SO_TYPE:
		value = int64(e.kind)
	case isGeneral && name == unix.SO_DOMAIN:
		value = int64(e.family)
	case isGeneral && name == unix.SO_PEERCRED && e.family == unix.AF_UNIX && e.isConnected && !e.isDatagram():
		c.approximate("which user the peer is")
		return 0, c.storeSized(3, bytesOf(&unix.Ucred{Uid: world.UID, Gid: world.GID})) // the guest cannot see its process
	case isGeneral && name == unix.SO_ACCEPTCONN:
		if e.isListening {
			value = 1
		}
	case isGeneral && (name == unix.SO_SNDBUF || name == unix.SO_RCVBUF):
		value = socketCapacity
		c.approximate("the size of a socket's buffer")
	default:
		return 0, unsupported("option " + strconv.Itoa(name))
	}
	return 0, c.storeSized(3, le.AppendUint32(nil, uint32(value)))
}
