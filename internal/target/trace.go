package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/shellword"
	"github.com/binexec/binexec/internal/trace"
)

// parseTrace makes the target that of its Report, which it reads from a file unless it has one.
func (t *Target) parseTrace(program *guest.Program, name string) (err error) {
	if t.Report == nil {
		if t.Report, err = readReport(program, name); err != nil {
			return err
		}
	}
	reported, err := fromReport(program, t.Text, t.Report)
	if err == nil {
		*t = *reported
	}
	return err
}

// fromReport returns the target that the gdb backtrace or AddressSanitizer report in a file describes.
func fromReport(program *guest.Program, text string, report *trace.Report) (_ *Target, err error) {
	frames := report.Frames
	if len(frames) == 0 {
		return nil, errors.New("the report has no frames")
	}
	if i := slices.IndexFunc(frames, func(f trace.Frame) bool { return f.Function == "main" }); i >= 0 {
		frames = frames[:i+1]
	}
	stack := CallStack{MemoryError: isHeapError(report.Error)}
	r := newResolver(program, report)
	if last, overflows := recursionIn(report, frames); overflows {
		if stack.Recursion = r.recurringCalls(frames[last]); len(stack.Recursion) > 0 {
			stack.Overflow = Certain
			if frames = frames[last:]; frames[len(frames)-1].Function != "main" {
				stack.Levels = stack.Recursion[:1] // the report ends inside the recursion
			}
		}
	}
	if stack.Levels == nil {
		if stack.Levels, err = r.levels(frames); err != nil {
			return nil, err
		}
	}
	stack.IsInferred = r.inferred || len(stack.Recursion) > 0
	t := FromStack(program, text, report.Signal, stack)
	t.Report = report
	t.HeapAbort = report.Signal == int(syscall.SIGABRT) && slices.ContainsFunc(frames, isAllocatorFrame)
	if report.Signal == 0 && len(t.Places) == 0 {
		return nil, errors.New("no instruction was found for the stack's innermost frame")
	}
	return t, nil
}

func readReport(program *guest.Program, name string) (*trace.Report, error) {
	if name == "" {
		return nil, errors.New("name a file that holds a gdb backtrace or an AddressSanitizer report")
	}
	file, err := os.Open(shellword.ExpandHome(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := trace.Read(file)
	if err == nil && slices.ContainsFunc(report.Frames, func(f trace.Frame) bool { return f.Relative && f.Function == "" }) {
		report.Frames = symbolise(program, report.Frames)
	}
	return report, err
}

// isHeapError reports whether an error of AddressSanitizer's is one that the model sees too.
func isHeapError(kind string) bool {
	return strings.HasPrefix(kind, "heap-") || kind == "double-free" || kind == "free"
}

func isAllocatorFrame(f trace.Frame) bool {
	name := strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(f.Function, "__GI_"), "_"), "libc_")
	return slices.Contains([]string{"malloc_printerr", "malloc", "calloc", "realloc", "free", "cfree", "int_malloc", "int_free"}, name)
}

// recursionIn returns, for a stack that has overflowed, the outermost of its most frequent frames.
func recursionIn(report *trace.Report, frames []trace.Frame) (last int, overflows bool) {
	const deep, fewRepeats = 512, 4
	counts, most := map[trace.Frame]int{}, 0
	for i, f := range frames {
		f.Number = 0
		if counts[f]++; counts[f] >= most {
			last, most = i, counts[f]
		}
	}
	isDeep := report.Error == "stack-overflow" || frames[len(frames)-1].Number >= deep || report.IsCut && most >= len(frames)/3
	return last, report.Signal == int(syscall.SIGSEGV) && isDeep && most >= fewRepeats
}

// levels resolves a report's frames, leaving out the runtime's.
func (r *resolver) levels(frames []trace.Frame) ([]Level, error) {
	const mostFrames = 256 // further out, a stack says nothing new
	frames = frames[:min(len(frames), mostFrames)]
	r.placeAddresses(frames)
	var levels []Level
	var lost *trace.Frame // the function that the innermost level has called, if it is unknown
	// Inlining may differ from place to place, so a frame may be a level of its own or part of the last.
	isStart, coveredTo, gap := map[int]bool{0: true}, 0, false
	for i, f := range frames {
		if !isStart[i] {
			continue
		}
		gap = gap || f.Number > 0 && (i == 0 || f.Number != frames[i-1].Number+1)
		level, lengths := r.level(frames, i, len(levels) == 0)
		if len(level.Spans) == 0 {
			isStart[i+1] = true
			isRuntime := r.isRuntime(f)
			if gap = gap || !isRuntime || isStatic(r.program); len(levels) == 0 {
				if lost = nil; !isRuntime && f.Function != "" && len(lengths) == 0 {
					lost = &frames[i]
				}
			}
			continue
		}
		r.inferred = r.inferred || !slices.ContainsFunc(r.placed[i], func(p Place) bool { return level.covers(p.Addr) })
		level.Optional = level.Optional || i < coveredTo
		level.AfterGap = level.AfterGap || gap || len(levels) > 0 && level.Calls && !r.mayCall(level, levels[len(levels)-1])
		levels, gap = append(levels, level), false
		for _, n := range lengths {
			isStart[i+n], coveredTo = true, max(coveredTo, i+n)
		}
	}
	// Without debugging data, a function that is missing may have been inlined where the fault is.
	if main := r.program.Main(); len(levels) == 0 || lost != nil && (!r.isFault || main.Debug.HasLines()) {
		return nil, unresolved(main, cmp.Or(lost, &frames[0]))
	}
	return levels, nil
}

func unresolved(main *guest.Module, f *trace.Frame) error {
	if f.Function == "" {
		return fmt.Errorf("the stack's addresses do not fit %s; give the build that made the report, or a report with function names", main.Name)
	}
	return fmt.Errorf("frame #%d is in %q, which is not a function of %s or its libraries; give the program that made the report, built with -g and not stripped",
		f.Number, f.Function, main.Name)
}
