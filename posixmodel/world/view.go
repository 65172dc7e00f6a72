package world

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// ViewOptions say what a guest sees beyond the system's directories and its program.
type ViewOptions struct {
	Mounts  []string // host directories, shown at their own paths
	Sysroot string   // where the system's directories are, if not in /, or a flat directory of libraries
	Env     []string // the guest's environment, for LD_LIBRARY_PATH and LD_PRELOAD
	Image   string   // a file to show in the program's place, by its real path
	Extra   []Mount  // links and blank directories, at paths that are vacant

	// IsLegacy gives the view in which early cases were recorded: the program is
	// executed by its real path, and glibc-hwcaps is not looked at.
	IsLegacy bool
}

// spareDir is where the guest finds a program whose own path is taken or closed to it.
const spareDir = "/host"

// sharedMemoryDir is where shm_open and sem_open make their files. Unless the view takes it from the host, it leads to TempDir.
const sharedMemoryDir = "/dev/shm"

// NewView returns the view in which a program runs. The program is a host path or a
// name on PATH. In the view it has that path with all symbolic links resolved.
func NewView(program string, opts ViewOptions) (*View, error) {
	host, err := FindProgram(program)
	if err != nil {
		return nil, err
	}
	named := host
	host, executed := findInSysroot(named, opts.Sysroot)
	file, err := elffile.OpenHeaders(cmp.Or(opts.Image, host))
	if err != nil {
		return nil, err
	}
	file.Path = host
	if info, err := os.Stat(host); err == nil && opts.Image == "" && info.Mode()&0o111 == 0 {
		return nil, fmt.Errorf("%s: has no execute permission; give it that with chmod +x", host)
	}
	if host, err = realPath(host); err != nil {
		return nil, err
	}

	b := &viewBuilder{View: new(View)}
	if err := b.showSystem(opts.Sysroot, file.Interpreter); err != nil {
		return nil, err
	}
	b.add(opts.Extra...)
	for _, dir := range opts.Mounts {
		if err := b.showDirectory(dir); err != nil {
			return nil, err
		}
	}
	b.showProgram(host, cmp.Or(opts.Image, host))
	b.Executed, b.hostExecuted = b.Program, cmp.Or(opts.Image, host)
	if !opts.IsLegacy {
		b.showLinks(executed)
		if absolute, err := filepath.Abs(named); err == nil && isSameFile(absolute, b.hostExecuted) {
			b.hostExecuted = absolute
		}
	}
	if err := b.showLibraries(file, opts); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(b.Mounts, func(m Mount) bool { return Within(m.Guest, sharedMemoryDir) }) {
		b.add(Mount{Guest: sharedMemoryDir, Link: TempDir})
	}
	slices.SortFunc(b.Mounts, func(x, y Mount) int { return strings.Compare(x.Guest, y.Guest) })
	return b.View, nil
}

// FindProgram returns the host path of a program: name itself if it has a slash, or else its place on PATH.
func FindProgram(name string) (string, error) {
	if name == "" {
		return "", errors.New("the program's name is empty")
	}
	if strings.Contains(name, "/") {
		return name, nil
	}
	if found, err := exec.LookPath(name); err == nil {
		return found, nil
	}
	if _, err := os.Stat(name); err == nil {
		return "", fmt.Errorf("%s: not found on PATH; for the file in this directory, write ./%[1]s", name)
	}
	return "", fmt.Errorf("%s: no such program: not found on PATH", name)
}

// HostExecuted returns the path by which to execute the program outside the view.
func (v *View) HostExecuted() string { return v.hostExecuted }

// HostPath returns the host file behind a path of the guest, following symbolic
// links as the guest would. It reports false if the guest would find no host file.
func (v *View) HostPath(guest string) (string, bool) {
	resolved, _, ok := v.walk(guest, nil)
	return resolved.Host, ok && resolved.Host != ""
}

// Resolve returns a path of the guest without its symbolic links.
func (v *View) Resolve(guest string) (string, bool) {
	resolved, _, ok := v.walk(guest, nil)
	return resolved.Guest, ok
}

// Within reports whether the clean path name is dir or lies below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// covering returns the innermost mount that holds a path.
func (v *View) covering(guest string) (inner Mount, ok bool) {
	for _, m := range v.Mounts {
		if Within(guest, m.Guest) && len(m.Guest) > len(inner.Guest) {
			inner, ok = m, true
		}
	}
	return inner, ok
}

// entry describes a path whose parents are not links. If the view does not show it,
// outside may name a host file for it.
func (v *View) entry(guest string, outside func(guest string) string) (e Mount, shown, ok bool) {
	e.Guest = guest
	m, shown := v.covering(guest)
	switch {
	case m.Link != "":
		return m, true, true
	case m.IsBlank:
		return e, true, guest == m.Guest
	case shown:
		e.Host = m.Host + guest[len(m.Guest):]
	case outside != nil:
		e.Host = outside(guest)
	default:
		return e, false, slices.ContainsFunc(v.Mounts, func(m Mount) bool { return Within(m.Guest, guest) })
	}
	info, err := os.Lstat(e.Host)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		e.Link, err = os.Readlink(e.Host)
		e.Host = ""
	}
	return e, shown, err == nil
}

// walk resolves a path. It also returns the links and the file that it took from outside the view.
func (v *View) walk(guest string, outside func(guest string) string) (resolved Mount, missing []Mount, ok bool) {
	const maxLinks = 40
	resolved = Mount{Guest: "/"}
	shown := true
	for rest, links := guest, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		dir := resolved.Guest
		if resolved, shown, ok = v.entry(path.Join(dir, name), outside); !ok {
			return Mount{}, nil, false
		}
		if resolved.Link == "" {
			continue
		}
		if links++; links > maxLinks {
			return Mount{}, nil, false
		}
		if !shown {
			missing = append(missing, resolved)
		}
		if rest = resolved.Link + "/" + rest; path.IsAbs(rest) {
			dir = "/"
		}
		resolved = Mount{Guest: dir}
	}
	if !shown {
		missing = append(missing, resolved)
	}
	return resolved, missing, ok
}

type viewBuilder struct {
	*View
	sysroot string // empty for the host's own root
	flat    string // a directory of libraries that come before the host's
}

func realPath(name string) (string, error) {
	// Links go first, since Abs would drop a ".." that follows one.
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	dir, err := syscall.Getwd()
	return filepath.Join(dir, resolved), err
}

func isSameFile(name, file string) bool {
	resolved, err := realPath(name)
	return err == nil && resolved == file
}

func (b *viewBuilder) add(mounts ...Mount) {
	for _, m := range mounts {
		if _, covered := b.covering(m.Guest); !covered {
			b.Mounts = slices.DeleteFunc(b.Mounts, func(old Mount) bool { return Within(old.Guest, m.Guest) })
			b.Mounts = append(b.Mounts, m)
		}
	}
}

func isSystemDir(name string) bool {
	return strings.HasPrefix(name, "lib") || slices.Contains([]string{"usr", "bin", "sbin", "etc"}, name)
}

// IsVacant reports whether every view has room at a clean, absolute path, unless it is asked to show something there.
func IsVacant(guest string) bool {
	top, _, _ := strings.Cut(guest[1:], "/")
	return guest != "/" && guest != TempDir && !isSystemDir(top) && !slices.Contains([]string{"/dev", "/proc", "/sys", WorkDir, spareDir}, "/"+top)
}

func (b *viewBuilder) showSystem(sysroot, interpreter string) error {
	if sysroot != "" {
		dir, err := realPath(sysroot)
		if err != nil {
			return fmt.Errorf("--sysroot %s: %w", sysroot, err)
		}
		if !IsSystemRoot(dir) {
			return b.showFlat(dir, interpreter)
		}
		b.sysroot = strings.TrimSuffix(dir, "/")
	}
	return b.showEntries(b.sysroot, isSystemDir)
}

// showEntries shows some of the directories and links in root at the top of the view.
func (b *viewBuilder) showEntries(root string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(root + "/")
	if err != nil {
		return fmt.Errorf("cannot list the system's directories: %w", err)
	}
	for _, e := range entries {
		if !wanted(e.Name()) || !e.IsDir() && e.Type() != fs.ModeSymlink {
			continue
		}
		if m, _, ok := b.entry("/"+e.Name(), func(guest string) string { return root + guest }); ok {
			b.add(m)
		}
	}
	return nil
}

func (b *viewBuilder) showDirectory(dir string) error {
	host, err := realPath(dir)
	if err != nil {
		return fmt.Errorf("--mount %s: %w", dir, err)
	}
	if host == "/" {
		own := []string{"/dev", "/proc", "/sys", TempDir, WorkDir}
		return b.showEntries("", func(name string) bool { return !slices.Contains(own, "/"+name) })
	}
	// The path as typed works too, if it leads there through links.
	if typed, err := filepath.Abs(dir); err == nil {
		if resolved, missing, ok := b.walk(typed, path.Clean); ok && resolved.Host == host {
			b.add(missing...)
			return nil
		}
	}
	b.add(Mount{Guest: host, Host: host})
	if shown, _ := b.HostPath(host); shown != host {
		return fmt.Errorf("--mount %s: the guest takes that path from --sysroot; copy the files there", dir)
	}
	return nil
}

func (b *viewBuilder) showProgram(host, image string) {
	b.Program = host
	if inRoot := host[min(len(b.sysroot), len(host)):]; b.sysroot != "" && Within(host, b.sysroot) {
		b.Program = inRoot
	}
	m, covered := b.covering(b.Program)
	shown, _ := b.HostPath(b.Program)
	if covered && (shown != image || !canReach(m.Host, host)) || Within(b.Program, WorkDir) {
		b.Program = spareDir + host
	}
	b.add(Mount{Guest: b.Program, Host: image})
}

// canReach reports whether the guest may execute file and search the directories from top down to it.
func canReach(top, file string) bool {
	for name := file; Within(name, top) && name != "/"; name = path.Dir(name) {
		var st syscall.Stat_t
		if syscall.Stat(name, &st) != nil || Permissions(st.Mode, st.Uid, st.Gid)&1 == 0 {
			return false
		}
	}
	return true
}

// hostFor returns the host file that could be shown at a path outside the view.
func (b *viewBuilder) hostFor(guest string) string {
	if Within(b.Program, spareDir) && Within(guest, spareDir) {
		return path.Join("/", guest[len(spareDir):])
	}
	if b.flat != "" && Within(guest, FlatLibraryDir) {
		return b.hostLibrary(guest)
	}
	if _, err := os.Lstat(b.sysroot + guest); err == nil {
		return b.sysroot + guest
	}
	if top, _, _ := strings.Cut(guest[1:], "/"); isSystemDir(top) {
		return "" // the host's system must not fill holes in another
	}
	return guest
}
