package sandbox

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
)

// noteSignal unwinds a thread that is about to get a signal, if that will kill it.
func (t *tracer) noteSignal(tid int, signal unix.Signal) {
	name := world.SignalName(int(signal))
	var regs unix.PtraceRegs
	if t.stacks == nil || t.stacks[name] != nil || !t.isFatal(tid, signal) || unix.PtraceGetRegs(tid, &regs) != nil {
		return
	}
	frames, _ := unwind.Stack(unwind.FromPtrace(&regs), threadMemory(tid), t.modules(tid))
	frames[0].Overflows = unwind.Overflows(unwind.FromPtrace(&regs), threadMemory(tid), func(addr uint64) bool { return t.isWritable(tid, addr) })
	t.stacks[name] = frames
}

func (t *tracer) isWritable(tid int, addr uint64) bool {
	maps, _ := t.proc.ReadFile(fmt.Sprintf("%d/maps", tid)) // fails only if the thread is gone
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &rights); err == nil && start <= addr && addr < end {
			return strings.Contains(rights, "w")
		}
	}
	return false
}

func (t *tracer) isFatal(tid int, signal unix.Signal) bool {
	switch signal {
	case unix.SIGCHLD, unix.SIGCONT, unix.SIGURG, unix.SIGWINCH, unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU:
		return false
	}
	status, _ := t.proc.ReadFile(fmt.Sprintf("%d/status", tid)) // fails only if the thread is gone
	for line := range strings.Lines(string(status)) {
		if field, digits, _ := strings.Cut(line, ":"); field == "SigIgn" || field == "SigCgt" {
			if set, _ := strconv.ParseUint(strings.TrimSpace(digits), 16, 64); set>>(signal-1)&1 != 0 {
				return false
			}
		}
	}
	return true
}

// modules returns the files whose code a thread has mapped. The supervisor has the guest's root.
func (t *tracer) modules(tid int) (modules []unwind.Module) {
	maps, _ := t.proc.ReadFile(fmt.Sprintf("%d/maps", tid)) // likewise
	files := make(map[string]*elffile.File)
	for line := range strings.Lines(string(maps)) {
		m, ok := parseCodeMapping(line)
		if !ok {
			continue
		}
		file, tried := files[m.path]
		if !tried {
			file = openModule(m.path)
			files[m.path] = file
		}
		if file == nil {
			continue
		}
		for _, s := range file.Segments {
			if s.Flags&elf.PF_X != 0 && s.Offset < m.offset+m.size && m.offset < s.Offset+s.FileSize {
				modules = append(modules, unwind.Module{Path: m.path, File: file, Bias: m.start - m.offset - (s.Addr - s.Offset)})
			}
		}
	}
	return slices.Compact(modules)
}

// openModule returns nil for what cannot be read. The guest may have put anything at the path.
func openModule(path string) *elffile.File {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > elffile.MaxSize {
		return nil
	}
	data := make([]byte, info.Size())
	n, _ := f.ReadAt(data, 0)
	file, _ := elffile.Parse(path, data[:n])
	return file
}

// threadMemory reads the memory of a stopped thread.
type threadMemory int

func (tid threadMemory) ReadAt(data []byte, addr int64) (int, error) {
	return unix.PtracePeekData(int(tid), uintptr(addr), data)
}

// nameAsGuest renames the host's paths, which are what a run without isolation has mapped.
func (s *Sandbox) nameAsGuest(frames []world.Frame) {
	for _, guest := range append([]string{s.view.Program}, s.view.Libraries...) {
		host, _ := s.view.HostPath(guest)
		resolved, ok := s.view.Resolve(guest)
		for i := range frames {
			if ok && frames[i].Module == host {
				frames[i].Module = resolved
			}
		}
	}
}
