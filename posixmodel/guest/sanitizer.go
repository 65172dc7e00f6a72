package guest

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sanitizer"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
)

// refuseSanitizers explains why the model cannot run a build, before its runtime dies in the attempt.
func (p *Program) refuseSanitizers(name string) error {
	if runtime := sanitizer.Find(p.linkedFiles()); runtime != nil {
		return fmt.Errorf("%s: was built with %s, which needs more addresses than the model has; use a build without it, since binexec checks memory itself. "+
			"Its cases can then be run on this one: binexec replay --fail-on crash --program %s OUT", name, runtime.Name, shellword.Quote(name))
	}
	return nil
}

// undefinedEntries returns the functions that a failed check of UndefinedBehaviorSanitizer gets to before it is reported:
// the handlers or, if they have no symbols, those that print.
func undefinedEntries(m *Module) []uint64 {
	entries := sanitizer.UndefinedHandlers(m.File)
	for _, text := range sanitizer.UndefinedTexts() {
		if len(entries) > 0 {
			break
		}
		if addr, isThere := m.findConstant(text); isThere {
			entries = m.usersOfText(addr)
		}
	}
	return entries
}

// A failedCheck is the Detail of an incident that is a call of one of the undefinedEntries.
type failedCheck struct{}

func onUndefined(m *machine.Machine) {
	k := m.OS().(*linux.Kernel)
	k.AddIncident(m, k.NewIncident(m, failedCheck{}))
}

// undefinedFinding returns the report of a failed check, given what went to standard error from then on. It may have been suppressed.
func (p *Program) undefinedFinding(stack []machine.Site, printed []byte) (f world.Finding, isReported bool) {
	const longestRead = 4096
	reports := sanitizer.Findings(printed[:min(len(printed), longestRead)])
	if len(reports) == 0 || len(stack) < 2 {
		return f, false
	}
	f = reports[0]
	// Without symbols there is no telling where the runtime's frames end, but the report names the line.
	if m, addr := p.locate(stack[0]); m != nil && slices.Contains(sanitizer.UndefinedHandlers(m.File), addr) {
		f.ID, f.Stack = findingID(f.Kind, stack[1]), p.describeStack(stack, 1)
	} else if len(f.Stack) == 0 {
		f.ID, f.Stack = findingID(f.Kind, telling(stack, 8)...), p.StackFrames(stack)
	}
	return f, true
}
