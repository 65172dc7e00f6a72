package solver

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/binexec/solver/smtlib"
)

// A Verdict is the answer to a query.
type Verdict uint8

// The verdicts.
const (
	Unknown Verdict = iota // a limit was reached, or no layer could settle the query
	Sat
	Unsat
)

func (v Verdict) String() string { return [...]string{"unknown", "sat", "unsat"}[v] }

// Stats counts what a Solver has done.
type Stats struct {
	Queries  uint64        // calls of Solve
	SATCalls uint64        // slices that were bit-blasted
	Time     time.Duration // measured for searches, derived from Work for the cheap layers
	Work     uint64        // a repeatable count; one unit is about 3 ns
}

// The cost of each kind of work.
const (
	workUnit      = 3 * time.Nanosecond
	stepWork      = 3    // one operator on concrete values
	callWork      = 12   // one floating-point function on concrete values
	cheapWork     = 20   // a few look-ups
	compileWork   = 30   // one operator laid out in a program
	transferWork  = 40   // one operator on sets
	assumeWork    = 60   // a new path
	recordWork    = 250  // a new entry in a path's trie
	tableWork     = 300  // a new table
	queryWork     = 400  // the fixed cost of a query on several bytes
	cornersWork   = 100  // one floating-point function on sets
	inversionWork = 5000 // a floating-point operand narrowed by bisection
	gateWork      = 400  // one gate built; the search counts its own
)

// A Solver belongs to one goroutine at a time. Paths may move between solvers.
type Solver struct {
	exprs     *expr.Builder
	evaluator *expr.Evaluator
	random    *rand.Rand
	layers    []layer
	stats     Stats
	limits    limits
	external  *smtlib.Solver // nil unless the user has chosen one

	identity *[256]uint64
	tables   cache[*[256]uint64]
	truths   cache[ByteSet]
	hulls    cache[approx.Set]
	answers  cache[answer]
	decided  findings
	fixed    findings
	earlier  [4]expr.Witness // the last solutions of slices

	// Scratch space.
	tabulator      program
	slice          slice
	estimates      expr.Memo[approx.Set]
	visitsLeft     int
	narrowingsLeft int
	visited        expr.Memo[struct{}]
	inputs         []uint32
	leaders        []uint32
	conds          []*expr.Expr
}

// A layer tries to settle a slice. On Sat it leaves the solution in the slice's bytes.
type layer func(*slice) Verdict

// New returns a Solver that builds terms with b. Its choices follow from seed.
func New(b *expr.Builder, seed uint64) *Solver {
	s := &Solver{
		exprs:     b,
		evaluator: expr.NewEvaluator(),
		random:    rand.New(rand.NewPCG(seed, 0)),
		identity:  new([256]uint64),
		layers: []layer{
			(*slice).tryNearest,
			(*slice).tryCached,
			(*slice).tryEarlier,
			(*slice).tryExtremes,
			(*slice).searchNearby,
			(*slice).enumerateFew,
			(*slice).solveLinear,
			(*slice).searchNumbers,
			(*slice).searchLocally,
			(*slice).searchChain,
			(*slice).searchAtRandom,
			(*slice).enumerateMany,
			(*slice).blastOrHandOver,
		},
	}
	for i := range s.identity {
		s.identity[i] = uint64(i)
	}
	s.slice.solver = s
	s.SetLimits(context.Background(), 0)
	return s
}

// Stats returns the totals so far.
func (s *Solver) Stats() Stats {
	stats := s.stats
	stats.Time += time.Duration(stats.Work-s.limits.timedWork) * workUnit
	return stats
}

// Solve finds a witness of p and cond, given one of p. The two differ only in
// bytes that cond mentions or that p ties to those. Unless the verdict is Sat, w
// is returned as it is.
func (s *Solver) Solve(p *Path, w expr.Witness, cond *expr.Expr) (expr.Witness, Verdict) {
	s.stats.Queries++
	s.stats.Work += assumeWork
	atom, holds := literal(cond)
	if id, sole := atom.SoleInput(); sole {
		if state := p.state(id); state.group == nil && state.parent == 0 {
			allowed := s.truth(&byteTerm{e: atom, key: atom.Shape(), input: id})
			if !holds {
				allowed = allowed.complement()
			}
			if allowed = allowed.minus(state.excluded); allowed.isEmpty() {
				return w, Unsat
			}
			return w.With(id, allowed.pick(w.Byte(id))), Sat
		}
	}
	s.startQuery()
	defer s.endQuery()
	s.stats.Work += queryWork
	if s.evaluator.Eval(cond, w) == 1 {
		return w, Sat
	}
	goal := p.draft()
	if !s.assume(&goal, cond, true) {
		return w, Unsat
	}
	solution, verdict := s.repair(&goal, w, s.inputsOf(cond))
	if verdict != Sat {
		return w, verdict
	}
	return solution, Sat
}

// repair makes w satisfy goal, which it can violate only around the given bytes.
func (s *Solver) repair(goal *Path, w expr.Witness, ids []uint32) (expr.Witness, Verdict) {
	s.leaders = s.leaders[:0]
	for _, id := range ids {
		w = w.With(id, goal.allowed(id).pick(w.Byte(id)))
		if leader, state := goal.leader(id); state.group != nil {
			s.leaders = append(s.leaders, leader)
		}
	}
	s.stats.Work += uint64(len(ids)) * assumeWork
	slices.Sort(s.leaders)
	verdict := Sat
	for _, leader := range slices.Compact(s.leaders) {
		switch solution, found := s.solveGroup(goal, goal.state(leader).group, w); found {
		case Sat:
			w = solution
			copy(s.earlier[1:], s.earlier[:])
			s.earlier[0] = w
		case Unsat:
			return w, Unsat
		case Unknown:
			verdict = Unknown // another slice may yet be Unsat
		}
	}
	return w, verdict
}

// solveTogether solves some conditions as one slice. Unless the verdict is Sat, w is returned as it is.
func (s *Solver) solveTogether(p *Path, conds []*expr.Expr, w expr.Witness) (expr.Witness, Verdict) {
	s.slice.load(p, conds, w)
	verdict := s.slice.solve()
	if verdict == Sat {
		w = s.slice.store(w)
	}
	return w, verdict
}
