package guest

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/memcheck"
)

// Outliers returns inputs of a path that are likeliest to take an address out of its object, upwards and downwards.
// That is just out of a global whose bounds are known, where a sanitizer sees it too, or else as far as a few queries can.
func (p *Program) Outliers(m *machine.Machine, path *solver.Path, witness expr.Witness, addr *expr.Expr) (outliers []expr.Witness) {
	b := m.Exprs()
	start, end, isKnown := p.Layout().GlobalAround(m.Evaluator().Eval(addr, witness))
	for _, side := range [...]struct {
		value *expr.Expr
		first uint64 // that is out of bounds
	}{{addr, end}, {b.Not(addr), ^(start - 1)}} {
		_, most := m.Solver().Bounds(path, side.value)
		if isKnown && most < side.first {
			continue
		}
		outlier, verdict := witness, solver.Unsat
		if isKnown {
			outlier, verdict = m.Solver().Solve(path, witness, b.Ult(b.Sub(side.value, b.Const(side.first, 64)), b.Const(memcheck.RedZone, 64)))
		}
		if verdict != solver.Sat {
			outlier = greatest(m, path, witness, side.value, most)
		}
		if outlier != witness {
			outliers = append(outliers, outlier)
		}
	}
	return outliers
}

func greatest(m *machine.Machine, path *solver.Path, witness expr.Witness, value *expr.Expr, most uint64) expr.Witness {
	const mostQueries, growth = 16, 8
	best, stride := m.Evaluator().Eval(value, witness), uint64(256)
	for range mostQueries {
		if best >= most {
			break
		}
		goal := best + min(stride, (most-best-1)/2+1)
		switch greater, verdict := m.Solver().Solve(path, witness, m.Exprs().Ule(m.Exprs().Const(goal, 64), value)); verdict {
		case solver.Sat:
			witness, best, stride = greater, m.Evaluator().Eval(value, greater), growth*stride
		case solver.Unsat:
			most = goal - 1
		default:
			return witness
		}
	}
	return witness
}
