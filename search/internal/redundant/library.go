package redundant

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A library says what the program's calls out of its module may do.
type library struct {
	controls map[string]libcspec.Control // by import
	// handlers are the functions that exit runs, if knowsHandlers.
	handlers      []*cfg.Function
	knowsHandlers bool
	// teardown is the compiler's own handler, whose course never varies, or nil.
	teardown *cfg.Function
}

func newLibrary(program *guest.Program) *library {
	l := &library{controls: map[string]libcspec.Control{}}
	graph := program.Main().Graph()
	// The C library calls an allocator, a stream or a conversion that is the program's own.
	isCalledBack := func(m *guest.Module) bool {
		return !m.IsRuntime && slices.ContainsFunc(libcspec.CallbackSymbols(), func(name string) bool { return len(m.File.Lookup(name)) > 0 })
	}
	if slices.ContainsFunc(program.Modules(), isCalledBack) || slices.ContainsFunc(graph.Blocks, func(b *cfg.Block) bool {
		return libcspec.Lookup(b.Import).Has(libcspec.KeepsCallbacks)
	}) {
		return l
	}
	for _, b := range graph.Blocks {
		definesIt := func(m *guest.Module) bool { return !m.IsRuntime && len(m.File.Lookup(b.Import)) > 0 }
		if _, known := l.controls[b.Import]; b.Import != "" && !known && !slices.ContainsFunc(program.Modules()[1:], definesIt) {
			l.controls[b.Import] = libcspec.Lookup(b.Import).Control
		}
	}
	l.knowsHandlers = !slices.ContainsFunc(program.Modules()[1:], func(m *guest.Module) bool { return !m.IsRuntime }) &&
		l.findFinalisers(graph) && l.findRegistered(graph)
	return l
}

// findFinalisers adds the functions that the file lists to be run at exit, and reports whether it found them all.
func (l *library) findFinalisers(graph *cfg.Graph) bool {
	file := graph.File.ELF()
	if file == nil || file.SectionByType(elf.SHT_FINI_ARRAY) == nil {
		return false
	}
	array := file.SectionByType(elf.SHT_FINI_ARRAY)
	table, ok := graph.File.Bytes(array.Addr, array.Size)
	addrs, _ := file.DynValue(elf.DT_FINI)
	for ; len(table) >= wordSize; table = table[wordSize:] {
		addrs = append(addrs, binary.LittleEndian.Uint64(table))
	}
	for _, addr := range addrs {
		f := graph.FunctionAt(addr)
		if f == nil {
			return false
		}
		if l.handlers = append(l.handlers, f); isTeardown(graph, f) {
			l.teardown = f
		}
	}
	return ok
}

// isTeardown recognises __do_global_dtors_aux: it tests a flag that says it has run, and sets that flag at its end.
func isTeardown(graph *cfg.Graph, f *cfg.Function) bool {
	const mostBlocks, size = 8, 7
	// operand returns the byte that an instruction names relative to rip, if the opcode and the constant are as given.
	operand := func(addr uint64, opcode []byte, constant byte) uint64 {
		if text, ok := graph.File.Bytes(addr, size); ok && bytes.HasPrefix(text, opcode) && text[size-1] == constant {
			return addr + size + uint64(int32(binary.LittleEndian.Uint32(text[len(opcode):])))
		}
		return 0
	}
	var flag uint64
	for _, addr := range graph.Instructions(f.Entry) {
		flag = max(flag, operand(addr, []byte{0x80, 0x3d}, 0))
	}
	sets := func(addr uint64) bool { return operand(addr, []byte{0xc6, 0x05}, 1) == flag }
	deregisters := func(b *cfg.Block) bool { return b.Callee != nil && isDeregistration(b.Callee) }
	callsOthers := func(b *cfg.Block) bool { return b.Kind == cfg.Call && b.Import != "__cxa_finalize" && !deregisters(b) }
	return flag != 0 && len(f.Blocks) <= mostBlocks && slices.ContainsFunc(f.Blocks, deregisters) && !slices.ContainsFunc(f.Blocks, callsOthers) &&
		slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool { return slices.ContainsFunc(graph.Instructions(b), sets) })
}

// isDeregistration recognises deregister_tm_clones, which compares two fixed addresses and so returns at once.
func isDeregistration(f *cfg.Function) bool {
	const mostBlocks = 5
	return len(f.Blocks) <= mostBlocks && len(f.Callers) == 1 &&
		!slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool { return b.Kind == cfg.Call || b.Callee != nil }) &&
		slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool { return b.Unresolved || b.Import == "_ITM_deregisterTMCloneTable" })
}

// findRegistered adds the functions that are passed to atexit, and reports whether it found them all.
func (l *library) findRegistered(graph *cfg.Graph) bool {
	for _, b := range graph.Blocks {
		if b.Function.Import != "" || !strings.Contains(b.Import, "atexit") && b.Import != "on_exit" {
			continue
		}
		calls := []*cfg.Block{b}
		if len(b.FunctionArgs) == 0 && len(b.Function.Blocks) == 1 && !b.Function.AddressTaken {
			calls = b.Function.Callers // atexit itself is linked into the program
		}
		for _, call := range calls {
			if len(call.FunctionArgs) == 0 {
				return false
			}
			l.handlers = append(l.handlers, call.FunctionArgs...)
		}
	}
	return true
}
