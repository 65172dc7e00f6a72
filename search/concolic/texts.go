package concolic

import "slices"

// edited returns an input with a change to the text that holds an offset, or nil if it cannot be so long.
// The edit is given a copy of the text, and the offset within it.
func (w *worker) edited(data []byte, offset int, edit func(text []byte, at int) []byte) []byte {
	d, isStream := w.domain.(*stream)
	start, end := 0, len(data)
	if isStream {
		start, end = d.textAt(data, offset)
	}
	if offset > end {
		return nil
	}
	text := edit(slices.Clone(data[start:end]), offset-start)
	switch {
	case len(text) == end-start:
		return slices.Concat(data[:start], text, data[end:])
	case !isStream || d.options.Size > 0 || len(data)+len(text)-(end-start) > d.options.MaxSize:
		return nil
	}
	return d.withText(data, offset, text)
}

// spliced returns an input whose text goes on with another from an offset.
func (w *worker) spliced(data []byte, offset int, rest []byte) []byte {
	return w.edited(data, offset, func(text []byte, at int) []byte { return append(text[:at], rest...) })
}

func (w *worker) restOfText(data []byte, offset int) (rest []byte) {
	w.edited(data, offset, func(text []byte, at int) []byte {
		rest = text[at:]
		return text
	})
	return rest
}

// overwritten returns an input with a word at an offset. Its text grows if it must.
func (w *worker) overwritten(data []byte, offset int, word []byte) []byte {
	return w.edited(data, offset, func(text []byte, at int) []byte {
		return slices.Replace(text, at, min(len(text), at+len(word)), word...)
	})
}
