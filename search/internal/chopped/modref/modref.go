package modref

import (
	"math"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Config is what an Analysis is built from.
type Config struct {
	Program *guest.Program
	// Block returns the live heap block that holds addr or ends there.
	Block func(m *machine.Machine, addr uint64) (Range, bool)
	// Allocator returns the name of malloc or its kin, given its entry, and otherwise nothing.
	Allocator func(addr uint64) string
}

// An Analysis answers for one program. It is safe for concurrent use.
type Analysis struct {
	config      Config
	errnoOffset func() int64

	mutex     sync.Mutex
	modules   []*module
	functions map[uint64]*function
	recent    map[uint64][]result // by entry, latest first
	overruns  map[uint64]int      // how often a solution has been too large, by entry
	work      uint64              // of the question that is being answered
}

// What the analysis costs, in the units of Machine.Work.
const (
	workPerWord        = 1
	workPerStep        = 8
	workPerInstruction = 300
	workPerNeed        = 20
)

// A result holds for any call that follows the same skipped calls, and gives the same answers.
type result struct {
	effects *Effects
	earlier []Skipped
	log     []answered
}

// New returns the analysis of a program.
func New(config Config) *Analysis {
	a := &Analysis{config: config, functions: map[uint64]*function{}, recent: map[uint64][]result{}, overruns: map[uint64]int{}}
	a.errnoOffset = sync.OnceValue(a.findErrno)
	for _, m := range config.Program.Modules() {
		a.modules = append(a.modules, &module{Module: m})
	}
	return a
}

// Of returns the effects of the function at whose entry m stands, given the calls that its path has yet to recover.
func (a *Analysis) Of(m *machine.Machine, earlier ...Skipped) *Effects {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.work = 0
	defer func() { m.Spend(a.work) }()
	state, entry := a.snapshotOf(m, earlier), m.PC()
	isSame := func(x, y Skipped) bool { return x.Effects == y.Effects && x.Arena == y.Arena }
	for _, r := range a.recent[entry] {
		if slices.EqualFunc(r.earlier, earlier, isSame) && state.agrees(r.log) {
			return state.fit(r.effects)
		}
	}
	r := a.solve(state, entry)
	a.remember(entry, r)
	return state.fit(r.effects)
}

// remember keeps fewer results of a function, the larger they are.
func (a *Analysis) remember(entry uint64, r result) {
	const fewest, most, maxAccesses = 4, 128, 50_000
	older := most
	if s := r.effects.solution; s != nil {
		older = min(most, fewest+maxAccesses/(1+len(s.accesses)))
	}
	a.recent[entry] = slices.Insert(a.recent[entry][:min(len(a.recent[entry]), older)], 0, r)
}

// fit spells out effects that are in doubt, which depend on the state's mappings.
func (s *snapshot) fit(e *Effects) *Effects {
	if e.Doubt == "" {
		return e
	}
	all := Writable(s.memory, s.sp, Ranges{{End: math.MaxUint64}})
	return &Effects{Writes: interval.Union(all), Registers: effects.ScratchRegisters(), Kernel: true, Doubt: e.Doubt}
}

func (a *Analysis) solve(state *snapshot, entry uint64) result {
	const maxOverruns = 3
	r := result{earlier: slices.Clone(state.earlier), effects: new(Effects)}
	f, _ := a.functionAt(entry)
	if f == nil {
		r.effects.Doubt = "its code is not analysed"
		return r
	}
	if a.overruns[entry] >= maxOverruns {
		r.effects.Doubt = tooLarge
		return r
	}
	s := &solver{
		solution: &solution{allocations: map[uint64]bool{}},
		snapshot: state, answers: map[question][]uint64{}, memory: map[object]*cells{},
	}
	s.inherit()
	s.root = s.instanceOf(f)
	for reg := range ir.R15 + 1 {
		if n := f.entry[reg]; n != 0 && (reg == ir.RSP || slices.Contains(ir.ArgumentRegisters(), reg)) {
			s.addRegister(&s.root.holders[n], reg)
		}
	}
	s.run()
	if a.work += workPerStep * uint64(min(s.steps, maxSteps)); s.doubt == tooLarge {
		a.overruns[entry]++
	}
	if s.doubt != "" {
		r.effects.Doubt, r.log = s.doubt, s.log
		return r
	}
	s.settle()
	s.bequeath()
	r.effects, r.log = s.effects(), s.log
	return r
}

func (s *solver) effects() *Effects {
	e := &Effects{solution: s.solution}
	var writes []Range
	for _, call := range s.snapshot.earlier {
		s.arenas.Add(call.Arena)
	}
	writesOlder := false
	for _, a := range s.accesses {
		for _, p := range a.places {
			if a.writes && p.kind == existing && !p.isEmpty() {
				writes = append(writes, Range{Start: uint64(p.lo), End: uint64(p.hi) + 1})
			}
			writesOlder, e.Kernel = writesOlder || a.writes && p.kind == older, e.Kernel || p.kind == kernel
		}
	}
	if e.Writes = interval.Union(Writable(s.snapshot.memory, s.snapshot.sp, interval.Union(writes))); writesOlder {
		e.Writes.Add(s.arenas...)
	}
	for _, in := range s.instances {
		for r := range ir.Reg(ir.NumRegs) {
			if in.changes.Has(r) && !effects.IsPreserved(r) {
				e.Registers.Add(r)
			}
		}
		in.holders = nil
	}
	return e
}
