package engine

import "github.com/binexec/binexec/search/testcase"

// deadCode returns the code that no input runs, or nil if the search does not show that.
// What a stub or an avoided place cut off may well run.
func (p *reporter) deadCode(verdict string) []testcase.DeadFunction {
	s := p.search
	if verdict != Exhausted || len(s.Stubs) > 0 || len(s.Avoid) > 0 || !s.Program.Main().IsCounted {
		return nil
	}
	s.Explored.Merge(s.seen.Save())
	return s.Explored.Report(s.Confirmed).Dead()
}
