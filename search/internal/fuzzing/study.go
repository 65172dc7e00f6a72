package fuzzing

import (
	"slices"
	"strconv"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// study probes a new input, and plans the batches that follow from that.
func (p *streamPart) study(w *engine.Worker, own *streamWorker, parent *member) {
	t, parts, a := &p.teacher, p.stream.Unpack(parent.data), own.prober.probe(w, p.stream, parent)
	slots := own.language.slotsOf(parts)
	p.mutex.Lock()
	untested := t.untested(slots)
	p.mutex.Unlock()
	keywords := p.keywordsAmong(w, parent, parts, untested)

	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, s := range keywords {
		word := own.language.words[s.index]
		t.known, t.isKeyword[s.index] = append(t.known, word), true
		p.stream.Learn(word)
	}
	t.planSweeps(parent, parts, slots)
	t.addEchoes(parts, &a.result)
	children, pairs := t.substitutions(parts, a)
	parent.pairs, parent.read = pairs, a.read
	t.batches.addList("substitutions", parent, children)
	if t.batches.addList("repairs", parent, repairs(parts, a)); p.stream.Infers() {
		parent.wantsStdin = slices.ContainsFunc(a.lacks, func(l world.Lack) bool { return l.Kind == world.LacksStdin })
		t.batches.addList("supplies", parent, t.supplies(parts, a, own.newText))
		t.batches.addList("failures", parent, t.failures(parts, a))
	}
	if p.editsCommand() {
		t.batches.addList("variables", parent, t.settings(parts, a))
	}
	const inputsPerFront = 8
	if p.pool.isAtFront(parent) && t.isAmongFirst(inputsPerFront, "front", strconv.Itoa(parent.progress), strconv.Itoa(int(parent.acceptance))) {
		t.batches.addUrgent(parent, append(withGoalWords(t.goalWords, parts, slots, p.editsCommand()), withOtherNumbers(parts)...))
	}
}

// taskWork is how long a task goes on with inputs of one parent.
const taskWork = 10_000_000

// tryBatch leaves the rest of a long one for later.
func (p *streamPart) tryBatch(w *engine.Worker, b *batch) (worth int) {
	if p.mutex.Lock(); b.left == nil {
		b.left = b.children(w.Random)
	}
	p.mutex.Unlock()
	runs := 0
	for before := w.Runner.Work(); runs < len(b.left) && w.Runner.Work() < before+taskWork && !w.IsStopped(); runs++ {
		worth += p.try(w, b.parent, b.left[runs].whole())
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	b.record.runs, b.record.worth = b.record.runs+runs, b.record.worth+worth
	if b.left = b.left[runs:]; len(b.left) > 0 {
		p.teacher.batches.waiting = append(p.teacher.batches.waiting, b)
	}
	return worth
}

// keywordsAmong returns the slots whose words mean something to the program: with a letter changed, the input takes other edges.
func (p *streamPart) keywordsAmong(w *engine.Worker, parent *member, parts syminput.Parts, slots []slot) []slot {
	if len(slots) == 0 {
		return nil
	}
	path := p.stream.Path(w, parent.data, parent.instructions)
	return slices.DeleteFunc(slots, func(s slot) bool {
		middle := (s.start + s.end) / 2
		garbled := parts.WithSpan(s.part, middle, middle+1, []byte{parts[s.part].Data[middle]&' ' | 'Q'})
		return p.stream.Path(w, p.stream.Pack(garbled), parent.instructions) == path
	})
}
