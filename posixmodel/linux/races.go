package linux

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/internal/race"
	"github.com/binexec/binexec/posixmodel/world"
)

// A RaceCheck says how a kernel looks out for what another schedule would change.
//
// It follows which events are sure to come before which: by the start and end of threads and processes,
// by pipes and by blocked signals. Locks order nothing, since they may be taken in another order.
type RaceCheck uint8

// The checks. The zero value is none.
const (
	// MarkEffects marks the result if processes race for files or outputs. It costs next to nothing.
	MarkEffects RaceCheck = iota + 1
	// MarkRaces marks the result at any race.
	MarkRaces
	// ReportRaces records a gap at any race. A path that becomes concurrent leaves that to its exact twin.
	ReportRaces
)

// RaceOptions adjust the search for races.
type RaceOptions struct {
	Check RaceCheck
	// Runtime is needed by all checks but MarkEffects.
	Runtime Runtime
	// OutputMatters says that the order of what is printed counts under ReportRaces.
	OutputMatters bool
}

// A hazard is something that another schedule could change.
type hazard string

const (
	racyMemory     hazard = "a race for memory, an atomic or a lock"
	racyFile       hazard = "a race for a file"
	racyOutput     hazard = "a race for an output"
	racyDescriptor hazard = "a race for a descriptor"
	racyPipe       hazard = "a race for a pipe"
	racyClose      hazard = "whether a pipe still has a reader"
	racyLength     hazard = "how much a read from a pipe returns"
	racyChild      hazard = "which child has ended"
	racyThread     hazard = "whether a thread has ended"
	racySignal     hazard = "when a signal arrives"
	racyTimer      hazard = "when a timer goes off"
	racySettings   hazard = "a race for the state of a process"
	racyFork       hazard = "a fork while other threads run"
	unfinished     hazard = "a thread or process that has not finished"
	tooMuchMemory  hazard = "threads use too much memory to follow"
	unseenCode     hazard = "a thread that runs only library code"
	tooManyTasks   hazard = "too many threads and processes to follow"
)

func (h hazard) String() string { return "another schedule could differ: " + string(h) }

// showsInEffects reports whether the hazard is likely to change what a run leaves behind.
func (h hazard) showsInEffects() bool {
	return h == racyFile || h == racyOutput || h == racyClose
}

// raceState is what a path knows of its races.
type raceState struct {
	detector *detector // nil while all that has happened is in order, and after the first race
	found    hazard
	isTold   bool
	isInCall bool // a handler is running
	isMuted  bool // the model is accessing memory for itself
}

// A detector belongs to one kernel until that is cloned, and is then copied before it changes.
type detector struct {
	isShared atomic.Bool
	history  race.History
	tasks    []task
	current  race.Task // of the latest look-up
	pipes    map[int]pipeOrder
	signals  map[int]race.Clock // by process, of the sending of the signal that it holds
	reaped   map[int]race.Clock // by process, of the children that it has reaped in an order that it cannot rely on
	joins    []machine.Site     // functions that were seen to wait for the end of a thread
	place    machine.Site       // of the latest system call

	// These describe the latest call that may depend on anything.
	probe      hazard
	probePlace machine.Site
}

// A task is a thread, or under MarkEffects a process.
type task struct {
	id       int
	clock    race.Clock
	released race.Clock // when it left the memory of its parent
	effects  race.Clock // when it last changed a file or an output
	spaceID  int
	hasEnded bool

	threadPointer uint64
	origin        race.Origin // of the running code
	calls         *libraryCall
	isUnseen      bool // a thread has yet to run code that is known as the program's
}

func (d *detector) copy() *detector {
	return &detector{
		history: d.history.Copy(), tasks: slices.Clone(d.tasks), current: d.current,
		pipes: maps.Clone(d.pipes), signals: maps.Clone(d.signals), reaped: maps.Clone(d.reaped), joins: d.joins,
		place: d.place, probe: d.probe, probePlace: d.probePlace,
	}
}

// shareDetector is called on a clone.
func (k *Kernel) shareDetector() {
	if k.detects() {
		k.races.detector.isShared.Store(true)
		k.fs.Watcher = nil
	}
}

func (k *Kernel) detects() bool { return k.races.detector != nil }

// detector returns the detector in a form that may be changed until the next fork.
func (k *Kernel) detector() *detector {
	if k.races.detector.isShared.Load() {
		k.races.detector = k.races.detector.copy()
	}
	return k.races.detector
}

// find returns the latest task of a thread or process, or -1.
func (d *detector) find(id int) race.Task {
	if d.tasks[d.current].id == id && !d.tasks[d.current].hasEnded {
		return d.current
	}
	for i := len(d.tasks) - 1; i >= 0; i-- {
		if d.tasks[i].id == id {
			return race.Task(i)
		}
	}
	return -1
}

// followsThreads is false where the threads of a process count as one task.
func (k *Kernel) followsThreads() bool {
	return k.Races.Check != MarkEffects && (k.process.hasExecuted || !k.InFirstProcess() || !k.Races.Runtime.OwnsAllThreads())
}

func (k *Kernel) runningID() int {
	if k.followsThreads() {
		return k.thread.id
	}
	return k.process.id
}

// task returns the running task, which may be changed.
func (k *Kernel) task() *task {
	d := k.detector()
	if found := d.find(k.runningID()); found >= 0 {
		d.current = found
	}
	return &d.tasks[d.current]
}

// publish returns a clock by which another task can follow all that the running one has done so far.
func (k *Kernel) publish() race.Clock {
	t := k.task()
	now := t.clock
	t.clock = now.Tick(k.races.detector.current)
	return now
}

// follow puts all that the running task does from now on after the past of a clock.
func (k *Kernel) follow(past race.Clock) {
	if t := k.task(); !t.clock.Covers(past) {
		t.clock = t.clock.Join(past)
	}
}

// noteHazard keeps the first hazard that counts. The path tells of it when it leaves the kernel.
func (k *Kernel) noteHazard(h hazard) {
	if check := k.Races.Check; k.races.found == "" && check != 0 && (check != MarkEffects || h.showsInEffects()) {
		k.races.found = h
	}
}

// A thingKind is a space of the history. Those of address spaces and of mapped files come after these.
type thingKind uint64

const (
	anyCall     thingKind = iota
	taskTable             // which processes there are, and their groups
	parentage             // by process
	childList             // by process
	settings              // by process: its directory, umask and limits
	descriptors           // by process
	actions               // by process, a part for each signal
	masks                 // likewise
	heldSignals           // by process
	description           // by serial
	fileContent           // by node
	fileName              // by a hash of directory and name
	listing               // by node
	standardIn
	standardOut // by descriptor
	pipeHead    // by index
	pipeTail    // by index
	futexQueue  // by the offset in a page
	firstMemorySpace
)

const allParts = ^uint64(0)

// touch records an access to something that the kernel holds.
func (k *Kernel) touch(kind thingKind, index, parts uint64, how race.Kind, h hazard) {
	now, d := k.task().clock, k.races.detector
	if d.history.Add(race.Key{Space: uint64(kind), Index: index}, race.Access{Parts: parts, Task: d.current, Kind: how}, now) {
		k.noteHazard(h)
	}
}

// settleRaces runs whenever the kernel is left. It stops the detector once it has found a race, or can find none.
func (k *Kernel) settleRaces(m *machine.Machine) {
	s := &k.races
	if s.found != "" && !s.isTold {
		place := m.SiteOf(m.PC())
		if k.detects() {
			place = s.detector.place
		}
		k.tellRace(m, place)
	} else if k.detects() {
		if k.isInOrder() {
			s.detector = nil
		}
		k.chooseMonitoring(m)
	}
}

func (k *Kernel) tellRace(m *machine.Machine, place machine.Site) {
	if k.Races.Check == ReportRaces {
		m.GapAt(k.races.found.String(), place)
	} else {
		k.consult(world.Schedule)
	}
	k.races.detector, k.races.isTold = nil, true
	m.SetMonitored(false)
}

// isInOrder reports whether the running task is the only one, and follows all that the others did.
func (k *Kernel) isInOrder() bool {
	if len(k.processes) > 0 || len(k.threads) > 0 && k.followsThreads() {
		return false
	}
	now, d := k.task().clock, k.races.detector
	return !d.history.IsContested() && !slices.ContainsFunc(d.tasks, func(t task) bool { return !now.Covers(t.clock) })
}

// Unfinished returns the gap to record for a path that has ended while another thread or process could have gone on, or "".
func (k *Kernel) Unfinished() (reason string, place machine.Site) {
	if k.detects() && slices.ContainsFunc(k.threads, k.couldGoOn) {
		return unfinished.String(), k.races.detector.place
	}
	return "", machine.Site{}
}

// couldGoOn reports whether a thread might get further if the running process were slower to end.
func (k *Kernel) couldGoOn(t *thread) bool {
	return t.process != k.process.id || k.followsThreads() && (k.canRun(t) || t.wait == nil || t.wait.deadline-k.elapsed < farAway)
}

// outrunsOthers reports whether the end of the first process could cut short what another leaves behind.
func (k *Kernel) outrunsOthers() bool {
	if !k.detects() {
		return false
	}
	d := k.races.detector
	now := d.tasks[d.current].clock
	return slices.ContainsFunc(k.threads, k.couldGoOn) || slices.ContainsFunc(d.tasks, func(t task) bool { return !now.Covers(t.effects) })
}
