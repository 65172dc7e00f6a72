package track

import "github.com/binexec/binexec/cfgrecover/debuginfo"

// redZone is the part of the stack below its pointer that a function may use.
const redZone = 128

// A frame is a call that has not returned.
type frame struct {
	top   uint64 // the stack pointer before the call
	limit uint64 // of its locals: the lowest of the canary, the saved registers and the return address
	body  uint64 // the stack pointer after the prologue, or zero if that has made no room
	// pc and sp are where the function is, in a call or, for the innermost frame, now.
	pc, sp uint64
	// caller is the latest call from outside the C library, this one included.
	caller   uint64
	serial   uint32
	isKnown  bool // it was entered by a call that has been seen
	isQuiet  bool // it is, or was called by, a function that is judged at its entry
	isProbed bool // the prologue is making room a page at a time
}

// frames are those of the running thread. There is always one.
type frames struct {
	open   []frame
	serial uint32
}

func (s *frames) top() *frame { return &s.open[len(s.open)-1] }

func (s *frames) forget() { s.open = append(s.open[:0], frame{top: ^uint64(0)}) }

func (s *frames) find(depth int32, serial uint32) *frame {
	if int(depth) < len(s.open) && s.open[depth].serial == serial {
		return &s.open[depth]
	}
	return nil
}

func (s *frames) call(sp, caller uint64) {
	s.serial++
	s.open = append(s.open, frame{top: sp + wordSize, limit: sp, sp: sp, caller: caller, serial: s.serial, isKnown: true, isQuiet: s.top().isQuiet})
}

// unwind drops the frames that a stack pointer has left. One that is empty again may go on as another function's.
func (s *frames) unwind(sp uint64) {
	for len(s.open) > 1 && s.top().top <= sp {
		s.open = s.open[:len(s.open)-1]
	}
	if f := s.top(); sp == f.top-wordSize && f.limit != sp {
		s.serial++
		f.limit, f.body, f.serial = sp, 0, s.serial
	}
}

// lower is told that the stack pointer has gone down.
func (f *frame) lower(from, to uint64) {
	if from-to > wordSize && (f.body == 0 || f.isProbed) {
		f.body, f.isProbed = to, from-to == pageSize
	}
}

// boundsAt is Tracker.boundsAt for a frame.
func (f *frame) boundsAt(layout *Layout, addr uint64) (b Bounds, isVoid bool) {
	const deepest = 1 << 26
	if addr >= f.limit || addr < f.limit-deepest {
		return Bounds{}, addr >= f.limit && addr < f.top
	}
	locals, pc := layout.localsAt(f.pc)
	extent := func(l *debuginfo.Local) (start, end uint64) {
		switch start = f.top; {
		case l.Anchor != debuginfo.StackPointer:
		case f.body != 0:
			start = f.body
		default:
			start = f.sp
		}
		return start + uint64(l.Offset), start + uint64(l.Offset) + l.Size
	}
	for i := range locals {
		l := &locals[i]
		if start, end := extent(&l.Local); start <= addr && addr < end && l.IsLiveAt(pc) {
			b = Bounds{start, end, l.description, true}
			// Variables share a place, and code that is the same for two of them is kept once.
			for j := range locals {
				if from, to := extent(&locals[j].Local); from < end && start < to {
					b.Start, b.End = min(b.Start, from), max(b.End, to)
				}
			}
			return b, false
		}
	}
	return Bounds{Start: f.limit - deepest, End: f.limit, Name: "the locals of a function"}, false
}
