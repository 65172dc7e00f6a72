package printing

import (
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A style says how a function is given what to print.
type style uint8

const (
	spread style = iota // a format, then its operands
	listed              // a format, then a va_list
	text                // a string
	items               // an address, a size and a count
)

// The streams of functions that take none.
const (
	toStdout = -1
	toStderr = -2
)

// A function prints to a stream.
type function struct {
	style  style
	stream int // the argument that holds it, or toStdout or toStderr
	first  int // the argument that holds the format or the data
	isVoid bool
}

// A printer is some functions, with what libcspec does not say of them.
type printer struct {
	names  string
	stream int
	isVoid bool
}

var printers = [...]printer{
	{"printf __printf_chk vprintf __vprintf_chk puts", toStdout, false},
	{"fprintf __fprintf_chk vfprintf __vfprintf_chk", 0, false},
	{"error error_at_line warn warnx err errx", toStderr, true},
	{"fputs fputs_unlocked", 1, false},
	{"fwrite fwrite_unlocked", 3, false},
}

// function goes by the one effect that each of them has on its arguments.
func (p printer) function(name string) function {
	e := libcspec.Lookup(name).Effects[0]
	f := function{style: text, stream: p.stream, first: e.Arg, isVoid: p.isVoid}
	switch {
	case e.Kind == libcspec.Formats:
		f.style = spread
	case e.Kind == libcspec.FormatsList:
		f.style, f.first = listed, e.Arg-1
	case len(e.Size.Factors) > 0:
		f.style = items
	}
	return f
}

// A library is the C library, as one machine's hooks know it.
type library struct {
	streams [2]uint64 // the addresses of the variables stdout and stderr, or zero
	uses    map[machine.Site]use
	tell    Listener // may be nil
}

// A Listener is told of each symbolic number that is about to be replaced by its value under the witness.
type Listener func(m *machine.Machine, operand memory.Value)

// Hooks returns the hooks of one machine. There are none if writes may fail,
// since the number of writes then matters.
func Hooks(program *guest.Program) map[machine.Site]machine.Hook { return HooksTelling(program, nil) }

// HooksTelling is Hooks with a listener.
func HooksTelling(program *guest.Program, tell Listener) map[machine.Site]machine.Hook {
	hooks := map[machine.Site]machine.Hook{}
	if program.Shape().MaxFailures() > 0 {
		return hooks
	}
	for _, module := range program.Modules() {
		if !module.IsRuntime && (module.File.Interpreter != "" || len(module.File.Lookup("__libc_start_main")) == 0) {
			continue
		}
		lib := &library{uses: map[machine.Site]use{}, tell: tell}
		for i, name := range [...]string{"stdout", "stderr"} {
			for _, symbol := range module.File.Lookup(name) {
				lib.streams[i] = module.Bias + symbol.Addr
			}
		}
		for _, p := range printers {
			for name := range strings.FieldsSeq(p.names) {
				f := p.function(name)
				for _, symbol := range module.File.Lookup(name) {
					if symbol.Func {
						hooks[module.Site(symbol.Addr)] = func(m *machine.Machine) { lib.enter(m, f) }
					}
				}
			}
		}
	}
	return hooks
}

func (l *library) enter(m *machine.Machine, f function) {
	if s := m.State(); s.IsConcreteRun() || s.RefusesShortcuts() {
		return
	}
	m.IgnoreReads() // an exact state answers for all that a shortcut changes
	unread, isTerminal := guest.Kernel(m.State()).IsUnread(l.descriptor(m, f))
	if !unread {
		return
	}
	c := call{Machine: m, seeksNewlines: isTerminal}
	if c.gather(f) && c.wouldFork && (f.isVoid || !l.isCountUsed(m)) && c.hasScratch() && m.TakeShortcut() {
		for _, o := range c.operands {
			if l.tell != nil && o.value.Sym != nil {
				l.tell(m, o.value)
			}
		}
		c.substitute()
	}
}

// descriptor returns 1 or 2 if the call prints to that standard stream, and else -1.
func (l *library) descriptor(m *machine.Machine, f function) int {
	if f.stream < 0 {
		return -f.stream
	}
	stream := m.Reg(machine.ArgumentRegister(f.stream))
	for i, variable := range l.streams {
		if standard, ok := m.Memory().LoadPlain(variable, 8); ok && stream.Sym == nil && stream.Bits == standard {
			return i + 1
		}
	}
	return -1
}
