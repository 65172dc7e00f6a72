package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/shellword"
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

// fromReport returns the target that a report describes.
func fromReport(program *guest.Program, text string, report *backtrace.Report) (*Target, error) {
	if len(report.Frames) == 0 {
		return nil, errors.New("the report has no frames")
	}
	frames := report.Frames
	// What calls these is the same on every path, and in a fuzzer's report is another program.
	outermost := []string{"main", "LLVMFuzzerTestOneInput", cmp.Or(program.Entry(), "main")}
	if i := slices.IndexFunc(frames, func(f backtrace.Frame) bool { return slices.Contains(outermost, f.Function) }); i >= 0 {
		frames = frames[:i+1]
	}
	switch report.Event {
	case backtrace.Stopped:
		return arrivalAt(program, text, report, frames)
	case backtrace.Panic:
		return fromPanic(program, text, report), nil
	}
	if report.Signal == 0 {
		frames = interruptedFrames(program, frames)
	}
	stack, err := faultingStack(program, report, frames)
	if err != nil {
		return nil, err
	}
	t := FromStack(program, text, report.Signal, stack)
	t.Report = report
	t.HeapAbort = report.Signal == int(syscall.SIGABRT) && slices.ContainsFunc(frames, isAllocatorFrame)
	if t.seekFault(); report.Event == backtrace.Unstated && stack.Overflow != Certain || t.Unchecked != "" {
		if t.Arrival, err = arrivalAt(program, text, report, frames); err != nil {
			t.Arrival = FromStack(program, text, 0, stack) // this build makes no call at the line
		}
	}
	return t, nil
}

// arrivalAt returns the target of being at a report's frames.
func arrivalAt(program *guest.Program, text string, report *backtrace.Report, frames []backtrace.Frame) (*Target, error) {
	r := newResolver(program, frames)
	levels, err := r.levels(frames)
	if err != nil {
		return nil, err
	}
	t := FromStack(program, text, 0, CallStack{Levels: levels, IsInferred: r.inferred})
	if t.Report = report; len(t.Places) == 0 {
		return nil, errors.New("no instruction was found for the stack's innermost frame")
	}
	return t, nil
}

func faultingStack(program *guest.Program, report *backtrace.Report, frames []backtrace.Frame) (stack CallStack, err error) {
	r := newResolver(program, frames)
	r.isFault, r.aborts = true, report.Signal == int(syscall.SIGABRT)
	r.signals = report.Event == backtrace.Killed || report.Event == backtrace.Unstated
	overflow, depth, recurs := r.overflowOf(report, frames)
	if stack.Overflow = overflow; recurs {
		stack.Recursion = r.recurringCalls(frames[depth])
	}
	if overflow == Certain && len(stack.Recursion) > 0 && len(frames) > 1 {
		if frames = frames[depth:]; frames[len(frames)-1].Function != "main" {
			stack.Levels = stack.Recursion[:1] // the report ends inside the recursion
		}
		r.placeAddresses(frames)
	}
	if depth := r.chosenDepth(frames); depth > 0 && stack.Levels == nil {
		frames = frames[depth:]
		r.placeAddresses(frames)
	}
	if stack.Levels == nil {
		stack.Levels, err = r.levels(frames)
	}
	stack.IsInferred = r.inferred || recurs || overflow == Excluded && report.IsCut || isStatic(program) && frames[0].Function == ""
	return stack, err
}

// interruptedFrames leaves out those of a signal handler, which has only printed the stack or passed the signal on.
func interruptedFrames(program *guest.Program, frames []backtrace.Frame) []backtrace.Frame {
	const signalReturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov rax, 15; syscall
	for i, f := range slices.Backward(frames[:len(frames)-1]) {
		if code, _ := program.Main().File.Bytes(f.Address, uint64(len(signalReturn))); f.IsTrampoline || string(code) == signalReturn {
			frames = slices.Clone(frames[i+1:])
			for j := range frames {
				frames[j].Number -= f.Number + 1
			}
			break
		}
	}
	return frames
}

func readReport(program *guest.Program, name string) (*backtrace.Report, error) {
	if name == "" {
		return nil, errors.New("name a file that holds a backtrace or another report of a crash")
	}
	file, err := os.Open(shellword.ExpandHome(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := backtrace.Read(file, program.Main().Name)
	if err == nil && slices.ContainsFunc(report.Frames, func(f backtrace.Frame) bool { return f.Relative && f.Function == "" }) {
		report.Frames = symbolise(program, report.Frames)
	}
	return report, err
}

func isAllocatorFrame(f backtrace.Frame) bool {
	name := strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(f.Function, "__GI_"), "_"), "libc_")
	return slices.Contains([]string{"malloc_printerr", "malloc", "calloc", "realloc", "free", "cfree", "int_malloc", "int_free"}, name)
}

// mostFrames are compared. Further out, a stack says nothing new.
const mostFrames = 256

// levels resolves a report's frames, leaving out the runtime's.
func (r *resolver) levels(frames []backtrace.Frame) ([]Level, error) {
	frames = frames[:min(len(frames), mostFrames)]
	var levels []Level
	var lost *backtrace.Frame // the function that the innermost level has called, if it is unknown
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
	if len(levels) == 0 || lost != nil && (!r.isFault || r.program.Main().Debug.HasLines()) {
		return nil, r.unresolved(cmp.Or(lost, &frames[0]))
	}
	return levels, nil
}

func (r *resolver) unresolved(f *backtrace.Frame) error {
	main := r.program.Main()
	switch {
	case inRuntime(r.program, *f):
		return fmt.Errorf("the fault is in %s, and no frame shows where %s called it; give a whole backtrace or a core dump, or use --to crash", f.Module, main.Name)
	case f.Function == "" && f.Line != 0:
		return fmt.Errorf("%s has no code for %s:%d; give a build of that source with -g, or a report with a stack", main.Name, f.File, f.Line)
	case f.Function == "":
		return fmt.Errorf("the stack's addresses do not fit %s; give the build that made the report, or a report with function names", main.Name)
	}
	return fmt.Errorf("frame #%d is in %q, which is not a function of %s or its libraries; give the program that made the report, built with -g and not stripped",
		f.Number, f.Function, main.Name)
}
