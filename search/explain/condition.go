package explain

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A field is a number in the input.
type field struct {
	span
	value, largest uint64
	encode         func(value uint64) []byte
}

var numeral = regexp.MustCompile(`[0-9]{1,18}`)

// conditions says, of the numbers that matter, which values keep the fault. It also returns where they are.
func (n *neighbourhood) conditions(matters []span, chain []*link) (conditions []string, spans []span) {
	const most = 4
	for _, f := range slices.Concat(n.binaryFields(matters, chain), n.numerals(chain)) {
		if len(conditions) == most || n.ctx.Err() != nil {
			break
		}
		if condition := n.conditionOn(f, n.variableOf(f, chain)); condition != "" && n.ctx.Err() == nil {
			conditions, spans = append(conditions, condition), append(spans, f.span)
		}
	}
	return conditions, spans
}

// numerals returns the decimal numbers of the texts that the chain has, or all if there are few. One may matter though no one digit does.
func (n *neighbourhood) numerals(chain []*link) (fields []field) {
	const most, few = 256, 2
	for i, t := range n.texts {
		for _, at := range numeral.FindAllIndex(t.Data, most) {
			value, _ := strconv.ParseUint(string(t.Data[at[0]:at[1]]), 10, 64) // the pattern has checked it
			largest := uint64(math.MaxInt32)
			if value > largest {
				largest = math.MaxInt64
			}
			fields = append(fields, field{span{i, at[0], at[1]}, value, largest, func(v uint64) []byte { return strconv.AppendUint(nil, v, 10) }})
		}
	}
	if len(fields) <= few {
		return fields
	}
	return slices.DeleteFunc(fields, func(f field) bool {
		return f.value < 10 || !slices.ContainsFunc(chain, func(l *link) bool { return l.value == f.value })
	})
}

// binaryFields returns the bytes that the chain has as one integer, if the input has them in one place or they matter.
func (n *neighbourhood) binaryFields(matters []span, chain []*link) (fields []field) {
	for _, size := range []int{4, 2, 1} {
		for _, l := range chain {
			for _, isBig := range []bool{false, true} {
				f := field{value: l.value, largest: 1<<(8*size) - 1, encode: func(v uint64) []byte { return integerBytes(v, size, isBig) }}
				if f.value > f.largest || l.action == read || l.size < size || !n.program.IsSubject(l.pc) {
					continue
				}
				places := n.placesOf(f.encode(f.value))
				if len(places) > 1 {
					places = slices.DeleteFunc(places, func(s span) bool { return !slices.ContainsFunc(matters, s.meets) })
				}
				if len(places) == 1 && !slices.ContainsFunc(fields, func(other field) bool { return other.meets(places[0]) }) {
					f.span = places[0]
					fields = append(fields, f)
				}
			}
		}
	}
	return fields
}

func (s span) meets(other span) bool {
	return s.text == other.text && s.start < other.end && other.start < s.end
}

func integerBytes(value uint64, size int, isBig bool) []byte {
	data := binary.LittleEndian.AppendUint64(nil, value)[:size]
	if isBig {
		slices.Reverse(data)
	}
	return data
}

// placesOf returns where some bytes lie in the texts that are binary data.
func (n *neighbourhood) placesOf(data []byte) (places []span) {
	for i, t := range n.texts {
		isBinary := slices.ContainsFunc(t.Data, func(b byte) bool { return b < '\t' || b > '~' })
		for at := 0; isBinary && at+len(data) <= len(t.Data); at++ {
			if slices.Equal(t.Data[at:at+len(data)], data) {
				places = append(places, span{i, at, at + len(data)})
			}
		}
	}
	return places
}

// variableOf returns the name of the first on the chain to hold a field's value, if there is one.
func (n *neighbourhood) variableOf(f field, chain []*link) string {
	for _, l := range chain {
		if name := l.variable(n.program); name != "" && l.value == f.value {
			return name
		}
	}
	return ""
}

// conditionOn returns nothing if the fault stays for all values that are tried, or needs just the bytes that are there.
func (n *neighbourhood) conditionOn(f field, variable string) string {
	name := cmp.Or(variable, fmt.Sprintf("the number at byte %d of %s", f.start, n.texts[f.text].Name))
	faults := func(value uint64) bool { return n.faultsWith(f.span, f.encode(value)) }
	// edge returns the last value that faults, on the way from the field's own to another that does not.
	edge := func(good uint64) uint64 {
		bad := f.value
		for next := bad + 1; max(bad, good)-min(bad, good) > 1 && n.ctx.Err() == nil; next = min(bad, good) + (max(bad, good)-min(bad, good))/2 {
			if good < bad && next == bad+1 {
				next = bad - 1
			}
			if faults(next) {
				bad = next
			} else {
				good = next
			}
		}
		return bad
	}
	least, greatest := uint64(0), f.largest
	if f.value > 0 && !faults(0) {
		least = edge(0)
	}
	if f.value < f.largest && !faults(f.largest) {
		greatest = edge(f.largest)
	}
	switch {
	case least == greatest && variable == "", least == 0 && greatest == f.largest:
		return ""
	case least == greatest:
		return fmt.Sprintf("%s == %d", name, least)
	case greatest == f.largest:
		return fmt.Sprintf("%s > %d", name, least-1)
	case least == 0:
		return fmt.Sprintf("%s <= %d", name, greatest)
	}
	return fmt.Sprintf("%d <= %s <= %d", least, name, greatest)
}
