package libc

import (
	"strings"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/posixmodel/internal/variadic"
)

// A scanner matches a format with text in memory. It forks on where the fields start and end, and tries plain digits first.
// It writes nothing before it has done, so it can leave any odd case to the real routine.
type scanner struct {
	numeral
	start     uint64
	end       uint64 // of a stream's buffer; zero for a string, which ends at its NUL
	arguments variadic.Cursor
	results   []scanned
	count     int64 // of conversions
}

type scanned struct {
	addr, size uint64
	value      memory.Value
}

// sscanf stands for glibc's.
func sscanf(c call) (memory.Value, bool) {
	text := c.argument(0)
	if c.dry || text.Sym != nil || !c.isSymbolicString(text.Bits) {
		return memory.Value{}, false
	}
	directives, ok := c.scanFormat(1)
	if !ok {
		return memory.Value{}, false
	}
	return (&scanner{numeral: numeral{call: c, at: text.Bits}, start: text.Bits}).run(directives, 1)
}

// isSymbolicString reports whether a string has symbolic bytes, and is sure to end within memory that may be read.
func (c call) isSymbolicString(addr uint64) (isSymbolic bool) {
	const longest = 1 << 12
	for mem, end := c.Memory(), addr+longest; addr < end && !mem.IsForbidden(addr, 1) && !mem.IsWatched(addr, 1); addr++ {
		v, ok := mem.Load(addr, 1)
		if c.Spend(1); !ok || v == memory.Concrete(0) {
			return ok && isSymbolic
		}
		isSymbolic = isSymbolic || v.Sym != nil
	}
	return false
}

func (c call) scanFormat(argument int) ([]directive, bool) {
	if addr := c.argument(argument); addr.Sym == nil {
		if format, ok := c.text(addr.Bits); ok {
			return parseScanFormat(string(format))
		}
	}
	return nil, false
}

// run follows the directives of the format, which is the given argument.
func (s *scanner) run(directives []directive, formatAt int) (memory.Value, bool) {
	var ok bool
	if s.arguments, ok = variadic.From(s.Machine, formatAt+1); !ok {
		return memory.Value{}, false
	}
	for _, d := range directives {
		if !s.follow(d) || s.failed {
			break
		}
	}
	for _, r := range s.results {
		s.failed = s.failed || !s.canTouch(r.addr, r.size, memory.Write) || s.Memory().IsForbidden(r.addr, r.size) ||
			r.addr <= s.at && s.start < r.addr+r.size
	}
	if s.failed {
		return memory.Value{}, false
	}
	for _, r := range s.results {
		s.Memory().Store(r.addr, r.size, r.value)
	}
	return memory.Concrete(uint64(uint32(s.count))), true
}

// look returns the next byte. What lies beyond a stream's buffer is for the real routine to fetch.
func (s *scanner) look() *expr.Expr {
	s.failed = s.failed || s.end != 0 && s.at >= s.end
	return s.peek(0)
}

func (s *scanner) isEnd(x *expr.Expr) *expr.Expr {
	return s.b.And(s.b.Bool(s.end == 0 || s.failed), s.b.EqConst(x, 0))
}

// runsOut reports whether the text has ended. Before the first conversion, that is an error.
func (s *scanner) runsOut() bool {
	hasEnded := s.Branch(s.isEnd(s.look()))
	if hasEnded && s.count == 0 {
		s.count = -1
	}
	return hasEnded
}

func (s *scanner) skipSpace() {
	for s.Branch(s.isSpace(s.look())) {
		s.at++
		s.Charge(1)
	}
}

// follow reports whether the text matches a directive.
func (s *scanner) follow(d directive) bool {
	switch d.verb {
	case ' ':
		s.skipSpace()
	case 0:
		if !s.Branch(s.b.EqConst(s.look(), uint64(d.literal))) {
			s.runsOut()
			return false
		}
		s.at++
	case 'n':
		if !d.discards {
			s.results = append(s.results, scanned{s.destination(), d.size, memory.Concrete((s.at - s.start) & bv.Mask(uint8(8*d.size)))})
		}
	case 'c', 's':
		return s.characters(d)
	default:
		return s.integer(d)
	}
	return true
}

// destination returns the next of the variable arguments.
func (s *scanner) destination() uint64 {
	v, ok := s.arguments.Integer().Load(s.Machine)
	s.failed = s.failed || !ok || v.Sym != nil || v.Bits == 0
	return v.Bits
}

func (s *scanner) characters(d directive) bool {
	if d.verb == 's' {
		s.skipSpace()
	} else if d.width == 0 {
		d.width = 1
	}
	if s.runsOut() {
		return false
	}
	var text []memory.Value
	for ; d.width == 0 || uint64(len(text)) < d.width; s.at++ {
		x := s.look()
		if s.Branch(s.b.Or(s.isEnd(x), s.b.And(s.b.Bool(d.verb == 's'), s.isSpace(x)))) {
			break
		}
		text = append(text, memory.ValueOf(x))
		s.Charge(1)
	}
	if d.discards {
		return true
	}
	if d.verb == 's' {
		text = append(text, memory.Concrete(0))
	}
	to := s.destination()
	for i, v := range text {
		s.results = append(s.results, scanned{to + uint64(i), 1, v})
	}
	s.count++
	return true
}

func (s *scanner) integer(d directive) bool {
	b := s.b
	switch s.base = 10; d.verb {
	case 'o':
		s.base = 8
	case 'x', 'X':
		s.base = 16
	}
	s.preferDigits(d.width)
	if s.skipSpace(); s.runsOut() {
		return false
	}
	field, isNegative := s.at, s.Branch(b.EqConst(s.look(), '-'))
	if isNegative || s.Branch(b.EqConst(s.look(), '+')) {
		s.at++
	}
	first, last := s.at, unlimited
	if d.width > 0 {
		last = field + d.width
	}
	if s.end != 0 {
		last = min(last, s.end)
	}
	value := s.digits(last)
	if after := s.look(); d.width == 0 || s.at < field+d.width {
		s.failed = s.failed || s.Branch(s.startsPrefix(d, first, after))
	}
	if d.verb == 'i' && s.at > first+1 {
		s.failed = s.failed || s.Branch(b.EqConst(s.peek(first-s.at), '0'))
	}
	if s.at == first {
		s.failed = s.failed || first != field
		return false
	}
	if isNegative {
		value = b.Sub(b.Const(0, 64), value)
	}
	if !d.discards {
		s.results = append(s.results, scanned{s.destination(), d.size, memory.ValueOf(b.Extract(value, 0, uint8(8*d.size)))})
		s.count++
	}
	return true
}

// startsPrefix returns the condition that the digits from first on are the 0 of 0x or 0b, given the byte that ends them.
func (s *scanner) startsPrefix(d directive, first uint64, after *expr.Expr) *expr.Expr {
	b := s.b
	if s.at != first+1 || d.verb != 'i' && s.base != 16 {
		return b.Bool(false)
	}
	lower := b.Or(after, b.Const(caseBit, 8))
	return b.And(b.EqConst(s.peek(first-s.at), '0'), b.Or(b.EqConst(lower, 'x'), b.EqConst(lower, 'b')))
}

// preferDigits moves a witness on which a field is no number to one on which it is all digits. Otherwise that path would be one of very many.
func (s *scanner) preferDigits(width uint64) {
	const widest = 16
	if s.IsWalking() || s.State().IsConcreteRun() {
		return
	}
	for i := uint64(0); i < min(width, widest) && (s.end == 0 || s.at+i < s.end); i++ {
		v, ok := s.Memory().Load(s.at+i, 1)
		if !ok {
			return
		}
		isDigit, _ := s.digit(v.Expr(s.b, 8))
		if i == 0 && (s.Witnessed(memory.ValueOf(isDigit)) != 0 || strings.IndexByte(spaces+"+-", byte(s.Witnessed(v))) >= 0) || !s.Prefer(isDigit) {
			return
		}
	}
}
