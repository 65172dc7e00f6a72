package concolic

import "slices"

// edited returns an input with a change to the text that holds an offset, or nil if it cannot be so long.
// The edit is given a copy of the text, and the offset within it.
func (x *explorer) edited(data []byte, offset int, edit func(text []byte, at int) []byte) []byte {
	d, isStream := x.domain.(*stream)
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
func (x *explorer) spliced(data []byte, offset int, rest []byte) []byte {
	return x.edited(data, offset, func(text []byte, at int) []byte { return append(text[:at], rest...) })
}

func (x *explorer) restOfText(data []byte, offset int) (rest []byte) {
	x.edited(data, offset, func(text []byte, at int) []byte {
		rest = text[at:]
		return text
	})
	return rest
}

// overwritten returns an input with a word at an offset. Its text grows if it must.
func (x *explorer) overwritten(data []byte, offset int, word []byte) []byte {
	return x.edited(data, offset, func(text []byte, at int) []byte {
		return slices.Replace(text, at, min(len(text), at+len(word)), word...)
	})
}
