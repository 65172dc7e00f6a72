package linux

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// pageMap has an entry for every page of the address space, so copying it fills any disk.
const pageMap = "self/pagemap"

// closedProcFiles returns the modes of files that the guest cannot read. The real /proc
// has many, and one in a tree is enough to make a walk through it fail as it does there.
func closedProcFiles() map[string]uint32 {
	return map[string]uint32{
		strconv.Itoa(world.ParentPID) + "/fd": unix.S_IFDIR | 0o500,
		"sys/vm/drop_caches":                  unix.S_IFREG | 0o200,
	}
}

// procPaths returns the files of /proc that are the same for every process.
func procPaths() []string {
	paths := slices.Sorted(maps.Keys(closedProcFiles()))
	for _, f := range procFiles() {
		paths = append(paths, f.path)
	}
	return paths
}

// isThreadDir reports whether dir is like the process's own directory, but for one thread.
func (c *call) isThreadDir(dir *vfs.Node) bool {
	return c.ownPath(dir.ProcPath()) == "self" && strings.Contains(dir.ProcPath(), "/")
}

// procEntries lists a directory of /proc, like vfs.FS.Entries. Most real ones hold more, by the host's kernel.
func (c *call) procEntries(dir *vfs.Node) []vfs.Entry {
	own := c.ownPath(dir.ProcPath())
	var names []string
	switch own {
	case "self/fd":
		for _, fd := range c.openDescriptors() {
			names = append(names, strconv.Itoa(fd))
		}
	case "self/task":
		names = []string{strconv.Itoa(c.thread.id)}
	case "":
		names = []string{"mounts", "thread-self", strconv.Itoa(world.ParentPID)}
		for _, id := range c.processIDs() {
			names = append(names, strconv.Itoa(id))
		}
	case "self":
		if names = []string{"fd", "cwd", "root", "exe"}; !c.isThreadDir(dir) {
			names = append(names, "task")
		}
	default:
		names = c.othersNames(own)
	}
	for _, path := range procPaths() {
		if rest, ok := strings.CutPrefix("/"+path, strings.TrimSuffix("/"+own, "/")+"/"); ok {
			if name, _, _ := strings.Cut(rest, "/"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	var entries []vfs.Entry
	for i, name := range slices.Backward(names) {
		const firstPosition = 2
		if fd, err := strconv.Atoi(name); err == nil && own == "self/fd" {
			i = fd // so that closing one does not shift the others
		}
		entries = append(entries, vfs.Entry{Name: name, Node: c.procChild(dir, name), Position: int64(firstPosition + i)})
	}
	if own != "self/fd" {
		c.consult(world.Host)
		c.dependOn("a listing of /proc")
		c.inputs.listedProc = true
	}
	return entries
}
