package concolic

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/search/engine"
)

const usualTries = 24 // to shrink an input

// acceptanceOf judges a run that has exited.
func acceptanceOf(s *machine.State) (a engine.Acceptance) {
	if s.End().Status.Bits&0xff == 0 {
		a++
	}
	if !guest.Kernel(s).HasComplained() {
		a++
	}
	return a
}

func (d *stream) trim(w *worker, data []byte, s *machine.State) ([]byte, *machine.State) {
	if !linux.IsOrderly(s.End()) {
		return data, s
	}
	acceptance, progress, limit := acceptanceOf(s), w.hits.progress, w.ran+w.ran/4 // a part may be what makes the run quick
	news := w.coverage.news(&w.hits, acceptance)
	if len(news) == 0 {
		return data, s
	}
	tries := usualTries
	if progress > w.coverage.frontProgress() { // much will be made from it
		tries *= 8
	}
	shrink(d.form, data, tries, func(smaller []byte) bool {
		s := w.run(smaller, limit)
		if s == nil || !linux.IsOrderly(s.End()) || w.ran > limit || acceptanceOf(s) < acceptance || w.hits.progress < progress || !w.hits.hasAll(news) {
			return false
		}
		data = smaller
		return true
	})
	return data, w.run(data, limit)
}

func (d *stream) examineForGoals(w *worker, data []byte, s *machine.State, met []*engine.Goal) *machine.State {
	instructions, limit, smallest := s.Instructions(), w.ran+w.ran/4, data
	if !d.options.Infers {
		w.examine(data, instructions)
		return s
	}
	shrink(d.form, data, usualTries, func(smaller []byte) bool {
		_, also := w.runWatched(smaller, limit)
		if slices.ContainsFunc(met, func(g *engine.Goal) bool { return !slices.Contains(also, g) }) {
			return false
		}
		smallest = smaller
		return true
	})
	s, _ = w.runWatched(data, limit) // before a case ends the search
	w.examine(smallest, instructions)
	if !bytes.Equal(smallest, data) && slices.ContainsFunc(met, func(g *engine.Goal) bool { return !g.IsMet() }) {
		w.examine(data, instructions)
	}
	return s
}

// shrink tries an input without each of its parts, and then without ever smaller pieces of its texts.
// holds says whether one still has what was new, and so takes the input's place.
func shrink(f form, data []byte, mostTries int, holds func(smaller []byte) bool) {
	parts, tries := f.unpack(data), 0
	try := func(smaller syminput.Parts) bool {
		if tries++; tries > mostTries || !holds(f.pack(smaller)) {
			return false
		}
		parts = smaller
		return true
	}
	for i := len(parts) - 1; i >= 0; i-- {
		if parts[i].Kind != syminput.Stdin { // which other options may have a use for
			try(slices.Delete(slices.Clone(parts), i, i+1))
		}
	}
	for i := range parts {
		shortest := 16 // data that is of no use yet may be to other options
		if parts[i].IsString() {
			shortest = 4
		}
		isText := bytes.IndexByte(parts[i].Data, 0) < 0
		for size := len(parts[i].Data) / 2; parts[i].HasText() && len(parts[i].Data) > shortest && size > 0 && tries < mostTries; size /= 2 {
			for end := len(parts[i].Data); end > 0 && tries < mostTries; {
				start := max(0, end-size)
				if isText {
					start = cutBefore(parts[i].Data, start, size)
				}
				if !try(parts.WithSpan(i, start, end, nil)) && !isText {
					break // the fields after a cut would be out of place
				}
				end = start
			}
		}
	}
}

// cutBefore moves an index back to the start of a line or else of a word, if one is near.
func cutBefore(text []byte, at, reach int) int {
	from := max(0, at-reach)
	if i := bytes.LastIndexByte(text[from:at], '\n'); i >= 0 {
		return from + i + 1
	}
	return from + 1 + bytes.LastIndexFunc(text[from:at], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
