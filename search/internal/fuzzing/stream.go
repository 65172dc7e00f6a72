package fuzzing

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/testcase"
)

// A Stream runs inputs of any length, in place of the witnesses of a shape.
type Stream interface {
	// Try runs an input that was made from one of so many instructions, and reports whether it took a new edge, or was accepted with one.
	Try(w *engine.Worker, data []byte, instructions uint64) (isNovel bool)
	// Path returns a hash of the edges that such an input takes.
	Path(w *engine.Worker, data []byte, instructions uint64) uint64
	// Start returns a state that is about to use an input on some machine, or nil.
	Start(w *engine.Worker, m *machine.Machine, data []byte) *machine.State
	// Input returns all that a run is given.
	Input(data []byte) world.Input

	// Infers reports whether an input may have any parts. Otherwise it is one text.
	Infers() bool
	Unpack(data []byte) syminput.Parts
	Pack(parts syminput.Parts) []byte

	// HasOffers reports whether inputs of the user's have yet to run. A mutant must not take their place in the corpus.
	HasOffers() bool
	// HasSamples reports whether some of the user's have run.
	HasSamples() bool
	// Constants returns what the input has been compared with, and the words that Learn has been given.
	Constants() [][]byte
	Learn(word []byte)
}

// A streamPart is the Generator of a stream's mutants.
type streamPart struct {
	search  *engine.Search
	stream  Stream
	getopt  *Corpus // learns the options
	workers []streamWorker

	mutex    sync.Mutex
	pool     pool
	teacher  teacher
	unprobed []*member
	tasks    int
	turns    share.Turns
}

// The activities that take turns.
const (
	studying = iota
	mutating
	activities
)

type streamWorker struct {
	*mutator
	prober *prober
}

// JoinStream returns the Maker that adds mutants to the search of a stream.
func JoinStream(stream Stream) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		p := &streamPart{search: s, stream: stream, getopt: new(Corpus), turns: make(share.Turns, activities), workers: make([]streamWorker, s.Options.Jobs)}
		p.pool.best, p.teacher = map[uint32]*member{}, teacher{counts: map[uint64]int{}, seed: maphash.MakeSeed(), keywords: map[int]engine.Acceptance{}}
		return &engine.Part{Generator: p, Import: p.take, Conclude: p.conclude}, nil
	}
}

// isPromising holds where mutants get deep into the program at once, and no fuzzer beside us makes them.
// They then find errors even when they find no edges.
func (p *streamPart) isPromising() bool {
	return p.stream.Infers() || p.stream.HasSamples() && !p.search.Options.Waits
}

func (p *streamPart) take(f engine.Find) {
	if f.IsOutlier || !f.HasEdges && !p.isPromising() { // a loop that turns more often is a step towards an overflow
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m := &member{data: f.Witness.Bytes(), instructions: f.Instructions, distance: f.Distance, acceptance: f.Acceptance}
	if parts := p.stream.Unpack(m.data); p.pool.add(m, f.Edges) && f.HasEdges && parts.Count(syminput.FailingCall) == 0 {
		p.teacher.addDonor(m, parts)
		p.unprobed = append(p.unprobed, m)
	}
}

// Next implements engine.Generator.
func (p *streamPart) Next(w *engine.Worker) engine.Task {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stream.HasOffers() || len(p.teacher.inputs) == 0 {
		return nil
	}
	turn := p.turns.Pick(func(turn int) bool { return turn == mutating || len(p.unprobed) > 0 })
	parent, run := p.pool.choose(w.Random), p.mutate
	if turn == studying {
		parent, run, p.unprobed = p.unprobed[0], p.study, p.unprobed[1:]
	}
	return func() engine.Yield {
		before := w.Runner.Work()
		finds := run(w, p.workerOn(w), parent)
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.turns.Charge(turn, w.Runner.Work()-before, 1)
		return engine.Yield{Finds: finds, IsPromising: p.isPromising()}
	}
}

// workerOn readies our side of a worker for a task.
func (p *streamPart) workerOn(w *engine.Worker) *streamWorker {
	const period = 256
	own := &p.workers[w.Index]
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.teacher.language == nil {
		p.teacher.language = readLanguage(p.search.Program)
	}
	if own.mutator == nil {
		*own = streamWorker{newMutator(p.stream, p.teacher.language, tokensOf(p.search), w.Random), p.newProber(w)}
	}
	if p.tasks++; p.tasks%period == 0 {
		for _, word := range p.stream.Constants() {
			if p.teacher.isAmongFirst(1, "token", string(word)) {
				p.teacher.tokens = append(p.teacher.tokens, word)
			}
		}
	}
	own.lore, own.options = p.teacher.lore, p.getopt.knownOptions()
	return own
}

// study probes a new input, and tries what follows from that.
func (p *streamPart) study(w *engine.Worker, own *streamWorker, parent *member) (finds int) {
	parts, a := p.stream.Unpack(parent.data), own.prober.probe(w, p.stream, parent)
	p.mutex.Lock()
	children, pairs := p.teacher.substitutions(parts, a)
	parent.pairs, parent.read = pairs, a.read
	if parent.wantsStdin = p.stream.Infers() && slices.ContainsFunc(a.lacks, func(l world.Lack) bool { return l.Kind == world.LacksStdin }); p.stream.Infers() {
		children = append(children, p.teacher.supplies(parts, a, own.newText)...)
	}
	words := p.teacher.newWords(parts, parent.acceptance)
	p.mutex.Unlock()
	for _, word := range p.keywordsAmong(w, parent, parts, words) {
		children = append(children, own.language.neighbours(parts, word)...)
	}
	for _, child := range children {
		if !w.IsStopped() && p.stream.Try(w, p.stream.Pack(child), parent.instructions) {
			finds++
		}
	}
	return finds
}

// keywordsAmong returns the words that mean something to the program: with a letter changed, the input takes other edges.
func (p *streamPart) keywordsAmong(w *engine.Worker, parent *member, parts syminput.Parts, words []placedWord) []placedWord {
	if len(words) == 0 {
		return nil
	}
	path := p.stream.Path(w, parent.data, parent.instructions)
	return slices.DeleteFunc(words, func(word placedWord) bool {
		middle := (word.start + word.end) / 2
		garbled := parts.WithSpan(word.part, middle, middle+1, []byte{parts[word.part].Data[middle]&^0x1f | 'Q'&0x1f})
		if p.stream.Path(w, p.stream.Pack(garbled), parent.instructions) == path {
			return true
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.stream.Learn(p.teacher.addKeyword(word, parent.acceptance))
		return false
	})
}

func (p *streamPart) mutate(w *engine.Worker, own *streamWorker, parent *member) (finds int) {
	const mutants, mostWork, perByte = 16, 20_000_000, 8
	p.mutex.Lock()
	probed := *parent
	p.mutex.Unlock()
	parts, before := p.stream.Unpack(parent.data), w.Runner.Work()
	for i := 0; i < mutants && w.Runner.Work() < before+mostWork && !w.IsStopped(); i++ {
		start := w.Runner.Work()
		mutant := own.mutant(&probed, parts)
		if p.stream.Try(w, mutant, parent.instructions+perByte*uint64(max(0, len(mutant)-len(parent.data)))) {
			own.bandit.credit(own.used, 0, 1) // its work is mostly trimming
			finds++
		} else {
			own.bandit.credit(own.used, w.Runner.Work()-start, 0)
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if parent.spent += float64(w.Runner.Work() - before + 1); finds > 0 {
		parent.spent /= 2
	}
	return finds
}

// conclude says which shape the best inputs have.
func (p *streamPart) conclude(_ *engine.Statistics, r *engine.Result) {
	if !p.stream.Infers() {
		return
	}
	var best []syminput.Parts
	for _, m := range slices.DeleteFunc(p.pool.favoured, func(m *member) bool { return m.titles == 0 }) {
		best = append(best, p.stream.Unpack(m.data))
	}
	options, words := syminput.WordsFor(best)
	r.Summary.Inferred.Options, r.Summary.Inferred.Words = testcase.Texts(options), testcase.Texts(words)
}
