package engine

import "github.com/binexec/binexec/search/testcase"

// deadCode returns the code that no input runs, or nil if the search does not show that.
// What a stub or an avoided place cut off may well run.
func (s *Search) deadCode(verdict string) []testcase.DeadFunction {
	if verdict != Exhausted || len(s.stubs) > 0 || len(s.avoid) > 0 {
		return nil
	}
	s.explored.Merge(s.seen.Save())
	return s.explored.Dead(s.confirmed)
}
