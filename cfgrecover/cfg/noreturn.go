package cfg

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// neverReturns reports whether a library function is declared not to return.
func neverReturns(name string) bool { return libcspec.Lookup(name).Control.NeverReturns() }

// Escapes reports whether a block calls longjmp or throws, so that control goes on in some caller.
func (b *Block) Escapes() bool {
	name := b.Import
	if name == "" && b.Callee != nil && !b.Callee.isStub {
		name = b.Callee.symbol
	}
	control := libcspec.Lookup(name).Control
	return control == libcspec.LongJumps || control == libcspec.Throws
}

// findUnwinders finds the functions that leave by an indirect jump that looks like a tail call, but is none.
func (r *recovery) findUnwinders() {
	r.unwinders = map[uint64]bool{}
	for _, s := range r.file.Symbols() {
		if control := libcspec.Lookup(s.Name).Control; control == libcspec.LongJumps || control == libcspec.Unwinds {
			if best, _ := r.file.SymbolAt(s.Addr); best == s {
				r.unwinders[s.Addr] = true
			}
		}
	}
}

// takesStatus reports whether a library function exits unless its first argument is zero.
func takesStatus(name string) bool { return libcspec.Lookup(name).Control == libcspec.ExitsUnlessZero }

// passesStatus reports whether the code just before a call gives it what could be an exit status.
func (r *recovery) passesStatus(call index) bool {
	return slices.ContainsFunc(r.straightPath(call), func(i index) bool { return r.at(i).has(setsStatus) })
}

func (r *recovery) decideStatusCall(call index) {
	statuses, complete := r.constantsAt(call, ir.RDI)
	if !complete { // unoptimised code passes it through the stack
		state := r.newState()
		state.run(r.straightPath(call))
		status, known := state.value(state.get(ir.RDI))
		statuses, complete = []uint64{status}, known
	}
	exits := complete && len(statuses) > 0
	for _, status := range statuses {
		exits = exits && r.exitsWith(r.at(call), uint32(status), 0)
	}
	if exits {
		r.exitingCalls = append(r.exitingCalls, call)
	} else {
		r.continueAfter(call)
	}
}

type exitKey struct {
	entry  uint64
	status uint32
}

// exitsWith reports whether a call cannot return when its first argument is status.
// It is how a copy of error that is linked into the program is recognised.
func (r *recovery) exitsWith(call *instruction, status uint32, depth int) bool {
	const maxDepth = 3
	if name := r.importCalled(call); name != "" {
		return status != 0 && takesStatus(name)
	}
	entry := r.lookup(call.target())
	if call.flow != flowCall || entry == 0 || status == 0 || depth == maxDepth {
		return false
	}
	key := exitKey{call.target(), status}
	exits, known := r.exits[key]
	if !known {
		state := r.newState()
		state.bound[state.get(ir.RDI)] = uint64(status)
		walk := statusWalk{recovery: r, depth: depth, seen: map[statusPlace]bool{}}
		exits = !walk.canReturn(entry, state)
		r.exits[key] = exits
	}
	return exits
}

// A statusWalk follows a function with a known first argument. Paths merge wherever they keep that
// argument in the same places, so it decides only the branches that compare it with a constant.
type statusWalk struct {
	*recovery
	depth int
	seen  map[statusPlace]bool
}

type statusPlace struct {
	at        index
	registers uint32 // those that hold the argument
	slots     int    // how many in memory do
}

func (s *state) placeAt(i index) statusPlace {
	p := statusPlace{at: i}
	for reg, t := range s.registers {
		if t != nil && s.isArgument(t) {
			p.registers |= 1 << reg
		}
	}
	for _, t := range s.stored {
		if s.isArgument(t) {
			p.slots++
		}
	}
	return p
}

func (w *statusWalk) canReturn(i index, state *state) bool {
	const maxSteps = 800
	for i != 0 && w.at(i).has(canReturn) {
		in, place := w.at(i), state.placeAt(i)
		if w.seen[place] {
			break
		}
		if w.seen[place] = true; len(w.seen) > maxSteps || in.flow == flowReturn {
			return true
		}
		argument := state.get(ir.RDI)
		state.execute(i)
		if in.isCall() || in.flow == flowIndirectJump {
			if status, ok := state.value(argument); ok && state.isArgument(argument) && w.exitsWith(in, uint32(status), w.depth+1) {
				return false
			}
			if in.flow == flowIndirectJump {
				return true
			}
			state.clobber()
		}
		i = 0
		for _, next := range w.feasibleSuccs(in, state) {
			if i != 0 && w.canReturn(i, state.clone()) {
				return true
			}
			i = next
		}
	}
	return false
}

func (w *statusWalk) feasibleSuccs(in *instruction, state *state) (succs []index) {
	var taken uint64
	decided := in.flow == flowBranch && state.condition != nil && state.isArgumentTest(state.condition)
	if decided {
		taken, decided = state.value(state.condition)
	}
	for e := range w.succs(w.lookup(in.addr)) {
		if !decided || (e.kind == edgeBranch) == (taken != 0) {
			succs = append(succs, e.to)
		}
	}
	return succs
}

// isArgument reports whether t is a copy of the first argument.
func (s *state) isArgument(t *term) bool {
	for t.op == bv.ZExt || t.op == bv.SExt || t.op == bv.Extract && t.literal == 0 {
		t = t.x
	}
	_, bound := s.bound[t]
	return bound
}

func (s *state) isArgumentTest(condition *term) bool {
	for condition.op == bv.Not {
		condition = condition.x
	}
	return condition.op == bv.Eq && condition.y.op == bv.Const && s.isArgument(condition.x)
}
