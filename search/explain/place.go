package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A place is a step with the code that makes it.
type place struct {
	testcase.Step
	module    *guest.Module
	block     *cfg.Block // nil if the code is not known
	isInlined bool
}

// ownPlaces returns one for each frame of a stack that is the program's. The innermost does one thing, and the others another.
func ownPlaces(program *guest.Program, stack []world.StackFrame, innermost, outer string) (places []place) {
	for _, f := range stack {
		if f.IsRuntime || f.Function == "_start" || strings.Contains(f.File, "/usr/include/") {
			continue
		}
		p := place{Step: testcase.StepAt(innermost, f), isInlined: f.IsInlined}
		for _, module := range program.Subjects() {
			offset, isInside := strings.CutPrefix(p.Address, module.Name+"+")
			if addr, err := strconv.ParseUint(offset, 0, 64); isInside && err == nil {
				if f.Place != stack[0].Place {
					addr-- // back into the call
				}
				p.module, p.block = module, module.Graph().BlockAt(addr)
			}
		}
		places, innermost = append(places, p), outer
	}
	return places
}

// roleAt returns the place of an instruction, unless it has no line of the program's own.
func roleAt(program *guest.Program, site machine.Site, what string) role {
	own := ownPlaces(program, program.StackFrames([]machine.Site{site}), what, what)
	return own[:min(len(own), 1)]
}

// isInHelper reports whether a place lies in a small function that is called in many places. If that were wrong, they would all fail.
func (p place) isInHelper() bool {
	const leastCalls, mostBlocks, fewBlocks, mostInlinedBytes = 3, 40, 12, 32
	if p.block == nil {
		return false
	}
	function, calls, size := p.block.Function, 0, uint64(0)
	if p.isInlined { // only the copies in one function are known, so the very small count too
		for _, call := range p.module.Debug.InlinedCalls(p.block.Addr) {
			if call.Callee == p.Function {
				calls++
				for _, r := range call.Ranges {
					size += r[1] - r[0]
				}
			}
		}
		if calls >= leastCalls || size <= mostInlinedBytes*uint64(calls) {
			return true
		}
	}
	callers := map[*cfg.Function]bool{}
	for _, call := range function.Callers {
		callers[call.Function] = true
	}
	delete(callers, function)
	return len(function.Blocks) <= mostBlocks && len(callers) >= leastCalls || len(function.Blocks) <= fewBlocks && len(function.Callers) >= leastCalls
}

// isDispatch reports whether a place calls through a pointer, and so knows nothing of what the callee needs.
func (p place) isDispatch() bool {
	return p.block != nil && p.block.Kind == cfg.Call && p.block.Callee == nil && p.block.Import == ""
}

// isLoopTest reports whether a place decides if it runs again.
func (p place) isLoopTest() bool {
	return p.block != nil && slices.Contains(p.block.Function.ControlDependence()[p.block.Position], p.block)
}

// startOf returns the start of the function of the first of some places, which is where arguments are checked.
func startOf(program *guest.Program, places []place) role {
	if len(places) == 0 || places[0].block == nil {
		return nil
	}
	return roleAt(program, places[0].module.Site(places[0].block.Function.Addr), "the function starts")
}

// deepestHelpers is how many calls are looked at for one that lies outside helpers.
const deepestHelpers = 5

// outsideHelpers leaves out the helpers that a stack starts with, unless it has nothing else.
func outsideHelpers(stack []place) role {
	return stack[max(0, slices.IndexFunc(stack, func(p place) bool { return !p.isInHelper() })):]
}

// guardsOf returns the branches of a block's function that decide whether it runs, the innermost first.
func guardsOf(block *cfg.Block, isWanted func(*cfg.Block) bool) (guards []*cfg.Block) {
	dependence, isSeen := block.Function.ControlDependence(), map[*cfg.Block]bool{block: true}
	for queue := []*cfg.Block{block}; len(queue) > 0; queue = queue[1:] {
		before := slices.Clone(dependence[queue[0].Position])
		// A loop's test often lies behind its body, and wraps around to come last.
		slices.SortFunc(before, func(a, b *cfg.Block) int { return cmp.Compare(queue[0].Addr-a.Addr, queue[0].Addr-b.Addr) })
		for _, guard := range before {
			if !isSeen[guard] && isWanted(guard) {
				isSeen[guard], guards, queue = true, append(guards, guard), append(queue, guard)
			}
		}
	}
	return guards
}
