package repro

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A field is one text of an input.
type field struct {
	kind  fieldKind
	index int
}

type fieldKind uint8

const (
	stdinField fieldKind = iota
	argumentField
	fileField
	variableField // without its name
)

func fieldsOf(in world.Input) []field {
	fields := []field{{stdinField, 0}}
	for i := 1; i < len(in.Argv); i++ {
		fields = append(fields, field{argumentField, i})
	}
	for i, f := range in.Files {
		if f.Type() == syscall.S_IFREG {
			fields = append(fields, field{fileField, i})
		}
	}
	for i, entry := range in.Env {
		// The loader's variables decide which libraries there are.
		if strings.Contains(entry, "=") && !strings.HasPrefix(entry, "LD_") {
			fields = append(fields, field{variableField, i})
		}
	}
	return fields
}

// text returns a field's bytes, which the caller must not change.
func (f field) text(in world.Input) []byte {
	switch f.kind {
	case stdinField:
		return in.Stdin
	case argumentField:
		return []byte(in.Argv[f.index])
	case fileField:
		return in.Files[f.index].Data
	default:
		_, value, _ := strings.Cut(in.Env[f.index], "=")
		return []byte(value)
	}
}

// replaced returns an input with another text in one field.
func (f field) replaced(in world.Input, text []byte) world.Input {
	word, _, _ := bytes.Cut(text, []byte{0})
	switch f.kind {
	case stdinField:
		in.Stdin = text
	case argumentField:
		in.Argv = slices.Clone(in.Argv)
		in.Argv[f.index] = string(word)
	case fileField:
		in.Files = slices.Clone(in.Files)
		in.Files[f.index].Data = text
	case variableField:
		name, _, _ := strings.Cut(in.Env[f.index], "=")
		in.Env = slices.Clone(in.Env)
		in.Env[f.index] = name + "=" + string(word)
	}
	return in
}

// variety returns how many different bytes each field has, in all.
func variety(in world.Input) (count int) {
	for _, f := range fieldsOf(in) {
		var seen [256]bool
		for _, b := range f.text(in) {
			if !seen[b] {
				seen[b], count = true, count+1
			}
		}
	}
	return count
}

func inputBytes(in world.Input) int {
	size := len(in.Stdin)
	for _, s := range slices.Concat(in.Argv, in.Env) {
		size += len(s) + 1
	}
	for _, f := range in.Files {
		size += len(f.Data)
	}
	return size
}

// An editor makes the neighbours of an input, and learns which fields matter.
type editor struct {
	random *rand.Rand
	shape  *syminput.Shape // nil if any input will do
	gains  map[field]int

	keepsArguments bool
}

func (e *editor) reward(fields []field) {
	for _, f := range fields {
		e.gains[f]++
	}
}

// vary returns an input that is a few edits away, and the fields that they were in.
func (e *editor) vary(in world.Input) (child world.Input, edited []field) {
	const tries, maxBytes = 16, 64 << 10
	wanted := 1 + e.random.IntN(2)*e.random.IntN(3)
	for try := 0; try < tries && len(edited) < wanted; try++ {
		f := e.pickField(in)
		if f.kind == argumentField && e.random.IntN(8) == 0 {
			child = e.repeatArguments(in, f.index)
		} else {
			child = f.replaced(in, editText(e.random, f.text(in)))
		}
		if child = e.confine(child, in); !sameTexts(child, in) && inputBytes(child) <= max(maxBytes, inputBytes(in)) {
			in, edited = child, append(edited, f)
		}
	}
	return in, edited
}

// splits yields the input with its longest field as two plain strings or lines, of each length. A
// small overflow is noticed only from a block that has no padding, and no slope leads to such a size.
func (e *editor) splits(in world.Input) iter.Seq[world.Input] {
	f := slices.MaxFunc(fieldsOf(in), func(a, b field) int { return len(a.text(in)) - len(b.text(in)) })
	size := len(f.text(in))
	return func(yield func(world.Input) bool) {
		for at := range size {
			for _, separator := range []byte{0, '\n'} {
				text := bytes.Repeat([]byte{'a'}, size)
				text[at] = separator
				if !yield(e.confine(f.replaced(in, text), in)) {
					return
				}
			}
		}
	}
}

func (e *editor) pickField(in world.Input) (picked field) {
	const plainWeight, maxGain = 8, 32
	total := 0.0
	for _, f := range fieldsOf(in) {
		weight := float64(plainWeight)
		if f.kind == variableField {
			weight /= float64(2 * len(in.Env))
		}
		weight += float64(min(e.gains[f], maxGain))
		if total += weight; e.random.Float64()*total < weight {
			picked = f
		}
	}
	return picked
}

// repeatArguments repeats an argument, alone or with the next one as its value.
func (e *editor) repeatArguments(in world.Input, i int) world.Input {
	unit := in.Argv[i:min(i+1+e.random.IntN(2), len(in.Argv))]
	in.Argv = slices.Concat(in.Argv[:i], slices.Repeat(unit, anySize(e.random, 32)), in.Argv[i:])
	return in
}

// confine returns the input of the shape that is most like child. Only texts are taken from it.
func (e *editor) confine(child, parent world.Input) world.Input {
	if e.keepsArguments {
		child.Argv = parent.Argv
	}
	if e.shape == nil {
		return child
	}
	near := e.shape.StartingFrom(child).First()
	parent.Argv, parent.Env, parent.Stdin, parent.Files = near.Argv, near.Env, near.Stdin, slices.Clone(parent.Files)
	for i, f := range parent.Files {
		if j := slices.IndexFunc(near.Files, func(n world.File) bool { return n.Path == f.Path }); j >= 0 && f.Type() == syscall.S_IFREG {
			parent.Files[i].Data = near.Files[j].Data
		}
	}
	return parent
}

func sameTexts(a, b world.Input) bool {
	return slices.Equal(a.Argv, b.Argv) && slices.Equal(a.Env, b.Env) && bytes.Equal(a.Stdin, b.Stdin) &&
		slices.EqualFunc(a.Files, b.Files, func(x, y world.File) bool { return bytes.Equal(x.Data, y.Data) })
}
