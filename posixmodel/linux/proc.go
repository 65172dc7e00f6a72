package linux

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// A procFile is a regular file of /proc. The paths of a process's own start with "self".
type procFile struct {
	path   string
	source world.Sources              // what the real text depends on
	text   func(c *call) memory.Bytes // nil for the host's
}

const cgroupText, statmText = "0::/\n", "1024 512 256 16 0 256 0\n"

func procFiles() []procFile {
	files := []procFile{
		{"cpuinfo", world.Host, constantText("processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: x86-64\ncpu cores\t: 1\n\n")},
		{"meminfo", world.Host, constantText("MemTotal:        8388608 kB\nMemFree:         4194304 kB\nMemAvailable:    4194304 kB\n")},
		{"loadavg", world.Host, constantText("0.00 0.00 0.00 1/2 2\n")},
		{"stat", world.Host, constantText("cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0\nbtime " + strconv.FormatInt((virtualEpoch-bootedFor)/second, 10) + "\n")},
		{"uptime", world.Clock, plainText(func(c *call) string { return fmt.Sprintf("%d.00 0.00\n", (bootedFor+c.elapsed)/second) })},
		{"sys/kernel/pid_max", world.Host, constantText(strconv.Itoa(highestID+1) + "\n")},
		{"sys/kernel/hostname", 0, constantText(world.Hostname + "\n")},
		{"self/auxv", 0, func(c *call) memory.Bytes {
			c.consult(world.Host) // but it costs no verdict: getauxval tells the same
			return c.auxiliaryVector()
		}},
		{"self/cgroup", world.Host, constantText(cgroupText)},
		{"self/cmdline", 0, func(c *call) memory.Bytes { return c.terminated(c.process.argv) }},
		{"self/environ", 0, func(c *call) memory.Bytes { return c.terminated(c.process.env) }},
		{"self/comm", 0, plainText(func(c *call) string { return c.thread.name + "\n" })},
		{"self/maps", 0, plainText((*call).mapsText)},
		{"self/mountinfo", world.Host, plainText(func(c *call) string { return c.mountsText(true) })},
		{"self/mounts", world.Host, plainText(func(c *call) string { return c.mountsText(false) })},
		{pageMap, world.Host, nil},
		{"self/stat", world.Host, plainText(func(c *call) string { return c.taskOf(&c.process).statText() })},
		{"self/statm", world.Host, constantText(statmText)},
		{"self/status", world.Host, plainText(func(c *call) string { return c.taskOf(&c.process).statusText() })},
	}
	// These are the same from one run to the next.
	for _, name := range []string{
		"filesystems", "version", "sys/kernel/osrelease", "sys/kernel/ostype", "sys/kernel/ngroups_max", "sys/kernel/cap_last_cap",
		"sys/kernel/overflowuid", "sys/kernel/overflowgid", "sys/vm/overcommit_memory", "sys/vm/max_map_count", "sys/vm/mmap_min_addr",
		"self/loginuid", "self/sessionid", "self/attr/current", "self/attr/exec", "self/attr/fscreate", "self/attr/prev",
	} {
		files = append(files, procFile{path: name})
	}
	return files
}

func constantText(text string) func(*call) memory.Bytes {
	return plainText(func(*call) string { return text })
}

func plainText(text func(c *call) string) func(*call) memory.Bytes {
	return func(c *call) memory.Bytes { return memory.Bytes{Data: []byte(text(c))} }
}

// ownPath returns a path from /proc on, with "self" for the number of the process or of one of its threads.
func (c *call) ownPath(name string) string {
	parts := strings.Split(name, "/")
	if parts[0] != strconv.Itoa(c.process.id) {
		return name
	}
	if parts[0] = "self"; len(parts) > 2 && parts[1] == "task" && parts[2] == strconv.Itoa(c.thread.id) {
		parts = slices.Delete(parts, 1, 3)
	}
	return strings.Join(parts, "/")
}

// procChild returns the file of a name in a directory of /proc, or nil.
func (c *call) procChild(dir *vfs.Node, name string) *vfs.Node {
	whole := strings.TrimPrefix(dir.ProcPath()+"/"+name, "/")
	link := func(text string, target *vfs.Node) *vfs.Node { return vfs.ProcLink(dir, name, text, target) }
	own := c.ownPath(whole)
	c.noteProcLookup(own)
	switch {
	case whole == "self":
		return link(strconv.Itoa(c.process.id), nil)
	case own == "thread-self":
		return link(fmt.Sprintf("%d/task/%d", c.process.id, c.thread.id), nil)
	case own == "mounts":
		return link("self/mounts", nil)
	case own == "self/exe":
		return link(c.process.program.backing.Path, nil)
	case own == "self/root":
		return link("/", nil)
	case own == "self/cwd":
		return link(c.describe(c.process.workDir), c.process.workDir)
	case own == "self/task" && c.isThreadDir(dir):
		return nil
	case own == "self/fd", own == "self/task":
		return vfs.ProcFile(dir, name, unix.S_IFDIR|0o500)
	case closedProcFiles()[own] != 0:
		return vfs.ForeignProcFile(dir, name, closedProcFiles()[own])
	case strings.HasPrefix(own, "self/fd/"):
		fd, err := strconv.Atoi(name)
		if err != nil || strconv.Itoa(fd) != name || c.fileOf(fd) == nil {
			return nil
		}
		c.inspect(fd)
		return link(c.describe(c.fileOf(fd).node), c.fileOf(fd).node)
	}
	if n := c.othersChild(dir, name, own); n != nil {
		return n
	}
	for _, path := range procPaths() {
		if path == own {
			return vfs.ProcFile(dir, name, unix.S_IFREG|0o444)
		} else if strings.HasPrefix(path, own+"/") {
			return vfs.ProcFile(dir, name, unix.S_IFDIR|0o555)
		}
	}
	if c.isInRealProc(own) && c.comesFromProgram() {
		c.m.Gap("a file of /proc that the model lacks")
	}
	return nil
}

// isInRealProc reports whether the sandbox is likely to show a path of /proc.
func (c *call) isInRealProc(own string) bool {
	if id, err := strconv.Atoi(own); err == nil {
		return c.findThread(id) != nil
	} else if _, rest, ok := c.otherTask(own); ok {
		own = "self/" + rest
	}
	_, err := os.Lstat("/proc/" + own)
	return err == nil
}

// describe returns the text of a link in /proc that leads to a file.
func (c *call) describe(n *vfs.Node) string {
	switch {
	case !n.IsUnnamed():
		if name, err := c.fs.Path(n); err == nil {
			return name
		}
		return "/ (deleted)"
	case n.IsTerminal():
		return fmt.Sprintf("%s/%d", world.TerminalDir, unix.Minor(c.fs.Stat(n).Represents))
	case n.Type() == unix.S_IFIFO:
		return fmt.Sprintf("pipe:[%d]", n.Number())
	case n.Type() == unix.S_IFSOCK:
		return fmt.Sprintf("socket:[%d]", n.Number())
	}
	if fd := slices.IndexFunc(c.inputs.streams[:], n.Is); fd >= 0 {
		return world.StreamDir + "/" + world.StreamName(fd)
	}
	return "anon_inode:[unknown]"
}

// openProcFile fixes what a file of /proc holds.
func (c *call) openProcFile(f *openFile) {
	files, own := procFiles(), c.ownPath(f.node.ProcPath())
	i := slices.IndexFunc(files, func(f procFile) bool { return f.path == own })
	if t, name, isOthers := c.otherTask(own); i < 0 && isOthers {
		c.consult(world.Host)
		c.dependOn(otherProcesses)
		f.node = f.node.Showing(c.othersText(t, name))
		return
	} else if i < 0 {
		return // its process has gone
	}
	// What libraries look up as they start, for SELinux say, does not show in the output.
	if c.comesFromProgram() {
		if c.consult(files[i].source); files[i].source != 0 {
			c.dependOn(machine.Source("/proc/" + own))
		}
	}
	if own == pageMap {
		f.driver = zeroDevice
	} else if files[i].text != nil {
		f.node = f.node.Showing(files[i].text(c))
	} else if data, err := c.host.procText(own); err == nil {
		f.node = f.node.Showing(memory.Bytes{Data: data})
	} else {
		f.driver = inert{} // as for a security label, where there are none
	}
}

// terminated joins strings, each up to its first NUL and with one.
func (c *call) terminated(texts []memory.Bytes) memory.Bytes {
	var parts []memory.Bytes
	for _, text := range texts {
		size := 0
		for size < text.Len() && !c.equals(text.At(size), 0) {
			size++
		}
		parts = append(parts, text.Slice(0, size), memory.Bytes{Data: []byte{0}})
	}
	return memory.Join(parts...)
}

func (c *call) mapsText() string {
	var text strings.Builder
	for _, r := range c.mem.Regions() {
		rights, name := []byte("rwxp"), r.Name
		for i := range 3 {
			if rightsOf(&r)&(1<<i) == 0 {
				rights[i] = '-'
			}
		}
		if r.Flags&sharedPages != 0 {
			rights[3] = 's'
		}
		var a vfs.Attributes
		if r.File != nil {
			name = r.File.Path
			if n, err := c.fs.Find(vfs.Origin{Dir: c.fs.Root()}, name, true); err == nil {
				a = c.fs.Stat(n)
			}
		}
		line := fmt.Sprintf("%08x-%08x %s %08x %02x:%02x %d ", r.Start, r.End, rights, r.Offset, unix.Major(a.Device), unix.Minor(a.Device), a.Number)
		if name != "" {
			line = fmt.Sprintf("%-72s %s", line, name)
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// mountsText lists the mounts as /proc/self/mountinfo does if detailed is set, and else as /proc/mounts.
func (c *call) mountsText(detailed bool) string {
	dirs := []string{"/", world.TempDir, world.WorkDir, "/proc"}
	for _, m := range c.host.view.Mounts {
		if m.Link == "" {
			dirs = append(dirs, m.Guest)
		}
	}
	if c.Console != nil && c.Console.WorkDir != "" {
		dirs = append(dirs, c.Console.realWorkDir())
	}
	escaper := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)
	var text strings.Builder
	for i, dir := range dirs {
		n, err := c.fs.Find(vfs.Origin{Dir: c.fs.Root()}, dir, true)
		if err != nil {
			continue
		}
		source, kind, rights := "tmpfs", "tmpfs", "rw"
		if n.InProc() {
			source, kind = "proc", "proc"
		} else if n.ReadOnly() {
			rights = "ro"
		}
		if n.HostPath() != "" {
			source, kind = "/dev/root", "ext4"
		}
		if device := c.fs.Stat(n).Device; detailed {
			fmt.Fprintf(&text, "%d 1 %d:%d / %s %s,nosuid,nodev - %s %s rw\n", i+1, unix.Major(device), unix.Minor(device), escaper.Replace(dir), rights, kind, source)
		} else {
			fmt.Fprintf(&text, "%s %s %s %s,nosuid,nodev 0 0\n", source, escaper.Replace(dir), kind, rights)
		}
	}
	return text.String()
}

func (t shownTask) statText() string {
	const fieldsAfterThreads = 32
	return fmt.Sprintf("%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 0 0 0 0 %d %d %d%s\n",
		t.id, t.name, t.status[0], t.parent, t.group, t.session, 20+t.niceness, t.niceness, t.threads, strings.Repeat(" 0", fieldsAfterThreads))
}

func (t shownTask) statusText() string {
	return fmt.Sprintf("Name:\t%s\nUmask:\t%04o\nState:\t%s\nTgid:\t%d\nNgid:\t0\nPid:\t%[4]d\nPPid:\t%d\nTracerPid:\t0\n"+
		"Uid:\t%d\t%[6]d\t%[6]d\t%[6]d\nGid:\t%d\t%[7]d\t%[7]d\t%[7]d\nVmSize:\t    4096 kB\nVmRSS:\t    2048 kB\nThreads:\t%d\n"+
		"CapEff:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\nCpus_allowed:\t1\nCpus_allowed_list:\t0\n",
		t.name, t.umask, t.status, t.id, t.parent, world.UID, world.GID, t.threads)
}
