package guest

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sanitizer"
	"github.com/binexec/binexec/posixmodel/world"
)

// Checks returns the kinds of crash that a run of this program is checked for, and the kinds that it is not.
func (p *Program) Checks() (checked, unchecked []string) {
	checked = []string{world.SignalFinding, world.PanicFinding, memcheck.DivisionFault}
	unchecked = []string{"global-overflow", "stack-buffer-overflow", "uninitialised-value"}
	add := func(isChecked bool, kinds ...string) {
		if isChecked {
			checked = append(checked, kinds...)
		} else {
			unchecked = append(unchecked, kinds...)
		}
	}
	add(p.checker.ReturnsInOrder, memcheck.SmashedStack)
	add(p.ChecksHeap(), memcheck.Overflow, memcheck.Underflow, memcheck.UseAfterFree, memcheck.DoubleFree, memcheck.InvalidFree)
	if p.ChecksHeap() { // the heap has its real layout, with no padding and no quarantine
		unchecked = append(unchecked, "overflow-into-live-block", "use-after-reuse", "overread-by-wide-load")
	}
	// Another program may have an allocator of its own. A static one has no imports to tell by.
	if p.ChecksHeap() && (len(p.modules) == 1 || p.Mentions("execl", "execv", "posix_spawn", "system\x00", "popen\x00")) {
		unchecked = append(unchecked, "heap-error-after-exec")
	}
	// libstdc++ calls the handler without std::terminate when an exception leaves a noexcept function.
	if p.Mentions("set_terminate", "terminate called after throwing") {
		unchecked = append(unchecked, "exception-hidden-by-terminate-handler")
	}
	for _, m := range p.modules {
		if !m.IsRuntime && sanitizer.MayReportUndefined([]*elffile.File{m.File}) {
			add(len(undefinedEntries(m)) > 0, sanitizer.UndefinedBehaviour)
			break
		}
	}
	return checked, unchecked
}

// Mentions reports whether the program's own files hold one of some texts, as a symbol or otherwise.
func (p *Program) Mentions(texts ...string) bool {
	return slices.ContainsFunc(p.modules, func(m *Module) bool {
		return !m.IsRuntime && slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(m.File.Data, []byte(text)) })
	})
}
