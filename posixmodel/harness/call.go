package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
)

// A Call is a function with its arguments. Their symbolic bytes come from standard input, in the order in which they are written.
type Call struct {
	Function  string // a symbol, or an address
	arguments []argument
	trust     trust
	width     int     // of the result in bytes, if it is declared; noResult for void
	returns   []int64 // the results that have a place in the caller
	prints    bool    // the caller prints the result
	records   bool    // the caller prints the result and the blocks, for a comparison

	declared *debuginfo.Prototype // set by Plan only
}

const noResult = -1

type argumentKind uint8

const (
	number    argumentKind = iota // 16, null
	signed                        // i32
	unsigned                      // u32
	ranged                        // 0..16
	literal                       // "text"
	symbolic                      // sym:N
	template                      // sym:"a?"
	text                          // str:N
	output                        // out:N
	zeroed                        // zero:N
	reference                     // &VALUE, which is its one member
	callback                      // callback, or callback:N
	nested                        // f(A, B)
	choice                        // A | B
)

type argument struct {
	kind    argumentKind
	value   int64  // of a number, or the least of a range
	span    uint32 // the greatest of a range, less value
	size    int    // in bytes, of an integer or a block
	padding int    // zeros after a block
	data    []byte
	holes   []int // the symbolic offsets of a template
	members []member

	function   string     // of a nested call
	inner      []argument // its arguments, or the options of a choice
	isKept     bool       // @VALUE: it is the value of the call that it is passed to
	isFollowed bool       // *f(): the word that the call's value points to
	then       *argument  // the range in which a reference must end, for a result to count
}

// oneOf returns the choice among some options, or the only one.
func oneOf(options ...argument) argument {
	a := argument{kind: choice}
	for _, option := range options {
		if option.kind == choice {
			a.inner = append(a.inner, option.inner...)
		} else {
			a.inner = append(a.inner, option)
		}
	}
	if len(a.inner) == 1 {
		return a.inner[0]
	}
	return a
}

func (a argument) isNull() bool { return a.kind == number && a.value == 0 }

// kept returns the index of the argument that is the value of a nested call, or -1 if its result is.
func (a *argument) kept() int {
	return slices.IndexFunc(a.inner, func(passed argument) bool { return passed.isKept })
}

// has reports whether something holds for an argument, or for any within it.
func (a argument) has(is func(argument) bool) bool {
	return is(a) || slices.ContainsFunc(a.inner, func(b argument) bool { return b.has(is) }) ||
		slices.ContainsFunc(a.members, func(m member) bool { return m.has(is) })
}

// changed returns an argument with a change made to each that is directly within it, in the order written.
func (a argument) changed(change func(argument) argument) argument {
	a.inner, a.members = slices.Clone(a.inner), slices.Clone(a.members)
	for i, b := range a.inner {
		a.inner[i] = change(b)
	}
	for i, m := range a.members {
		a.members[i].argument = change(m.argument)
	}
	return a
}

// whole returns a call as an argument.
func (c *Call) whole() argument {
	return argument{kind: nested, function: c.Function, inner: c.arguments}
}

// A member is a word of a block.
type member struct {
	offset int
	argument
}

// sizedKinds are written as NAME:N.
func sizedKinds() map[argumentKind]string {
	return map[argumentKind]string{symbolic: "sym", text: "str", output: "out", zeroed: "zero"}
}

// ownInput returns how many bytes of input an argument takes, without those within it.
func (a *argument) ownInput() int {
	switch a.kind {
	case signed, unsigned, ranged, symbolic, text:
		return a.size
	case choice:
		return 1
	}
	return len(a.holes)
}

func (a argument) input() (size int) {
	a.has(func(b argument) bool { size += b.ownInput(); return false })
	return size
}

// InputSize returns the number of symbolic bytes.
func (c *Call) InputSize() int { return c.whole().input() }

// IsNarrowedBy reports whether a charset takes values from an integer, or the shorter lengths from a string.
func (c *Call) IsNarrowedBy(allows func(byte) bool) bool {
	return c != nil && c.whole().has(func(a argument) bool { return a.isNarrowedBy(allows) })
}

func (a *argument) isNarrowedBy(allows func(byte) bool) bool {
	switch a.kind {
	case text:
		return a.size > 0 && !allows(0)
	case signed, unsigned, ranged, choice:
		for b := range 256 {
			if !allows(byte(b)) {
				return true
			}
		}
	}
	return false
}

func (c *Call) String() string { return c.whole().String() }

func joined(arguments []argument, separator string) string {
	var words []string
	for _, a := range arguments {
		words = append(words, a.String())
	}
	return strings.Join(words, separator)
}

func (a argument) String() string {
	switch {
	case a.isKept:
		a.isKept = false
		return "@" + a.String()
	case a.isFollowed:
		a.isFollowed = false
		return "*" + a.String()
	case a.then != nil:
		return fmt.Sprintf("&%s then %s", a.members[0], a.then)
	}
	var word string
	switch a.kind {
	case number:
		word = fmt.Sprint(a.value)
	case signed:
		word = fmt.Sprint("i", 8*a.size)
	case unsigned:
		word = fmt.Sprint("u", 8*a.size)
	case ranged:
		word = fmt.Sprintf("%d..%d", a.value, a.value+int64(a.span))
	case literal:
		word = a.quoted()
	case template:
		word = "sym:" + a.quoted()
	case callback:
		if word = "callback"; a.size > 0 {
			word += fmt.Sprint(":", a.size)
		}
	case nested:
		word = a.function + "(" + joined(a.inner, ", ") + ")"
	case choice:
		return joined(a.inner, " | ")
	case reference:
		return "&" + a.members[0].String()
	default:
		word = fmt.Sprintf("%s:%d", sizedKinds()[a.kind], a.size)
	}
	if a.padding > 0 {
		word += fmt.Sprint("+", a.padding)
	}
	if len(a.members) == 0 {
		return word
	}
	var members []string
	for _, m := range a.members {
		members = append(members, fmt.Sprintf("%d: %s", m.offset, m.argument))
	}
	return word + "{" + strings.Join(members, ", ") + "}"
}

// quoted is safe in a terminal, and between a shell's single quotes.
func (a *argument) quoted() string {
	quoted := []byte{'"'}
	for i, b := range a.data {
		switch _, isHole := slices.BinarySearch(a.holes, i); {
		case isHole:
			quoted = append(quoted, '?')
		case b == '"' || b == '\\' || b == '?' && a.kind == template:
			quoted = append(quoted, '\\', b)
		case b < ' ' || b > '~' || b == '\'':
			quoted = fmt.Appendf(quoted, `\x%02x`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// On returns the call that an input makes, which has nothing symbolic. Bytes that the input lacks are zero.
func (c *Call) On(input []byte) *Call {
	return &Call{Function: c.Function, arguments: c.read(input).call.inner}
}

// A reading is what an input makes of a call.
type reading struct {
	call        argument
	rest        []byte
	hasDeparted bool // from the first option of some choice
}

func (c *Call) read(input []byte) *reading {
	r := &reading{rest: make([]byte, c.InputSize())}
	copy(r.rest, input)
	r.call = r.of(c.whole())
	return r
}

func (r *reading) of(a argument) argument {
	made := r.ofValue(a)
	made.isKept, made.then = a.isKept, nil
	return made
}

func (r *reading) ofValue(a argument) argument {
	own := r.rest[:a.ownInput()]
	r.rest = r.rest[len(own):]
	var word [8]byte
	copy(word[:], own)
	bits := le.Uint64(word[:])
	switch a.kind {
	case signed:
		return argument{value: int64(bits) << (64 - 8*a.size) >> (64 - 8*a.size)}
	case unsigned:
		return argument{value: int64(bits)}
	case ranged:
		return argument{value: a.value + int64(min(bits, uint64(a.span)))}
	case text:
		before, _, _ := strings.Cut(string(own), "\x00")
		return argument{kind: literal, data: []byte(before)}
	case choice:
		if bits >= uint64(len(a.inner)) {
			bits = 0
		}
		r.hasDeparted = r.hasDeparted || bits > 0
		return a.changed(r.of).inner[bits]
	case symbolic:
		a.kind, a.data = template, own
	case template:
		a.data = slices.Clone(a.data)
		for i, offset := range a.holes {
			a.data[offset] = own[i]
		}
		a.holes = nil
	}
	return a.changed(r.of)
}

// callPrefix tells the entry of a call from the name of a fuzz target.
const callPrefix = "call "

// Entry returns what Make takes, and a case records. It holds all that the copy depends on.
func (c *Call) Entry() string {
	entry := callPrefix + c.String()
	if c.trust != stated {
		entry += fmt.Sprint(" guess:", int(c.trust))
	}
	if c.width != 0 {
		entry += fmt.Sprint(" width:", c.width)
	}
	for _, value := range c.returns {
		entry += fmt.Sprint(" return:", value)
	}
	if c.prints {
		entry += " print:1"
	}
	if c.records {
		entry += " record:1"
	}
	return entry
}

// CallOf returns the call of an entry, or nil if that is none or is damaged. Make says what the damage is.
func CallOf(entry string) *Call {
	c, _ := parseEntry(entry)
	return c
}
