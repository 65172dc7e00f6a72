package linux

import (
	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/race"
)

// This file tells the detector of races about signals and timers.

// timerMargin is how far off a timer must be for a program to finish its work first.
const timerMargin = second / 2

// noteSignal runs before a signal is sent to a process, or if target is not nil to that thread of it.
// One from another task arrives at a certain point only if it is blocked until it is waited for.
func (k *Kernel) noteSignal(id int, target *thread, info *signalInfo) {
	p := k.findProcess(id)
	isFromTimer := info.code == sentByTimer || info.code == sentByKernel
	if !k.detects() || k.Races.Check == MarkEffects || isFromTimer || info.signal == 0 || p == nil || p.state == zombie {
		return
	}
	part := uint64(setOf(info.signal))
	k.touch(actions, uint64(id), part, race.Read, racySignal)
	switch {
	case p == &k.process && (target == &k.thread || !k.followsThreads() || k.threadCount() == 1):
	case p.actions.ignores(info.signal) && info.signal != int(unix.SIGCONT):
	case info.signal == int(unix.SIGCHLD) && k.isTrustedShell(p):
	case !k.isBlockedThroughout(p, target, info.signal) || k.races.detector.signals[id] != nil:
		k.noteHazard(racySignal)
	default:
		k.touch(masks, uint64(id), part, race.Read, racySignal)
		k.touch(heldSignals, uint64(id), allParts, race.Modify, racySignal)
		k.detector().signals[id] = k.publish()
	}
}

func (k *Kernel) isBlockedThroughout(p *process, target *thread, signal int) bool {
	for t := range k.allThreads {
		if t.process == p.id && (target == nil || t == target) && t.ownMask()&setOf(signal) == 0 {
			return false
		}
	}
	return true
}

// ownMask returns the signals that a thread blocks outside the call that it waits in.
func (t *thread) ownMask() signalSet {
	if t.savedMask != nil {
		return *t.savedMask
	}
	return t.blocked
}

// noteTaken runs when the running thread takes a pending signal.
func (k *Kernel) noteTaken() {
	if !k.detects() {
		return
	}
	d, id := k.detector(), k.process.id
	if sent := d.signals[id]; sent != nil {
		if len(k.process.pending)+len(k.thread.pending) > 1 {
			k.noteHazard(racySignal)
		}
		delete(d.signals, id)
		k.follow(sent)
		k.touch(heldSignals, uint64(id), allParts, race.Modify, racySignal)
	}
}

// noteTimer runs whenever the clock has moved. A timer goes off at a certain point only if every thread has long been waiting, and would wait on.
func (k *Kernel) noteTimer(p *process, t timer) {
	if k.Races.Check < MarkRaces || k.races.found != "" || !t.isArmed {
		return
	}
	const slowdown = 10 // of a real processor, at worst
	margin := timerMargin + slowdown*(k.elapsed-k.idled)
	if t.due-k.runTime(t.clock) >= margin || k.isUnheard(p, t) {
		return
	}
	for other := range k.allThreads {
		if other.wait == nil || k.canRun(other) || other.wait.deadline < k.elapsed+2*margin {
			k.noteHazard(racyTimer)
		}
	}
}
