package explore

import "github.com/binexec/binexec/internal/casestore"

// deadCode returns the code that no input runs, or nil if the search does not show that.
// What a stub or an avoided place cut off may well run.
func (s *Search) deadCode(verdict string) []casestore.DeadFunction {
	if verdict != Exhausted || len(s.stubs) > 0 || len(s.avoid) > 0 {
		return nil
	}
	s.explored.Merge(s.seen.Save())
	return s.explored.Dead(s.confirmed)
}
