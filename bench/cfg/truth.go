package main

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/cfgrecover/cfg"
)

// A truth is what a program's symbols, objdump and the layout of its data say. It owes nothing to the code under test.
type truth struct {
	functions map[uint64]string
	tables    []table
	stubs     []*elf.Section
}

type table struct {
	addr, user uint64   // user is an instruction that names it
	targets    []uint64 // sorted, without repeats
}

func readTruth(path string) (*truth, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, err := rig.Output("objdump", "-d", "--no-show-raw-insn", path)
	if err != nil {
		return nil, err
	}
	t := &truth{functions: map[uint64]string{}}
	code := parseListing(text)
	for _, s := range symbols {
		code.boundaries[s.Value] = true
		kind := elf.ST_TYPE(s.Info)
		if (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && s.Section != elf.SHN_UNDEF && !strings.Contains(s.Name, ".cold") {
			t.functions[s.Value] = s.Name
		}
	}
	for _, s := range file.Sections {
		if strings.HasPrefix(s.Name, ".plt") || s.Name == ".iplt" {
			t.stubs = append(t.stubs, s)
		}
	}
	if rodata := file.Section(".rodata"); rodata != nil {
		data, err := rodata.Data()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		t.tables = code.tables(rodata.Addr, data)
	}
	return t, nil
}

// A listing is the output of objdump.
type listing struct {
	function   map[uint64]string // of each instruction; a cold part counts as its function
	users      map[uint64]use    // of each address that may be a table's
	boundaries map[uint64]bool   // where an object starts
}

type use struct {
	by       uint64
	absolute bool
}

var (
	labelLine       = regexp.MustCompile(`^[0-9a-f]+ <(.*?)(\.cold[.0-9]*)?>:$`)
	relativeOperand = regexp.MustCompile(`# ([0-9a-f]+)`)
	absoluteOperand = regexp.MustCompile(`0x([0-9a-f]{6,})(\(,%\w+,8\))?`)
)

func parseListing(text string) listing {
	l := listing{map[uint64]string{}, map[uint64]use{}, map[uint64]bool{}}
	hex := func(digits string) uint64 {
		value, _ := strconv.ParseUint(strings.TrimSpace(digits), 16, 64)
		return value
	}
	var function string
	for line := range strings.SplitSeq(text, "\n") {
		place, instruction, ok := strings.Cut(line, ":\t")
		if !ok {
			if m := labelLine.FindStringSubmatch(line); m != nil {
				function = m[1]
			}
			continue
		}
		l.function[hex(place)] = function
		if m := relativeOperand.FindStringSubmatch(instruction); m != nil {
			if l.boundaries[hex(m[1])] = true; strings.HasPrefix(instruction, "lea") {
				l.users[hex(m[1])] = use{by: hex(place)}
			}
		} else if m := absoluteOperand.FindStringSubmatch(instruction); m != nil {
			if l.boundaries[hex(m[1])] = true; m[2] != "" {
				l.users[hex(m[1])] = use{by: hex(place), absolute: true}
			}
		}
	}
	return l
}

// tables finds each run of words that a function names and that lead to its own instructions.
// A run ends at the first word that does not, or where the next object starts.
func (l listing) tables(base uint64, data []byte) (tables []table) {
	const fewestEntries = 3
	for _, addr := range slices.Sorted(maps.Keys(l.users)) {
		user := l.users[addr]
		t := table{addr: addr, user: user.by}
		for at := addr; at >= base && at-base+8 <= uint64(len(data))+4 && (at == addr || !l.boundaries[at]); at += 4 {
			word := binary.LittleEndian.Uint32(data[at-base:])
			target := addr + uint64(int32(word))
			if user.absolute {
				target, at = uint64(word), at+4
			}
			if l.function[target] != l.function[user.by] {
				break
			}
			t.targets = append(t.targets, target)
		}
		if len(t.targets) >= fewestEntries {
			slices.Sort(t.targets)
			t.targets = slices.Compact(t.targets)
			tables = append(tables, t)
		}
	}
	return tables
}

type score struct {
	functions, found, invented int
	tables, exact, unchecked   int
	mains                      int
}

func (s *score) add(want *truth, g *cfg.Graph, mistake func(format string, args ...any)) {
	for _, addr := range slices.Sorted(maps.Keys(want.functions)) {
		if s.functions++; g.FunctionAt(addr) != nil {
			s.found++
		} else {
			mistake("missed %s at %#x", want.functions[addr], addr)
		}
	}
	for _, f := range g.Functions {
		isStub := slices.ContainsFunc(want.stubs, func(s *elf.Section) bool { return f.Addr-s.Addr < s.Size })
		if want.functions[f.Addr] == "" && !isStub {
			s.invented++
			mistake("invented %#x", f.Addr)
		}
	}
	if g.Main != nil && want.functions[g.Main.Addr] == "main" {
		s.mains++
	}
	for _, t := range want.tables {
		s.tables++
		if b := switchFor(g, t); b == nil {
			mistake("no switch has the %d targets of the table at %#x, named at %#x", len(t.targets), t.addr, t.user)
		} else if s.exact++; b.Unchecked {
			s.unchecked++
		}
	}
}

// switchFor returns a switch whose successors are just the targets of t, in the function that names t.
func switchFor(g *cfg.Graph, t table) *cfg.Block {
	user := g.BlockAt(t.user)
	if user == nil {
		return nil
	}
	for _, b := range user.Function.Blocks {
		if b.Kind == cfg.Switch && !b.Unresolved && slices.EqualFunc(b.Succs, t.targets, func(b *cfg.Block, addr uint64) bool { return b.Addr == addr }) {
			return b
		}
	}
	return nil
}
