package fuzzing

import (
	"math/rand/v2"
	"slices"
	"unicode/utf8"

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
	// HasSamples reports whether some of the user's have run.
	HasSamples() bool
}

// A streamPart is the Generator of a stream's mutants.
type streamPart struct {
	search *engine.Search
	stream Stream
	corpus *Corpus
}

// JoinStream returns the Maker that adds mutants to the search of a stream.
func JoinStream(stream Stream) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		p := &streamPart{s, stream, NewCorpus(s.Program)}
		return &engine.Part{Generator: p, Import: p.take}, nil
	}
}

// isPromising holds where mutants get deep into the program at once, and no fuzzer beside us makes them.
// They then find errors even when they find no edges.
func (p *streamPart) isPromising() bool { return p.stream.HasSamples() && !p.search.Options.Waits }

func (p *streamPart) take(f engine.Find) {
	f.HasEdges = f.HasEdges || p.isPromising() && !f.IsOutlier // a loop that turns more often is a step towards an overflow
	p.corpus.take(f)
}

// Next implements engine.Generator.
func (p *streamPart) Next(w *engine.Worker) engine.Task {
	if p.stream.HasOffers() {
		return nil
	}
	return p.corpus.task(w, func() bool {
		data, instructions := p.corpus.streamMutant(w.Random)
		return p.stream.Try(w, data, instructions)
	}, p.isPromising())
}

// streamMutant makes a few changes to one of the inputs, and returns how long that ran.
func (c *Corpus) streamMutant(random *rand.Rand) (data []byte, instructions uint64) {
	const usualInstructions = 5000
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p := c.choose(random)
	if random.IntN(4) == 0 {
		p = &c.parents[anySize(random, len(c.parents))-1] // the first are the user's, and the least damaged
	}
	p.children += 1 + p.instructions/usualInstructions // so a slow one gets fewer
	e := editor{vocabulary: &c.vocabulary, random: random, donor: func() *syminput.Draft {
		return &syminput.Draft{Texts: [][]byte{c.choose(random).witness.Bytes()}}
	}}
	data = p.witness.Bytes()
	isText := utf8.Valid(data) && !slices.Contains(data, 0)
	for range 1 << random.IntN(3) {
		switch roll := random.IntN(8); {
		case roll == 0 && len(data) > 0:
			data = pick(random, []func(*rand.Rand, []byte) []byte{repeatSpan, withFilling, withRun, withLimit})(random, data)
		case isText && roll == 1, !isText && roll != 1:
			data = e.editBinary(data)
		default:
			data = e.editText(data)
		}
	}
	return data, p.instructions
}
