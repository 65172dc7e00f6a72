package target

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
)

// Places as other tools print them.
var (
	listingLine = regexp.MustCompile(`^((?:0[xX])?[[:xdigit:]]+)(?::|:\t.*|\s+<.*>:?)$`) // of objdump or gdb
	gdbLocation = regexp.MustCompile(`^(?:\*\s*(.+)|<(.+)>:?)$`)
	label       = regexp.MustCompile(`^(?:sub_|loc_|FUN_|LAB_|fcn\.)([[:xdigit:]]{1,16})$`) // of IDA, Ghidra or radare2
	fileAndLine = regexp.MustCompile(`^(.*?[^:]):\s*(\d+)(?::\d+)?:?$`)                     // a compiler adds the column
)

// ParseAddress reads a hexadecimal number: 2a8e, 0x2A8E or 2a8eh.
func ParseAddress(text string) (uint64, bool) {
	digits, hasPrefix := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if !hasPrefix && digits != "" && digits[0] <= '9' { // or else "each" would be a number
		digits = strings.TrimSuffix(digits, "h")
	}
	addr, err := strconv.ParseUint(digits, 16, 64)
	return addr, err == nil
}

// undress removes what other tools put around a place. isGDB says that an offset without 0x is decimal.
func undress(text string) (place string, isGDB bool) {
	if match := listingLine.FindStringSubmatch(text); match != nil {
		return "0x" + strings.TrimPrefix(strings.ToLower(match[1]), "0x"), false
	}
	if match := gdbLocation.FindStringSubmatch(text); match != nil {
		return match[1] + match[2], true
	}
	if name, ok := strings.CutSuffix(text, "()"); ok && !strings.ContainsAny(name, ":( ") && name != "operator" {
		return name, false // in C++ the parentheses choose an overload
	}
	return text, false
}

func findAddress(m *guest.Module, addr, base uint64) ([]Place, error) {
	if base != 0 {
		if addr < base {
			return nil, fmt.Errorf("it lies below --base %#x", base)
		}
		addr = rebased(m, addr, base)
	}
	if _, _, ok := m.File.Code(addr); !ok {
		return nil, fmt.Errorf("%#x is not in the code of %s; give the address as objdump -d prints it, or %s", addr, m.Name, baseAdvice(m, addr))
	}
	if b := m.Graph().BlockAt(addr); b != nil {
		starts := m.Graph().Instructions(b)
		if i, found := slices.BinarySearch(starts, addr); !found {
			return nil, fmt.Errorf("%#x is inside the instruction at %s", addr, Place{m, starts[i-1]})
		}
	}
	return []Place{{m, addr}}, nil
}

func rebased(m *guest.Module, addr, base uint64) uint64 { return addr - base + (m.Start-m.Bias)&^0xfff }

// baseAdvice names the tool that would print an address, if one is known to.
func baseAdvice(m *guest.Module, addr uint64) string {
	for _, tool := range []struct {
		name string
		base uint64
	}{{"gdb", 0x555555554000}, {"Ghidra", 0x100000}} {
		if _, _, ok := m.File.Code(rebased(m, addr, tool.base)); ok && m.File.PIE {
			return fmt.Sprintf("add --base %#x if it is from %s", tool.base, tool.name)
		}
	}
	return "say with --base where your disassembler put the program"
}

// findOffset resolves an offset from a module or a function. Digits alone are hexadecimal, though gdb prints them in decimal.
func (t *Target) findOffset(name, digits string, isGDB bool, modules []*guest.Module, program *guest.Program) (err error) {
	offset, _ := ParseAddress(digits)
	if m := moduleNamed(modules, name); m != nil {
		t.Places, err = findAddress(m, offset, 0)
		return err
	}
	entry, err := soleEntry(name, modules, program)
	if err != nil {
		return err
	}
	decimal, notDecimal := strconv.ParseUint(digits, 10, 64)
	if isGDB && notDecimal == nil {
		offset = decimal
	}
	t.Places, err = findAddress(entry.Module, entry.Addr+offset, 0)
	if _, miss := findAddress(entry.Module, entry.Addr+decimal, 0); notDecimal != nil || decimal == offset || miss != nil {
		return err
	}
	t.Doubt = fmt.Sprintf("the offset %s is taken as hexadecimal; if it is decimal, as gdb prints it, write %s+%#x", digits, name, decimal)
	if err != nil {
		return fmt.Errorf("%w; %s", err, t.Doubt)
	}
	return nil
}

func soleEntry(name string, modules []*guest.Module, program *guest.Program) (Place, error) {
	places, err := new(Target).findFunction(name, modules, program)
	switch {
	case err != nil:
		return Place{}, err
	case places == nil && strings.Contains(name, ".so"):
		return Place{}, unknownPrefix(name, modules)
	case places == nil:
		return Place{}, unknownFunction(name, modules)
	case len(places) > 1:
		return Place{}, fmt.Errorf("there are %d copies of %s, so an offset is ambiguous; give an address", len(places), name)
	}
	return places[0], nil
}
