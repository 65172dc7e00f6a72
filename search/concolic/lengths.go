package concolic

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
)

// The lengths of files are solved for in a pass of their own, in which their content is concrete. The symbolic
// bytes are then a number for each file, that is added to its length. The input itself has zeros in them.
const (
	growthBytes = 4
	mostGrowth  = 1 << 16
)

// A text is where a file lies in an input.
type text struct{ offset, size uint64 }

// sizeOf returns nil unless the pass is for lengths.
func (l *lazyInput) sizeOf(t text) *expr.Expr {
	if !l.isMeasured {
		return nil
	}
	if !slices.Contains(l.texts, t) {
		l.texts = append(l.texts, t)
	}
	b := l.m.Exprs()
	return b.Add(growthOf(b, slices.Index(l.texts, t)), b.Const(t.size, 64))
}

func growthOf(b *expr.Builder, file int) *expr.Expr {
	growth := b.Input(uint32(file * growthBytes))
	for i := 1; i < growthBytes; i++ {
		growth = b.Concat(b.Input(uint32(file*growthBytes+i)), growth)
	}
	return b.SExt(growth, 64)
}

func withGrowth(file int, growth int32) (w expr.Witness) {
	for i := range growthBytes {
		w = w.With(uint32(file*growthBytes+i), byte(growth>>(8*i)))
	}
	return w
}

// resize flips the choices that depend on a file's length: for a repair those before the failure, and else those that are new.
// It takes over the follower.
func resize(x *expansion, r *repair) {
	const turnsTried, contextsTried = 3, 4
	if d, isStream := x.domain.(*stream); !isStream || d.options.Size > 0 {
		return
	}
	t := x.follower.measure(x.data)
	if t == nil || len(t.choices) == 0 {
		return
	}
	lengths := &expansion{worker: x.worker, trace: t, deadline: x.newDeadline(), paths: []*solver.Path{nil}, repair: r}
	t.choices = slices.DeleteFunc(t.choices, func(c choice) bool { return c.Fixed != nil })
	if r != nil {
		for _, i := range t.suspects(len(t.choices), contextsTried) {
			flipLength(lengths, i)
		}
		return
	}
	for i := range t.choices {
		c := &t.choices[i]
		if c.turn >= turnsTried && i < len(t.choices)-1 || x.isPast(lengths.deadline) {
			continue
		}
		if _, isFirst := x.attempts.claim(key(mix(uint64(c.key), growthBytes)), x.round, attemptsPerContext); isFirst {
			flipLength(lengths, i)
		}
	}
}

// flipLength tries the nearest length at which a choice goes the other way.
func flipLength(x *expansion, index int) {
	c, b, s, eval := &x.choices[index], x.follower.Exprs(), x.follower.Solver(), x.follower.Evaluator().Eval
	file := int(c.Cond.Footprint().Last) / growthBytes
	t, growth, goal := x.follower.input.texts[file], growthOf(b, file), b.Not(c.Cond)
	isPossible := b.Ule(b.Add(growth, b.Const(t.size, 64)), b.Const(t.size+mostGrowth, 64))
	for _, path := range [...]*solver.Path{x.pathTo(index), nil} {
		w, ok := x.solve(c, s.Assume(path, isPossible), goal)
		if !ok {
			continue
		}
		near, far := int32(0), int32(eval(growth, w))
		for middle := far / 2; middle != near && middle != far; middle = (near + far) / 2 {
			if w := withGrowth(file, middle); eval(goal, w) != 0 && s.Admits(path, x.witness, w) {
				far = middle
			} else {
				near = middle
			}
		}
		x.solved.Add(1)
		x.attempt(x.edited(x.data, int(t.offset), func(text []byte, _ int) []byte {
			size := max(0, len(text)+int(far))
			return padded(text, size)[:size]
		}))
		return
	}
}

// withRoom returns a rejected input with a longer text, if the program has looked as far as its end. Otherwise it returns nil.
func withRoom(x *expansion) []byte {
	const near, room = 8, 128
	landmarks := x.outline().landmarks
	if x.isAccepted || len(landmarks) == 0 {
		return nil
	}
	last := landmarks[len(landmarks)-1].offset
	if len(x.restOfText(x.data, last)) > near {
		return nil
	}
	return x.edited(x.data, last, func(text []byte, _ int) []byte { return padded(text, len(text)+room) })
}
