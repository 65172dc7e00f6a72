package harness

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/posixmodel/syminput"
)

const (
	mostArguments = 16
	deepestBlock  = 8
	wordSize      = 8
)

// A callParser reads a call. Its first error stays, and ends the text.
type callParser struct {
	text string
	at   int
	err  error
}

func (p *callParser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("column %d: %s", len([]rune(p.text[:at]))+1, fmt.Sprintf(format, args...))
	}
	p.at = len(p.text)
}

// next skips spaces, and returns where the next token starts.
func (p *callParser) next() int {
	p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], " \t\r\n"))
	return p.at
}

func (p *callParser) accept(token string) bool {
	found := strings.HasPrefix(p.text[p.next():], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *callParser) expected(what string) {
	found := "the end"
	if rest := []rune(p.text[p.next():]); len(rest) > 0 {
		found = strconv.QuoteToASCII(string(rest[:min(len(rest), 12)]))
	}
	p.fail(p.at, "expected %s, but found %s", what, found)
}

// word reads up to a space or one of some bytes.
func (p *callParser) word(ends string) string {
	rest := p.text[p.next():]
	if end := strings.IndexAny(rest, ends+" \t\r\n"); end >= 0 {
		rest = rest[:end]
	}
	p.at += len(rest)
	return rest
}

const punctuation = `,(){}:."&|+`

// list reads items up to a closing token.
func (p *callParser) list(closing string, item func()) {
	if p.accept(closing) {
		return
	}
	for item(); p.accept(","); {
		item()
	}
	if !p.accept(closing) {
		p.expected(fmt.Sprintf(`"," or %q`, closing))
	}
}

// call reports whether the name is bare.
func (p *callParser) call() (c *Call, isBare bool) {
	if c = (&Call{Function: p.word(punctuation[:2] + `)"`)}); c.Function == "" {
		p.expected("a function's name")
	}
	if p.next() == len(p.text) {
		return c, true
	}
	if !p.accept("(") {
		p.expected(`"("`)
	}
	c.arguments = p.arguments(0)
	return c, false
}

// arguments reads on from an opening parenthesis. The call is a nested one unless depth is zero.
func (p *callParser) arguments(depth int) []argument {
	call := argument{kind: nested}
	p.list(")", func() {
		at := p.next()
		isKept := p.accept("@")
		a := p.argument(depth)
		if a.isKept = isKept; depth == 0 && a.kind == reference && p.accept("then") {
			a.then = p.ending()
		}
		switch hadKept := call.kept() >= 0; {
		case isKept && (depth == 0 || hadKept):
			p.fail(at, "@ marks one argument of an inner call, as that call's value")
		case len(call.inner) == mostArguments:
			p.fail(at, "a call takes %d arguments at most", mostArguments)
		case call.input()+a.input() > syminput.MaxSize:
			p.fail(at, "this makes more than %d symbolic bytes in all", syminput.MaxSize)
		}
		call.inner = append(call.inner, a)
	})
	return call.inner
}

func (p *callParser) ending() *argument {
	at, a := p.next(), p.option(0)
	if a.kind != number && a.kind != ranged {
		p.fail(at, `"then" takes a number or a range`)
	}
	return &a
}

func (p *callParser) argument(depth int) argument {
	const mostOptions = 256
	options := []argument{p.option(depth)}
	for p.accept("|") {
		if len(options) == mostOptions {
			p.fail(p.next(), "a choice has %d options at most", mostOptions)
		}
		options = append(options, p.option(depth))
	}
	return oneOf(options...)
}

func (p *callParser) option(depth int) argument {
	at := p.next()
	switch {
	case depth == deepestBlock:
		p.fail(at, "pointers nest %d deep at most", deepestBlock-1)
		return argument{}
	case p.accept("&"):
		return pointer(p.option(depth + 1))
	case p.accept("*"):
		a := p.option(depth + 1)
		if a.kind != nested || a.isFollowed {
			p.fail(at, "* goes before a call")
		}
		a.isFollowed = true
		return a
	case p.accept(`"`):
		return p.quoted(literal)
	}
	word := p.word(punctuation)
	if word != "" && p.accept("(") {
		a := argument{kind: nested, function: word, inner: p.arguments(depth + 1)}
		if p.accept("{") {
			a.members = p.members(syminput.MaxSize, depth)
		}
		return a
	}
	for kind, name := range sizedKinds() {
		if word == name {
			return p.block(kind, depth)
		}
	}
	switch word {
	case "null", "NULL":
		return argument{}
	case "callback":
		if p.accept(":") {
			return argument{kind: callback, size: p.size("the size", syminput.MaxSize)}
		}
		return argument{kind: callback}
	case "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64":
		width, _ := strconv.Atoi(word[1:])
		return argument{kind: map[byte]argumentKind{'i': signed, 'u': unsigned}[word[0]], size: width / 8}
	}
	value, err := parseNumber(word)
	if errors.Is(err, strconv.ErrRange) {
		p.fail(at, "%s does not fit in 64 bits", word)
	} else if err != nil {
		p.at = min(at, p.at)
		p.expected(`an argument (a number, null, "text", i8, i16, i32, i64, sym:N, str:N, out:N or &VALUE)`)
	}
	if !p.accept("..") {
		return argument{value: value}
	}
	last, err := parseNumber(p.word(punctuation))
	if err != nil || last < value || uint64(last-value) > math.MaxUint32 {
		p.fail(at, "a range is LEAST..GREATEST, with 2^32 values at most")
	}
	return between(value, last)
}

func between(least, greatest int64) argument {
	a := argument{kind: ranged, value: least, span: uint32(greatest - least), size: 4}
	if size := (bits.Len32(a.span) + 7) / 8; size < 3 {
		a.size = max(size, 1)
	}
	return a
}

// parseNumber takes decimal and hexadecimal, signed or not.
func parseNumber(word string) (int64, error) {
	digits, isNegative := strings.CutPrefix(strings.ToLower(word), "-")
	base := 10
	if hexadecimal, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hexadecimal, 16
	}
	magnitude, err := strconv.ParseUint(digits, base, 64)
	switch {
	case !isNegative:
		return int64(magnitude), err
	case magnitude > 1<<63:
		return 0, strconv.ErrRange
	}
	return -int64(magnitude), err
}

func (p *callParser) size(what string, most int) int {
	at := p.next()
	value, err := parseNumber(p.word(punctuation))
	if err != nil || value < 0 || value > int64(most) {
		p.fail(at, "%s must be a number from 0 to %d", what, most)
		return 0
	}
	return int(value)
}

func (p *callParser) block(kind argumentKind, depth int) (a argument) {
	if !p.accept(":") {
		p.expected(`":" and a size`)
	}
	if kind == symbolic && p.accept(`"`) {
		a = p.quoted(template)
	} else {
		a = argument{kind: kind, size: p.size("the size", syminput.MaxSize)}
	}
	if kind == symbolic && p.accept("+") {
		a.padding = p.size("the padding", syminput.MaxSize)
	}
	if at := p.next(); kind == text || !p.accept("{") {
		return a
	} else if a.size < wordSize {
		p.fail(at, "a block of %d bytes has no room for a 64-bit value", a.size)
	}
	a.members = p.members(a.size, depth)
	return a
}

// members reads on from an opening brace.
func (p *callParser) members(size, depth int) (members []member) {
	p.list("}", func() {
		offset := p.size("the offset", size-wordSize)
		if !p.accept(":") {
			p.expected(`":" and a value`)
		}
		members = append(members, member{offset, p.argument(depth + 1)})
	})
	return members
}

// quoted reads on from an opening quote.
func (p *callParser) quoted(kind argumentKind) argument {
	a, opening := argument{kind: kind}, p.at-1
	for p.at < len(p.text) {
		value, size := p.text[p.at], 1
		switch {
		case value == '"':
			p.at, a.size = p.at+1, len(a.data)
			return a
		case value == '?' && kind == template:
			a.holes = append(a.holes, len(a.data))
		case value == '\\':
			var err error
			if value, size, err = syminput.Escape(p.text[p.at:]); err != nil {
				p.fail(p.at, "the text %v", err)
				return a
			}
		}
		a.data, p.at = append(a.data, value), p.at+size
	}
	p.fail(opening, "the text has no closing quote")
	return a
}

// parseCall reads what a user has written.
func parseCall(text string) (c *Call, isBare bool, err error) {
	p := &callParser{text: text}
	if c, isBare = p.call(); p.next() < len(text) {
		p.expected("the end")
	}
	return c, isBare, p.err
}

// parseEntry is the inverse of Call.Entry. It returns nil for the name of a fuzz target.
func parseEntry(entry string) (*Call, error) {
	if !strings.HasPrefix(entry, callPrefix) {
		return nil, nil
	}
	p := &callParser{text: entry, at: len(callPrefix)}
	c, _ := p.call()
	for at := p.next(); at < len(entry); at = p.next() {
		name, digits, _ := strings.Cut(p.word(""), ":")
		switch value, err := parseNumber(digits); {
		case err == nil && name == "guess" && value > int64(stated) && value <= int64(trustsNothing):
			c.trust = trust(value)
		case err == nil && name == "width" && slices.Contains([]int64{noResult, 1, 2, 4, 8}, value):
			c.width = int(value)
		case err == nil && name == "return":
			c.returns = append(c.returns, value)
		case err == nil && name == "print":
			c.prints = true
		case err == nil && name == "record":
			c.records = true
		default:
			p.fail(at, "%+q is no part of a call", entry[at:p.at])
		}
	}
	if p.err != nil {
		return nil, fmt.Errorf("the entry %+q: %w", entry, p.err)
	}
	return c, nil
}
