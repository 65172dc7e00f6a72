package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

func (c *call) memfdCreate() (uint64, error) {
	const longestName = 249
	flags, permissions, seals := c.int(1), uint32(0o777), unix.F_SEAL_SEAL
	execution := flags & (unix.MFD_EXEC | unix.MFD_NOEXEC_SEAL)
	switch {
	case flags&unix.MFD_HUGETLB != 0:
		return 0, c.refuse(syscall.EINVAL, "huge pages")
	case flags&^(unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING|execution) != 0, execution == unix.MFD_EXEC|unix.MFD_NOEXEC_SEAL,
		execution != 0 && c.host.lacks(execSeals) != nil:
		return 0, syscall.EINVAL
	case execution == unix.MFD_NOEXEC_SEAL:
		permissions, seals = 0o666, unix.F_SEAL_EXEC
	case flags&unix.MFD_ALLOW_SEALING != 0:
		seals = 0
	}
	name, err := c.readString(c.word(0))
	if err != nil {
		return 0, err
	} else if name.Len() > longestName+1 && c.terminated([]memory.Bytes{name}).Len() > longestName+1 {
		return 0, syscall.EINVAL
	}
	f := openFile{node: c.fs.Sealable(permissions, seals), driver: stored{}, flags: unix.O_RDWR | largeFile}
	if flags&unix.MFD_CLOEXEC != 0 {
		f.flags |= unix.O_CLOEXEC
	}
	return c.openNew(f)
}

// controlSeals is F_GET_SEALS and F_ADD_SEALS.
func (c *call) controlSeals(f *openFile, adds bool) (uint64, error) {
	const known = unix.F_SEAL_SEAL | unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_WRITE | unix.F_SEAL_FUTURE_WRITE
	switch {
	case adds && !f.canWrite():
		return 0, syscall.EPERM
	case !f.node.IsRegular() || f.node.InProc() || f.node.HostPath() != "" && f.node.SystemType() != unix.TMPFS_MAGIC:
		return 0, syscall.EINVAL
	case !adds:
		return uint64(c.fs.Seals(f.node)), nil
	}
	switch seals := c.int(2); {
	case seals&unix.F_SEAL_EXEC != 0:
		return 0, c.refuse(syscall.EINVAL, "F_SEAL_EXEC")
	case seals&^known != 0:
		return 0, syscall.EINVAL
	case c.fs.Seals(f.node)&unix.F_SEAL_SEAL != 0:
		return 0, syscall.EPERM
	case seals&unix.F_SEAL_WRITE != 0 && c.isMappedForWriting(f):
		return 0, syscall.EBUSY
	default:
		c.fs.AddSeals(f.node, seals)
		return 0, nil
	}
}

func (k *Kernel) isMappedForWriting(f *openFile) bool {
	for p := range k.allProcesses {
		if slices.ContainsFunc(p.shared, func(s sharedMapping) bool { return s.node.Is(f.node) && s.mayWrite }) {
			return true
		}
	}
	return false
}
