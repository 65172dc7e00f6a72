package concolic

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// Defaults of Options.
const (
	defaultMaxSize      = 1 << 20
	DefaultTimePerInput = 2 * time.Second
)

// Options adjust a Seeder. Zero values are defaults.
type Options struct {
	// File is the one in the working directory that takes the inputs. If it is empty, standard input does.
	File string
	// Infers makes an input all that syminput.Parts can add to the stated one, in place of one file.
	Infers bool
	// KeepsCommand then has it add no argument and no variable.
	KeepsCommand bool
	// Size, unless zero, is that of the inputs made from nothing, and keeps inputs from growing.
	Size, MaxSize int
	// TimePerInput bounds each of running an input, following it and solving for its branches.
	TimePerInput time.Duration
	// ChecksEveryRun has every run checked for heap errors, and not only those that are kept. A target that is a crash does so too.
	ChecksEveryRun bool

	// Keep is given each input that covers more and neither crashes nor hangs. It must not change it. Calls may overlap,
	// and may repeat an input.
	Keep func(data []byte) error
	// PassOver hears of each offered input that is of no use as a seed. The reason completes a sentence
	// that starts with the name. Calls may overlap.
	PassOver func(name, reason string)
}

// A Seeder is the part that makes a fuzzer's corpus, in one search of a program whose arguments are concrete.
type Seeder struct {
	explorer
	stream  stream
	history history
	failure atomic.Pointer[error] // of Options.Keep
}

// NewSeeder checks the options. Those of a remote worker's come with its lease.
func NewSeeder(program *guest.Program, options Options) (*Seeder, error) {
	const mostOptionalBytes = 128 << 20
	s := &Seeder{history: history{known: map[digest]standing{}}}
	s.domain, s.queue, s.stream.seeder, s.stream.program = &s.stream, newQueue(mostOptionalBytes), s, program
	s.queue.onIdle = s.stream.renew
	return s, s.stream.configure(options)
}

func (o *Options) complete() error {
	o.TimePerInput, o.MaxSize = cmp.Or(max(o.TimePerInput, 0), DefaultTimePerInput), cmp.Or(o.MaxSize, max(defaultMaxSize, o.Size))
	if o.Size < 0 || o.Size > o.MaxSize || o.MaxSize > world.MaxFileSize {
		return fmt.Errorf("the size (%d) must not exceed the largest size (%d), nor that %d", o.Size, o.MaxSize, world.MaxFileSize)
	}
	return nil
}

// Join is the Seeder's engine.Maker.
func (s *Seeder) Join(search *engine.Search) (*engine.Part, error) {
	if s.join(search); search.Options.Cluster != nil {
		s.duty = running
	}
	if len(search.Goals.Addresses()) > 0 {
		search.Steering.Graph()
	}
	if len(search.Goals) == 1 {
		s.numberLandmarks(search.Goals[0].Landmarks(search.Program))
	}
	if whole, isWhole := s.stream.form.(*wholeInput); isWhole {
		for _, in := range search.Options.Given {
			for _, data := range whole.offers(in.Input) {
				s.queue.add(&entry{class: offered, origin: given, source: func() []byte { return data }})
			}
		}
	}
	return &engine.Part{Backlog: &backlog{Seeder: s}, Conclude: s.conclude}, nil
}

func (s *Seeder) conclude(_ *engine.Statistics, r *engine.Result) {
	counts := s.Counts()
	if r.InputRead = !s.stream.isUnread; !s.Infers() {
		r.Summary.Seeds = &counts
		return
	}
	r.Summary.Inferred = &testcase.Inferred{Runs: counts.Runs}
	if given := r.Summary.Given; given != nil {
		given.Inputs, given.Blocks = min(counts.Read, len(s.search.Options.Given)), int(s.stream.givenBlocks.Load())
	}
}

// Counts may be called at any time.
func (s *Seeder) Counts() testcase.Seeds {
	read, written, accepted := s.history.counts()
	return testcase.Seeds{Read: read, Solved: int(s.solved.Load()), Written: written, Accepted: accepted, Edges: s.coverage.edgeCount(), Runs: s.runs.Load()}
}

// Constants returns what the input has been compared with, most useful first. It may be called at any time.
func (s *Seeder) Constants() [][]byte { return s.constants.list() }

// Try runs an input that another part has made from one that took so many instructions. It returns what that is worth, which is zero
// unless it took a new edge or was accepted with one. Such an input is trimmed.
func (s *Seeder) Try(host *engine.Worker, data []byte, instructions uint64) (worth int) {
	w := s.workerOn(host)
	w.tryMutant(data, instructions)
	return w.finds
}

// Path returns a hash of the edges that an input takes, however often. It keeps nothing.
func (s *Seeder) Path(host *engine.Worker, data []byte, instructions uint64) (hash uint64) {
	w := s.workerOn(host)
	if w.run(data, 4*instructions) == nil {
		return 0
	}
	for _, taken := range w.hits.taken {
		hash = mix(hash, uint64(taken.edge))
	}
	return hash
}

// Subjects returns the modules that count, less the libraries that plain inputs make no use of.
func (s *Seeder) Subjects() []*guest.Module {
	return slices.DeleteFunc(s.stream.program.Subjects(), func(m *guest.Module) bool { return slices.Contains(s.sidelines, m) })
}

// Learn adds a word to the constants.
func (s *Seeder) Learn(word []byte) { s.constants.add(uint64(word[0]), word) }

// Start returns a state that is about to use an input, for another part's machine, or nil if there can be no such input.
func (s *Seeder) Start(host *engine.Worker, m *machine.Machine, data []byte) *machine.State {
	return s.stream.start(s.workerOn(host), m, data)
}

// Infers reports whether an input may have any parts. Otherwise it is one text.
func (s *Seeder) Infers() bool { return s.stream.options.Infers }

// Unpack returns the parts of an input, which share its bytes.
func (s *Seeder) Unpack(data []byte) syminput.Parts { return s.stream.unpack(data) }

// Pack returns the input of some parts, cut or padded to the sizes that the options allow.
func (s *Seeder) Pack(parts syminput.Parts) []byte { return s.stream.pack(parts) }

// Input returns all that a run on some data is given.
func (s *Seeder) Input(data []byte) world.Input { return s.stream.input(data) }

// write hands an input to Options.Keep. Its run may be nil. A failure ends the search.
func (s *Seeder) write(data []byte, run *machine.State) {
	keep := s.stream.options.Keep
	if keep == nil || len(data) == 0 || s.failure.Load() != nil {
		return
	}
	if err := keep(data); err != nil {
		s.failure.CompareAndSwap(nil, &err)
		s.search.Queue.Stop(err)
	} else if s.history.mark(data, wasWritten); run != nil && run.End().Status.Bits&0xff == 0 {
		s.history.mark(data, wasAccepted)
	}
}
