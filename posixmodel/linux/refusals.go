package linux

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
)

const hiddenFiles machine.Source = "a part of the host that the guest does not see (see --mount)"

// review looks at the answer to a call for a refusal that is the guest's world's, and not Linux's.
func (c *call) review(result uint64, err error) {
	if err == nil && result == 0 && c.name == "read" && c.isDescriptor(0) && c.shape.HasNoStdin() {
		c.lack(world.LacksStdin, "")
	}
	switch errno, _ := err.(syscall.Errno); errno { //nolint:errorlint // one that is wrapped has another cause
	case syscall.ENOENT:
		c.reviewMissing()
	case syscall.ENOTTY:
		c.reviewTerminal()
	case syscall.ESRCH:
		c.reviewStranger()
	case syscall.EMFILE:
		c.meetLimit(unix.RLIMIT_NOFILE)
	case syscall.EFBIG:
		c.meetLimit(unix.RLIMIT_FSIZE)
	case syscall.ENOSPC:
		c.noteLimit(world.DiskLimit)
		c.dependOn("the size of the guest's disk")
	}
}

func (c *call) isDescriptor(fd uint64) bool { return c.narrow(c.args[0], 32) == memory.Concrete(fd) }

func (c *call) lack(kind world.LackKind, name string) {
	if c.OnLack != nil {
		c.OnLack(c.m, world.NewLack(kind, name, shellword.Quote))
	} else if l := c.listener(); l != nil {
		l.Lacks(world.NewLack(kind, name, shellword.Quote))
	}
}

func (c *call) reviewTerminal() {
	if c.name != "ioctl" || c.shape.StdoutVaries() {
		return
	}
	request := c.narrow(c.args[1], 32)
	for fd := range 2 {
		if c.isDescriptor(uint64(fd)) && (request == memory.Concrete(unix.TCGETS) || request == memory.Concrete(unix.TCGETS2)) {
			c.lack(world.LacksTerminal, world.StreamName(fd))
		}
	}
}

// reviewStranger looks at a process that was not found. One that the guest never made may run on the host.
func (c *call) reviewStranger() {
	given := c.narrow(c.args[0], 32)
	id := int(int32(given.Bits))
	if id = max(id, -id); c.name != "pidfd_send_signal" && (given.Sym != nil || id > c.lastID && id <= highestID) {
		c.dependOn("the host's other processes")
	}
}

func (c *call) reviewMissing() {
	sought := c.sought
	if sought.text == "" || strings.Contains(sought.text, vfs.Unused) || c.Console != nil || c.isLoading() {
		return
	}
	name := sought.text
	if !path.IsAbs(name) {
		dir, err := c.fs.Path(sought.from.Dir)
		if err != nil {
			return
		}
		name = path.Join(dir, name)
	}
	if name = path.Clean(name); world.Within(name, "/proc") || isSoughtByLibc(name) {
		return
	}
	end := c.pastOwnLinks(name)
	isHidden := c.hides(end)
	if isHidden || sought.why == toCreate && c.hides(path.Dir(end)) {
		if c.dependOn(hiddenFiles); c.host.view.Remote() == nil && !world.Within(name, "/sys") { // where runtimes only tune themselves
			c.noteLimit(world.ViewLimit)
		}
	}
	if sought.why != toFind || c.OnLack == nil && c.listener() == nil {
		return
	}
	switch own, isOwn := strings.CutPrefix(name, world.WorkDir+"/"); {
	case isHidden:
		c.lack(world.LacksFile, end)
	case isOwn && !slices.Contains(c.shape.FileNames(), own):
		c.lack(world.LacksFile, own)
	case !isOwn && c.OnLack != nil && !c.isLoader(fileAt(c.m, c.outermostCaller())): // libraries probe the system as they start
		c.OnLack(c.m, world.Lack{Kind: world.LacksFile, Name: name})
	}
}

// pastOwnLinks returns where a path leads by the links in the guest's writable directories, which the host does not have.
func (c *call) pastOwnLinks(name string) string {
	const mostLinks = 40
	for end, links := 1, 0; end <= len(name) && links < mostLinks; end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		n, err := c.fs.Find(c.origin(), name[:end], false)
		if err != nil {
			break
		}
		if text := n.Link(); text != "" && n.IsScratch() && !strings.Contains(text, vfs.Unused) {
			if !path.IsAbs(text) {
				text = path.Join(path.Dir(name[:end]), text)
			}
			name, end, links = path.Join(text, name[end:]), 0, links+1
		}
	}
	return name
}

func isSoughtByLibc(name string) bool {
	return slices.ContainsFunc([]string{"/locale/", "/locale-langpack/", "/gconv/", "/ld.so."}, func(part string) bool { return strings.Contains(name, part) }) &&
		(world.Within(name, "/usr") || world.Within(name, "/etc"))
}

// hides reports whether the guest lacks a file that the host has. Of another machine's host, that may be any outside the mounts.
func (c *call) hides(name string) bool {
	if _, err := c.fs.Find(c.origin(), name, true); err == nil || world.Within(name, world.WorkDir) {
		return false
	}
	mounts := c.host.view.Mounts
	i := slices.IndexFunc(mounts, func(m world.Mount) bool { return world.Within(name, m.Guest) })
	switch {
	case c.host.view.Remote() != nil:
		return i < 0 && !world.Within(name, world.TempDir)
	case i >= 0 && mounts[i].Host != mounts[i].Guest: // a sysroot takes the host's place
		return false
	}
	_, err := os.Stat(name)
	return err == nil
}

// meetLimit notes that a call has failed at a resource limit, unless the program set that itself.
func (c *call) meetLimit(resource int) {
	if c.hasInitialLimit(resource) {
		c.noteLimit(limitOf(resource))
		c.dependOn(resourceLimits)
	}
}

func (c *call) hasInitialLimit(resource int) bool {
	return c.process.limits[resource].Cur == initialLimits()[resource].Cur
}

func limitOf(resource int) world.Limit {
	return map[int]world.Limit{
		unix.RLIMIT_AS: world.AddressLimit, unix.RLIMIT_NOFILE: world.DescriptorLimit, unix.RLIMIT_FSIZE: world.FileSizeLimit,
	}[resource]
}

func (c *call) noteLimit(limit world.Limit) {
	if limit != "" && !slices.Contains(c.inputs.limits, limit) {
		c.inputs.limits = appended(c.inputs.limits, limit)
	}
}

// lacksAddresses returns the error of a call for which the guest has too few addresses. No process has room for every size.
func (c *call) lacksAddresses(size memory.Value) error {
	if size.Sym != nil || size.Bits < stackTop {
		c.meetLimit(unix.RLIMIT_AS)
	}
	return syscall.ENOMEM
}

// HasVariable reports whether the running process started with a variable.
func (k *Kernel) HasVariable(name string) bool {
	return slices.ContainsFunc(k.process.env, func(entry memory.Bytes) bool { return bytes.HasPrefix(entry.Data, []byte(name+"=")) })
}
