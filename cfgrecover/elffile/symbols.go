package elffile

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"
	"sync"
)

// A Symbol names a function or a variable that the file defines.
type Symbol struct {
	Name       string // without its version
	Addr, Size uint64
	Func       bool
	Indirect   bool // Addr is that of a resolver, which returns the function's address (IFUNC)
}

// Symbols returns the defined symbols by address. Of several at one address, the
// best known comes first: a default version, global, and with few leading underscores.
// Thread-local and absolute symbols have no address in the file, and are left out.
func (f *File) Symbols() []Symbol { return f.index().byAddress().sorted }

// Lookup returns the symbols of a name, the default version first.
func (f *File) Lookup(name string) []Symbol { return f.index().named[name] }

// SymbolAt returns the innermost symbol that covers addr, or else one of no size at addr.
func (f *File) SymbolAt(addr uint64) (Symbol, bool) {
	index := f.index().byAddress()
	after := sort.Search(len(index.sorted), func(i int) bool { return index.sorted[i].Addr > addr })
	var best Symbol
	found := false
	for i := after - 1; i >= 0 && index.reach[i] > addr; i-- {
		s := index.sorted[i]
		if best.Size > 0 && s.Addr < best.Addr {
			break
		}
		if addr-s.Addr < s.Size || s.Addr == addr && best.Size == 0 {
			best, found = s, true
		}
	}
	return best, found
}

type symbolIndex struct {
	named     map[string][]Symbol
	byAddress func() addressIndex // a library's is seldom needed
}

type addressIndex struct {
	sorted []Symbol
	reach  []uint64 // reach[i] is the highest end of sorted[:i+1], which bounds the search for an address
}

// A rankedSymbol has a low rank if it is what a reference to its name would mean.
type rankedSymbol struct {
	Symbol
	rank int
}

const (
	rankDefault = iota
	rankLocal
	rankOldVersion
)

func (f *File) index() *symbolIndex {
	f.symbolsOnce.Do(func() { f.symbols = indexSymbols(append(f.dynamicSymbols(), staticSymbols(f.ELF())...)) })
	return &f.symbols
}

func indexSymbols(all []rankedSymbol) symbolIndex {
	named, unique := make(map[string][]Symbol, len(all)), make([]rankedSymbol, 0, len(all))
	type identity struct {
		name string
		addr uint64
	}
	repeated := map[identity]bool{} // only of names that are taken
	for rank := rankDefault; rank <= rankOldVersion; rank++ {
		for _, s := range all {
			if s.rank != rank {
				continue
			}
			others := named[s.Name]
			if id := (identity{s.Name, s.Addr}); len(others) > 0 {
				if others[0].Addr == s.Addr || repeated[id] {
					continue
				}
				repeated[id] = true
			}
			named[s.Name], unique = append(others, s.Symbol), append(unique, s)
		}
	}
	return symbolIndex{named, sync.OnceValue(func() addressIndex { return indexAddresses(unique) })}
}

func indexAddresses(unique []rankedSymbol) (index addressIndex) {
	underscores := func(name string) int { return len(name) - len(strings.TrimLeft(name, "_")) }
	slices.SortFunc(unique, func(a, b rankedSymbol) int {
		if a.Addr != b.Addr {
			return cmp.Compare(a.Addr, b.Addr)
		}
		return cmp.Or(a.rank-b.rank, underscores(a.Name)-underscores(b.Name),
			len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	var reach uint64
	index = addressIndex{make([]Symbol, 0, len(unique)), make([]uint64, 0, len(unique))}
	for _, s := range unique {
		reach = max(reach, s.Addr+max(s.Size, 1))
		index.sorted = append(index.sorted, s.Symbol)
		index.reach = append(index.reach, reach)
	}
	return index
}

func staticSymbols(file *elf.File) []rankedSymbol {
	if file == nil {
		return nil
	}
	entries, names := symbolSection(file, elf.SHT_SYMTAB)
	return readSymbols(entries, names, nil)
}

// Functions returns those that the static table of a result of ReadSections names, in its order.
func Functions(file *elf.File) (functions []Symbol) {
	for _, s := range staticSymbols(file) {
		if s.Func {
			functions = append(functions, s.Symbol)
		}
	}
	return functions
}

// dynamicSymbols finds its tables as the loader does, so it needs no section headers.
func (f *File) dynamicSymbols() []rankedSymbol {
	table, _ := slice(f.dynamicTable(elf.DT_SYMTAB), 0, f.dynamicSymbolCount()*elf.Sym64Size)
	return readSymbols(table, f.dynamicTable(elf.DT_STRTAB), f.dynamicTable(elf.DT_VERSYM))
}

// dynamicSymbolCount derives the size of the symbol table from a hash table, since no entry gives it.
func (f *File) dynamicSymbolCount() uint64 {
	if hash := f.dynamicTable(elf.DT_HASH); len(hash) >= 8 {
		return uint64(le.Uint32(hash[4:]))
	}
	const gnuHeaderSize = 16
	hash := f.dynamicTable(elf.DT_GNU_HASH)
	if len(hash) < gnuHeaderSize {
		return 0
	}
	bucketsAt, bucketsSize := gnuHeaderSize+8*uint64(le.Uint32(hash[8:])), 4*uint64(le.Uint32(hash))
	firstHashed := uint64(le.Uint32(hash[4:]))
	var last uint64
	for buckets, _ := slice(hash, bucketsAt, bucketsSize); len(buckets) > 0; buckets = buckets[4:] {
		last = max(last, uint64(le.Uint32(buckets)))
	}
	if last < firstHashed {
		return firstHashed
	}
	for ; ; last++ {
		link, ok := slice(hash, bucketsAt+bucketsSize+4*(last-firstHashed), 4)
		if !ok {
			return 0
		}
		if endsChain := link[0]&1 != 0; endsChain {
			return last + 1
		}
	}
}

func readSymbols(table, names, versions []byte) []rankedSymbol {
	const hiddenVersion = 0x8000
	symbols := make([]rankedSymbol, 0, len(table)/elf.Sym64Size)
	spellings := newStringTable(names, len(table)/elf.Sym64Size)
	for i := range len(table) / elf.Sym64Size {
		entry := table[i*elf.Sym64Size:]
		kind, section := elf.ST_TYPE(entry[4]), elf.SectionIndex(le.Uint16(entry[6:]))
		if section == elf.SHN_UNDEF || section == elf.SHN_ABS ||
			kind == elf.STT_SECTION || kind == elf.STT_FILE || kind == elf.STT_TLS {
			continue
		}
		// The static table spells versions out: name@old, name@@default.
		name, version, versioned := strings.Cut(spellings.at(uint64(le.Uint32(entry))), "@")
		if name == "" {
			continue
		}
		s := rankedSymbol{Symbol: Symbol{
			Name: name, Addr: le.Uint64(entry[8:]), Size: le.Uint64(entry[16:]),
			Func: kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC, Indirect: kind == elf.STT_GNU_IFUNC,
		}, rank: rankDefault}
		switch {
		case versioned && !strings.HasPrefix(version, "@"),
			2*i+2 <= len(versions) && le.Uint16(versions[2*i:])&hiddenVersion != 0:
			s.rank = rankOldVersion
		case elf.ST_BIND(entry[4]) == elf.STB_LOCAL:
			s.rank = rankLocal
		}
		symbols = append(symbols, s)
	}
	return symbols
}

// Variables is like Functions, for data. isComplete is false if the table has been stripped, or only of its local symbols.
func Variables(file *elf.File) (variables []Symbol, isComplete bool) {
	for _, s := range staticSymbols(file) {
		if !s.Func {
			variables, isComplete = append(variables, s.Symbol), isComplete || s.rank == rankLocal && s.Size > 0
		}
	}
	return variables, isComplete
}
