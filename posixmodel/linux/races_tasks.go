package linux

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/race"
)

// This file tells the detector of races about the lives of threads and processes.

const (
	maxTasks = 2048
	// farAway is a wait that outlasts whatever else a program does.
	farAway = 60 * second
)

// startDetector runs before a thread or process is made. It may fork.
func (c *call) startDetector(a *cloneArgs) {
	switch check := c.Races.Check; {
	case check == 0 || c.detects() || c.races.found != "":
	case a.has(unix.CLONE_THREAD) && !c.followsThreads():
	case check == ReportRaces && !c.m.VariesAmbient():
	default:
		first := task{id: c.runningID(), clock: race.Clock{}.Tick(0), spaceID: c.process.spaceID, threadPointer: c.m.Reg(ir.FSBase).Bits}
		c.races.detector = &detector{tasks: []task{first}, pipes: map[int]pipeOrder{}, signals: map[int]race.Clock{}, reaped: map[int]race.Clock{}, place: c.placeOf(c.m)}
	}
}

// noteSpawn runs once a thread or process has been made.
func (c *call) noteSpawn(id int, a *cloneArgs) {
	isThread := a.has(unix.CLONE_THREAD)
	if !c.detects() || isThread && !c.followsThreads() {
		return
	}
	child := task{id: id, spaceID: c.process.spaceID}
	if isThread {
		child.threadPointer, child.isUnseen = a.tls, true
		child.calls = &libraryCall{sp: ^uint64(0), origin: race.Threading}
	} else {
		child.spaceID = c.findProcess(id).spaceID
		c.touch(childList, uint64(c.process.id), allParts, race.Modify, racyChild)
		c.touch(descriptors, uint64(c.process.id), allParts, race.Read, racyDescriptor)
	}
	if child.spaceID != c.process.spaceID && c.sharesMemory() {
		c.noteHazard(racyFork)
	}
	c.touch(taskTable, 0, allParts, race.Update, racySettings)
	d := c.detector()
	if child.clock = c.publish().Tick(race.Task(len(d.tasks))); len(d.tasks) == maxTasks {
		c.races.found = tooManyTasks
	}
	d.tasks = append(d.tasks, child)
}

// noteRelease runs when the caller of vfork goes on.
func (k *Kernel) noteRelease(child int) {
	if k.detects() {
		if found := k.detector().find(child); found >= 0 {
			k.follow(k.detector().tasks[found].released)
		}
	}
}

// noteThreadExit runs when a thread ends and its process goes on.
func (k *Kernel) noteThreadExit() {
	if k.detects() && k.followsThreads() {
		k.touch(taskTable, 0, allParts, race.Update, racySettings)
		t := k.task()
		if t.hasEnded = true; t.isUnseen {
			k.noteHazard(unseenCode)
		}
	}
}

// noteLeaving runs before a process ends or executes a program, which ends its other threads.
func (k *Kernel) noteLeaving() {
	if !k.detects() {
		return
	}
	k.noteAnyCall()
	k.touch(taskTable, 0, allParts, race.Update, racySettings)
	d := k.detector()
	for _, t := range k.threads {
		if t.process == k.process.id && k.followsThreads() {
			if k.couldGoOn(t) {
				k.noteHazard(unfinished)
			}
			if found := d.find(t.id); found >= 0 {
				d.tasks[found].hasEnded = true
			}
		}
	}
	own := k.task()
	own.released = k.publish()
	for i := range d.tasks {
		if t := &d.tasks[i]; t != own && t.id == k.process.id {
			t.id = 0
		}
	}
	own.id, own.calls, own.threadPointer = k.process.id, nil, 0
	if !k.process.holdsParent && slices.ContainsFunc(k.processes, func(p *process) bool { return p.spaceID == k.process.spaceID }) {
		k.noteHazard(racyMemory)
	}
}

// noteProcessEnd runs before a process other than the first gives up its children.
func (k *Kernel) noteProcessEnd() {
	if !k.detects() {
		return
	}
	for _, p := range k.processes {
		if p.parent == k.process.id {
			k.touch(parentage, uint64(p.id), allParts, race.Modify, racySettings)
		}
	}
	k.task().hasEnded = true
}
