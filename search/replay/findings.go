package replay

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

var (
	functionInPlace = regexp.MustCompile(`^\S+ \((.+?)(?:\+0x[0-9a-f]+)?\)$`)
	// cloneSuffix is what an optimiser adds to the name of a function's copy or part.
	cloneSuffix = regexp.MustCompile(`(\.(cold|part|isra|constprop|lto_priv|llvm)\b| \[clone ).*`)
)

func functionOf(frame world.StackFrame) string {
	name := frame.Function
	if m := functionInPlace.FindStringSubmatch(frame.Place); name == "" && m != nil {
		name = m[1]
	}
	return cloneSuffix.ReplaceAllString(name, "")
}

// ownFrames leaves out those of the C and C++ libraries, which in a static program only their reserved names tell.
func ownFrames(f world.Finding) []world.StackFrame {
	return slices.DeleteFunc(slices.Clone(f.Stack), func(frame world.StackFrame) bool {
		return guest.IsRuntime(frame.Place) || strings.HasPrefix(functionOf(frame), "_")
	})
}

// A fault is what is left of a finding when its program is built anew.
type fault struct {
	world.Finding
	callers  []string // the names on its stack, sorted
	source   world.StackFrame
	isPaired bool
}

func faultsOf(findings []world.Finding) []*fault {
	var faults []*fault
	for _, finding := range findings {
		f, frames := &fault{Finding: finding}, ownFrames(finding)
		for _, frame := range frames {
			if name := functionOf(frame); name != "" {
				f.callers = append(f.callers, name)
			}
		}
		slices.Sort(f.callers)
		f.callers = slices.Compact(f.callers)
		if len(frames) > 0 {
			f.source = world.StackFrame{File: frames[0].File, Line: frames[0].Line}
		}
		faults = append(faults, f)
	}
	return faults
}

func (f *fault) isReported() bool { return strings.Contains(f.Description, "Sanitizer: ") }

func (f *fault) hasSameCallers(other *fault) bool {
	return f.Kind == other.Kind && slices.Equal(f.callers, other.callers)
}

func (f *fault) hasSameSource(other *fault) bool {
	return f.hasSameCallers(other) && f.source == other.source
}

// mayBe allows for inlining and stripping, which take names off a stack, and for a sanitizer,
// which has its own frames and stops an overflow before that can become a fault of another kind.
func (f *fault) mayBe(other *fault) bool {
	if f.isReported() || other.isReported() {
		isOverflow := func(kind string) bool { return strings.HasSuffix(kind, "flow") }
		isFatal := func(kind string) bool { return kind == world.SignalFinding || kind == "smashed-stack" }
		return f.Kind == other.Kind || isOverflow(other.Kind) && (isOverflow(f.Kind) || isFatal(f.Kind))
	}
	return f.Kind == other.Kind && (isSubset(f.callers, other.callers) || isSubset(other.callers, f.callers))
}

// repeats reports whether two findings of one run are one fault, of which an optimiser has made copies.
func (f *fault) repeats(other *fault) bool {
	if f.source.Line > 0 {
		return f.Kind == other.Kind && f.source == other.source
	}
	return f.hasSameCallers(other) && slices.Equal(f.Allocated, other.Allocated)
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// compareFindings pairs those of two runs, perhaps of different builds, and returns what is left of each.
func compareFindings(recorded, current []world.Finding) (gone, come []world.Finding) {
	const most = 256 // a case may come from anyone
	before, after := faultsOf(recorded[:min(len(recorded), most)]), faultsOf(current[:min(len(current), most)])
	for _, matches := range []func(*fault, *fault) bool{(*fault).hasSameSource, (*fault).hasSameCallers, (*fault).mayBe} {
		for _, was := range before {
			if i := slices.IndexFunc(after, func(now *fault) bool { return !was.isPaired && !now.isPaired && matches(was, now) }); i >= 0 {
				was.isPaired, after[i].isPaired = true, true
			}
		}
	}
	return unpaired(before), unpaired(after)
}

func unpaired(faults []*fault) (findings []world.Finding) {
	for i, f := range faults {
		isKnown := slices.ContainsFunc(faults, func(other *fault) bool { return other.isPaired && f.repeats(other) })
		if !cmp.Or(f.isPaired, isKnown, slices.ContainsFunc(faults[:i], f.repeats)) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}
