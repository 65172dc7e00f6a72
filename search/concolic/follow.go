package concolic

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/posixmodel/printing"
)

// Limits on following one input.
const (
	patience        = 2048    // symbolic runs of one block
	runtimePatience = 256     // of one in the C library
	mostStatements  = 50_000  // in all symbolic runs of one block, since a hash function has long ones
	mostOperators   = 300_000 // on symbolic values, before all loops are taken to be hot
	mostChoices     = 20_000
	// The first turns of a loop are told apart one by one, and later ones by their order of magnitude.
	distinctTurns = 16
)

// A key names one side of a choice in its context. Flipping the lowest bit gives the other side's.
type key uint64

const keySize = 8

// A choice is a place on an input's path.
type choice struct {
	machine.Choice
	site  uint64
	calls *machine.Frame
	key   key
	// isSampled says that it stands for the turns of its loop that have its key.
	isSampled bool
}

// A trace is the path of one input.
type trace struct {
	start        *machine.State
	data         []byte
	witness      expr.Witness
	choices      []choice
	accesses     []access // if errors are sought
	instructions uint64
	concretised  bool // some values lost their link to the input
}

// A follower records the choices that inputs make.
type follower struct {
	*machine.Machine
	worker *worker
	input  *lazyInput
	walk   machine.Walk

	choices  []choice
	accesses []access
	seen     conditionSet
	turns    expr.Memo[int] // by context
}

func newFollower(w *worker) *follower {
	search := w.search
	hooks := maps.Clone(search.Program.Summaries())
	for site, hook := range printing.Hooks(search.Program) {
		hooks[site] = append(slices.Clip(hooks[site]), hook)
	}
	maps.Copy(hooks, search.Stubs)
	f, o := &follower{worker: w, input: &lazyInput{}}, &search.Options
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
func (f *follower) follow(data []byte) *trace {
	const slice = 50_000
	w := f.worker
	f.choices, f.accesses = f.choices[:0], f.accesses[:0]
	clear(f.seen[:])
	f.turns.Reset()
	f.input.reset(data)
	f.walk.Restart()
	witness := expr.NewWitness(data)
	start := w.domain.start(w, f.Machine, data)
	if start == nil {
		return nil
	}
	s := start.Follower(witness)
	deadline := w.newDeadline()
	stop := machine.OutOfBudget
	for stop != machine.Ended && len(f.choices) < mostChoices && !w.isPast(deadline) {
		stop = f.RunWalk(s, slice, &f.walk)
	}
	if stop != machine.Ended {
		w.addGap(gapLongPath, machine.Site{})
	}
	if f.walk.Cooled {
		w.addGap(gapConcretised, machine.Site{})
	}
	return &trace{start, data, witness, f.choices, f.accesses, s.Instructions() - start.Instructions(), f.walk.Cooled}
}

func (f *follower) patience(u *machine.Unit) int {
	runs := patience
	if f.worker.isRuntime(u.IR.Addr()) {
		runs = runtimePatience
	}
	return min(runs, mostStatements/max(1, len(u.IR.Stmts)))
}

func (f *follower) note(m *machine.Machine, made machine.Choice) {
	const contextFrames = 2
	// A condition that has been met already cannot go the other way here.
	if len(f.choices) == mostChoices || !f.seen.add(made.Cond) {
		return
	}
	c := choice{Choice: made, site: m.PC(), calls: m.CallStack()}
	context := c.site
	for frame, depth := c.calls, 0; frame != nil && depth < contextFrames; frame, depth = frame.Caller, depth+1 {
		context = mix(context, frame.Return)
	}
	turns, _ := f.turns.At(expr.Hash{}.Mix(context, 0))
	turn := *turns
	*turns++
	if c.isSampled = turn < distinctTurns || turn&(turn-1) == 0; turn >= distinctTurns {
		turn = distinctTurns + bits.Len(uint(turn))
	}
	if c.key = key(mix(context, uint64(turn))) &^ 1; made.Taken {
		c.key |= 1
	}
	f.choices = append(f.choices, c)
}
