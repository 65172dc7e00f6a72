package engine

import (
	"slices"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// doubt notes the first call that has each excused fault.
func (k *caseWriter) doubt(run *replay) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if f := run.excused; !slices.ContainsFunc(k.doubts, func(d testcase.Doubt) bool { return d.ID == f.ID }) {
		k.doubts = append(k.doubts, testcase.Doubt{Finding: *f, Call: testcase.Text(k.program.Call().On(run.input.Stdin).String())})
	}
}

// ReportCall names the program's call, if it has one. It keeps a search of guessed or narrowed arguments from proving anything.
func (r *Result) ReportCall(program *guest.Program, doubts []testcase.Doubt) {
	call := program.Call()
	if call == nil {
		return
	}
	r.Summary.Call = &testcase.Call{Text: testcase.Text(call.String()), IsGuessed: call.IsGuessed(), Doubts: doubts}
	if reason := program.CallGap(); reason != "" {
		r.Summary.Gaps = append(r.Summary.Gaps, testcase.Gap{Reason: reason, Place: call.Function, Count: 1})
	}
}
