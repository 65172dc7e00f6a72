package concolic

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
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
	return &engine.Part{Backlog: &backlog{Seeder: s}, Conclude: func(_ *engine.Statistics, r *engine.Result) {
		r.InputRead, r.Summary.Seeds = !s.stream.isUnread, new(s.Counts())
	}}, nil
}

// Counts may be called at any time.
func (s *Seeder) Counts() testcase.Seeds {
	read, written := s.history.counts()
	return testcase.Seeds{Read: read, Solved: int(s.solved.Load()), Written: written, Edges: s.coverage.edgeCount()}
}

// Constants returns what the input has been compared with, most useful first. It may be called at any time.
func (s *Seeder) Constants() [][]byte { return s.constants.list() }

// Try runs an input that another part has made from one that took so many instructions. It reports whether that took a new edge.
func (s *Seeder) Try(host *engine.Worker, data []byte, instructions uint64) (isNovel bool) {
	w := s.workerOn(host)
	w.tryMutant(s.Fit(data), instructions)
	return w.finds > 0
}

// Fit cuts or pads an input to the sizes that the options allow.
func (s *Seeder) Fit(data []byte) []byte {
	o := &s.stream.options
	if data = data[:min(len(data), o.MaxSize)]; o.Size > 0 {
		data = append(data, make([]byte, max(0, o.Size-len(data)))...)[:o.Size]
	}
	return data
}

// Input returns all that a run on some data is given.
func (s *Seeder) Input(data []byte) world.Input { return s.stream.input(data) }

// write hands an input to Options.Keep. A failure ends the search.
func (s *Seeder) write(data []byte) {
	keep := s.stream.options.Keep
	if keep == nil || len(data) == 0 || s.failure.Load() != nil {
		return
	}
	if err := keep(data); err != nil {
		s.failure.CompareAndSwap(nil, &err)
		s.search.Queue.Stop(err)
	} else {
		s.history.mark(data, wasWritten)
	}
}
