package redundant

import (
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
)

// A guessTable has the unsound relevant location sets. It is safe for concurrent use.
type guessTable struct {
	program  *guest.Program
	covered  *coverage.Set
	constant interval.Set[uint64]

	mutex   sync.Mutex
	sites   map[uint64]bool // where states have forked
	guesses map[expr.Hash]*guess
	seen    map[uint64]bool // hashes of a fork's side and its relevant values
}

// A guess is what has been seen to matter at one site of forks, in one calling context.
type guess struct {
	// relevant gives way to recent now and then, which forgets what only goals that are now covered needed.
	relevant, recent relevance
	paths            int // that have been learnt from
}

func newGuessTable(program *guest.Program, covered *coverage.Set) *guessTable {
	return &guessTable{
		program: program, covered: covered, constant: constantMemory(program),
		sites: map[uint64]bool{}, guesses: map[expr.Hash]*guess{}, seen: map[uint64]bool{},
	}
}

func contextOf(site uint64, calls *machine.Frame) expr.Hash {
	const deepest = 32
	context := expr.Hash{Lo: site}
	for i := 0; calls != nil && i < deepest; i, calls = i+1, calls.Caller {
		context = context.Mix(calls.Return, 0)
	}
	return context
}

// meet reports whether a pending state is likely redundant, and makes it so for the next.
// It also returns how many paths through the state's fork have been learnt from.
func (t *guessTable) meet(m *machine.Machine, s *machine.State) (isLikelyRedundant bool, paths int) {
	const mostSeen = 4 << 20
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.sites[s.ForkSite()] = true
	context := contextOf(s.ForkSite(), s.CallStack())
	g := t.guesses[context]
	if g == nil {
		return false, 0
	}
	// What the path says of a symbolic value is left out: hardly two states agree on that.
	hash := context.Mix(s.PC(), s.Pending().Hash().Lo)
	m.Enter(s, func() {
		for l := range g.relevant.locations() {
			value := valueAt(m, l)
			hash = hash.Mix(value.Lo, value.Hi)
		}
	})
	m.Spend(lookWork * uint64(g.relevant.size()))
	if len(t.seen) == mostSeen {
		clear(t.seen)
	}
	isLikelyRedundant, t.seen[hash.Lo] = t.seen[hash.Lo], true
	return isLikelyRedundant, g.paths
}

// learn traces a concrete run, and takes in what its path shows to be relevant where states have forked.
func (t *guessTable) learn(m *machine.Machine, run *machine.State, trace *machine.Trace) {
	const longest, mostRuns = 100_000, 16
	trace.Splits, trace.Follows = func(uint64) bool { return false }, func(*machine.State) bool { return true }
	trace.Reset()
	until := run.Instructions() + longest
	for runs := 0; runs < mostRuns && run.Instructions() < until && run.End().Kind == 0; runs++ {
		m.RunTraced(run, until-run.Instructions(), trace)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := guessSlicer{dataflow: dataflow{constant: t.constant, solver: m.Solver()}, table: t, visits: map[*guess]int{}}
	s.slice(trace.Steps)
	m.Spend(s.work)
}
