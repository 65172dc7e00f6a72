package target

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A chosenFunction is one whose code a resolver picks by the processor (IFUNC). The model
// and the real CPU may run different routines, so only the calls of it can be confirmed.
type chosenFunction struct {
	name      string
	module    *guest.Module
	resolvers []uint64
}

func chosenIn(m *guest.Module, name string) *chosenFunction {
	var resolvers []uint64
	for _, symbol := range m.File.Lookup(name) {
		if symbol.Indirect {
			resolvers = append(resolvers, symbol.Addr)
		}
	}
	return &chosenFunction{name, m, resolvers}
}

// findCalls makes a target of the calls that the program and its own libraries make: of the PLT stubs, where there are any.
func (t *Target) findCalls(f *chosenFunction, program *guest.Program) (places []Place, _ error) {
	for _, m := range program.Subjects() {
		if m != f.module && !f.mayBeImportedBy(m) {
			continue
		}
		for _, slot := range m.Graph().Slots() {
			if !f.fills(m, slot) {
				continue
			}
			if slot.Escapes {
				t.Gap = "calls of " + f.name + " through a pointer are not watched"
			}
			for _, call := range slot.Calls {
				place := Place{m, call.Last}
				if stub := call.Function; stub.Import != "" || stub.Chooses {
					place.Addr = stub.Addr
				}
				places = append(places, place)
			}
		}
	}
	if places == nil {
		return nil, fmt.Errorf("%s picks its code for %s by the processor, and %s has no direct call of it; name a place that leads to it",
			f.module.Name, f.name, program.Main().Name)
	}
	return places, nil
}

// callsOfNamesake returns the calls of libc's function, where a module knows the name only from inlined
// wrappers of it, such as those of Rust and of _FORTIFY_SOURCE.
func (t *Target) callsOfNamesake(name string, m *guest.Module, program *guest.Program) (places []Place) {
	for _, runtime := range program.Modules() {
		if !runtime.IsRuntime || len(m.File.Lookup(name)) > 0 {
			continue
		}
		if f := chosenIn(runtime, name); f.resolvers != nil {
			calls, _ := t.findCalls(f, program) // there need be none
			places = append(places, calls...)
		}
	}
	return places
}

// findRecognised finds a string function in a program that has no name for it.
func (t *Target) findRecognised(name string, program *guest.Program) ([]Place, error) {
	switch resolvers, entries := program.Recognised(name); {
	case resolvers != nil:
		return t.findCalls(&chosenFunction{name, program.Main(), resolvers}, program)
	case entries != nil:
		return placesIn(program.Main(), entries), nil
	}
	return nil, nil
}

func (f *chosenFunction) isAt(s elffile.Symbol) bool {
	return s.Indirect && slices.Contains(f.resolvers, s.Addr)
}

// fills takes in the function's other names: compilers call bcmp for memcmp.
func (f *chosenFunction) fills(m *guest.Module, slot cfg.Slot) bool {
	if slot.Import == "" {
		return m == f.module && slices.Contains(f.resolvers, slot.Resolver)
	}
	return slot.Import == f.name || slices.ContainsFunc(f.module.File.Lookup(slot.Import), f.isAt)
}

// mayBeImportedBy spares the recovery of a library's graph.
func (f *chosenFunction) mayBeImportedBy(m *guest.Module) bool {
	names := []string{f.name}
	for _, symbol := range f.module.File.Symbols() {
		if f.isAt(symbol) {
			names = append(names, symbol.Name)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(m.File.Data, []byte(name+"\x00")) })
}
