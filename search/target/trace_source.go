package target

import (
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A resolver finds a report's frames in a program, which may be another build than the report's.
type resolver struct {
	program *guest.Program
	isFault bool            // the report is of an error, not of a breakpoint
	aborts  bool            // by a call, so the innermost frame is at one
	signals bool            // so a call that the report shows is where the run dies
	placed  map[int][]Place // by frame: an address within its instruction, where the build is the same
	inlined map[*cfg.Function][]debuginfo.InlinedCall

	inferred bool // some level is not at its frame's address
}

func newResolver(program *guest.Program, frames []backtrace.Frame) *resolver {
	r := &resolver{program: program, inlined: map[*cfg.Function][]debuginfo.InlinedCall{}}
	r.placeAddresses(frames)
	return r
}

// isRuntime reports whether a frame is plainly that of the C or C++ library, or of a sanitizer.
func (r *resolver) isRuntime(f backtrace.Frame) bool {
	return f.IsTrampoline || isReserved(f.Function) || strings.HasPrefix(f.Function, "operator new") || strings.HasPrefix(f.Function, "operator delete") ||
		inSanitizer(f) || inRuntime(r.program, f) ||
		slices.ContainsFunc(r.program.Modules(), func(m *guest.Module) bool { return m.IsRuntime && len(m.File.Lookup(f.Function)) > 0 })
}

func isReserved(name string) bool {
	return strings.HasPrefix(name, "__") || strings.HasPrefix(name, "_IO_") || strings.HasPrefix(name, "_int_") || name == "malloc_printerr"
}

func inRuntime(program *guest.Program, f backtrace.Frame) bool {
	return slices.ContainsFunc(program.Modules(), func(m *guest.Module) bool { return m.IsRuntime && m.IsCalled(f.Module) })
}

func inSanitizer(f backtrace.Frame) bool {
	isTools := func(prefix string) bool {
		return strings.HasPrefix(path.Base(f.Module), prefix) || strings.HasPrefix(f.File, prefix)
	}
	return strings.Contains(f.File, "libsanitizer/") || strings.Contains(f.File, "compiler-rt/") || strings.HasPrefix(f.Function, "fuzzer::") ||
		slices.ContainsFunc([]string{"libasan.", "libubsan.", "libtsan.", "vgpreload_", "vg_replace_"}, isTools)
}

// functions returns the code that holds a frame's function or its inlined copies, and their entries.
func (r *resolver) functions(f backtrace.Frame) (module *guest.Module, holders []*cfg.Function, entries []uint64) {
	if f.Function == "" || inSanitizer(f) || isStatic(r.program) && isReserved(f.Function) || inRuntime(r.program, f) {
		return nil, nil, nil
	}
	modules := r.program.Subjects()
	if i := slices.IndexFunc(modules, func(m *guest.Module) bool { return m.IsCalled(f.Module) }); i >= 0 {
		modules = modules[i : i+1]
	}
	for _, name := range spellings(f.Function) {
		for _, m := range modules {
			entries = m.Debug.Functions(name)
			if len(entries) == 0 && name == "main" && m == r.program.Main() && m.Graph().Main != nil {
				entries = []uint64{m.Graph().Main.Addr}
			}
			if holders = holdersOf(m, entries); len(holders) > 0 {
				return m, holders, entries
			}
		}
	}
	return nil, nil, nil
}

// spellings returns a name, and then forms that depend less on the tool that printed it.
func spellings(name string) []string {
	if strings.Contains(name, "operator") {
		return []string{name} // its brackets need not pair
	}
	name, _, _ = strings.Cut(name, " [clone ")
	var bare []rune
	depth := 0
	for _, c := range strings.ReplaceAll(name, "(anonymous namespace)::", "") {
		switch {
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case depth == 0:
			bare = append(bare, c)
		}
	}
	short := strings.TrimSuffix(string(bare), " const")
	short, _, _ = strings.Cut(short[strings.LastIndexByte(short, ' ')+1:], ".") // less a result's type and a clone's suffix
	return slices.Compact([]string{name, short})
}

// level resolves frame i by its line, else by its address, else by its function. lengths says
// how many of the report's frames the level stands for, since inlining joins them.
func (r *resolver) level(frames []backtrace.Frame, i int, innermost bool) (level Level, lengths []int) {
	f := frames[i]
	interrupted := f.Number == 0 || i > 0 && frames[i-1].IsTrampoline
	// A call into the runtime may be inlined in this build, and a fault then lies in no call.
	mustCall := !interrupted && (!innermost || !r.isFault || r.aborts)
	m, holders, entries := r.functions(f)
	// gdb leaves out an inlined function at whose first instruction the program stopped.
	query := lineQuery{frames: frames[i:], mustCall: mustCall, deep: innermost && (r.isFault || !interrupted)}
	spans, lengths := r.lineSpans(m, holders, query)
	if len(spans) == 0 && (m == nil || strings.ContainsAny(f.Function, "<(")) {
		if home, byLine := r.holdersByLine(f); home != nil {
			if spans, lengths = r.lineSpans(home, byLine, query); len(spans) > 0 {
				m, holders = home, byLine
			}
		}
	}
	// Addresses that fit throughout outweigh a line, which moves with each comment.
	isMoved := len(r.placed) > 1 && len(r.placed[i]) == 1 && !(Level{Spans: spans}).covers(r.placed[i][0].Addr)
	switch places := r.placed[i]; {
	case len(spans) > 0 && !isMoved:
	case len(places) > 0:
		m, lengths, spans = places[0].Module, []int{framesAtOneAddress(frames[i:])}, nil
		for _, p := range places {
			spans = append(spans, interval.Of(p.Addr, p.Addr+1))
		}
	case m == nil:
		return level, nil
	case innermost && interrupted && !r.isFault:
		lengths = []int{1}
		for _, addr := range startsOf(m, holders, f, entries) {
			spans = append(spans, interval.Of(addr, addr+1))
		}
	default:
		spans, lengths = spansOf(holders), []int{1}
		// Where the function is inlined, its caller is the same frame.
		if slices.ContainsFunc(entries, func(addr uint64) bool { return m.Graph().FunctionAt(addr) == nil }) {
			lengths = append(lengths, 2)
		}
	}
	calls := callsIn(m, spans)
	if i > 0 && !interrupted {
		// Of a line's calls, those of the library function that the report shows.
		if named := callsOf(m, calls, frames[i-1].Function); len(named) > 0 {
			calls, mustCall = named, mustCall || r.signals
		}
	}
	if mustCall {
		spans = calls
	}
	level = Level{Module: m.Path, Spans: spans, Calls: !interrupted && len(calls) > 0}
	level.AfterGap = query.deep && interrupted && len(calls) > 0 && len(r.placed[i]) == 0 && f.Line != 0 // and this build may not inline it
	level.Optional = !innermost && slices.ContainsFunc(holders, func(h *cfg.Function) bool { return makesTailCall(m, h, f) })
	return level, lengths
}

// framesAtOneAddress counts the first frame, and those that it is inlined in.
func framesAtOneAddress(frames []backtrace.Frame) int {
	n := 1
	for n < len(frames) && frames[n].Address == 0 && !frames[n].IsTrampoline {
		n++
	}
	return n
}

func callsOf(m *guest.Module, calls []Span, function string) []Span {
	return slices.DeleteFunc(slices.Clone(calls), func(call Span) bool {
		imported := m.Graph().BlockAt(call.Start).Import
		return imported == "" || imported != strings.TrimPrefix(function, "__GI_")
	})
}

// makesTailCall reports whether a function may leave by a jump at a frame's line, and so be missing from a stack.
func makesTailCall(m *guest.Module, holder *cfg.Function, f backtrace.Frame) bool {
	return slices.ContainsFunc(holder.Blocks, func(b *cfg.Block) bool {
		_, line, known := m.Debug.LineAt(b.Last)
		return b.Kind == cfg.TailCall && (!known || f.Line == 0 || line == f.Line)
	})
}

// recurringCalls returns levels for a frame that recurs: any call of its function, or without a name, those that its address fits.
func (r *resolver) recurringCalls(f backtrace.Frame) (levels []Level) {
	if m, holders, _ := r.functions(f); m != nil {
		return []Level{{Module: m.Path, Spans: callsIn(m, spansOf(holders)), Calls: true}}
	}
	for _, m := range r.program.Subjects() {
		level := Level{Module: m.Path, Calls: true}
		candidates := r.addressedIn(m, []backtrace.Frame{f})
		for _, bias := range biases(m, candidates) {
			for _, at := range fitAt(m, candidates, bias) {
				level.Spans = append(level.Spans, interval.Of(at.Address, at.Address+1))
			}
		}
		if len(level.Spans) > 0 {
			levels = append(levels, level)
		}
	}
	return levels
}

func spansOf(functions []*cfg.Function) (spans []Span) {
	for _, f := range functions {
		for _, b := range f.Blocks {
			spans = append(spans, interval.Of(b.Addr, b.Addr+b.Size))
		}
	}
	return spans
}

// callsIn returns the call instructions that spans touch.
func callsIn(m *guest.Module, spans []Span) (calls []Span) {
	for b, span := range blocksIn(m, spans) {
		if b.Kind == cfg.Call && b.Last < span.End {
			calls = append(calls, interval.Of(b.Last, b.Addr+b.Size))
		}
	}
	return calls
}

// mayCall reports whether a level may call the next one in directly. If not, the report's build made a tail call between them.
func (r *resolver) mayCall(outer, inner Level) bool {
	graph := r.program.Module(outer.Module).Graph()
	return slices.ContainsFunc(outer.Spans, func(call Span) bool {
		b := graph.BlockAt(call.Start)
		return b == nil || b.Callee == nil || b.Import != "" || slices.ContainsFunc(inner.Spans, func(s Span) bool {
			at := graph.BlockAt(s.Start)
			return at != nil && slices.Contains(tailCalled(b.Callee), at.Function)
		})
	})
}
