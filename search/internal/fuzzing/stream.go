package fuzzing

import (
	"cmp"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/testcase"
)

// A Stream runs inputs of any length, in place of the witnesses of a shape.
type Stream interface {
	// Try runs an input that was made from one of so many instructions, and returns its worth as a find, or zero.
	Try(w *engine.Worker, data []byte, instructions uint64) (worth int)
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
	// Subjects returns the modules that do the program's work.
	Subjects() []*guest.Module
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
	unprobed []*member // the worthiest first
	tasks    int
	turns    share.Yields
}

// The activities that take turns.
const (
	mutating = iota
	studying
	batching
	activities
)

type streamWorker struct {
	*mutator
	prober *prober
}

// JoinStream returns the Maker that adds mutants to the search of a stream.
func JoinStream(stream Stream) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		const worthOfRules, heaviest = 2, 4 // what a rule finds has more behind it
		p := &streamPart{search: s, stream: stream, getopt: new(Corpus), workers: make([]streamWorker, s.Options.Jobs), teacher: newTeacher()}
		p.pool.best, p.turns = map[uint32]*member{}, share.NewYields(activities-1, worthOfRules, heaviest)
		return &engine.Part{Generator: p, Import: p.take, Conclude: p.conclude}, nil
	}
}

// isPromising holds where mutants get deep into the program at once, and no fuzzer beside us makes them.
// They then find errors even when they find no edges.
func (p *streamPart) isPromising() bool {
	return p.stream.Infers() || p.stream.HasSamples() && !p.search.Options.Waits
}

func (p *streamPart) editsCommand() bool { return p.stream.Infers() && !p.search.Options.KeepsCommand }

func (p *streamPart) take(f engine.Find) {
	if f.IsOutlier || !f.HasEdges && !p.isPromising() { // a loop that turns more often is a step towards an overflow
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m := &member{data: f.Witness.Bytes(), instructions: f.Instructions, skipped: f.Skipped, distance: f.Distance, acceptance: f.Acceptance, worth: f.Worth, progress: f.Progress}
	if parts := p.stream.Unpack(m.data); (p.pool.add(m, f.Edges) || p.pool.isAtFront(m)) && f.HasEdges && parts.Count(syminput.FailingCall) == 0 {
		p.teacher.addDonor(m, parts)
		at, _ := slices.BinarySearchFunc(p.unprobed, m, func(a, b *member) int {
			return cmp.Or(cmp.Compare(b.progress, a.progress), cmp.Compare(b.worth, a.worth), -1)
		})
		p.unprobed = slices.Insert(p.unprobed, at, m)
	}
}

// Next implements engine.Generator.
func (p *streamPart) Next(w *engine.Worker) engine.Task {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stream.HasOffers() || len(p.teacher.inputs) == 0 {
		return nil
	}
	turn := p.turns.Pick(func(turn int) bool {
		return turn == mutating || turn == studying && len(p.unprobed) > 0 || turn == batching && !p.teacher.batches.isEmpty()
	})
	var run func(own *streamWorker) (finds int)
	switch turn {
	case mutating:
		parent := p.pool.choose(w.Random)
		run = func(own *streamWorker) int { return p.mutate(w, own, parent) }
	case studying:
		parent := p.unprobed[0]
		p.unprobed, run = p.unprobed[1:], func(own *streamWorker) int { p.study(w, own, parent); return 0 }
	default:
		b := p.teacher.batches.take(w.Random, &p.pool)
		run = func(*streamWorker) int { return p.tryBatch(w, b) }
	}
	return func() engine.Yield {
		before := w.Runner.Work()
		finds := run(p.workerOn(w))
		p.charge(turn, w.Runner.Work()-before, finds)
		return engine.Yield{Finds: finds, IsPromising: p.isPromising()}
	}
}

func (p *streamPart) charge(turn int, work uint64, finds int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.turns.Charge(turn, work, finds, turn != mutating)
}

// workerOn readies our side of a worker for a task.
func (p *streamPart) workerOn(w *engine.Worker) *streamWorker {
	const period = 256
	own := &p.workers[w.Index]
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.teacher.language == nil {
		p.teacher.language, p.teacher.goalWords = readLanguage(p.search.Program, p.stream.Subjects()), goalWords(p.search)
	}
	if own.mutator == nil {
		*own = streamWorker{newMutator(p.stream, p.teacher.language, tokensOf(p.search, p.teacher.goalWords), w.Random, p.editsCommand()), p.newProber(w)}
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

func (p *streamPart) try(w *engine.Worker, parent *member, child syminput.Parts) (worth int) {
	const instructionsPerByte = 8
	data := p.stream.Pack(child)
	return p.stream.Try(w, data, parent.instructions+instructionsPerByte*uint64(max(0, len(data)-len(parent.data))))
}

func (p *streamPart) mutate(w *engine.Worker, own *streamWorker, parent *member) (finds int) {
	const mutants = 16
	p.mutex.Lock()
	probed := *parent
	p.mutex.Unlock()
	parts, before := p.stream.Unpack(parent.data), w.Runner.Work()
	for i := 0; i < mutants && w.Runner.Work() < before+taskWork && !w.IsStopped(); i++ {
		start := w.Runner.Work()
		if worth := p.try(w, parent, own.mutant(&probed, parts)); worth > 0 {
			own.bandit.credit(own.used, 0, 1) // its work is mostly trimming
			finds += worth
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
