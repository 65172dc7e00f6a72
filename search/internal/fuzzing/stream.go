package fuzzing

import (
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// A Stream runs inputs that are one text of any length, in place of the witnesses of a shape.
type Stream interface {
	// Try runs an input that was made from one of so many instructions, and reports whether it took a new edge.
	Try(w *engine.Worker, data []byte, instructions uint64) (isNovel bool)
	// Fit returns an input as long as the stream allows, and Input all that a run on it is given.
	Fit(data []byte) []byte
	Input(data []byte) world.Input
	// HasOffers reports whether inputs of the user's have yet to run. A mutant must not take their place in the corpus.
	HasOffers() bool
}

// A streamPart is the Generator of a stream's mutants.
type streamPart struct {
	stream Stream
	corpus *Corpus
}

// JoinStream returns the Maker that adds mutants to the search of a stream.
func JoinStream(stream Stream) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		p := &streamPart{stream, NewCorpus(s.Program)}
		return &engine.Part{Generator: p, Import: p.corpus.take}, nil
	}
}

// Next implements engine.Generator.
func (p *streamPart) Next(w *engine.Worker) engine.Task {
	if p.stream.HasOffers() {
		return nil
	}
	return p.corpus.task(w, func() bool {
		data, instructions := p.corpus.textMutant(w)
		return p.stream.Try(w, data, instructions)
	}, false)
}

// textMutant makes a few changes to one of the inputs, and returns how long that ran.
func (c *Corpus) textMutant(w *engine.Worker) (text []byte, instructions uint64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	random := w.Random
	p := c.choose(random)
	p.children++
	e := editor{vocabulary: &c.vocabulary, random: random, donor: func() *syminput.Draft {
		return &syminput.Draft{Texts: [][]byte{c.choose(random).witness.Bytes()}}
	}}
	text = p.witness.Bytes()
	for range 1 << random.IntN(3) {
		text = e.editText(text)
	}
	return text, p.instructions
}
