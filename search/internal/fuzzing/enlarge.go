package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// Enlarge returns a part for a search of one job whose goal is a heap abort. Before the first step,
// it runs mutants of an input that makes a memory error, for as long as they find something.
func Enlarge(erring expr.Witness) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		return &engine.Part{Interleave: func(w *engine.Worker) {
			if w.Steps() == 0 {
				enlarge(s, w, erring)
			}
		}}, nil
	}
}

// enlarge mutates the finds, of which the latest writes furthest out of bounds, and near misses that only make
// some memory error: whether the allocator notices also depends on sizes and on what is written.
func enlarge(s *engine.Search, w *engine.Worker, erring expr.Witness) {
	const patience, mostWork, allowance = 1500, 1_000_000_000, 10_000_000
	errs := func(run *machine.State) bool { return len(s.Program.Errors(run, new(world.Result))) > 0 }
	first, _ := w.Runner.Try(erring, mostWork)
	if first == nil {
		return
	}
	idle, splits := 0, 0
	if !errs(first) { // the room that it was given is in the way, which few edits can mend
		idle = patience * 3 / 4
	}
	corpus, finds, near := NewCorpus(s.Program), []expr.Witness{erring}, new(NearMisses)
	near.Add(w.Random, erring, first.Instructions())
	for ; idle < patience && w.Machine.Work() < mostWork && !w.IsStopped(); idle++ {
		parent := finds[len(finds)-anySize(w.Random, len(finds))]
		if w.Random.IntN(2) == 0 {
			parent = near.pick(w.Random).Witness
		}
		e := corpus.editorOf(parent, w.Random)
		if split := corpus.editorOf(erring, w.Random); idle > patience/10 && idle%2 == 0 && split.splitInTwo(splits) {
			e, splits = split, splits+1
		} else {
			e.enlarge()
			for w.Random.IntN(3) == 0 {
				e.enlarge()
			}
		}
		// A damaged heap may keep a run from ever ending.
		run, isNovel := w.Runner.Try(e.Fit(w.Random), allowance+4*first.Instructions())
		if run == nil || !errs(run) {
			continue
		}
		if near.Add(w.Random, run.Witness(), run.Instructions()); isNovel {
			finds, idle = append(finds, run.Witness()), 0
		}
	}
}

// enlarge makes a change that tends to make an error larger.
func (e *editor) enlarge() {
	const mostRepeats = 32
	texts := e.Texts
	if e.random.IntN(len(e.Arguments)+2*len(e.Texts)+1) < len(e.Arguments) || len(texts) == 0 {
		texts = e.Arguments
		if len(texts) > 0 && e.random.IntN(8) == 0 { // one argument, alone or with the next as its value
			i := e.random.IntN(len(texts))
			for _, argument := range slices.Backward(slices.Repeat(texts[i:min(i+1+e.random.IntN(2), len(texts))], anySize(e.random, mostRepeats))) {
				e.Arguments = slices.Insert(e.Arguments, i, slices.Clone(argument))
			}
			return
		}
	}
	if len(texts) == 0 {
		return
	}
	text := &texts[e.random.IntN(len(texts))]
	if len(*text) == 0 || e.random.IntN(6) == 0 {
		*text = e.editText(*text)
		return
	}
	edits := []func(*rand.Rand, []byte) []byte{repeatSpan, repeatSpan, spreadSpan, spreadSpan, raiseNumber, raiseNumber, stretchSpan, slideBytes}
	*text = pick(e.random, edits)(e.random, *text)
}

// splitInTwo makes two plain strings or lines of the longest text, in the nth of all ways, if there are so many.
// A small overflow is noticed only from a block that has no padding, and nothing leads step by step to such a size.
func (e *editor) splitInTwo(n int) bool {
	const separators = "\x00\n"
	var longest []byte
	for _, text := range slices.Concat(e.Texts, e.Arguments) {
		if len(text) > len(longest) {
			longest = text
		}
	}
	at := n / len(separators)
	if at < len(longest) {
		copy(longest, bytes.Repeat([]byte{'a'}, len(longest)))
		longest[at] = separators[n%len(separators)]
	}
	return at < len(longest)
}
