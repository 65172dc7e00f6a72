package fuzzing

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Hooks returns hooks that learn the options from what the program passes to getopt and its kin.
func (c *Corpus) Hooks(program *guest.Program) map[machine.Site]machine.Hook {
	hooks := map[machine.Site]machine.Hook{}
	for name, hasTable := range map[string]bool{"getopt": false, "getopt_long": true, "getopt_long_only": true} {
		for _, module := range program.Modules() {
			for _, symbol := range slices.Concat(module.File.Lookup(name), module.File.Lookup("rpl_"+name)) {
				hooks[module.Site(symbol.Addr)] = func(m *machine.Machine) { c.learnOptions(m, hasTable) }
			}
		}
	}
	return hooks
}

func (c *Corpus) learnOptions(m *machine.Machine, hasTable bool) {
	const mostTables = 64
	letters, table := m.Reg(machine.ArgumentRegister(2)).Bits, uint64(0)
	if hasTable {
		table = m.Reg(machine.ArgumentRegister(3)).Bits
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if slices.Contains(c.tables, [2]uint64{letters, table}) || len(c.tables) == mostTables {
		return
	}
	c.tables = append(c.tables, [2]uint64{letters, table})
	long := longOptions(m, table)
	if c.shape != nil { // whose arguments are short
		long = abbreviated(long)
	}
	for _, o := range slices.Concat(shortOptions(stringAt(m, letters, longestName)), long) {
		if !slices.Contains(c.options, o) {
			c.options = append(c.options, o)
		}
	}
}

const longestName = 256

// stringAt reads a string as the witness has it, unseen by the guest's checks.
func stringAt(m *machine.Machine, addr, limit uint64) string {
	var text []byte
	for i := range limit {
		b, ok := m.Memory().Load(addr+i, 1)
		c := byte(m.Witnessed(b))
		if !ok || c == 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}

func shortOptions(letters string) (options []option) {
	for _, letter := range []byte(strings.TrimLeft(letters, "+-:")) {
		if letter == ':' {
			options[len(options)-1].takesValue = true
		} else {
			options = append(options, option{name: string([]byte{'-', letter})})
		}
	}
	return options
}

// longOptions reads an array of struct option.
func longOptions(m *machine.Machine, table uint64) []option {
	const entrySize, hasArgOffset, most = 32, 8, 512
	var whole []option
	mem := m.Memory()
	for at := table; len(whole) < most; at += entrySize {
		name, ok := mem.LoadPlain(at, 8)
		if !ok || name == 0 {
			break
		}
		hasArg, _ := mem.LoadPlain(at+hasArgOffset, 4)
		whole = append(whole, option{name: "--" + stringAt(m, name, longestName), takesValue: hasArg != 0})
	}
	return whole
}

// abbreviated cuts each long option to its shortest unambiguous prefix.
func abbreviated(whole []option) []option {
	options := slices.Clone(whole)
	for i, o := range whole {
		size := min(len("--x"), len(o.name))
		isShared := func(other option) bool { return other.name != o.name && strings.HasPrefix(other.name, o.name[:size]) }
		for size < len(o.name) && slices.ContainsFunc(whole, isShared) {
			size++
		}
		options[i].name = o.name[:size]
	}
	return options
}

func (c *Corpus) knownOptions() []option {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.options
}
