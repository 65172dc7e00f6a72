package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
)

// A Corpus holds the inputs that are worth changing. It is safe for concurrent use.
type Corpus struct {
	shape *syminput.Shape

	// These are asked for the first mutant.
	tokens       func() [][]byte // may be nil
	readLanguage func() *language

	mutex sync.Mutex
	vocabulary
	language  *language
	tables    [][2]uint64 // the arguments of getopt that have been read
	parents   []parent
	probed    int // how many of the parents have had their probe
	requests  int // how often nextRequest has been asked
	accepted  acceptedInputs
	trimmed   map[string]bool // the command lines that queueTrimmed has queued
	crossed   map[string]bool // the texts that queueWith has queued
	exchanges map[string]bool // those that isNewExchange has seen
	queue     []Mutant        // to try before any others
	places    map[string]int  // how often each word has been compared with a part of an input
}

type parent struct {
	witness      expr.Witness
	distance     uint32
	instructions uint64
	children     uint64
	pairs        []pair
}

// A Mutant is an input to try.
type Mutant struct {
	Witness expr.Witness
	// Instructions is how long the input that it came from ran before it found something.
	Instructions uint64
	// Probe, if set, is to be told of the run's comparisons and then given to Learn.
	Probe *Probe
}

// NewCorpus returns an empty corpus for a program's shape.
func NewCorpus(program *guest.Program) *Corpus {
	c := &Corpus{shape: program.Shape(), places: map[string]int{}, trimmed: map[string]bool{}, crossed: map[string]bool{}, exchanges: map[string]bool{}}
	for _, module := range program.Modules() {
		if !module.IsRuntime && (module == program.Main() || len(c.words) == 0) {
			c.words = append(c.words, wordsOf(module.File)...)
		}
	}
	c.readLanguage = func() *language { return readLanguage(program, program.Counted()) }
	c.wordIndex = map[string]int{}
	for i, word := range c.words {
		c.wordIndex[string(bytes.ToLower(word))] = i
	}
	for _, path := range []string{"-", ".", "/", "a", "a/b", "", "--"} {
		c.paths = append(c.paths, []byte(path))
	}
	for _, name := range c.shape.FileNames() {
		c.paths = append(c.paths, []byte(name), []byte(name), []byte(name), []byte("-"))
	}
	return c
}

// Add keeps an input that found something after so many instructions, at some distance from what is sought.
func (c *Corpus) Add(w expr.Witness, instructions uint64, distance uint32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if last := len(c.parents) - 1; last >= 0 && c.parents[last].witness == w {
		p := &c.parents[last]
		p.distance, p.instructions = min(p.distance, distance), instructions
	} else {
		c.parents = append(c.parents, parent{witness: w, distance: distance, instructions: instructions})
	}
}

// IsEmpty reports whether there is no input to change.
func (c *Corpus) IsEmpty() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.parents) == 0
}

// Mutant returns a changed copy of one of the inputs, of which there must be some.
func (c *Corpus) Mutant(random *rand.Rand) Mutant {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case len(c.queue) > 0:
		next := c.queue[0]
		c.queue = c.queue[1:]
		return next
	case c.probed < len(c.parents):
		p := &c.parents[c.probed]
		c.probed++
		return Mutant{p.witness, p.instructions, &Probe{parent: c.probed - 1}}
	}
	if c.language == nil {
		if c.language = c.readLanguage(); c.tokens != nil {
			c.dictionary = c.tokens()
		}
	}
	p := c.chooseAny(random)
	if request, ok := c.nextRequest(); ok {
		return Mutant{Witness: request, Instructions: p.instructions}
	}
	if p.children++; c.isStuck(p) {
		c.queuePreceded(p, random)
	}
	e := c.editorOf(p.witness, random)
	if random.IntN(3) == 0 && c.editTokens(e, p) {
		return Mutant{Witness: e.Fit(random), Instructions: p.instructions}
	}
	if len(p.pairs) == 0 || random.IntN(8) > 0 || !e.substitute(pick(random, p.pairs)) {
		e.edit()
	}
	for random.IntN(5) < 2 {
		e.edit()
	}
	return Mutant{Witness: e.Fit(random), Instructions: p.instructions}
}

func (c *Corpus) editorOf(w expr.Witness, random *rand.Rand) *editor {
	donor := func() *syminput.Draft {
		if len(c.parents) == 0 {
			return c.shape.Draft(w)
		}
		return c.shape.Draft(c.chooseAny(random).witness)
	}
	return &editor{vocabulary: &c.vocabulary, Draft: c.shape.Draft(w), random: random, room: c.shape.LongestArgument(), donor: donor}
}

// choose returns the best of a few: the nearest, and of those the one that has been changed least.
func (c *Corpus) choose(random *rand.Rand) *parent {
	best := &c.parents[random.IntN(len(c.parents))]
	for range 1<<random.IntN(6) - 1 {
		other := &c.parents[random.IntN(len(c.parents))]
		if other.distance < best.distance || other.distance == best.distance && other.children < best.children {
			best = other
		}
	}
	return best
}
