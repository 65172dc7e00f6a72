// Package smtlib puts queries to an installed solver, in SMT-LIB over pipes.
package smtlib

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/binexec/binexec/binexec/expr"
)

// BuiltIn is the name that stands for no external solver.
const BuiltIn = "gini"

// A product is a solver that we know how to start.
type product struct {
	args   []string // that make it answer commands on standard input
	remedy string
}

var products = map[string]product{
	"z3":       {[]string{"-smt2", "-in"}, "install it (apt install z3)"},
	"cvc5":     {[]string{"--lang=smt2"}, "install it (apt install cvc5)"},
	"bitwuzla": {nil, "install it (see https://bitwuzla.github.io)"},
}

// Names lists the solvers that can be chosen.
func Names() []string { return []string{BuiltIn, "z3", "bitwuzla", "cvc5"} }

// IsExternal reports whether a name stands for another program.
func IsExternal(name string) bool { return name != "" && name != BuiltIn }

// Check returns an error, with its remedy, if a solver cannot be used on this machine.
func Check(name string) error {
	if !IsExternal(name) {
		return nil
	}
	p, ok := products[name]
	if !ok {
		return fmt.Errorf("%q is not a solver; write one of %s", name, strings.Join(Names(), ", "))
	}
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("%s is not on PATH; %s, or use %s, which is built in", name, p.remedy, BuiltIn)
	}
	return nil
}

type listenerKey struct{}

// WithListener returns a context whose solvers tell listen of each of their failures. Calls may overlap.
func WithListener(ctx context.Context, listen func(error)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// A Solver has at most one process, which it starts when it needs one. It belongs to one goroutine at a time.
type Solver struct {
	ctx     context.Context
	name    string
	memory  uint64
	process *process
}

// New returns nil for the built-in solver. The process ends with ctx. Its address
// space is bounded by memory, if that is not zero, or by what a solver needs at least.
func New(ctx context.Context, name string, memory uint64) *Solver {
	const leastMemory, unbounded = 512 << 20, ^uint64(0)
	if !IsExternal(name) {
		return nil
	}
	if memory == 0 {
		memory = unbounded
	}
	return &Solver{ctx: ctx, name: name, memory: max(memory, leastMemory)}
}

// An Input is a byte, and the values that it may take.
type Input struct {
	ID     uint32
	Allows func(value byte) bool
}

// A Query asks for values that satisfy all of some conditions.
type Query struct {
	Conditions []*expr.Expr
	Inputs     []Input // all that the conditions mention
}

// Solve returns a value for each of the query's inputs, or nil if there are none that satisfy it.
// If ctx ends first, or the solver fails, the query is not settled and the process is killed.
func (s *Solver) Solve(ctx context.Context, q *Query) (model []byte, settled bool) {
	script := translate(ctx, q)
	if script == nil {
		return nil, false
	}
	model, err := s.ask(ctx, script, q)
	if err == nil && model != nil && !q.isSatisfiedBy(model) {
		if script.inexact {
			return nil, false
		}
		err = errors.New("gave a solution that is wrong")
	}
	if err == nil {
		return model, true
	}
	listen, ok := s.ctx.Value(listenerKey{}).(func(error))
	if ok && !errors.Is(err, errGaveUp) && ctx.Err() == nil && s.ctx.Err() == nil {
		listen(fmt.Errorf("%s %w", s.name, err))
	}
	s.stop()
	return nil, false
}

var errGaveUp = errors.New("gave up")

func (s *Solver) stop() {
	if s.process != nil {
		s.process.stop()
		s.process = nil
	}
}

func (s *Solver) ask(ctx context.Context, script *script, q *Query) (model []byte, err error) {
	if s.process == nil {
		if s.process, err = start(s.ctx, s.memory, s.name, products[s.name].args...); err != nil {
			return nil, err
		}
	}
	p := s.process
	spare := context.AfterFunc(ctx, p.kill)
	defer func() {
		if !spare() { // the answer came just as the time ran out
			s.stop()
		}
	}()
	if satisfiable, err := p.check(script); err != nil || !satisfiable {
		return nil, err
	}
	return p.values(q.Inputs)
}

func (p *process) check(script *script) (satisfiable bool, err error) {
	// Nothing can check a proof, so the echo makes sure that it is one of this query.
	mark, text := fmt.Sprint("query", p.queries), []byte(nil)
	if p.queries++; p.queries > 1 {
		text = []byte("(reset)\n") // unlike pop, this lets a solver simplify the query as a whole
	}
	p.send(fmt.Appendf(text, "%s(echo %q)\n(check-sat)\n", script.text, mark))
	reply, err := p.receive(longestQuote)
	if err != nil {
		return false, err
	} else if strings.Trim(reply, `"`) != mark {
		return false, unexpected(reply)
	}
	switch reply, err = p.receive(longestQuote); {
	case err != nil:
		return false, err
	case reply == "unknown":
		return false, errGaveUp
	case reply != "sat" && reply != "unsat":
		return false, unexpected(reply)
	}
	return reply == "sat", nil
}

func (p *process) values(inputs []Input) ([]byte, error) {
	const longestPair = 64
	names, model := make([]string, len(inputs)), make([]byte, len(inputs))
	for i, in := range inputs {
		names[i] = inputName(in.ID)
	}
	p.send(fmt.Appendf(nil, "(get-value (%s))\n", strings.Join(names, " ")))
	reply, err := p.receive(longestQuote + longestPair*len(inputs))
	if err != nil {
		return nil, err
	}
	words := strings.FieldsFunc(reply, func(r rune) bool { return r <= ' ' || r == '(' || r == ')' })
	if len(words) != 2*len(names) {
		return nil, unexpected(reply)
	}
	for i, name := range names {
		digits, isLiteral := strings.CutPrefix(words[2*i+1], "#")
		value, err := strconv.ParseUint("0"+digits, 0, 8) // #x and #b are Go's 0x and 0b
		if words[2*i] != name || !isLiteral || err != nil {
			return nil, unexpected(reply)
		}
		model[i] = byte(value)
	}
	return model, nil
}

func unexpected(reply string) error {
	return fmt.Errorf("answered %q", reply[:min(len(reply), longestQuote)])
}

func (q *Query) isSatisfiedBy(model []byte) bool {
	var w expr.Witness
	for i, in := range q.Inputs {
		if w = w.With(in.ID, model[i]); !in.Allows(model[i]) {
			return false
		}
	}
	evaluator := expr.NewEvaluator()
	for _, cond := range q.Conditions {
		if evaluator.Eval(cond, w) == 0 {
			return false
		}
	}
	return true
}
