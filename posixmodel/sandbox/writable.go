package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A lentDir is a host directory in which the guest stands in for the owner.
type lentDir struct {
	path  string
	since time.Time
}

// prepareWritable checks a directory that the guest is to write to. Root's guest is
// nobody, so for root it also returns a mount in which the owner's files are nobody's.
func prepareWritable(name string) (dir lentDir, tree *os.File, err error) {
	const clockSlack = time.Second // file times come from a coarse clock
	dir.since = time.Now().Add(-clockSlack)
	if dir.path, err = filepath.Abs(name); err != nil {
		return dir, nil, err
	}
	var st unix.Stat_t
	if err := unix.Stat(dir.path+"/", &st); err != nil {
		return dir, nil, err
	}
	if dir.path == "/" || world.Within(dir.path, world.WorkDir) {
		return dir, nil, errors.New("the guest has its own directory of that name")
	}
	if uid, _ := world.Owner(st.Uid, st.Gid); uid != world.UID && os.Geteuid() == 0 {
		if tree, err := mapOwnerToGuest(dir.path, st.Uid, st.Gid); err == nil {
			return dir, tree, nil
		}
	}
	if world.Permissions(st.Mode, st.Uid, st.Gid)&3 != 3 {
		uid, _ := world.HostIdentity()
		return dir, nil, fmt.Errorf("the guest runs as user %d, who may not write there; use chown -R %[1]d or chmod -R a+rwX", uid)
	}
	return dir, nil, nil
}

func mapOwnerToGuest(dir string, ownerUID, ownerGID uint32) (*os.File, error) {
	// The kernel takes a mapping only in the form of a user namespace, which takes a process.
	uid, gid := world.HostIdentity()
	holder, err := spawn(&syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: oneID(ownerUID, uid), GidMappings: oneID(ownerGID, gid),
	}, nil)
	if err != nil {
		return nil, err
	}
	defer holder.stop()
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", holder.cmd.Process.Pid))
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	return cloneTree(dir, unix.MountAttr{Attr_set: inert | unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(namespace.Fd())})
}

// clearSetID keeps a guest from leaving behind a program that runs with the owner's rights.
func (d lentDir) clearSetID() {
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return
	}
	defer root.Close()
	const setID = fs.ModeSetuid | fs.ModeSetgid
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if info, err := root.Lstat(name); err == nil && info.Mode()&setID != 0 {
			if changed := info.Sys().(*syscall.Stat_t).Ctim; time.Unix(changed.Unix()).After(d.since) {
				_ = root.Chmod(name, info.Mode()&^setID)
			}
		}
		return nil
	})
}
