package fuzzing

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"
)

// A textEditor changes one text.
type textEditor struct{ *material }

// A textEdit changes a text, which it may write to.
type textEdit struct {
	apply func(m textEditor, text []byte) []byte
	// Its weights before anything is known, for text and for other data.
	inText, inBinary float64
}

func textEdits() []textEdit {
	return []textEdit{
		{textEditor.swapWord, 12, 1},
		{textEditor.insertWord, 8, 1},
		{textEditor.goOn, 10, 0},
		{textEditor.swapNumber, 4, 0.5},
		{textEditor.addNumbers, 3, 0},
		{textEditor.swapSign, 6, 0},
		{textEditor.spliceAfterToken, 10, 0},
		{textEditor.spliceGroup, 8, 0},
		{textEditor.repeatGroup, 3, 0},
		{textEditor.dropGroup, 2, 0},
		{textEditor.enclose, 3, 0},
		{textEditor.addLines, 6, 0},
		{textEditor.declareName, 4, 0},
		{textEditor.addPhrase, 3, 0.5},
		{textEditor.substituteCompared, 2, 2},
		{textEditor.editText, 12, 4},
		{textEditor.insertRune, 1.5, 0},
		{textEditor.editBinary, 3, 50},
		{textEditor.spliceBlock, 1, 8},
		{textEditor.lengthen, 2, 4},
		{textEditor.replaceAll, 2, 0},
		{textEditor.outgrowBuffers, 0.5, 0.2},
	}
}

func (m textEditor) swapWord(text []byte) []byte {
	start, end := anyToken(m.random, text, letter)
	start = m.language.wordStart(text, start, end)
	return slices.Replace(text, start, end, m.word(text[start:end], text)...)
}

// put replaces a span, and keeps the new text from running into the words beside it, as a rule.
func (m textEditor) put(text []byte, start, end int, piece []byte) []byte {
	if len(piece) > 0 && m.random.IntN(8) > 0 {
		if end < len(text) && classOf(text[end]) <= digit && classOf(piece[len(piece)-1]) <= digit {
			piece = append(slices.Clip(piece), ' ')
		}
		if start > 0 && classOf(text[start-1]) <= digit && classOf(piece[0]) <= digit {
			piece = append([]byte{' '}, piece...)
		}
	}
	return slices.Concat(text[:start], piece, text[end:])
}

func (m textEditor) insertWord(text []byte) []byte {
	at, word := anyBoundary(m.random, text), m.word(nil, text)
	switch m.random.IntN(6) {
	case 0:
		word = slices.Concat([]byte{m.sign(text)}, word)
	case 1:
		word = slices.Concat(word, []byte{m.sign(text)})
	case 2:
		word = slices.Concat(word, []byte{' '}, m.word(nil, text))
	}
	return m.put(text, at, at, word)
}

// goOn adds a token after the last, or in its place. That is where a trimmed input is rejected.
func (m textEditor) goOn(text []byte) []byte {
	end := len(bytes.TrimRight(text, " \n"))
	start, token := end, []byte{m.sign(text)}
	if m.random.IntN(3) == 0 {
		start -= len(tokenBefore(text, end))
	}
	switch roll := m.random.IntN(10); {
	case roll < 3 && len(m.known) > 0:
		token = pick(m.random, m.known)
	case roll < 4:
		token = m.word(nil, text)
	case roll < 7:
		token = []byte(pick(m.random, []string{"a", "a", "1", "1", "2", `"a"`, "'a'", "()", "(a)", "{}", ")", ","}))
	}
	return m.put(text, start, end, token)
}

func (m textEditor) swapNumber(text []byte) []byte {
	start, end := anyToken(m.random, text, digit)
	if start == end || m.random.IntN(4) == 0 {
		start, end = anyToken(m.random, text, letter)
	}
	if m.random.IntN(8) == 0 {
		return withLimit(m.random, m.put(text, start, end, []byte("1")))
	}
	return m.put(text, start, end, number(m.random))
}

// addNumbers adds a row of them to a line, or on a line of its own. No edge shows how many fields scanf has found until it has them all.
func (m textEditor) addNumbers(text []byte) []byte {
	const most = 32
	var row []byte
	usual := pickByte(m.random, "01112")
	for range anySize(m.random, most) + m.random.IntN(2)*m.random.IntN(most) {
		if row = append(row, ' ', usual); m.random.IntN(4) == 0 {
			row[len(row)-1] = pickByte(m.random, "0123456")
		}
	}
	if m.random.IntN(2) == 0 {
		return m.putLines(text, row[1:])
	}
	at := len(bytes.TrimRight(text, "\n"))
	if from := m.random.IntN(at + 1); m.random.IntN(2) == 0 {
		line, _, _ := bytes.Cut(text[from:], []byte("\n"))
		at = from + len(line)
	}
	return slices.Insert(text, at, row...)
}

// swapSign changes an operator, or adds one with an operand.
func (m textEditor) swapSign(text []byte) []byte {
	start, end := anyToken(m.random, text, sign)
	piece := []byte{m.sign(text)}
	if m.random.IntN(6) == 0 {
		piece = append(piece, pick(m.random, []byte{piece[0], '=', m.sign(text)}))
	}
	switch m.random.IntN(5) {
	case 0:
		start = anyBoundary(m.random, text)
		end = start
	case 2:
		start, end = len(text), len(text)
	case 1:
		if _, start = anyToken(m.random, text, class(m.random.IntN(2))); m.random.IntN(2) == 0 {
			piece = append(piece, number(m.random)...)
		} else {
			piece = append(piece, m.word(nil, text)...)
		}
		end = start
	}
	return slices.Replace(text, start, end, piece...)
}

// putGroup puts a piece at a boundary, before or in the place of what is there.
func (m textEditor) putGroup(text []byte, at int, piece []byte) []byte {
	end := at
	if m.random.IntN(3) > 0 {
		end = groupEnd(m.random, text, at)
	}
	return m.put(text, at, end, piece)
}

// spliceAfterToken goes on after some token as another input does after the same one.
func (m textEditor) spliceAfterToken(text []byte) []byte {
	const donors = 12
	at := anyBoundary(m.random, text)
	context := tokenBefore(text, at)
	for range donors {
		donor := m.donorText()
		from := m.random.IntN(2) * m.random.IntN(len(donor)+1)
		if i := bytes.Index(donor[from:], context); i >= 0 && len(context) > 0 && from+i+len(context) < len(donor) {
			start := from + i + len(context)
			return m.putGroup(text, at, donor[start:groupEnd(m.random, donor, start)])
		}
	}
	return m.spliceGroup(text)
}

func (m textEditor) spliceGroup(text []byte) []byte {
	at, donor := anyBoundary(m.random, text), m.donorText()
	start := anyBoundary(m.random, donor)
	if at < len(text) && m.random.IntN(2) == 0 {
		start, _ = anyToken(m.random, donor, classOf(text[at]))
	}
	return m.putGroup(text, at, donor[start:groupEnd(m.random, donor, start)])
}

// repeatGroup copies some items to their side, or into themselves.
func (m textEditor) repeatGroup(text []byte) []byte {
	start := anyBoundary(m.random, text)
	end := groupEnd(m.random, text, start)
	group := text[start:end]
	if m.random.IntN(2) == 0 {
		from, to := anyToken(m.random, group, class(m.random.IntN(2)))
		return m.put(text, start+from, start+to, group)
	}
	if m.random.IntN(2) == 0 {
		group = append(slices.Clip(group), pickByte(m.random, ",,; \n"))
	}
	return m.put(text, start, start, bytes.Repeat(group, anySize(m.random, anySize(m.random, 64))))
}

func (m textEditor) dropGroup(text []byte) []byte {
	at := anyBoundary(m.random, text)
	return slices.Delete(text, at, groupEnd(m.random, text, at))
}

// enclose puts some items, or none, in brackets or quotes.
func (m textEditor) enclose(text []byte) []byte {
	pair := pick(m.random, []string{"()", "()", "()", "[]", "{}", "<>", `""`, "''", "//"})
	start := anyBoundary(m.random, text)
	end, inner := groupEnd(m.random, text, start), []byte(nil)
	if m.random.IntN(2) == 0 {
		_, start = anyToken(m.random, text, letter)
		end, inner = start, pick(m.random, [][]byte{nil, []byte("1"), []byte("a"), []byte(`"a"`)})
	}
	return slices.Concat(text[:start], []byte(pair[:1]), inner, text[start:end], []byte(pair[1:]), text[end:])
}

// putLines puts whole lines among a text's.
func (m textEditor) putLines(text, added []byte) []byte {
	at := bytes.LastIndexByte(text[:m.random.IntN(len(text)+1)], '\n') + 1
	if m.random.IntN(2) == 0 {
		at = len(text)
	}
	separator := pick(m.random, [][]byte{[]byte("\n"), []byte("\n"), []byte(";\n"), {m.sign(text)}})
	if at > 0 && text[at-1] != '\n' {
		added = slices.Concat(separator, added)
	}
	if !bytes.HasSuffix(added, []byte("\n")) && (at < len(text) || !m.isArgument) {
		added = slices.Concat(added, separator)
	}
	return slices.Concat(text[:at], added, text[at:])
}

func (m textEditor) addLines(text []byte) []byte {
	const short = 256
	donor := m.donorText()
	if m.random.IntN(4) == 0 {
		donor = text
	}
	if len(donor) > short || len(donor) > 0 && m.random.IntN(2) == 0 {
		donor = donor[bytes.LastIndexByte(donor[:m.random.IntN(len(donor))], '\n')+1:]
		donor, _, _ = bytes.Cut(donor, []byte("\n"))
	}
	return m.putLines(text, donor)
}

// declareName puts the start of another input first, with one of this text's names after its first word.
func (m textEditor) declareName(text []byte) []byte {
	start, end := anyToken(m.random, text, letter)
	line, _, _ := bytes.Cut(m.donorText(), []byte("\n"))
	match := secondWord.FindSubmatchIndex(line)
	if match == nil {
		return m.addLines(text)
	}
	if m.random.IntN(2) == 0 {
		line = line[:match[3]]
	}
	return slices.Concat(line[:match[2]], text[start:end], line[match[3]:], pick(m.random, [][]byte{[]byte("\n"), []byte("\n"), []byte(";\n")}), text)
}

var secondWord = regexp.MustCompile(`^\W*\w+\W+(\w*)`)

var conversion = regexp.MustCompile(`%[-+#0-9.*lh]*[a-zA-Z]`)

// addPhrase uses one of the program's strings, with the blanks of printf filled in.
func (m textEditor) addPhrase(text []byte) []byte {
	if len(m.language.phrases) == 0 {
		return m.editText(text)
	}
	phrase := conversion.ReplaceAllFunc(pick(m.random, m.language.phrases), func(blank []byte) []byte {
		if bytes.ContainsAny(blank, "diux") {
			return []byte("1")
		}
		return []byte("a")
	})
	switch start := anyBoundary(m.random, phrase); m.random.IntN(4) {
	case 0:
		return m.putGroup(text, anyBoundary(m.random, text), phrase[start:groupEnd(m.random, phrase, start)])
	case 1:
		return m.putLines(text, phrase)
	}
	return m.putLines(nil, phrase)
}

func (m textEditor) substituteCompared(text []byte) []byte {
	if len(m.pairs) == 0 {
		return m.editText(text)
	}
	p := pick(m.random, m.pairs)
	if places := placesOf(text, p.text); len(places) > 0 {
		at := pick(m.random, places)
		return slices.Replace(text, at, at+len(p.text), []byte(p.word)...)
	}
	at := anyBoundary(m.random, text)
	return m.put(text, at, at, []byte(p.word))
}

// spliceBlock takes bytes from another input, to the same place or any.
func (m textEditor) spliceBlock(data []byte) []byte {
	r, donor := m.random, m.donorText()
	if len(donor) == 0 {
		return m.editBinary(data)
	}
	start := anyPlace(r, len(donor))
	block, at := donor[start:start+anySize(r, len(donor)-start)], min(start, len(data))
	if r.IntN(2) == 0 {
		at = anyPlace(r, len(data)+1)
	}
	switch r.IntN(4) {
	case 0:
		return append(data[:at], donor[start:]...)
	case 1:
		return slices.Insert(data, at, block...)
	}
	copy(data[at:], block)
	return data
}

func (m textEditor) lengthen(text []byte) []byte {
	switch roll := m.random.IntN(3); {
	case roll == 0 || len(text) == 0:
		return withRun(m.random, text)
	case roll == 1:
		return withFilling(m.random, text)
	}
	return repeatSpan(m.random, text)
}

// outgrowBuffers repeats a text until it is longer than one usual buffer or more.
func (m textEditor) outgrowBuffers(text []byte) []byte {
	const page = 4096
	if m.isArgument || len(text) == 0 {
		return m.lengthen(text)
	}
	size := page*pick(m.random, []int{1, 2, 2, 4, 4, 6, 16, 33}) + m.random.IntN(2)*m.random.IntN(page)
	return bytes.Repeat(text, size/len(text)+1)[:size]
}

func (m textEditor) insertRune(text []byte) []byte {
	start := m.random.IntN(len(text) + 1)
	return slices.Replace(text, start, min(len(text), start+m.random.IntN(2)), utf8.AppendRune(nil, pick(m.random, []rune(unusualRunes)))...)
}

func (m textEditor) replaceAll([]byte) []byte {
	if m.isArgument {
		return m.value(m.random)
	}
	return m.newText()
}
