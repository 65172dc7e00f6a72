package target

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/suggest"
	"github.com/binexec/binexec/lift"
)

// ParseAddress reads a hexadecimal number, with or without 0x.
func ParseAddress(text string) (uint64, bool) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	addr, err := strconv.ParseUint(digits, 16, 64)
	return addr, err == nil
}

// String shows the place with its instruction.
func (p Place) String() string {
	code, base, _ := p.Module.File.Code(p.Addr)
	text, _ := lift.Disassemble(code[p.Addr-base:], p.Addr)
	return p.Module.Describe(p.Addr) + ": " + text
}

// findCode resolves [MODULE:]FUNCTION[+OFFSET], [MODULE+]ADDRESS or [MODULE:]FILE:LINE.
func findCode(text string, program *guest.Program, base uint64) ([]Place, error) {
	if text == "" {
		return nil, errors.New("it is empty; name a function, an address, a source line or an outcome")
	}
	modules := program.Modules()
	if name, rest, ok := strings.Cut(text, ":"); ok && moduleNamed(modules, name) != nil {
		modules, text = []*guest.Module{moduleNamed(modules, name)}, rest
	}
	// A word such as "add" or "face" is a function if there is one; no name starts with a digit.
	addr, isHex := ParseAddress(text)
	if !isHex || text[0] > '9' {
		if places, err := findFunction(text, modules); places != nil || err != nil {
			return places, err
		}
	}
	if isHex {
		return findAddress(modules[0], addr, base)
	}
	if i := strings.LastIndexByte(text, '+'); i > 0 {
		if offset, ok := ParseAddress(text[i+1:]); ok {
			return findOffset(strings.TrimSpace(text[:i]), offset, modules)
		}
	}
	if i := strings.LastIndexByte(text, ':'); i > 0 && text[i-1] != ':' {
		if line, err := strconv.Atoi(text[i+1:]); err == nil {
			return findLine(text[:i], line, modules)
		}
		return nil, unknownPrefix(text[:i], modules)
	}
	return nil, unknownFunction(text, modules)
}

func moduleNamed(modules []*guest.Module, name string) *guest.Module {
	for _, m := range modules {
		if name == m.Name || name == m.Path || name == path.Base(m.Path) {
			return m
		}
	}
	return nil
}

// findFunction looks in each module in turn, as the loader does. It returns nil if none has the name.
func findFunction(name string, modules []*guest.Module) ([]Place, error) {
	for _, m := range modules {
		if symbols := m.File.Lookup(name); len(symbols) > 0 && symbols[0].Indirect {
			// Which routine runs depends on the processor, so only the call can be confirmed.
			if stub := recoveredFunction(modules[0], name+"@plt"); stub != nil && !modules[0].IsRuntime {
				return stub, nil
			}
			return nil, fmt.Errorf("%s picks its code for %s by the processor; name a place that calls it", m.Name, name)
		}
		// libc's debugging data takes long to read, and is seldom what was meant.
		if symbols := m.File.Lookup(name); m.IsRuntime && len(symbols) > 0 && symbols[0].Func {
			return []Place{{m, symbols[0].Addr}}, nil
		}
		if m.IsRuntime && len(modules) > 1 && strings.ContainsAny(name, "+.") {
			continue
		}
		if addrs := m.Debug.Functions(name); len(addrs) > 0 {
			return placesIn(m, addrs), nil
		}
		if m == modules[0] && (name == "main" || strings.HasPrefix(name, "sub_") || strings.HasSuffix(name, "@plt")) {
			if places := recoveredFunction(m, name); places != nil {
				return places, nil
			}
		}
	}
	return nil, nil
}

// recoveredFunction finds a function by the name that binexec cfg gives it.
func recoveredFunction(m *guest.Module, name string) []Place {
	for _, f := range m.Graph().Functions {
		if f.Name == name {
			return []Place{{m, f.Addr}}
		}
	}
	return nil
}

func placesIn(m *guest.Module, addrs []uint64) []Place {
	places := make([]Place, len(addrs))
	for i, addr := range addrs {
		places[i] = Place{m, addr}
	}
	return places
}

func findAddress(m *guest.Module, addr, base uint64) ([]Place, error) {
	if base != 0 {
		if addr < base {
			return nil, fmt.Errorf("it lies below --base %#x", base)
		}
		addr += (m.Start-m.Bias)&^0xfff - base
	}
	if _, _, ok := m.File.Code(addr); !ok {
		return nil, fmt.Errorf("%#x is not in the code of %s; give the address as objdump -d prints it, or say with --base where your disassembler put the program", addr, m.Name)
	}
	if b := m.Graph().BlockAt(addr); b != nil {
		starts := m.Graph().Instructions(b)
		if i, found := slices.BinarySearch(starts, addr); !found {
			return nil, fmt.Errorf("%#x is inside the instruction at %s", addr, Place{m, starts[i-1]})
		}
	}
	return []Place{{m, addr}}, nil
}

func findOffset(name string, offset uint64, modules []*guest.Module) ([]Place, error) {
	if m := moduleNamed(modules, name); m != nil {
		return findAddress(m, offset, 0)
	}
	places, err := findFunction(name, modules)
	switch {
	case err != nil:
		return nil, err
	case places == nil && strings.Contains(name, ".so"):
		return nil, unknownPrefix(name, modules)
	case places == nil:
		return nil, unknownFunction(name, modules)
	case len(places) > 1:
		return nil, fmt.Errorf("there are %d copies of %s, so an offset is ambiguous; give an address", len(places), name)
	}
	return findAddress(places[0].Module, places[0].Addr+offset, 0)
}

func findLine(file string, line int, modules []*guest.Module) ([]Place, error) {
	var places []Place
	var first error
	for _, m := range modules {
		if m.IsRuntime && len(modules) > 1 || !m.Debug.HasLines() {
			continue
		}
		addrs, err := m.Debug.Addresses(file, line)
		if err == nil {
			places = append(places, placesIn(m, addrs)...)
		} else if first == nil {
			first = err
		}
	}
	if len(places) > 0 {
		return places, nil
	}
	if first == nil {
		first = fmt.Errorf("%s has no source lines; build it with -g, install its debug file, or give an address", modules[0].Name)
	}
	return nil, first
}

func unknownPrefix(prefix string, modules []*guest.Module) error {
	var names []string
	for _, m := range modules {
		names = append(names, m.Name)
	}
	hint := suggest.Hint(prefix, append([]string{"exit", "signal", "stdout", "stderr", "trace"}, names...))
	return fmt.Errorf("%q is no outcome (exit, signal, stdout, stderr) and no loaded file (%s)%s", prefix, strings.Join(names, ", "), hint)
}

func unknownFunction(name string, modules []*guest.Module) error {
	names := []string{"crash", "main"}
	for _, m := range modules {
		names = append(names, m.Debug.FunctionNames()...)
	}
	hint := suggest.Hint(name, names)
	if hint == "" {
		hint = "; binexec cfg lists the functions, and in a stripped program an address serves instead"
	}
	where := modules[0].Name
	if len(modules) > 1 {
		where += " or its libraries"
	}
	return fmt.Errorf("no such function in %s%s", where, hint)
}

// Sites returns places as the machine names them.
func Sites(places []Place) []machine.Site {
	var sites []machine.Site
	for _, p := range places {
		sites = append(sites, p.Module.Site(p.Addr))
	}
	return sites
}

// Entries returns the entries of the function that a user names, by name or by address.
func Entries(text string, program *guest.Program, base uint64) ([]machine.Site, error) {
	places, err := EntryPlaces(text, program, base)
	return Sites(places), err
}

// EntryPlaces is like Entries, and returns places.
func EntryPlaces(text string, program *guest.Program, base uint64) ([]Place, error) {
	places, err := findCode(strings.TrimSpace(text), program, base)
	// An inlined copy has no call to return from.
	places = slices.DeleteFunc(places, func(p Place) bool {
		symbol, named := p.Module.File.SymbolAt(p.Addr)
		return (!named || symbol.Addr != p.Addr) && p.Module.Graph().FunctionAt(p.Addr) == nil
	})
	if err == nil && len(places) == 0 {
		err = errors.New("that is not the entry of a function; it may have been inlined")
	}
	return places, err
}
