package directed

import (
	"debug/elf"
	"maps"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

const (
	wordSize = 8

	// The objects that unknown pointers point to. An object's place follows from its pointer's variable.
	arenaStart, arenaSize = 0x6000_0000_0000, 1 << 30
	objectSpacing         = 1024
	objectStart           = 256 // in its place, so that negative offsets find memory
	objectSize            = 64  // unknown at once
	objectReach           = 512 // unknown when touched

	stackArguments = 6
	maxData        = 1 << 20 // of one segment
)

// lazyMemory makes what a function cannot know symbolic when it is first used. Its
// variables come after the program's input, a word at a time.
type lazyMemory struct {
	firstVariable uint32
	data          interval.Set[uint64] // the program's writable memory
}

// prepareBase runs the program to main, and watches its data there.
func (s *Search) prepareBase(code *machine.Code) bool {
	const budget = 500_000_000
	main := s.program.Main()
	hooks := maps.Clone(s.program.Summaries())
	hooks[main.Site(s.main.entry-main.Bias)] = []machine.Hook{(*machine.Machine).Pause}
	m := machine.New(machine.Config{Code: code, Hooks: hooks})
	s.base = s.program.Start(m, linux.Options{})
	stop := machine.Forked
	for stop == machine.Forked && s.base.Instructions() < budget {
		stop = m.Run(s.base, budget)
	}
	if stop != machine.Paused {
		return false
	}

	s.lazy.firstVariable = nextWord(s.base.Witness())
	for _, module := range s.program.Modules() {
		for _, segment := range module.File.Segments {
			if start := module.Bias + segment.Addr; !module.IsRuntime && segment.Flags&elf.PF_W != 0 {
				s.lazy.data.Add(interval.Of(start&^(wordSize-1), (start+min(segment.MemSize, maxData))&^(wordSize-1)))
			}
		}
	}
	m.Enter(s.base, func() {
		mem := m.Memory()
		mem.Map(memory.Region{Start: arenaStart, End: arenaStart + arenaSize, Perm: memory.Read | memory.Write})
		for _, data := range s.lazy.data {
			for addr := data.Start; addr < data.End; addr += wordSize {
				// What points somewhere was relocated or set up by libc, and stays as it is.
				if value, ok := mem.LoadPlain(addr, wordSize); ok && mem.Accessible(addr, wordSize, memory.Write) > 0 && mem.RegionAt(value) == nil {
					mem.Watch(addr, wordSize, true)
				}
			}
		}
	})
	s.base = s.base.Clone()
	return true
}

func nextWord(w expr.Witness) uint32 { return uint32(w.Len()+wordSize-1) &^ (wordSize - 1) }

func word(b *expr.Builder, first uint32) *expr.Expr {
	e := b.Input(first)
	for i := uint32(1); i < wordSize; i++ {
		e = b.Concat(b.Input(first+i), e)
	}
	return e
}

// unknown returns a new symbolic word, which the witness gives the value guess.
func unknown(m *machine.Machine, guess uint64) memory.Value {
	w := m.State().Witness()
	first := nextWord(w)
	w = w.With(first+wordSize-1, 0)
	for i := first; guess != 0; i, guess = i+1, guess>>8 {
		w = w.With(i, byte(guess))
	}
	m.State().SetWitness(w)
	return memory.Value{Sym: word(m.Exprs(), first)}
}

// enter turns a copy of the base state into a call of a function with unknown arguments. Its return faults.
func (*lazyMemory) enter(m *machine.Machine, entry uint64) {
	const room = 4096
	sp := m.Reg(ir.RSP).Bits - room
	m.SetReg(ir.RSP, memory.Concrete(sp))
	m.Memory().Store(sp, wordSize, memory.Concrete(0))
	for i := range 6 {
		m.SetReg(machine.ArgumentRegister(i), unknown(m, 0))
	}
	for i := range uint64(stackArguments) {
		m.Memory().Store(sp+wordSize*(i+1), wordSize, unknown(m, 0))
	}
	m.Jump(entry)
}

func (l *lazyMemory) holds(addr uint64) bool {
	return l.data.Covers(addr, 1) || addr-arenaStart < arenaSize
}

// Access implements machine.Watcher.
func (l *lazyMemory) Access(m *machine.Machine, addr, size uint64, _ memory.Perm) {
	if IsReal(m.State()) {
		return
	}
	mem := m.Memory()
	for at := addr &^ (wordSize - 1); at < addr+size; at += wordSize {
		if l.holds(at) && mem.IsWatched(at, wordSize) {
			mem.Watch(at, wordSize, false)
			initial, _ := mem.LoadPlain(at, wordSize)
			mem.Store(at, wordSize, unknown(m, initial))
		}
	}
}

// makePointer points the unknown word that an address is based on to a new object. On
// the paths where the program has found that word to be null, it stays null.
func (l *lazyMemory) makePointer(m *machine.Machine, addr *expr.Expr) {
	first, ok := l.base(m, addr)
	object := arenaStart + uint64(first/wordSize)*objectSpacing + objectStart
	if !ok || object+objectReach > arenaStart+arenaSize || !m.Constrain(m.Exprs().EqConst(word(m.Exprs(), first), object)) {
		return
	}
	for offset := uint64(0); offset < objectSize; offset += wordSize {
		m.Memory().Store(object+offset, wordSize, unknown(m, 0))
	}
	m.Memory().Watch(object+objectSize, objectReach-objectSize, true)
}

// base returns the first variable of an unknown word that is a term of a sum, unless another term is a pointer already.
func (l *lazyMemory) base(m *machine.Machine, sum *expr.Expr) (first uint32, ok bool) {
	for terms := []*expr.Expr{sum}; len(terms) > 0; terms = terms[1:] {
		term := terms[0]
		if v := m.Settle(memory.ValueOf(term)); v.Sym == nil {
			if m.Memory().RegionAt(v.Bits) != nil {
				return 0, false
			}
			continue
		}
		lowest := term
		for lowest.Op() == bv.Concat {
			lowest = lowest.Args()[1]
		}
		switch id, _ := lowest.SoleInput(); {
		case term.Op() == bv.Add:
			terms = append(terms, term.Args()...)
		case lowest.Op() == bv.Input && id >= l.firstVariable && (!ok || id < first) && term.Same(word(m.Exprs(), id)):
			first, ok = id, true
		}
	}
	return first, ok
}
