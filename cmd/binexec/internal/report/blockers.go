package report

type blockerView struct {
	At          link
	Blocks      string
	Explanation string
}

func (b *builder) addBlockers() {
	const mostBlockers = 20
	for _, blocker := range firstOf(b, b.summary.Blockers, mostBlockers, "blocker") {
		blocks := plural(blocker.Blocks, "block")
		at := b.program.mark(b.program.locate(blocker.Place), stopMark, blocks+" that never ran lie behind this")
		b.page.Blockers = append(b.page.Blockers, blockerView{at, blocks, visibleUpTo(blocker.Explanation(), longestSentence)})
	}
}
