package suite

import (
	"bytes"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

func effectOf(u *machine.Unit) trait { return site(u.IR.Last(), effect) }

// addEffects gives the run that has just been measured a trait for each block whose effect shows, of those that are lacking.
func (t *meter) addEffects(c *candidate, work uint64, result *world.Result, l *ledger) {
	for _, b := range t.ran {
		if shown := effectOf(b.unit); b.hasNumbers && l.isLacking(shown, c.worth) && l.isDue(shown) && t.differs(c.witness, work, result, b.unit) {
			c.traits = append(c.traits, shown)
		}
	}
}

// showsEffect reports whether an input succeeds, and the effect of a block shows in it. That is quicker than to measure it.
func (t *meter) showsEffect(witness expr.Witness, u *machine.Unit) bool {
	result, work := t.runDisturbed(witness, mostWork, nil)
	kind := result.Outcome.Kind
	return (kind == world.Exited || kind == world.Idle) && result.Outcome.Status == 0 && t.differs(witness, work, &result, u)
}

// differs reports whether disturbing a block changes the status or the output of a run.
func (t *meter) differs(witness expr.Witness, work uint64, usual *world.Result, u *machine.Unit) bool {
	const slack = 100_000
	other, _ := t.runDisturbed(witness, 2*work+slack, u)
	return other.Outcome.Kind != usual.Outcome.Kind || other.Outcome.Status != usual.Outcome.Status ||
		!bytes.Equal(other.Stdout, usual.Stdout) || !bytes.Equal(other.Sent, usual.Sent)
}

// runDisturbed runs an input on the fast path but for one block, or none, for about so much work.
func (t *meter) runDisturbed(witness expr.Witness, work uint64, u *machine.Unit) (result world.Result, spent uint64) {
	m := t.machine
	base := t.bases.For(t.worker, m, witness)
	if base == nil {
		return world.Result{Outcome: world.Outcome{Kind: world.TimedOut}}, 0
	}
	state := base.Concrete(witness)
	defer m.Recycle(state)
	before := m.Work()
	m.FocusLooks(u)
	t.disturbed = u
	t.runFor(state, work)
	t.disturbed = nil
	return t.program.Result(m, state), m.Work() - before
}

// eachNumber visits the statements by which a block has left a small number in a register or in memory. Pointers are none.
func (t *meter) eachNumber(code *ir.Block, values []memory.Value, visit func(s *ir.Stmt, value uint64)) {
	const small = 1 << 16
	for i := range code.Stmts {
		s, left := &code.Stmts[i], ir.Value(0)
		switch {
		case s.Kind == ir.Put && s.Reg <= ir.R15:
			left = s.Args[0]
		case s.Kind == ir.Store:
			left = s.Args[1]
		default:
			continue
		}
		if v := t.valueOf(values[left]); v+small < 2*small && code.Stmts[left].Kind != ir.Get {
			visit(s, v)
		}
	}
}

// disturb changes each small number that a block has left.
func (t *meter) disturb(code *ir.Block, values []memory.Value) {
	m := t.machine
	t.eachNumber(code, values, func(s *ir.Stmt, value uint64) {
		if s.Kind == ir.Put {
			m.SetReg(s.Reg, memory.Concrete(value^1))
		} else {
			m.Memory().Store(t.valueOf(values[s.Args[0]]), 1, memory.Concrete(value&0xff^1))
		}
	})
}
