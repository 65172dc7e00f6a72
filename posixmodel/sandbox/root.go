package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// Every run's working directory is mounted over these, so no guest can reach them.
const (
	hiddenProc      = world.WorkDir + "/proc" // Linux mounts a new proc only where a whole one exists
	hiddenStreams   = world.StreamDir
	hiddenTerminals = world.TerminalDir
)

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = inert | unix.MOUNT_ATTR_RDONLY
)

func scratchLimits() string {
	return fmt.Sprintf("size=%d,nr_inodes=%d", world.ScratchSize, world.ScratchFiles)
}

// An isolatedStage is the guest's root, which is the supervisor's too.
type isolatedStage struct {
	streams, terminals *os.File
	tempIsShown        bool          // the host's /tmp takes the place of a fresh one
	inTemp             []fs.DirEntry // what the view shows below /tmp
}

// A graft is something to put in the new root. It holds what it needs of the old one.
type graft struct {
	path     string
	link     string
	isBlank  bool
	tree     *os.File // a detached mount
	contents *os.File // a file to copy
}

func (s *supervisor) enterRoot() (stage, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, doing("making mounts private", err)
	}
	grafts, err := s.grafts()
	if err != nil {
		return nil, err
	}
	st := &isolatedStage{tempIsShown: slices.ContainsFunc(grafts, func(g graft) bool { return g.path == world.TempDir })}
	return st, inOrder(
		func() error { return doing("naming the host", unix.Sethostname([]byte(world.Hostname))) },
		func() error { return doing("naming the domain", unix.Setdomainname([]byte("(none)"))) },
		s.becomeGuestUser,
		// With the host's root gone first, no symbolic link can lead a later step astray.
		func() error { return doing("changing the root", pivotToEmptyRoot()) },
		func() error { return doing("building the root", st.build(grafts)) },
	)
}

func (s *supervisor) grafts() ([]graft, error) {
	var grafts []graft
	for _, m := range world.DeviceLinks() {
		grafts = append(grafts, graft{path: m.Guest, link: m.Link})
	}
	var errs []error
	bind := func(guest, host string, attributes uint64) {
		tree, err := cloneTree(host, unix.MountAttr{Attr_set: attributes})
		grafts, errs = append(grafts, graft{path: guest, tree: tree}), append(errs, doing("mounting "+host, err))
	}
	bind(hiddenProc, "/proc", inert)
	for _, name := range world.Devices() {
		bind("/dev/"+name, "/dev/"+name, readOnly&^unix.MOUNT_ATTR_NODEV)
	}
	for _, m := range s.Mounts {
		switch {
		case m.Link == world.TempDir && slices.ContainsFunc(s.Writable, func(dir writableDir) bool { return world.Within(dir.Path, m.Guest) }):
			// The host's /dev/shm takes the place of the link.
		case m.Link != "" || m.IsBlank:
			grafts = append(grafts, graft{path: m.Guest, link: m.Link, isBlank: m.IsBlank})
		case s.isPrivateFile(m.Host):
			file, err := os.Open(m.Host)
			grafts, errs = append(grafts, graft{path: m.Guest, contents: file}), append(errs, err)
		default:
			bind(m.Guest, m.Host, readOnly)
		}
	}
	for _, dir := range s.Writable {
		if dir.TreeFD != 0 {
			grafts = append(grafts, graft{path: dir.Path, tree: os.NewFile(uintptr(dir.TreeFD), dir.Path)})
		} else {
			bind(dir.Path, dir.Path, inert)
		}
	}
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return grafts, nil
}

// isPrivateFile reports whether root could read or execute a file that its guest could not.
func (s *supervisor) isPrivateFile(host string) bool {
	const readAndExecute = 5
	var st unix.Stat_t
	return os.Geteuid() != s.UID && unix.Stat(host, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG &&
		st.Mode>>6&readAndExecute&^world.Permissions(st.Mode, st.Uid, st.Gid) != 0
}

// cloneTree returns a detached copy of the mounts at and below a path.
func cloneTree(name string, attr unix.MountAttr) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, name, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, err
	}
	attr.Propagation = unix.MS_PRIVATE
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func mountTmpfs(dir, options string) error {
	return unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOATIME, options)
}

func pivotToEmptyRoot() error {
	const anyDir = "/proc"
	return inOrder(
		func() error { return mountTmpfs(anyDir, "mode=755") },
		func() error { return unix.Chdir(anyDir) },
		func() error { return unix.PivotRoot(".", ".") }, // stacks the old root on the new
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return unix.Chdir("/") },
	)
}

func (st *isolatedStage) build(grafts []graft) (err error) {
	for _, dir := range []string{"/proc", world.TempDir, hiddenStreams, hiddenTerminals} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, g := range grafts {
		if err := g.attach(); err != nil {
			return doing(g.path, err)
		}
	}
	return inOrder(
		func() error { return mountTmpfs(hiddenStreams, scratchLimits()) },
		func() error {
			return unix.Mount("devpts", hiddenTerminals, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=600,mode=620")
		},
		func() error { st.streams, err = os.Open(hiddenStreams); return err },
		func() error { st.terminals, err = os.Open(hiddenTerminals); return err },
		func() error { st.inTemp, err = os.ReadDir(world.TempDir); return err },
		func() error { return backdate(grafts) },
		func() error { return makeReadOnly(grafts) },
	)
}

// makeReadOnly closes the root and the blank directories, now that they are filled.
func makeReadOnly(grafts []graft) error {
	for _, g := range append([]graft{{path: "/", isBlank: true}}, grafts...) {
		if !g.isBlank {
			continue
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, g.path, 0, &unix.MountAttr{Attr_set: readOnly}); err != nil {
			return err
		}
	}
	return nil
}

// backdate gives the root's own directories and links the time that the model does.
func backdate(grafts []graft) error {
	var root, st unix.Stat_t
	if err := unix.Stat("/", &root); err != nil {
		return err
	}
	for _, g := range grafts {
		for name := g.path; name != "/"; name = path.Dir(name) {
			if unix.Lstat(name, &st) != nil || st.Dev != root.Dev {
				continue
			}
			if err := setFileTime(unix.AT_FDCWD, name); err != nil {
				return err
			}
		}
	}
	return setFileTime(unix.AT_FDCWD, "/")
}

func (g graft) attach() error {
	if err := os.MkdirAll(path.Dir(g.path), 0o755); err != nil {
		return err
	}
	switch {
	case g.link != "":
		return os.Symlink(g.link, g.path)
	case g.isBlank:
		return errors.Join(os.MkdirAll(g.path, 0o755), mountTmpfs(g.path, "mode=755"))
	case g.contents != nil:
		defer g.contents.Close()
		file, err := os.OpenFile(g.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, g.contents)
		return errors.Join(err, file.Close())
	}
	defer g.tree.Close()
	info, err := g.tree.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = unix.Mkdir(g.path, 0o755)
	} else {
		err = unix.Mknod(g.path, unix.S_IFREG|0o644, 0)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return unix.MoveMount(int(g.tree.Fd()), "", unix.AT_FDCWD, g.path, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
}

func (st *isolatedStage) prepare() (string, error) {
	if !st.tempIsShown {
		if err := st.mountTemp(); err != nil {
			return "", err
		}
	}
	return world.WorkDir, mountTmpfs(world.WorkDir, "mode=755,"+scratchLimits())
}

// mountTemp mounts a fresh /tmp, and lifts into it what the view shows there.
func (st *isolatedStage) mountTemp() (err error) {
	grafts := make([]graft, len(st.inTemp))
	for i, entry := range st.inTemp {
		g := &grafts[i]
		if g.path = path.Join(world.TempDir, entry.Name()); entry.Type() == fs.ModeSymlink {
			g.link, err = os.Readlink(g.path)
		} else {
			g.tree, err = cloneTree(g.path, unix.MountAttr{})
		}
		if err != nil {
			return err
		}
	}
	if err := mountTmpfs(world.TempDir, "mode=1777,"+scratchLimits()); err != nil {
		return err
	}
	for _, g := range grafts {
		if err := g.attach(); err != nil {
			return err
		}
	}
	return setFileTime(unix.AT_FDCWD, world.TempDir)
}

func (st *isolatedStage) clear() error {
	if err := unix.Unmount(world.WorkDir, unix.MNT_DETACH); err != nil || st.tempIsShown {
		return err
	}
	return unix.Unmount(world.TempDir, unix.MNT_DETACH)
}

func (st *isolatedStage) streamDirs() (files, terminals *os.File) { return st.streams, st.terminals }

func (st *isolatedStage) close() {}
