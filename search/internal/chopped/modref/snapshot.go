package modref

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A question is all that the solver asks of the running state. Effects hold for any state that gives the same answers.
type question struct {
	about topic
	Range
}

type topic uint8

const (
	inRegister  topic = iota // the pointers in register Start
	inMemory                 // the pointers in a range
	extentOf                 // the bounds of the object at Start
	libraryData              // the bounds of each part of the C library's data
)

// Answers mark pointers in the bits that no address has.
const (
	inexact  = 1 << 63 // it points somewhere in the same object
	resultOf = 1 << 62 // it comes from the skipped call whose index the low bits hold
)

type answered struct {
	question
	answer []uint64
}

// A snapshot answers questions about the state at a call.
type snapshot struct {
	analysis *Analysis
	machine  *machine.Machine
	memory   *memory.MMU
	earlier  []Skipped
	sp       uint64
	stack    Range
}

func (a *Analysis) snapshotOf(m *machine.Machine, earlier []Skipped) *snapshot {
	s := &snapshot{analysis: a, machine: m, memory: m.Memory(), earlier: earlier, sp: m.RawReg(ir.RSP).Bits}
	if r := s.memory.RegionAt(s.sp); r != nil {
		s.stack = Range{Start: r.Start, End: r.End}
	}
	return s
}

func (s *snapshot) agrees(log []answered) bool {
	return !slices.ContainsFunc(log, func(a answered) bool { return !slices.Equal(s.answer(a.question), a.answer) })
}

func (s *snapshot) answer(q question) (answer []uint64) {
	switch q.about {
	case inRegister:
		v := s.machine.RawReg(ir.Reg(q.Start))
		if v.Sym != nil {
			return s.appendSymbolic(nil, v.Sym, 0, 0)
		}
		return s.appendPointer(nil, v.Bits, 0)
	case inMemory:
		return s.pointersIn(q.Range)
	case extentOf:
		r := s.extent(q.Start)
		return []uint64{r.Start, r.End}
	}
	for _, r := range s.libraryData() {
		answer = append(answer, r.Start, r.End)
	}
	return answer
}

func (s *snapshot) regionOf(addr uint64) *memory.Region {
	if r := s.memory.RegionAt(addr); r != nil {
		return r
	}
	return s.memory.RegionAt(addr - 1)
}

func (s *snapshot) appendPointer(list []uint64, word, marks uint64) []uint64 {
	if isDead := s.stack.Holds(word) && word < s.sp; isDead || word == 0 || s.regionOf(word) == nil {
		return list
	}
	return append(list, word|marks)
}

// appendSymbolic takes a symbolic value to point into the objects that its constants do.
func (s *snapshot) appendSymbolic(list []uint64, e *expr.Expr, marks uint64, depth int) []uint64 {
	const maxDepth = 8
	if e.Width() < 64 || depth > maxDepth {
		return list
	}
	if i := slices.IndexFunc(s.earlier, func(call Skipped) bool { return e.Same(call.Result) }); i >= 0 {
		return append(list, uint64(i)|resultOf|marks)
	}
	if word, ok := e.Const(); ok {
		return s.appendPointer(list, word, marks)
	}
	if e.Op() == bv.Lookup {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(e.Table()))) {
			list = s.appendPointer(list, word, marks)
		}
		return list
	}
	if e.Op() != bv.Select {
		marks = inexact
		if lo, hi := e.Bounds(); hi-lo < 1<<32 {
			list = s.appendPointer(s.appendPointer(list, lo, marks), hi, marks)
		}
	}
	for _, arg := range e.Args() {
		list = s.appendSymbolic(list, arg, marks, depth+1)
	}
	return list
}

func (s *snapshot) pointersIn(r Range) (pointers []uint64) {
	if r.End-r.Start > wordSize {
		r.Start = (r.Start + wordSize - 1) &^ (wordSize - 1)
	}
	doubted := slices.IndexFunc(s.earlier, func(call Skipped) bool { return call.Effects.solution == nil })
	for addr := r.Start; addr+wordSize <= r.End; addr += wordSize {
		s.analysis.work += workPerWord
		if word, ok := s.memory.LoadPlain(addr, wordSize); ok {
			pointers = s.appendPointer(pointers, word, 0)
			continue
		}
		if doubted >= 0 && s.memory.IsWatched(addr, wordSize) {
			pointers, doubted = append(pointers, uint64(doubted)|resultOf), -1
		}
		if symbols := s.memory.Symbols(addr, wordSize); len(symbols) > 0 {
			pointers = s.appendSymbolic(pointers, symbols[0], 0, 0)
		} else if v, ok := s.memory.Load(addr, wordSize); ok {
			pointers = s.appendPointer(pointers, v.Bits, 0)
		}
	}
	return pointers
}

// extent bounds the heap block, frame, variable or else mapping that a pointer belongs to.
func (s *snapshot) extent(addr uint64) Range {
	if block, ok := s.analysis.config.Block(s.machine, addr); ok {
		return block
	}
	if m := s.analysis.moduleAt(addr); m != nil {
		return m.extent(addr, false)
	}
	if s.stack.Holds(addr) {
		r := Range{Start: s.sp + wordSize, End: s.stack.End}
		for f := s.machine.CallStack(); f != nil; f = f.Caller {
			if f.SP > addr {
				r.End = f.SP
				break
			}
			r.Start = f.SP + wordSize
		}
		return r
	}
	r := s.regionOf(addr)
	if r == nil || r.Name == "[heap]" || r.Name == memory.SparseName {
		return Range{} // it dangles
	}
	return Range{Start: r.Start, End: r.End}
}

// libraryData returns the C library's variables, and the streams and buffers that they lead to.
func (s *snapshot) libraryData() Ranges {
	const streamSize = 512
	var found []Range
	seen := map[uint64]bool{}
	var follow func(r Range)
	follow = func(r Range) {
		for _, p := range s.pointersIn(r) {
			if p&(inexact|resultOf) != 0 || s.stack.Holds(p) || s.analysis.config.Program.ModuleAt(p) != nil {
				continue
			}
			if part, isBlock := s.analysis.config.Block(s.machine, p); isBlock && part.Holds(p) && !seen[part.Start] {
				seen[part.Start] = true
				if found = append(found, part); part.End-part.Start <= streamSize {
					follow(part)
				}
			}
		}
	}
	for _, m := range s.analysis.modules {
		for _, r := range m.libraryData() {
			if found = append(found, r); m.IsRuntime && m.File.Lookup("fopen") != nil {
				follow(r)
			}
		}
	}
	return interval.Union(found)
}

// Writable cuts ranges down to what a call with some stack pointer can write and its caller can see. Each part lies in one mapping.
func Writable(mem *memory.MMU, sp uint64, ranges Ranges) (parts []Range) {
	for _, region := range mem.Regions() {
		visible := Range{Start: region.Start, End: region.End}
		if visible.Holds(sp) {
			visible.Start = sp + wordSize
		}
		for _, r := range ranges {
			if region.Allows(memory.Write) && !r.Within(visible).IsEmpty() {
				parts = append(parts, r.Within(visible))
			}
		}
	}
	return parts
}
