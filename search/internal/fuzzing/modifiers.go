package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// A modifier is an option or a variable whose addition to some input has found something. Many change what
// the program does with any input, as a locale or a debugging option does, so they are tried on others.

// noteModifier takes in a find. One that pays again is listed again, and so is drawn more often.
func (t *teacher) noteModifier(parent, child syminput.Parts) {
	added := slices.DeleteFunc(slices.Clone(child), func(p syminput.Part) bool {
		return slices.ContainsFunc(parent, func(old syminput.Part) bool {
			return old.Kind == p.Kind && old.Name == p.Name && bytes.Equal(old.Data, p.Data)
		})
	})
	if len(added) == 1 && len(child) == len(parent)+1 && (added[0].Kind == syminput.Variable || added[0].Kind == syminput.Argument && bytes.HasPrefix(added[0].Data, []byte("-"))) {
		t.modifiers = append(t.modifiers, added[0])
	}
}

// modified returns an input with each of a few modifiers, mostly of those that have paid lately.
func modified(parts, modifiers syminput.Parts, random *rand.Rand) (children []child) {
	const draws = 12
	for range min(draws, len(modifiers)) {
		p := modifiers[len(modifiers)-1-random.IntN(1+random.IntN(len(modifiers)))]
		if p.Kind == syminput.Variable {
			children = append(children, child{parts: with(parts, p)})
		} else {
			children = append(children, child{parts: slices.Insert(slices.Clone(parts), 0, p)})
		}
	}
	return children
}
