package explain

import (
	"cmp"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

func hasRunAway(s *machine.State) bool {
	const depth = 1000
	return s.CallStack() != nil && s.CallStack().Depth > depth
}

// recurringCalls returns the calls that recur in a stack, each once. A function that is called through a pointer
// is the one that the input chose, so it comes first. After that each file has its turn.
func recurringCalls(program *guest.Program, stack []world.StackFrame) (calls []place) {
	const what = "a call that recurs"
	all := ownPlaces(program, stack, what, what)
	for i, p := range all {
		if first := slices.Index(all, p); first < i && !slices.Contains(calls, p) {
			calls = append(calls, p)
		}
	}
	turns, inFile := map[place]int{}, map[string]int{}
	for _, p := range calls {
		if p.block == nil || !p.block.Function.AddressTaken {
			inFile[p.File]++
			turns[p] = inFile[p.File]
		}
	}
	slices.SortStableFunc(calls, func(a, b place) int { return cmp.Compare(turns[a], turns[b]) })
	return calls
}

// callsIntoRecursion returns those of a state that lie outside all that recur, the innermost first.
func callsIntoRecursion(program *guest.Program, s *machine.State) []place {
	const leastRepeats, what = 3, "the call that starts the recursion"
	counts := map[uint64]int{}
	for call := s.CallStack(); call != nil; call = call.Caller {
		counts[call.Return]++
	}
	var outermost *machine.Frame
	for call := s.CallStack(); call != nil; call = call.Caller {
		if counts[call.Return] >= leastRepeats {
			outermost = call
		}
	}
	if outermost == nil {
		return nil
	}
	sites := []machine.Site{{}} // for the instruction with which a stack starts
	for call := outermost.Caller; call != nil && len(sites) <= deepestHelpers; call = call.Caller {
		sites = append(sites, s.SiteOf(call.Return))
	}
	frames := program.StackFrames(sites)
	frames[0].IsRuntime = true
	return ownPlaces(program, frames, what, what)
}
