package sandbox

import (
	"bytes"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// This file finds out when a server has done with its peer.

type guestThread struct {
	isInCall, hasLeft bool
	wait              world.Wait
	madeName          string // for the call that it is in
}

// noteThread is told of each thread that is born or stops.
func (p *peer) noteThread(tid int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stops++; p.threads[tid] == nil {
		p.threads[tid] = new(guestThread)
	}
}

// noteStop counts a new thread from its birth, since its parent may wait again before it first runs.
func (p *peer) noteStop(tid, event int) {
	p.noteThread(tid)
	if event == unix.PTRACE_EVENT_CLONE || event == unix.PTRACE_EVENT_FORK || event == unix.PTRACE_EVENT_VFORK {
		if child, err := unix.PtraceGetEventMsg(tid); err == nil {
			p.noteThread(int(child))
		}
	}
}

func (p *peer) noteEnd(tid int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stops++
	delete(p.threads, tid)
}

func (p *peer) noteCall(tid int, regs *unix.PtraceRegs, isEntering bool) {
	t := p.threads[tid]
	if t.isInCall = isEntering; isEntering && regs.Orig_rax != unix.SYS_RESTART_SYSCALL {
		t.wait, t.hasLeft = world.WaitIn(regs.Orig_rax, regs.Rdi, regs.Rsi), regs.Orig_rax == unix.SYS_EXIT
	} else if !isEntering && p.isServing() && (len(p.threads) == 1 || p.hasAnswered()) {
		p.polls.Note(regs.Orig_rax, regs.Rdi, regs.Rsi, int64(regs.Rax))
	}
}

// attend drains the peer's sockets, and calls stop once the guest is idle or has sent too much. What it returns completes the result of a guest that is dead.
func (p *peer) attend(stop func()) (finish func(*world.Result) (hasStopped bool)) {
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		ticker := time.NewTicker(time.Millisecond)
		defer ticker.Stop()
		for quietAt := -1; !p.look(&quietAt); {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
		}
		stop()
	}()
	return func(result *world.Result) bool {
		close(done)
		<-ended
		p.drain()
		p.closeSockets()
		result.Sent = p.sent[:min(len(p.sent), p.maxSent)]
		switch {
		case len(p.sent) > p.maxSent:
			result.Outcome = world.Outcome{Kind: world.TimedOut}
		case p.foundIdle:
			result.Outcome = world.Outcome{Kind: world.Idle}
		default:
			return false
		}
		return true
	}
}

// look reports whether the run is over. Threads are not all seen at one instant, so it takes two looks with no stop between them.
func (p *peer) look(quietAt *int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drain(); p.foundIdle {
		return true
	} else if !p.isIdle() {
		*quietAt = -1
		return len(p.sent) > p.maxSent
	}
	p.foundIdle, *quietAt = *quietAt == p.stops, p.stops
	return p.foundIdle
}

func (p *peer) isServing() bool { return p.hasMet && !p.isServer }

func (p *peer) hasAnswered() bool { return p.isClosed || p.isDatagrams && len(p.sent) > 0 }

func (p *peer) isIdle() bool {
	if !p.isServing() {
		return false
	}
	var waits []world.Wait
	for tid, t := range p.threads {
		stat, err := p.proc.ReadFile(fmt.Sprintf("%d/stat", tid))
		switch state := stat[bytes.LastIndexByte(stat, ')')+1:]; {
		case err != nil, t.hasLeft && bytes.HasPrefix(state, []byte(" Z")):
		case t.isInCall && bytes.HasPrefix(state, []byte(" S")):
			waits = append(waits, t.wait)
		default:
			return false
		}
	}
	return world.IsIdle(waits, p.hasAnswered(), p.polls)
}
