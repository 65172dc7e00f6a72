package cfg

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// neverReturns reports whether a library function is declared not to return.
func neverReturns(name string) bool {
	switch name {
	case "exit", "_exit", "_Exit", "quick_exit", "abort", "err", "errx", "verr", "verrx",
		"pthread_exit", "thrd_exit", "__pthread_unwind_next", "__libc_start_main", "__libc_fatal",
		"__assert", "__assert_fail", "__assert_perror_fail", "__stack_chk_fail", "__chk_fail", "__fortify_fail",
		"__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid", "__cxa_pure_virtual",
		"__cxa_deleted_virtual", "__cxa_call_unexpected", "__cxa_call_terminate", "__cxa_throw_bad_array_new_length",
		"_ZSt9terminatev", "_ZSt10unexpectedv", "_ZSt21__glibcxx_assert_failPKciS0_S0_",
		"_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE":
		return true
	}
	inStd := strings.HasPrefix(name, "_ZSt") || strings.HasPrefix(name, "_ZNSt3__1")
	return unwinds(name) || inStd && strings.Contains(name, "__throw_")
}

// unwinds reports whether a function leaves by an indirect jump that looks like a tail call, but is none.
func unwinds(name string) bool {
	switch name {
	case "longjmp", "_longjmp", "siglongjmp", "__longjmp", "__longjmp_chk", "____longjmp_chk", "_Unwind_Resume":
		return true
	}
	return false
}

// Escapes reports whether a block calls longjmp or throws, so that control goes on in some caller.
func (b *Block) Escapes() bool {
	name := b.Import
	if name == "" && b.Callee != nil {
		name = b.Callee.Name
	}
	switch name {
	case "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__cxa_throw", "__cxa_rethrow":
		return true
	}
	return false
}

func (r *recovery) leavesByUnwinding(entry uint64) bool {
	s, ok := r.file.SymbolAt(entry)
	return ok && s.Addr == entry && unwinds(s.Name)
}

// takesStatus reports whether a library function exits unless its first argument is zero.
func takesStatus(name string) bool { return name == "error" || name == "error_at_line" }

// passesStatus reports whether the code just before a call gives it what could be an exit status.
func (r *recovery) passesStatus(call index) bool {
	return slices.ContainsFunc(r.straightPath(call), func(i index) bool { return r.at(i).setsStatus })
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
	entry := r.lookup(call.target)
	if call.flow != flowCall || entry == 0 || status == 0 || depth == maxDepth {
		return false
	}
	key := exitKey{call.target, status}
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
	for i != 0 && w.at(i).returns {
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
