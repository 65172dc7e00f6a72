package explain

import (
	"regexp"
	"slices"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// A role is a part that a line may play in a fault. It lists the lines that do, the likeliest to be mended first.
type role []place

// rank lists the lines that a fix may touch. The roles of a kind of fault each give one in turn, and none is near to another.
func rank(program *guest.Program, f *fault, chain []*link, b *branches, e *testcase.Explanation) []testcase.Step {
	stack := ownPlaces(program, f.Stack, f.Kind+": "+f.Description, "the call that leads to the fault")
	fault, outer := stack[:min(len(stack), 1)], stack[min(len(stack), 1):]
	user := outsideHelpers(stack)
	callers := outsideHelpers(outer)
	if i := slices.IndexFunc(callers, place.isDispatch); i >= 0 {
		callers = callers[:i]
	}
	guards, entry := b.guards(user, "it decides that the fault is reached"), startOf(program, user)
	if len(f.recurring) > 0 {
		guards, entry = b.guards(f.recurring, "it lets the recursion go on"), startOf(program, f.recurring)
		callers = outsideHelpers(f.starting)
	}
	freed := outsideHelpers(ownPlaces(program, f.Freed, "the block is freed", "the call that frees the block"))
	allocated := outsideHelpers(ownPlaces(program, f.Allocated, "the block is allocated", "the call that allocates the block"))

	start, isInput := originOf(program, chain)
	chain = chain[start:]
	var origin, keepers role
	if len(chain) > 0 {
		origin = outsideHelpers(chain[0].places(program))
		keepers = keepersOf(program, chain[1:])
	}
	originGuards := slices.DeleteFunc(b.guards(origin, "it decides that the bad value is made"), place.isLoopTest)
	origin = origin[:min(len(origin), 1)]
	checks, lastChecks := checksOf(program, chain)
	guards = slices.Concat(guards, lastChecks.within(fault).unless(len(f.recurring) > 0), entry)
	telling, backwards := placesAt(e.Branches), placesAt(e.Chain)
	slices.Reverse(backwards)

	switch {
	case len(f.recurring) > 0 && isInput:
		return inTurn(f.recurring, checks, origin, f.recurring, guards, callers, telling)
	case len(f.recurring) > 0:
		return inTurn(f.recurring, f.recurring, f.recurring, guards, callers, f.recurring, guards, origin, telling)
	case len(freed) > 0:
		return inTurn(fault, freed, callers, freed, keepers, guards, allocated, telling, backwards)
	}
	handler := handlerOf(stack)
	callers = slices.Concat(handler, callers)
	if isHandedOn(program, chain) {
		lastBranch := b.lastBranch(slices.Concat(handler, user))
		return inTurn(fault, callers, lastChecks.within(stack), lastBranch, startOf(program, handler), backwards, guards, origin, allocated, telling)
	}
	// A caller has no say in a value that is made within the call.
	givers := callers.unless(len(origin.within(user[:min(len(user), 1)])) > 0)
	if isInput {
		return inTurn(fault, origin, checks, allocated, guards, givers, telling, keepers, callers, backwards)
	}
	accepting := telling[:min(len(telling), 1)].within(origin)
	return inTurn(fault, origin, allocated, keepers, givers, accepting, guards, originGuards, telling, checks, callers, backwards)
}

func (r role) unless(isMoot bool) role {
	if isMoot {
		return nil
	}
	return r
}

// within returns the places that share a function with one of some others.
func (r role) within(others []place) role {
	return slices.DeleteFunc(slices.Clone(r), func(p place) bool {
		return !slices.ContainsFunc(others, func(other place) bool { return other.Function == p.Function })
	})
}

func inTurn(roles ...role) (cause []testcase.Step) {
	const most = 10
	for count := -1; count < len(cause) && len(cause) < most; {
		count = len(cause)
		for _, r := range roles {
			if i := slices.IndexFunc(r, func(p place) bool { return !slices.ContainsFunc(cause, p.IsNear) }); i >= 0 {
				cause = append(cause, r[i].Step)
			}
		}
	}
	return cause[:min(len(cause), most)]
}

func placesAt(steps []testcase.Step) (r role) {
	for _, s := range steps {
		r = append(r, place{Step: s})
	}
	return r
}

var converter = regexp.MustCompile(`scanf|^strto[^k]|^ato[ifl]`)

// originOf returns the link at which the bad value is made or, if it stems from the input, at which bytes become a number.
// All of the input passes through the links before that.
func originOf(program *guest.Program, chain []*link) (start int, isInput bool) {
	if i := slices.IndexFunc(chain, func(l *link) bool { return converter.MatchString(l.library(program)) }); i >= 0 {
		for i+1 < len(chain) && !program.IsSubject(chain[i+1].pc) {
			i++ // to what the call comes to
		}
		return i, true
	}
	if len(chain) == 0 || chain[0].action != read {
		return 0, false
	}
	start = max(0, slices.IndexFunc(chain, func(l *link) bool {
		return program.IsSubject(l.pc) && (l.action == computed || (l.action == loaded || l.action == stored) && l.size > 1) && !l.isSaving(program)
	}))
	// The number is whole once it has the value with which it leaves the parser.
	if i := slices.IndexFunc(chain[start:], func(l *link) bool { return l.isKept() && l.size > 1 }); i >= 0 {
		whole := chain[start+i].value
		start += slices.IndexFunc(chain[start:], func(l *link) bool { return uint32(l.value) == uint32(whole) })
	} else if start > 0 && chain[start-1].action == returned { // a field of one byte, which is used as it is
		start--
	}
	return start, true
}

// isHandedOn reports whether a value passes through so many functions and containers as an interpreter's do.
// Those take any value, so it is for its user to check.
func isHandedOn(program *guest.Program, chain []*link) bool {
	const leastFunctions, leastKeepers = 6, 2
	functions, keepers := map[uint64]bool{}, map[uint64]bool{}
	for _, l := range chain {
		if l.calls != nil && program.IsSubject(l.pc) && !l.isSaving(program) {
			if functions[l.calls.Callee] = true; l.action == stored && l.isKept() {
				keepers[l.calls.Callee] = true
			}
		}
	}
	return len(functions) >= leastFunctions && len(keepers) >= leastKeepers
}

// handlerOf returns the innermost place of a stack whose function was called through a pointer, if the fault is near to it.
// Its caller knows nothing of what it needs, so it must check for itself.
func handlerOf(stack []place) role {
	if i := slices.IndexFunc(stack, place.isDispatch); 0 < i && i <= deepestHelpers {
		return stack[i-1 : i]
	}
	return nil
}

// isKept reports whether a link takes the value over from a call, or puts it into memory that outlasts the function.
func (l *link) isKept() bool {
	const redZone = 128 // below the stack pointer
	return l.action == returned || l.action == stored && l.addr-l.sp+redZone > largestFrame
}

// mostOfRole bounds the links whose lines are looked up.
const mostOfRole = 4

// keepersOf returns where the value is kept, the latest first.
func keepersOf(program *guest.Program, chain []*link) (r role) {
	for _, l := range slices.Backward(chain) {
		if len(r) < mostOfRole && l.isKept() {
			if stack := l.places(program); len(stack) > 0 && !stack[0].isInHelper() {
				r = append(r, stack[0])
			}
		}
	}
	return r
}

// checksOf returns the first and the last branches that test the value and let it pass. The very first is where it is accepted.
func checksOf(program *guest.Program, chain []*link) (first, last role) {
	var checks []*link
	for _, l := range chain {
		for _, check := range slices.Backward(l.checks) {
			checks = append(checks, check)
		}
	}
	some := func() (r role) {
		for i := 0; i < len(checks) && len(r) < mostOfRole; i++ {
			if stack := checks[i].places(program); len(stack) > 0 && !stack[0].isInHelper() && !slices.Contains(r, stack[0]) {
				r = append(r, stack[0])
			}
		}
		return r
	}
	first = some()
	slices.Reverse(checks)
	return first, some()
}
