package fp

// A Memo holds all the results of the last x87 operation, since they are asked for one after another.
type Memo struct {
	operation Func
	args      [4]uint64
	outcome   outcome
}

// Eval is like f.Eval.
func (m *Memo) Eval(f Func, args *[4]uint64) uint64 {
	d := &funcs[f]
	if d.evalAll == nil {
		return d.eval(*args)
	}
	if operation := f.Operation().Part(Main); m.operation != operation || m.args != *args {
		m.operation, m.args, m.outcome = operation, *args, d.evalAll(*args)
	}
	switch {
	case d.Op == OpExceptions:
		return m.outcome.exceptions
	case d.Part == Exponent:
		return m.outcome.exponent
	}
	return m.outcome.significand
}
