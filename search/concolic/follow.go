package concolic

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/printing"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/target"
)

// Limits on following one input.
const (
	patience        = 2048    // symbolic runs of one block
	runtimePatience = 256     // of one in the C library
	mostStatements  = 50_000  // in all symbolic runs of one block, since a hash function has long ones
	mostOperators   = 300_000 // on symbolic values, before all loops are taken to be hot
	mostChoices     = 20_000
	// An input is slow if it takes this many times the usual work, and at least so much.
	slowness, leastFollowed = 16, 3_000_000
	// The first turns of a loop are told apart one by one, and later ones by their order of magnitude.
	distinctTurns = 16
)

// A key names one side of a choice in its context. Flipping the lowest bit gives the other side's.
type key uint64

const keySize = 8

// A choice is a place on an input's path. Its condition depends on some byte.
type choice struct {
	machine.Choice
	site  uint64
	calls *machine.Frame
	// context stands for the site and its callers, and turn counts the earlier choices there.
	context uint64
	turn    int
	key     key
	word    *word // nil unless it compares a byte of one
	// isIncidental says that the C library has made it, in code of its own.
	isIncidental bool
	isAfterError bool
	// isSampled says that it stands for the turns of its loop that have its key.
	isSampled bool
}

// side stands for the context of a choice, and the way that it went.
func (c *choice) side() uint64 { return c.context&^1 | uint64(c.key&1) }

// A trace is the path of one input.
type trace struct {
	start                        *machine.State
	data                         []byte
	witness                      expr.Witness
	choices                      []choice
	accesses                     []access // if errors are sought
	complaints                   []complaint
	decided                      int // how many choices there are, up to the last that is not incidental
	instructions                 uint64
	hasErred, isAccepted, isSlow bool
	concretised                  bool // some values lost their link to the input
}

// A follower records the choices that inputs make.
type follower struct {
	*machine.Machine
	worker *worker
	input  *lazyInput
	walk   machine.Walk

	trace // so far
	seen  conditionSet
	turns expr.Memo[int] // by context

	usualWork float64 // the mean logarithm of that of the latest walks
	isPatient bool
	carrying  share.Credit    // for moving what follows a length
	harmless  map[uint64]bool // the contexts of output for accepted inputs
	wordless  map[uint64]int  // how often each site has compared a byte with no word's
	pointers  []uint64
	donors    donors
	changes   hashSet // the inputs that repairs have made, and their paths
}

func newFollower(w *worker) *follower {
	search := w.search
	hooks := maps.Clone(search.Hooks.Summaries())
	f := &follower{worker: w, changes: newHashSet(), carrying: share.NewCredit(1.0/64, 10_000_000, 0), harmless: map[uint64]bool{}, wordless: map[uint64]int{}}
	for site, hook := range printing.Hooks(search.Program) {
		hooks[site] = append(slices.Clip(hooks[site]), func(m *machine.Machine) { f.noteOutput(m, false) }, hook)
	}
	maps.Copy(hooks, search.Stubs)
	o := &search.Options
	f.input = &lazyInput{onOutput: f.noteOutput}
	f.Machine = w.host.NewMachine(machine.Config{
		Code: search.Code, Seed: o.Seed + uint64(w.host.Index), Hooks: hooks, Owner: f.input,
		External: smtlib.New(w.host.Context(), o.Solver, o.Memory/uint64(o.Jobs)),
	})
	f.input.m = f.Machine
	f.walk = machine.Walk{OnChoice: f.note, Patience: f.patience, Allowance: mostOperators, Filler: f.input}
	if w.domain.screens() && search.Program.Layout() != nil {
		f.walk.OnAccess = f.noteAccess
	}
	return f
}

// follow returns a trace that is valid until the next call, or nil if there can be no such input.
func (f *follower) follow(data []byte) *trace { return f.walkAlong(data, false) }

// measure is like follow, with the lengths of files symbolic in place of their bytes.
func (f *follower) measure(data []byte) *trace { return f.walkAlong(data, true) }

func (f *follower) walkAlong(data []byte, isMeasured bool) *trace {
	const slice = 50_000
	w := f.worker
	f.trace = trace{data: data, choices: f.choices[:0], accesses: f.accesses[:0], complaints: f.complaints[:0]}
	clear(f.seen[:])
	f.turns.Reset()
	f.input.reset(data, isMeasured)
	f.walk.Restart()
	if !isMeasured {
		f.witness = expr.NewWitness(data)
	}
	if f.start = w.domain.start(w, f.Machine, data); f.start == nil {
		return nil
	}
	s := f.start.Follower(f.witness)
	began, deadline := w.work(), w.newDeadline()
	limit := began + max(leastFollowed, uint64(slowness*math.Exp(f.usualWork)))
	stop := machine.OutOfBudget
	for stop != machine.Ended && len(f.choices) < mostChoices && !w.isPast(deadline) && !f.isSlow {
		stop = f.RunWalk(s, slice, &f.walk)
		f.isSlow = !f.isPatient && f.usualWork > 0 && stop != machine.Ended && w.work() > limit
	}
	if work := math.Log(float64(1 + w.work() - began)); f.usualWork == 0 {
		f.usualWork = work
	} else if !isMeasured {
		f.usualWork += (work - f.usualWork) / 32
	}
	if stop != machine.Ended && !f.isSlow {
		w.addGap(gapLongPath, machine.Site{})
	}
	if f.walk.Cooled {
		w.addGap(gapConcretised, machine.Site{})
	}
	f.instructions, f.concretised = s.Instructions()-f.start.Instructions(), f.walk.Cooled
	end := s.End()
	f.noteStatus(end)
	if f.isAccepted = linux.IsOrderly(end) && f.Evaluator().Eval(end.Status.Expr(f.Exprs(), 8), f.witness) == 0; f.isAccepted {
		for _, c := range f.complaints {
			f.harmless[c.context] = true
		}
	}
	return new(f.trace)
}

// noteStatus makes a choice of each status that is sought, if the run has computed its own with no branch.
func (f *follower) noteStatus(end machine.End) {
	for _, g := range f.worker.search.Goals {
		if g.Kind == target.Exit && !g.IsMet() && end.Kind == machine.Exited && end.Status.Sym != nil {
			b, context := f.Exprs(), mix(end.Status.Sym.Hash().Lo, uint64(g.Number))
			differs := b.Not(b.EqConst(end.Status.Expr(b, 8), uint64(g.Number)))
			if differs.Footprint().Residues != 0 {
				f.choices = append(f.choices, choice{Choice: machine.Choice{Cond: differs}, context: context, key: key(context), isSampled: true})
			}
		}
	}
}

func (f *follower) patience(u *machine.Unit) int {
	if guest.Kernel(f.State()).IsForeign() {
		return 0
	}
	runs := patience
	if f.worker.isUncounted(u.IR.Addr()) {
		runs = runtimePatience
	}
	return min(runs, mostStatements/max(1, len(u.IR.Stmts)))
}

func (f *follower) note(m *machine.Machine, made machine.Choice) {
	const contextFrames = 2
	// A condition that is constant, or has been met already, cannot go the other way here.
	if len(f.choices) == mostChoices || guest.Kernel(m.State()).IsForeign() || made.Cond.Footprint().Residues == 0 || !f.seen.add(made.Cond) {
		return
	}
	c := choice{Choice: made, site: m.PC(), calls: m.CallStack()}
	c.context, c.isIncidental = c.site, c.In != nil && f.worker.isUncounted(c.site)
	for frame, depth := c.calls, 0; frame != nil && depth < contextFrames; frame, depth = frame.Caller, depth+1 {
		c.context = mix(c.context, frame.Return)
	}
	turns, _ := f.turns.At(expr.Hash{}.Mix(c.context, 0))
	turn := *turns
	c.turn, *turns = turn, turn+1
	if c.isSampled = turn < distinctTurns || turn&(turn-1) == 0; turn >= distinctTurns {
		turn = distinctTurns + bits.Len(uint(turn))
	}
	if c.isAfterError = f.hasErred; c.isAfterError { // what has been tried only behind an error is yet to be tried without
		turn = ^turn
	}
	if c.key = key(mix(c.context, uint64(turn))) &^ 1; made.Taken {
		c.key |= 1
	}
	if !f.input.isMeasured {
		c.word = f.wordFor(m, &c)
	}
	if f.choices = append(f.choices, c); !c.isIncidental {
		f.decided = len(f.choices)
	}
}
