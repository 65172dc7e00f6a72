package target

import (
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A lineQuery asks for the code of the first of some frames.
type lineQuery struct {
	frames   []backtrace.Frame
	mustCall bool
	// deep takes in what is inlined at the line, for which the report may have no frame.
	deep bool
}

// holdersByLine finds a function whose name will not do: tools spell templates and lambdas each in their own way.
func (r *resolver) holdersByLine(f backtrace.Frame) (*guest.Module, []*cfg.Function) {
	if f.Line == 0 || inSanitizer(f) || r.isRuntime(f) && !strings.ContainsAny(f.Function, "<(") {
		return nil, nil
	}
	for _, m := range r.program.Subjects() {
		addrs, _ := m.Debug.Addresses(path.Base(f.File), f.Line)
		if holders := holdersOf(m, addrs); len(holders) > 0 {
			return m, holders
		}
	}
	return nil, nil
}

func holdersOf(m *guest.Module, addrs []uint64) (holders []*cfg.Function) {
	for _, addr := range addrs {
		if b := m.Graph().BlockAt(addr); b != nil && !slices.Contains(holders, b.Function) {
			holders = append(holders, b.Function)
		}
	}
	return holders
}

// lineSpans returns the code whose line, and the lines that it was inlined through, are those of the frames.
func (r *resolver) lineSpans(m *guest.Module, holders []*cfg.Function, q lineQuery) (spans []Span, lengths []int) {
	if q.frames[0].Line == 0 {
		return nil, nil
	}
	for _, holder := range holders {
		for _, b := range holder.Blocks {
			starts := append(slices.Clone(m.Graph().Instructions(b)), b.Addr+b.Size)
			for i, addr := range starts[:len(starts)-1] {
				if q.mustCall && (b.Kind != cfg.Call || addr != b.Last) {
					continue
				}
				n := q.match(r.linesAt(m, holder, addr))
				if n == 0 {
					continue
				}
				if last := len(spans) - 1; last >= 0 && spans[last].End == addr {
					spans[last].End = starts[i+1]
				} else {
					spans = append(spans, interval.Of(addr, starts[i+1]))
				}
				if !slices.Contains(lengths, n) {
					lengths = append(lengths, n)
				}
			}
		}
	}
	return spans, lengths
}

type sourceLine struct {
	file string
	line int
}

// linesAt returns an instruction's line, and then those of the inlined calls that it is part of.
func (r *resolver) linesAt(m *guest.Module, f *cfg.Function, addr uint64) []sourceLine {
	file, line, ok := m.Debug.LineAt(addr)
	if !ok {
		return nil
	}
	if _, known := r.inlined[f]; !known {
		r.inlined[f] = m.Debug.InlinedCalls(f.Addr)
	}
	lines := []sourceLine{{file, line}}
	for _, call := range slices.Backward(r.inlined[f]) {
		if call.Holds(addr) {
			lines = append(lines, sourceLine{call.File, call.Line})
		}
	}
	return lines
}

// match counts the frames that an instruction's lines stand for, or returns zero if they disagree.
func (q lineQuery) match(lines []sourceLine) int {
	first := slices.IndexFunc(lines, func(l sourceLine) bool { return l.isOf(q.frames[0]) })
	if first < 0 || first > 0 && !q.deep {
		return 0
	}
	lines = lines[first:min(len(lines), first+len(q.frames))]
	for i, l := range lines {
		if q.frames[i].Line != 0 && !l.isOf(q.frames[i]) {
			return 0
		}
	}
	return len(lines)
}

// isOf goes by the file's last name, since builds differ in their directories.
func (l sourceLine) isOf(f backtrace.Frame) bool {
	return f.Line == l.line && path.Base(f.File) == path.Base(l.file)
}

// startsOf returns where a breakpoint on a line with no code of its own goes, or else the function's entries.
func startsOf(m *guest.Module, holders []*cfg.Function, f backtrace.Frame, entries []uint64) []uint64 {
	starts, _ := m.Debug.Addresses(path.Base(f.File), f.Line)
	starts = slices.DeleteFunc(starts, func(addr uint64) bool {
		b := m.Graph().BlockAt(addr)
		return b == nil || !slices.Contains(holders, b.Function)
	})
	if len(starts) == 0 {
		return entries
	}
	return starts
}
