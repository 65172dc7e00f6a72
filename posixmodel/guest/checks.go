package guest

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sanitizer"
	"github.com/binexec/binexec/posixmodel/world"
)

// Checks returns the kinds of crash that every run of this program is checked for, and those that some are not. sampled are
// those of the latter that tracked runs are checked for.
func (p *Program) Checks() (checked, sampled, unchecked []string) {
	checked = []string{world.SignalFinding, world.PanicFinding, memcheck.DivisionFault}
	addTo := func(list *[]string, isChecked bool, kinds ...string) {
		if !isChecked {
			list = &unchecked
		}
		*list = append(*list, kinds...)
	}
	add := func(isChecked bool, kinds ...string) { addTo(&checked, isChecked, kinds...) }
	add(p.checker.ReturnsInOrder, memcheck.SmashedStack)
	add(p.ChecksHeap(), memcheck.Overflow, memcheck.Underflow, memcheck.UseAfterFree, memcheck.DoubleFree, memcheck.InvalidFree)
	layout := p.Layout()
	addTo(&sampled, layout != nil, memcheck.GlobalOverflow, memcheck.LocalOverflow, memcheck.Uninitialised)
	if layout != nil {
		addTo(&sampled, layout.HasGlobals(), "overflow-between-globals")
		addTo(&sampled, layout.HasLocals(), "overflow-between-locals")
	}
	if p.ChecksHeap() {
		addTo(&sampled, layout != nil, "overflow-into-live-block", "use-after-reuse")
		unchecked = append(unchecked, "overread-by-wide-load")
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
	return checked, sampled, slices.Concat(sampled, unchecked)
}

// Mentions reports whether the program's own files hold one of some texts, as a symbol or otherwise.
func (p *Program) Mentions(texts ...string) bool {
	return slices.ContainsFunc(p.modules, func(m *Module) bool {
		return !m.IsRuntime && slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(m.File.Data, []byte(text)) })
	})
}
