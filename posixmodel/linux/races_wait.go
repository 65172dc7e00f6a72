package linux

import (
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/internal/race"
)

// This file tells the detector of races about waiting for children.

const firstChild machine.Source = "which child ends first"

// isShell reports whether a process runs the shell that system and popen start.
func (p *process) isShell() bool {
	if p.launch == nil {
		return false
	}
	name := path.Base(p.program.backing.Path)
	return name == "sh" || name == "dash"
}

// isTrustedShell reports whether a process is a shell that is not the program under test. Whichever way
// the commands of a pipeline end, and whenever it hears of that, it goes on alike once all have.
func (k *Kernel) isTrustedShell(p *process) bool {
	return p.isShell() && p.program.backing != k.host.program.backing
}

// noteWait runs before wait looks at the children that match.
func (c *call) noteWait(children []*process, options int) {
	if !c.detects() {
		return
	}
	c.touch(childList, uint64(c.process.id), allParts, race.Modify, racyChild)
	isProbe := options&unix.WNOHANG != 0 && (len(children) > 0 || c.process.actions.reapsChildren())
	isAmbiguous := (len(children) > 1 || isProbe || c.hasReapedAny()) && !c.isTrustedShell(&c.process)
	canVary := c.Races.Check == ReportRaces && !isProbe && c.name == "wait4" && c.isOneOf(0, -1)
	if isAmbiguous && !canVary {
		c.noteHazard(racyChild)
	}
	i := slices.IndexFunc(children, func(p *process) bool { return p.news != nil })
	if i < 0 {
		return
	}
	// A shell has its background jobs ignore SIGINT, and reaps them when it happens to see that they have ended.
	d, child := c.detector(), children[i]
	isBackground := c.process.isShell() && child.actions.of(int(unix.SIGINT)).handler == ignoreHandler
	found := d.find(child.id)
	if child.state != zombie || isBackground || found < 0 {
		c.noteHazard(racyChild)
		return
	}
	ended := d.reaped[c.process.id].Join(d.tasks[found].clock)
	if c.log.isAnyChild = isAmbiguous && canVary; c.log.isAnyChild && len(children) > 1 {
		d.reaped[c.process.id] = ended
	} else {
		delete(d.reaped, c.process.id)
		c.follow(ended)
	}
	c.touch(taskTable, 0, allParts, race.Update, racySettings)
}

// hasReapedAny reports whether the schedule has decided which of its children the running process still has.
func (k *Kernel) hasReapedAny() bool { return k.races.detector.reaped[k.process.id] != nil }

// varyChild makes ambient what wait4 has said of a child, when it could have been another.
func (c *call) varyChild(id uint64) {
	const highestStatus = 0xffff
	c.answer(firstChild, id, 2, highestID)
	if addr := c.args[1]; addr.Sym != nil {
		c.noteHazard(racyChild)
	} else if status, ok := c.mem.Load(addr.Bits, 4); ok && status.Sym != nil {
		c.noteHazard(racyChild)
	} else if ok {
		c.m.MarkAmbient(addr.Bits, 4, firstChild, 0, highestStatus)
	}
}
