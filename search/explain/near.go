package explain

import (
	"context"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A span is some bytes of a text.
type span struct{ text, start, end int }

// A neighbourhood runs inputs that are near to one that faults.
type neighbourhood struct {
	ctx     context.Context
	program *guest.Program
	input   world.Input
	texts   []world.Text
	fault   *fault

	machine  *machine.Machine
	tracking *memcheck.Tracking
	branches
}

// mostRuns bounds the inputs that are tried for their bytes alone.
const mostRuns = 400

func newNeighbourhood(ctx context.Context, program *guest.Program, in world.Input, f *fault) *neighbourhood {
	n := &neighbourhood{ctx: ctx, program: program, input: in, texts: in.Texts(), fault: f, branches: newBranches(program)}
	config, tracking := program.Tracked(machine.Config{Code: program.Code(nil), Observer: &n.branches, Counter: n.counterOf}, nil)
	n.machine, n.tracking = machine.New(config), tracking
	n.faults(in)
	return n
}

// faults reports whether an input has the fault. It does not if the time is over.
func (n *neighbourhood) faults(in world.Input) bool {
	const slack = 2_000_000
	if n.ctx.Err() != nil {
		return false
	}
	var tracked uint64
	if n.fault.isError {
		tracked = trackedInstructions
	}
	n.tracking.Prepare(n.machine, tracked, nil)
	s := n.program.StartOn(n.machine, in)
	runsAway := func() bool { return n.fault.isRunaway && hasRunAway(s) }
	hasEnded := runToEnd(n.ctx, n.machine, s, func() bool { return s.Instructions() < 2*n.fault.instructions+slack && !runsAway() })
	death, _, hasDied := n.program.Death(s, guest.Kernel(s).Stream(2).Data)
	hasFault := runsAway() || hasDied && death.ID == n.fault.ID ||
		slices.ContainsFunc(n.program.Findings(n.machine, s), func(f world.Finding) bool { return f.ID == n.fault.ID })
	n.count(hasFault, hasEnded && !hasDied && !hasFault)
	return hasFault
}

// faultsWith puts other bytes in the place of a span.
func (n *neighbourhood) faultsWith(s span, data []byte) bool {
	in, t := n.input, n.texts[s.text]
	if t.IsArgument && slices.Contains(data, 0) {
		return false
	}
	t.Set(&in, slices.Concat(t.Data[:s.start], data, t.Data[s.end:]))
	return n.faults(in)
}

func (n *neighbourhood) bytesOf(s span) []byte { return n.texts[s.text].Data[s.start:s.end] }

// changed returns other bytes: of the same kind if it can, or else of another.
func changed(data []byte, keepsKind bool) (others []byte) {
	for _, b := range data {
		switch {
		case keepsKind && b > 1:
			b ^= 1
		case b == 'x':
			b = '1'
		default:
			b = 'x'
		}
		others = append(others, b)
	}
	return others
}

// spansThatMatter returns those that the fault goes with, if they change. They are halved for as long as runs are left.
func (n *neighbourhood) spansThatMatter() (spans []span) {
	var queue []span
	for i, t := range n.texts {
		if len(t.Data) > 0 {
			queue = append(queue, span{i, 0, len(t.Data)})
		}
	}
	for ; len(queue) > 0 && n.runs < mostRuns && n.ctx.Err() == nil; queue = queue[1:] {
		s := queue[0]
		if isFree := n.faultsWith(s, changed(n.bytesOf(s), true)); n.faultsWith(s, changed(n.bytesOf(s), false)) && isFree {
			continue
		} else if n.ctx.Err() != nil {
			break
		}
		if middle := (s.start + s.end) / 2; middle > s.start {
			queue = append(queue, span{s.text, s.start, middle}, span{s.text, middle, s.end})
		} else {
			spans = append(spans, s)
			n.faultsWith(s, nil) // for the branches
		}
	}
	if n.ctx.Err() != nil && len(spans) == 0 {
		return nil
	}
	return joined(append(spans, queue...))
}

func joined(spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return slices.Compare([]int{a.text, a.start}, []int{b.text, b.start}) })
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && all[last].text == s.text && all[last].end >= s.start {
			all[last].end = max(all[last].end, s.end)
		} else {
			all = append(all, s)
		}
	}
	return all
}

func (n *neighbourhood) describe(s span) testcase.Span {
	const longest = 64
	data := n.bytesOf(s)
	return testcase.Span{In: testcase.Text(n.texts[s.text].Name), Start: s.start, End: s.end, Bytes: testcase.Text(data[:min(len(data), longest)])}
}
