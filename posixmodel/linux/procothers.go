package linux

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

const otherProcesses machine.Source = "what /proc tells of another process"

// A shownTask is what /proc tells anybody of a process.
type shownTask struct {
	*process
	name    string
	status  string // as "S (sleeping)"
	threads int
}

func (c *call) taskOf(p *process) shownTask {
	t := shownTask{process: p, status: "S (sleeping)"}
	for member := range c.allThreads {
		if member.process != p.id {
			continue
		}
		if t.threads++; member.id == p.id || t.name == "" {
			t.name = member.name
		}
		if member.wait == nil || member == &c.thread {
			t.status = "R (running)"
		}
	}
	switch p.state {
	case stopped:
		t.status = "T (stopped)"
	case zombie:
		t.status, t.threads = "Z (zombie)", 1
	}
	return t
}

// initTask is the sandbox's first process.
func initTask() shownTask {
	p := &process{id: world.ParentPID, group: processGroup, session: processGroup}
	p.launch = &launch{argv: []memory.Bytes{text("binexec-sandbox")}}
	return shownTask{process: p, name: "exe", status: "S (sleeping)", threads: 1}
}

// otherTask splits a path from /proc on into another process and the rest. Its first thread's directory counts as its own.
func (c *call) otherTask(path string) (t shownTask, rest string, ok bool) {
	number, rest, _ := strings.Cut(path, "/")
	id, err := strconv.Atoi(number)
	if after, isThread := strings.CutPrefix(rest+"/", "task/"+number+"/"); isThread {
		rest = strings.TrimSuffix(after, "/")
	}
	switch p := c.findProcess(id); {
	case err != nil || strconv.Itoa(id) != number:
	case id == world.ParentPID:
		return initTask(), rest, true
	case p != nil:
		return c.taskOf(p), rest, true
	}
	return shownTask{}, "", false
}

// othersFiles are the files that the model has for other processes.
func othersFiles() []string { return []string{"cgroup", "cmdline", "comm", "stat", "statm", "status"} }

// othersChild is procChild for the directory of another process. It returns nil for a name that the model lacks.
func (c *call) othersChild(dir *vfs.Node, name, path string) *vfs.Node {
	switch t, rest, ok := c.otherTask(path); {
	case !ok:
	case rest == "" || rest == "task":
		return vfs.ProcFile(dir, name, unix.S_IFDIR|0o555)
	case rest == "environ" && t.id == world.ParentPID:
		return vfs.ForeignProcFile(dir, name, unix.S_IFREG|0o400)
	case rest == "environ" || slices.Contains(othersFiles(), rest):
		return vfs.ProcFile(dir, name, unix.S_IFREG|0o444)
	}
	return nil
}

// othersNames lists a directory of another process.
func (c *call) othersNames(path string) []string {
	switch t, rest, ok := c.otherTask(path); {
	case !ok:
		return nil
	case rest == "task":
		return []string{strconv.Itoa(t.id)}
	case strings.Contains(path, "/"):
		return othersFiles()
	}
	return append(othersFiles(), "task")
}

// othersText returns a file of another process. It may fork.
func (c *call) othersText(t shownTask, name string) memory.Bytes {
	switch name {
	case "cgroup":
		return text(cgroupText)
	case "comm":
		return text(t.name + "\n")
	case "stat":
		return text(t.statText())
	case "statm":
		return text(statmText)
	case "status":
		return text(t.statusText())
	}
	switch {
	case t.launch == nil: // as for a zombie
		return memory.Bytes{}
	case name == "environ":
		return c.terminated(t.env)
	}
	return c.terminated(t.argv)
}
