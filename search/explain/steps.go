package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// ownCall returns the innermost call that the program's own code has made of those that a link lies in.
func (l *link) ownCall(program *guest.Program) *machine.Frame {
	calls := l.calls
	for calls != nil && !program.IsSubject(calls.Return) {
		calls = calls.Caller
	}
	return calls
}

// library returns the function that the program has called, if a link lies in a library.
func (l *link) library(program *guest.Program) string {
	if call := l.ownCall(program); call != nil && !program.IsSubject(l.pc) {
		return cmp.Or(importOf(program, call), "a library")
	}
	return ""
}

var versionPrefix = regexp.MustCompile(`^__isoc[0-9]+_`)

// importOf returns the library's function that the program calls, or nothing.
func importOf(program *guest.Program, call *machine.Frame) string {
	if module := program.ModuleAt(call.Return); module != nil && !module.IsRuntime {
		if block := module.Graph().BlockAt(call.Return - module.Bias - 1); block != nil {
			return versionPrefix.ReplaceAllString(block.Import, "")
		}
	}
	return ""
}

// stack returns the frames of a link, up to so many of the program's own functions. One that is returned lies at the call.
func (l *link) stack(program *guest.Program, depth int) []world.StackFrame {
	module := program.ModuleAt(l.pc)
	if module == nil {
		return nil
	}
	sites := []machine.Site{module.Site(l.pc - module.Bias)}
	if !module.IsRuntime && l.action != returned {
		depth--
	}
	for call := l.ownCall(program); call != nil && depth > 0; call = call.Caller {
		if caller := program.ModuleAt(call.Return); caller != nil && !caller.IsRuntime {
			sites, depth = append(sites, caller.Site(call.Return-caller.Bias)), depth-1
		}
	}
	return program.StackFrames(sites)
}

// placesUpTo returns where a link lies in the program's own code, and then the calls that lead there.
func (l *link) placesUpTo(program *guest.Program, depth int) []place {
	stack, callee := l.stack(program, depth), l.library(program)
	if l.action == returned {
		for i := 0; i < len(stack) && stack[i].Place == stack[0].Place; i++ {
			callee, stack[i].IsRuntime = cmp.Or(stack[i].Function, "a call"), true // to be left out
		}
	}
	what := l.describe(program, callee)
	return ownPlaces(program, stack, what, "within this call, "+what)
}

func (l *link) places(program *guest.Program) []place { return l.placesUpTo(program, deepestHelpers) }

// isSaving reports whether a link only pushes or pops a register.
func (l *link) isSaving(program *guest.Program) bool {
	const rexB, firstPush, lastPop = 0x41, 0x50, 0x5f
	module := program.ModuleAt(l.pc)
	if module == nil {
		return false
	}
	code, _ := module.File.Bytes(l.pc-module.Bias, 2)
	if len(code) == 2 && code[0] == rexB {
		code = code[1:]
	}
	return len(code) > 0 && firstPush <= code[0] && code[0] <= lastPop
}

// variable returns the name of the one that a link loads or stores, if the program has that.
func (l *link) variable(program *guest.Program) string {
	module := program.ModuleAt(l.pc)
	if module == nil || module.IsRuntime || l.action != loaded && l.action != stored {
		return ""
	}
	if symbol, ok := module.File.SymbolAt(l.addr - module.Bias); ok && module.Holds(l.addr) && symbol.Size == uint64(l.size) {
		return debuginfo.Demangle(symbol.Name)
	}
	for _, local := range module.Debug.Locals(l.pc - module.Bias) {
		anchor := l.sp
		if local.Anchor == debuginfo.FrameTop && l.calls != nil {
			anchor = l.calls.SP + 8
		}
		if anchor+uint64(local.Offset) == l.addr && local.Size == uint64(l.size) && local.IsVisibleAt(l.pc-module.Bias) {
			return local.Name
		}
	}
	return ""
}

// number writes a value as a program would mean it.
func number(value uint64, size int) string {
	const largestDecimal = 1 << 32
	const quietNaN = 0x7ff8 << 48
	if value<<1 == quietNaN<<1 {
		return "NaN"
	}
	signed := int64(value)
	if size == 4 {
		signed = int64(int32(value))
	}
	if -largestDecimal <= signed && signed <= largestDecimal {
		return fmt.Sprint(signed)
	}
	return fmt.Sprintf("%#x", value)
}

func (l *link) describe(program *guest.Program, callee string) string {
	value, name := number(l.value, l.size), l.variable(program)
	switch {
	case l.action == read:
		return "the input is read"
	case l.action == used && callee != "":
		return value + " is passed on to " + callee
	case l.action == used:
		return value + " is used"
	case l.action == tested:
		return "it is tested"
	case l.action == passed:
		return value + " passes this check"
	case l.action == bounded:
		return value + " is the bound"
	case callee != "":
		return callee + " gives " + value
	case l.action == stored && name != "":
		return name + " becomes " + value
	case l.action == stored:
		return value + " is stored"
	case l.action == loaded && name != "":
		return name + " is " + value
	case l.action == loaded:
		return value + " is loaded"
	case l.action == made:
		return "the value is set to " + value
	}
	return value + " is computed"
}

// stepsOf returns a step for each line that a chain passes. A loop's turns are one.
func stepsOf(program *guest.Program, chain []*link) (steps []testcase.Step) {
	var weights []action
	for _, l := range chain {
		own := l.placesUpTo(program, 1)
		if len(own) == 0 || l.isSaving(program) && l.action != used {
			continue
		}
		step := own[0].Step
		i := slices.IndexFunc(steps, step.IsAt)
		switch {
		case i < 0:
			steps, weights = append(steps, step), append(weights, l.action)
		case weights[i] != read && (weights[i] != stored || l.action == stored || l.action == used):
			steps[i], weights[i] = step, l.action // the last word on a line is what it comes to
		}
	}
	return steps
}
