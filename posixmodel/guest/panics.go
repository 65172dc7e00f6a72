package guest

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

// A language is one whose runtime has a way of its own to give up.
type language uint8

const (
	rust language = iota
	golang
	cxx
)

// A panicking is the Detail of an incident that is a panic, or an uncaught exception.
type panicking struct {
	language language
	// Rust says where a panic stems from.
	file         string
	line, column int
	record       machine.Site // holds those three
}

// WithPanicHooks returns hooks that also report panics as incidents. It leaves its argument as it is.
func (p *Program) WithPanicHooks(hooks map[machine.Site][]machine.Hook) map[machine.Site][]machine.Hook {
	all := map[machine.Site][]machine.Hook{}
	maps.Copy(all, hooks)
	for site, hook := range p.panicHooks() {
		all[site] = append(slices.Clip(all[site]), hook)
	}
	return all
}

func (p *Program) findPanicHooks() map[machine.Site]machine.Hook {
	hooks := map[machine.Site]machine.Hook{}
	for _, m := range p.modules {
		for _, symbol := range m.File.Lookup("_ZSt9terminatev") {
			hooks[m.Site(symbol.Addr)] = p.onTerminate
		}
		if m.IsRuntime {
			continue
		}
		for _, addr := range undefinedEntries(m) {
			hooks[m.Site(addr)] = onUndefined
		}
		for _, addr := range rustPanicEntries(m) {
			hooks[m.Site(addr)] = onRustPanic
		}
		// A panic gets to fatalpanic only if nothing recovers it. The others are the runtime's fatal errors.
		for _, name := range []string{"runtime.fatalpanic", "runtime.throw", "runtime.fatal"} {
			if addr, ok := m.Debug.GoFunction(name); ok {
				hooks[m.Site(addr)] = func(m *machine.Machine) { reportPanic(m, panicking{language: golang}) }
			}
		}
	}
	return hooks
}

func reportPanic(m *machine.Machine, detail panicking) {
	k := m.OS().(*linux.Kernel)
	k.AddIncident(m, k.NewIncident(m, detail))
}

// rustPanicEntries finds std's panic_with_hook, through which every panic goes, by a text that only it uses.
func rustPanicEntries(m *Module) (entries []uint64) {
	text, isThere := m.findConstant("thread panicked while processing panic. aborting.")
	if !isThere {
		return nil
	}
	for _, symbol := range m.File.Symbols() {
		if symbol.Func && strings.Contains(symbol.Name, "panic_with_hook") && strings.Contains(symbol.Name, "3std9panicking") {
			entries = append(entries, symbol.Addr)
		}
	}
	if len(entries) == 0 {
		return m.usersOfText(text)
	}
	return entries
}

// findConstant returns the address of a text among the module's constants.
func (m *Module) findConstant(text string) (addr uint64, isThere bool) {
	sections := m.File.ELF()
	if sections == nil || sections.Section(".rodata") == nil {
		return 0, false
	}
	constants := sections.Section(".rodata")
	data, _ := m.File.Bytes(constants.Addr, constants.Size)
	at := bytes.Index(data, []byte(text))
	return constants.Addr + uint64(at), at >= 0
}

// usersOfText returns the functions that refer to a text, or to the start of the format that it is part of.
func (m *Module) usersOfText(text uint64) (entries []uint64) {
	const longestPrefix = 64
	for back := uint64(0); len(entries) == 0 && back <= longestPrefix; back++ {
		for _, user := range m.Graph().References(text-back, 1) {
			if block := m.Graph().BlockAt(user); block != nil {
				entries = append(entries, block.Function.Addr)
			}
		}
	}
	return entries
}

// onRustPanic looks among the arguments for the panic's Location, whose position varies with the version of std.
func onRustPanic(m *machine.Machine) {
	const longestPath = 4096
	view, detail := witnessed{m}, panicking{language: rust}
	for _, r := range []ir.Reg{ir.RDX, ir.RCX} {
		addr := m.Witnessed(m.RawReg(r))
		text, size, place := view.word(addr), view.word(addr+8), view.word(addr+16)
		file := make([]byte, min(size, longestPath))
		if _, err := view.ReadAt(file, int64(text)); err == nil && utf8.Valid(file) && bytes.HasSuffix(file, []byte(".rs")) {
			detail.file, detail.line, detail.column, detail.record = string(file), int(uint32(place)), int(place>>32), m.SiteOf(addr)
			break
		}
	}
	reportPanic(m, detail)
}

// onTerminate reports a call of std::terminate by a function that has found no handler for an exception.
func (p *Program) onTerminate(m *machine.Machine) {
	throwers := []string{"__cxa_throw", "__cxa_rethrow", "_ZSt17rethrow_exception", "__clang_call_terminate"}
	if call := m.CallStack(); call != nil {
		if module, addr := p.locate(m.SiteOf(call.Return - 1)); module != nil {
			caller, _ := module.File.SymbolAt(addr)
			if slices.ContainsFunc(throwers, func(name string) bool { return strings.HasPrefix(caller.Name, name) }) {
				reportPanic(m, panicking{language: cxx})
			}
		}
	}
}

// What the runtimes print.
var (
	rustMessage = regexp.MustCompile(`(?s)panicked at (?:'(.*?)', [^\n]*|[^\n]*:\n(.*?))\n(?:note: |stack backtrace:|\nthread '|$)`)
	goMessage   = regexp.MustCompile(`(?m)^(?:panic: (.*)|(fatal error: .*))`)
	cxxMessage  = regexp.MustCompile(`terminate called after throwing an instance of '(.*)'\n(?:  what\(\):  (.*))?|` +
		`terminating (?:due to|with) uncaught exception of type (.*)`)
)

// describe words a panic, given what went to standard error from then on.
func (d panicking) describe(printed []byte) string {
	const longestRead = 4096
	printed = printed[:min(len(printed), longestRead)]
	switch message := messageIn(printed, [...]*regexp.Regexp{rust: rustMessage, golang: goMessage, cxx: cxxMessage}[d.language]); {
	case d.language == cxx:
		return strings.TrimSpace("uncaught exception " + message)
	case message != "":
		return message
	case d.file != "":
		return fmt.Sprintf("panicked at %s:%d:%d", d.file, d.line, d.column)
	}
	return "its message is not on standard error"
}

// messageIn joins the first lines of the groups that a pattern finds.
func messageIn(printed []byte, pattern *regexp.Regexp) string {
	const longest = 300
	var parts []string
	for i, group := range pattern.FindSubmatch(printed) {
		if line, _, _ := strings.Cut(string(group), "\n"); i > 0 && line != "" {
			parts = append(parts, strings.ToValidUTF8(line[:min(len(line), longest)], "\ufffd"))
		}
	}
	return strings.Join(parts, ": ")
}
