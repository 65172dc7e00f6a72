package fuzzing

import (
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// An editor changes one draft.
type editor struct {
	*vocabulary
	*syminput.Draft
	random *rand.Rand
	room   int // in the longest argument
	donor  func() *syminput.Draft
}

func (e *editor) edit() {
	switch roll := e.random.IntN(16); {
	case roll == 0:
		e.Rechoose(e.random)
	case len(e.Texts) > 0 && (roll < 5 || e.room == 0):
		e.editData(e.random.IntN(len(e.Texts)))
	case len(e.Arguments) > 0 && roll < 10:
		i := e.random.IntN(len(e.Arguments))
		if other := e.random.IntN(len(e.Arguments)); len(e.Arguments[other]) > len(e.Arguments[i]) {
			i = other
		}
		e.Arguments[i] = e.editText(e.Arguments[i])
	default:
		e.editCommand()
	}
}

// editCommand adds, drops or moves whole arguments.
func (e *editor) editCommand() {
	count := len(e.Arguments)
	switch roll := e.random.IntN(10); {
	case roll == 0 && count > 0:
		e.drop()
	case roll == 1 && count > 1:
		i, j := e.random.IntN(count), e.random.IntN(count)
		e.Arguments[i], e.Arguments[j] = e.Arguments[j], e.Arguments[i]
	case roll < 5:
		if donated := e.donor().Arguments; len(donated) > 0 {
			e.add(pick(e.random, donated))
		}
	case roll < 8 && len(e.options) > 0:
		e.addOption(pick(e.random, e.options))
	default:
		e.add(e.value(e.random))
	}
}

func (e *editor) drop() {
	i := e.random.IntN(len(e.Arguments))
	e.Arguments = slices.Delete(e.Arguments, i, i+1)
}

func (e *editor) addOption(o option) {
	argument := []byte(o.name)
	if o.takesValue && e.random.IntN(8) > 0 {
		if o.isLong() {
			argument = append(argument, '=')
		}
		argument = append(argument, e.value(e.random)...)
	}
	e.add(argument)
}

func isShortOption(argument []byte) bool {
	return len(argument) > 1 && argument[0] == '-' && argument[1] != '-'
}

// add puts an argument in. Shapes have few, so short options are often joined into one.
func (e *editor) add(argument []byte) {
	count := len(e.Arguments)
	if i := slices.IndexFunc(e.Arguments, isShortOption); i >= 0 && isShortOption(argument) && e.random.IntN(3) > 0 {
		first, second := argument, e.Arguments[i]
		if e.takesValue(first) {
			first, second = second, first
		}
		if len(first)+len(second)-1 <= e.room && !e.takesValue(first) {
			e.Arguments[i] = slices.Concat(first, second[1:])
			return
		}
	}
	switch {
	case count > 0 && e.random.IntN(4) < count-1+e.random.IntN(2):
		e.Arguments[e.random.IntN(count)] = argument
	case isShortOption(argument) || len(argument) > 2:
		e.Arguments = slices.Insert(e.Arguments, 0, argument)
	default:
		e.Arguments = append(e.Arguments, argument)
	}
}

// takesValue reports whether a run of short options would swallow what is joined to it.
func (e *editor) takesValue(run []byte) bool {
	return slices.ContainsFunc(e.options, func(o option) bool {
		return o.takesValue && !o.isLong() && slices.Contains(run[1:], o.name[1])
	})
}

// editData changes a file or a stream.
func (e *editor) editData(i int) {
	const usualSize, mostDrawn = 16, 256
	text := e.Texts[i]
	switch e.random.IntN(6) {
	case 0:
		e.Texts[i] = lines(e.random, min(max(len(text), e.random.IntN(usualSize)), mostDrawn))
	case 1:
		e.Texts[i] = pick(e.random, e.donor().Texts)
	case 2:
		e.Texts[i] = withRun(e.random, text)
	default:
		e.Texts[i] = e.editText(text)
	}
}

// editText makes one small change.
func (e *editor) editText(text []byte) []byte {
	from := e.random.IntN(len(text) + 1)
	to := min(from+1+e.random.IntN(2)*e.random.IntN(4), len(text))
	switch e.random.IntN(13) {
	case 10, 11:
		return e.replaceWord(text, from)
	case 12:
		return append(append(text, pickByte(e.random, "  ,,=:-/\n")), e.piece()...)
	case 0:
		return slices.Delete(text, from, to)
	case 1:
		return slices.Insert(text, to, slices.Repeat(text[from:to], 1<<e.random.IntN(4))...)
	case 2:
		return slices.Insert(text, from, character(e.random))
	case 3:
		return append(text, character(e.random))
	case 4:
		return slices.Replace(text, from, to, e.piece()...)
	case 5:
		return slices.Insert(text, from, e.piece()...)
	case 6:
		return append(text[:from], e.piece()...)
	case 7:
		return append(text, e.piece()...)
	}
	return slices.Replace(text, from, min(from+1, len(text)), character(e.random))
}

// replaceWord puts another in the place of the word or number around an index, or after it.
func (e *editor) replaceWord(text []byte, at int) []byte {
	from, to := at, at
	for from > 0 && isAlphanumeric(text[from-1]) {
		from--
	}
	for to < len(text) && isAlphanumeric(text[to]) {
		to++
	}
	if from == 1 && to > from && isShortOption(text) {
		from++
	}
	word := e.wordLike(e.random, text[from:to])
	if e.random.IntN(2) == 0 {
		return slices.Insert(text, to, append([]byte{pickByte(e.random, "   ,,=:")}, word...)...)
	}
	return slices.Replace(text, from, to, word...)
}

// piece draws a value, or a part of another input.
func (e *editor) piece() []byte {
	if e.random.IntN(2) == 0 {
		return e.value(e.random)
	}
	donor := e.donor()
	sources := donor.Arguments
	if len(sources) == 0 || len(donor.Texts) > 0 && e.random.IntN(3) == 0 {
		sources = donor.Texts
	}
	if len(sources) == 0 {
		return nil
	}
	source := pick(e.random, sources)
	source = source[e.random.IntN(2)*e.random.IntN(len(source)+1):]
	return source[:len(source)-e.random.IntN(2)*e.random.IntN(len(source)+1)]
}
