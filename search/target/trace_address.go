package target

import (
	"debug/elf"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// symbolise names the frames of an unsymbolised sanitizer report, where the build that made it is still at its path.
func symbolise(program *guest.Program, frames []backtrace.Frame) (named []backtrace.Frame) {
	infos := map[string]*debuginfo.Info{}
	for _, f := range frames {
		if _, tried := infos[f.Module]; !tried && f.Relative && f.Function == "" && !inSanitizer(f) && !inRuntime(program, f) {
			infos[f.Module] = nil
			if file, err := elffile.Open(f.Module); err == nil && fitsBuildID(f, file) {
				infos[f.Module] = debuginfo.Open(file)
			}
		}
		addr := f.Address - uint64(min(f.Number, 1))
		f.Number = len(named)
		if info := infos[f.Module]; info != nil && f.Function == "" {
			f.File, f.Line, _ = info.LineAt(addr)
			for _, call := range slices.Backward(info.InlinedCalls(addr)) {
				if call.Holds(addr) {
					f.Function = call.Callee
					named = append(named, f)
					f = backtrace.Frame{Number: len(named), File: call.File, Line: call.Line, Module: f.Module}
				}
			}
			f.Function, _, _ = strings.Cut(info.Describe(addr), "+0x")
		}
		named = append(named, f)
	}
	return named
}

func fitsBuildID(f backtrace.Frame, file *elffile.File) bool {
	return f.BuildID == "" || strings.EqualFold(f.BuildID, hex.EncodeToString(file.BuildID))
}

// An addressed frame is one that may lie in a certain module.
type addressed struct {
	backtrace.Frame
	index       int
	interrupted bool
	holders     []*cfg.Function // of its function, if it names one
}

// placeAddresses finds the modules whose build is the report's, and the instructions of their frames.
// A report does not say where a module was loaded, but few places put every return address after a call.
func (r *resolver) placeAddresses(frames []backtrace.Frame) {
	r.placed = map[int][]Place{}
	for _, m := range r.program.Subjects() {
		candidates := r.addressedIn(m, frames[:min(len(frames), mostFrames)])
		best, bestCount := [][]addressed(nil), 0
		for _, bias := range biases(m, candidates) {
			fitting := fitAt(m, candidates, bias)
			if len(fitting) > bestCount {
				best, bestCount = nil, len(fitting)
			}
			if len(fitting) == bestCount {
				best = append(best, fitting)
			}
		}
		// One nameless frame fits somewhere in any large program.
		if bestCount == 1 && best[0][0].holders == nil && !best[0][0].Relative && best[0][0].CodeStart == 0 && m == r.program.Main() {
			continue
		}
		for _, f := range slices.Concat(best...) {
			r.placed[f.index] = append(r.placed[f.index], Place{m, f.Address})
		}
	}
}

// chosenDepth is like the function, for the frames of a report as far as their addresses place them.
func (r *resolver) chosenDepth(frames []backtrace.Frame) int {
	var placed []world.Frame
	for i := 0; i < len(frames) && len(r.placed[i]) == 1; i++ {
		f := world.Frame{Location: r.placed[i][0].Location(), Exact: frames[i].Number == 0}
		if !f.Exact {
			f.Address++
		}
		placed = append(placed, f)
	}
	return chosenDepth(r.program, placed)
}

func (r *resolver) addressedIn(m *guest.Module, frames []backtrace.Frame) (candidates []addressed) {
	for i, f := range frames {
		home, holders, _ := r.functions(f)
		// gdb names no module for the program's own frames, and a program's name may change.
		isProgram := m == r.program.Main() && (f.Module == "" || !strings.Contains(path.Base(f.Module), ".so"))
		isHere := home == m || home == nil && (isProgram || m.IsCalled(f.Module)) && (f.Function == "" || !r.isRuntime(f))
		if isHere && f.Address != 0 && fitsBuildID(f, m.File) {
			candidates = append(candidates, addressed{f, i, f.Number == 0 || i > 0 && frames[i-1].IsTrampoline, holders})
		}
	}
	return candidates
}

// biases returns what may have been added to a module's addresses.
func biases(m *guest.Module, frames []addressed) []uint64 {
	const pageMask, fewFrames = 0xfff, 4
	if len(frames) == 0 {
		return nil
	}
	if !m.File.PIE || frames[0].Relative {
		return []uint64{0}
	}
	var found []uint64
	if start := frames[0].CodeStart; start != 0 {
		for _, s := range m.File.Segments {
			if s.Flags&elf.PF_X != 0 {
				found = append(found, start-s.Addr&^pageMask)
			}
		}
		return found
	}
	for _, f := range frames[:min(len(frames), fewFrames)] {
		for addr := (m.Start-m.Bias)&^pageMask | f.Address&pageMask; addr < m.End-m.Bias; addr += pageMask + 1 {
			if f.fits(m, addr) {
				found = append(found, f.Address-addr)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// fitAt returns the frames that a bias puts in the module, each with an address within its instruction, or none if one does not fit.
func fitAt(m *guest.Module, frames []addressed, bias uint64) (fitting []addressed) {
	for _, f := range frames {
		f.Address -= bias
		_, _, isCode := m.File.Code(f.Address)
		switch {
		case f.fits(m, f.Address):
			if !f.interrupted {
				f.Address--
			}
			fitting = append(fitting, f)
		case isCode || f.holders != nil:
			return nil
		}
	}
	return fitting
}

// fits reports whether the frame could be at an address of the module.
func (f addressed) fits(m *guest.Module, addr uint64) bool {
	within := addr
	if !f.interrupted {
		within--
	}
	b := m.Graph().BlockAt(within)
	if b == nil || f.holders != nil && !slices.Contains(f.holders, b.Function) {
		return false
	}
	if f.interrupted {
		code, _ := m.File.Bytes(addr, uint64(len(f.Code)))
		return slices.Contains(m.Graph().Instructions(b), addr) && (code == nil || string(code) == f.Code)
	}
	return b.Kind == cfg.Call && b.Addr+b.Size == addr
}
