package guest

import (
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
		unchecked = append(unchecked, "overflow-into-live-block", "use-after-reuse")
	}
	for _, m := range p.modules {
		if !m.IsRuntime && sanitizer.MayReportUndefined([]*elffile.File{m.File}) {
			add(len(undefinedEntries(m)) > 0, sanitizer.UndefinedBehaviour)
			break
		}
	}
	return checked, unchecked
}
