package report

import (
	"fmt"
	"slices"
	"strings"
)

// A gapGroup is the gaps of one reason.
type gapGroup struct {
	Reason, Meaning string
	Count           uint64
	Places          []gapPlace
	More            int
}

type gapPlace struct {
	At    link
	Count uint64
}

func (b *builder) addGaps() {
	const mostGaps, mostPlaces = 1000, 8
	var groups []gapGroup
	for _, gap := range firstOf(b, b.summary.Gaps, mostGaps, "gap") {
		reason := visible(gap.Reason)
		i := slices.IndexFunc(groups, func(g gapGroup) bool { return g.Reason == reason })
		if i < 0 {
			i, groups = len(groups), append(groups, gapGroup{Reason: reason, Meaning: meaningOf(gap.Reason)})
		}
		g := &groups[i]
		if g.Count += gap.Count; len(g.Places) == mostPlaces {
			g.More++
			continue
		}
		at := b.program.mark(b.program.locate(gap.Place), gapMark, fmt.Sprintf("gap: %s (%s)", gap.Reason, plural(gap.Count, "time")))
		g.Places = append(g.Places, gapPlace{at, gap.Count})
	}
	b.page.Gaps = groups
}

// meaningOf says what a gap has cost and what may help, going by some words of its reason. Other reasons speak for themselves.
func meaningOf(reason string) string {
	for _, known := range []struct{ words, meaning string }{
		{"solver gave up", "A branch was too hard to decide in time, so one side of it was not explored. --solver or a shorter input may help."},
		{"unknown instruction", "The model lacks this instruction, so the paths that got to it ended there."},
		{"unknown system call", "The model lacks this system call, so the paths that made it ended there."},
		{"unsupported use", "The model lacks this use of a system call, so the paths that made it ended there."},
		{"too many targets", "A jump that depends on the input was followed to only some of its targets."},
		{"symbolic code", "The program ran bytes that depend on the input, so those paths ended there."},
		{"symbolic", "A value that depends on the input could take too many forms, so only one or a few were tried."},
		{"expression too deep", "A value had been computed in too many steps from the input, so it was fixed to one result."},
		{"longer than its limit", "The program would have read more than the stated input holds."},
		{"too much output", "The program printed more than a case may hold, so those paths were ended."},
		{"too many processes", "The program started more processes than the model allows, so those paths were ended."},
		{"was skipped", "Some calls were passed over, and what they do was not explored in full. --skip none runs them all."},
		{"were pruned", "--prune on assumes that no write leaves its object, and one did. A new search with --prune auto assumes nothing."},
		{"on the real CPU", "The model and the real CPU disagreed, so the input was not taken as an answer."},
		{"when run from the start", "A shortcut of the search led to an input that a whole run did not bear out, so it was dropped."},
		{"no time was left", "The search ended while an input was being checked. More --time or --resume may confirm it."},
		{"ran for too long", "The input seemed to hang, so it was not kept. --time-per-input sets how long one may run."},
		{"hot loop", "A loop ran so often that its values lost their link to the input, so branches on them were not solved."},
		{"not followed to its end", "The later branches of the input were not solved. --time-per-input gives each more time."},
		{"branches left", "Some branches of the input were left to others. --time-per-input gives each more time."},
		{"stopped before", "Loading and analysing a large program takes seconds, and counts towards --time."},
	} {
		if strings.Contains(reason, known.words) {
			return known.meaning
		}
	}
	return ""
}
