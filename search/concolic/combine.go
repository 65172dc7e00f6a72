package concolic

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
)

// noteShortcut is called after the run of a flip. It remembers one that left some code out, and still got to the last branch.
func (x *expansion) noteShortcut(w expr.Witness) {
	if x.ran >= x.ownLength {
		return
	}
	for i := range slices.Backward(x.choices) {
		if c := &x.choices[i]; c.Other != 0 && !x.isUncounted(c.site) {
			if x.hits.has(edgeOf(c.In.IR.End, c.Other)) || x.hits.has(edgeOf(c.In.IR.End, c.Went)) {
				x.shortcuts = append(x.shortcuts, w)
			}
			return
		}
	}
}

// combine takes many shortcuts at once. A parser that checks all of a header's fields, and
// only then gives up, shows nothing new until each of them is right.
func (x *expansion) combine() {
	const mixtures = 8
	if len(x.shortcuts) < 2 {
		return
	}
	for i := range mixtures {
		mixed := x.witness
		for _, w := range x.shortcuts {
			changes := slices.Collect(w.Differences(x.witness))
			clashes := slices.ContainsFunc(changes, func(id uint32) bool { return mixed.Byte(id) != x.witness.Byte(id) })
			if clashes || i >= mixtures/2 && x.host.Random.IntN(4) == 0 {
				continue
			}
			for _, id := range changes {
				mixed = mixed.With(id, w.Byte(id))
			}
		}
		x.attempt(x.finish(mixed))
		x.host.Random.Shuffle(len(x.shortcuts), func(i, j int) { x.shortcuts[i], x.shortcuts[j] = x.shortcuts[j], x.shortcuts[i] })
	}
}
