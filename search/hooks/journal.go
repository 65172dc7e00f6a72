package hooks

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/testcase"
)

// A Journal is what hooks have done on one path.
type Journal struct {
	testcase.Hooked
	// HasAssumed says that the path has met an assumption, and IsExcluded that one did not hold.
	HasAssumed, IsExcluded bool
}

// JournalOf returns that of a state. Its values are of one input only if the run was concrete from the start.
func JournalOf(s *machine.State) Journal {
	j, _ := s.Journal().(Journal)
	return j
}

func (j *Journal) show(label, text string) {
	const mostShown, longestText = 100, 4096
	if len(j.Shown) == mostShown {
		j.Omitted++
		return
	}
	if len(text) > longestText {
		text = strings.ToValidUTF8(text[:longestText], "") + "..."
	}
	j.Shown = append(slices.Clip(j.Shown), testcase.Shown{Label: label, Value: text})
}

func (j *Journal) noteChange(h *Hook) {
	if name := h.String(); !slices.Contains(j.ChangedBy, name) {
		j.ChangedBy = append(slices.Clip(j.ChangedBy), name)
	}
}
