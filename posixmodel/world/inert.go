package world

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// maxInspected bounds the files that CheckInert looks at.
const maxInspected = 500_000

// CheckInert is for a view that a stranger may have chosen, by the given mounts among other things. A read-only mount
// keeps no guest from writing to a socket or FIFO in it, so it fails if there may be one outside the host's own
// system directories and the trusted ones.
func (v *View) CheckInert(mounts, trusted []string) error {
	var exempt []string
	for _, dir := range trusted {
		host, err := realPath(dir)
		if err != nil {
			return fmt.Errorf("--trust %s: %w", dir, err)
		}
		exempt = append(exempt, host)
	}
	isExempt := func(host string) bool {
		return filepath.Dir(host) == "/" && isSystemDir(host[1:]) || slices.ContainsFunc(exempt, func(dir string) bool { return Within(host, dir) })
	}
	refuse := func(host string, cause error) error {
		return fmt.Errorf("it shows the program %+q, %w; if you trust the case, add --trust with that path", host, cause)
	}
	for _, name := range mounts {
		host, _ := realPath(name) // NewView has found it
		// For root, the sandbox would copy a file that its guest could not read, whatever the size.
		if info, err := os.Stat(host); err == nil && !info.IsDir() && !isExempt(host) {
			return refuse(host, errors.New("which is not a directory"))
		}
	}
	room := maxInspected
	for _, m := range v.Mounts {
		if m.Link != "" || m.IsBlank || isExempt(m.Host) {
			continue
		}
		if err := findChannel(m.Host, &room); err != nil {
			return refuse(m.Host, err)
		}
	}
	return nil
}

func findChannel(top string, room *int) error {
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		switch *room--; {
		case *room < 0:
			return errors.New("which is too large to be searched for sockets and FIFOs")
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(unix.Access(name, unix.X_OK), fs.ErrPermission):
			return fmt.Errorf("where %+q cannot be searched for sockets and FIFOs", name)
		case err == nil && entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0:
			return fmt.Errorf("where it could write to the socket or FIFO %+q", name)
		}
		return nil
	})
}
